"""What must hold of the work's effects, whatever happens."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from ..cloud import trace
from ..wording import duration
from .findings import Finding
from .stories import Story
from .work import Effect, Updates, Work, Workload

# Each lap of a queue takes a moment more than its visibility timeout.
_GRACE = 1.02


@dataclass(frozen=True)
class Guarantee:
    words: Callable[[Workload], str]
    breaches: Callable[[Story], Iterator[Finding]]
    effect: Effect | None = None
    kept_for: float = 0
    """How long after the rest of a story it can still be broken."""


def exactly_once(effect: Effect) -> Guarantee:
    return _counted(effect, "once", lambda story, work: 1)


def at_least_once(effect: Effect) -> Guarantee:
    return _counted(effect, "at least once", lambda story, work: None)


def once_unless_in_doubt(effect: Effect) -> Guarantee:
    """For a system that takes no key: no handler can know of a call that a fault hid."""

    def most(story: Story, work: str) -> int:
        doubts = 0
        for attempt in story.attempts_at(work):
            if did := attempt.did(effect, work):
                since = [step for step in attempt.steps if step.at >= did[0].at]
                doubts += any(step.fault for step in since) or attempt.outcome == "timeout"
        return 1 + doubts

    return _counted(effect, "once, and again only after a fault that follows the first time", most)


def _counted(effect: Effect, often: str, most: Callable[[Story, str], int | None]) -> Guarantee:
    def breaches(story: Story) -> Iterator[Finding]:
        done = Counter(occurrence.work for occurrence in effect.occurrences(story.events))
        for work in _good(story):
            if not done[work.id]:
                yield _unfinished(story, work, effect)
            elif done[work.id] > 1 and done[work.id] > (most(story, work.id) or done[work.id]):
                yield Finding(work, "repeated", effect=effect, times=done[work.id])

    return Guarantee(lambda work: f"each good {work.noun} {effect.done} {often}", breaches, effect)


def in_order(effect: Effect) -> Guarantee:
    def breaches(story: Story) -> Iterator[Finding]:
        done = list(dict.fromkeys(found.work for found in effect.occurrences(story.events)))
        sent = [work for work in _good(story) if work.id in done]
        for place, work in enumerate(sent):
            earlier = (other.id for other in sent[:place] if other.group == work.group)
            if overtaken := [name for name in earlier if done.index(name) > done.index(work.id)]:
                yield Finding(work, "out of order", effect=effect, overtook=overtaken[0])

    return Guarantee(lambda _: f"each group {effect.done} in order", breaches, effect)


def ends_as_modelled(words: str) -> Guarantee:
    """For `Updates`. The words say what its model is."""

    def breaches(story: Story) -> Iterator[Finding]:
        for work in _good(story):
            if (state := story.states.get(work.id)) and state.found != state.modelled:
                end = _unfinished(story, work, None)
                yield replace(end, fate=end.fate if end.where else "wrong", state=state)

    return Guarantee(lambda work: f"{words}, within {duration(work.patience)}", breaches)


def cleared() -> Guarantee:
    def breaches(story: Story) -> Iterator[Finding]:
        for work in _good(story):
            if any(path.fate in ("waiting", "dead-lettered") for path in story.paths(work.id)):
                yield _unfinished(story, work, None)

    def words(work: Workload) -> str:
        left = "message" if isinstance(work, Updates) else f"good {work.noun}"
        return f"no {left} left in a queue or a DLQ"

    return Guarantee(words, breaches)


def set_aside(within: float, kept_for: float = 86_400) -> Guarantee:
    def breaches(story: Story) -> Iterator[Finding]:
        for work in (work for work in story.works.values() if work.is_poison):
            finding = _unfinished(story, work, None)
            moves = [m for path in story.paths(work.id) for m in path.of(trace.DeadLettered)]
            if finding.fate != "set aside":
                yield finding
            elif moves and moves[0].at - story.start > within * _GRACE:
                yield Finding(work, "set aside", where=finding.where, limit=within)

    words = (
        f"poison set aside within {duration(within)}, and kept for {duration(kept_for)} at least"
    )
    return Guarantee(lambda _: words, breaches, kept_for=kept_for)


def findings_in(story: Story, guarantees: Sequence[Guarantee]) -> tuple[Finding, ...]:
    found: dict[str, Finding] = {}
    for guarantee in guarantees:
        for finding in guarantee.breaches(story):
            found.setdefault(finding.work.id, finding)
    for work in story.works.values():
        end = _unfinished(story, work, None) if work.is_poison else Finding(work, "done")
        found.setdefault(work.id, Finding(work, end.fate, is_harm=False, where=end.where))
    return tuple(found.values())


def _good(story: Story) -> list[Work]:
    return [work for work in story.works.values() if not work.is_poison]


def _unfinished(story: Story, work: Work, effect: Effect | None) -> Finding:
    """A deleted message whose work never happened is lost work."""
    holders = story.queues_holding(work.id)
    if story.queue in holders:
        return Finding(work, "stuck", effect=effect, where=story.queue)
    if holders:
        return Finding(work, "set aside", effect=effect, where=holders[0])
    return Finding(work, "lost", effect=effect)
