"""A key that holds the date is stable all day, so some stories are played across midnight.

They are stories that the search would play anyway, and an idle wait costs nothing.
"""

from collections.abc import Iterable, Iterator

from ..blueprint import Blueprint
from .stories import Story
from .trials import Fault, Midnight, Repeat, Trial

_JUST_AFTER = 0.25
_ROOMY_GAP = 30
"""Seconds before a repeat, in which midnight is sure to fall between the two."""


def across_midnight(
    plan: Iterable[tuple[str, Trial]], clean: Story, built: Blueprint
) -> Iterator[tuple[str, Trial]]:
    """One repeat, and each death just after a call that has an idempotency key."""
    plan = list(plan)
    midnights = {} if _has_a_schedule(built) else _midnights([trial for _, trial in plan], clean)
    for kind, trial in plan:
        yield kind, trial.plus(midnights[trial], 0) if trial in midnights else trial


def _has_a_schedule(built: Blueprint) -> bool:
    """It would run for hours, while the search waited."""
    settings = [rule.settings for rule in built.rules] + [s.settings for s in built.schedules]
    return any(s.get("ScheduleExpression") and s.get("State") != "DISABLED" for s in settings)


def _midnights(trials: list[Trial], clean: Story) -> dict[Trial, Midnight]:
    def just_after(moment: float) -> Midnight:
        return Midnight(round(moment - clean.start + _JUST_AFTER, 2))

    steps = (step for attempt in clean.attempts for step in attempt.steps)
    keyed = {step.spot: step.at for step in steps if step.key and not step.is_on_table}
    found: dict[Trial, Midnight] = {}
    gaps: dict[Trial, float] = {}
    for trial in (trial for trial in trials if len(trial.pieces) == 1):
        match trial.moves:
            case [Repeat(after=after)]:
                gaps[trial] = after or 0
            case [Fault("crash after", spot)] | [Repeat(), Fault("crash after", spot)]:
                found |= {trial: just_after(keyed[spot])} if spot in keyed else {}
    if gaps:
        repeat = max(gaps, key=lambda trial: min(gaps[trial], _ROOMY_GAP))
        ends = (attempt.ending.at for attempt in clean.attempts if attempt.ending)
        found[repeat] = just_after(max(ends, default=clean.start) + gaps[repeat] / 10)
    return found
