"""The MOCK integration: the request template names a status, and nothing is called.

Source: API Gateway Developer Guide, "Set up mock integrations in API Gateway".
"""

import re
from typing import TYPE_CHECKING

from ...runtime.service import Json
from ...shared.http_messages import HttpResponse
from . import gateway_responses as responses
from .causes import MockWithoutStatus
from .gateway_responses import GatewayError
from .mapping import Mapping

if TYPE_CHECKING:
    from .exchange import Exchange

_STATUS = re.compile(r"""\s*\{.*?["']?statusCode["']?\s*:\s*(\d{3})\b.*\}\s*""", re.DOTALL)


def check(integration: Json) -> None:
    """It has no settings of its own."""


def start(exchange: "Exchange") -> None:
    mapping = Mapping(exchange)
    status = _STATUS.fullmatch(mapping.request().body)  # AWS does not insist on JSON's quotes
    if status is None:
        raise GatewayError(responses.MISCONFIGURED, MockWithoutStatus())
    mapping.respond(HttpResponse(int(status[1])))
