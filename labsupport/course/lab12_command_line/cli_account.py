"""The account of lab 12. Each scene is the account as the exercises before it would leave it."""

import json

from ...cloud.runtime.service import Json
from ...scratch import scratch_folder
from ...staging import RUNTIME, Builder, Function, Given, admitting, policy
from ...staging.packing import MODULE, Source
from ..shared import newsroom, telemetry, trail_scenes
from ..shared.outside import payment
from ..shared.trail_scenes import TRAIL, unrecorded

ROLE, WORKER, QUEUE, DLQ = "wallet-functions", "record-payment", "payments", "payments-dlq"
TOPIC, RECEIPTS, FAILED, FRAUD = "payment-made", "send-receipt", "failed-receipts", "fraud-review"
BUCKET, CHECKER, PREFIX = "id-documents", "check-document", "incoming/"
RULE = "table-deleted"
TIMEOUT_SECONDS, RECEIVES, DLQ_SECONDS = 10, 5, 14 * 86_400
RETRIES, EVENT_AGE_SECONDS, LARGE_AMOUNT = 1, 3_600, 5_000
DEAD_LETTERS = 500

_POLLING = "arn:aws:iam::aws:policy/service-role/AWSLambdaSQSQueueExecutionRole"

_RECORDS_PAYMENTS = Source.of("""
import json


def handler(event, context):
    failures = []
    for record in event["Records"]:
        try:
            payment = json.loads(record["body"])
            print("recorded", payment["id"], int(payment["amount"]))
        except (KeyError, TypeError, ValueError):
            failures.append({"itemIdentifier": record["messageId"]})
    return {"batchItemFailures": failures}
""")

_SENDS_RECEIPTS = Source.of("""
import json


def handler(event, context):
    payment = json.loads(event["Records"][0]["Sns"]["Message"])
    print("receipt for", payment["id"], int(payment["amount"]))
""")

_CHECKS_DOCUMENTS = Source.of("""
def handler(event, context):
    for record in event["Records"]:
        print("checked", record["s3"]["object"]["key"])
""")


class _File(str):
    """A path, which differs from run to run."""


class Variables(Given):
    """For %%aws cells."""

    def __repr__(self) -> str:
        width = max(map(len, vars(self)), default=0)
        return "\n".join(
            f"${name:{width}}  {'a file on this computer' if isinstance(value, _File) else value}"
            for name, value in vars(self).items()
        )


def empty(builder: Builder) -> Given:
    archive = scratch_folder("code to upload") / f"{WORKER}.zip"
    archive.write_bytes(_RECORDS_PAYMENTS.zipped({}))
    return Variables(ROLE=builder.name(ROLE), FUNCTION=builder.name(WORKER), CODE=_File(archive))


def _function(builder: Builder, name: str, source: Source) -> Function:
    """They share a role, so that there is less to clean up."""
    name, role = builder.name(name), builder.service_role(ROLE, "lambda")
    created = builder.lambda_.create_function(
        FunctionName=name,
        Runtime=RUNTIME,
        Handler=f"{MODULE}.{source.entry}",
        Role=role.arn,
        Timeout=TIMEOUT_SECONDS,
        Code={"ZipFile": source.zipped({})},
    )
    return Function(name, created["FunctionArn"], role.name)


def before_queue(builder: Builder) -> Given:
    builder.iam.attach_role_policy(
        RoleName=builder.service_role(ROLE, "lambda").name, PolicyArn=_POLLING
    )
    return Variables(
        FUNCTION=_function(builder, WORKER, _RECORDS_PAYMENTS).name,
        QUEUE=builder.name(QUEUE),
        DLQ=builder.name(DLQ),
    )


def _with_queue(builder: Builder, dead_letters: int = 0) -> None:
    before_queue(builder)
    dlq = builder.queue(DLQ, MessageRetentionPeriod=DLQ_SECONDS)
    queue = builder.queue(QUEUE, dlq, RECEIVES, VisibilityTimeout=6 * TIMEOUT_SECONDS)
    for first in range(0, dead_letters, 10):
        entries = [{"Id": str(n), "MessageBody": payment(f"pay-{first + n}")} for n in range(10)]
        builder.sqs.send_message_batch(QueueUrl=queue.url, Entries=entries)
        for _ in range(RECEIVES + 1):
            builder.sqs.receive_message(
                QueueUrl=queue.url, MaxNumberOfMessages=10, VisibilityTimeout=1
            )
            builder.cloud.wait(1)
    builder.lambda_.create_event_source_mapping(
        EventSourceArn=queue.arn,
        FunctionName=builder.name(WORKER),
        FunctionResponseTypes=["ReportBatchItemFailures"],
    )


