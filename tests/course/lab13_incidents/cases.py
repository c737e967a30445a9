from labsupport.course.lab13_incidents import (
    blocked_shard,
    endless_wait,
    missing_event,
    refused_rule,
    silent_queue,
    silent_rule,
)
from tests.course.attempts import (
    FUNCTION_DLQ,
    NEW_QUEUE,
    Cases,
    allow,
    destination,
    handler,
    reserve,
    set_function,
    set_mapping,
    set_queue,
)
from tests.course.variants import staged_as

UNPLUG = "lambda_.delete_event_source_mapping(UUID=given.mapping_uuid)\n"
REPORTING = set_mapping(FunctionResponseTypes=["ReportBatchItemFailures"])
SWALLOW = handler("""
for record in event["Records"]:
    try:
        ledger.record(json.loads(record["body"]))
    except ledger.LedgerError as error:
        print(error)
""")


def redrive(receives, dlq="net", queue="given.queue.url"):
    return (
        f"sqs.set_queue_attributes(QueueUrl={queue}, Attributes={{'RedrivePolicy': "
        f"json.dumps({{'deadLetterTargetArn': {dlq}, 'maxReceiveCount': {receives}}})}})\n"
    )


def parks(queue, when):
    return allow("sqs:SendMessage") + handler(
        f"""
        sqs = boto3.client("sqs")
        for record in event["Records"]:
            item = json.loads(record["body"])
            try:
                ledger.record(item)
            except ledger.LedgerError:
                if not ({when}):
                    raise
                url = sqs.get_queue_url(QueueName={queue!r})["QueueUrl"]
                sqs.send_message(QueueUrl=url, MessageBody=record["body"])
        """,
        "import json\nimport boto3\nimport ledger",
    )


HOPELESS = "type(item['amount']) is not int"

errors = Cases("incident-1")
errors.right("the fewest receives", NEW_QUEUE + redrive(2))
errors.right("the most receives", NEW_QUEUE + redrive(18))
errors.right("the handler sets it aside", NEW_QUEUE + parks("net", HOPELESS))
errors.wrong("no trigger", "no-mapping", "nothing polls", UNPLUG)
errors.wrong("no concurrency", "throttled", "throttled", NEW_QUEUE + redrive(2) + reserve(0))
errors.wrong("a catch-all", "swallowed", "returned normally", SWALLOW)
errors.wrong("one receive", "gives-up-early", "tried once", NEW_QUEUE + redrive(1))
errors.wrong("parks any failure", "gives-up-early", "tried once", NEW_QUEUE + parks("net", True))
errors.wrong("too patient", "too-many-receives", "within 3 hours", NEW_QUEUE + redrive(30))
errors.wrong("short retention", "expired", "1 hour", set_queue(MessageRetentionPeriod=3600))
errors.wrong("a function DLQ", "net-on-function", "asynchronous", FUNCTION_DLQ)
errors.wrong(
    "the DLQ feeds the function",
    "dlq-polled",
    "takes it out again",
    NEW_QUEUE
    + redrive(3)
    + "lambda_.create_event_source_mapping(EventSourceArn=net, FunctionName=given.function.name)",
)
errors.wrong(
    "half a day between tries",
    "retries-too-slow",
    "visibility timeout, 12 hours",
    errors.edited() + set_queue(VisibilityTimeout=43_200),
)

top_ups = Cases("incident-2")
top_ups.right("batches of one", set_mapping(BatchSize=1))
top_ups.wrong("the setting alone", "raises-for-batch", "whole batch", REPORTING)
top_ups.wrong(
    "the handler alone",
    "setting-off",
    "ReportBatchItemFailures",
    top_ups.edited(("lambda_.update_event_source_mapping", "dict")),
)
top_ups.wrong("a catch-all", "swallowed", "returned normally", SWALLOW)
top_ups.wrong("no retries", "raises-for-batch", "never recorded", redrive(1, "given.dlq.arn"))
top_ups.wrong(
    "batches of one, and no DLQ",
    "no-redrive-policy",
    "stuck in top-ups",
    set_mapping(BatchSize=1) + set_queue(RedrivePolicy=""),
)
top_ups.wrong("trigger off", "mapping-disabled", "disabled", set_mapping(Enabled=False))

