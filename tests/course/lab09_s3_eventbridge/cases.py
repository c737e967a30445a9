import json

from tests.course.attempts import Cases

large = Cases("large-files")
TYPE = '"detail-type": ["Object Created"],'
EVERY_WAY = ["PutObject", "POST Object", "CopyObject", "CompleteMultipartUpload"]
NAME = '"bucket": {"name": [given.bucket.name]}'
FOLDER = '[{"prefix": "video/"}]'
SIZE = '[{"numeric": [">", 5_000_000]}]'
PUT_TARGETS = "events.put_targets(Rule=rule, Targets=[target])"
SWITCH = 'saved | {"EventBridgeConfiguration": {}}'

large.right(
    "the bucket by its ARN, a wildcard, and a transformed input",
    large.edited(
        (f"{NAME},", ""),
        (TYPE, f'{TYPE} "resources": [given.bucket.arn],'),
        (FOLDER, '[{"wildcard": "video/*"}]'),
        (SIZE, '[{"numeric": [">=", 5_000_001]}]'),
        ('"RoleArn": role_arn', '"RoleArn": role_arn, "InputPath": "$.detail.object"'),
    ),
)
large.right(
    "by reason, with a managed policy",
    large.edited(
        (TYPE, ""),
        (NAME, f'{NAME}, "reason": {json.dumps(EVERY_WAY)}'),
        ("iam.put_role_policy", "dict"),
    )
    + "iam.attach_role_policy(RoleName=role, "
    "PolicyArn='arn:aws:iam::aws:policy/AWSStepFunctionsFullAccess')",
)
for name, diagnosis, says, edits in (
    ("no switch", "switch-off", "EventBridgeConfiguration", [(SWITCH, "saved")]),
    ("the switch alone", "rule-lost", "replaces", [("saved | ", "")]),
    ("no rule", "no-rule", "no rule", [("events.put_rule", "dict"), (PUT_TARGETS, "")]),
    ("no target", "no-target", "as a target", [(PUT_TARGETS, "")]),
    ("the operator outside", "pattern", "inside the list", [(FOLDER, '{"prefix": ["video/"]}')]),
    ("an asterisk", "pattern", "wildcard", [(FOLDER, '["video/*"]')]),
    (
        "S3's name for it",
        "native-name",
        "Object Created",
        [("Object Created", "s3:ObjectCreated:*")],
    ),
    ("PutObject", "pattern", "Multipart", [(NAME, f'{NAME}, "reason": ["PutObject"]')]),
    ("disabled", "disabled", "disabled", [("Name=rule,", 'Name=rule, State="DISABLED",')]),
    ("trusts the workflow", "untrusted", "trust policy", [("events.amazon", "states.amazon")]),
    ("an empty role", "denied", "states:StartExecution", [("iam.put_role_policy", "dict")]),
    ("a constant input", "no-key", "key", [('"RoleArn":', '"Input": "{}", "RoleArn":')]),
    ("two targets", "repeated", "twice", [("[target]", '[target, target | {"Id": "again"}]')]),
    ("any size", "no-size", "small file", [(f', "size": {SIZE}', "")]),
    ("at least", "boundary", "exactly", [('">"', '">="')]),
    ("anywhere", "any-folder", "backup/", [(FOLDER, '[{"wildcard": "*video/*"}]')]),
    ("any bucket", "any-bucket", "somebody-elses", [(f"{NAME},", "")]),
    ("a prefix", "any-bucket", "-staging", [("[given.bucket.name]", '[{"prefix": "newsroom"}]')]),
    ("any type", "any-type", "Restore", [(TYPE, "")]),
):
    large.wrong(name, diagnosis, says, large.edited(*edits))
large.wrong(
    "a bus of one's own",
    "wrong-bus",
    "default bus",
    "events.create_event_bus(Name='mine')\n"
    + large.edited(
        ("(Name=rule,", "(EventBusName='mine', Name=rule,"),
        ("(Rule=rule,", "(EventBusName='mine', Rule=rule,"),
    ),
)

