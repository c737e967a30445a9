"""What must hold of the work's effects, whatever happens."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..cloud import trace
from ..wording import duration
from .effects import Effect, Reaching
from .findings import Finding
from .gauges import Gauge
from .mishaps import Mishap
from .stories import Story
from .work import Updates, Work, Workload

# Each lap of a queue takes a moment more than its visibility timeout.
GRACE = 1.02


@dataclass(frozen=True)
class Guarantee:
    words: Callable[[Workload], str]
    breaches: Callable[[Story], Iterator[Finding]]
    effect: Effect | None = None
    kept_for: float = 0
    """How long after the rest of a story it can still be broken."""
    gauge: Callable[[Story], Gauge | None] | None = None


class Chosen(NamedTuple):
    """The pieces that an effect is for. The others must not have it."""

    words: str
    """Such as "each large order"."""
    includes: Callable[[Work], bool]


def exactly_once(effect: Effect, only: Chosen | None = None) -> Guarantee:
    """Each good piece has the effect once. One that is not wanted, or not chosen, never has it."""
    return _counted(effect, "once", lambda story, work: 1, only)


def at_least_once(effect: Effect, only: Chosen | None = None) -> Guarantee:
    """As `exactly_once`, but a repeat is no harm."""
    return _counted(effect, "at least once", lambda story, work: None, only)


def never_lost(effect: Effect, outlasting: float = 0) -> Guarantee:
    """A piece that a mishap keeps from its effect must end in a net.

    One of no more than `outlasting` seconds is no excuse.
    """

    def breaches(story: Story) -> Iterator[Finding]:
        was_struck = any(
            isinstance(m, Mishap) and m.seconds > outlasting for m in story.trial.moves
        )
        for finding in exactly_once(effect).breaches(story):
            yield replace(finding, is_harm=not (was_struck and finding.fate == "set aside"))

    def words(work: Workload) -> str:
        why = f"after {duration(outlasting)} of trouble" if outlasting else "if it cannot be"
        return f"each good {work.noun} {effect.done} once, or else set aside {why}"

    return Guarantee(words, breaches, effect)


def once_unless_in_doubt(effect: Effect, only: Chosen | None = None) -> Guarantee:
    """For a system that takes no key: no handler can know of a call that a fault hid."""

    def most(story: Story, work: str) -> int:
        doubts = 0
        for attempt in story.attempts_at(work):
            if did := attempt.did(effect, work):
                since = [step for step in attempt.steps if step.at >= did[0].at]
                doubts += any(step.fault for step in since) or attempt.outcome == "timeout"
        return 1 + doubts

    often = "once, and again only after a fault that follows the first time"
    return _counted(effect, often, most, only)


def _counted(
    effect: Effect, often: str, most: Callable[[Story, str], int | None], only: Chosen | None = None
) -> Guarantee:
    def breaches(story: Story) -> Iterator[Finding]:
        done = Counter(occurrence.work for occurrence in effect.occurrences(story))
        for work in (work for work in story.works.values() if not work.is_poison):
            if not work.is_wanted or (only and not only.includes(work)):
                if done[work.id]:
                    yield Finding(work, "let in", effect=effect)
            elif not done[work.id]:
                yield unfinished(story, work, effect)
            elif done[work.id] > 1 and done[work.id] > (most(story, work.id) or done[work.id]):
                yield Finding(work, "repeated", effect=effect, times=done[work.id])

    def words(work: Workload) -> str:
        if only:
            return f"{only.words} {effect.done} {often}, and no other"
        return f"each good {work.noun} {effect.done} {often}"

    return Guarantee(words, breaches, effect)


def in_order(effect: Effect) -> Guarantee:
    """Within a group, the pieces first have the effect in the order in which they were sent."""

    def breaches(story: Story) -> Iterator[Finding]:
        done = list(dict.fromkeys(found.work for found in effect.occurrences(story)))
        sent = [work for work in good_work(story) if work.id in done]
        for place, work in enumerate(sent):
            earlier = (other.id for other in sent[:place] if other.group == work.group)
            if overtaken := [name for name in earlier if done.index(name) > done.index(work.id)]:
                yield Finding(work, "out of order", effect=effect, overtook=overtaken[0])

    return Guarantee(lambda _: f"each group {effect.done} in order", breaches, effect)


def ends_as_modelled(words: str) -> Guarantee:
    """For a `Modelled` workload. The words say what its model is."""

    def breaches(story: Story) -> Iterator[Finding]:
        for work in story.works.values():
            if (state := story.states.get(work.id)) and state.found != state.modelled:
                end = unfinished(story, work, None)
                yield replace(end, fate=end.fate if end.where else "wrong", state=state)

    return Guarantee(lambda work: f"{words}, within {duration(work.patience)}", breaches)


def cleared() -> Guarantee:
    """No good piece is left waiting or dead-lettered at the end."""

    def breaches(story: Story) -> Iterator[Finding]:
        for work in good_work(story):
            left = (
                path for path in story.paths(work.id) if path.fate in ("waiting", "dead-lettered")
            )
            if any(not (story.is_redrive and path.of(trace.Done)) for path in left):
                yield unfinished(story, work, None)

    def words(work: Workload) -> str:
        left = "message" if isinstance(work, Updates) else f"good {work.noun}"
        return f"no {left} left in a queue or a DLQ"

    return Guarantee(words, breaches)


@dataclass(frozen=True)
class Looped:
    def told(self, several: bool) -> str:
        return "went round until Lambda's recursive loop detection stopped it"

    @property
    def briefly(self) -> str:
        return "looped"


def set_aside(within: float = math.inf, kept_for: float = 86_400) -> Guarantee:
    """Poison reaches a net `within` so many seconds, and is kept there for `kept_for`."""

    def breaches(story: Story) -> Iterator[Finding]:
        for work in (work for work in story.works.values() if work.is_poison):
            finding = unfinished(story, work, None)
            moves = [m for path in story.paths(work.id) for m in path.of(trace.DeadLettered)]
            if finding.fate != "set aside":
                yield finding
            elif any(path.of(trace.RecursionStopped) for path in story.paths(work.id)):
                yield replace(finding, breach=Looped())
            elif moves and moves[0].at - story.start > within * GRACE:
                yield Finding(work, "set aside", where=finding.where, limit=within)

    soon = f" within {duration(within)}" if within < math.inf else ""
    words = f"poison set aside{soon}, and kept for {duration(kept_for)} at least"
    return Guarantee(lambda _: words, breaches, kept_for=kept_for)


def whatever_else(guarantee: Guarantee) -> Guarantee:
    """Work that is not wanted may have the effect too."""

    def breaches(story: Story) -> Iterator[Finding]:
        return (finding for finding in guarantee.breaches(story) if finding.fate != "let in")

    return replace(guarantee, breaches=breaches)


def together(words: str, *each: Guarantee) -> Guarantee:
    """Several, as one line of a task."""

    def breaches(story: Story) -> Iterator[Finding]:
        return (finding for guarantee in each for finding in guarantee.breaches(story))

    return Guarantee(lambda _: words, breaches, each[0].effect, max(g.kept_for for g in each))


def findings_in(story: Story, guarantees: Sequence[Guarantee]) -> tuple[Finding, ...]:
    noted = [finding for guarantee in guarantees for finding in guarantee.breaches(story)]
    found: dict[str, Finding] = {}
    for finding in sorted(noted, key=lambda finding: not finding.is_harm):
        found.setdefault(finding.work.id, finding)
    for work in (work for work in story.works.values() if work.id not in found):
        found[work.id] = replace(_harmless_end(story, work, guarantees), is_harm=False)
    return tuple(found.values())


def harms_at_places(story: Story, guarantees: Sequence[Guarantee]) -> tuple[Finding, ...]:
    noted = (finding for guarantee in guarantees for finding in guarantee.breaches(story))
    return tuple(one for one in noted if one.is_harm and isinstance(one.effect, Reaching))


def _harmless_end(story: Story, work: Work, guarantees: Sequence[Guarantee]) -> Finding:
    """Of work that breaks no guarantee, which may allow it to wait in a net."""
    if work.is_poison:
        return unfinished(story, work, None)
    if not work.is_wanted:
        return Finding(work, "kept out")
    if any(route.of(trace.DeadLettered) for route in story.routes(work.id)):
        for effect in filter(None, (guarantee.effect for guarantee in guarantees)):
            is_missing = all(one.work != work.id for one in effect.occurrences(story))
            if is_missing and (kept := story.keepings(work.id)):
                return Finding(work, "set aside", effect=effect, where=kept[0].place)
    return Finding(work, "done")


def good_work(story: Story) -> list[Work]:
    return [work for work in story.works.values() if work.is_wanted and not work.is_poison]


def unfinished(story: Story, work: Work, effect: Effect | None) -> Finding:
    """A deleted message whose work never happened is lost work."""
    holders = story.queues_holding(work.id)
    if waiting := [name for name in holders if name in story.polled]:
        return Finding(work, "stuck", effect=effect, where=waiting[0])
    if nets := holders if story.queue else story.nets_holding(work.id):
        return Finding(work, "set aside", effect=effect, where=nets[0])
    return Finding(work, "lost", effect=effect)