payouts = Cases("incident-3")
payouts.right("as long as the timeout", set_queue(VisibilityTimeout=120))
payouts.right("the longest that there is", set_queue(VisibilityTimeout=43_200))
payouts.right(
    "the handler asks for more time",
    handler(
        """
        sqs = boto3.client("sqs")
        url = sqs.get_queue_url(QueueName="payouts")["QueueUrl"]
        for record in event["Records"]:
            sqs.change_message_visibility(
                QueueUrl=url, ReceiptHandle=record["receiptHandle"], VisibilityTimeout=180
            )
            ledger.record(json.loads(record["body"]))
        """,
        "import json\nimport boto3\nimport ledger",
    ),
)
payouts.wrong("enough for today", "two-copies", "for 1 minute", set_queue(VisibilityTimeout=60))
payouts.wrong("the default timeout", "times-out", "after 3 seconds", set_function(Timeout=3))
payouts.wrong("the old timeout", "times-out", "after 25 seconds", set_function(Timeout=25))
payouts.wrong("one run at a time", "throttled", "concurrency is 1", reserve(1))
payouts.wrong(
    "mended, but one run at a time", "throttled", "concurrency is 1", payouts.edited() + reserve(1)
)
payouts.wrong(
    "a catch-all", "swallowed", "returned normally", set_queue(VisibilityTimeout=720) + SWALLOW
)
payouts.wrong("no trigger", "no-mapping", "nothing polls", UNPLUG)

CONVERTS = 'ledger.record(entry | {"amount": int(entry["amount"])})'
FIFO_DLQ = (
    "net = lab.arn(sqs.create_queue(QueueName='net.fifo', Attributes={'FifoQueue': 'true'})"
    "['QueueUrl'])\n" + redrive(3)
)


def in_batches(on_failure):
    return (
        set_mapping(BatchSize=10)
        + REPORTING
        + handler(f"""
failed = []
for record in event["Records"]:
    entry = json.loads(record["body"])
    try:
        if {on_failure == "stop"} and failed:
            raise ledger.LedgerError
        {CONVERTS}
    except ledger.LedgerError:
        failed.append({{"itemIdentifier": record["messageId"]}})
return {{"batchItemFailures": failed}}
""")
    )


frozen = Cases("incident-4")
frozen.right("in batches that stop at a failure", in_batches("stop"))
frozen.wrong("in batches that go on", "out-of-order", "went on to the next", in_batches("go on"))
frozen.wrong("a DLQ", "skipped", "balance is wrong", FIFO_DLQ)
frozen.wrong("a catch-all", "swallowed", "balance is wrong", SWALLOW)
frozen.wrong("short retention", "expired", "retention", set_queue(MessageRetentionPeriod=600))
frozen.wrong("faster retries", "still-stuck", "frozen behind it", set_queue(VisibilityTimeout=120))
frozen.wrong(
    "the sign is lost",
    "wrong-amount",
    "`-730`, and became `730`",
    frozen.edited(('int(entry["amount"])', 'abs(int(entry["amount"]))')),
)
frozen.wrong(
    "only credits are converted",
    "still-stuck",
    "sent it: D-3 has the amount '-730', not a whole number",
    frozen.edited(('int(entry["amount"])', 'int(a) if str(a := entry["amount"]).isdigit() else a')),
)
frozen.wrong("no trigger", "no-mapping", "nothing polls", UNPLUG)
frozen.wrong(
    "batches of ten", "raises-for-batch", "whole batch", frozen.edited() + set_mapping(BatchSize=10)
)

