"""A timeline in words: its title, and a sentence for each line."""

from collections import Counter, defaultdict

from ...cloud import trace
from ...cloud.iam.causes import Denial
from ...cloud.runtime.arns import name_of, parse
from ...judge import telling
from ...wording import count, duration, listing, times
from .folding import Line
from .rows import FAILURES, Row

_MOST_CLAUSES = 3
_ORDINALS = ("first", "second", "third")

# What can be said of a row, the most striking first: (of one message, of several).
_VERBS = {
    "overlap": ("was in two runs at once", "were each in two runs at once"),
    "expired": ("expired", "expired"),
    "lost": ("was lost", "were lost"),
    "unfinished": ("ended in a failed execution", "ended in failed executions"),
    "denied": ("was denied by a policy, and dropped", "were denied by a policy, and dropped"),
    "dead-lettered": ("was dead-lettered", "were dead-lettered"),
    "failing": ("is still being retried", "are still being retried"),
    "stuck": ("is stuck", "are stuck"),
    "redriven": ("was redriven and done", "were redriven and done"),
    "retried": ("was done", "were done"),
    "held up": ("waited", "waited"),
    "duplicate": ("was delivered a second time", "were delivered a second time"),
    "repeat": ("was dropped as a repeat", "were dropped as repeats"),
    "still waiting": ("is still waiting", "are still waiting"),
    "queued": ("is", "are"),
    "throttled": ("was throttled, then done", "were throttled, then done"),
    "heard": ("was heard of", "were heard of"),
    "done": ("was done first time", "were done first time"),
    "filtered": ("was filtered out", "were filtered out"),
    "unlogged": ("was not logged by any trail", "were not logged by any trail"),
    "unmatched": ("was not matched", "were not matched"),
}
_ENDINGS = {
    "unfinished": "execution failed",
    "repeat": "dropped as a repeat",
    "filtered": "filtered out",
    "unmatched": "not matched",
    "unlogged": "not logged",
}


def finding(rows: list[Row]) -> str:
    alike: defaultdict[str, list[Row]] = defaultdict(list)
    for row in rows:
        alike[_character_in_title(row)].append(row)
    kinds = [kind for kind in _VERBS if kind in alike][:_MOST_CLAUSES]
    subjects = [_subject(alike[kind], rows, kind == "done" and kind != kinds[0]) for kind in kinds]
    return "; ".join(_clause(s, kind, alike[kind]) for s, kind in zip(subjects, kinds, strict=True))


def heading(row: Row) -> str:
    """Of one message's story, whose own lines say where and why."""
    return _clause(row.name, _character(row), [row])


def _tries(row: Row) -> int:
    return row.count("ran", "received", *FAILURES)


def _lies_in_a_queue(row: Row) -> bool:
    """Which may be just where it should be, so the title says where, and finds no fault."""
    is_handled = row.runs or row.count("throttled")
    return parse(row.journey.hops[-1].where).service == "sqs" and not is_handled


def _was_denied(row: Row) -> bool:
    """Which is what should become of a stranger's message."""
    ending = row.journey.ending
    is_denied = isinstance(ending, trace.Dropped) and ending.because.find(Denial) is not None
    return is_denied and not (_tries(row) or row.count("undelivered"))


def _character_in_title(row: Row) -> str:
    kind = _character(row)
    if kind == "still waiting" and _lies_in_a_queue(row):
        return "queued"
    return "denied" if kind == "lost" and _was_denied(row) else kind


def _character(row: Row) -> str:
    end = row.end.kind
    if row.overlaps_itself:
        return "overlap"
    if end == "still waiting":
        return "failing" if row.count(*FAILURES, "undelivered") else "stuck" if row.behind else end
    if end != "done":
        return end
    conditions = {
        "redriven": row.count("redriven"),
        "retried": _tries(row) > 1 or row.count("undelivered"),
        "held up": row.behind,
        "duplicate": row.journey.is_duplicate,
        "throttled": row.count("throttled"),
        "heard": parse(row.journey.sent.where).service == "cloudtrail",  # the event, not the call
    }
    return next((kind for kind, holds in conditions.items() if holds), end)


def _subject(rows: list[Row], everything: list[Row], are_the_rest: bool) -> str:
    # A message that was fanned out has a row for each copy.
    noun = ("copy", "copies") if all(row.branch for row in rows) else ("message", None)
    if len(rows) == len(everything) > 2:
        return f"All {count(len(rows), *noun)}"
    if len(rows) > 2 or len({row.name for row in rows}) < len(rows):
        return count(len(rows), "other") if are_the_rest else count(len(rows), *noun)
    return listing(_told_apart(row, everything) for row in rows)