def after_outage(builder: Builder) -> Given:
    _with_queue(builder, DEAD_LETTERS)
    return Variables(DLQ_ARN=builder.find_queue(DLQ).arn)


def before_async(builder: Builder) -> Given:
    _with_queue(builder)
    builder.subscribe(builder.topic(TOPIC), _function(builder, RECEIPTS, _SENDS_RECEIPTS))
    return Variables(
        FUNCTION=builder.name(RECEIPTS),
        ROLE=builder.name(ROLE),
        FAILED_ARN=builder.queue(FAILED).arn,
    )


def before_filter(builder: Builder) -> Given:
    failed = before_async(builder).FAILED_ARN
    builder.allow(ROLE, ["sqs:SendMessage"], failed, name="keep-failures")
    builder.lambda_.put_function_event_invoke_config(
        FunctionName=builder.name(RECEIPTS),
        MaximumRetryAttempts=RETRIES,
        MaximumEventAgeInSeconds=EVENT_AGE_SECONDS,
        DestinationConfig={"OnFailure": {"Destination": failed}},
    )
    topic, fraud = builder.topic(TOPIC), builder.queue(FRAUD)
    builder.admit(topic, fraud)
    return Variables(TOPIC_ARN=topic.arn, FRAUD_ARN=fraud.arn, FRAUD_URL=fraud.url)


def before_bucket(builder: Builder) -> Given:
    before_filter(builder)
    large: Json = {"amount": [{"numeric": [">", LARGE_AMOUNT]}]}
    builder.feed(
        builder.topic(TOPIC),
        builder.find_queue(FRAUD),
        RawMessageDelivery="true",
        FilterPolicyScope="MessageBody",
        FilterPolicy=json.dumps(large),
    )
    bucket, checker = builder.bucket(BUCKET), _function(builder, CHECKER, _CHECKS_DOCUMENTS)
    return Variables(
        BUCKET=bucket.name,
        BUCKET_ARN=bucket.arn,
        FUNCTION_ARN=checker.arn,
        ACCOUNT=builder.cloud.account,
    )


@unrecorded
def before_rule(builder: Builder) -> Given:
    checker, bucket = (
        Function(CHECKER, before_bucket(builder).FUNCTION_ARN, ROLE),
        builder.bucket(BUCKET),
    )
    newsroom.let_bucket_invoke(builder, bucket, checker)
    newsroom.notify(builder, bucket, newsroom.rule(checker.arn, prefix=PREFIX), eventbridge=True)
    logs = trail_scenes.log_bucket(builder)
    builder.cloud.client("cloudtrail").create_trail(Name=TRAIL, S3BucketName=logs.name)
    alerts = trail_scenes.alert_topic(builder, admits_rules=False)
    return Variables(TRAIL=TRAIL, RULE=RULE, TOPIC_ARN=alerts.arn)


def _with_rule(builder: Builder) -> None:
    before_rule(builder)
    with builder.cloud.cloudtrail.unrecorded():
        builder.cloud.client("cloudtrail").start_logging(Name=TRAIL)
        alerts = builder.topic(trail_scenes.TOPIC)
        builder.sns.set_topic_attributes(
            TopicArn=alerts.arn,
            AttributeName="Policy",
            AttributeValue=policy(admitting("events", "sns:Publish", Resource=alerts.arn)),
        )
        trail_scenes.alert_on(builder, alerts, RULE, "dynamodb", "DeleteTable")


def before_stream(builder: Builder) -> Given:
    _with_rule(builder)
    with builder.cloud.cloudtrail.unrecorded():
        given = telemetry.unconnected(builder)
        builder.allow(given.role.name, ["kinesis:PutRecord"], given.stream.arn)
    return Variables(
        API=given.api.id,
        RESOURCE=given.method["resourceId"],
        STREAM=given.stream.name,
        ROLE_ARN=given.role.arn,
        REGION=builder.cloud.region,
    )


def everything(builder: Builder) -> Given:
    """It has been in use, so there are logs and objects too."""
    _with_rule(builder)
    api = telemetry.connected(builder, honest=True).api
    builder.sqs.send_message(QueueUrl=builder.find_queue(QUEUE).url, MessageBody=payment("pay-1"))
    builder.cloud.client("s3").put_object(Bucket=BUCKET, Key="checked/passport.jpg", Body=b"photo")
    builder.cloud.wait(900)
    return Variables(
        API=api.id,
        QUEUES=builder.find_queue(QUEUE).url.rpartition("/")[0],
        TOPICS=builder.topic(TOPIC).arn.rpartition(":")[0],
    )