refunds = Cases("incident-5")
refunds.right(
    "on the queue as well as the function",
    redrive('"3"', "given.dlq.arn"),
)
refunds.right("the handler sets it aside", parks("refunds-dlq", HOPELESS))
refunds.wrong("a destination", "net-on-function", "asynchronous", destination("given.dlq.arn"))
refunds.wrong(
    "the policy on the DLQ",
    "policy-backwards",
    "other way round",
    redrive(3, "given.queue.arn", "given.dlq.url"),
)
refunds.wrong(
    "another DLQ", "unwatched-queue", "in net, not in refunds-dlq", NEW_QUEUE + redrive(3)
)
refunds.wrong("one receive", "gives-up-early", "tried once", redrive(1, "given.dlq.arn"))
refunds.wrong("no trigger", "no-mapping", "nothing polls", UNPLUG)

MAY_SEND = allow("sqs:SendMessage")
UNSUBSCRIBE = "sns.unsubscribe(SubscriptionArn=given.subscription_arn)\n"


def set_policy(url, arn, service, source=None):
    condition = f", 'Condition': {{'ArnLike': {{'aws:SourceArn': {source}}}}}" if source else ""
    return (
        f"granted = {{'Effect': 'Allow', 'Principal': {{'Service': '{service}.amazonaws.com'}}, "
        f"'Action': 'sqs:SendMessage', 'Resource': {arn}{condition}}}\n"
        f"sqs.set_queue_attributes(QueueUrl={url}, "
        "Attributes={'Policy': json.dumps({'Version': '2012-10-17', 'Statement': [granted]})})\n"
    )


SUBSCRIBED_QUEUE = (
    "url = sqs.create_queue(QueueName='buffer')['QueueUrl']\n"
    + set_policy("url", "lab.arn(url)", "sns", "given.topic.arn")
    + "sns.subscribe(TopicArn=given.topic.arn, Protocol='sqs', Endpoint=lab.arn(url), "
    "Attributes={'RawMessageDelivery': 'true'})\n"
)
QUEUE_BETWEEN = (
    UNSUBSCRIBE + SUBSCRIBED_QUEUE + "lambda_.create_event_source_mapping("
    "EventSourceArn=lab.arn(url), FunctionName=given.function.name, BatchSize=1)\n"
)

updates = Cases("incident-6")
updates.right("a function DLQ", FUNCTION_DLQ)
updates.right("the queue that is there", MAY_SEND + destination("given.dlq.arn"))
updates.right(
    "a bucket",
    "s3.create_bucket(Bucket='failed', "
    "CreateBucketConfiguration={'LocationConstraint': s3.meta.region_name})\n"
    + allow("s3:PutObject", "s3:ListBucket")
    + destination("'arn:aws:s3:::failed'"),
)
updates.right("a queue in between", QUEUE_BETWEEN + NEW_QUEUE + redrive(5, queue="url"))
updates.wrong("a queue in between, with no DLQ", "no-redrive-policy", "buffer", QUEUE_BETWEEN)
updates.wrong(
    "a queue in between, with one receive",
    "too-few-receives",
    "buffer allows 1 receive",
    QUEUE_BETWEEN + NEW_QUEUE + redrive(1, queue="url"),
)
updates.wrong("a copy of everything", "keeps-everything", "buffer has it", SUBSCRIBED_QUEUE)
updates.wrong(
    "a wider policy on the DLQ",
    "net-on-subscription",
    "belongs on the function",
    set_policy("given.dlq.url", "given.dlq.arn", "sns"),
)
updates.wrong(
    "on success", "on-success", "OnSuccess", MAY_SEND + destination("given.dlq.arn", "OnSuccess")
)
updates.wrong(
    "no retries",
    "gives-up-early",
    "tried once",
    updates.edited(("DestinationConfig=", "MaximumRetryAttempts=0, DestinationConfig=")),
)
updates.wrong("no trigger", "no-subscription", "no subscription", UNSUBSCRIBE)

WRONG_TOPIC = staged_as("incident-7", silent_queue.POLICY)
CLOSED_KEY = staged_as("incident-7", silent_queue.KEY)
PAYMENTS = ("given.payments.url", "given.payments.arn", "sns")
SHARED_KEY = (
    "shared = attributes(given.inventory)['KmsMasterKeyId']\n"
    "sqs.set_queue_attributes(QueueUrl=given.payments.url, Attributes={'KmsMasterKeyId': shared})\n"
)

