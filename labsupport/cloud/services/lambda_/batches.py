"""The event that a mapping builds from messages, and how it reads the function's answer.

Source: Lambda Developer Guide, "Handling errors for an SQS event source in Lambda".
"""

import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...runtime import trace
from ...runtime.interfaces import MAX_PAYLOAD_BYTES, Polled

_KEY = "batchItemFailures"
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
    detail: str = ""


def read_response(response: str, items: list[Polled], reports_failures: bool) -> Answer:
    """Which messages of a run that returned normally stay on the queue."""
    body = json.loads(response)
    if not reports_failures:
        if isinstance(body, dict) and body.get(_KEY):
            return Answer([], "ignored", "the mapping does not have ReportBatchItemFailures")
        return Answer([])
    if body in _EMPTY_RESPONSES:
        return Answer([])
    if not isinstance(body, dict):
        return Answer(items, "malformed", "the response is not a JSON object")
    if _KEY not in body:
        lists = [key for key, value in body.items() if isinstance(value, list) and value]
        return (
            Answer([], "misspelt", f"the key is {lists[0]!r}, not {_KEY!r}")
            if lists
            else Answer([])
        )
    failures = body[_KEY] or []
    if problem := _first_problem(failures, {item.id for item in items}):
        return Answer(items, "malformed", problem)
    listed = {failure["itemIdentifier"] for failure in failures}
    return Answer([item for item in items if item.id in listed], "partial" if listed else None)


def _first_problem(failures: Any, ids: set[str]) -> str | None:
    if not isinstance(failures, list):
        return f"{_KEY} is not a list"
    for failure in failures:
        if not isinstance(failure, dict) or "itemIdentifier" not in failure:
            shown = f"the keys {list(failure)}" if isinstance(failure, dict) else "a bare value"
            return f"an entry has {shown}, not the key 'itemIdentifier'"
        identifier = failure["itemIdentifier"]
        if not isinstance(identifier, str) or identifier not in ids:
            return f"{str(identifier)[:40]!r} is not the messageId of a record in the batch"
    return None
