"""Making one trial's moves at a handler's outside calls, and noting each call."""

import io
import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from botocore.response import StreamingBody

from ..blueprint import Blueprint
from ..cloud import Cloud, trace
from ..cloud.runtime.arns import name_of
from ..cloud.runtime.clock import Signal
from ..cloud.runtime.interference import CallFault
from ..cloud.runtime.service import Call, Json
from ..cloud.runtime.spec import plain_form
from ..cloud.runtime.tasks import Run
from ..cloud.shared.stand_ins import HTTP, IDEMPOTENCY_KEY
from .effects import Effect
from .ownership import Owners
from .stories import Attempt, Step
from .trials import (
    Balk,
    Fault,
    Outage,
    Race,
    Repeat,
    ShortReads,
    ShortReceives,
    SlowAnswer,
    Slowdown,
    Trial,
)
from .work import Work

_GLANCE_SECONDS = 0.01
_LONGEST_HOLD_SECONDS = 1.5
_LASTING: tuple[CallFault, ...] = ("down",)
_PAUSED_SHARE = 0.8
"""Of the time that a run has left."""


@dataclass
class Pause:
    """For the next run to start, before one of its calls."""

    call: int
    attempt: Attempt | None = None
    has_begun: bool = False
    over: Signal = field(default_factory=Signal)


