"""A report in words: the fate of each piece of work, and what befell it."""

import math
from collections import defaultdict
from typing import NamedTuple

from ..cloud.services.stepfunctions.events import TaskStarted
from ..wording import count, duration, listing, times
from .findings import Finding, Outcome, Report
from .mishaps import Mishap
from .stories import Attempt, Step, Story
from .trials import (
    Balk,
    Midnight,
    Outage,
    Overlap,
    Race,
    Repeat,
    ShortReads,
    ShortReceives,
    SlowAnswer,
    Slowdown,
    TaskFault,
)

_MOST_CLAUSES = 3


class Trouble(NamedTuple):
    """Something that the search did, for a picture to mark."""

    start: float
    end: float
    words: str


def fate(finding: Finding, several: bool = False) -> str:
    """What follows the work's name."""
    was, is_ = ("were", "are") if several else ("was", "is")
    done = finding.effect.done if finding.effect else None
    if finding.breach:
        return finding.breach.told(several)
    if state := finding.state:
        held = f", with a message {finding.fate} in {finding.where}" if finding.where else ""
        return f"ended up {state.found}, and should be {state.modelled}{held}"
    match finding.fate:
        case "stuck" | "set aside" if finding.work.is_foreign:
            return f"{is_} {finding.fate} in {finding.where}"
        case "repeated":
            return f"{was} {done} {times(finding.times)}"
        case "out of order":
            return f"{was} {done} before {finding.overtook}"
        case "lost":
            missed = finding.effect.missed if finding.effect else f"lost, and {is_} in no queue"
            return f"{was} {missed}"
        case "let in":
            return f"{was} {done}, and should not have been"
        case "kept out":
            return f"{was} kept out"
        case "stuck" | "set aside" if not (done or finding.work.is_poison):
            return f"{was} done, yet {is_} {finding.fate} in {finding.where}"
        case "stuck":
            return f"{is_} stuck in {finding.where}{f', and {was} never {done}' if done else ''}"
        case "set aside" if finding.limit:
            return f"{was} set aside in {finding.where}, but not within {duration(finding.limit)}"
        case "set aside":
            return f"{was} set aside in {finding.where}{f', and never {done}' if done else ''}"
    return f"{was} done"


def briefly(finding: Finding) -> str:
    """For the end of a row."""
    done = finding.effect.done if finding.effect else None
    if finding.breach:
        return finding.breach.briefly
    if finding.fate == "repeated":
        return f"{done} {times(finding.times)}"
    if finding.fate == "let in":
        return f"wrongly {done}"
    if finding.limit:
        return "set aside late"
    if finding.state and not finding.where:
        return f"wrongly {finding.state.found}"
    return (
        f"{finding.fate}, not {done}" if done and finding.fate != "out of order" else finding.fate
    )


def name(finding: Finding) -> str:
    work = finding.work
    what = "poison" if work.is_poison else work.sample.what if work.sample else None
    what = f"poison: {work.sample.what}" if work.is_poison and work.sample else what
    return f"{work.id} ({what})" if what else work.id


def fates(findings: tuple[Finding, ...]) -> list[str]:
    """One clause for each fate, the harms first."""
    alike: defaultdict[tuple[str, bool], list[Finding]] = defaultdict(list)
    for finding in findings:
        alike[fate(finding), finding.work.is_poison].append(finding)
    return [
        f"{listing(map(name, same), most=3)} {fate(same[0], len(same) > 1)}"
        for same in alike.values()
    ]


def title(outcome: Outcome) -> str:
    return f"From {outcome.story.entrance}: {'; '.join(fates(outcome.findings)[:_MOST_CLAUSES])}"


