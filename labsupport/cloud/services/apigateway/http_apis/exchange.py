"""One request to an HTTP API. The service's own status and body go back to the client.

Source: API Gateway Developer Guide, "Working with routes for HTTP APIs" and "Throttling requests
to your HTTP API".
"""

import json
import re
from email.utils import format_datetime

from ....runtime.clock import to_datetime
from ....runtime.errors import AwsError
from ....shared.http_messages import Headers, HttpResponse, header
from .. import causes, parameters, routing
from ..answering import BaseExchange
from ..backends import json_protocol, query_protocol
from ..backends.calling import Outcome, perform
from ..gateway_responses import GatewayError
from ..model import Resource
from ..throttling import ACCOUNT_LIMIT, Limit
from .model import DEFAULT, DEFAULT_PATH, HttpApi, HttpStage
from .subtypes import EXPRESSION, SUBTYPES, parameters_of


def _error(status: int, message: str) -> HttpResponse:
    return HttpResponse(status, json.dumps({"message": message}, separators=(",", ":")).encode())


_NOT_FOUND = _error(404, "Not Found")
_BAD_REQUEST = _error(400, "Bad Request")


class HttpExchange(BaseExchange):
    api: HttpApi
    stage: HttpStage

    def _find_integration(self) -> None:
        first, _, rest = self.request.path[1:].partition("/")
        name, self.path = first, f"/{rest}"
        if first not in self.api.stages:
            name, self.path = DEFAULT, self.request.path
        if name not in self.api.stages:
            raise GatewayError(
                _NOT_FOUND, causes.NoSuchStageNorDefault(first, tuple(self.api.stages))
            )
        self.stage = self.api.stages[name]
        route = self._route_among(self.stage.deployment.resources)
        if route is None:
            missing = causes.NoRoute("route", name, self.method, self.path)
            is_undeployed = self._route_among(self.api.resources())
            raise GatewayError(
                _NOT_FOUND, causes.NotDeployed(missing) if is_undeployed else missing
            )
        assert route.method.integration is not None  # or it would not have been deployed
        self.route, self.integration = route, route.method.integration

    def _route_among(self, resources: list[Resource]) -> routing.Route | None:
        return routing.find(resources, self.method, self.path) or routing.find(
            (resource for resource in resources if resource.path == DEFAULT_PATH),
            self.method,
            DEFAULT_PATH,
        )

    def _stage_limit(self) -> Limit | None:
        own = self.stage.method_settings.get(self.route.method.settings["routeKey"], {})
        settings = self.stage.default_settings | own
        rate = settings.get("ThrottlingRateLimit", ACCOUNT_LIMIT.rate)
        return Limit(rate, settings.get("ThrottlingBurstLimit", ACCOUNT_LIMIT.burst))

    def _start_integration(self) -> None:
        self.later(self._call)

    def _call(self) -> None:
        subtype = SUBTYPES[self.integration["integrationSubtype"]]
        service, action, mappings = *subtype[:2], self.integration["requestParameters"]
        values = {name: text for name in mappings if (text := self._evaluate(mappings[name]))}
        for name in subtype.required:
            if name not in values:
                raise GatewayError(_BAD_REQUEST, causes.MissingParameter(name, mappings[name]))
        region, caller = values.pop("Region", self.api.region), self.caller()
        try:
            params = parameters_of(subtype, values)
            outcome = perform(self.cloud, caller, region, service, action, params)
        except AwsError as error:
            outcome = Outcome.refused(service, action, error)
        self.backend = outcome.call
        if service == "sqs":
            self.answer(query_protocol.write(outcome, as_json=False))
        else:
            self.answer(json_protocol.write(outcome))

    def _evaluate(self, text: str) -> str:
        def value(found: re.Match[str]) -> str:
            source = found[1] or found[2]
            as_in_rest = f"method.{source}" if source.startswith("request.") else source
            return parameters.value_of(self, as_in_rest) or ""

        return EXPRESSION.sub(value, text)

    def _headers(self, response: HttpResponse) -> Headers:
        return [
            ("Date", format_datetime(to_datetime(self.cloud.clock.now), usegmt=True)),
            ("Content-Type", header(response.headers, "Content-Type") or "application/json"),
            ("Content-Length", str(len(response.body))),
            ("Connection", "keep-alive"),
            ("Apigw-Requestid", self.id),
        ]
