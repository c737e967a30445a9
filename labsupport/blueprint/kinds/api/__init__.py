"""REST APIs: what is being edited, and what each stage really serves.

The two differ after an edit that was never deployed.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from ....cloud import Cloud
from ....cloud.services.apigateway import uris
from ....cloud.services.apigateway.lambda_proxy import function_in
from ....cloud.services.apigateway.model import with_variables
from ....cloud.shared.outbound import host_of
from ...api_calls import Call, api_key, arrows_for
from ...figures import Arrow, Box, Named
from ...kind import Kind
from ...paging import pages
from ...source import Source
from .model import Integration, Method, RestApi, Stage, settings_of
from .reading import read_api
from .restoring import Replay

if TYPE_CHECKING:
    from ...model import Blueprint


__all__ = ["KIND", "Integration", "Method", "RestApi", "Stage"]


class RestApis(Kind[RestApi]):
    noun = "API"
    service = "apigateway"
    created_by = (
        "CreateRestApi",
        "ImportRestApi",
        "CreateAuthorizer",
        "CreateResource",
        "CreateModel",
        "CreateRequestValidator",
        "PutMethod",
        "PutMethodResponse",
        "PutIntegration",
        "PutIntegrationResponse",
        "CreateDeployment",
        "CreateStage",
    )
    fields = ("apis",)
    restore_order = 180
    in_other_account = False  # the local cloud lets no role manage one
    box_order = 120
    arrow_order = 10

    def read(self, source: Source) -> Iterator[RestApi]:
        client = source.client("apigateway")
        for api in pages(client.get_rest_apis, "items"):
            with source.unless_gone():
                yield read_api(client, api, source.region)

    def restore(self, built: "Blueprint", cloud: Cloud) -> None:
        for api in built.apis:
            deployments = (stage.deployment_id for stage in api.stages)
            cloud.apigateway.ids.reserve(api.id, *api.resources.values(), *deployments)
        for api in built.apis:
            Replay(api, cloud).build()

    def roles(self, resource: RestApi) -> Iterable[str]:
        return resource.roles

    def boxes(self, built: "Blueprint") -> Iterator[Box]:
        for api in built.apis:
            stages = tuple(f"stage {stage.name}" for stage in api.stages)
            urls = sorted(settings_of(api.methods, "uri", None))
            hosts = dict.fromkeys(filter(None, (host_of(url, "http", "https") for url in urls)))
            notes = ["private"] * (api.endpoint_type == "PRIVATE") + [f"to {h}" for h in hosts]
            yield Box(api_key(api), api.name, (*(stages or ("not deployed",)), *notes))

    def arrows(self, built: "Blueprint", named: Named) -> Iterator[Arrow]:
        for api in built.apis:
            yield from _function_arrows(api)
        for api in built.apis:
            yield from arrows_for(api, _calls(api), named)


def _function_arrows(api: RestApi) -> Iterator[Arrow]:
    for stage in api.stages:
        for method in stage.methods:
            for function in replace(stage, methods=[method]).functions:
                yield Arrow(
                    api_key(api), function, (f"{method.http_method} {method.path}", *method.notes)
                )
    authorizers = (method.authorizer for stage in api.stages for method in stage.methods)
    named = (function_in(one.get("authorizerUri", "")) for one in authorizers if one)
    for function in filter(None, dict.fromkeys(named)):
        yield Arrow(api_key(api), function, ("authorizer",))
    for function in api.undeployed_functions:
        yield Arrow(api_key(api), function, ("not deployed",))


def _calls(api: RestApi) -> Iterator[Call]:
    for stage in (*api.stages, None):
        for method in stage.methods if stage else api.methods:
            if method.integration and (uri := uris.parse(method.integration.uri)):
                text = _text_of(method.integration, stage.variables if stage else {})
                yield Call(
                    f"{method.http_method} {method.path}",
                    uri.service,
                    f"{text} {uri.rest}",
                    bool(stage),
                    method.notes,
                )


def _text_of(integration: Integration, variables: dict[str, str]) -> str:
    parts = (*integration.request_templates.values(), *integration.request_parameters.values())
    text = re.sub(r"\$(stageVariables\.\w+)", r"${\1}", " ".join([integration.uri, *parts]))
    return with_variables(text, variables)


KIND = RestApis()
