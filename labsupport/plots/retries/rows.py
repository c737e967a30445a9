"""A trace as the rows of a timeline: for each message, what it went through and how it ended."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from ...cloud import trace
from ...cloud.runtime.arns import name_of, parse
from ...cloud.runtime.journeys import Journey, journeys
from ...cloud.services.lambda_ import PointedTo, TakenIn
from ...cloud.services.stepfunctions import events as states
from ...judge.findings import Finding, Outcome

SpanKind = Literal[
    "waiting",
    "hidden",
    "blocked",
    "backoff",
    "parked",
    "redelivery",
    "running",
    "retrying",
    "reposting",
]
MarkKind = Literal[
    "received", "ran", "failed", "timed out", "killed", "throttled", "redriven",
    "done", "dead-lettered", "expired", "lost", "repeat", "filtered", "still waiting", "alarm",
    "undelivered", "unmatched", "unlogged", "posted", "stored", "accepted", "turned down", "filed",
    "kept out", "mishandled", "unfinished",
]  # fmt: skip

FAILURES = ("failed", "timed out", "killed")
_OF_RUNS = ("ran", "throttled", *FAILURES)
_NOTICEABLE_SECONDS = 1


class Span(NamedTuple):
    kind: SpanKind
    start: float
    end: float


class Mark(NamedTuple):
    kind: MarkKind
    at: float


@dataclass
class Row:
    journey: Journey
    branch: str | None = None
    """Its subscriber, if the message was fanned out."""
    spans: list[Span] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    runs: list[tuple[float, float]] = field(default_factory=list)
    behind: str | None = None
    """The message at the head of its group or its shard, if that held it up."""
    work: Finding | None = None
    """What a search found of the work that it carried."""
    update: str | None = None
    """Which of that work's updates, if it has several."""
    rests_in: str | None = None
    """The queue in which a search's story leaves it, where no consumer is meant to take it."""

    @property
    def name(self) -> str:
        """A duplicate has that of its original."""
        name, via = self.journey.label or "(empty)", self.journey.sent.via
        if (
            self.work
            and self.journey.is_label_a_guess
            and self.journey.subject != self.work.work.id
        ):
            name = self.work.work.id  # as the title calls it
        if self.update not in (None, name):
            name += f": {self.update}"
        if self.journey.change:
            name += f": {self.journey.change}"
        if self.branch is not None:
            name += f" → {self.branch}"
        if self.work and self.work.work.is_poison:
            name += " (poison)"
        return f"{name} ({via} record)" if via in ("failure", "success") else name

    @cached_property
    def label(self) -> str:
        return f"{self.name} (duplicate)" if self.journey.is_duplicate else self.name

    @property
    def shard(self) -> str | None:
        """The shard, or the lane of one, in which a mapping has it."""
        return next((hop.group for hop in self.journey.hops if isinstance(hop, TakenIn)), None)

    @property
    def start(self) -> float:
        return self.journey.sent.at

    @property
    def end(self) -> Mark:
        ending = self.journey.ending
        return self.marks[-1] if ending is None else Mark(self.kind_of(ending), ending.at)

    def kind_of(self, ending: trace.MessageEvent) -> MarkKind:
        """A deleted message whose work never happened is lost work."""
        kind = _end_kind(ending)
        if kind == "lost" and self.work and self.work.fate == "kept out":
            return "kept out"
        if kind != "done" or self.work is None or self.work.fate != "lost":
            return kind
        effect = self.work.effect
        return "lost" if effect is None or effect.hangs_on(self.journey) else kind

    @property
    def was_mishandled(self) -> bool:
        """Its message is done with, and yet this is where its work went wrong."""
        work = self.work
        if work is None or self.end.kind != "done" or self.update:
            return False
        is_here = work.effect is None or work.effect.hangs_on(self.journey)
        return work.is_harm and work.fate in ("let in", "wrong") and is_here

    def count(self, *kinds: str) -> int:
        """The runs that were given its pointer were no attempts at the record itself."""
        of_pointer = sum(mark.kind in kinds for mark in self.marks_of_pointer)
        return sum(mark.kind in kinds for mark in self.marks) - of_pointer

    @property
    def marks_of_pointer(self) -> list[Mark]:
        ending = self.journey.ending
        return _runs_after(self, ending.at) if isinstance(ending, PointedTo) else []

    @property
    def overlaps_itself(self) -> bool:
        return any(later[0] < earlier[1] for earlier, later in pairwise(sorted(self.runs)))