class Director:
    def __init__(
        self,
        cloud: Cloud,
        built: Blueprint,
        queue_arn: str | None,
        effects: Sequence[Effect],
        trial: Trial,
        works: Mapping[int, Work],
        owners: Owners,
    ) -> None:
        self.attempts: dict[int, Attempt] = {}
        self.begun = {number: Signal() for number in works}
        self.copies: dict[int, Callable[[], None]] = {}
        """For each piece, a way to have SQS deliver it again."""
        self.rewinds: dict[int, Callable[[], None]] = {}
        """And to have a stream's mapping lose the checkpoint that passes it."""
        self.pause: Pause | None = None
        self.runs_left, self.overrun = math.inf, Signal()
        """After an overrun every run is killed, which ends any loop."""
        self._cloud, self._built, self._effects, self._moves = cloud, built, effects, trial.moves
        self._queue = cloud.sqs.queues[queue_arn] if queue_arn else None
        self._owners = owners
        self._pieces = {work.id: number for number, work in works.items()}
        self._foreign = {work.id for work in works.values() if work.is_foreign}
        self._start, self._first_event = cloud.clock.now, len(cloud.trace)
        self._working_on: defaultdict[str, list[Attempt]] = defaultdict(list)
        self._last_call: dict[int, Json] = {}
        self._ids: dict[str, str] = {}
        self._balking: dict[Balk, float] = {}
        self._redelivered_to = {(m.piece, m.function) for m in trial.moves if isinstance(m, Repeat)}

    def run_started(self, run: Run) -> None:
        self.runs_left -= 1
        if self.runs_left < 0:
            self.overrun.fire()
            return
        owners, queue = self._owners.so_far(), self._queue
        self._note_rewinds(run, owners)
        tracks = [t for t in run.messages if self._is_from_the_queue(t)]
        own = {track: owners[track] for track in tracks if track in owners}
        if not run.messages and self._owners.lone:  # a request's run has no message
            own = {run.request_id: self._owners.lone}
        if not own:
            return
        messages = {self._ids[t] if queue else t: work for t, work in own.items()}
        attempt = Attempt(run.number, run.function, self._now, messages, tracks=frozenset(own))
        self.attempts[run.number] = attempt
        if self.pause and not self.pause.attempt:
            self.pause.attempt = attempt
        for track, work in own.items():
            piece = self._pieces[work]
            if not self.begun[piece].fired:
                self.begun[piece].fire()
                if copy := self._cloud.sqs.copy_of(track):
                    self.copies[piece] = copy
            if (piece, run.function_name) in self._redelivered_to:
                self._redelivered_to.remove((piece, run.function_name))
                if copy := self._cloud.sqs.copy_of(track):
                    self.copies[piece] = copy
            earlier = len(self._working_on[work])
            races = (move for move in self._moves if isinstance(move, Race))
            if piece in self.copies and any(
                (r.piece, r.after_runs) == (piece, earlier) for r in races
            ):
                self.copies.pop(piece)()

    def fault_for(self, run: Run, call: Call, target: str) -> CallFault | None:
        if self.overrun.fired:
            return "crash before"
        attempt, fault = self.attempts.get(run.number), None
        if attempt and self._last_call.get(run.number) is call.params:  # the SDK is retrying
            fault = attempt.steps[-1].fault if attempt.steps[-1].fault in _LASTING else None
        elif attempt:
            self._last_call[run.number] = call.params
            fault = self._begin_step(run, attempt, call, target)
        for move in self._moves:
            if isinstance(move, ShortReceives) and call.operation == "ReceiveMessage":
                asked = call.params.get("MaxNumberOfMessages", 1)
                call.params["MaxNumberOfMessages"] = min(asked, move.most)
            if isinstance(move, ShortReads) and call.operation == "GetRecords":
                reads = sum(s.operation == "GetRecords" for s in attempt.steps) if attempt else 0
                most = 0 if move.has_empty_reads and reads % 2 else move.most
                call.params["Limit"] = min(call.params.get("Limit", most), most)
            if isinstance(move, Slowdown) and target == move.system:
                self._cloud.clock.wait(move.seconds)
            if isinstance(move, Outage) and target == move.system:
                fault = move.kind if self._now < self._start + move.seconds else fault
            if isinstance(move, Balk) and target == move.system and self._balks(move, call):
                fault = "function error"
        if attempt and fault:
            attempt.steps[-1].fault = fault
        return fault

    def item_in_use(self, run: Run) -> int:
        return self.attempts[run.number].steps[-1].item_in_use

    def answered(self, run: Run, called: trace.Called, response: Json) -> None:
        if (attempt := self.attempts.get(run.number)) is None:
            return
        step = attempt.steps[-1]
        step.was_made, step.error, step.found = True, called.error, called.found
        step.made_a_version = response.get("VersionId", "null") != "null"
        step.error_message = response.get("Error", {}).get("Message", "")
        if "FunctionError" in response:
            payload = response["Payload"].read()  # which the handler has yet to read
            response["Payload"] = StreamingBody(io.BytesIO(payload), len(payload))
            step.raised = json.loads(payload).get("errorMessage", "")
        for move in self._moves:
            if isinstance(move, SlowAnswer) and self._strikes(attempt, move):
                self._cloud.clock.wait(max(0, attempt.started + move.until - self._now))

    @property
    def _now(self) -> float:
        return self._cloud.clock.now

    def _note_rewinds(self, run: Run, owners: Mapping[str, str]) -> None:
        for piece in (move.piece for move in self._moves if isinstance(move, Repeat)):
            own = [
                track for track in run.messages if self._pieces.get(owners.get(track, "")) == piece
            ]
            for poller in self._cloud.lambda_.stream_pollers if own else ():
                if rewind := poller.copy_of(own[0]):
                    self.rewinds.setdefault(piece, rewind)

    def _is_from_the_queue(self, track: str) -> bool:
        """An earlier run may have deleted it while this one's batch was gathering."""
        if self._queue is None:
            return True
        if message := self._queue.messages.get(track):
            self._ids[track] = message.id
            return True
        has_moved = any(track in queue.messages for queue in self._cloud.sqs.queues.values())
        return track in self._ids and not has_moved

    def _begin_step(self, run: Run, attempt: Attempt, call: Call, target: str) -> CallFault | None:
        work = self._work_named_in(call.params, attempt)
        if attempt not in self._working_on[work]:
            self._working_on[work].append(attempt)
        plain = plain_form(call)
        requests = list(_table_requests(plain))
        conditional = any("ConditionExpression" in request for request in requests)
        key = self._item_key(requests) if requests else self._idempotency_key(call, target)
        token = call.params.get("ClientRequestToken")
        alike = [s for s in attempt.about(work) if s.spot[:2] == (call.operation, target)]
        about = call.service, call.operation, target, len(alike)
        attempt.steps.append(Step(self._now, work, *about, key, conditional, token))
        attempt.steps[-1].acts_as = plain.operation
        attempt.steps[-1].tables = tuple(r["TableName"] for r in requests if "TableName" in r)
        attempt.steps[-1].request = requests[0] if requests else {}
        attempt.steps[-1].object_key = call.params.get("Key") if call.service == "s3" else None
        attempt.steps[-1].path = call.params["Path"] if call.service == HTTP else ""
        attempt.steps[-1].body = _text_of(call.params.get("Body"))
        if (pause := self.pause) and (pause.attempt, pause.call + 1) == (
            attempt,
            len(attempt.steps),
        ):
            pause.has_begun = True
            self._cloud.clock.wait((run.deadline - self._now) * _PAUSED_SHARE, pause.over)
        for move in self._moves:
            if isinstance(move, Race):
                self._await_turn(run, attempt, move)
            if isinstance(move, Fault) and self._strikes(attempt, move):
                attempt.steps[-1].item_in_use = min(move.item, max(len(requests) - 1, 0))
                return move.kind
        attempt.steps[-1].at = self._now
        return None

    def _work_named_in(self, params: Json, attempt: Attempt) -> str:
        """A call that names none, as with a hashed key, is about the same one as the last."""
        works = list(attempt.messages.values())
        if len(set(works)) > 1:
            text = repr(params)
            for message, work in attempt.messages.items():
                if message in text or re.search(rf"{re.escape(work)}(?!\d)", text):
                    return work
            if (encoded := self._owners.encoded_in(text + _text_of(params.get("Body")))) in works:
                return encoded
        return (
            attempt.steps[-1].work if attempt.steps else min(works, key=self._foreign.__contains__)
        )

    def _item_key(self, requests: list[Json]) -> str | None:
        table = next(
            (t for t in self._built.tables if t.name == requests[0].get("TableName")), None
        )
        item = requests[0].get("Key") or requests[0].get("Item") or {}
        names = [part["AttributeName"] for part in table.settings["KeySchema"]] if table else []
        parts = [str(value) for name in names for value in item.get(name, {}).values()]
        return " ".join(parts) or None

    def _idempotency_key(self, call: Call, target: str) -> str | None:
        if call.service == HTTP:
            return str(call.params[IDEMPOTENCY_KEY] or "") or None
        for effect in self._effects:
            if effect.key_field and target == effect.system:
                with suppress(ValueError, TypeError, KeyError):
                    key: str | None = json.loads(call.params["Payload"])[effect.key_field]
                    return key
        return None

    def _balks(self, move: Balk, call: Call) -> bool:
        work = self._owners.named_in(repr(call.params)) or ""
        if self._pieces.get(work) != move.piece:
            return False
        since = self._balking.setdefault(move, self._now) if move.from_first_call else self._start
        return self._now < since + move.seconds

    def _is_attempt(self, attempt: Attempt, piece: int, place: int) -> bool:
        """Whether this run is now at that piece, after `place` others were."""
        work = attempt.steps[-1].work
        return self._pieces[work] == piece and self._working_on[work].index(attempt) == place

    def _strikes(self, attempt: Attempt, move: Fault | SlowAnswer) -> bool:
        step = attempt.steps[-1]
        function = move.function if isinstance(move, Fault) else None
        if step.spot != move.spot or function not in (None, name_of(attempt.function)):
            return False
        if not (isinstance(move, Fault) and move.is_second):
            if (place := move.after_runs if isinstance(move, Fault) else 0) is not None:
                return self._is_attempt(attempt, move.piece, place)
            runs = self._working_on[step.work]
            runs = [run for run in runs if function in (None, name_of(run.function))]
            steps = (s for run in runs for s in run.about(step.work))
            is_first = not any(other.spot == step.spot and other is not step for other in steps)
            return self._pieces[step.work] == move.piece and is_first
        struck = [a for a in self.attempts.values() if any(s.fault for s in a.about(step.work))]
        return self._pieces[step.work] == move.piece and len(struck) == 1 and attempt not in struck

    def _is_at(self, attempt: Attempt, piece: int, place: int, call: int | None) -> bool:
        made = len(attempt.about(attempt.steps[-1].work)) - 1
        return made == call and self._is_attempt(attempt, piece, place)

    def _await_turn(self, run: Run, attempt: Attempt, race: Race) -> None:
        """A copy that waits for the other, as on a lock, is not kept waiting until it times out."""
        first, second = race.after_runs, race.after_runs + 1
        if self._is_at(attempt, race.piece, first, race.call):
            other, stop = second, race.other_calls
        elif self._is_at(attempt, race.piece, second, 0):
            other, stop = first, race.call
        elif self._is_at(attempt, race.piece, second, race.other_calls):
            other, stop = first, None
        else:
            return
        patience = min(self._now + _LONGEST_HOLD_SECONDS, (self._now + run.deadline) / 2)
        while self._now < patience and not self._has_reached(attempt.steps[-1].work, other, stop):
            self._cloud.clock.wait(_GLANCE_SECONDS)

    def _has_reached(self, work: str, place: int, call: int | None) -> bool:
        if place >= len(self._working_on[work]):
            return False
        attempt = self._working_on[work][place]
        if call is not None and len(attempt.about(work)) > call:
            return True
        since = self._cloud.trace[self._first_event :]
        return any(isinstance(e, trace.Finished) and e.run == attempt.run for e in since)


def _text_of(body: object) -> str:
    data = body.getvalue() if isinstance(body, io.BytesIO) else body
    return data.decode(errors="replace") if isinstance(data, bytes) else str(data or "")


def _table_requests(call: Call) -> Iterator[Any]:
    if call.service == "dynamodb":
        steps = call.params.get("TransactItems")
        yield from (r for step in steps for r in step.values()) if steps else [call.params]
