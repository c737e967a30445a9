from tests.course.attempts import Cases, allow, handler, set_mapping, set_queue

IMPORTS = "import base64, json\nimport boto3, ledger"
CARRIES_ON = handler(
    """
    failures = []
    for record in event["Records"]:
        try:
            ledger.record(json.loads(base64.b64decode(record["kinesis"]["data"])))
        except Exception:
            failures.append({"itemIdentifier": record["kinesis"]["sequenceNumber"]})
    return {"batchItemFailures": failures}
    """,
    IMPORTS,
)
PARKS_IT = handler(
    """
    for record in event["Records"]:
        for attempt in range(TRIES):
            try:
                ledger.record(json.loads(base64.b64decode(record["kinesis"]["data"])))
                break
            except (ledger.LedgerError, ValueError):
                pass
        else:
            boto3.client("s3").put_object(
                Bucket="failed-payments-kept", Key=record["eventID"], Body=json.dumps(record)
            )
    """,
    IMPORTS,
)
A_WEEK = (
    "kinesis.increase_stream_retention_period(StreamName='payments', RetentionPeriodHours=168)\n"
)
TO_THE_QUEUE = ("given.bucket.arn", "given.queue.arn")
LONG_QUEUE = set_queue(MessageRetentionPeriod=14 * 86_400)

unblock = Cases("unblock-the-shard")
unblock.right(
    "one at a time, and the staged handler",
    "lambda_.update_event_source_mapping(UUID=given.mapping_uuid, BatchSize=1, "
    "MaximumRetryAttempts=1, DestinationConfig={'OnFailure': {'Destination': given.bucket.arn}})",
)
unblock.right("a pointer that lasts", unblock.edited(TO_THE_QUEUE) + A_WEEK + LONG_QUEUE)
unblock.right("the handler files it", PARKS_IT.replace("TRIES", "3"))
unblock.wrong(
    "it files a passing failure", "parked", "nothing wrong", PARKS_IT.replace("TRIES", "1")
)
unblock.wrong(
    "no limit",
    "retries-until-expiry",
    "blocks the shard",
    unblock.edited(("    MaximumRetryAttempts=3,\n", "")),
)
unblock.wrong(
    "too many retries",
    "gives-up-too-late",
    "100 retries",
    unblock.edited(("Attempts=3", "Attempts=100")),
)
unblock.wrong(
    "no retry", "too-few-retries", "0 retries", unblock.edited(("Attempts=3", "Attempts=0"))
)
unblock.wrong(
    "only an age",
    "aged-out",
    "good or bad",
    unblock.edited(("MaximumRetryAttempts=3", "MaximumRecordAgeInSeconds=60")),
)
unblock.wrong(
    "no bisecting", "batch-mates", "as a whole", unblock.edited(("Error=True", "Error=False"))
)
unblock.wrong("a pointer", "pointer-only", "1 day", unblock.edited(TO_THE_QUEUE) + LONG_QUEUE)
unblock.wrong("a short queue", "pointer-unkept", "4 days", unblock.edited(TO_THE_QUEUE) + A_WEEK)
unblock.wrong("it carries on", "went-past-failure", "lowest", unblock.edited() + CARRIES_ON)
unblock.wrong(
    "only the ledger's error is caught",
    "batch-repeats",
    "JSONDecodeError",
    unblock.edited(("(ledger.LedgerError, ValueError)", "ledger.LedgerError")),
)
unblock.wrong(
    "the net is on the function",
    "net-on-function",
    "asynchronous",
    unblock.edited()
    + set_mapping(DestinationConfig={"OnFailure": {}})
    + "lambda_.update_function_configuration(FunctionName=given.function.name, "
    + "DeadLetterConfig={'TargetArn': given.queue.arn})",
)
unblock.wrong(
    "it files only the number",
    "kept-too-little",
    "whole of the record's data",
    PARKS_IT.replace("TRIES", "3").replace("json.dumps(record)", "record['eventID']"),
)
BY_RUN = PARKS_IT.replace("TRIES", "2").replace('record["eventID"]', "context.aws_request_id")
BY_ACCOUNT = BY_RUN.replace("context.aws_request_id", 'record["kinesis"]["partitionKey"]')
ALL_TOGETHER = handler(
    """
    failed = []
    for record in event["Records"]:
        for attempt in range(2):
            try:
                ledger.record(json.loads(base64.b64decode(record["kinesis"]["data"])))
                break
            except (ledger.LedgerError, ValueError):
                pass
        else:
            failed.append(record)
    if failed:
        KEEP
    """,
    IMPORTS,
)
IN_A_MESSAGE = ALL_TOGETHER.replace(
    "KEEP",
    "boto3.client('sqs').send_message(QueueUrl='failed-payments', MessageBody=json.dumps(failed))",
)
EXPIRING = """boto3.client('s3').put_bucket_lifecycle_configuration(
    Bucket=given.bucket.name,
    LifecycleConfiguration={
        'Rules': [{'Status': 'Enabled', 'Filter': {}, 'Expiration': {'Days': %d}}]
    },
)"""
unblock.right("a bucket that keeps for a week", unblock.edited() + EXPIRING % 7)
unblock.wrong(
    "a bucket that keeps for 5 days",
    "expired-in-bucket",
    "lifecycle",
    unblock.edited() + EXPIRING % 5,
)
unblock.wrong("a key for each account", "overwritten", "same key", BY_ACCOUNT)
unblock.right(
    "one key, in a bucket with versions",
    BY_RUN
    + "boto3.client('s3').put_bucket_versioning(Bucket=given.bucket.name, "
    + "VersioningConfiguration={'Status': 'Enabled'})",
)
unblock.right(
    "one object for all of a run's poison",
    ALL_TOGETHER.replace(
        "KEEP",
        "boto3.client('s3').put_object(Bucket='failed-payments-kept', "
        "Key=context.aws_request_id, Body=json.dumps(failed))",
    ),
)
unblock.right("one message for all of a run's poison", IN_A_MESSAGE + LONG_QUEUE)
unblock.wrong("the data in a short queue", "kept-too-little", "By the end", IN_A_MESSAGE)

