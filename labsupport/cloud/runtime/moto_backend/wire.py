"""moto's reading and writing of AWS's wire protocols, for calls that come over HTTP."""

from typing import Any

from botocore.utils import parse_timestamp
from moto.core import cbor
from moto.core.parse import PROTOCOL_PARSERS
from moto.core.request import Request, determine_request_protocol
from moto.core.serialize import SerializationContext, get_serializer_class


class WireRequest:
    """An HTTP request, matched to its operation. Raises werkzeug's NotFound if it has none."""

    def __init__(self, service: str, method: str, url: str, headers: Any, body: bytes) -> None:
        from moto.core.routing import get_service_router

        self._request, self._body = Request.from_primitives(method, url, headers, body), body
        self._model, self._labels = get_service_router(service).match(self._request)
        self.operation = str(self._model.name)
        self.protocol = determine_request_protocol(self._model.service_model, self._request)

    def params(self) -> dict[str, Any]:
        request, parser = self._request, PROTOCOL_PARSERS[self.protocol]
        parts: Any = {
            "method": request.method,
            "values": request.values if self.protocol in ("query", "ec2") else request.args,
            "headers": request.headers,
            "body": self._body,
            "url_path": request.path,
            "url_params": self._labels,
        }
        return dict(parser(self._model, timestamp_parser=parse_timestamp).parse(parts))

    def encode(self, result: dict[str, Any], request_id: str) -> tuple[int, dict[str, str], Any]:
        """The status, headers and body of a successful response."""
        kind = get_serializer_class(self._model.service_model.service_name, self.protocol)
        encoded: Any = kind(self._model, SerializationContext(request_id)).serialize(result)
        return encoded["status_code"], encoded["headers"], encoded["body"]


def to_cbor(value: Any) -> bytes:
    return cbor.dumps(value)