charges = Cases("incident-7")
charges.right("policy: ArnLike", WRONG_TOPIC + set_policy(*PAYMENTS, "given.topic.arn"))
charges.right("key: one that works", CLOSED_KEY + SHARED_KEY + allow("kms:Decrypt"))
charges.wrong(
    "policy: any topic", "open-to-all", "somebody-elses", WRONG_TOPIC + set_policy(*PAYMENTS)
)
charges.wrong(
    "policy: a wildcard",
    "admits-staging",
    "orders-staging",
    WRONG_TOPIC + set_policy(*PAYMENTS, "given.topic.arn + '*'"),
)
charges.wrong(
    "policy: any account",
    "open-to-all",
    "of another account",
    WRONG_TOPIC + set_policy(*PAYMENTS, "'arn:aws:sns:*:*:orders'"),
)
charges.wrong("policy: the key changed", "wrong-source", "staging", WRONG_TOPIC + SHARED_KEY)
charges.wrong(
    "key: the policy changed",
    "key-refuses-sns",
    "KMS key",
    CLOSED_KEY + set_policy(*PAYMENTS, "given.topic.arn"),
)
charges.wrong("key: one that it cannot read", "not-read", "kms:Decrypt", CLOSED_KEY + SHARED_KEY)
charges.wrong(
    "key: none",
    "no-key",
    "must keep one",
    CLOSED_KEY + set_queue("given.payments", KmsMasterKeyId=""),
)
charges.wrong(
    "key: AWS's own",
    "aws-managed-key",
    "AWS manages",
    CLOSED_KEY + set_queue("given.payments", KmsMasterKeyId="alias/aws/sqs"),
)

OVERLAPS, DENIED, IS_FIFO = (
    staged_as("incident-8", cause)
    + "[url] = sqs.list_queues(QueueNamePrefix='moderation')['QueueUrls']\n"
    for cause in (refused_rule.OVERLAP, refused_rule.PERMISSION, refused_rule.FIFO)
)


def rule_for(arn, prefix, field="QueueArn", event="s3:ObjectCreated:*"):
    only = {"Key": {"FilterRules": [{"Name": "prefix", "Value": prefix}]}}
    return f"{{{field!r}: {arn}, 'Events': [{event!r}], 'Filter': {only}}}"


def save(*queue_rules, more="", skip=False):
    return (
        "s3.put_bucket_notification_configuration(Bucket=given.bucket.name, "
        f"NotificationConfiguration={{'QueueConfigurations': [{', '.join(queue_rules)}], {more}}}, "
        f"SkipDestinationValidation={skip})\n"
    )


ARTICLES, PHOTOS = rule_for("given.search.arn", "articles/"), rule_for("lab.arn(url)", "photos/")
ADMIT_BUCKET = set_policy("url", "lab.arn(url)", "s3", "given.bucket.arn")

