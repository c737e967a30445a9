"""Whether anybody is waiting for a call that no trail logs.

Only then does the trace keep it. Otherwise every call in every account would be a lost message.
"""

from functools import lru_cache
from typing import TYPE_CHECKING

from ...shared.patterns import Field
from ...shared.patterns.event_pattern import parsed
from .activity import Activity

if TYPE_CHECKING:
    from .service import Cloud

_RECORD_FIELDS = ("eventName", "eventSource", "userIdentity", "requestParameters", "errorCode")


def is_awaited(cloud: "Cloud", activity: Activity) -> bool:
    """A change, by any rule about API calls; a read or a data event, by a rule that names it."""
    is_change = activity.is_management and not activity.read_only
    for pattern in cloud.eventbridge.patterns():
        if _is_about_calls(pattern) if is_change else _names(pattern, activity.name):
            return True
    return False


@lru_cache(maxsize=1024)
def _is_about_calls(pattern: str) -> bool:
    return any(map(_asks_for_calls, parsed(pattern)))


def _asks_for_calls(fields: tuple[Field, ...]) -> bool:
    written = {field.path: field.written for field in fields}
    if any(step in _RECORD_FIELDS for path in written for step in path.split(".")):
        return True
    if "detail-type" in written:
        return "cloudtrail" in written["detail-type"].lower()
    source = written.get("source", "")
    return '"aws.' in source and "aws.s3" not in source  # S3 sends events of its own


@lru_cache(maxsize=4096)
def _names(pattern: str, event_name: str) -> bool:
    return any(
        condition.operator not in ("anything-but", "exists") and condition.accepts(event_name)
        for fields in parsed(pattern)
        for field in fields
        if field.path.endswith("eventName")
        for condition in field.conditions
    )
