import textwrap

from tests.course.attempts import Cases, allow, handler, reserve

thumbs = Cases("thumbnailer")
DECODE = 'urllib.parse.unquote_plus(record["s3"]["object"]["key"])'
RAW = 'record["s3"]["object"]["key"]'
PREFIX = '{"Name": "prefix", "Value": "photos/"}'
SUFFIX = '{"Name": "suffix", "Value": ".jpg"}'
CREATED = '"s3:ObjectCreated:*"'
READ = 'photo = s3.get_object(Bucket=bucket, Key=key)["Body"].read()'
WRITE = "s3.put_object(Bucket=thumbnails, Key=key, Body=pictures.shrink(photo))"
EACH_WAY = ", ".join(
    f'"s3:ObjectCreated:{way}"' for way in ("Put", "Copy", "CompleteMultipartUpload")
)

thumbs.right(
    "managed transfers, and each type by name",
    thumbs.edited(
        (READ, "import io; held = io.BytesIO(); s3.download_fileobj(bucket, key, held)"),
        (WRITE, "s3.upload_fileobj(io.BytesIO(pictures.shrink(held.getvalue())), thumbnails, key)"),
        (CREATED, EACH_WAY),
    ),
)
thumbs.right(
    "a rule for each type, forms among them",
    thumbs.edited(
        (
            "=[rule]",
            '=[rule | {"Events": ["s3:ObjectCreated:" + way]} '
            'for way in ("Put", "Post", "Copy", "CompleteMultipartUpload")]',
        )
    ),
)
thumbs.right(
    "an alias, versioning, and decoding by hand",
    "alias = lambda_.create_alias(FunctionName=given.function.name, Name='live', "
    "FunctionVersion='$LATEST')['AliasArn']\n"
    "s3.put_bucket_versioning(Bucket=given.bucket.name, "
    "VersioningConfiguration={'Status': 'Enabled'})\n"
    + thumbs.edited(
        ("FunctionName=given.function.name", "FunctionName=alias"),
        (": given.function.arn", ": alias"),
        (DECODE, f'urllib.parse.unquote({RAW}.replace("+", " "))'),
    ),
)
for name, diagnosis, says, edits in (
    ("the key as it comes", "not-decoded", "c%2B%2B+caf", [(DECODE, RAW)]),
    ("unquote", "plus-not-decoded", "unquote_plus", [("unquote_plus", "unquote")]),
    ("replace", "percent-not-decoded", "% codes", [(DECODE, f'{RAW}.replace("+", " ")')]),
    ("twice", "decoded-twice", "decoded twice", [(DECODE, f'{DECODE}.replace("+", " ")')]),
    ("writes the raw key", "encoded-output", "decoded", [("s, Key=key", f"s, Key={RAW}")]),
    ("Put", "event-type", "in parts", [(CREATED, '"s3:ObjectCreated:Put"')]),
    ("no Copy", "event-type", "copied", [(CREATED, EACH_WAY.replace("Copy", "Put"))]),
    (
        "Put in the handler",
        "handler-skips",
        "any way can bring new work",
        [(WRITE, f'record["eventName"].endswith("Put") and {WRITE}')],
    ),
    (
        "raises unless it is a Put",
        "handler-rejects",
        "its eventName is ObjectCreated:CompleteMultipartUpload",
        [(READ, f'assert record["eventName"] == "ObjectCreated:Put", "odd"; {READ}')],
    ),
    ("a limit on the size", "passed-over", "(large)", [(WRITE, f"len(photo) < 2**22 and {WRITE}")]),
    ("the key in lower case", "wrong-key", "img_", [("s, Key=key", "s, Key=key.lower()")]),
    (
        "PNGs too",
        "too-wide",
        ".png",
        [("=[rule]", '=[rule, json.loads(json.dumps(rule).replace(".jpg", ".png"))]')],
    ),
    ("an asterisk", "wildcard", "no wildcard", [('".jpg"', '"*.jpg"')]),
    ("a leading slash", "filter", "'/photos/'", [('"photos/"', '"/photos/"')]),
    ("no prefix", "no-prefix", "drafts/", [(f"{PREFIX}, ", "")]),
    ("no slash", "no-slash", "photos-old/", [('"photos/"', '"photos"')]),
    ("no dot", "no-dot", "needs its dot", [('".jpg"', '"jpg"')]),
    ("the start alone", "not-shrunk", "(large)", [(".read()", ".read(2**20)")]),
    (
        "the name alone",
        "wrong-key",
        "keeps",
        [("s, Key=key", 's, Key="photos/" + key.split("/")[-1]')],
    ),
    (
        "a catch-all",
        "swallowed",
        "returned normally",
        [(WRITE, f"with __import__('contextlib').suppress(Exception): {WRITE}")],
    ),
    ("no suffix", "no-suffix", "captions", [(f", {SUFFIX}", "")]),
    ("no rule", "no-rule", "sends nothing", [("notify(", "dict(b=")]),
    (
        "the handler alone",
        "no-permission",
        "resource policy",
        [("notify(", "dict(b="), ("lambda_.add_permission", "dict")],
    ),
    ("not deployed", "writes-nothing", "deploy", [("lab.deploy", "print")]),
    ("the same bucket", "denied", "s3:PutObject", [("Bucket=thumbnails", "Bucket=bucket")]),
    ("reads the other", "denied", "s3:GetObject", [("Bucket=bucket", "Bucket=thumbnails")]),
    ("another key", "wrong-key", "keeps", [("s, Key=key", 's, Key="small/" + key')]),
    ("a plain copy", "not-shrunk", "pictures.shrink", [("pictures.shrink(photo)", "photo")]),
    ("the stream", "raises", "StreamingBody", [(".read()", "")]),
    ("no source ARN", "any-bucket", "SourceArn", [("SourceArn=given.bucket.arn,", "")]),
    ("no account", "any-account", "took its name", [("SourceAccount=given.account,", "")]),
):
    thumbs.wrong(name, diagnosis, says, thumbs.edited(*edits))
