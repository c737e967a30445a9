"""The AWS_PROXY integration: one synchronous invocation, never retried.

Source: Lambda Developer Guide, "Handling Lambda errors with an API Gateway API". An invocation
that Lambda rejects is a 500, and a function that fails or answers in the wrong format is a 502.
"""

import json
import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from ...runtime import trace
from ...runtime.arns import name_of
from ...runtime.errors import AwsError, NotModelledError
from ...runtime.interfaces import MAX_PAYLOAD_BYTES
from ...runtime.service import Json
from . import gateway_responses as responses
from . import proxy_response, uris
from .errors import bad_request
from .gateway_responses import GatewayError
from .proxy_event import proxy_event

if TYPE_CHECKING:
    from .exchange import Exchange

_URI = re.compile(
    r"arn:aws:apigateway:[a-z0-9-]+:lambda:path/2015-03-31/functions/(arn:[^/]+)/invocations"
)


def function_in(uri: str) -> str | None:
    match = _URI.fullmatch(uri)
    return match[1] if match else None


def check(integration: Json) -> None:
    uri = integration.get("uri", "")
    named = uris.checked(uri)
    if named.service == "firehose" and named.style == "action":
        raise NotModelledError("AWS_PROXY integrations with Firehose")
    if function_in(uri) is None:
        raise bad_request(
            "Integrations of type 'AWS_PROXY' currently only supports Lambda function and "
            "Firehose stream invocations."
        )


def start(exchange: "Exchange") -> None:
    invoke(
        exchange, json.dumps(proxy_event(exchange), ensure_ascii=False), partial(_finish, exchange)
    )


def invoke(exchange: "Exchange", payload: str, on_finish: Callable[[trace.Finished], None]) -> None:
    cloud, uri = exchange.cloud, exchange.setting("uri")
    arn = exchange.function = function_in(uri) or uri
    if (verb := exchange.integration["httpMethod"]) != "POST":
        reason = f"the integration calls Lambda with {verb}, and Lambda is invoked only with POST"
        raise GatewayError(responses.BACKEND_REFUSED, reason)
    if (size := len(payload.encode())) > MAX_PAYLOAD_BYTES:
        reason = f"the event has {size:,} bytes, and Lambda takes at most 6 MB"
        raise GatewayError(responses.TOO_LARGE_FOR_BACKEND, reason)
    try:
        exchange.run = cloud.lambda_.call(exchange.caller(), arn, payload, on_finish)
    except AwsError as error:
        if error.code == "TooManyRequestsException":
            reason = f"Lambda throttled {name_of(arn)}, and API Gateway does not retry"
            raise GatewayError(responses.BACKEND_REFUSED, reason) from None
        reason = f"API Gateway could not invoke {name_of(arn)}: {error.explanation}"
        raise GatewayError(responses.BACKEND_REFUSED, reason) from None


def _finish(exchange: "Exchange", finished: trace.Finished) -> None:
    name = name_of(finished.function)
    if finished.outcome == "timeout":
        reason = f"{name} reached its own timeout ({finished.error_message})"
    elif finished.outcome == "error":
        reason = f"{name} failed with {finished.error_type}: {finished.error_message}"
    else:
        try:
            exchange.answer(proxy_response.read(finished.response))
            return
        except proxy_response.MalformedError as error:
            reason = f"{name} ran to its end, but its response is malformed: {error}"
    exchange.answer(responses.BAD_GATEWAY, reason)
