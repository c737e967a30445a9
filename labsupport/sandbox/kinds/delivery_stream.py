"""A Firehose stream."""

from typing import Any

from ..account import Service
from ..ownership import Change, Naming, Target
from . import log_group
from ._base import Creation, Kind, Listed, Listing, Readiness, Turn, by_name

_LOG_GROUPS = "[*, *.*[]][].CloudWatchLoggingOptions.LogGroupName"


class DeliveryStream(Kind):
    name, service, turn = "delivery stream", "firehose", Turn.WORKERS
    naming = Naming(
        "arn:aws:firehose:{region}:{account}:deliverystream/", parameters=("DeliveryStreamName",)
    )
    creation = Creation("CreateDeliveryStream", "DeliveryStreamName")
    readiness = Readiness(
        ("CreateDeliveryStream",),
        "DescribeDeliveryStream",
        "DeliveryStreamName",
        "*.DeliveryStreamStatus",
    )
    changes = (
        Change(
            """CreateDeliveryStream UpdateDestination DeleteDeliveryStream TagDeliveryStream
            UntagDeliveryStream StartDeliveryStreamEncryption StopDeliveryStreamEncryption""",
            Target("DeliveryStreamName"),
            Target(_LOG_GROUPS, log_group.KIND.owns, optional=True),
        ),
        Change("PutRecord PutRecordBatch", Target("DeliveryStreamName"), traffic=True),
    )
    listings = (Listing("ListDeliveryStreams", "DeliveryStreamNames"),)
    principal, role_holders = "firehose", ("DeliveryStreamName",)
    typical_actions = ("firehose:CreateDeliveryStream", "firehose:DeleteDeliveryStream")

    def listed(self, firehose: Service) -> Listed:
        return by_name(firehose.all("ListDeliveryStreams", "DeliveryStreamNames", Limit=1_000))

    def tags(self, firehose: Service, name: str) -> Any:
        return firehose("ListTagsForDeliveryStream", DeliveryStreamName=name)["Tags"]

    def delete(self, firehose: Service, name: str) -> None:
        firehose("DeleteDeliveryStream", DeliveryStreamName=name)


KIND = DeliveryStream()