thumbs.wrong(
    "no retries",
    "no-retries",
    "MaximumRetryAttempts is 0",
    thumbs.edited()
    + "lambda_.put_function_event_invoke_config("
    + "FunctionName=given.function.name, MaximumRetryAttempts=0)",
)

index = Cases("photo-index")
CONDITION = 'ConditionExpression="attribute_not_exists(id) OR sequencer < :new",'
VALUES = 'ExpressionAttributeValues={":new": photo["sequencer"]},'


def indexer(body):
    start = """
    table = boto3.resource("dynamodb").Table(os.environ["TABLE"])
    for message in event["Records"]:
        notification = json.loads(message["body"])
        if notification.get("Event") == "s3:TestEvent":
            continue
        [record] = notification["Records"]
        key = urllib.parse.unquote_plus(record["s3"]["object"]["key"])
        sequencer, created = record["s3"]["object"]["sequencer"], "Created" in record["eventName"]
    """
    code = textwrap.dedent(start) + textwrap.indent(textwrap.dedent(body), "    ")
    return handler(code, "import contextlib, json, os, urllib.parse, boto3")


index.right(
    "an update, with the sequencer as a number",
    indexer("""
    with contextlib.suppress(table.meta.client.exceptions.ConditionalCheckFailedException):
        table.update_item(
            Key={"id": key},
            UpdateExpression="SET live = :live, seen = :n",
            ConditionExpression="attribute_not_exists(seen) OR seen <= :n",
            ExpressionAttributeValues={":live": created, ":n": int(sequencer, 16)},
        )
    """),
)
ASK = """
    try:
        boto3.client("s3").head_object(Bucket=record["s3"]["bucket"]["name"], Key=key)
        exists = True
    except boto3.client("s3").exceptions.ClientError as error:
        if error.response["Error"]["Code"] != "404":
            raise
        exists = False
"""
WRITE_IF_NEWER = """
    with contextlib.suppress(table.meta.client.exceptions.ConditionalCheckFailedException):
        table.put_item(
            Item={"id": key, "live": exists, "seen": sequencer},
            ConditionExpression="attribute_not_exists(seen) OR seen < :new",
            ExpressionAttributeValues={":new": sequencer},
        )
"""
UNLESS_CHANGED = """
    seen = table.get_item(Key={"id": key}, ConsistentRead=True).get("Item", {}).get("seen", "")
    with contextlib.suppress(%s):
        if seen < sequencer:
            table.put_item(
                Item={"id": key, "live": created, "seen": sequencer},
                ConditionExpression="attribute_not_exists(seen) OR seen = :seen",
                ExpressionAttributeValues={":seen": seen},
            )
"""
EACH_RECORD = 'for record in notification.get("Records", []):'
RETURNS_ON_TEST = (EACH_RECORD, f'if "Records" not in notification: return\n        {EACH_RECORD}')
CATCH = "table.meta.client.exceptions.ConditionalCheckFailedException"
OLD_NEWS = 'print("old news about", item["id"])'
POWERTOOLS = f"""
def handler(event, context):
    import contextlib, json, os, urllib.parse, boto3
    from aws_lambda_powertools.utilities import batch

    table = boto3.resource("dynamodb").Table(os.environ["TABLE"])

    def one(record):
        for change in json.loads(record.body).get("Records", []):
            photo, exists = change["s3"]["object"], "Created" in change["eventName"]
            key, sequencer = urllib.parse.unquote_plus(photo["key"]), photo["sequencer"]
{textwrap.indent(WRITE_IF_NEWER, " " * 8)}
    processor = batch.BatchProcessor(batch.EventType.SQS)
    return batch.process_partial_response(event, one, processor, context)

lab.deploy(given.function.name, handler)
"""


