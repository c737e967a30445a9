"""AWS's JSON protocol, as a service reads and writes it. A blob travels as Base64."""

import base64
import json
from datetime import datetime
from typing import Any

from ....runtime.cause import Cause
from ....runtime.errors import AwsError
from ....runtime.service import Json, present
from ....shared.http_messages import HttpResponse
from . import causes
from .calling import Outcome

_TYPES: dict[str, Any] = {
    "structure": dict,
    "map": dict,
    "list": list,
    "string": str,
    "blob": str,
    "boolean": bool,
}
_SHOWN = 80


def no_action(verb: str) -> AwsError:
    why = causes.NoTargetHeader() if verb == "POST" else causes.WrongVerb(verb)
    return AwsError("UnknownOperationException", "", 404).owing_to(why)


def read(body: str, shape: Any) -> Json:
    try:
        document = json.loads(body or "{}", strict=False)
    except json.JSONDecodeError as error:
        line = body.split("\n")[error.lineno - 1]
        near = line[max(0, error.colno - _SHOWN // 2) :][:_SHOWN].strip()
        raise _unreadable(causes.RequestNotJson(error.lineno, near)) from None
    params: Json = decode(document, shape, "the request")
    return params


def decode(value: Any, shape: Any, name: str) -> Any:
    """Unknown members are ignored, and nulls left out."""
    kind = shape.type_name
    if not isinstance(value, _TYPES.get(kind, (int, float))):
        raise _unreadable(causes.WrongType(name, kind, json.dumps(value)[:_SHOWN]))
    if kind == "structure":
        known = (key for key in value if key in shape.members and value[key] is not None)
        return {key: decode(value[key], shape.members[key], key) for key in known}
    if kind == "map":
        return {key: decode(item, shape.value, key) for key, item in value.items()}
    if kind == "list":
        return [decode(item, shape.member, name) for item in value]
    if kind == "blob":
        try:
            return base64.b64decode(value, validate=True)
        except ValueError:
            raise _unreadable(causes.NotBase64(name, value[:_SHOWN])) from None
    return value


def write(outcome: Outcome) -> HttpResponse:
    document = outcome.result
    if error := document.get("Error"):
        document = present(message=error["Message"] or None)
        document = {"__type": error.get("QueryErrorCode", error["Code"])} | document
    body = json.dumps(document, separators=(",", ":"), default=_encode).encode()
    return HttpResponse(outcome.call.status, body, [("x-amzn-RequestId", outcome.request_id)])


def _encode(value: bytes | datetime) -> str | float:
    return value.timestamp() if isinstance(value, datetime) else base64.b64encode(value).decode()


def _unreadable(because: Cause) -> AwsError:
    return AwsError("SerializationException", "").owing_to(because)