recover = Cases("recover-from-pointer")
recover.right(
    "by counting",
    handler(
        """
        kinesis = boto3.client("kinesis")
        for message in event["Records"]:
            info = json.loads(message["body"])["KinesisBatchInfo"]
            iterator = kinesis.get_shard_iterator(
                StreamName="payments", ShardId=info["shardId"],
                ShardIteratorType="AT_SEQUENCE_NUMBER",
                StartingSequenceNumber=info["startSequenceNumber"],
            )["ShardIterator"]
            found = []
            while len(found) < info["batchSize"]:
                answer = kinesis.get_records(ShardIterator=iterator, Limit=1)
                found, iterator = found + answer["Records"], answer["NextShardIterator"]
            for record in found:
                ledger.record(json.loads(record["Data"]))
        """,
        IMPORTS,
    ),
)
recover.wrong(
    "no end",
    "outside-the-pointer",
    "outside every pointer",
    recover.edited(("reached <= last", "True")),
)
recover.wrong(
    "short of the end", "stopped-short", "the only record", recover.edited(("<= last", "< last"))
)
recover.wrong(
    "one read",
    "stopped-short",
    "record 4 of the 4",
    recover.edited(("while reached", "if reached")),
)
recover.wrong(
    "one pointer",
    "stopped-short",
    "2 pointers, made 1 GetRecords call",
    recover.edited(('in event["Records"]', 'in event["Records"][:1]')),
)
recover.wrong(
    "after the first",
    "recovery-fails",
    "recover-payments",
    recover.edited(('"AT_SEQUENCE', '"AFTER_SEQUENCE')),
)

recover.wrong(
    "one too many",
    "outside-the-pointer",
    "no failed batch",
    recover.edited(('"AT_SEQUENCE_NUMBER"', '"TRIM_HORIZON"')),
)
recover.wrong(
    "an empty read is the end",
    "stopped-short",
    "some gave none",
    recover.edited(
        (
            'iterator = answer.get("NextShardIterator")',
            'iterator = answer["NextShardIterator"]; '
            'reached = reached if answer["Records"] else last',
        )
    ),
)
recover.wrong(
    "from the time of the first",
    "outside-the-pointer",
    "no failed batch",
    recover.edited(
        ('"AT_SEQUENCE_NUMBER"', '"AT_TIMESTAMP"'),
        (
            'StartingSequenceNumber=batch["startSequenceNumber"]',
            'Timestamp=batch["approximateArrivalOfFirstRecord"]',
        ),
    ),
)