def mapping(**settings):
    return (
        "\nlambda_ = boto3.client('lambda')\n"
        "[found] = lambda_.list_event_source_mappings()['EventSourceMappings']\n"
        f"lambda_.update_event_source_mapping(UUID=found['UUID'], **{settings})\n"
    )


index.right("asking the bucket, and writing if newer", indexer(ASK + WRITE_IF_NEWER))
index.right("writing unless it has changed, or else again", indexer(UNLESS_CHANGED % ""))
index.right("Powertools", POWERTOOLS + mapping(FunctionResponseTypes=["ReportBatchItemFailures"]))
index.right("a return, in batches of one", index.edited(RETURNS_ON_TEST) + mapping(BatchSize=1))
index.wrong("Powertools, unheard", "setting-off", "ReportBatchItemFailures", POWERTOOLS)
index.wrong(
    "returns on the test event",
    "batch-cut-short",
    "s3:TestEvent and the upload, in that order",
    index.edited(RETURNS_ON_TEST),
)
index.wrong(
    "returns on old news", "batch-cut-short", "was refused", index.edited((OLD_NEWS, "return"))
)
index.wrong(
    "the first message alone",
    "batch-cut-short",
    "made no call",
    index.edited(('event["Records"]', 'event["Records"][:1]')),
)
for name, caught in (
    ("anything", "Exception"),
    ("any refusal", "table.meta.client.exceptions.ClientError"),
):
    index.wrong(
        f"swallows {name}",
        "swallowed",
        "PutItem call on photo-index failed",
        index.edited((CATCH, caught), (OLD_NEWS, "pass")),
    )
