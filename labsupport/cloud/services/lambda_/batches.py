"""The event that a mapping builds from messages, and how it reads the function's answer.

Source: Lambda Developer Guide, "Handling errors for an SQS event source in Lambda".
"""

import base64
import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...runtime import trace
from ...runtime.origin import Lineage
from ...runtime.service import Json, present
from ...shared import message_attributes
from ..sqs import receipts
from ..sqs.message import Message, md5_of_body
from ..sqs.queue import Queue
from .invocation import MAX_PAYLOAD_BYTES

_KEY = "batchItemFailures"
_EMPTY_RESPONSES: tuple[Any, ...] = (None, "", [])
_METADATA_BYTES = 700


class Item(NamedTuple):
    id: str
    track: str
    handle: str
    record: str
    lineage: Lineage
    hidden_until: float


@dataclass
class Batch:
    items: list[Item] = field(default_factory=list)
    size: int = 0

    def reserve(self, message: Message) -> bool:
        """Make room for the message, unless the event would pass the payload limit."""
        needed = len(json.dumps(message.body)) + len(str(message.attributes)) + _METADATA_BYTES
        if self.size and self.size + needed > MAX_PAYLOAD_BYTES:
            return False
        self.size += needed
        return True

    def event(self) -> str:
        return f'{{"Records": [{",".join(item.record for item in self.items)}]}}'


def item_for(queue: Queue, message: Message, windowed: bool) -> Item:
    handle = receipts.handle_for(queue, message)
    record = {
        "messageId": message.id,
        "receiptHandle": handle,
        "body": message.body,
        "attributes": message.system_attributes(),
        "messageAttributes": {name: _attribute(a) for name, a in message.attributes.items()},
        "md5OfMessageAttributes": message_attributes.md5_of(message.attributes),
        "md5OfBody": md5_of_body(message.body),
        "eventSource": "aws:sqs",
        "eventSourceARN": queue.arn,
        "awsRegion": queue.region,
    }
    if not (message.attributes or windowed):  # recorded on AWS: null with a window, else absent
        del record["md5OfMessageAttributes"]
    hidden_until = message.received_at + queue.settings.visibility
    return Item(
        message.id, message.track, handle, json.dumps(record), message.lineage, hidden_until
    )


def _attribute(attribute: Json) -> Json:
    binary = attribute.get("BinaryValue")
    return present(
        stringValue=attribute.get("StringValue"),
        binaryValue=binary and base64.b64encode(binary).decode(),
        stringListValues=[],
        binaryListValues=[],
        dataType=attribute["DataType"],
    )


class Answer(NamedTuple):
    failed: list[Item]
    reading: trace.Reading | None = None
    detail: str = ""


def read_response(response: str, items: list[Item], reports_failures: bool) -> Answer:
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
