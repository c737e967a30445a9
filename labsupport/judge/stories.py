"""What happened in one trial, as the search saw it from inside."""

import base64
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from ..cloud import trace
from ..cloud.runtime.arns import name_of, parse
from ..cloud.runtime.interference import CallFault
from ..cloud.runtime.journeys import Journey, journeys, still_queued
from ..cloud.runtime.service import Json
from ..cloud.services.lambda_ import PointedTo, TakenIn
from ..cloud.services.s3.events import ObjectExpired
from .effects import Effect
from .requests.exchanges import Exchange, File
from .trials import Spot, Trial
from .work import Work

_READS = ("GetItem", "Query", "Scan", "BatchGetItem", "TransactGetItems", "DescribeTable")
_ABSENCES = ("404", "NoSuchKey")
_REFUSALS = (
    "ConditionalCheckFailedException",
    "DuplicateItemException",
    "TransactionCanceledException",
)


@dataclass
class Step:
    """One outside call, with the SDK's own retries of it."""

    at: float
    work: str
    """The piece that it is about: the last one that a call of its run has named."""
    service: str
    operation: str
    target: str
    earlier: int
    """How many calls of this operation and target its attempt had made about the piece."""
    key: str | None
    """Of the table's item, or the idempotency key that an outside system was given."""
    is_conditional: bool
    token: str | None
    """A transaction's ClientRequestToken."""
    fault: CallFault | None = None
    was_made: bool = False
    error: str = ""
    error_message: str = ""
    raised: str = ""
    """The message of what a function that it invoked raised."""
    found: bool | None = None
    request: Json = field(default_factory=dict)
    """What a table was asked, or the first part of a transaction."""
    tables: tuple[str, ...] = ()
    """All that it names, where `target` is a transaction's first."""
    object_key: str | None = None
    path: str = ""
    """Of an HTTP request, whose target is its host."""
    body: str = ""
    """Of an object that it put, or of an HTTP request."""
    made_a_version: bool = False
    """Its bucket keeps what it put, whatever is put there later."""
    acts_as: str = ""
    """Its operation, or the plain one that a PartiQL call amounts to."""
    item_in_use: int = 0
    """If it met a conflict: the place in `tables` of the item that did."""

    @property
    def spot(self) -> Spot:
        return Spot(self.operation, self.target, self.earlier)

    @property
    def is_on_table(self) -> bool:
        return self.service == "dynamodb"

    @property
    def is_write(self) -> bool:
        return self.is_on_table and self.acts_as not in _READS

    @property
    def was_refused(self) -> bool:
        return self.error in _REFUSALS

    @property
    def found_nothing(self) -> bool:
        return self.found is False or self.error in _ABSENCES

    @property
    def took_effect(self) -> bool:
        return self.was_made and not self.error


@dataclass(eq=False)
class Attempt:
    """One run of the consumer."""

    run: int
    function: str
    started: float
    messages: dict[str, str]
    """The id of each message in its batch, and whose it is."""
    steps: list[Step] = field(default_factory=list)
    ending: trace.Finished | None = None
    tracks: frozenset[str] = frozenset()
    """Its messages' names in the trace, where a copy has one of its own."""

    def about(self, work: str) -> list[Step]:
        return [step for step in self.steps if step.work == work]

    def did(self, effect: Effect, work: str) -> list[Step]:
        return [s for s in self.about(work) if effect.is_tried_by(s) and s.took_effect]

    @property
    def outcome(self) -> trace.Outcome | None:
        return self.ending.outcome if self.ending else None

    @property
    def error_type(self) -> str:
        return self.ending.error_type if self.ending else ""

    @property
    def response(self) -> str:
        return self.ending.response if self.ending else ""


class Delivery(NamedTuple):
    """The moment at which the consumer could first have an update, or a repeat of it."""

    at: float
    work: str
    update: int
    name: str
    tracks: tuple[str, ...]
    """Of its messages. With none, nothing reached the queue."""


class Keeping(NamedTuple):
    place: str
    since: float
    body: str | None = None
    """None for the record that Lambda itself writes to a bucket."""


class State(NamedTuple):
    found: str
    modelled: str


