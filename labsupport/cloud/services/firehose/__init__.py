"""Amazon Data Firehose, into S3."""

from typing import TYPE_CHECKING

from ...iam.policies import Principal
from ...runtime.arns import name_of, parse
from ...runtime.errors import AwsError
from ...runtime.origin import Origin
from ...runtime.service import Api
from .api import FirehoseApi, check_direct_put
from .delivery_stream import DeliveryStream
from .events import Delivered, DeliveryDelayed

if TYPE_CHECKING:
    from ...cloud import Cloud

__all__ = ["Delivered", "DeliveryDelayed", "Firehose"]

_NO_ORIGIN = Origin()


class Firehose:
    def __init__(self, cloud: "Cloud") -> None:
        self.streams: dict[str, DeliveryStream] = {}
        self.apis: list[Api] = [FirehoseApi(cloud)]
        self._cloud = cloud

    def at_arn(self, caller: Principal, action: str, arn: str) -> DeliveryStream:
        self._cloud.access.require(caller, f"firehose:{action}", arn)
        if arn not in self.streams:
            message = f"Firehose {name_of(arn)} under account {parse(arn).account} not found."
            raise AwsError("ResourceNotFoundException", message)
        return self.streams[arn]

    def put(self, sender: Principal, arn: str, data: bytes, origin: Origin = _NO_ORIGIN) -> str:
        """Another service puts a record. Returns its id."""
        stream = self.at_arn(sender, "PutRecord", arn)
        check_direct_put(stream, [data])
        return stream.accept(data, origin)
