"""HTTP APIs themselves.

Source: apigatewayv2's CreateApi and ExportApi.
"""

import io
import json

from botocore.response import StreamingBody

from ....runtime.service import Call, Json, operation, with_status
from ..errors import bad_request
from ..ids import API_ID_LENGTH
from ..management import refuse_unless_default
from ..openapi import ANY_METHOD, INTEGRATION
from ..rest_api_api import checked_tags
from .management import PAGING, HttpManagementApi, found, items
from .model import ROUTE_SELECTION, HttpApi


class HttpApiApi(HttpManagementApi):
    @operation("ProtocolType", "RouteSelectionExpression", "DisableExecuteApiEndpoint")
    def create_api(
        self,
        call: Call,
        name: str,
        description: str | None = None,
        tags: dict[str, str] | None = None,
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
        labels, service = checked_tags(tags), self.cloud.apigateway
        place = (call.caller.account, call.region, self.cloud.clock.now)
        api = HttpApi(service.ids.new(API_ID_LENGTH), name, *place, description, labels)
        service.http_apis[api.id] = api
        return with_status(201, api.describe())

    @operation("ApiId")
    def get_api(self, call: Call) -> Json:
        return self._api(call).describe()

    @operation(*PAGING)
    def get_apis(self, call: Call) -> Json:
        return items((api.describe() for api in self._visible(call).values()), call)

    @operation("ApiId")
    def delete_api(self, call: Call) -> Json:
        api = self.cloud.apigateway.http_apis.pop(self._api(call).id)
        api.stages.clear()  # a request that is already scheduled must find nothing
        return with_status(204, {})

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
                for verb, method in resource.methods.items()
            }
            for resource in (stage.deployment.resources if stage else api.resources())
        }
        data = json.dumps(
            {"openapi": "3.0.1", "info": {"title": api.name}, "paths": paths}
        ).encode()
        return {"body": StreamingBody(io.BytesIO(data), len(data))}