audit = Cases("audit-queue")
BOTH = "(given.audit, given.undelivered)"
NET = '"DeadLetterConfig": {"Arn": given.undelivered.arn},'
ROLE = """
service = {"Service": "events.amazonaws.com"}
trust = policy_of({"Effect": "Allow", "Principal": service, "Action": "sts:AssumeRole"})
role_arn = iam.create_role(RoleName="audit", AssumeRolePolicyDocument=trust)["Role"]["Arn"]
may = policy_of({"Effect": "Allow", "Action": "sqs:Send*", "Resource": given.audit.arn})
iam.put_role_policy(RoleName="audit", PolicyName="send", PolicyDocument=may)
"""
KEY_ALONE = {"InputPathsMap": {"key": "$.detail.object.key"}, "InputTemplate": '"<key>"'}

audit.right(
    "a role for the audit queue",
    ROLE + audit.edited((BOTH, "[given.undelivered]"), (NET, f'{NET} "RoleArn": role_arn,')),
)
audit.right(
    "only the detail, and no retries",
    audit.edited(
        (NET, NET + '"InputPath": "$.detail", "RetryPolicy": {"MaximumRetryAttempts": 0},')
    ),
)
for name, diagnosis, says, edits in (
    ("no deduplication", "no-deduplication", "ContentBased", [('"true"', '"false"')]),
    ("no queue policy", "denied", "no queue policy", [(BOTH, "[given.undelivered]")]),
    ("the bucket as source", "denied", "aws:SourceArn is", [(": rule_arn", ": given.bucket.arn")]),
    ("uploads alone", "pattern", "tagging", [('{"source"', f'{{{TYPE} "source"')]),
    ("any bucket", "any-bucket", "share", [(f', "detail": {{{NAME}}}', "")]),
    ("a suffix", "any-bucket", "old-", [("[given.bucket.name]", '[{"suffix": "-uploads"}]')]),
    ("the key alone", "same-body", "repeat", [(NET, f'{NET} "InputTransformer": {KEY_ALONE},')]),
    ("no DLQ", "no-dlq", "was never delivered", [(NET, "")]),
    ("a closed DLQ", "dlq-failed", "undelivered has no", [(BOTH, "[given.audit]")]),
    (
        "a second target",
        "second-target",
        "every event",
        [(NET, ""), ("[target]", '[target, {"Id": "net", "Arn": given.undelivered.arn}]')],
    ),
):
    audit.wrong(name, diagnosis, says, audit.edited(*edits))
audit.wrong(
    "a redrive policy",
    "net-on-queue",
    "belongs on the target",
    audit.edited((NET, ""))
    + """
url = sqs.create_queue(QueueName="net.fifo", Attributes={"FifoQueue": "true"})["QueueUrl"]
redrive = json.dumps({"deadLetterTargetArn": lab.arn(url), "maxReceiveCount": 3})
sqs.set_queue_attributes(QueueUrl=given.audit.url, Attributes={"RedrivePolicy": redrive})
""",
)

again = Cases("replay-after-fix")
FILTER = ', "FilterArns": [rule_arn]'
RETENTION = "RetentionDays=14"
REPLAY_NAME = 'f"after-fix-{uuid.uuid4()}"'

