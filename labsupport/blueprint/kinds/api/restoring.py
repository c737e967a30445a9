"""Building a REST API again in another cloud, with the ids that it had."""

from collections.abc import Iterator

from ....cloud import Cloud, NotModelledError
from ....cloud.runtime.service import Json, present
from ....cloud.services.apigateway.parameters import DECLARED_SOURCES
from ...validation import Definitions
from .model import Method, RestApi, Stage


class Replay:
    """Replays an API's history: each deployment in turn, and then the present."""

    def __init__(self, api: RestApi, cloud: Cloud) -> None:
        self._api = api
        self._client = cloud.client("apigateway", api.region)
        self._ids = cloud.apigateway.ids
        self._named = {"restApiId": api.id}
        self._authorizers: dict[str, str] = {}
        self._resources = {"/": api.resources["/"]}

    def build(self) -> None:
        api, client = self._api, self._client
        self._ids.reuse(api.id, api.resources["/"])
        client.create_rest_api(
            name=api.name,
            endpointConfiguration=present(
                types=[api.endpoint_type], vpcEndpointIds=api.vpc_endpoints or None
            ),
            tags=api.tags,
            **api.settings,
        )
        for response in api.gateway_responses:
            client.put_gateway_response(**self._named, **response)
        for deployment_id, methods in {s.deployment_id: s.methods for s in api.stages}.items():
            self._deploy(deployment_id, methods)
        for stage in api.stages:
            client.create_stage(
                **self._named,
                stageName=stage.name,
                deploymentId=stage.deployment_id,
                variables=stage.variables,
                tags=stage.tags,
            )
            if patches := list(_throttling_patches(stage)):
                client.update_stage(**self._named, stageName=stage.name, patchOperations=patches)
        for path in api.resources:
            self._resource(path)
        for method in api.methods:
            self._put(method)

    def _deploy(self, deployment_id: str, methods: list[Method]) -> None:
        made = [self._put(method) for method in methods]
        self._ids.reuse(deployment_id)
        self._client.create_deployment(**self._named)
        for method in made:
            self._client.delete_method(**method)
        for path in sorted(self._resources.keys() - {"/"}, reverse=True):  # children first
            self._client.delete_resource(**self._named, resourceId=self._resources.pop(path))

    def _resource(self, path: str) -> str:
        if path not in self._resources:
            parent, _, part = path.rpartition("/")
            parent_id = self._resource(parent or "/")
            if path in self._api.resources:  # an export has no ids, so a deleted one's is lost
                self._ids.reuse(self._api.resources[path])
            made = self._client.create_resource(**self._named, parentId=parent_id, pathPart=part)
            self._resources[path] = made["id"]
        return self._resources[path]

    def _authorization(self, method: Method) -> Json:
        if (authorizer := method.authorizer) is None:
            return {"authorizationType": "AWS_IAM" if method.signed else "NONE"}
        if (name := authorizer["name"]) not in self._authorizers:
            made = self._client.create_authorizer(**self._named, **authorizer)
            self._authorizers[name] = made["id"]
        return {"authorizationType": "CUSTOM", "authorizerId": self._authorizers[name]}

    def _put(self, method: Method) -> Json:
        if method.protected:
            raise NotModelledError(f"authorization of {method.http_method} {method.path}")
        resource = self._resource(method.path)
        named = self._named | {"resourceId": resource, "httpMethod": method.http_method}
        integration = method.integration
        sources = integration.request_parameters.values() if integration else ()
        declared = {source: False for source in sources if source.startswith(DECLARED_SOURCES)}
        checks: Json = {}
        if method.validation:
            declared |= dict.fromkeys(method.validation.required, True)
            checks = Definitions(self._client, self._api.id).settings_for(method.validation)
        self._client.put_method(
            **named,
            **checks,
            **self._authorization(method),
            apiKeyRequired=method.needs_key,
            **present(requestParameters=declared or None),
        )
        for status in method.statuses:
            self._client.put_method_response(**named, statusCode=status)
        if integration:
            settings = present(
                uri=integration.uri or None,
                integrationHttpMethod=integration.http_method or None,
                credentials=integration.credentials or None,
                requestTemplates=integration.request_templates or None,
                requestParameters=integration.request_parameters or None,
            )
            self._client.put_integration(
                **named,
                **settings,
                type=integration.type,
                timeoutInMillis=integration.timeout_millis,
                passthroughBehavior=integration.passthrough,
            )
            for response in integration.responses:
                self._client.put_integration_response(**named, **response)
        return named


def _throttling_patches(stage: Stage) -> Iterator[Json]:
    for methods, limits in stage.throttling.items():
        for kind, value in zip(("rate", "burst"), limits, strict=True):
            path = f"/{methods}/throttling/{kind}Limit"
            yield {"op": "replace", "path": path, "value": str(value)}
