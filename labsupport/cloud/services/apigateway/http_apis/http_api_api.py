"""HTTP APIs themselves.

Source: apigatewayv2's CreateApi and ExportApi.
"""

import io
import json
import re
from dataclasses import replace

from botocore.response import StreamingBody

from ....runtime.errors import AwsError, NotModelledError
from ....runtime.service import Call, Json, operation, perform, present, with_status
from ....shared.tagging import remove_tags
from ..errors import bad_request
from ..ids import API_ID_LENGTH
from ..management import refuse_unless_default
from ..openapi import ANY_METHOD, INTEGRATION
from ..rest_api_api import checked_tags
from . import cors
from .functions import function_at
from .management import PAGING, HttpManagementApi, found, items
from .model import DEFAULT, ROUTE_SELECTION, HttpApi

_TAGGABLE = re.compile(r"arn:aws:apigateway:([a-z0-9-]+)::/apis/(\w+)(?:/stages/([\w$-]+))?")


class HttpApiApi(HttpManagementApi):
    @operation("ProtocolType", "RouteSelectionExpression", "DisableExecuteApiEndpoint", "Version")
    def create_api(
        self,
        call: Call,
        name: str,
        description: str | None = None,
        tags: dict[str, str] | None = None,
        target: str | None = None,
        route_key: str = DEFAULT,
        credentials_arn: str | None = None,
        cors_configuration: Json | None = None,
    ) -> Json:
        self._visible(call)
        refuse_unless_default(
            call,
            ProtocolType="HTTP",
            RouteSelectionExpression=ROUTE_SELECTION,
            DisableExecuteApiEndpoint=False,
        )
        if not name:
            raise bad_request("Name cannot be an empty string")
        if target is not None and function_at(target) is None:
            raise NotModelledError("an HTTP API whose Target is not a function")
        labels, service = checked_tags(tags), self.cloud.apigateway
        place = (call.caller.account, call.region, self.cloud.clock.now)
        api = HttpApi(service.ids.new(API_ID_LENGTH), name, *place, description, labels)
        api.cors = cors.checked(cors_configuration)
        service.http_apis[api.id] = api
        if target is not None:
            try:
                self._quick_create(call, api.id, target, route_key, credentials_arn)
            except AwsError:
                del service.http_apis[api.id]
                raise
        return with_status(201, api.describe())

    def _quick_create(
        self, call: Call, api_id: str, function: str, route: str, role: str | None
    ) -> None:
        """An integration, a route to it, and a stage that deploys itself. It adds no permission."""

        def create(part: str, **params: object) -> Json:
            method = self.cloud.apigateway.operations(call.service)[f"create_{part}"]
            return perform(method, replace(call, params=present(ApiId=api_id, **params)))

        made = create(
            "integration",
            IntegrationType="AWS_PROXY",
            IntegrationUri=function,
            PayloadFormatVersion="2.0",
            CredentialsArn=role,
        )
        create("route", RouteKey=route, Target=f"integrations/{made['IntegrationId']}")
        create("stage", StageName=DEFAULT, AutoDeploy=True)

    @operation("ApiId")
    def get_api(self, call: Call) -> Json:
        return self._api(call).describe()

    @operation("ApiId")
    def update_api(
        self,
        call: Call,
        name: str | None = None,
        description: str | None = None,
        cors_configuration: Json | None = None,
    ) -> Json:
        api = self._api(call)
        api.cors = cors.checked(cors_configuration) or api.cors
        api.name, api.description = name or api.name, description or api.description
        return api.describe()

    @operation(*PAGING)
    def get_apis(self, call: Call) -> Json:
        return items((api.describe() for api in self._visible(call).values()), call)

    @operation("ApiId")
    def delete_api(self, call: Call) -> Json:
        api = self.cloud.apigateway.http_apis.pop(self._api(call).id)
        api.stages.clear()  # a request that is already scheduled must find nothing
        return with_status(204, {})

    @operation("ResourceArn")
    def tag_resource(self, call: Call, tags: dict[str, str] | None = None) -> Json:
        self._tags(call).update(checked_tags(tags))
        return with_status(201, {})

    @operation("ResourceArn")
    def untag_resource(self, call: Call, tag_keys: list[str]) -> Json:
        remove_tags(self._tags(call), tag_keys)
        return with_status(204, {})

    @operation("ResourceArn")
    def get_tags(self, call: Call) -> Json:
        return {"Tags": dict(self._tags(call))}

    def _tags(self, call: Call) -> dict[str, str]:
        match = _TAGGABLE.fullmatch(call.params["ResourceArn"])
        if match is None or match[1] != call.region:
            raise bad_request("Invalid ARN specified in the request")
        api = found(self._visible(call), "API", match[2])
        return found(api.stages, "stage", match[3]).tags if match[3] else api.tags

    @operation("ApiId", "OutputType", "Specification", "IncludeExtensions")
    def export_api(self, call: Call, stage_name: str | None = None) -> Json:
        """What a stage serves, or without one, the API as it is now."""
        api = self._api(call)
        refuse_unless_default(
            call, OutputType="JSON", Specification="OAS30", IncludeExtensions=True
        )
        stage = found(api.stages, "stage", stage_name) if stage_name else None
        paths = {
            resource.path: {
                ANY_METHOD if verb == "ANY" else verb.lower(): {INTEGRATION: method.integration}
                | _security(method.settings.get("authorizer"))
                for verb, method in resource.methods.items()
            }
            for resource in (stage.deployment.resources if stage else api.resources())
        }
        data = json.dumps(
            {"openapi": "3.0.1", "info": {"title": api.name}, "paths": paths}
        ).encode()
        return {"body": StreamingBody(io.BytesIO(data), len(data))}


def _security(authorizer: Json | None) -> Json:
    return {"security": [{authorizer["Name"]: []}]} if authorizer else {}
