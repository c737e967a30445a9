"""A thousand rows as a dozen: messages that went through the same things share a line."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable

from ...cloud import trace
from ...cloud.runtime.arns import name_of, parse
from .rows import FAILURES, Row

MOST_LINES = 16

Line = list[Row]
"""The first row is drawn in full, and stands for the others."""


def _in_detail(row: Row) -> Hashable:
    return (_whoever_led(row), row.behind)


def _whoever_led(row: Row) -> Hashable:
    counts = [row.count(kind) for kind in (*FAILURES, "ran", "received", "undelivered", "redriven")]
    net = row.journey.ending.to if isinstance(row.journey.ending, trace.DeadLettered) else None
    via = row.journey.sent.via
    branch = row.branch and (row.branch, via in ("duplicate", "failure", "success") and via)
    return (_in_outline(row), *counts, net, bool(row.behind), branch)


def _in_outline(row: Row) -> Hashable:
    troubles = (bool(row.count(*FAILURES, "undelivered")), bool(row.count("throttled")))
    return (_by_end(row), *troubles, frozenset(mark.kind for mark in row.marks_of_pointer))


def _by_end(row: Row) -> Hashable:
    return row.end.kind, row.work and (row.work.fate, row.work.is_harm, row.work.times)


def fold(rows: list[Row]) -> list[Line]:
    for likeness in (_in_detail, _whoever_led, _in_outline, _by_end):
        groups = _grouped(rows, likeness)
        if len(groups) <= MOST_LINES:
            break
    spare, lines = MOST_LINES - len(groups), []
    for group in sorted(groups, key=len):  # the rare ones are the interesting ones
        if len(group) - 1 <= spare and (len(rows) <= MOST_LINES or len(group) <= 3):
            spare -= len(group) - 1
            lines += [[row] for row in group]
        else:
            lines.append(group)
    place = {id(row): number for number, row in enumerate(rows)}
    return sorted(lines, key=lambda line: place[id(line[0])])


def labels_of(lines: list[Line]) -> list[str]:
    """Namesakes are told apart by where each was sent, and failing that by their order."""
    sent = [(line[0].label, _sent_to(line[0])) for line in lines]
    places = Counter(label for label, _ in set(sent))
    names = [f"{label} ({to})" if to and places[label] > 1 else label for label, to in sent]
    namesakes, seen, labels = Counter(names), Counter[str](), []
    for name, line in zip(names, lines, strict=True):
        seen[name] += 1
        label = f"{name} #{seen[name]}" if namesakes[name] > 1 else name
        labels.append(f"{label} and {len(line) - 1:,} more" if line[1:] else label)
    return labels


def _sent_to(row: Row) -> str | None:
    """A branch's label names a place already, and an API call is sent to none."""
    where = row.journey.sent.where
    return None if row.branch or parse(where).service == "cloudtrail" else name_of(where)


def _grouped(rows: list[Row], likeness: Callable[[Row], Hashable]) -> list[Line]:
    groups: defaultdict[Hashable, Line] = defaultdict(list)
    for row in rows:
        groups[likeness(row)].append(row)
    return list(groups.values())
