"""Each condition alone, then pairs, then seeded mixes. A failure is shrunk while it still hurts.

The budgets are counts of trials, never times, so that a verdict is the same on every machine.
"""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from ..blueprint import Blueprint
from ..cloud.runtime.arns import unqualified
from ..staging import Builder
from . import repairs
from .conditions import Condition, Design
from .findings import Cause, Outcome, Report
from .guarantees import Guarantee, findings_in, harms_at_places
from .midnight import across_midnight
from .playing import Player
from .stories import Story
from .trials import Aimed, Fault, Midnight, Piece, Trial
from .work import Updates, Workload

MOST_ALONE = 60
"""For each condition."""
MOST_PAIRS, MOST_WITH_POISON = 40, 12
MIXES = 8
SHRINKING_PIECES = 120
"""In all the trials that shrink a story, together."""
PLAIN, PAIRS, MIXED = "plain run", "pair", "deeper combination"


def search(
    builder: Builder,
    built: Blueprint,
    workload: Workload,
    guarantees: Sequence[Guarantee],
    conditions: Sequence[Condition],
    dice: random.Random,
    say: Callable[[str, int, int], object] = lambda *_: None,
) -> Report:
    """`builder` works in a copy of the design, which `built` describes."""
    workload.prepare(builder)
    workload = workload.within(builder, built)
    effects = tuple(dict.fromkeys(g.effect for g in guarantees if g.effect))
    player = Player(builder, built, workload, effects, max(g.kept_for for g in guarantees))
    lone = Trial((Piece(0, group=next(iter(workload.groups), None)),))
    if isinstance(workload, Updates):
        lone = Trial.one_by_one(range(len(workload.history)))
    clean = player.play(lone)

    def judged(story: Story) -> Outcome:
        gauges = tuple(filter(None, (g.gauge(story) for g in guarantees if g.gauge)))
        findings = findings_in(story, guarantees)
        at_places = harms_at_places(story, guarantees) if findings[0].is_harm else ()
        return Outcome(story, findings, clean, effects, gauges, at_places)

    def play(trial: Trial) -> Outcome:
        return judged(player.play(trial))

    shown, tried = judged(clean), Counter([PLAIN])
    if not shown.harm:
        # The second piece is like the first in all but its id.
        plan = [(PLAIN, lone), *_plan(player, clean, conditions, dice)]
        for number, (kind, trial) in enumerate(plan, 1):
            say("trying to break it", number - 1, len(plan))
            tried[kind] += 1
            outcome = play(trial)
            if outcome.harm or _eventfulness(outcome.story) > _eventfulness(shown.story):
                shown = outcome
            if outcome.harm:
                break
    if not shown.harm:
        return Report(shown, tried)

    def replay(trial: Trial) -> Outcome:
        player.go_cold()  # or what a warm handler remembers of other stories would blur this one
        return play(trial)

    shown = _shrunk(shown, replay)
    from . import causes  # only now, since importing them all would slow a lab's start

    return Report(shown, tried, _cause_of(shown, causes.suspects(shown, built), player, replay))


class Survey:
    """A search that goes on after a harm, to find one story for each kind that there is.

    It is for a design of which nothing was known, so its caller has first played `clean`.
    """

    def __init__(
        self,
        player: Player,
        clean: Story,
        guarantees: Sequence[Guarantee],
        suspects: Callable[[Outcome, Blueprint], Iterable[Cause]],
    ) -> None:
        self.tried: Counter[str] = Counter()
        self.harms: dict[object, Report] = {}
        self._player, self._clean, self._suspects = player, clean, suspects
        self._guarantees = guarantees
        self._effects = tuple(dict.fromkeys(g.effect for g in guarantees if g.effect))
        self.most_eventful = self.judged(clean, guarantees)

    def plan(self, conditions: Sequence[Condition], dice: random.Random) -> list[tuple[str, Trial]]:
        return _plan(self._player, self._clean, conditions, dice)

    def judged(self, story: Story, guarantees: Sequence[Guarantee]) -> Outcome:
        return Outcome(story, findings_in(story, guarantees), self._clean, self._effects)

    def consider(self, kind: str, story: Story) -> None:
        self.tried[kind] += 1
        if _eventfulness(story) > _eventfulness(self.most_eventful.story):
            self.most_eventful = self.judged(story, self._guarantees)
        fates = set()
        for guarantee in self._guarantees:
            outcome = self.judged(story, [guarantee])
            if (harm := outcome.harm) is None:
                continue
            fate = harm.work.id, harm.fate, type(harm.breach)
            is_told = fate in fates  # by an earlier guarantee, in its own terms
            fates.add(fate)
            # A loss that no run owned up to is another flaw than one after a crash.
            is_silent = harm.fate == "lost" and all(a.outcome == "success" for a in story.attempts)
            if not is_told and (key := (_kind_of_harm(outcome), is_silent)) not in self.harms:
                self.harms[key] = self._explained(outcome, guarantee)

    def _explained(self, outcome: Outcome, guarantee: Guarantee) -> Report:
        def replay(trial: Trial) -> Outcome:
            self._player.go_cold()
            return self.judged(self._player.play(trial), [guarantee])

        shown = _shrunk(outcome, replay)
        suspects = self._suspects(shown, self._player.built)
        return Report(shown, self.tried, _cause_of(shown, suspects, self._player, replay))