again.right(
    "an archive of S3's events for ever, named by time, with a margin",
    again.edited(
        (RETENTION, 'EventPattern=json.dumps({"source": ["aws.s3"]})'),
        ("import uuid", "import datetime as d, time"),
        (REPLAY_NAME, "str(time.time())"),
        ("=broken_at,", "=d.datetime.fromisoformat(broken_at) - d.timedelta(minutes=1),"),
    ),
)
KEY = 'event["detail"]["object"]["key"]'
again.right(
    "the key decoded, since AWS does not say whether it is encoded",
    again.edited(
        ("import os", "import os, urllib.parse"), (KEY, f"urllib.parse.unquote_plus({KEY})")
    ),
)
again.wrong(
    "the rule disabled",
    "disabled",
    "new-photos did not fire",
    again.edited() + "events.disable_rule(Name=given.rule_name)",
)
again.wrong(
    "the other rule's target removed",
    "no-target",
    "everything matches",
    again.edited() + "events.remove_targets(Rule='everything', Ids=['target'])",
)
again.right(
    "the other rule ignores replays",
    again.edited((FILTER, ""), (RETENTION, "RetentionDays=7"))
    + "events.put_rule(Name='everything', "
    "EventPattern=json.dumps({'source': ['aws.s3'], 'replay-name': [{'exists': False}]}))",
)
for name, diagnosis, says, edits in (
    ("not deployed", "not-fixed", "Records", [("lab.deploy", "print")]),
    ("the bucket as text", "handler-fails", "'s3'", [('["detail"]["bucket"]', '["s3"]["bucket"]')]),
    ("not shrunk", "writes-nothing", "a wrong thumbnail", [("pictures.shrink(photo)", "photo")]),
    ("no archive", "no-archive", "keeps nothing", [("events.create_archive", "dict")]),
    ("a short memory", "retention", "3 days", [(RETENTION, "RetentionDays=3")]),
    (
        "an archive of something else",
        "archive-pattern",
        "never kept",
        [(RETENTION, 'EventPattern=json.dumps({"source": ["s3"]})')],
    ),
    ("no replay", "no-replay", "start_replay", [("events.start_replay", "dict")]),
    ("to every rule", "every-rule", "all-events", [(FILTER, "")]),
    ("to another rule", "other-rule", "FilterArns", [("Name=rule_name", "Name='everything'")]),
    ("from the beginning", "too-wide", "5 minutes before", [("=broken_at,", '="2020-01-01",')]),
    (
        "since the fix",
        "wrong-times",
        "outside the times",
        [("=fixed_at,", '="2030-01-01",'), ("=broken_at,", "=fixed_at,")],
    ),
    ("one name", "same-name", "ReplayName", [(REPLAY_NAME, '"after-fix"')]),
    (
        "the bus as the source",
        "raises",
        "EventSourceArn",
        [('archive["ArchiveArn"]', 'archive["EventSourceArn"]')],
    ),
    (
        "a name from the notebook",
        "notebook-global",
        "given",
        [('archive["EventSourceArn"]', "given")],
    ),
):
    again.wrong(name, diagnosis, says, again.edited(*edits))

dashcams = Cases("dashcams")
dashcams.right(
    "no retries", dashcams.edited(('"MaximumEventAgeInSeconds": 300', '"MaximumRetryAttempts": 0'))
)
dashcams.wrong(
    "retried for a day",
    "still-retrying",
    "RetryPolicy",
    dashcams.edited(('"RetryPolicy": {"MaximumEventAgeInSeconds": 300},', "")),
)
dashcams.wrong("empty clips", "too-broad", "(empty)", dashcams.edited(('[">", 0]', '[">=", 0]')))
dashcams.wrong(
    "crash anywhere in the key",
    "too-broad",
    "crash in its name",
    dashcams.edited(("cars/*/crash/*.mp4", "cars/*crash*.mp4")),
)
dashcams.wrong(
    "only deleted clips",
    "pattern",
    "a deleted still",
    dashcams.edited(('"cars/*/crash/*"', '"cars/*/crash/*.mp4"')),
)
dashcams.wrong(
    "no net",
    "no-target-dlq",
    "DeadLetterConfig",
    dashcams.edited(('"DeadLetterConfig": {"Arn": lab.arn(net_url)},', "")),
)
dashcams.wrong(
    "any bucket",
    "too-broad",
    "in another bucket",
    dashcams.edited(('"bucket": {"name": [given.bucket.name]}, ', "")),
)

CASES = [large, audit, again, dashcams]
