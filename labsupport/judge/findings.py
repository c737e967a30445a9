"""What a search found, as data. Verdicts, pictures and `why` are all worded from these."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from ..blueprint.hop import Hop
from .effects import Effect
from .gauges import Gauge
from .stories import State, Story
from .work import Work

Fate = Literal[
    "done", "repeated", "lost", "set aside", "stuck", "out of order", "wrong", "let in", "kept out"
]  # fmt: skip


class Breach(Protocol):
    """The facts of a harm that a fate alone does not tell."""

    def told(self, several: bool) -> str:
        """What follows the work's name."""

    @property
    def briefly(self) -> str: ...


@dataclass(frozen=True)
class Finding:
    """What became of one piece of work."""

    work: Work
    fate: Fate
    is_harm: bool = True
    effect: Effect | None = None
    """The one that was repeated, missing or early. With none, the finding is about its message."""
    times: int = 0
    where: str | None = None
    """The queue that holds it at the end."""
    overtook: str | None = None
    limit: float | None = None
    """The seconds within which it should have been set aside, if it came later."""
    state: State | None = None
    """What it ended as, if that is not what the model says."""
    breach: Breach | None = None


@dataclass(frozen=True)
class Cause:
    code: str
    fields: Mapping[str, Any] = field(default_factory=dict)
    mended_by: Mapping[str, Any] = field(default_factory=dict)
    """The settings with which the same story was played again, and ended well."""
    family: str = "consumer"
    hop: Hop | None = None
    """Its place in the design."""


@dataclass(frozen=True)
class Outcome:
    story: Story
    findings: tuple[Finding, ...]
    """One for each piece. The harms come first, in the order of the guarantees."""
    clean: Story
    """A story in which nothing goes wrong, for what the handler's calls are."""
    effects: tuple[Effect, ...]
    gauges: tuple[Gauge, ...] = ()
    at_places: tuple[Finding, ...] = ()
    """Every harm at a place that work must reach, since one piece may be harmed at several."""

    @property
    def harm(self) -> Finding | None:
        return self.findings[0] if self.findings[0].is_harm else None


@dataclass(frozen=True)
class Report:
    shown: Outcome
    """The smallest story that hurts. After a pass, the most eventful one."""
    tried: Counter[str]
    cause: Cause | None = None