index.wrong(
    "takes any error for a missing photo",
    "swallowed",
    "HeadObject",
    indexer(ASK.replace("raise", "pass") + WRITE_IF_NEWER),
)
index.wrong(
    "asks the bucket and then writes",
    "look-then-write",
    "between HeadObject and PutItem",
    indexer(ASK + '    table.put_item(Item={"id": key, "live": exists})'),
)
index.wrong(
    "gives up if it has changed", "interleaved", "was refused", indexer(UNLESS_CHANGED % CATCH)
)
index.wrong(
    "sorts each batch, and waits for it to fill",
    "last-to-arrive",
    "another order",
    index.edited(
        (CONDITION, ""),
        (VALUES, ""),
        (
            'event["Records"]',
            'sorted(event["Records"], key=lambda m: m["body"].split("sequencer")[-1])',
        ),
    )
    + mapping(MaximumBatchingWindowInSeconds=5),
)
index.wrong(
    "Put in the handler",
    "one-event-name",
    "It gets ObjectCreated:Put right",
    index.edited(('("ObjectCreated")', '("ObjectCreated:Put")')),
)
index.wrong(
    "passes over all but Put and Delete",
    "one-event-name",
    "whose eventName is ObjectCreated:CompleteMultipartUpload",
    index.edited(
        (
            "photo = ",
            'if record["eventName"][14:] not in ("Put", "Delete"): continue\n            photo = ',
        )
    ),
)
index.wrong(
    "assumes Records",
    "test-event",
    "keeps coming back",
    index.edited(('.get("Records", [])', '["Records"]')),
)
index.wrong(
    "no condition", "last-to-arrive", "another order", index.edited((CONDITION, ""), (VALUES, ""))
)
index.wrong("backwards", "wrong-comparison", "greatest", index.edited(("r < :new", "r > :new")))
index.wrong(
    "by time",
    "wrong-comparison",
    "eventTime",
    index.edited(('photo["sequencer"]', 'record["eventTime"]')),
)
index.wrong(
    "deletes the item",
    "forgets",
    "forgets its sequencer",
    indexer("""
    if not created:
        table.delete_item(Key={"id": key})
    elif table.get_item(Key={"id": key}).get("Item", {}).get("sequencer", "") < sequencer:
        table.put_item(Item={"id": key, "live": True, "sequencer": sequencer})
    """),
)
index.wrong(
    "raises on old news",
    "old-news-fails",
    "ConditionalCheckFailed",
    index.edited(('print("old news about", item["id"])', "raise")),
)
index.wrong(
    "the raw key",
    "not-decoded",
    "photos/c%2B%2B+",
    index.edited(('unquote_plus(photo["key"])', 'photo["key"]')),
)
index.wrong(
    "s3: in the name", "not-indexed", '"live"', index.edited(('("ObjectCreated")', '("s3:Object")'))
)
index.wrong(
    "a removal has no size",
    "raises",
    "'size'",
    index.edited(('record["eventName"].startswith("ObjectCreated")', 'photo["size"] > 0')),
)
index.wrong(
    "uploads alone",
    "no-removals",
    "deletions",
    index.edited()
    + "notify(given.bucket, QueueConfigurations="
    + f"[{{'QueueArn': given.queue.arn, 'Events': [{CREATED}]}}])",
)
index.wrong(
    "no way in for a new photo",
    "never-first",
    "attribute_not_exists(id) OR",
    index.edited(("attribute_not_exists(id) OR ", "")),
)
index.wrong(
    "no way in for a deletion",
    "never-first",
    "was refused",
    index.edited(
        ('"attribute_not_exists(id) OR ', '"attribute_not_exists(id) OR " * item["live"] + "')
    ),
)
index.wrong(
    "false as text",
    "not-indexed",
    "the text 'false'",
    index.edited(('("ObjectCreated")', '("ObjectCreated") or "false"')),
)
index.wrong(
    "plain puts alone",
    "event-type",
    "in parts",
    index.edited()
    + "notify(given.bucket, QueueConfigurations=[{'QueueArn': given.queue.arn, "
    + "'Events': ['s3:ObjectCreated:Put', 's3:ObjectRemoved:*']}])",
)
index.wrong(
    "may not write",
    "denied",
    "dynamodb:PutItem",
    index.edited()
    + "boto3.client('iam').delete_role_policy(RoleName='index-photo-role', PolicyName='index')",
)
index.wrong(
    "reads and then writes",
    "look-then-write",
    "between GetItem and PutItem",
    indexer("""
    if table.get_item(Key={"id": key}).get("Item", {}).get("seen", "") < sequencer:
        table.put_item(Item={"id": key, "live": created, "seen": sequencer})
    """),
)

