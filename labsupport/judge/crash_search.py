"""One item at a time through a consumer, with one fault at each place where it could strike.

The search learns the handler's outside calls from a clean run. It then kills the handler before
and after each, fails each, loses each one's answer, and runs two copies against each other,
switching between them at those same calls. It only collects stories: the lab judges their effects.
"""

import itertools
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Literal, get_args

from ..cloud import Cloud, trace
from ..cloud.runtime.interference import CallFault
from ..cloud.runtime.tasks import Run
from ..staging import Builder, Queue

Kind = Literal["clean", "duplicate", "resend", "race"] | CallFault

KINDS: tuple[Kind, ...] = ("clean", "duplicate", "resend", "race", *get_args(CallFault))

MOST_CALLS = 12
SETTLE_SECONDS = 30 * 60
_GLANCE_SECONDS = 0.01
_LONGEST_HOLD_SECONDS = 1.5


@dataclass(frozen=True)
class Trial:
    kind: Kind
    call: int = 0
    """Which call the fault strikes, from 0. In a race: how many the first copy makes alone."""
    other_calls: int | None = None
    """In a race: how many the second copy then makes before the first goes on. None is all."""


@dataclass(frozen=True)
class Story:
    trial: Trial
    item: str
    span: slice
    """Its part of the trace."""
    runs: frozenset[int]
    """Those that took messages from the queue. Their function may serve other queues too."""

    def calls(self, events: list[trace.Event]) -> list[trace.Called]:
        made = (event for event in events[self.span] if isinstance(event, trace.Called))
        return [call for call in made if call.run in self.runs]


def search(
    builder: Builder,
    queue: Queue,
    send: Callable[[str], object],
    names: Iterator[str],
    kinds: Collection[Kind],
) -> list[Story]:
    """`send(name)` must put one item on the queue. The first story is the clean one."""

    def tell(trial: Trial) -> Story:
        first, item = len(builder.cloud.trace), next(names)
        director = builder.cloud.interference.director = _Director(builder.cloud, trial, queue)
        send(item)
        _settle(builder, queue)
        if trial.kind in ("duplicate", "resend"):
            director.go_cold()
            send(item) if trial.kind == "resend" else director.deliver_copy()
            _settle(builder, queue)
        builder.cloud.interference.director = None
        story = Story(trial, item, slice(first, len(builder.cloud.trace)), director.runs)
        if builder.depth(queue):  # so that it cannot stray into the next story
            builder.sqs.purge_queue(QueueUrl=queue.url)
        return story

    clean = tell(Trial("clean"))
    calls = len(clean.calls(builder.cloud.trace))
    if calls > MOST_CALLS:
        return [clean]
    return [clean, *(tell(trial) for trial in _trials(calls) if trial.kind in kinds)]


def _trials(calls: int) -> Iterator[Trial]:
    yield from (Trial("clean"), Trial("duplicate"), Trial("resend"))
    for call, kind in itertools.product(range(calls), get_args(CallFault)):
        yield Trial(kind, call)
    for first, second in itertools.product(range(1, calls), [None, *range(1, calls)]):
        yield Trial("race", first, second)


def _settle(builder: Builder, queue: Queue) -> None:
    builder.cloud.wait(10)
    for _ in range(SETTLE_SECONDS // 60):
        if not builder.depth(queue):
            return
        builder.cloud.wait(60)


class _Director:
    """Plays one trial. Only the first run, and in a race the second, is interfered with."""

    def __init__(self, cloud: Cloud, trial: Trial, queue: Queue) -> None:
        self.deliver_copy: Callable[[], None] = lambda: None
        self._cloud = cloud
        self._trial = trial
        self._queue = cloud.sqs.queues[queue.arn]
        self._first_event = len(cloud.trace)
        self._runs: list[Run] = []
        self._arrived: Counter[int] = Counter()

    @property
    def runs(self) -> frozenset[int]:
        return frozenset(run.number for run in self._runs)

    def run_started(self, run: Run) -> None:
        if not any(track in self._queue.messages for track in run.messages):
            return
        self._runs.append(run)
        if len(self._runs) == 1 and (copy := self._cloud.sqs.copy_of(*run.messages[:1])):
            self.deliver_copy = copy
            if self._trial.kind == "race":
                copy()

    def go_cold(self) -> None:
        """Lambda may retire an idle environment at any time, and with it all that it remembers."""
        for run in self._runs:
            run.go_cold()

    def fault_for(self, run: Run) -> CallFault | None:
        if run not in self._runs[:2]:
            return None
        trial, place = self._trial, self._runs.index(run)
        call = self._arrived[place]
        self._arrived[place] += 1
        if trial.kind == "race":
            self._await_turn(run, place, call)
        elif trial.kind in get_args(CallFault) and (place, call) == (0, trial.call):
            return trial.kind  # type: ignore[return-value]
        return None

    def _await_turn(self, run: Run, place: int, call: int) -> None:
        """A copy that waits for the other, as on a lock, is not kept waiting until it times out."""
        trial, clock = self._trial, self._cloud.clock
        if (place, call) == (0, trial.call):
            other, stop = 1, trial.other_calls
        elif (place, call) == (1, 0):
            other, stop = 0, trial.call
        elif (place, call) == (1, trial.other_calls):
            other, stop = 0, None
        else:
            return
        patience = min(clock.now + _LONGEST_HOLD_SECONDS, (clock.now + run.deadline) / 2)
        while clock.now < patience and not self._has_reached(other, stop):
            clock.wait(_GLANCE_SECONDS)

    def _has_reached(self, place: int, call: int | None) -> bool:
        if call is not None and self._arrived[place] > call:
            return True
        ended = (
            e.run for e in self._cloud.trace[self._first_event :] if isinstance(e, trace.Finished)
        )
        return place < len(self._runs) and self._runs[place].number in ended
