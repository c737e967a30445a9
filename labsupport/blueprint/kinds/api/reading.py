"""Reading a REST API with describe calls.

GetResources shows what is being edited, and only GetExport shows the integrations of a stage.
"""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ....cloud import NotModelledError
from ....cloud.runtime.service import Json, present
from ....cloud.services.apigateway.access_api import AUTHORIZER, RESPONSE
from ....cloud.services.apigateway.integrations import LONGEST_MILLIS
from ....cloud.services.apigateway.model import HTTP_METHODS
from ....cloud.services.apigateway.openapi import (
    ANY_METHOD,
    DEFAULT_RESPONSE,
    INTEGRATION,
    access_to,
)
from ...paging import pages
from ...resource import pick
from ...validation import Definitions, exported_validation
from .model import Integration, Method, RestApi, Stage


def read_api(client: Any, api: Json, region: str) -> RestApi:
    resources = list(pages(client.get_resources, "items", restApiId=api["id"], embed=["methods"]))
    methods = (
        Method(
            resource["path"],
            verb,
            _integration(method.get("methodIntegration")),
            method["authorizationType"] not in ("NONE", "CUSTOM", "AWS_IAM"),
            sorted(method.get("methodResponses", {})),
            Definitions(client, api["id"]).validation_of(resource["path"], method),
            method.get("apiKeyRequired", False),
            _authorizer(client, api, method),
            method["authorizationType"] == "AWS_IAM",
        )
        for resource in resources
        for verb, method in resource.get("resourceMethods", {}).items()
    )
    stages = [_read_stage(client, api, s) for s in client.get_stages(restApiId=api["id"])["item"]]
    return RestApi(
        api["id"],
        api["name"],
        region,
        dict(sorted((resource["path"], resource["id"]) for resource in resources)),
        _in_order(methods),
        sorted(stages, key=lambda stage: stage.name),
        api["endpointConfiguration"]["types"][0],
        api.get("tags", {}),
        present(
            binaryMediaTypes=api.get("binaryMediaTypes"),
            policy=json.loads(f'"{api["policy"]}"') if api.get("policy") else None,
        ),
        [
            pick(response, RESPONSE)
            for response in client.get_gateway_responses(restApiId=api["id"])["items"]
            if not response.get("defaultResponse")
        ],
        api["endpointConfiguration"].get("vpcEndpointIds", []),
    )


def _authorizer(client: Any, api: Json, method: Json) -> Json | None:
    if method["authorizationType"] != "CUSTOM":
        return None
    found = client.get_authorizer(restApiId=api["id"], authorizerId=method["authorizerId"])
    return pick(found, AUTHORIZER)


def _deployed(document: Json, path: str, verb: str, found: Json) -> Method:
    method = Method(
        path,
        verb,
        _integration(found.get(INTEGRATION)),
        statuses=sorted(found.get("responses", {})),
        validation=exported_validation(document, path, found),
    )
    try:
        needs_key, signed, authorizer = access_to(document, found)
    except NotModelledError:
        return replace(method, protected=True)
    return replace(method, needs_key=needs_key, signed=signed, authorizer=authorizer)


def _read_stage(client: Any, api: Json, stage: Json) -> Stage:
    export = client.get_export(
        restApiId=api["id"],
        stageName=stage["stageName"],
        exportType="oas30",
        parameters={"extensions": "apigateway"},
        accepts="application/json",
    )
    document = json.load(export["body"])
    methods = (
        _deployed(document, path, verb, found)
        for path, operations in document.get("paths", {}).items()
        for key, found in operations.items()
        if (verb := "ANY" if key == ANY_METHOD else key.upper()) in HTTP_METHODS
    )
    return Stage(
        stage["stageName"],
        stage["deploymentId"],
        _in_order(methods),
        stage.get("variables", {}),
        stage.get("tags", {}),
        {
            methods: (own["throttlingRateLimit"], own["throttlingBurstLimit"])
            for methods, own in stage.get("methodSettings", {}).items()
            if own.get("throttlingRateLimit", -1) >= 0
        },
    )


def _in_order(methods: Iterable[Method]) -> list[Method]:
    return sorted(methods, key=lambda method: (method.path, method.http_method))


def _integration(described: Json | None) -> Integration | None:
    if described is None:
        return None
    # An export lists the responses by pattern, and GetResources by status.
    exported = (
        response | {"selectionPattern": "" if pattern == DEFAULT_RESPONSE else pattern}
        for pattern, response in described.get("responses", {}).items()
    )
    responses = (*described.get("integrationResponses", {}).values(), *exported)
    return Integration(
        described["type"].upper(),
        described.get("uri", ""),
        described.get("httpMethod", ""),
        described.get("credentials", ""),
        described.get("timeoutInMillis", LONGEST_MILLIS),
        described.get("requestTemplates", {}),
        described.get("requestParameters", {}),
        described.get("passthroughBehavior", "WHEN_NO_MATCH").upper(),
        [{name: value for name, value in response.items() if value} for response in responses],
    )
