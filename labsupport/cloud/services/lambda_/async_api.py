"""A function's settings for asynchronous invocation.

Source: PutFunctionEventInvokeConfig.
"""

import copy
from typing import TYPE_CHECKING

from ...runtime.paging import page
from ...runtime.service import Api, Call, Json, operation, with_status
from . import destinations
from .errors import check_pattern, invalid, not_found
from .function import LATEST, PAGING, Target, qualified

if TYPE_CHECKING:
    from .service import Cloud

_NAME = ("FunctionName", "Qualifier")
_SETTINGS = ("MaximumRetryAttempts", "MaximumEventAgeInSeconds", "DestinationConfig")


class AsyncSettingsApi(Api):
    cloud: "Cloud"

    @operation(*_NAME, *_SETTINGS)
    def put_function_event_invoke_config(self, call: Call) -> Json:
        """Replaces every setting: what the call leaves out goes back to its default."""
        return self._save(call, self._target(call), {})

    @operation(*_NAME, *_SETTINGS)
    def update_function_event_invoke_config(self, call: Call) -> Json:
        self._target(call)
        target = self._configured(call)
        return self._save(call, target, target.async_settings)

    @operation(*_NAME)
    def get_function_event_invoke_config(self, call: Call) -> Json:
        return copy.deepcopy(self._configured(call).async_settings)

    @operation(*_NAME)
    def delete_function_event_invoke_config(self, call: Call) -> Json:
        target = self._configured(call)
        del target.function.async_settings[target.qualifier or LATEST]
        return with_status(204, {})

    @operation("FunctionName", *PAGING)
    def list_function_event_invoke_configs(self, call: Call) -> Json:
        settings = list(self._target(call).function.async_settings.values())
        return page("FunctionEventInvokeConfigs", copy.deepcopy(settings), call, PAGING)

    def _target(self, call: Call) -> Target:
        return self.cloud.lambda_.named_by(call, not_found("The function doesn't exist."))

    def _configured(self, call: Call) -> Target:
        arn = qualified(self.cloud.lambda_.arn_named_by(call))
        missing = not_found(f"The function {arn} doesn't have an EventInvokeConfig")
        target = self.cloud.lambda_.named_by(call, missing)
        if not target.async_settings:
            raise missing
        return target

    def _save(self, call: Call, target: Target, kept: Json) -> Json:
        changes = copy.deepcopy({n: call.params[n] for n in _SETTINGS if n in call.params})
        if not changes:
            raise invalid("You must specify at least one of error handling or destination setting.")
        routes = changes.pop("DestinationConfig", {})
        for outcome, route in routes.items():
            check_pattern(call, "DestinationConfig", outcome, "Destination")
            if route.get("Destination") and self.cloud.validating:
                destinations.check_destination(self.cloud, target, outcome, route["Destination"])
        settings = kept | changes
        settings["DestinationConfig"] = (
            {"OnSuccess": {}, "OnFailure": {}} | kept.get("DestinationConfig", {}) | routes
        )
        settings |= {"FunctionArn": target.qualified_arn, "LastModified": self.cloud.now}
        target.function.async_settings[target.qualifier or LATEST] = settings
        return copy.deepcopy(settings)