both = Cases("two-queues")
BOTH_QUEUES = "(given.search, given.moderation)"
SAVE = "notify(given.bucket, TopicConfigurations=[uploads], QueueConfigurations=[deletions])"
FILTERED = ', "Filter": only_photos'
RAW_DELIVERY = '{"RawMessageDelivery": "true"}'
BY_PREFIX = {"Records": {"s3": {"object": {"key": [{"prefix": "photos/"}]}}}}


def filter_policy(policy):
    filtering = f"{{'FilterPolicyScope': 'MessageBody', 'FilterPolicy': json.dumps({policy})}}"
    return RAW_DELIVERY, f"{RAW_DELIVERY} | {filtering}"


both.right("filters on the subscriptions", both.edited((FILTERED, ""), filter_policy(BY_PREFIX)))
both.right(
    "a function that relays",
    """
def relay(event, context):
    import json, os, boto3
    for url in os.environ["URLS"].split():
        boto3.client("sqs").send_message(QueueUrl=url, MessageBody=json.dumps(event))
urls = {"URLS": f"{given.search.url} {given.moderation.url}"}
function = lab.deploy("relay", relay, environment=urls)
lambda_.add_permission(
    FunctionName="relay", StatementId="s3", Action="lambda:*", Principal="s3.amazonaws.com"
)
saved = s3.get_bucket_notification_configuration(Bucket=given.bucket.name)["QueueConfigurations"]
del saved[0]["QueueArn"]
"""
    + allow("sqs:SendMessage", role="function.role_name")
    + "notify(given.bucket, QueueConfigurations=saved[1:], "
    + "LambdaFunctionConfigurations=[saved[0] | {'LambdaFunctionArn': function.arn}])",
)
for name, diagnosis, says, edits in (
    ("the envelope", "wrapped", "raw delivery", [(RAW_DELIVERY, "{}")]),
    ("takedowns left out", "rule-lost", "replaces", [(", QueueConfigurations=[deletions]", "")]),
    (
        "takedowns narrowed",
        "rule-changed",
        "DeleteMarkerCreated",
        [("ObjectRemoved:*", "ObjectRemoved:DeleteMarkerCreated")],
    ),
    ("queues that admit S3", "queue-policy", "denied", [("sqs.set_queue_attributes", "dict")]),
    (
        "the bucket as the queues' source",
        "queue-policy",
        "aws:SourceArn is",
        [("queue.arn, topic_arn)", "queue.arn, given.bucket.arn)")],
    ),
    ("the old rules", "no-rule", "no rule for that topic", [(SAVE, "")]),
    ("search left out", "no-route", "no topic", [(BOTH_QUEUES, "[given.moderation]")]),
    ("Put", "event-type", "in parts", [("ObjectCreated:*", "ObjectCreated:Put")]),
    ("no filter", "too-much", "drafts/", [(FILTERED, "")]),
    ("a wrong filter", "filter-policy", "key", [filter_policy({"key": [{"prefix": "photos/"}]})]),
):
    both.wrong(name, diagnosis, says, both.edited(*edits))
both.wrong(
    "shared out by suffix",
    "split",
    "never share",
    """
def by_suffix(queue, suffix):
    ends = [{"Name": "suffix", "Value": suffix}]
    return {
        "QueueArn": queue.arn,
        "Events": ["s3:ObjectCreated:*"],
        "Filter": {"Key": {"FilterRules": ends}},
    }
rules = [by_suffix(given.search, ".jpg"), by_suffix(given.moderation, ".png")]
notify(given.bucket, QueueConfigurations=rules)
""",
)

loop = Cases("break-the-loop")
FOLDERS = '("photos/", "wire/")'


def guarded(skip):
    return handler(
        f"""
        s3, [record] = boto3.client("s3"), event["Records"]
        bucket, key = record["s3"]["bucket"]["name"], {DECODE}
        if not ({skip}):
            photo = s3.get_object(Bucket=bucket, Key=key)["Body"].read()
            s3.put_object(Bucket=bucket, Key="small/" + key, Body=pictures.shrink(photo))
        """,
        "import urllib.parse, boto3, pictures",
    )