moderators = Cases("incident-8")
moderators.right("permission: saved by hand", DENIED + ADMIT_BUCKET + save(ARTICLES, PHOTOS))
moderators.right(
    "overlap: a topic, with a filter",
    OVERLAPS
    + """
topic = sns.create_topic(Name="uploads")["TopicArn"]
granted = {"Effect": "Allow", "Principal": {"Service": "s3.amazonaws.com"},
           "Action": "sns:Publish", "Resource": topic}
sns.set_topic_attributes(TopicArn=topic, AttributeName="Policy",
    AttributeValue=json.dumps({"Version": "2012-10-17", "Statement": [granted]}))
photos = {"Records": {"s3": {"object": {"key": [{"prefix": "photos/"}]}}}}
sns.subscribe(TopicArn=topic, Protocol="sqs", Endpoint=given.search.arn)
sns.subscribe(TopicArn=topic, Protocol="sqs", Endpoint=lab.arn(url),
    Attributes={"FilterPolicyScope": "MessageBody", "FilterPolicy": json.dumps(photos)})
"""
    + set_policy("url", "lab.arn(url)", "sns", "topic")
    + set_policy("given.search.url", "given.search.arn", "sns", "topic")
    + save(more="'TopicConfigurations': [{'TopicArn': topic, 'Events': ['s3:ObjectCreated:*']}]"),
)
moderators.right(
    "fifo: a function in between",
    IS_FIFO
    + """
def relay(event, context):
    import json, os, boto3
    boto3.client("sqs").send_message(
        QueueUrl=os.environ["URL"], MessageBody=json.dumps(event), MessageGroupId="photos"
    )
function = lab.deploy("relay", relay, environment={"URL": url})
lambda_.add_permission(FunctionName="relay", StatementId="s3", Action="lambda:InvokeFunction",
    Principal="s3.amazonaws.com", SourceArn=given.bucket.arn)
"""
    + allow("sqs:SendMessage", role="function.role_name")
    + save(
        ARTICLES,
        more="'LambdaFunctionConfigurations': "
        f"[{rule_for('function.arn', 'photos/', 'LambdaFunctionArn')}]",
    ),
)
moderators.wrong(
    "permission: validation skipped",
    "not-delivered",
    "S3 could not deliver",
    DENIED + save(ARTICLES, PHOTOS, skip=True),
)
moderators.wrong("permission: never saved", "no-route", "no rule of", DENIED + ADMIT_BUCKET)
moderators.wrong(
    "permission: puts only",
    "event-type",
    "copied into place",
    DENIED
    + ADMIT_BUCKET
    + save(ARTICLES, rule_for("lab.arn(url)", "photos/", event="s3:ObjectCreated:Put")),
)
moderators.wrong(
    "permission: search hears of puts only",
    "event-type",
    "never delivered to search",
    DENIED
    + ADMIT_BUCKET
    + save(rule_for("given.search.arn", "articles/", event="s3:ObjectCreated:Put"), PHOTOS),
)
moderators.wrong("overlap: search replaced", "rule-lost", "replaces all", OVERLAPS + save(PHOTOS))
moderators.wrong(
    "overlap: search narrowed",
    "filter",
    "never delivered to search",
    OVERLAPS + save(ARTICLES, PHOTOS),
)
moderators.wrong(
    "fifo: a standard queue instead",
    "no-route",
    "never delivered to moderation.fifo",
    IS_FIFO
    + "url = sqs.create_queue(QueueName='moderation')['QueueUrl']\n"
    + ADMIT_BUCKET
    + save(ARTICLES, PHOTOS),
)
for name, diagnosis, says, edit in (
    (
        "no switch",
        "switch-off",
        "EventBridgeConfiguration",
        (', "EventBridgeConfiguration": {}', ""),
    ),
    ("S3 still the principal", "not-delivered", "Principal", ('"events.amazon', '"s3.amazon')),
    ("a wrong prefix", "filter", "did not fire", ('"prefix": "photos/"', '"prefix": "/photos"')),
    ("any key", "too-much", "in another folder", ('"prefix": "photos/"', '"exists": True')),
    ("any bucket", "any-bucket", "somebody-elses", ("[given.bucket.name]", '[{"exists": True}]')),
    ("a look-alike", "any-bucket", "-staging", ("[given.bucket.name]", '[{"prefix": "news"}]')),
    ("any event", "hears-deletions", "deletion", ('"detail-type": ["Object Created"],', "")),
):
    moderators.wrong(f"fifo: {name}", diagnosis, says, IS_FIFO + moderators.edited(edit))

GUARD = 's3.head_object(**photo).get("CacheControl") == "max-age=86400"'


def listens_to(event):
    rule = rule_for("given.function.arn", "photos/", "LambdaFunctionArn", event)
    return save(more=f"'LambdaFunctionConfigurations': [{rule}]")


