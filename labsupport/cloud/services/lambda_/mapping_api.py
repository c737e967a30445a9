"""Event source mappings for SQS: their settings and refusals.

Source: CreateEventSourceMapping, and the Lambda Developer Guide's "Creating and configuring an
Amazon SQS event source mapping".
"""

import copy
from typing import TYPE_CHECKING

from ...runtime.arns import name_of, parse
from ...runtime.errors import NotModelledError
from ...runtime.paging import page
from ...runtime.service import Api, Call, Json, operation, with_status
from .errors import check_pattern, conflict, invalid, not_found
from .function import PAGING, Target
from .poller import POLLING_ACTIONS, Poller

if TYPE_CHECKING:
    from .service import Cloud

MAX_BATCH_WITHOUT_WINDOW = 10

_SETTINGS = (
    "BatchSize",
    "MaximumBatchingWindowInSeconds",
    "FunctionResponseTypes",
    "ScalingConfig",
)
_DEFAULTS: Json = {
    "BatchSize": 10,
    "MaximumBatchingWindowInSeconds": 0,
    "FunctionResponseTypes": [],
}
_FOR_STREAMS_ONLY = (
    "DestinationConfig",
    "MaximumRetryAttempts",
    "MaximumRecordAgeInSeconds",
    "BisectBatchOnFunctionError",
    "ParallelizationFactor",
    "StartingPosition",
)


