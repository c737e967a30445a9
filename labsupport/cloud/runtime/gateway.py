"""Every AWS call arrives here, and goes to one of our services, to moto, or is refused by name."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from botocore import xform_name

from ..services.cloudtrail import bucket_policy
from . import constraints, trace
from .errors import AwsError, NotModelledError
from .ids import Ids
from .moto_services import MotoServices
from .service import Api, Call, Json, perform
from .tasks import current_task

if TYPE_CHECKING:
    from ..cloud import Cloud

# Without it a handler that only calls AWS would never reach its timeout.
HANDLER_CALL_SECONDS = 0.01

_VALIDATION_CODES = {
    "kinesis": "ValidationException",
    "firehose": "ValidationException",
    "lambda": "ValidationException",
    "cloudwatch": "ValidationError",
    "logs": "InvalidParameterException",
    "events": "ValidationException",
    "stepfunctions": "ValidationException",
}


class Gateway:
    def __init__(self, cloud: "Cloud", apis: dict[str, list[Api]]) -> None:
        self._cloud = cloud
        self._moto = MotoServices(cloud)
        self._request_ids = Ids(f"requests-{cloud.seed}")  # apart, so looking changes no trace
        self.regions: set[str] = set()
        """Where calls have been made."""
        self.operations: dict[str, dict[str, Callable[..., Json]]] = {
            service: {name: method for api in groups for name, method in api.operations().items()}
            for service, groups in apis.items()
        }

    def answer(self, call: Call) -> Json:
        """The response as botocore would have parsed it, errors included."""
        task = current_task()
        if task is None:
            self._cloud.limits.note_outside_call(call)
            return self._respond(call)
        task.inside_cloud = True
        try:
            self._cloud.clock.wait(HANDLER_CALL_SECONDS)
            return self._cloud.interference.around(task.invocation, call, self._respond)
        finally:
            self._cloud.engine.turns += 1
            task.inside_cloud = False

    def note_refusal(self, error: NotModelledError) -> None:
        """A handler may swallow the exception, so the trace keeps it too."""
        self._cloud.record(trace.Refused(self._cloud.clock.now, error.what))

    def _respond(self, call: Call) -> Json:
        note_for_cloudtrail = self._cloud.cloudtrail.watch(call)
        try:
            response = self._route(call)
        except AwsError as error:
            response = error.response()
        except NotModelledError as error:
            self.note_refusal(error)
            raise error.with_traceback(None) from None
        metadata = response.setdefault("ResponseMetadata", {"HTTPStatusCode": 200})
        metadata.setdefault("HTTPHeaders", {})
        metadata.setdefault("RequestId", self._request_ids.uuid())
        if note_for_cloudtrail:
            note_for_cloudtrail(response)
        return response

    def _route(self, call: Call) -> Json:
        if call.region != "aws-global":
            self.regions.add(call.region)
        if (call.service, call.operation) == ("s3", "PutBucketPolicy"):
            return bucket_policy.put(self._cloud, call)
        if call.service not in self.operations:
            return self._moto.answer(call)
        method = self.operations[call.service].get(xform_name(call.operation))
        if method is None:
            raise NotModelledError(f"{call.service} {call.operation}")
        if call.service in _VALIDATION_CODES and call.shape is not None:
            constraints.enforce(call.params, call.shape, _VALIDATION_CODES[call.service])
        return perform(method, call)