bill = Cases("incident-9")
bill.right(
    "a mark in the metadata",
    bill.edited(
        (GUARD, '"published" in s3.head_object(**photo)["Metadata"]'),
        ("CopySource=photo,", 'CopySource=photo, Metadata={"published": "yes"},'),
    ),
)
bill.wrong("any header will do", "no-header", "no-cache", bill.edited((' == "max-age=86400"', "")))
bill.right(
    "knowing its own role",
    bill.edited((GUARD, '"publish-photo" in record["userIdentity"]["principalId"]')),
)
bill.wrong(
    "a catch-all",
    "swallowed",
    "returned normally",
    bill.edited(
        ("s3.copy_object(", "with __import__('contextlib').suppress(Exception): s3.copy_object(")
    ),
)
bill.wrong(
    "no grant",
    "denied",
    "s3:GetObject",
    bill.edited()
    + "boto3.client('iam').delete_role_policy(RoleName='publish-photo-role', PolicyName='photos')",
)
bill.wrong("first aid", "throttled", "first aid", reserve(0))
bill.wrong("no trigger", "no-rule", "no rule for publish-photo", save())
bill.wrong("no copies in the rule", "event-type", "copied into", listens_to("s3:ObjectCreated:Put"))
bill.wrong("rolled back", "no-header", "still needs", handler("print(event)", ""))
bill.wrong(
    "no copies in the handler",
    "skips-copies",
    "an editor",
    bill.edited((GUARD, 'record["eventName"].endswith("Copy")')),
)
bill.wrong(
    "keys remembered",
    "skips-new-upload",
    "a second time",
    bill.edited(
        (GUARD, 'key in globals().setdefault("seen", set())'),
        ("        s3.copy_object(", "        globals()['seen'].add(key)\n        s3.copy_object("),
    ).replace("lab.deploy", reserve(1) + "lab.deploy"),
)
bill.wrong(
    "a guard that never holds",
    "still-loops",
    "until Lambda stopped it",
    bill.edited(('.get("CacheControl")', '.get("Cache-Control")')),
)
bill.wrong(
    "a guard that raises",
    "fails-instead",
    "will retry",
    bill.edited(("continue", "raise ValueError")),
)
bill.wrong(
    "the stop turned off",
    "endless",
    "turns off the stop",
    "lambda_.put_function_recursion_config(FunctionName=given.function.name, "
    "RecursiveLoop='Allow')",
)

NO_TRAIL, ABROAD, GLOBAL, READ_ONLY = (
    staged_as("incident-10", cause)
    + "pattern = events.describe_rule(Name=given.rule_name)['EventPattern']\n"
    for cause in (
        silent_rule.NO_TRAIL,
        silent_rule.REGION,
        silent_rule.GLOBAL,
        silent_rule.READ_ONLY,
    )
)
NEW_TRAIL = "cloudtrail.create_trail(Name='mine', S3BucketName=given.bucket.name)\n"
START = "cloudtrail.start_logging(Name='mine')\n"


def with_reads(pattern="pattern"):
    return (
        f"events.put_rule(Name=given.rule_name, EventPattern={pattern}, "
        "State='ENABLED_WITH_ALL_CLOUDTRAIL_MANAGEMENT_EVENTS')\n"
    )


def rule_in(region, target="'Arn': events.describe_event_bus()['Arn'], 'RoleArn': given.role.arn"):
    return (
        f"there = boto3.client('events', region_name={region!r})\n"
        "there.put_rule(Name='mine', EventPattern=pattern)\n"
        + (f"there.put_targets(Rule='mine', Targets=[{{'Id': 'a', {target}}}])\n" if target else "")
    )


