"""HTTP APIs in a blueprint: their routes as they are now, and as each stage serves them."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ..cloud import Cloud
from ..cloud.runtime.service import Json, present
from ..cloud.services.apigateway.http_apis.model import DEFAULT, DEFAULT_PATH
from ..cloud.services.apigateway.http_apis.subtypes import LONGEST_MILLIS
from ..cloud.services.apigateway.openapi import ANY_METHOD, INTEGRATION
from .paging import pages

_THROTTLING = ("ThrottlingRateLimit", "ThrottlingBurstLimit")


@dataclass(frozen=True)
class Route:
    """One that leads to an integration. No other has any effect."""

    key: str
    subtype: str
    role: str
    parameters: dict[str, str]
    timeout_millis: int = LONGEST_MILLIS


@dataclass(frozen=True)
class HttpStage:
    name: str
    routes: list[Route]
    """As they were when it was deployed."""
    auto_deploy: bool = False
    variables: dict[str, str] = field(default_factory=dict)
    throttling: Json = field(default_factory=dict)
    route_throttling: dict[str, Json] = field(default_factory=dict)


@dataclass(frozen=True)
class HttpApi:
    id: str
    name: str
    region: str
    routes: list[Route]
    stages: list[HttpStage]
    tags: dict[str, str] = field(default_factory=dict)

    def url(self, stage: str) -> str:
        address = f"https://{self.id}.execute-api.{self.region}.amazonaws.com"
        return address if stage == DEFAULT else f"{address}/{stage}"

    @property
    def roles(self) -> list[str]:
        deployed = (route for stage in self.stages for route in stage.routes)
        return sorted({route.role for route in (*self.routes, *deployed) if ":role/" in route.role})


def read_http_apis(client_for: Callable[[str, str], Any], regions: list[str]) -> Iterator[HttpApi]:
    for region in regions:
        client = client_for("apigatewayv2", region)
        for api in pages(client.get_apis, "Items"):
            if api["ProtocolType"] == "HTTP":
                yield _read_api(client, api, region)


def _read_api(client: Any, api: Json, region: str) -> HttpApi:
    named, stages = {"ApiId": api["ApiId"]}, []
    for stage in pages(client.get_stages, "Items", **named):
        name = stage["StageName"]
        stages.append(
            HttpStage(
                name,
                _routes(client, **named, StageName=name) if "DeploymentId" in stage else [],
                stage.get("AutoDeploy", False),
                stage.get("StageVariables", {}),
                _limits(stage.get("DefaultRouteSettings", {})),
                {key: _limits(own) for key, own in stage.get("RouteSettings", {}).items()},
            )
        )
    stages.sort(key=lambda stage: stage.name)
    routes = _routes(client, **named)
    return HttpApi(api["ApiId"], api["Name"], region, routes, stages, api.get("Tags", {}))


def _limits(settings: Json) -> Json:
    return {name: settings[name] for name in _THROTTLING if name in settings}


def _routes(client: Any, **named: str) -> list[Route]:
    export = client.export_api(**named, OutputType="JSON", Specification="OAS30")
    routes = (
        Route(
            DEFAULT if path == DEFAULT_PATH else f"{_verb(verb)} {path}",
            integration.get("integrationSubtype", ""),
            integration.get("credentials", ""),
            integration.get("requestParameters", {}),
            integration.get("timeoutInMillis", LONGEST_MILLIS),
        )
        for path, operations in json.load(export["body"]).get("paths", {}).items()
        for verb, found in operations.items()
        if verb != "parameters" and (integration := found.get(INTEGRATION))
    )
    return sorted(routes, key=lambda route: route.key)


def _verb(key: str) -> str:
    return "ANY" if key == ANY_METHOD else key.upper()


def restore_http_apis(apis: list[HttpApi], cloud: Cloud) -> None:
    """Replays each API's history: every stage's deployment in turn, and then the present."""
    cloud.apigateway.ids.reserve(*(api.id for api in apis))
    for api in apis:
        client, named = cloud.client("apigatewayv2", api.region), {"ApiId": api.id}
        cloud.apigateway.ids.reuse(api.id)
        client.create_api(Name=api.name, ProtocolType="HTTP", Tags=api.tags)
        for stage in sorted(api.stages, key=lambda stage: stage.auto_deploy):
            client.create_stage(
                **named,
                StageName=stage.name,
                AutoDeploy=stage.auto_deploy,
                StageVariables=stage.variables,
                DefaultRouteSettings=stage.throttling,
                RouteSettings=stage.route_throttling,
            )
            if stage.routes and not stage.auto_deploy:
                made = [_create(client, api, route) for route in stage.routes]
                client.create_deployment(**named, StageName=stage.name)
                for route_id, integration_id in made:
                    client.delete_route(**named, RouteId=route_id)
                    client.delete_integration(**named, IntegrationId=integration_id)
        for route in api.routes:
            _create(client, api, route)


def _create(client: Any, api: HttpApi, route: Route) -> tuple[str, str]:
    integration_id = client.create_integration(
        ApiId=api.id,
        IntegrationType="AWS_PROXY",
        PayloadFormatVersion="1.0",
        RequestParameters=route.parameters,
        TimeoutInMillis=route.timeout_millis,
        **present(IntegrationSubtype=route.subtype or None, CredentialsArn=route.role or None),
    )["IntegrationId"]
    target = f"integrations/{integration_id}"
    created = client.create_route(ApiId=api.id, RouteKey=route.key, Target=target)
    return created["RouteId"], integration_id
