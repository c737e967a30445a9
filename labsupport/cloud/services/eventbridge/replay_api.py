"""Replays: an archive's events, sent to their bus again, a minute's worth at a time.

Source: StartReplay, and the User Guide's "Archiving and replaying events".
"""

import copy
from itertools import groupby
from typing import TYPE_CHECKING

from ...runtime.arns import name_of, parse
from ...runtime.clock import seconds_of, to_datetime
from ...runtime.errors import AwsError
from ...runtime.origin import Origin
from ...runtime.paging import page
from ...runtime.service import Api, Call, Json, operation, present
from .errors import PAGING, already_exists, check_spelling, invalid_parameter, not_found, too_many
from .model import Bus, Event
from .routing import route

if TYPE_CHECKING:
    from .service import Cloud

MAX_ACTIVE = 10
STARTING_SECONDS = 5
STEP_SECONDS = 1
_ACTIVE = ("STARTING", "RUNNING")
_DETAILS = ("ReplayArn", "Description", "Destination")


class _Replay:
    def __init__(self, cloud: "Cloud", bus: Bus, events: list[Event], described: Json) -> None:
        self.described = described
        self._cloud = cloud
        self._bus = bus
        in_order = sorted(events, key=lambda event: event.time)
        self._minutes = (list(group) for _, group in groupby(in_order, lambda e: e.time // 60))
        cloud.clock.after(STARTING_SECONDS, self._step)

    def _step(self) -> None:
        cloud, described = self._cloud, self.described
        cancelled = described["State"] == "CANCELLING"
        if cancelled or not (events := next(self._minutes, None)):
            described["State"] = "CANCELLED" if cancelled else "COMPLETED"
            described["ReplayEndTime"] = cloud.now
            return
        described |= {"State": "RUNNING", "EventLastReplayedTime": to_datetime(events[-1].time)}
        # Within a minute AWS promises no order.
        for event in sorted(events, key=lambda _: cloud.faults.lag()):
            marks = {"id": cloud.ids.uuid(), "replay-name": described["ReplayName"]}
            again, only = Event(event.fields | marks, event.time), described["Destination"]
            route(cloud, self._bus, again, Origin("replay", event.id), only.get("FilterArns", ()))
        cloud.clock.after(STEP_SECONDS, self._step)


class ReplayApi(Api):
    cloud: "Cloud"

    def __init__(self, cloud: "Cloud") -> None:
        super().__init__(cloud)
        self._replays: dict[str, _Replay] = {}

    @operation("Description", "EventStartTime", "EventEndTime")
    def start_replay(
        self, call: Call, replay_name: str, event_source_arn: str, destination: Json
    ) -> Json:
        check_spelling(replay_name, call.shape.members["ReplayName"], "replayName")
        cloud, arn = self.cloud, self._authorised(call, replay_name)
        start, end = (seconds_of(call.params[f"Event{edge}Time"]) for edge in ("Start", "End"))
        if start >= end:
            raise invalid_parameter("EventEndTime", "EventStartTime must be before EventEndTime")
        archive = cloud.eventbridge.archives.get(event_source_arn)
        if archive is None or parse(archive.arn)[:3] != parse(arn)[:3]:
            reason = f"Archive {name_of(event_source_arn)} does not exist"
            raise invalid_parameter("EventSourceArn", reason)
        bus = cloud.eventbridge.bus(destination["Arn"])
        if bus.arn != archive.bus_arn:
            raise invalid_parameter("Destination.Arn", "Cross event bus replay is not permitted")
        for rule in destination.get("FilterArns", ()):
            if all(known.arn != rule for known in bus.rules.values()):
                raise not_found(f"Rule {name_of(rule)}", f" on EventBus {bus.name}")
        if arn in self._replays:
            raise already_exists(f"Replay {replay_name}")
        if sum(found["State"] in _ACTIVE for found in self._local(call)) >= MAX_ACTIVE:
            raise too_many()
        receipt = {"ReplayArn": arn, "State": "STARTING", "ReplayStartTime": cloud.now}
        described = receipt | present(
            ReplayName=replay_name,
            Description=call.params.get("Description"),
            EventSourceArn=archive.arn,
            Destination=copy.deepcopy(destination),
            EventStartTime=to_datetime(start),
            EventEndTime=to_datetime(end),
        )
        events = [event for event in archive.events(cloud.clock.now) if start <= event.time <= end]
        self._replays[arn] = _Replay(cloud, bus, events, described)
        return receipt

    @operation()
    def describe_replay(self, call: Call, replay_name: str) -> Json:
        return copy.deepcopy(self._described(call, replay_name))

    @operation(*PAGING)
    def list_replays(
        self,
        call: Call,
        name_prefix: str = "",
        state: str | None = None,
        event_source_arn: str | None = None,
    ) -> Json:
        self.cloud.access.require(call.caller, "events:ListReplays", "*")
        found = [
            {name: value for name, value in replay.items() if name not in _DETAILS}
            for replay in self._local(call)
            if replay["ReplayName"].startswith(name_prefix)
            and state in (None, replay["State"])
            and event_source_arn in (None, replay["EventSourceArn"])
        ]
        return page("Replays", found, call, PAGING)

    @operation()
    def cancel_replay(self, call: Call, replay_name: str) -> Json:
        described = self._described(call, replay_name)
        if described["State"] not in _ACTIVE:
            raise AwsError(
                "IllegalStatusException",
                f"Replay {replay_name} is not in a valid state for this operation.",
            )
        described["State"] = "CANCELLING"
        return {"ReplayArn": described["ReplayArn"], "State": "CANCELLING"}

    def _authorised(self, call: Call, name: str) -> str:
        arn = call.arn(f"replay/{name}")
        self.cloud.access.require(call.caller, f"events:{call.operation}", arn)
        return arn

    def _described(self, call: Call, name: str) -> Json:
        if replay := self._replays.get(self._authorised(call, name)):
            return replay.described
        raise not_found(f"Replay {name}")

    def _local(self, call: Call) -> list[Json]:
        prefix = call.arn("replay/")
        return [self._replays[a].described for a in sorted(self._replays) if a.startswith(prefix)]
