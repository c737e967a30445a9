"""One harmed piece of work, with the facts that any account of it starts from."""

from functools import cached_property
from typing import Any

from ...blueprint import Blueprint
from ...cloud import trace
from ...cloud.runtime.arns import name_of, unqualified
from ..effects import Reaching
from ..findings import Cause, Outcome
from ..stories import Attempt, Step
from .places import where_it_broke, where_it_is_set


class Case:
    def __init__(self, outcome: Outcome, built: Blueprint) -> None:
        assert outcome.harm is not None
        self.harm, self.story, self.clean = outcome.harm, outcome.story, outcome.clean
        self.effects = outcome.effects
        self.built, self.work = built, self.harm.work.id
        self.attempts = self.story.attempts_at(self.work)
        self.steps = [step for attempt in self.attempts for step in attempt.about(self.work)]
        self.paths = self.story.paths(self.work)
        self._queue_name = self.story.queue or self._queue_on_the_way()
        self.queue = built.queue(self._queue_name or "")
        self.mapping = next(iter(built.mappings_from(self._queue_name or "")), None)
        arn = (
            self.mapping.function if self.mapping else next((a.function for a in self.attempts), "")
        )
        self.function = built.function(unqualified(arn)) if arn else None

    def _queue_on_the_way(self) -> str | None:
        """Where the workload names none: the polled queue that holds it, or the only one it met."""
        if isinstance(self.harm.effect, Reaching):
            return None
        arns = {hop.where for path in self.paths for hop in path.hops}
        met = {
            name_of(m.queue) for m in self.built.mappings if m.queue in arns and not m.is_on_stream
        }
        if self.harm.where in met:
            return self.harm.where
        return met.pop() if len(met) == 1 else None

    def cause(self, code: str, mended_by: dict[str, Any] | None = None, /, **fields: Any) -> Cause:
        """A field named `hop` is its place, if not at the mended setting or the path's end."""
        call = self.harm.effect.call if self.harm.effect else None
        hop = fields.pop("hop", None)
        if not hop and mended_by and self.queue and self.function:
            hop = where_it_is_set(next(iter(mended_by)), self.queue, self.function.arn)
        hop = hop or where_it_broke(self.story, self.harm)
        about = {"work": self.work, "queue": self._queue_name, "call": call}
        return Cause(code, about | fields, mended_by or {}, hop=hop)

    def timed_out(self, batch: int) -> Cause:
        timeout = self.function.timeout if self.function else 0
        return self.cause("times-out", timeout=timeout, batch=batch)

    def reading(self, attempt: Attempt) -> trace.ResponseRead | None:
        return self._readings.get(attempt.run)

    @cached_property
    def _readings(self) -> dict[int, trace.ResponseRead]:
        return {e.run: e for e in self.story.events if isinstance(e, trace.ResponseRead)}

    def was_listed(self, attempt: Attempt) -> bool:
        own = {hop.message for path in self.paths for hop in path.hops}
        return (read := self.reading(attempt)) is not None and not own.isdisjoint(read.failed)

    def names_its_message(self, attempt: Attempt, step: Step) -> bool:
        own = (message for message, work in attempt.messages.items() if work == self.work)
        return any(message in (step.key or "") for message in own)

    @property
    def was_dead_lettered(self) -> bool:
        return any(path.of(trace.DeadLettered) for path in self.paths)
