"""AWS answers before it has finished. These wait until it has, as a careful script would."""

import re
from dataclasses import dataclass

import jmespath
from botocore.exceptions import ClientError

from ..cloud.runtime.service import Json
from .account import THROTTLED_SECONDS, Account, is_throttle
from .errors import code_of

PROPAGATION_SECONDS = 60
QUEUE_NAME_SECONDS = 60  # DeleteQueue
READY_SECONDS = 600

# What each service says of a role or a policy that IAM has not passed on to it yet.
_UNSEEN_GRANT = re.compile(
    r"cannot be assumed|does not have permissions|unable to assume|not authorized to assume"
    r"|KMS key is invalid for CreateGrant|invalid principal",
    re.IGNORECASE,
)
_BUSY = ("ResourceConflictException", "ResourceInUseException", "OperationAborted")
_UNFINISHED = re.compile(r"in progress|in use|Pending|being (created|deleted)", re.IGNORECASE)


@dataclass(frozen=True)
class _Wait:
    what: str
    describe: str
    key: str
    status: str
    """A JMESPath to a list of its states."""


_FUNCTION = _Wait(
    "function", "GetFunctionConfiguration", "FunctionName", "[State,LastUpdateStatus]"
)
_MAPPING = _Wait("mapping", "GetEventSourceMapping", "UUID", "[State]")
_TABLE = _Wait("table", "DescribeTable", "TableName", "[Table.TableStatus]")
_STREAM = _Wait("stream", "DescribeStreamSummary", "StreamName", "*.StreamStatus")
_WAITS = {
    "CreateFunction": _FUNCTION,
    "UpdateFunctionCode": _FUNCTION,
    "UpdateFunctionConfiguration": _FUNCTION,
    "CreateEventSourceMapping": _MAPPING,
    "UpdateEventSourceMapping": _MAPPING,
    "CreateTable": _TABLE,
    "UpdateTable": _TABLE,
    "CreateStream": _STREAM,
    "UpdateShardCount": _STREAM,
    "SplitShard": _STREAM,
    "MergeShards": _STREAM,
    "CreateDeliveryStream": _Wait(
        "delivery stream", "DescribeDeliveryStream", "DeliveryStreamName", "*.DeliveryStreamStatus"
    ),
}
_UNDER_WAY = {"pending", "inprogress", "creating", "updating", "enabling", "disabling"}


def wait_until_ready(
    account: Account, service: str, region: str, operation: str, known: Json
) -> None:
    """`known` is the call's parameters and its answer."""
    wait = _WAITS.get(operation)
    if wait is None or wait.key not in known:
        return

    def is_ready() -> bool:
        described = account.call(service, region, wait.describe, **{wait.key: known[wait.key]})
        states = jmespath.search(wait.status, described)
        return _UNDER_WAY.isdisjoint(str(state).lower() for state in states)

    account.wait_for(is_ready, f"the {wait.what}", READY_SECONDS)


def worth_waiting(error: ClientError, service: str, grants_are_new: bool) -> tuple[float, str]:
    """For how long the call should be tried again, if at all, and what is being waited for."""
    code = code_of(error)
    if code.endswith("QueueDeletedRecently"):
        return QUEUE_NAME_SECONDS + 10, "A queue's name is free 60 seconds after its deletion"
    if grants_are_new and _UNSEEN_GRANT.search(str(error)):
        return PROPAGATION_SECONDS, "Waiting for IAM to pass a change on"
    if code in _BUSY and _UNFINISHED.search(str(error).partition(": ")[2]):
        return PROPAGATION_SECONDS, "Waiting for an earlier change to finish"
    # A function that has no concurrency left is a lesson, and not to be hidden.
    if is_throttle(error, service) and error.operation_name != "Invoke":
        return THROTTLED_SECONDS, "AWS is throttling this account. Waiting"
    return 0, ""
