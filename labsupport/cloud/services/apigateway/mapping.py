"""What a non-proxy integration does on the way in, and on the way out.

Source: API Gateway Developer Guide, "Integration passthrough behaviors" and "Select a VTL mapping
template"; IntegrationResponse.
"""

import re
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from ...runtime.service import Json
from ...shared.http_messages import HttpResponse, header, media_type
from . import causes, parameters
from . import gateway_responses as responses
from .gateway_responses import GatewayError
from .proxy_event import request_context
from .templates import Input, Map, TemplateError, UnparsedBodyError, render
from .templates.values import from_json, printed

if TYPE_CHECKING:
    from .exchange import Exchange


@dataclass(frozen=True)
class IntegrationRequest:
    body: str
    headers: dict[str, str]
    """By their names in lower case."""
    query: dict[str, str]
    path: dict[str, str]
    unmapped: str = ""
    """The request's content type, if no template was found for it."""


class Mapping:
    def __init__(self, exchange: "Exchange") -> None:
        self._exchange = exchange
        self._requested = Map(header=Map(), path=Map(), querystring=Map())
        self._overridden = Map(header=Map())
        self._context: Map = from_json(request_context(exchange))
        self._context.update(requestOverride=self._requested, responseOverride=self._overridden)

    def request(self) -> IntegrationRequest:
        exchange = self._exchange
        integration, sent = exchange.integration, exchange.request
        templates = integration.get("requestTemplates", {})
        kind = media_type(sent.headers, "Content-Type")
        template = templates.get(kind, templates.get("$default"))
        if template is None:
            _require_passthrough(integration["passthroughBehavior"], templates, kind)
        body = self._render("request", template, sent.text) if template else sent.text
        places = parameters.mapped(exchange, integration.get("requestParameters", {}))
        for place, values in places.items():
            values.update({key: printed(value) for key, value in self._requested[place].items()})
        headers = {
            "content-type": header(sent.headers, "Content-Type") or "application/json",
            "accept": "application/json",
        } | {name.lower(): value for name, value in places["header"].items()}
        unmapped = kind if template is None else ""
        return IntegrationRequest(body, headers, places["querystring"], places["path"], unmapped)

    def respond(self, reply: HttpResponse, selector: str | None = None) -> None:
        """Patterns are tested against `selector`: the backend's status, unless it is a function."""
        exchange = self._exchange
        chosen = self._select(str(reply.status) if selector is None else selector)
        templates = chosen.get("responseTemplates", {})
        wanted = (media_type(exchange.request.headers, "Accept"), "application/json", *templates)
        kind = next((kind for kind in wanted if kind in templates), "application/json")
        body = reply.body
        if template := templates.get(kind):
            text = self._render("response", template, body.decode(errors="replace"))
            body = text.encode(errors="replace")
        headers = parameters.mapped(exchange, chosen.get("responseParameters", {}), reply)["header"]
        headers |= {key: printed(value) for key, value in self._overridden["header"].items()}
        response = HttpResponse(int(chosen["statusCode"]), body, list(headers.items()))
        if header(response.headers, "Content-Type") is None:
            response.headers.append(("Content-Type", kind))
        status = self._overridden["status"]
        if isinstance(status, int) and 100 <= status < 600:
            response = replace(response, status=status)
        exchange.answer(response)

    def _select(self, selector: str) -> Json:
        exchange = self._exchange
        listed: list[Json] = list(exchange.integration.get("integrationResponses", {}).values())
        matching = (
            r for r in listed if (p := r.get("selectionPattern")) and re.fullmatch(p, selector)
        )
        default = next((r for r in listed if not r.get("selectionPattern")), None)
        chosen = next(matching, default)
        if chosen is None:
            raise GatewayError(responses.MISCONFIGURED, causes.NoIntegrationResponse(selector))
        status = chosen["statusCode"]
        if status not in exchange.route.method.settings.get("methodResponses", {}):
            raise GatewayError(responses.MISCONFIGURED, causes.NoMethodResponse(status))
        return chosen

    def _render(self, direction: str, template: str, body: str) -> str:
        exchange = self._exchange
        given = Input(body, partial(parameters.of_request, exchange), direction == "request")
        try:
            return render(template, given, self._context, exchange.stage.variables)
        except TemplateError as error:
            why = causes.TemplateFailed(direction, *error.args)
            raise GatewayError(responses.MISCONFIGURED, why) from None
        except UnparsedBodyError as error:
            raise GatewayError(responses.UNPARSED_BODY, causes.BodyNotJson(str(error))) from None


def _require_passthrough(behavior: str, templates: Json, kind: str) -> None:
    if behavior == "NEVER" or (behavior == "WHEN_NO_TEMPLATES" and templates):
        raise GatewayError(responses.UNSUPPORTED_MEDIA_TYPE, causes.NoTemplate(kind, behavior))
