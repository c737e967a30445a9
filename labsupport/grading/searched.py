"""An exercise that declares its workload, guarantees and conditions, and leaves the judging."""

from collections.abc import Sequence
from dataclasses import dataclass

from .. import judge
from ..judge import Condition, Guarantee, Report, Workload, telling
from ..judge.causes import words
from ..judge.findings import Outcome
from .drill import Drill, Evidence
from .exercise import Exercise, MistakeError


@dataclass(frozen=True)
class Search:
    work: Workload
    guarantees: Sequence[Guarantee]
    under: Sequence[Condition]

    @property
    def brief(self) -> str:
        musts = "".join(f"\n- {guarantee.words(self.work)}" for guarantee in self.guarantees)
        troubles = "".join(f"\n- {condition.words(self.work)}" for condition in self.under)
        return (
            f"**What must hold:**\n{musts}\n\n"
            f"**What the check tries, alone and together, to break that:**\n{troubles}"
        )

    def run(self, drill: Drill) -> Report:
        declared = self.work, self.guarantees, self.under
        return judge.search(drill, drill.blueprint, *declared, drill.random, drill.say)


class SearchedExercise(Exercise):
    work: Workload
    guarantees: Sequence[Guarantee]
    under: Sequence[Condition]

    def __init__(self) -> None:
        self._search = Search(self.work, self.guarantees, self.under)
        self.expected = f"{'; '.join(g.words(self.work) for g in self.guarantees)}."

    def __reduce__(self) -> tuple[type["SearchedExercise"], tuple[()]]:
        """The worker process makes its own, since a declaration holds functions."""
        return type(self), ()

    @property
    def brief(self) -> str:
        return self._search.brief

    def drill(self, drill: Drill) -> Report:
        return self._search.run(drill)

    def outcome(self, seen: Evidence) -> Outcome | None:
        return seen.plan.shown if isinstance(seen.plan, Report) else None

    def judge(self, seen: Evidence) -> str:
        return verdict_on(seen.plan)


def verdict_on(report: Report) -> str:
    """Says what a pass covered, or raises MistakeError."""
    if report.cause is None:
        return telling.what_was_tried(report)
    story = report.shown.story
    has_steps = len(story.works) == 1 and any(len(attempt.steps) > 1 for attempt in story.attempts)
    raise MistakeError(
        report.cause.code,
        telling.headline(report.shown),
        words.said(report.cause),
        also=words.proof(report.cause),
        picture=".steps()" if has_steps else None,
        outcome=report.shown,
    )
