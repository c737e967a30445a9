"""Amazon Kinesis Data Streams."""

from ...runtime.spec import MetricHome, PageSize, Refusal, ServiceSpec
from . import causes
from .events import PutThrottled, RecordStored, ShardsChanged, ShardWrite
from .service import Kinesis

__all__ = [
    "SPEC",
    "Kinesis",
    "PutThrottled",
    "RecordStored",
    "ShardWrite",
    "ShardsChanged",
    "causes",
]

SPEC = ServiceSpec(
    "kinesis",
    Kinesis,
    creates=("CreateStream",),
    resource_parameters=("StreamName", "StreamARN"),
    data_events=("PutRecord", "PutRecords", "GetRecords", "GetShardIterator"),
    denial=Refusal("AccessDeniedException", 400),
    invalid_code="ValidationException",
    bad_token_code="InvalidArgumentException",
    page_sizes={"ListStreams": PageSize(100, 100)},
    metrics=MetricHome("AWS/Kinesis", "StreamName"),
)
