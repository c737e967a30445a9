"""A Kinesis data stream."""

from typing import Any

from ..account import Service
from ..findings import Finding, room
from ..ownership import Change, Naming, Target
from ._base import TAGGING, Creation, Kind, Listed, Listing, Readiness, Turn, by_name

SHARDS_EACH = 4

_STREAM = Target("[StreamName, StreamARN, StreamId][]")


class Stream(Kind):
    name, service, turn = "stream", "kinesis", Turn.STORES
    naming = Naming(
        "arn:aws:kinesis:{region}:{account}:stream/",
        then="/consumer/[^/]+",
        parameters=("StreamName",),
        dimension="StreamName",
    )
    blueprint_field = "streams"
    creation = Creation("CreateStream", "StreamName", pair=None)
    billed = "by the hour, for each shard or on-demand stream"
    readiness = Readiness(
        ("CreateStream", "UpdateShardCount", "SplitShard", "MergeShards"),
        "DescribeStreamSummary",
        "StreamName",
        "*.StreamStatus",
    )
    changes = (
        Change(
            """CreateStream DeleteStream SplitShard MergeShards UpdateShardCount UpdateStreamMode
            UpdateMaxRecordSize IncreaseStreamRetentionPeriod DecreaseStreamRetentionPeriod
            StartStreamEncryption StopStreamEncryption AddTagsToStream RemoveTagsFromStream
            EnableEnhancedMonitoring DisableEnhancedMonitoring""",
            _STREAM,
        ),
        Change(
            f"{TAGGING} PutResourcePolicy DeleteResourcePolicy", Target("[ResourceARN, StreamId][]")
        ),
        Change("PutRecord PutRecords", _STREAM, traffic=True),
    )
    listings = (
        Listing("ListStreams", "StreamNames"),
        Listing("ListStreams", "StreamSummaries", "StreamName"),
    )
    typical_actions = ("kinesis:CreateStream", "kinesis:DeleteStream")
    quota, claims = "Shards", ("ShardCount", "TargetShardCount")

    def listed(self, kinesis: Service) -> Listed:
        return by_name(kinesis.all("ListStreams", "StreamNames"))

    def tags(self, kinesis: Service, name: str) -> Any:
        return kinesis("ListTagsForStream", StreamName=name)["Tags"]

    def delete(self, kinesis: Service, name: str) -> None:
        kinesis("DeleteStream", StreamName=name)

    def room(self, kinesis: Service, learners: int) -> Finding:
        limits = kinesis("DescribeLimits")
        free = limits["ShardLimit"] - limits["OpenShardCount"]
        return room(free, SHARDS_EACH * learners, "Kinesis's shards")


KIND = Stream()
