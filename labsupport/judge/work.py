"""Work is not a message. It is followed by its business id through every copy and re-send."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..cloud import trace
from ..cloud.runtime.arns import name_of
from ..staging import Builder


@dataclass(frozen=True)
class Work:
    id: str
    is_poison: bool = False
    """It can never succeed."""
    group: str | None = None
    """What it must stay in order with."""
    is_foreign: bool = False
    """A record of another kind, for which there is nothing to do."""


class Workload(ABC):
    noun: str
    """What one piece is called."""
    queue: str
    """The one whose consumer the faults are aimed at."""
    plural: str | None = None
    other_queues: tuple[str, ...] = ()
    """Further ones that a piece passes through, and that must empty before it is judged."""
    groups: tuple[str, ...] = ()
    """If the pieces have an order: the groups that they are dealt among."""
    resent_with: tuple[str, ...] = ()
    """The fields that differ when a piece is sent again."""
    patience: float = 30 * 60
    """How many seconds a piece may take."""

    @abstractmethod
    def prepare(self, builder: Builder) -> None:
        """Deploy the outside systems afresh, so that editing one gains nothing."""

    @abstractmethod
    def send(self, builder: Builder, work: Work) -> None:
        """Called again for a re-send."""

    def name(self, number: int, group: str | None) -> str:
        return f"{group or self.noun}-{number}"


class Updates(Workload):
    """Each piece is one thing that is updated several times, and each update sends a message."""

    history: tuple[str, ...]
    """A different name for each update, in the order in which they are made."""
    foreign: str
    """The label of a record of another kind, if one can come."""

    @abstractmethod
    def update(self, builder: Builder, work: Work, number: int) -> None:
        """Make the update that has this place in the history."""

    @abstractmethod
    def state(self, builder: Builder, work: Work) -> str:
        """What the design says of the piece now, in words that can follow "ended up"."""

    @abstractmethod
    def model(self, updates: Sequence[str]) -> str:
        """What it should say after these."""

    def send_foreign(self, builder: Builder) -> None:
        raise NotImplementedError(f"{type(self).__name__} has no foreign record.")

    def send(self, builder: Builder, work: Work) -> None:
        for number in range(len(self.history)):
            self.update(builder, work, number)


class Occurrence(NamedTuple):
    work: str
    at: float


@dataclass(frozen=True)
class Effect:
    """Something done for a piece of work: a call that an outside system's function accepts."""

    system: str
    call: str
    """As the learner writes it, such as shop.charge."""
    doing: str
    """Such as "charging {}"."""
    done: str
    """What follows "order-7 was", such as "charged"."""
    key_field: str | None = None
    """Where a request has its idempotency key, if the system takes one."""
    receipt_field: str | None = None
    """Answers that agree in this are one occurrence, which was answered again from memory."""

    def occurrences(self, events: Iterable[trace.Event]) -> list[Occurrence]:
        found: dict[object, Occurrence] = {}
        for run in events:
            if not (isinstance(run, trace.Finished) and run.outcome == "success"):
                continue
            if name_of(run.function) == self.system:
                which = json.loads(run.response)[self.receipt_field] if self.receipt_field else run
                found.setdefault(which, Occurrence(str(json.loads(run.payload)["id"]), run.at))
        return list(found.values())