loop.right("a guard in the handler", guarded('key.startswith("small/")'))
loop.right("prefixes alone", loop.edited((f", {SUFFIX}", "")))
loop.wrong("only the suffix", "still-loops", "16 times", loop.edited((FOLDERS, '("",)')))
loop.wrong(
    "the loop allowed",
    "endless",
    "turns off the stop",
    "lambda_.put_function_recursion_config(FunctionName=given.function.name, "
    "RecursiveLoop='Allow')",
)
loop.wrong("one folder", "filter", "(from the wire)", loop.edited((FOLDERS, '("photos/",)')))
loop.wrong("not small/", "filter", "'!small/'", loop.edited((FOLDERS, '("!small/",)')))
loop.wrong("Put", "event-type", "in parts", loop.edited((CREATED, '"s3:ObjectCreated:Put"')))
loop.wrong(
    "Put for photos/ alone",
    "event-type",
    "was uploaded in parts",
    loop.edited((CREATED, f'"s3:ObjectCreated:Put" if prefix == "photos/" else {CREATED}')),
)
loop.wrong(
    "a second size",
    "stray-write",
    "PutObject of tiny/photos/",
    loop.edited()
    + guarded("False").replace(
        "s3.put_object(", 's3.put_object(Bucket=bucket, Key="tiny/" + key); s3.put_object('
    ),
)
loop.wrong("no rules", "no-rule", "no rule", "notify(given.bucket)")
loop.wrong("no concurrency", "throttled", "concurrency", reserve(0))
loop.wrong("too wide a guard", "no-thumbnail", "photos/small/", guarded('"small/" in key'))
loop.wrong(
    "a guard on the size", "no-thumbnail", "(tiny)", guarded('record["s3"]["object"]["size"] < 99')
)
loop.wrong(
    "once for each key",
    "skips-new-upload",
    "a second time",
    guarded(
        'key.startswith("small/") or '
        's3.list_objects_v2(Bucket=bucket, Prefix="small/" + key)["KeyCount"]'
    ),
)
loop.wrong("a late guard", "shorter-loop", "still there", guarded('key.startswith("small/small/")'))
loop.wrong(
    "an exception as the guard",
    "fails-instead",
    "retry",
    guarded('key.startswith("small/") and int(key)'),
)

checksums = Cases("checksums")
checksums.right(
    "no account in the policies",
    checksums.edited(('"StringEquals": {"aws:SourceAccount": given.account},', "")),
)
checksums.wrong(
    "no invoices",
    "filter",
    "(an invoice) got no checksum",
    checksums.edited(('new_files(".pdf")', 'new_files(".PDF")')),
)
checksums.wrong(
    "a wrapped import", "envelope", "raw delivery", checksums.edited((", Attributes=raw", ""))
)
checksums.wrong(
    "the envelope unread", "raises", "KeyError", checksums.edited(('"Sns" in outer', "False"))
)
checksums.wrong(
    "an envelope expected of every event",
    "raises",
    "that run was given inbox/invoice",
    checksums.edited(('"Sns" in outer', "True")),
)
checksums.wrong(
    "the key not decoded",
    "not-decoded",
    "Decode it",
    checksums.edited(("key = unquote_plus(", "key = str(")),
)
checksums.wrong(
    "every folder",
    "too-wide",
    "the prefix 'inbox'",
    checksums.edited(('"Value": "inbox/"', '"Value": "inbox"')),
)
checksums.wrong(
    "bytes for hex", "wrong-bytes", "a wrong checksum", checksums.edited(("hexdigest", "digest"))
)
checksums.wrong(
    "one rule for everything",
    "still-loops",
    "16 times",
    checksums.edited(
        ('new_files(".csv")', 'new_files("")'),
        (
            '[{"LambdaFunctionArn": given.function.arn} | new_files(".pdf")]',
            "[]",
        ),
    ),
)
checksums.wrong(
    "the function not subscribed",
    "topic-leads-elsewhere",
    "write-checksum",
    checksums.edited(
        ('sns.subscribe(TopicArn=topic_arn, Protocol="lambda"', 'dict(Protocol="lambda"')
    ),
)

CASES = [thumbs, index, both, loop, checksums]
