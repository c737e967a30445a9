"""Amazon Kinesis Data Streams."""

from typing import TYPE_CHECKING

from ...iam.policies import Principal
from ...runtime.arns import name_of, parse
from ...runtime.origin import Origin
from ...runtime.service import Api, Call
from .errors import invalid, not_found
from .events import PutThrottled, RecordStored, ShardsChanged, ShardWrite
from .read_api import ReadApi
from .scaling_api import ScalingApi
from .shard import Record
from .stream import Stream
from .stream_api import StreamApi
from .write_api import WriteApi, check_record

if TYPE_CHECKING:
    from ...cloud import Cloud

__all__ = ["Kinesis", "PutThrottled", "RecordStored", "ShardWrite", "ShardsChanged"]

_NO_ORIGIN = Origin()


class Kinesis:
    def __init__(self, cloud: "Cloud") -> None:
        self.streams: dict[str, Stream] = {}
        self.apis: list[Api] = [api(cloud) for api in (StreamApi, ScalingApi, WriteApi, ReadApi)]
        self._cloud = cloud

    def named_in(self, call: Call) -> Stream:
        """The stream that a call names, if the caller may make that call on it."""
        name, arn = call.params.get("StreamName"), call.params.get("StreamARN")
        if name is None and arn is None:
            raise invalid("StreamName or StreamARN must be provided.")
        if name is not None and arn is not None and name_of(arn) != name:
            raise invalid(f"StreamName {name} does not match StreamARN {arn}.")
        if arn is not None and parse(arn).region != call.region:
            raise invalid(f"The region of StreamARN {arn} is not {call.region}.")
        return self.at_arn(call.caller, call.operation, arn or call.arn(f"stream/{name}"))

    def at_arn(self, caller: Principal, action: str, arn: str) -> Stream:
        self._cloud.access.require(caller, f"kinesis:{action}", arn)
        if arn not in self.streams:
            raise not_found(arn)
        return self.streams[arn]

    def put(
        self, sender: Principal, arn: str, data: bytes, key: str, origin: Origin = _NO_ORIGIN
    ) -> Record:
        """Another service puts a record."""
        stream = self.at_arn(sender, "PutRecord", arn)
        stream.require_created()
        check_record(stream, {"Data": data, "PartitionKey": key})
        return stream.put(data, key, None, origin)
