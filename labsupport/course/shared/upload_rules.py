"""Lab 09's scenes: the news site's bucket, and rules on the default bus."""

import json
from typing import Any

from ...judge import Sample
from ...judge.uploads import in_every_way
from ...staging import Bucket, Builder, Function, Given, Queue, admitting, policy
from ...staging.packing import Source
from . import newsroom
from .newsroom import FUNCTION, THUMBNAILS, UPLOADS, Json

WORKFLOW, AUDIT, UNDELIVERED = "transcode", "audit.fifo", "undelivered"
THUMBNAIL_RULE, AUDIT_RULE = "new-photos", "everything"

_THUMBNAILER = Source.of("""
import os

import boto3
import pictures

s3 = boto3.client("s3")


def handler(event, context):
    bucket, key = event["detail"]["bucket"]["name"], event["detail"]["object"]["key"]
    small = pictures.shrink(s3.get_object(Bucket=bucket, Key=key)["Body"].read())
    s3.put_object(Bucket=os.environ["THUMBNAILS"], Key=os.environ["FOLDER"] + key, Body=small)
""")


_WAYS = (
    Sample("uploaded in parts", {"way": "parts"}),
    Sample("copied into place", {"way": "copy"}),
    Sample("posted from a form", {"way": "form"}),
    Sample("of 40 GiB", {"way": "huge"}),
    Sample("uploaded a second time", {"way": "again"}),
)
EVERY_UPLOAD = (*_WAYS, Sample("empty", {"size": 0}), Sample("an odd key", name='café + "{}" (1)'))


def sizes_around(limit: int, if_small: str, if_equal: str) -> tuple[Sample, ...]:
    """For a rule that wants new objects over the limit. The two names are diagnoses."""
    small, equal = "nothing keeps a small file out.", f"it is exactly {limit:,} bytes, not over."
    restored = '"Object Restore Initiated" has a size too. Name the detail-type that you want.'
    return (
        *_WAYS,
        Sample("twice the limit", {"size": 2 * limit + 1}),
        *in_every_way(Sample("small", {"size": 2_000}, False, diagnosis=if_small, note=small)),
        Sample("at the limit", {"size": limit}, False, diagnosis=if_equal, note=equal),
        Sample("only restored", {"way": "restore"}, False, diagnosis="any-type", note=restored),
    )


def _everything(builder: Builder) -> Json:
    return {"source": ["aws.s3"], "detail": {"bucket": {"name": [builder.name(UPLOADS)]}}}


def _new_photos(builder: Builder) -> Json:
    detail = _everything(builder)["detail"] | {"object": {"key": [{"suffix": ".jpg"}]}}
    return {"source": ["aws.s3"], "detail-type": ["Object Created"], "detail": detail}


def sending_bucket(builder: Builder, name: str = UPLOADS) -> Bucket:
    bucket = builder.bucket(name)
    newsroom.notify(builder, bucket, eventbridge=True)
    return bucket


def workflow(builder: Builder) -> str:
    """Its ARN."""
    steps = {"StartAt": "Transcode", "States": {"Transcode": {"Type": "Pass", "End": True}}}
    created = builder.cloud.client("stepfunctions").create_state_machine(
        name=builder.name(WORKFLOW),
        definition=json.dumps(steps),
        roleArn=builder.service_role("transcode-role", "states").arn,
    )
    return str(created["stateMachineArn"])


def _rule(builder: Builder, name: str, pattern: Json, target_arn: str, **settings: Any) -> str:
    name, events = builder.name(name), builder.cloud.client("events")
    arn = events.put_rule(Name=name, EventPattern=json.dumps(pattern))["RuleArn"]
    events.put_targets(Rule=name, Targets=[{"Id": "target", "Arn": target_arn, **settings}])
    return str(arn)


def _let_rules_send(builder: Builder, queue: Queue, rule_arn: str | None = None) -> None:
    statement = admitting("events", "sqs:SendMessage")
    statement["Resource"] = queue.arn
    if rule_arn:
        statement["Condition"] = {"ArnEquals": {"aws:SourceArn": rule_arn}}
    builder.sqs.set_queue_attributes(QueueUrl=queue.url, Attributes={"Policy": policy(statement)})


def _queue_of_everything(builder: Builder) -> Queue:
    queue = builder.queue("all-events")
    _let_rules_send(builder, queue, _rule(builder, AUDIT_RULE, _everything(builder), queue.arn))
    return queue


def _thumbnailer(builder: Builder, source: Source, output: Bucket, folder: str = "") -> Function:
    function = builder.function(FUNCTION, source, 30, {"THUMBNAILS": output.name, "FOLDER": folder})
    uploads = builder.bucket(UPLOADS)
    builder.allow(function.role_name, ["s3:GetObject", "s3:ListBucket"], f"{uploads.arn}*", "read")
    builder.allow(function.role_name, ["s3:PutObject"], f"{output.arn}/*", "write")
    rule = _rule(builder, THUMBNAIL_RULE, _new_photos(builder), function.arn)
    builder.let_invoke("events", function, THUMBNAIL_RULE, SourceArn=rule)
    return function


def switched_off(builder: Builder) -> Given:
    return Given(bucket=builder.bucket(UPLOADS), queue=_queue_of_everything(builder))


def no_rules(builder: Builder) -> Given:
    undelivered = builder.queue(UNDELIVERED)
    _let_rules_send(builder, undelivered)
    return Given(
        bucket=sending_bucket(builder), queue=builder.queue("review"), undelivered=undelivered
    )


def two_rules(builder: Builder, source: Source = _THUMBNAILER) -> Given:
    bucket, thumbnails = sending_bucket(builder), builder.bucket(THUMBNAILS)
    return Given(
        bucket=bucket,
        thumbnails=thumbnails,
        function=_thumbnailer(builder, source, thumbnails),
        queue=_queue_of_everything(builder),
        rule_name=builder.name(THUMBNAIL_RULE),
        bus_arn=builder.cloud.client("events").describe_event_bus()["Arn"],
    )


def with_stream(builder: Builder) -> Given:
    given, kinesis = two_rules(builder), builder.cloud.client("kinesis")
    name = builder.name("upload-stats")
    kinesis.create_stream(StreamName=name, ShardCount=1)
    builder.cloud.wait(30)  # until it is active
    described = kinesis.describe_stream_summary(StreamName=name)
    given.stream_arn = described["StreamDescriptionSummary"]["StreamARN"]
    given.role_arn = builder.service_role("events-to-stream", "events").arn
    builder.allow("events-to-stream", ["kinesis:PutRecord", "kinesis:PutRecords"], given.stream_arn)
    return given


def looping(builder: Builder) -> Given:
    bucket = sending_bucket(builder)
    return Given(bucket=bucket, function=_thumbnailer(builder, _THUMBNAILER, bucket, "small/"))