def headline(outcome: Outcome) -> str:
    """What befell the work, and then the harm."""
    works, harm = outcome.story.works.values(), fates(outcome.findings)[0]
    befell = [trouble.words for trouble in troubles(outcome)]
    poison = [w.id for w in works if w.is_poison and outcome.findings[0].work != w]
    befell += [f"{listing(poison)} can never succeed"] if poison else []
    pieces = outcome.story.trial.pieces
    if outcome.story.deliveries:
        befell = [_dealt(outcome.story), *befell]
    elif outcome.story.is_redrive:
        befell = [f"{count(len(works), 'dead letter')} awaited the redrive", *befell]
    elif len({piece.after for piece in pieces}) == len(pieces) > 1:
        over = duration(pieces[-1].after - pieces[0].after)
        befell = [f"{_sent(len(pieces), outcome.story)} over {over}", *befell]
    elif (together := sum(not piece.after for piece in outcome.story.trial.pieces)) > 1:
        befell = [f"{_sent(together, outcome.story)} {_how_close(outcome.story)}", *befell]
    if befell:
        return f"{', and '.join(befell)}; {harm}."
    first = outcome.findings[0]
    is_trouble_itself = first.work.is_poison or first.work.sample or (first.breach and first.where)
    return f"{harm}." if is_trouble_itself else f"with nothing going wrong, {harm}."


def _sent(number: int, story: Story) -> str:
    return f"{count(number, story.noun, story.plural)} were sent"


def _how_close(story: Story) -> str:
    """Requests go out one after another."""
    sent = [e.answers[0].at - e.answers[0].seconds for e in story.exchanges.values() if e.answers]
    return f"within {duration(math.ceil(max(sent) - min(sent)))}" if sent[1:] else "at once"


def _dealt(story: Story) -> str:
    deliveries, batches = iter(story.deliveries), []
    for batch in story.trial.batches:
        names = [story.called(next(deliveries)) for _ in batch]
        batches.append(f"{listing(names)} together" if names[1:] else names[0])
    news = "the queue delivered" if all(d.tracks for d in story.deliveries) else "the check made"
    return f"{news} {', then '.join(batches)}"


class Tally(str):
    """A headline that says what was tried, and no more."""


def what_was_tried(report: Report) -> Tally:
    kinds = listing((count(number, kind) for kind, number in report.tried.items()), most=99)
    measured = "; ".join(gauge.summary for gauge in report.shown.gauges)
    pictured = f" Its timeline shows: {measured}." if measured else ""
    return Tally(f"it held in all {report.tried.total()} stories: {kinds}.{pictured}")


def troubles(outcome: Outcome) -> list[Trouble]:
    story, found = outcome.story, []
    outages = [move for move in story.trial.moves if isinstance(move, Outage | Balk)]
    for attempt in story.attempts:
        clashes = [step for step in attempt.steps if step.fault == "conflict"]
        for step in attempt.steps:
            if any(step is again for again in clashes[1:]):
                continue
            if step.fault and step.target not in (outage.system for outage in outages):
                found.append(Trouble(step.at, step.at, _fault(outcome, attempt, step)))
    for move in story.trial.moves:
        match move:
            case TaskFault():
                found += _at_a_task(story, move)
            case Outage(kind="lost answer"):
                words = f"every answer of {move.system} was lost for {duration(move.seconds)}"
                found.append(Trouble(story.start, story.start + move.seconds, words))
            case Outage():
                words = f"{move.system} was down for {duration(move.seconds)}"
                found.append(Trouble(story.start, story.start + move.seconds, words))
            case Balk():
                work = story.works[move.piece].id
                words = f"{move.system} failed {work} for {duration(move.seconds)}"
                calls = (s.at for a in story.attempts for s in a.about(work) if s.fault)
                began = min(calls, default=story.start) if move.from_first_call else story.start
                found.append(Trouble(began, began + move.seconds, words))
            case Mishap():
                began = story.start + move.after
                found.append(Trouble(began, began + move.seconds, move.words))
            case Slowdown():
                words = f"each call to {move.system} took {duration(move.seconds)} more"
                found.append(Trouble(story.start, story.start, words))
            case ShortReceives():
                words = f"no receive gave more than {move.most} messages"
                found.append(Trouble(story.start, story.start, words))
            case ShortReads():
                words = f"no read gave more than {move.most} records"
                words += ", some gave none" if move.has_empty_reads else ""
                found.append(Trouble(story.start, story.start, words))
            case Midnight() if outcome.harm:  # which has been shrunk, and so needs it
                at = story.start + move.after
                found.append(Trouble(at, at, "the date changed at midnight"))
            case Overlap():
                found += _overlap(outcome, move)
            case Repeat() | Race() | SlowAnswer():
                found += _aimed(outcome, move)
    return sorted(found)


