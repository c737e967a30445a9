"""Putting events, and trying a pattern on one.

Source: PutEvents, TestEventPattern, and the User Guide's "Calculating PutEvents event entry size".
"""

from typing import TYPE_CHECKING

from ...runtime import trace
from ...runtime.cause import Cause
from ...runtime.clock import seconds_of
from ...runtime.origin import origin_of_call
from ...runtime.service import Api, Call, Json, operation
from ...shared.json_text import json_object
from ...shared.patterns import misses
from ...shared.patterns.event_pattern import parsed
from .causes import EntryFailed, NoSuchBus
from .errors import invalid
from .model import DEFAULT_BUS, Event
from .routing import route

if TYPE_CHECKING:
    from .service import Cloud

MAX_REQUEST_BYTES = 1_048_576
_TIME_BYTES = 14
_REQUIRED = ("Source", "DetailType", "Detail")
# The API reference also lists `resources`, but recordings show AWS doing without it.
_ENVELOPE = ("id", "account", "source", "time", "region", "detail-type")


class EventApi(Api):
    cloud: "Cloud"

    @operation()
    def put_events(self, call: Call, entries: list[Json]) -> Json:
        if sum(map(_size, entries)) >= MAX_REQUEST_BYTES:
            raise invalid("Total size of the entries in the request is over the limit.")
        names = [entry.get("EventBusName", DEFAULT_BUS) for entry in entries]
        buses = [self.cloud.eventbridge.arn_named(call, name) for name in names]
        for arn in buses:
            self.cloud.access.require(call.caller, "events:PutEvents", arn)
        results = [self._put(entry, arn) for entry, arn in zip(entries, buses, strict=True)]
        return {"FailedEntryCount": sum("ErrorCode" in r for r in results), "Entries": results}

    @operation()
    def test_event_pattern(self, call: Call, event_pattern: str, event: str) -> Json:
        self.cloud.access.require(call.caller, "events:TestEventPattern", "*")
        pattern, fields = parsed(event_pattern), json_object(event)
        if fields is None or any(name not in fields for name in _ENVELOPE):
            raise invalid("Parameter Event is not valid.")
        return {"Result": not misses(pattern, fields)}

    def _put(self, entry: Json, arn: str) -> Json:
        cloud, now = self.cloud, self.cloud.clock.now
        for name in _REQUIRED:
            if not entry.get(name):
                reason = f"Parameter {name} is not valid. Reason: {name} is a required argument."
                return self._fail(entry, arn, "InvalidArgument", reason)
        if (detail := json_object(entry["Detail"])) is None:
            return self._fail(entry, arn, "MalformedDetail", "Detail is malformed.")
        if entry["Source"].startswith("aws."):
            code = "NotAuthorizedForSourceException"
            return self._fail(entry, arn, code, "Not authorized for the source.")
        time = seconds_of(entry["Time"]) if "Time" in entry else now
        about = (entry["Source"], entry["DetailType"], detail, entry.get("Resources", ()))
        event = Event.on(arn, cloud.ids.uuid(), *about, time)
        if bus := cloud.eventbridge.find(arn):
            route(cloud, bus, event, origin_of_call())
        else:
            self._drop(event.id, arn, event.text, NoSuchBus(arn))
        return {"EventId": event.id}

    def _fail(self, entry: Json, arn: str, code: str, message: str) -> Json:
        self._drop(self.cloud.ids.uuid(), arn, entry.get("Detail", ""), EntryFailed(code, message))
        return {"ErrorCode": code, "ErrorMessage": message}

    def _drop(self, track: str, arn: str, body: str, because: Cause) -> None:
        now = self.cloud.clock.now
        self.cloud.record(origin_of_call().sent(now, track, arn, body))
        self.cloud.record(trace.Dropped.of(now, track, arn, because))


def _size(entry: Json) -> int:
    texts = [*(entry.get(name, "") for name in _REQUIRED), *entry.get("Resources", ())]
    return sum(len(text.encode()) for text in texts) + _TIME_BYTES * ("Time" in entry)
