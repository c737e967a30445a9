"""The event that a mapping builds from messages, and how it reads the function's answer.

Source: Lambda Developer Guide, "Handling errors for an SQS event source in Lambda".
"""

import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...runtime import trace
from ...runtime.cause import NO_CAUSE, Cause
from ...runtime.interfaces import MAX_PAYLOAD_BYTES, Polled
from . import causes
from .causes import FAILURES_KEY

_EMPTY_RESPONSES: tuple[Any, ...] = (None, "", [])


@dataclass
class Batch:
    items: list[Polled] = field(default_factory=list)
    size: int = 0

    def reserve(self, needed: int) -> bool:
        """Make room for so many bytes, unless the event would pass the payload limit."""
        if self.size and self.size + needed > MAX_PAYLOAD_BYTES:
            return False
        self.size += needed
        return True

    def event(self) -> str:
        return f'{{"Records": [{",".join(item.record for item in self.items)}]}}'


class Answer(NamedTuple):
    failed: list[Polled]
    reading: trace.Reading | None = None
    because: Cause = NO_CAUSE


def _misread(failed: list[Polled], why: causes.Misread) -> Answer:
    return Answer(failed, why.reading, why)


def read_response(response: str, items: list[Polled], reports_failures: bool) -> Answer:
    """Which messages of a run that returned normally stay on the queue."""
    body = json.loads(response)
    if not reports_failures:
        if isinstance(body, dict) and body.get(FAILURES_KEY):
            return _misread([], causes.ReportingOff())
        return Answer([])
    if body in _EMPTY_RESPONSES:
        return Answer([])
    if not isinstance(body, dict):
        return _misread(items, causes.NotAnObject())
    if FAILURES_KEY not in body:
        lists = [key for key, value in body.items() if isinstance(value, list) and value]
        return _misread([], causes.MisspeltKey(lists[0])) if lists else Answer([])
    failures = body[FAILURES_KEY] or []
    if problem := _first_problem(failures, {item.id for item in items}):
        return _misread(items, problem)
    listed = {failure["itemIdentifier"] for failure in failures}
    return Answer([item for item in items if item.id in listed], "partial" if listed else None)


def _first_problem(failures: Any, ids: set[str]) -> causes.Misread | None:
    if not isinstance(failures, list):
        return causes.NotAList()
    for failure in failures:
        if not isinstance(failure, dict) or "itemIdentifier" not in failure:
            return causes.NoIdentifier(tuple(failure) if isinstance(failure, dict) else None)
        identifier = failure["itemIdentifier"]
        if not isinstance(identifier, str) or identifier not in ids:
            return causes.UnknownIdentifier(str(identifier))
    return None