def _at_a_task(story: Story, move: TaskFault) -> list[Trouble]:
    words = {
        "failure": f"the call in {move.state} failed once",
        "lost answer": f"the answer to {move.state} was lost once",
        "slow call": f"the call in {move.state} arrived {duration(move.seconds)} late",
        "slow answer": f"the answer to {move.state} came {duration(move.seconds)} late",
    }[move.kind]
    tries = [e.at for e in story.events if isinstance(e, TaskStarted) and e.state == move.state]
    return [Trouble(at, at + move.seconds, words) for at in tries[:1]]


def _overlap(outcome: Outcome, move: Overlap) -> list[Trouble]:
    story = outcome.story
    for attempt in story.attempts:
        steps = attempt.steps[move.call - 1 : move.call + 1]
        if len(steps) == 2 and steps[0].at <= story.deliveries[-1].at <= steps[1].at:
            given, calls = story.called(story.given_to(attempt)[0]), (s.operation for s in steps)
            words = f"the run for {given} paused between {listing(calls)} while the other ran"
            return [Trouble(steps[0].at, steps[1].at, words)]
    return []


def _aimed(outcome: Outcome, move: Repeat | Race | SlowAnswer) -> list[Trouble]:
    story = outcome.story
    work = story.works[move.piece].id
    if isinstance(move, Repeat):
        arrivals = [path.sent.at for path in story.paths(work)][1:2]
        if move.how == "rewind":
            again = [route.sent.at for route in story.routes(work) if route.is_duplicate][:1]
            return [Trouble(at, at, f"the checkpoint past {work} was lost") for at in again]
        how = (
            f"SQS delivered {work} again"
            if move.how == "redelivery"
            else f"the app sent {work} again"
        )
        if move.how == "resend":
            arrivals = story.resent_at[:1] or arrivals
        elif move.function:  # its second path may be another branch's
            arrivals = [route.sent.at for route in story.routes(work) if route.is_duplicate][:1]
        when = "" if move.after is None else f" after {duration(move.after)}"
        return [Trouble(at, at, how + when) for at in arrivals]
    attempts = sorted((a for a in story.attempts if a.about(work)), key=lambda a: a.run)
    attempts = attempts[move.after_runs :] if isinstance(move, Race) else attempts
    if not attempts:
        return []
    steps = attempts[0].about(work)
    if isinstance(move, SlowAnswer):
        end, slow = attempts[0].started + move.until, [s for s in steps if s.spot == move.spot]
        return [
            Trouble(s.at, end, f"{_doing(outcome, s)} took {duration(end - s.at)}") for s in slow
        ]
    if move.call >= len(steps):
        return []
    step = steps[move.call]
    between = f"between {_doing(outcome, steps[move.call - 1])} and {_doing(outcome, step, 'it')}"
    held = "the retry" if move.after_runs else "the first"
    return [Trouble(step.at, step.at, f"a second copy ran while {held} was {between}")]


def _fault(outcome: Outcome, attempt: Attempt, step: Step) -> str:
    doing = _doing(outcome, step)
    if step.fault in ("down", "failure", "denied", "function error"):
        return f"a call failed while {doing}"
    if step.fault == "stale read":
        return f"a read was out of date while {doing}"
    if step.fault == "entries failed":
        return f"a batch was answered 200, with its entries under Failed, while {doing}"
    if step.fault == "conflict":
        table = step.tables[step.item_in_use]
        tries = sum(other.fault == "conflict" for other in attempt.steps)
        often = f", {tries} times" if tries > 1 else ""
        return f"a transaction clashed with another write to its item in {table}{often}"
    if step.fault == "lost answer":
        return f"the answer was lost after {doing}"
    alike = (a for a in outcome.story.attempts_at(step.work) if a.function == attempt.function)
    run = "a run" if attempt is next(alike) else "the retry"
    return f"{run} was killed {'after' if step.fault == 'crash after' else 'before'} {doing}"


def _doing(outcome: Outcome, step: Step, work: str | None = None) -> str:
    work = work or step.work
    for effect in outcome.effects:
        if effect.is_tried_by(step):
            return effect.doing.format(work)
    if step.path:
        return f"calling {step.operation} {step.target}{step.path} for {work}"
    if not step.is_on_table:
        return f"calling {step.operation} for {work}"
    return f"writing {work} to the table" if step.is_write else f"looking {work} up"