def _design(player: Player, clean: Story) -> Design:
    design, built = Design(player.workload, player.built, player.play), player.built
    if not clean.attempts:
        return design
    attempt, runs = clean.attempts[0], tuple(tuple(run.steps) for run in clean.attempts)
    function = built.function(unqualified(attempt.function))
    timeout = function.timeout if function else 0  # an action's function is no part of the design
    seconds = (attempt.ending.at if attempt.ending else clean.end) - attempt.started
    design = replace(design, calls=runs[0], runs=runs, run_seconds=seconds, timeout=timeout)
    if queue := built.queue(clean.queue or ""):
        size = max((mapping.batch_size for mapping in built.mappings_from(queue.name)), default=1)
        return replace(design, visibility=queue.visibility, batch_size=size)
    readers = built.mappings_from(player.workload.stream or "")
    return replace(design, batch_size=max((m.batch_size for m in readers), default=1))


def _plan(
    player: Player, clean: Story, conditions: Sequence[Condition], dice: random.Random
) -> list[tuple[str, Trial]]:
    trials = _trials(_design(player, clean), conditions, dice)
    return list(across_midnight(trials, clean, player.built))


def _trials(
    design: Design, conditions: Sequence[Condition], dice: random.Random
) -> Iterator[tuple[str, Trial]]:
    for condition in conditions:
        alone = _at_most(MOST_ALONE, list(condition.alone(design)), dice)
        yield from ((condition.counted_as, trial) for trial in alone)
    faults = [fault for condition in conditions for fault in condition.faults(design)]
    settings = [trial for condition in conditions for trial in condition.settings(design)]
    pairs = dict.fromkeys(
        setting.plus(fault, piece)
        for setting in settings
        for fault in faults
        for piece in (setting.good if isinstance(fault, Aimed) else [0])
    )
    plain = [trial for trial in pairs if len(trial.good) == len(trial.pieces)]
    poisoned = [trial for trial in pairs if len(trial.good) < len(trial.pieces)]
    chosen = _at_most(MOST_PAIRS, plain, dice)
    chosen += _at_most(min(MOST_WITH_POISON, MOST_PAIRS - len(chosen)), poisoned, dice)
    yield from ((PAIRS, trial) for trial in chosen)
    later = [fault for condition in conditions for fault in condition.later_faults(design)]
    if faults and later:
        # A run that dies after its first call leaves the most for its retry to clear up.
        [after_a_death] = design.lone(faults[:1])
        deadliest = [m for m in later if not isinstance(m, Fault) or m.kind == "crash after"]
        yield from ((PAIRS, after_a_death.plus(move, 0)) for move in deadliest)
        bases = [*design.lone(faults), *plain]
        for base in dice.choices(bases, k=MIXES):
            yield MIXED, base.plus(dice.choice(later), dice.choice(base.good))


def _at_most(number: int, trials: list[Trial], dice: random.Random) -> list[Trial]:
    """In their order, which has the cheap and the telling ones first."""
    places = dice.sample(range(len(trials)), min(number, len(trials)))
    return [trials[place] for place in sorted(places)]


def _eventfulness(story: Story) -> tuple[bool, int, int]:
    troubles = sum(not isinstance(move, Midnight) for move in story.trial.moves)
    troubles += any(piece.is_poison for piece in story.trial.pieces)
    return len(story.attempts) > 1 and bool(troubles), troubles, len(story.works)


def _shrunk(outcome: Outcome, play: Callable[[Trial], Outcome]) -> Outcome:
    """The harm must stay of the same kind, or the story would drift to another mistake."""
    if len(outcome.story.works) > 2 * SHRINKING_PIECES:  # a peak, whose size is the point
        return outcome
    seen, budget = {outcome.story.trial}, SHRINKING_PIECES
    candidates = outcome.story.trial.smaller()
    while budget > 0 and (trial := next(candidates, None)):
        if trial not in seen:
            seen.add(trial)
            budget -= len(trial.pieces)
            if _kind_of_harm(smaller := play(trial)) == _kind_of_harm(outcome):
                outcome, candidates = smaller, trial.smaller()
    return outcome


def _kind_of_harm(outcome: Outcome) -> object:
    harm = outcome.harm
    if harm is None:
        return None
    work = harm.work
    return (
        harm.fate,
        work.is_poison,
        work.is_foreign,
        work.is_wanted,
        harm.effect,
        type(harm.breach),
    )


def _cause_of(
    outcome: Outcome, suspects: Iterable[Cause], player: Player, play: Callable[[Trial], Outcome]
) -> Cause:
    """A setting is blamed only if the same story ends well once it is repaired."""
    for cause in suspects:
        if not cause.mended_by:
            return cause
        with repairs.applied(
            player, cause.mended_by, cause.fields.get("mapping") or cause.fields["queue"]
        ):
            if not play(outcome.story.trial).harm:
                return cause
    raise AssertionError("The last suspect is always what was seen.")