alert = Cases("incident-10")
alert.right("no trail: one for this Region", NO_TRAIL + NEW_TRAIL + START)
alert.right(
    "global: a topic in us-east-1",
    GLOBAL
    + """
far = boto3.client("sns", region_name="us-east-1")
topic = far.create_topic(Name="alerts")["TopicArn"]
far.subscribe(TopicArn=topic, Protocol="sms", Endpoint="+12025550100")
granted = {"Effect": "Allow", "Principal": {"Service": "events.amazonaws.com"},
           "Action": "sns:Publish", "Resource": topic}
far.set_topic_attributes(TopicArn=topic, AttributeName="Policy",
    AttributeValue=json.dumps({"Version": "2012-10-17", "Statement": [granted]}))
"""
    + rule_in("us-east-1", "'Arn': topic"),
)
alert.wrong(
    "read-only: every listing",
    "too-broad",
    "(source aws.dynamodb",
    READ_ONLY + with_reads("""pattern.replace('"ListTables"', '{"prefix": "List"}')"""),
)
alert.wrong("no trail: never started", "not-logging", "StartLogging", NO_TRAIL + NEW_TRAIL)
alert.wrong("no trail: reads turned on", "no-trail", "has no trail", NO_TRAIL + with_reads())
alert.wrong("region: a second trail", "rule-elsewhere", "eu-west-1", ABROAD + NEW_TRAIL + START)
alert.wrong("region: no target", "no-target", "no targets", ABROAD + rule_in("eu-west-1", None))
alert.wrong(
    "global: the other Region", "rule-elsewhere", "us-east-1", GLOBAL + rule_in("eu-west-1")
)
alert.wrong("read-only: us-east-1", "read-only", "ENABLED_WITH", READ_ONLY + rule_in("us-east-1"))
alert.wrong(
    "read-only: any call",
    "too-broad",
    "CreateTable (in",
    READ_ONLY + with_reads("json.dumps({'source': ['aws.dynamodb']})"),
)

ERRORS = r'r"[45]\d\d"'
MORE_SHARDS = (
    "kinesis.update_shard_count(StreamName='pings', TargetShardCount=2, "
    "ScalingType='UNIFORM_SCALING')\nlab.wait(10)\n"
)

pings = Cases("incident-11")
pings.right("429, and more room", pings.edited(('"503"', '"429"')) + MORE_SHARDS)
pings.wrong("more room alone", "only-more-room", "a higher peak", MORE_SHARDS)
pings.wrong(
    "not deployed",
    "not-deployed",
    "create_deployment",
    pings.edited(("gateway.create_deployment", "dict")),
)
pings.wrong("waits for 429", "pattern-429", "never comes", pings.edited((ERRORS, '"429"')))
pings.wrong("answers 400", "not-retryable", "not try again", pings.edited(('"503"', '"400"')))

ON_THE_FUNCTION = staged_as("incident-12", blocked_shard.ON_THE_FUNCTION)
RETRIES = "MaximumRetryAttempts=8"


def fare_handler(on_failure):
    return handler(
        f"""
        for record in event["Records"]:
            data = base64.b64decode(record["kinesis"]["data"])
            try:
                ledger.record(json.loads(data))
            except (ledger.LedgerError, ValueError):
                {on_failure}
        """,
        "import base64, json\nimport boto3, ledger",
    )


fares = Cases("incident-12")
fares.right("the fewest retries", fares.edited((RETRIES, "MaximumRetryAttempts=6")))
fares.right(
    "one at a time, and a handler that raises",
    fares.edited((RETRIES, f"{RETRIES}, BatchSize=1")) + fare_handler("raise"),
)
fares.wrong("one retry", "gives-up-early", "1 retry", set_mapping(MaximumRetryAttempts=1))
fares.wrong("100 retries", "gives-up-too-late", "100", set_mapping(MaximumRetryAttempts=100))
fares.wrong(
    "a limit, and the destination left on the function",
    "net-on-function",
    "belongs on the mapping",
    ON_THE_FUNCTION + set_mapping(MaximumRetryAttempts=8),
)
fares.wrong(
    "a pointer",
    "pointer-only",
    "1 day",
    NEW_QUEUE + allow("sqs:SendMessage") + fares.edited(("given.bucket.arn", "net")),
)
fares.wrong("a catch-all", "swallowed", "returned", fare_handler("continue"))
fares.wrong(
    "it files a passing failure",
    "gives-up-early",
    "nothing wrong",
    fare_handler(
        "boto3.client('s3').put_object(Bucket='failed-fares', Key=record['eventID'], Body=data)"
    ),
)
fares.wrong("trigger off", "mapping-disabled", "disabled", set_mapping(Enabled=False))

TWO_WRITES, GAVE_UP, SWALLOWED = (
    staged_as("incident-13", cause)
    for cause in (missing_event.TWO_WRITES, missing_event.GAVE_UP, missing_event.SWALLOWED)
)
FIND_MAPPING = (
    "[mapping] = lambda_.list_event_source_mappings()['EventSourceMappings']\n"
    "given.mapping_uuid = mapping['UUID']\n"
)
SAVES = "boto3.resource('dynamodb').Table('orders').put_item(Item=event)\n"
PUBLISHES = "boto3.client('sns').publish(TopicArn=os.environ['TOPIC'], Message=json.dumps(event))\n"