def _told_apart(row: Row, everything: list[Row]) -> str:
    namesakes = [other for other in everything if other.label == row.label]
    if len(namesakes) == 1:
        return row.name
    place = next(number for number, other in enumerate(namesakes) if other is row)
    which = f"the {_ORDINALS[place]}" if place < len(_ORDINALS) else "a later"
    return f"{which} {row.name}"


def _clause(subject: str, kind: str, rows: list[Row]) -> str:
    clause = f"{subject} {_VERBS[kind][len(rows) > 1]}"
    if kind in ("stuck", "held up"):
        return f"{clause} behind {listing(dict.fromkeys(str(row.behind) for row in rows), most=3)}"
    if kind == "queued":
        queues = Counter(name_of(row.journey.hops[-1].where) for row in rows)
        if len(queues) == 1:
            return f"{clause} in {min(queues)}"
        return f"{clause} in queues ({listing((f'{n} in {q}' for q, n in queues.items()), most=3)})"
    if kind not in ("expired", "lost", "dead-lettered", "failing", "retried"):
        return clause
    tries = {_tries(row) for row in rows}
    missed = {row.count("undelivered") for row in rows}
    if max(missed) and max(tries) <= 1:
        return f"{clause} after {_at_most(missed, 'failed delivery', 'failed deliveries')}"
    if tries == {0}:
        return f"{clause} without being tried"
    return f"{clause} after {_at_most(tries, 'attempt')}"


def _at_most(numbers: set[int], noun: str, plural: str | None = None) -> str:
    return f"{'up to ' if len(numbers) > 1 else ''}{count(max(numbers), noun, plural)}"


def is_just_waiting(row: Row) -> bool:
    """It has not ended, and no other message is to blame."""
    return row.end.kind == "still waiting" and _character(row) != "stuck"


def ending(row: Row) -> str:
    """Short enough to stand at the end of the row."""
    end, event = row.end, row.journey.ending
    if row.rests_in:
        return f"in {row.rests_in}"
    if end.kind == "still waiting":
        return "still waiting" if is_just_waiting(row) else f"stuck behind {row.behind}"
    if isinstance(event, trace.DeadLettered):
        return f"to {name_of(event.to)}"
    return _ENDINGS.get(end.kind, end.kind)


def harm_in(line: Line) -> str | None:
    """What a search found of its work, if that was not as it should be."""
    work = line[0].work
    if work is None or not work.is_harm:
        return None
    is_elsewhere = work.effect is not None and not work.effect.hangs_on(line[0].journey)
    if work.fate == "let in" and line[0].rests_in and not is_elsewhere:
        return f"wrongly in {line[0].rests_in}"
    return None if is_elsewhere else telling.briefly(work)


def ending_of_line(line: Line) -> str:
    """What is true of every row in it."""
    endings = {ending(row) for row in line}
    if len(endings) == 1:
        return endings.pop()
    if all(_character(row) == "stuck" for row in line):
        return f"stuck behind {_heads(line)}"
    return line[0].end.kind


def _heads(line: Line) -> str:
    heads = {str(row.behind) for row in line}
    return heads.pop() if len(heads) == 1 else count(len(heads), "other")


def sentence(line: Line) -> str:
    """A folded line's rows all end alike, but may differ on the way."""
    row = line[0]
    waited = row.journey.ending and all(other.behind for other in line)
    happened = [f"waited behind {_heads(line)}"] if waited else []
    for kind in ("undelivered", "received", "throttled", *FAILURES, "ran"):
        numbers = {other.count(kind) for other in line}
        if (most := max(numbers)) and (kind, most, row.end.kind) != ("ran", 1, "done"):
            happened.append(f"{kind} {'at most ' if len(numbers) > 1 else ''}{times(most)}")
    if all(other.count("redriven") for other in line):
        happened.append("dead-lettered and redriven")
    elif all(other.count("dead-lettered") for other in line) and row.end.kind != "dead-lettered":
        happened.append("dead-lettered")
    end = ending_of_line(line)
    if row.end.kind == "dead-lettered" and end != row.end.kind:
        end = f"dead-lettered {end}"
    if row.end.kind == "unlogged":  # "not logged at once" would read as "logged later"
        return ", ".join([*happened, "never logged"])
    took = [duration(pick(r.end.at - r.start for r in line)) for pick in (min, max)]
    when = "at once" if took[1] == duration(0) else f"after {' to '.join(dict.fromkeys(took))}"
    return ", ".join([*happened, f"{end} {when}", *_of_pointers(line)])


def _of_pointers(line: Line) -> list[str]:
    shared = set.intersection(*({mark.kind for mark in row.marks_of_pointer} for row in line))
    if "ran" in shared:
        return ["then a handler ran with its pointer"]
    return ["then a handler failed with its pointer"] if shared.intersection(FAILURES) else []
