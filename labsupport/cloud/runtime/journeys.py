"""The trace, message by message: each one followed from its sender to its end."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeVar
from urllib.parse import unquote_plus

from . import trace
from .arns import parse

Fate = Literal["waiting", "done", "dead-lettered", "expired", "dropped"]
E = TypeVar("E", bound=trace.Event)

_LABEL_LENGTH = 24
_ID_NAME = re.compile(r"(?i:(^|[_-])(id|ref|reference|uuid|key|number))$|[a-z](Id|ID|Ref|Number)$")


@dataclass(frozen=True)
class Journey:
    """One path of one message. A topic with three subscribers makes three; a duplicate, its own."""

    events: tuple[trace.MessageEvent | trace.FunctionEvent, ...]

    def of(self, kind: type[E]) -> list[E]:
        return [event for event in self.events if isinstance(event, kind)]

    @cached_property
    def hops(self) -> list[trace.Sent]:
        return self.of(trace.Sent)

    @property
    def sent(self) -> trace.Sent:
        return self.hops[0]

    @property
    def is_duplicate(self) -> bool:
        return self.sent.via == "duplicate"

    @cached_property
    def label(self) -> str:
        return label_of(self.sent.body)

    @cached_property
    def subject(self) -> str:
        """What `label` may have cut short."""
        return subject_of(self.sent.body)

    @property
    def is_label_a_guess(self) -> bool:
        """Its message has no `id`, so another field stands in."""
        return _named(self.sent.body)[1]

    @cached_property
    def change(self) -> str | None:
        """INSERT, MODIFY or REMOVE, if it began as a record in a table's stream."""
        is_record = parse(self.sent.where).service == "dynamodb"
        return json.loads(self.sent.body)["eventName"] if is_record else None

    @property
    def group(self) -> str | None:
        return next((hop.group for hop in self.hops if hop.group), None)

    @property
    def attempts(self) -> list[trace.Finished]:
        return self.of(trace.Finished)

    @cached_property
    def ending(self) -> trace.MessageEvent | None:
        """Taking a dead letter off its queue is not its success, so that changes nothing here."""
        ending: trace.MessageEvent | None = None
        for event in self.events:
            match event:
                case trace.Sent(via="redrive" | "mapping"):
                    ending = None
                case trace.Done() if not isinstance(ending, trace.DeadLettered):
                    ending = event
                case trace.DeadLettered() | trace.Expired() | trace.Dropped():
                    ending = event
        return ending

    @property
    def fate(self) -> Fate:
        match self.ending:
            case trace.Done():
                return "done"
            case trace.DeadLettered():
                return "dead-lettered"
            case trace.Expired():
                return "expired"
            case trace.Dropped():
                return "dropped"
        return "waiting"


def journeys(events: Iterable[trace.Event]) -> list[Journey]:
    """In the order in which the messages were sent."""
    own: defaultdict[str, list[tuple[int, trace.MessageEvent | trace.FunctionEvent]]]
    own = defaultdict(list)
    onward: defaultdict[str, list[str]] = defaultdict(list)
    firsts = []
    for index, event in enumerate(events):
        if isinstance(event, trace.FunctionEvent):
            for message in event.messages:
                own[message].append((index, event))
        elif isinstance(event, trace.MessageEvent):
            if isinstance(event, trace.Sent):
                if event.parent and event.parent in own and _continues(event, onward[event.parent]):
                    onward[event.parent].append(event.message)
                else:
                    firsts.append(event.message)
            own[event.message].append((index, event))

    def paths(message: str) -> Iterator[list[str]]:
        stack = [[message]]
        while stack:
            path = stack.pop()
            if following := onward.get(path[-1]):
                stack += [[*path, later] for later in reversed(following)]
            else:
                yield path

    return [
        Journey(tuple(dict(sorted((e for m in path for e in own[m]), key=lambda e: e[0])).values()))
        for first in firsts
        for path in paths(first)
    ]


def still_queued(events: Iterable[trace.Event]) -> list[trace.Sent]:
    """What the queues hold at the end. `where` is the queue that holds it now."""
    held: dict[str, trace.Sent] = {}
    for event in events:
        match event:
            case trace.Sent() if parse(event.where).service == "sqs":
                held[event.message] = event
            case trace.DeadLettered(net="redrive policy"):
                held[event.message] = replace(held[event.message], where=event.to)
            case trace.Done() | trace.Expired() | trace.Dropped() | trace.HandedOn():
                held.pop(event.message, None)
    return list(held.values())


def _continues(sent: trace.Sent, siblings: list[str]) -> bool:
    if sent.via == "failure":
        return parse(sent.where).service == "sqs" and not siblings
    return sent.via in ("topic", "redrive", "rule", "trail", "stream", "bucket", "mapping")


def label_of(body: str) -> str:
    """A short name for a message. Ids in a series differ at the end, so a guess keeps that."""
    text, is_guess = _named(body)
    if len(text) <= _LABEL_LENGTH:
        return text
    kept = _LABEL_LENGTH // 2 - 1 if is_guess else 0
    return f"{text[: _LABEL_LENGTH - 1 - kept]}…{text[len(text) - kept :]}"


def subject_of(body: str) -> str:
    """In full: the `id` in its JSON, or the likeliest other field, or else its text."""
    return _named(body)[0]


def _named(body: str) -> tuple[str, bool]:
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError):
        fields = None
    guess = None
    match fields:
        case {"requestPayload": payload} | {
            "detail-type": _,
            "detail": {"requestPayload": payload},
        }:
            return _named(json.dumps(payload))
        case {"Records": [{"Sns": {"Message": str(inner)}}]} | {"Message": str(inner)}:
            return _named(inner)
        case {"detail-type": kind, "detail": detail}:
            subject, is_aws = _subject_of(detail), str(fields.get("source")).startswith("aws.")
            body, guess = str(subject or kind), None if subject or is_aws else _id_in(detail)
        case {"Records": [{"s3": {"object": {"key": str(key)}}}]}:
            body = unquote_plus(key)
        case {"eventSource": "aws:dynamodb", "dynamodb": {"Keys": dict(keys)}} if keys:
            body = str(_partition_key(keys))
        case {"eventSource": _, "eventName": name} | {"id": name}:
            body = str(name)
        case {"KinesisBatchInfo": _} | {"DDBStreamBatchInfo": _}:
            body = "a failed batch"
        case {"AlarmName": name} | {"Event": "s3:TestEvent" as name}:
            body = str(name)
        case {"requestContext": _, "body": str(inner)} if inner:
            return _named(inner)
        case dict():
            texts = (value for value in fields.values() if isinstance(value, str) and value.strip())
            guess = _id_in(fields) or next(texts, None)
    return " ".join((guess or body).split()), bool(guess)


def _id_in(fields: object) -> str | None:
    """The first field that is named as an id is, at the top or one level down."""
    outer = list(fields.items()) if isinstance(fields, dict) else []
    inner = [item for _, value in outer if isinstance(value, dict) for item in value.items()]
    found = (v for name, v in outer + inner if type(v) in (str, int) and _ID_NAME.search(name))
    return next(map(str, found), None)


def _partition_key(keys: dict[str, object]) -> object:
    typed = next(iter(keys.values()))
    return next(iter(typed.values()), "") if isinstance(typed, dict) else typed


def _subject_of(detail: object) -> object:
    """What an event on a bus is about."""
    match detail:
        case {"object": {"key": name}} | {"eventName": name} | {"id": name}:
            return name
        case {"instance-id": _, "state": state}:
            return f"instance {state}"
    return None
