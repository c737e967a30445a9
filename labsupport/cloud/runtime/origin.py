"""Where a message came from: for the trace, and for Lambda's recursive loop detection."""

from dataclasses import dataclass

from . import trace
from .tasks import current_task

Lineage = tuple[str, ...]
"""The functions that have run, in turn, in one chain of requests."""


@dataclass(frozen=True, slots=True)
class Origin:
    via: trace.Via = "send"
    parent: str | None = None
    lineage: Lineage = ()
    by: str | None = None

    def sent(
        self,
        at: float,
        message: str,
        where: str,
        body: str,
        group: str | None = None,
        delay: float = 0,
    ) -> trace.Sent:
        return trace.Sent(at, message, where, body, self.via, self.parent, group, delay, self.by)


def origin_of_call() -> Origin:
    task = current_task()
    if task is None:
        return Origin()
    return Origin(lineage=task.run.lineage, by=task.run.function)