def rows_of(
    events: Sequence[trace.Event],
    now: float,
    outcome: Outcome | None = None,
    is_asked_for: Callable[[Journey], bool] = lambda _: False,
) -> list[Row]:
    """An alarm's notification is not traffic, so it has a row only if it is asked for."""
    paths = [path for path in journeys(events) if path.sent.via != "alarm" or is_asked_for(path)]
    if outcome and outcome.story.deliveries:  # that another rule passed an update over is no news
        dealt = {track for delivery in outcome.story.deliveries for track in delivery.tracks}
        heard = {path.sent.message for path in paths if path.hops[-1].message in dealt}
        paths = [p for p in paths if not (p.sent.message in heard and p.of(trace.FilteredOut))]
    if outcome:  # a story keeps no more of a trail's event than its arrival, unless it is work
        paths = [p for p in paths if p.sent.via != "trail" or p.ending or p.hops[1:]]
    heads = _heads(paths)
    copies = Counter(path.sent.message for path in paths)
    ends = {(copy.stream, copy.to) for path in paths for copy in path.of(TakenIn)}
    readers = Counter(stream for stream, _ in ends)

    def is_one_of_several(path: Journey) -> bool:
        return copies[path.sent.message] > 1 or any(readers[c.stream] > 1 for c in path.of(TakenIn))

    rows = [Row(path, branch_of(path) if is_one_of_several(path) else None) for path in paths]
    works = {finding.work.id: finding for finding in outcome.findings} if outcome else {}
    for row in rows:
        work = outcome.story.owners.get(row.journey.sent.message, "") if outcome else ""
        is_kept_out = work in works and works[work].fate == "kept out"  # so it reached no queue
        if outcome and (is_kept_out or row.journey in outcome.story.paths(work)):
            row.work = _found_on(row.journey, works[work], outcome)
            own = row.journey.hops[-1].message
            row.update = next((d.name for d in outcome.story.deliveries if own in d.tracks), None)
        if outcome and (row.work or (work and row.journey.sent.by)):
            last = row.journey.hops[-1].where
            if row.journey.ending is None and parse(last).service == "sqs":
                row.rests_in = None if name_of(last) in outcome.story.polled else name_of(last)
        _follow(row, now)
        _show_blocking(row, *heads.get(id(row.journey), (0, -math.inf, "")))
    _share_pointers(rows)
    return rows


def _found_on(path: Journey, first: Finding, outcome: Outcome) -> Finding:
    """The verdict tells of one harm to a piece, but each of its branches may have its own."""
    if first.effect is None or first.effect.hangs_on(path):
        return first
    own = (harm for harm in outcome.at_places if harm.work == first.work)
    return next((harm for harm in own if harm.effect and harm.effect.hangs_on(path)), first)


def _share_pointers(rows: list[Row]) -> None:
    """A pointer stands for its whole batch, though the trace has it on the first record's path."""
    told = [(row, pointer) for row in rows for pointer in row.journey.of(PointedTo)]
    firsts = {pointer.message: row for row, pointer in told}
    for row, pointer in told:
        if (first := firsts.get(pointer.pointer, row)) is not row:
            row.marks += _runs_after(first, pointer.at)
            row.runs += [run for run in first.runs if run[0] >= pointer.at < run[1]]
    for row, pointer in told:
        if row.work and row.work.fate in ("lost", "set aside", "stuck"):  # the run passed it over
            row.marks = [m for m in row.marks if m.kind != "ran" or m.at <= pointer.at]


def _runs_after(row: Row, moment: float) -> list[Mark]:
    return [mark for mark in row.marks if mark.kind in _OF_RUNS and mark.at > moment]


def branch_of(journey: Journey) -> str:
    """The subscriber to which this path of a fanned-out message leads."""
    onward = (hop.to for hop in reversed(journey.hops) if hop.to)
    end = next(onward, journey.sent.where)
    return urlsplit(end).netloc if end.startswith(("http://", "https://")) else name_of(end)


def _end_kind(event: trace.MessageEvent) -> MarkKind:
    match event:
        case trace.DeadLettered():
            return "dead-lettered"
        case trace.Expired():
            return "expired"
        case trace.Deduplicated():
            return "repeat"
        case trace.NotMatched():
            return "unmatched"
        case trace.NotLogged():
            return "unlogged"
        case trace.FilteredOut():
            return "filtered"
        case states.ExecutionEnded():
            return "unfinished"
        case trace.Dropped():
            return "lost"
    return "done"