def checkout(body):
    return handler(body, "import json, os\nimport boto3").replace(
        "given.function", "given.checkout"
    )


orders = Cases("incident-13")
orders.right("retries enough", GAVE_UP + FIND_MAPPING + set_mapping(MaximumRetryAttempts=100))
orders.right(
    "the relay connected, and checkout left to publish too",
    TWO_WRITES + orders.edited(("lab.deploy(given.checkout.name, checkout)", "pass")),
)
orders.wrong(
    "five retries",
    "given-up",
    "6 times",
    GAVE_UP + FIND_MAPPING + set_mapping(MaximumRetryAttempts=5),
)
orders.wrong(
    "retries for a relay that never fails",
    "swallowed",
    "moved past",
    SWALLOWED + FIND_MAPPING + set_mapping(MaximumRetryAttempts=100),
)
orders.wrong("publish first", "event-first", "taken back", TWO_WRITES + checkout(PUBLISHES + SAVES))
orders.wrong("no orders, so no gap", "writer", "never saved", TWO_WRITES + checkout("pass"))
orders.wrong("no publish, and no relay", "no-stream", "no stream", TWO_WRITES + checkout(SAVES))
orders.wrong(
    "the amount as text",
    "wrong-event",
    "amount",
    SWALLOWED + orders.edited(("int(image", "(image")),
)
orders.wrong(
    "shipping unsubscribed",
    "not-subscribed",
    "shipping",
    orders.edited()
    + "sns.unsubscribe(SubscriptionArn=sns.list_subscriptions()['Subscriptions'][0]"
    + "['SubscriptionArn'])",
)

NO_LIMIT, RETRIED, LOOPS = (
    staged_as("incident-14", cause)
    for cause in (endless_wait.NO_LIMIT, endless_wait.RETRIED, endless_wait.LOOPS)
)


def redefined(change):
    return (
        "machine = {'stateMachineArn': given.workflow.arn}\n"
        "definition = json.loads(sfn.describe_state_machine(**machine)['definition'])\n"
        f"ask = definition['States']['Ask']\n{change}\n"
        "sfn.update_state_machine(**machine, definition=json.dumps(definition))\n"
    )


claims = Cases("incident-14")
claims.right("a heartbeat", NO_LIMIT + redefined("ask['HeartbeatSeconds'] = 259_200"))
claims.right(
    "a retrier that leaves timeouts alone",
    RETRIED + redefined("ask['Retry'][0]['ErrorEquals'] = ['States.TaskFailed']"),
)
claims.right("any error escalates", LOOPS + redefined("ask['Catch'][1]['Next'] = 'Escalate'"))
claims.wrong(
    "the limit on the workflow",
    "execution-timeout",
    "No Catch sees that",
    NO_LIMIT + redefined("definition['TimeoutSeconds'] = 259_200"),
)
claims.wrong(
    "three hours",
    "wrong-timeout",
    "3 hours",
    NO_LIMIT + redefined("ask['TimeoutSeconds'] = 10_800"),
)
claims.wrong("no retrier", "no-retry", "not tried again", RETRIED + redefined("del ask['Retry']"))
claims.wrong(
    "one retry",
    "timeout-retried",
    "again",
    RETRIED + redefined("ask['Retry'][0]['MaxAttempts'] = 1"),
)
claims.wrong("no way back", "no-catch", "States.Timeout", LOOPS + redefined("del ask['Catch'][1]"))
claims.wrong(
    "silence is consent",
    "wrong-way",
    "should have been escalated",
    LOOPS + redefined("ask['Catch'][1]['Next'] = 'Pay'"),
)

CASES = [
    errors,
    top_ups,
    payouts,
    frozen,
    refunds,
    updates,
    charges,
    moderators,
    bill,
    alert,
    pings,
    fares,
    orders,
    claims,
]
