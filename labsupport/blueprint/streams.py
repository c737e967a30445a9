"""Kinesis and Firehose streams in a blueprint."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..cloud import Cloud
from ..cloud.iam import accounts
from ..cloud.runtime.arns import name_of, parse
from ..cloud.runtime.service import Json, present
from ..cloud.services.firehose.destination import Destination
from ..cloud.services.kinesis.stream import DEFAULT_RECORD_KIB, SHORTEST_RETENTION_HOURS
from .paging import pages


@dataclass(frozen=True)
class Stream:
    arn: str
    mode: str
    shards: dict[str, str]
    """The first hash key of each open shard, by its id."""
    retention_hours: int = SHORTEST_RETENTION_HOURS
    record_kib: int = DEFAULT_RECORD_KIB
    tags: dict[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return name_of(self.arn)


@dataclass(frozen=True)
class DeliveryStream:
    arn: str
    settings: Json
    """Of its S3 destination, in AWS's names."""
    source: str | None = None
    """The Kinesis stream that it reads."""
    source_role: str | None = None
    tags: dict[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return name_of(self.arn)

    @property
    def destination(self) -> Destination:
        return Destination(self.settings)

    @property
    def roles(self) -> list[str]:
        invoking = self.destination.processors.get("Lambda", {}).get("RoleArn")
        return sorted(
            {role for role in (self.destination.role, self.source_role, invoking) if role}
        )


def read_streams(kinesis: Any) -> Iterator[Stream]:
    for name in pages(kinesis.list_streams, "StreamNames"):
        summary = kinesis.describe_stream_summary(StreamName=name)["StreamDescriptionSummary"]
        shards = pages(kinesis.describe_stream, "StreamDescription.Shards", StreamName=name)
        yield Stream(
            summary["StreamARN"],
            summary["StreamModeDetails"]["StreamMode"],
            {
                shard["ShardId"]: shard["HashKeyRange"]["StartingHashKey"]
                for shard in shards
                if "EndingSequenceNumber" not in shard["SequenceNumberRange"]
            },
            summary["RetentionPeriodHours"],
            summary.get("MaxRecordSizeInKiB", DEFAULT_RECORD_KIB),
            _tags(pages(kinesis.list_tags_for_stream, "Tags", StreamName=name)),
        )


def read_delivery_streams(firehose: Any) -> Iterator[DeliveryStream]:
    for name in pages(firehose.list_delivery_streams, "DeliveryStreamNames"):
        named = {"DeliveryStreamName": name}
        described = firehose.describe_delivery_stream(**named)["DeliveryStreamDescription"]
        settings = described["Destinations"][0].get("ExtendedS3DestinationDescription")
        source = described.get("Source", {}).get("KinesisStreamSourceDescription", {})
        if settings:  # in a shared account, others may deliver elsewhere
            yield DeliveryStream(
                described["DeliveryStreamARN"],
                settings,
                source.get("KinesisStreamARN"),
                source.get("RoleARN"),
                _tags(pages(firehose.list_tags_for_delivery_stream, "Tags", **named)),
            )


def _tags(listed: Iterator[Json]) -> dict[str, str]:
    return {tag["Key"]: tag.get("Value", "") for tag in listed}


def restore_streams(
    streams: list[Stream], delivery_streams: list[DeliveryStream], cloud: Cloud
) -> None:
    """Call it inside `cloud.restoring()`, so that each is active at once."""

    def owner(arn: str) -> Any:
        service, region, account, _ = parse(arn)
        return accounts.client(cloud, service, account, region)

    for stream in streams:
        kinesis = owner(stream.arn)
        kinesis.create_stream(
            StreamName=stream.name,
            MaxRecordSizeInKiB=stream.record_kib,
            **present(ShardCount=1 if stream.mode == "PROVISIONED" else None),
            **present(Tags=stream.tags or None),
        )
        kinesis.increase_stream_retention_period(
            StreamName=stream.name, RetentionPeriodHours=stream.retention_hours
        )
        # No sequence of calls would give the shards their ids again.
        starts = {name: int(start) for name, start in stream.shards.items()}
        cloud.kinesis.streams[stream.arn].lay_out(starts)
    for delivery in delivery_streams:
        source = {"KinesisStreamARN": delivery.source, "RoleARN": delivery.source_role}
        owner(delivery.arn).create_delivery_stream(
            DeliveryStreamName=delivery.name,
            DeliveryStreamType="KinesisStreamAsSource" if delivery.source else "DirectPut",
            ExtendedS3DestinationConfiguration=delivery.settings,
            **present(
                KinesisStreamSourceConfiguration=source if delivery.source else None,
                Tags=[{"Key": k, "Value": v} for k, v in delivery.tags.items()] or None,
            ),
        )