@dataclass
class Story:
    trial: Trial
    works: dict[int, Work]
    """By the number of its piece."""
    queue: str | None
    events: Sequence[trace.Event]
    attempts: list[Attempt]
    start: float
    end: float
    entrance: str
    owners: Mapping[str, str]
    """The work of each message."""
    polled: frozenset[str]
    """The queues and streams that a consumer is meant to empty."""
    deliveries: list[Delivery] = field(default_factory=list)
    states: dict[str, State] = field(default_factory=dict)
    """At the end, of each piece that leaves one."""
    sightings: dict[str, Any] = field(default_factory=dict)
    """What its workload saw of each piece at the end."""
    is_read_by_hand: bool = False
    is_redrive: bool = False
    was_cut_short: bool = False
    """It had more runs than its workload allows."""
    kept_for: float = 0
    """A net that retains work for so long has kept it, even if it has since expired."""
    exchanges: dict[str, Exchange] = field(default_factory=dict)
    """Of each piece, if they are requests."""
    files: list[File] = field(default_factory=list)
    resent_at: list[float] = field(default_factory=list)
    """When a piece was sent again, if its workload keeps count."""
    noun: str = "message"
    """What one piece is called."""
    plural: str | None = None

    @cached_property
    def _journeys(self) -> dict[str | None, list[Journey]]:
        by_work = defaultdict(list)
        for journey in journeys(self.events):
            by_work[self.owners.get(journey.sent.message)].append(journey)
        return by_work

    @cached_property
    def _queued(self) -> list[trace.Sent]:
        return still_queued(self.events)

    def attempts_at(self, work: str) -> list[Attempt]:
        return [attempt for attempt in self.attempts if work in attempt.messages.values()]

    def given_to(self, attempt: Attempt) -> list[Delivery]:
        return [d for d in self.deliveries if not attempt.tracks.isdisjoint(d.tracks)]

    def called(self, delivery: Delivery) -> str:
        """It names the piece only if there is another to take it for."""
        if delivery.name == delivery.work:
            return delivery.name
        return f"the {delivery.name}{f' of {delivery.work}' if len(self.states) > 1 else ''}"

    def routes(self, work: str) -> list[Journey]:
        """Every way that it went, or was turned away from."""
        return self._journeys.get(work, [])

    def paths(self, work: str) -> list[Journey]:
        """Those that reached the queue, if the story has one."""
        return [
            route
            for route in self.routes(work)
            if self.queue is None or any(name_of(hop.where) == self.queue for hop in route.hops)
        ]

    def queues_holding(self, work: str) -> list[str]:
        """At the end. A stream counts if its reader has not finished with the work."""
        queues = {name_of(s.where) for s in self._queued if self.owners.get(s.message) == work}
        lasts = (route.hops[-1] for route in self.routes(work) if route.ending is None)
        places = (hop.stream if isinstance(hop, TakenIn) else hop.where for hop in lasts)
        streams = {name_of(arn) for arn in places if parse(arn).service in ("kinesis", "dynamodb")}
        return sorted(queues | (streams & self.polled))

    def ways_of_pointer(self, told: PointedTo) -> list[Journey]:
        """One message stands for its whole batch, so it may be on another piece's route."""
        return [
            route
            for route in self.routes(self.owners.get(told.pointer, ""))
            if any(hop.via == "failure" and hop.parent == told.pointer for hop in route.hops)
        ]

    @cached_property
    def after_failure(self) -> frozenset[str]:
        """The messages that a net sent or moved, and all that came of them."""
        found: set[str] = set()
        for event in self.events:
            match event:
                case trace.DeadLettered(net="redrive policy") | trace.Sent(via="failure"):
                    found.add(event.message)
                case trace.Sent() if event.parent in found:
                    found.add(event.message)
        return frozenset(found)

    def keepings(self, work: str) -> list[Keeping]:
        """The queues and buckets that have it because it failed, or had it for long enough."""
        found, held = [], {sent.message: sent.where for sent in self._queued}
        for route in self._ways_of_keeping(work):
            last, end, moves = route.hops[-1], route.ending, route.of(trace.DeadLettered)
            filed = (m for m in moves if parse(m.to).service == "s3")
            found += [Keeping(name_of(m.to), m.at) for m in filed if not self.early_expiry(m)]
            has_lasted = isinstance(end, trace.Expired) and 0 < self.kept_for <= end.retention
            queue = end.where if end and has_lasted else held.get(last.message)
            is_passed_on = route.sent.by not in (None, self.routes(work)[0].sent.by)
            is_passed_on = is_passed_on and self._has_its_data(last.body, work)
            if queue and (last.message in self.after_failure or is_passed_on):
                since = (moves[0].at if moves else last.at) + last.delay * (last.where == queue)
                found.append(Keeping(name_of(queue), since, last.body))
        for run in self.attempts_at(work):
            has_failed = not run.tracks.isdisjoint(self.after_failure)
            has_failed |= self._is_poison_from_a_shard(work)  # it may fail before any call
            for step in run.steps if self._is_known_by_its_data(work) else run.about(work):
                is_filed = has_failed and step.operation == "PutObject" and step.took_effect
                is_filed = is_filed and not self.early_expiry(step)
                if is_filed and self._has_its_data(self.left_of(step), work):
                    found.append(Keeping(step.target, step.at, step.body))
                has_failed = has_failed or bool(step.error or step.fault)
        return [kept for kept in found if kept.place not in self.polled]

    def early_expiry(self, filing: Step | trace.DeadLettered) -> ObjectExpired | None:
        """Of the object that it made, if that did not last for as long as work must be kept."""
        for expiry in self._early_expiries:
            if isinstance(filing, Step):
                if (name_of(expiry.bucket), expiry.key) == (filing.target, filing.object_key):
                    return expiry
            elif expiry.bucket == filing.to and abs(expiry.at - expiry.age - filing.at) < 1:
                return expiry
        return None

    @cached_property
    def _early_expiries(self) -> list[ObjectExpired]:
        return [e for e in self.events if isinstance(e, ObjectExpired) and e.age < self.kept_for]

    def left_of(self, put: Step) -> str:
        """What its object holds at the end, since a later call may have the same key."""
        writes = [
            step
            for run in self.attempts
            for step in run.steps
            if step.operation in ("PutObject", "DeleteObject") and step.took_effect
            if (step.target, step.object_key) == (put.target, put.object_key)
        ]
        return put.body if put.made_a_version else max(reversed(writes), key=lambda s: s.at).body

    def _is_poison_from_a_shard(self, work: str) -> bool:
        is_poison = any(one.id == work and one.is_poison for one in self.works.values())
        return is_poison and any(route.of(TakenIn) for route in self.routes(work))

    def _is_known_by_its_data(self, work: str) -> bool:
        """Poison from Kinesis is, so it may be kept together with other records."""
        is_poison = self._is_poison_from_a_shard(work)
        return is_poison and parse(self.routes(work)[0].sent.where).service == "kinesis"

    def _has_its_data(self, text: str, work: str) -> bool:
        """What a handler keeps of a Kinesis record must be more than its name or its number."""
        routes = self.routes(work)
        if not routes or parse(routes[0].sent.where).service != "kinesis":
            return True
        data = routes[0].sent.body
        if base64.b64encode(data.encode()).decode() in text:
            return True
        words = set(re.findall(r"\w+", data)) - {"null", "true", "false"}  # however it is quoted
        return words <= set(re.findall(r"\w+", text))

    def _ways_of_keeping(self, work: str) -> Iterator[Journey]:
        """A pointer keeps a record only for as long as the stream does."""
        for route in self.routes(work):
            if pointers := route.of(PointedTo):
                if pointers[0].retention >= self.kept_for:
                    yield from self.ways_of_pointer(pointers[0])
            elif not any(r.of(PointedTo) for r in self.routes(work)) or route.sent.via != "failure":
                yield route
        if self._is_known_by_its_data(work):
            # One message of a handler's may hold several records, and so be on another's route.
            others = (r for owner, rs in self._journeys.items() if owner != work for r in rs)
            yield from (r for r in others if self._has_its_data(r.hops[-1].body, work))

    def nets_holding(self, work: str) -> list[str]:
        return sorted({kept.place for kept in self.keepings(work)})