ACCOUNT = 'payment["account"]'
rate = Cases("twice-the-rate")
rate.right(
    "more shards",
    rate.edited(("Factor=8", "Factor=1"))
    + "for count in (2, 4, 8):\n"
    + "    kinesis.update_shard_count(StreamName='payments', TargetShardCount=count, "
    + "ScalingType='UNIFORM_SCALING')\n"
    + "    lab.wait(10)\n",
)
rate.wrong("one lane", "falls-behind", "1 batch at once", rate.edited(("Factor=8", "Factor=1")))
rate.right("three lanes and retries", rate.edited(("Factor=8", "Factor=3, MaximumRetryAttempts=3")))
rate.wrong("two lanes", "falls-behind", "ever further", rate.edited(("Factor=8", "Factor=2")))
rate.wrong(
    "two retries",
    "too-few-retries",
    "2 retries",
    rate.edited(("Factor=8", "Factor=8, MaximumRetryAttempts=2")),
)
rate.wrong(
    "by account and day",
    "different-keys",
    "could have overtaken",
    rate.edited((ACCOUNT, f'{ACCOUNT} + payment["sent_at"][:10]')),
)
rate.wrong("one key", "too-few-keys", "`wallet`", rate.edited((ACCOUNT, '"wallet"')))
rate.wrong("by id", "different-keys", "side by side", rate.edited((ACCOUNT, 'payment["id"]')))
rate.wrong(
    "by account and second",
    "different-keys",
    "side by side",
    rate.edited((ACCOUNT, f'{ACCOUNT} + payment["sent_at"][:19]')),
)
rate.wrong(
    "not JSON", "raises", "JSONDecodeError", rate.edited(("json.dumps(payment)", "str(payment)"))
)
rate.wrong(
    "part of it",
    "wrong-body",
    "its body is",
    rate.edited(("json.dumps(payment)", "json.dumps({'id': payment['id'], 'amount': 5})")),
)
rate.wrong(
    "nothing put", "nothing-put", "no record of", rate.edited(("kinesis.put_record", "dict"))
)

review = Cases("fraud-review")
review.right(
    "one pattern, from a timestamp",
    review.edited(
        (
            '"TRIM_HORIZON",',
            '"AT_TIMESTAMP", StartingPositionTimestamp=lab.now - timedelta(hours=1),',
        ),
        ("in patterns]", 'in [{"data": {"$or": [p["data"] for p in patterns]}}]]'),
    ),
)
review.wrong("over 5,000", "filtered-out", "it is 5000", review.edited(('">="', '">"')))
review.wrong("under body", "filtered-out", "body.", review.edited(('"data"', '"body"')))
review.wrong("any type", "filter-lets-in", "refund", review.edited(('"type": ["payment"], ', "")))
review.wrong("no filter", "no-filter", "every record", review.edited(("in patterns]", "in []]")))
review.wrong("the tip", "starts-too-late", "LATEST", review.edited(("TRIM_HORIZON", "LATEST")))
review.wrong(
    "from now",
    "starts-too-late",
    "StartingPositionTimestamp",
    review.edited(('"TRIM_HORIZON",', '"AT_TIMESTAMP", StartingPositionTimestamp=lab.now,')),
)

AGE = "    MaximumRecordAgeInSeconds=120,\n"
arrivals = Cases("arrival-times")
LOOKS_ITSELF = (
    handler(
        """
        [record] = [record["kinesis"] for record in event["Records"]]
        data = base64.b64decode(record["data"])
        is_fresh = time.time() - record["approximateArrivalTimestamp"] < 180
        if data.startswith(b"{") and (update := json.loads(data)).get("type") == "eta":
            if is_fresh or update["minutes_away"] is None:
                phones.push(update)
        """,
        "import base64, json, time\nimport phones",
    )
    + allow("kinesis:*", "s3:*")
    + "lambda_.create_event_source_mapping(EventSourceArn=given.stream.arn, BatchSize=1, "
    + "FunctionName=given.function.name, StartingPosition='LATEST', MaximumRetryAttempts=4, "
    + "DestinationConfig={'OnFailure': {'Destination': given.bucket.arn}})"
)
arrivals.right("the handler looks at the type and the age", LOOKS_ITSELF)
arrivals.wrong(
    "a stale 0 taken for poison",
    "no-age-limit",
    "0 minutes away",
    LOOKS_ITSELF.replace('update["minutes_away"] is None', 'not update["minutes_away"]'),
)
arrivals.right("the longest age", arrivals.edited(("=120", "=180")))
arrivals.right("the shortest age", arrivals.edited(("=120", "=60")))
arrivals.wrong(
    "past the grace", "age-limit-too-high", "3 minutes", arrivals.edited(("=120", "=190"))
)
arrivals.wrong("no age", "no-age-limit", "never been tried", arrivals.edited((AGE, "")))
arrivals.wrong(
    "too high an age", "age-limit-too-high", "5 minutes", arrivals.edited(("=120", "=300"))
)
arrivals.wrong(
    "only an age", "aged-out", "good or bad", arrivals.edited(("    MaximumRetryAttempts=2,\n", ""))
)
arrivals.wrong(
    "a prefix", "filter-lets-in", "eta-draft", arrivals.edited(('["eta"]', '[{"prefix": "eta"}]'))
)

CASES = [unblock, recover, rate, review, arrivals]
