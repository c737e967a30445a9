"""REST APIs and tags.

Source: CreateRestApi, GetRestApis, DeleteRestApi and TagResource.
"""

import re

from ...iam import policies
from ...runtime.errors import NotModelledError
from ...runtime.service import Call, Json, operation, with_status
from ...shared.tagging import remove_tags
from .callers import VPC_KEYS
from .errors import bad_request
from .ids import API_ID_LENGTH
from .management import ManagementApi, items, refuse_unless_default
from .model import Resource, RestApi
from .schemas import imported

_TAGGABLE = re.compile(r"arn:aws:apigateway:([a-z0-9-]+)::/restapis/(\w+)(?:/stages/([\w-]+))?")


class RestApiApi(ManagementApi):
    @operation("apiKeySource", "disableExecuteApiEndpoint")
    def create_rest_api(
        self,
        call: Call,
        name: str,
        description: str | None = None,
        version: str | None = None,
        endpoint_configuration: Json | None = None,
        tags: dict[str, str] | None = None,
        binary_media_types: list[str] | None = None,
        policy: str | None = None,
    ) -> Json:
        self._require_administrator(call)
        refuse_unless_default(call, apiKeySource="HEADER", disableExecuteApiEndpoint=False)
        if not name:
            raise bad_request("Name cannot be an empty string")
        if description == "":
            raise bad_request("Description cannot be an empty string")
        kind, labels = _endpoint_type(endpoint_configuration or {}), checked_tags(tags)
        service = self.cloud.apigateway
        api = RestApi(
            id=service.ids.new(API_ID_LENGTH),
            name=name,
            account=call.caller.account,
            region=call.region,
            created_at=self.cloud.clock.now,
            endpoint_type=kind,
            root_id=service.ids.new(API_ID_LENGTH),
            description=description,
            version=version,
            tags=labels,
            binary_types=list(binary_media_types or ()),
            policy=checked_policy(policy) if policy else None,
            vpc_endpoints=list((endpoint_configuration or {}).get("vpcEndpointIds", ())),
        )
        api.resources[api.root_id] = Resource(api.root_id, "/")
        api.models = built_in_models(api.id)
        service.rest_apis[api.id] = api
        return with_status(201, api.describe())

    @operation("restApiId")
    def get_rest_api(self, call: Call) -> Json:
        return self._api(call).describe()

    @operation("position", "limit")
    def get_rest_apis(self, call: Call) -> Json:
        return items([api.describe() for api in self._visible(call).values()], call)

    @operation("restApiId")
    def delete_rest_api(self, call: Call) -> Json:
        api = self.cloud.apigateway.rest_apis.pop(self._api(call).id)
        api.stages.clear()  # a request that is already scheduled must find nothing
        return with_status(202, {})

    @operation("resourceArn")
    def tag_resource(self, call: Call, tags: dict[str, str]) -> Json:
        self._tags(call).update(checked_tags(tags))
        return with_status(204, {})

    @operation("resourceArn")
    def untag_resource(self, call: Call, tag_keys: list[str]) -> Json:
        remove_tags(self._tags(call), tag_keys)
        return with_status(204, {})

    @operation("resourceArn")
    def get_tags(self, call: Call) -> Json:
        return {"tags": dict(self._tags(call))}

    def _tags(self, call: Call) -> dict[str, str]:
        match = _TAGGABLE.fullmatch(call.params["resourceArn"])
        if match is None or match[1] != call.region:
            raise bad_request("Invalid ARN specified in the request")
        api = self._api(call, match[2])
        return self._stage(api, match[3]).tags if match[3] else api.tags


def built_in_models(api_id: str) -> dict[str, Json]:
    shapes = {"Empty": {}, "Error": {"properties": {"message": {"type": "string"}}}}
    return {
        name: {
            "id": api_id[:4] + name[:2].lower(),
            "name": name,
            "description": f"This is a default {name.lower()} schema model",
            "schema": imported({"title": f"{name} Schema", "type": "object"} | shape, api_id),
            "contentType": "application/json",
        }
        for name, shape in shapes.items()
    }


def checked_policy(text: str) -> str:
    if not policies.is_policy(text):
        raise bad_request("Invalid policy document. Please check the policy syntax.")
    policies.refuse_unmodelled_conditions(text, also_modelled=("aws:currenttime", *VPC_KEYS))
    return text


def checked_tags(tags: dict[str, str] | None) -> dict[str, str]:
    for key, value in (tags or {}).items():
        if key.startswith("aws:") or not 0 < len(key) <= 128 or len(value) > 256:
            raise bad_request(f"Invalid tag: {key}")
    return dict(tags or {})


def _endpoint_type(configuration: Json) -> str:
    types = configuration.get("types", ["EDGE"])
    if not types:
        raise bad_request("REGIONAL Configuration and EDGE Configuration cannot be both DISABLED.")
    if len(types) > 1:
        raise bad_request("Cannot create an api with multiple Endpoint Types.")
    is_private = types[0] == "PRIVATE"
    if not is_private and (
        types[0] not in ("EDGE", "REGIONAL") or configuration.get("vpcEndpointIds")
    ):
        raise NotModelledError(f"the endpoint configuration {configuration} of a REST API")
    usual = "dualstack" if is_private else "ipv4"
    if (addresses := configuration.get("ipAddressType", usual)) != usual:
        raise NotModelledError(f"the IP address type {addresses} of a REST API")
    return str(types[0])