class MappingApi(Api):
    cloud: "Cloud"

    @operation("FunctionName", *_SETTINGS, *_FOR_STREAMS_ONLY)
    def create_event_source_mapping(
        self, call: Call, event_source_arn: str = "", enabled: bool = True
    ) -> Json:
        self._authorise(call)
        check_pattern(call, "EventSourceArn")
        service = parse(event_source_arn).service
        if service in ("kinesis", "dynamodb", "kafka", "mq", "rds"):
            raise NotModelledError(f"event source mappings for {service}")
        if service != "sqs":
            raise invalid("Unrecognized event source.")
        uuid = self.cloud.ids.for_resource()
        identity = {
            "UUID": uuid,
            "EventSourceArn": event_source_arn,
            "EventSourceMappingArn": call.arn(f"event-source-mapping:{uuid}"),
            "StateTransitionReason": "USER_INITIATED",
        }
        settings = self._checked(call, _DEFAULTS | identity, enabled)
        self.cloud.lambda_.pollers[uuid] = Poller(self.cloud, settings)
        return _accepted(settings, "Creating" if enabled else "Disabled")

    @operation("FunctionName", *_SETTINGS, *_FOR_STREAMS_ONLY)
    def update_event_source_mapping(
        self, call: Call, uuid: str, enabled: bool | None = None
    ) -> Json:
        poller = self._poller(call, uuid)
        was_enabled = poller.settings["State"] == "Enabled"
        enabled = was_enabled if enabled is None else enabled
        poller.configure(self._checked(call, poller.settings, enabled))
        switching = "Enabling" if enabled else "Disabling"
        return _accepted(poller.settings, "Updating" if enabled == was_enabled else switching)

    @operation()
    def get_event_source_mapping(self, call: Call, uuid: str) -> Json:
        return copy.deepcopy(self._poller(call, uuid).settings)

    @operation()
    def delete_event_source_mapping(self, call: Call, uuid: str) -> Json:
        poller = self._poller(call, uuid)
        poller.configure(poller.settings | {"State": "Deleting"})
        del self.cloud.lambda_.pollers[uuid]
        return _accepted(poller.settings, "Deleting")

    @operation("FunctionName", *PAGING)
    def list_event_source_mappings(self, call: Call, event_source_arn: str | None = None) -> Json:
        self._authorise(call)
        service = self.cloud.lambda_
        function = service.arn_named_by(call) if "FunctionName" in call.params else None
        chosen = [
            copy.deepcopy(poller.settings)
            for poller in service.pollers.values()
            if poller.settings["EventSourceMappingArn"].startswith(call.arn(""))
            and function in (None, poller.settings["FunctionArn"])
            and event_source_arn in (None, poller.settings["EventSourceArn"])
        ]
        return page("EventSourceMappings", chosen, call, PAGING)

    def _authorise(self, call: Call) -> None:
        self.cloud.access.require(call.caller, f"lambda:{call.operation}", "*")

    def _poller(self, call: Call, uuid: str) -> Poller:
        self._authorise(call)
        if uuid not in self.cloud.lambda_.pollers:
            raise not_found("The resource you requested does not exist.")
        return self.cloud.lambda_.pollers[uuid]

    def _checked(self, call: Call, kept: Json, enabled: bool) -> Json:
        for name in _FOR_STREAMS_ONLY:
            if name in call.params:
                raise invalid(f"Unsupported {name} parameter for given event source mapping type.")
        settings = kept | copy.deepcopy({n: call.params[n] for n in _SETTINGS if n in call.params})
        settings |= {"State": "Enabled" if enabled else "Disabled", "LastModified": self.cloud.now}
        if not settings.get("ScalingConfig"):
            settings.pop("ScalingConfig", None)
        if "FunctionName" in call.params:
            settings["FunctionArn"] = self.cloud.lambda_.arn_named_by(call)
        if self.cloud.validating:
            target = self.cloud.lambda_.find(settings["FunctionArn"])
            if target is None:
                raise invalid("Function does not exist")
            _check_batching(settings)
            self._check_queue(settings["EventSourceArn"], target)
            self._check_unique(settings)
        return settings

    def _check_queue(self, arn: str, target: Target) -> None:
        if parse(arn).region != parse(target.arn).region:
            raise invalid("Event source region must match Lambda region")
        queue = self.cloud.sqs.source(arn)
        if queue is None:
            raise invalid(
                "Error occurred while ReceiveMessage. SQS Error Code: "
                "AWS.SimpleQueueService.NonExistentQueue. SQS Error Message: The specified queue "
                "does not exist."
            )
        for action in POLLING_ACTIONS:
            decision = self.cloud.access.decide(target.role, f"sqs:{action}", arn, queue.policy)
            if not decision.allowed:
                raise invalid(
                    f"The function execution role does not have permissions to call {action} on SQS"
                )
        # Checked only here: a later change to the queue or the function gets through.
        if queue.visibility < target.version.timeout:
            raise invalid(
                f"Queue visibility timeout: {queue.visibility} seconds is less than "
                f"Function timeout: {target.version.timeout} seconds"
            )

    def _check_unique(self, settings: Json) -> None:
        queue, function = settings["EventSourceArn"], settings["FunctionArn"]
        for uuid, poller in self.cloud.lambda_.pollers.items():
            ends = poller.settings["EventSourceArn"], poller.settings["FunctionArn"]
            if ends == (queue, function) and uuid != settings["UUID"]:
                raise conflict(
                    f'An event source mapping with SQS arn (" {queue} ") and function '
                    f'(" {name_of(function)} ") already exists. Please update or delete the '
                    f"existing mapping with UUID {uuid}"
                )


def _check_batching(settings: Json) -> None:
    size, window = settings["BatchSize"], settings["MaximumBatchingWindowInSeconds"]
    if settings["EventSourceArn"].endswith(".fifo"):
        if window:
            raise invalid("Batching window is not supported for FIFO queues")
        if size > MAX_BATCH_WITHOUT_WINDOW:
            raise invalid("Maximum batch size for FIFO queues is 10")
    elif size > MAX_BATCH_WITHOUT_WINDOW and not window:
        raise invalid(
            "Maximum batch window in seconds must be greater than 0 if maximum batch size is "
            "greater than 10"
        )


def _accepted(settings: Json, state: str) -> Json:
    return with_status(202, copy.deepcopy(settings) | {"State": state})
