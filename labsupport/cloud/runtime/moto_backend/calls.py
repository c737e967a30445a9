"""A call from boto3, answered by moto without its web server."""

import importlib
import re
import traceback
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any
from unittest import mock

from botocore.awsrequest import AWSResponse
from botocore.loaders import create_loader
from botocore.model import ServiceModel
from botocore.parsers import create_parser
from botocore.serialize import create_serializer
from moto.core.botocore_stubber import MockRawResponse
from moto.core.models import botocore_stubber
from moto.core.request import normalize_request
from moto.core.utils import utcnow
from moto.iam.policy_validation import BaseIAMPolicyValidator
from werkzeug.exceptions import HTTPException
from werkzeug.http import http_date

from ..errors import AwsError, NotModelledError, RunawayError
from . import shortcuts
from .roles import AWS_MANAGED, load_managed_policy

if TYPE_CHECKING:
    from ..service import Call


_JSON = ("application/x-amz-json-1.0", b"application/x-amz-json-1.0")


def answer(call: "Call", request: Any) -> AWSResponse:
    if call.params.get("PolicyArn", "").startswith(AWS_MANAGED):
        load_managed_policy(call.caller.account, call.params["PolicyArn"])
    request.headers["x-moto-account-id"] = call.caller.account
    request.headers["Authorization"] = (
        f"AWS4-HMAC-SHA256 Credential=LOCAL/20260105/{call.region}/{call.service}/aws4_request"
    )
    if "aws-chunked" in str(request.headers.get("Content-Encoding")):  # the signer would say so
        request.headers["X-Amz-Content-SHA256"] = "STREAMING-UNSIGNED-PAYLOAD-TRAILER"
    with _failures_explained(call), _any_version(call):
        response = _dispatch(call, request)
    if response is None:
        raise NotModelledError(f"{call.service} clients with their own endpoint_url")
    status, headers, body = response
    return AWSResponse(request.url, status, headers, MockRawResponse(body))


@contextmanager
def _failures_explained(call: "Call") -> Iterator[None]:
    """Where moto breaks on a request, nobody knows what AWS would have said of it."""
    try:
        yield
    except (AwsError, NotModelledError, RunawayError):
        raise
    except NotImplementedError:
        raise NotModelledError(f"{call.service} {call.operation}") from None
    except Exception as error:
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        is_parsing = frame.f_globals["__name__"] == "moto.dynamodb.comparisons"
        if is_parsing and isinstance(error, ValueError):
            raise AwsError("ValidationException", f"Invalid expression: {error}") from None
        what = f"{call.service} {call.operation} with these parameters, which may be wrong"
        raise NotModelledError(what) from error


def _any_version(call: "Call") -> AbstractContextManager[object]:
    """Only a managed policy must have the current Version. moto asks it of every kind."""
    if "PolicyDocument" not in call.params or call.operation.startswith("CreatePolicy"):
        return nullcontext()
    return mock.patch.object(BaseIAMPolicyValidator, "_validate_version")


def answer_dynamodb(call: "Call") -> dict[str, Any]:
    """For a call that no client has serialized. The answer is as botocore would parse it."""
    model, parser = _dynamodb_model().operation_model(call.operation), create_parser("json")
    sent = create_serializer("json", False).serialize_to_request(call.params, model)
    url = f"https://dynamodb.{call.region}.amazonaws.com/"
    with _failures_explained(call):
        handler = _dynamodb_handler(call, SimpleNamespace(url=url, body=sent["body"]))
        status, _, body = handler.call_action()
    raw = {"status_code": status, "headers": {}, "body": MockRawResponse(body).read()}
    parsed: dict[str, Any] = parser.parse(raw, model.output_shape)
    shape = _dynamodb_model().shape_for_error_code(parsed.get("Error", {}).get("Code"))
    return parsed | parser.parse(raw, shape) if shape else parsed


@cache
def _dynamodb_model() -> ServiceModel:
    return ServiceModel(create_loader().load_service_model("dynamodb", "service-2"), "dynamodb")


def _dispatch(call: "Call", request: Any) -> Any:
    """moto would try every service's addresses, and compile this one's anew, at each call."""
    address = request.url.partition("?")[0]
    for pattern, respond in _routes(call.service):
        if pattern.match(address):
            try:
                if call.service == "dynamodb" and _is_plain_json(request):
                    return _dynamodb_handler(call, request).call_action()
                asked = normalize_request(request)
                return respond(asked, asked.raw_url, asked.headers)
            except HTTPException as error:
                return error.code, error.get_headers(), error.get_body()
    return botocore_stubber.process_request(request)


@cache
def _routes(service: str) -> list[tuple[re.Pattern[str], Any]]:
    urls = importlib.import_module(f"moto.{service}.urls")
    return [
        (re.compile(path.format(base)), respond)
        for base in urls.url_bases
        for path, respond in urls.url_paths.items()
    ]


def _is_plain_json(request: Any) -> bool:
    return (
        request.headers.get("Content-Type") in _JSON and "Content-Encoding" not in request.headers
    )


def _dynamodb_handler(call: "Call", request: Any) -> Any:
    """As `setup_class` would leave it. Going through WSGI is a third of the cost of a call."""
    from moto.dynamodb.responses import DynamoHandler

    shortcuts.remember_conditions()
    handler: Any = DynamoHandler()
    handler._get_action = lambda: call.operation
    handler.current_account, handler.uri_match = call.caller.account, {}
    handler.region = handler.region_regex.search(request.url)["region"]
    handler.response_headers = {"server": "amazon.com", "date": http_date(utcnow())}
    handler.normalized_request = SimpleNamespace(
        method="POST",
        path="/",
        values={},
        headers={},
        content_type=_JSON[0],
        data=request.body or b"",
    )
    handler.parse_parameters(handler.normalized_request)
    return handler
