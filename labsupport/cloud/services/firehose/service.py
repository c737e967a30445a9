"""The Firehose streams, and how other services reach them."""

from collections.abc import Iterable

from ...core import Core
from ...iam.policies import Principal
from ...runtime.arns import name_of, parse
from ...runtime.errors import AwsError
from ...runtime.interfaces import Parcel
from ...runtime.origin import Origin
from ...runtime.spec import Service
from .delivery_stream import DeliveryStream
from .stream_api import FirehoseApi, check_direct_put


class Cloud(Core):
    """As this service sees it."""

    firehose: "Firehose"


class Firehose(Service):
    _cloud: Cloud

    def __init__(self, cloud: Cloud) -> None:
        self.streams: dict[str, DeliveryStream] = {}
        super().__init__(cloud, FirehoseApi(cloud))

    def at_arn(self, caller: Principal, action: str, arn: str) -> DeliveryStream:
        self._cloud.access.require(caller, f"firehose:{action}", arn)
        if arn not in self.streams:
            message = f"Firehose {name_of(arn)} under account {parse(arn).account} not found."
            raise AwsError("ResourceNotFoundException", message)
        return self.streams[arn]

    def resource_names(self) -> Iterable[str]:
        return map(name_of, self.streams)

    def deliver(self, sender: Principal, arn: str, parcel: Parcel, origin: Origin) -> None:
        stream, data = self.at_arn(sender, "PutRecord", arn), parcel.body.encode()
        check_direct_put(stream, [data])
        stream.accept(data, origin)