def _follow(row: Row, now: float) -> None:
    journey, marks = row.journey, row.marks
    reported = {read.run for read in journey.of(trace.ResponseRead) if comes_again(journey, read)}
    from_shard = {copy.message for copy in journey.of(TakenIn)}
    polled = bool(journey.of(trace.Invoked) or journey.of(trace.Throttled))
    retried = {retry.visit for retry in journey.of(states.RetryPlanned)}
    running: dict[int, float] = {}
    state: SpanKind | None = None
    since, parked = row.start, False
    for event in journey.events:
        following = state
        match event:
            case trace.Sent(via="redrive"):
                following, parked = "waiting", False
                marks.append(Mark("redriven", event.at))
            case trace.Sent() | trace.Appeared() if not parked:
                following = "waiting"
            case trace.Received() if not parked:
                following = "hidden"
                if not polled:
                    marks.append(Mark("received", event.at))
            case trace.Invoked():
                running[event.run] = event.at
                if event.mode == "async" or not from_shard.isdisjoint(event.messages):
                    following = None
            case trace.Finished():
                row.runs.append((running.pop(event.run, event.started), event.at))
                marks.append(Mark(_outcome(event, event.run in reported), event.at))
                is_retried = event.mode == "async" or not from_shard.isdisjoint(event.messages)
                if is_retried and (event.outcome != "success" or event.run in reported):
                    following = "backoff"
            case trace.Throttled() | trace.RecursionStopped():
                marks.append(Mark("throttled", event.at))
                following = state if state == "hidden" else "backoff"
            case states.ExecutionStarted() | states.TaskStarted():
                following = "running"
            case states.TaskEnded(succeeded=False):
                marks.append(Mark("failed", event.at))
            case states.TaskEnded() if event.visit in retried:
                marks.append(Mark("ran", event.at))
            case states.RetryPlanned():
                following = "retrying"
            case trace.DeliveryFailed():
                marks.append(Mark("undelivered", event.at))
                following = "reposting" if parse(event.where).service == "sns" else "redelivery"
            case trace.DeadLettered():
                following, parked = "parked", True
                marks.append(Mark("dead-lettered", event.at))
            case trace.Done() | trace.Expired() | trace.Dropped():
                following = None
                if event is journey.ending:
                    marks.append(Mark(row.kind_of(event), event.at))
        if following != state:
            if state and event.at > since:
                row.spans.append(Span(state, since, event.at))
            state, since = following, event.at
    if row.journey.fate == "dead-lettered":  # reading a dead letter is no part of its story
        row.spans = [span for span in row.spans if span.start < row.end.at]
    row.runs += [(started, now) for started in running.values()]
    if row.rests_in:
        marks.append(Mark("done", journey.hops[-1].at))
    elif journey.ending is None:
        row.spans.append(Span(state or "waiting", since, now))
        marks.append(Mark("still waiting", now))


def comes_again(journey: Journey, read: trace.ResponseRead) -> bool:
    """A queue gives back what is listed as failed, and a shard all from the first of those on."""
    failed = read.failed
    if failed and any(copy.message in read.messages for copy in journey.of(TakenIn)):
        failed = read.messages[read.messages.index(failed[0]) :]
    return any(hop.message in failed for hop in journey.hops)


def _outcome(run: trace.Finished, reported_as_failed: bool) -> MarkKind:
    if run.outcome == "timeout":
        return "timed out"
    if run.error_type == "Runtime.ExitError":
        return "killed"
    return "failed" if run.outcome == "error" or reported_as_failed else "ran"


def _heads(paths: list[Journey]) -> dict[int, tuple[float, float, str]]:
    """For each in a FIFO group or a shard: when its way was shut, and which was slowest to go."""
    groups: defaultdict[tuple[str, str], list[tuple[trace.Sent, Journey]]] = defaultdict(list)
    for journey in paths:
        for hop in journey.hops:
            if hop.group and (isinstance(hop, TakenIn) or parse(hop.where).service == "sqs"):
                groups[hop.where, hop.group].append((hop, journey))
                break
    heads = {}
    for members in groups.values():
        shut_at, clear_at, head, longest = 0.0, -math.inf, "", 0.0
        for hop, journey in members:
            heads[id(journey)] = (max(shut_at, hop.at if shut_at else 0), clear_at, head)
            left = _time_of_leaving(journey, hop)
            if left - max(clear_at, hop.at) > longest or clear_at <= hop.at:
                head, longest = journey.label, left - max(clear_at, hop.at)
                if (
                    isinstance(hop, TakenIn) and clear_at <= hop.at
                ):  # a batch that gathers shuts none
                    tries = (
                        e.at for e in journey.of(trace.FunctionEvent) if hop.message in e.messages
                    )
                    shut_at = next(tries, math.inf)
            clear_at = max(clear_at, left)
    return heads


def _time_of_leaving(journey: Journey, hop: trace.Sent) -> float:
    endings = (trace.Done, trace.DeadLettered, trace.Expired, trace.Dropped)
    times = (e.at for e in journey.events if isinstance(e, endings) and e.message == hop.message)
    return next(times, math.inf)


def _show_blocking(row: Row, shut_at: float, clear_at: float, head: str) -> None:
    spans = []
    for span in row.spans:
        if span.kind == "waiting" and max(span.start, shut_at) < min(span.end, clear_at):
            if span.start < shut_at:
                spans.append(Span("waiting", span.start, shut_at))
            spans.append(Span("blocked", max(span.start, shut_at), min(span.end, clear_at)))
            span = Span("waiting", clear_at, span.end)
        if span.end > span.start:
            spans.append(span)
    row.spans = spans
    if sum(s.end - s.start for s in spans if s.kind == "blocked") >= _NOTICEABLE_SECONDS:
        row.behind = head
