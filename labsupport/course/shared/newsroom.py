"""The news site of labs 08 and 09: its bucket, its uploads, and what became of each."""

import io
from collections.abc import Iterable
from typing import Any

from ...cloud.runtime.arns import parse
from ...cloud.services.s3.configuration import KINDS
from ...grading import Exercise
from ...judge import Sample
from ...staging import Bucket, Builder, Function, Queue, admitting, policy
from .outside import fixture

UPLOADS, THUMBNAILS = "newsroom-uploads", "newsroom-thumbnails"
FUNCTION, TAKEDOWNS = "make-thumbnail", "takedowns"
CREATED, REMOVED = "s3:ObjectCreated:*", "s3:ObjectRemoved:*"
LARGE = 9 * 2**20  # boto3 uploads in parts from 8 MiB

Json = dict[str, Any]

IN_PARTS = Sample("uploaded in parts", {"way": "parts"})
COPIED = Sample("a copy", {"way": "copy"})
AWKWARD = Sample("an awkward name", name="photos/c++ café %21 IMG_{}.jpg")


class NewsroomExercise(Exercise):
    helpers = {"pictures": fixture("pictures")}  # noqa: RUF012


def rule(arn: str, event: str = CREATED, **filters: str) -> tuple[str, Json]:
    """For `notify`. The filters are `prefix` and `suffix`."""
    kind = next(kind for kind in KINDS if kind.service == parse(arn).service)
    entry: Json = {kind.arn_field: arn, "Events": [event]}
    if filters:
        named = [{"Name": name, "Value": value} for name, value in filters.items()]
        entry["Filter"] = {"Key": {"FilterRules": named}}
    return kind.listing, entry


def configuration(rules: Iterable[tuple[str, Json]], eventbridge: bool = False) -> Json:
    document: Json = {"EventBridgeConfiguration": {}} if eventbridge else {}
    for listing, entry in rules:
        document.setdefault(listing, []).append(entry)
    return document


def notify(
    builder: Builder, bucket: Bucket, *rules: tuple[str, Json], eventbridge: bool = False
) -> None:
    """As if saved long ago, so no test event is waiting."""
    builder.cloud.client("s3").put_bucket_notification_configuration(
        Bucket=bucket.name,
        NotificationConfiguration=configuration(rules, eventbridge),
        SkipDestinationValidation=True,
    )


def let_bucket_send(builder: Builder, bucket: Bucket, queue: Queue) -> None:
    from_bucket = {
        "ArnEquals": {"aws:SourceArn": bucket.arn},
        "StringEquals": {"aws:SourceAccount": builder.cloud.account},
    }
    statement = admitting("s3", "sqs:SendMessage", Resource=queue.arn, Condition=from_bucket)
    builder.sqs.set_queue_attributes(QueueUrl=queue.url, Attributes={"Policy": policy(statement)})


def let_bucket_invoke(builder: Builder, bucket: Bucket, function: Function) -> None:
    source = {"SourceArn": bucket.arn, "SourceAccount": builder.cloud.account}
    builder.let_invoke("s3", function, bucket.name, **source)


def content(key: str, size: int = 2_000) -> bytes:
    """Different for each key."""
    return key.encode().ljust(size, b".")


def upload(builder: Builder, key: str, size: int = 2_000, bucket: str = UPLOADS) -> None:
    """As an app would, so a large file goes in parts."""
    from boto3.s3.transfer import TransferConfig

    in_turn = TransferConfig(use_threads=False)
    body = io.BytesIO(content(key, size))
    builder.cloud.client("s3").upload_fileobj(body, bucket, key, Config=in_turn)


def stored_keys(builder: Builder, bucket: str) -> list[str]:
    pages = builder.cloud.client("s3").get_paginator("list_objects_v2").paginate(Bucket=bucket)
    return [found["Key"] for page in pages for found in page.get("Contents", [])]
