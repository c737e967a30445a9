"""Log groups, and reading their events."""

import re
import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...runtime.clock import to_millis
from ...runtime.errors import AwsError, NotModelledError
from ...runtime.interfaces import LogStream
from ...runtime.paging import page
from ...runtime.service import Api, Call, Json, operation
from ...shared.tagging import given_tags

if TYPE_CHECKING:
    from .service import Cloud


_PAGING = ("nextToken", "limit", "nextToken")
_RANGE = ("startTime", "endTime")


class LogApi(Api):
    cloud: "Cloud"

    @operation("tags")
    def create_log_group(self, call: Call, log_group_name: str) -> Json:
        arn = self._authorised(call, log_group_name)
        if not re.fullmatch(r"(?!aws/)[.\-_/#A-Za-z0-9]+", log_group_name):
            raise AwsError(
                "InvalidParameterException",
                "A log group's name has only letters, digits and _-/.#, and cannot start with aws/",
            )
        if arn in self.cloud.logs.groups:
            raise AwsError(
                "ResourceAlreadyExistsException", "The specified log group already exists"
            )
        self.cloud.logs.tags[arn] = given_tags(self.cloud, call, arn)
        self.cloud.logs.groups[arn] = {}
        return {}

    @operation()
    def delete_log_group(self, call: Call, log_group_name: str) -> Json:
        self._streams(call, log_group_name)
        arn = self._authorised(call, log_group_name)
        del self.cloud.logs.groups[arn]
        self.cloud.logs.tags.pop(arn, None)
        return {}

    @operation(*_PAGING)
    def describe_log_groups(self, call: Call, log_group_name_prefix: str = "") -> Json:
        prefix = self._authorised(call, log_group_name_prefix)
        groups = [
            {"logGroupName": arn.partition(":log-group:")[2], "arn": f"{arn}:*", "logGroupArn": arn}
            for arn in sorted(self.cloud.logs.groups)
            if arn.startswith(prefix)
        ]
        return page("logGroups", groups, call, _PAGING)

    @operation(*_PAGING)
    def describe_log_streams(
        self,
        call: Call,
        log_group_name: str,
        order_by: str = "LogStreamName",
        descending: bool = False,
    ) -> Json:
        streams: list[Json] = [
            {
                "logStreamName": name,
                "firstEventTimestamp": to_millis(lines[0][0]),
                "lastEventTimestamp": to_millis(lines[-1][0]),
            }
            for name, lines in self._streams(call, log_group_name).items()
        ]
        key = "logStreamName" if order_by == "LogStreamName" else "lastEventTimestamp"
        streams.sort(key=lambda stream: stream[key], reverse=descending)
        return page("logStreams", streams, call, _PAGING)

    @operation(*_RANGE)
    def get_log_events(
        self,
        call: Call,
        log_group_name: str,
        log_stream_name: str,
        next_token: str | None = None,
        limit: int = 10_000,
        start_from_head: bool = False,
    ) -> Json:
        streams = self._streams(call, log_group_name)
        if log_stream_name not in streams:
            raise AwsError("ResourceNotFoundException", "The specified log stream does not exist.")
        events = [  # FilterLogEvents includes its endTime, and this call does not
            event
            for event in _events(call, streams[log_stream_name])
            if event["timestamp"] != call.params.get("endTime")
        ]
        token = re.fullmatch(
            r"([fb])/(\d+)", next_token or ("f/0" if start_from_head else f"b/{len(events)}")
        )
        if token is None:
            raise AwsError("InvalidParameterException", "The specified nextToken is invalid.")
        place = int(token[2])
        start, end = (
            (place, min(place + limit, len(events)))
            if token[1] == "f"
            else (max(0, place - limit), place)
        )
        return {
            "events": events[start:end],
            "nextForwardToken": f"f/{end}",
            "nextBackwardToken": f"b/{start}",
        }

    @operation(*_RANGE, *_PAGING)
    def filter_log_events(
        self,
        call: Call,
        log_group_name: str,
        log_stream_names: Sequence[str] = (),
        filter_pattern: str = "",
    ) -> Json:
        terms = _terms(filter_pattern)
        events = [
            {"logStreamName": name} | event
            for name, lines in self._streams(call, log_group_name).items()
            if not log_stream_names or name in log_stream_names
            for event in _events(call, lines)
            if all(term in event["message"] for term in terms)
        ]
        events.sort(key=lambda event: event["timestamp"])
        return page("events", events, call, _PAGING)

    def _authorised(self, call: Call, name: str) -> str:
        arn = call.arn(f"log-group:{name}")
        self.cloud.access.require(call.caller, f"logs:{call.operation}", f"{arn}:log-stream:")
        return arn

    def _streams(self, call: Call, name: str) -> dict[str, LogStream]:
        streams = self.cloud.logs.groups.get(self._authorised(call, name))
        if streams is None:
            raise AwsError("ResourceNotFoundException", "The specified log group does not exist.")
        return streams


def _events(call: Call, lines: LogStream) -> list[Json]:
    start, end = call.params.get("startTime", 0), call.params.get("endTime", float("inf"))
    stamped = ((to_millis(at), line) for at, line in lines)
    return [
        {"timestamp": t, "message": line, "ingestionTime": t}
        for t, line in stamped
        if start <= t <= end
    ]


def _terms(pattern: str) -> list[str]:
    if not re.fullmatch(r'\s*((\w[\w.:-]*|"[^"\\]*")(\s+|$))*', pattern):
        raise NotModelledError(f"the filter pattern {pattern!r} (only words and quoted phrases)")
    return shlex.split(pattern)
