"""A place beside its arrow for each label, clear of the boxes, the lines and the other labels."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, product
from typing import Literal, NamedTuple

from ..drawing import lettering
from .arrows import BEND, GAP_DOWN, Box, Point, Route

SIZE = 8
_SIZES = (SIZE, 7.2, lettering.SMALLEST)
_ROOMS = (1.45, 1.0, 0.75, 0.55)  # inches, as are all lengths here
_CLEAR, _CROSS, _LEADING = 0.03, 0.11, 1.22


class Area(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def meets(self, other: "Area") -> bool:
        across = self.left - _CLEAR < other.right and other.left < self.right + _CLEAR
        return across and self.top - _CLEAR < other.bottom and other.top < self.bottom + _CLEAR

    def is_struck_by(self, start: Point, end: Point) -> bool:
        (x0, y0), (x1, y1) = start, end
        if not self.meets(Area(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))):
            return False
        xs, ys = (
            (self.left - _CLEAR, self.right + _CLEAR),
            (self.top - _CLEAR, self.bottom + _CLEAR),
        )
        return len({(x - x0) * (y1 - y0) > (y - y0) * (x1 - x0) for x, y in product(xs, ys)}) > 1


class Label(NamedTuple):
    text: str
    size: float
    area: Area
    align: Literal["left", "center", "right"]


def phrases(notes: Sequence[str]) -> list[str]:
    """Without its comma, "batches of 1" would run into "4 at once"."""
    return [f"{note}," for note in notes[:-1]] + list(notes[-1:])


class Sheet:
    """What is on the page so far."""

    def __init__(
        self, boxes: Iterable[Box], routes: Iterable[Route], crosses: Iterable[Point], page: Area
    ) -> None:
        self._taken = [Area(box.left, box.top, box.right, box.bottom) for box in boxes]
        self._taken += [Area(x - _CROSS, y - _CROSS, x + _CROSS, y + _CROSS) for x, y in crosses]
        self._lines = list({line for route in routes for line in pairwise(route.points)})
        self._page = page

    def place(self, notes: Sequence[str], route: Route) -> list[Label]:
        """In one piece, or in two astride the line. Where nowhere is clear, the least crowded."""
        best, fewest = [], math.inf
        for choice in _choices(phrases(notes), route):
            if (clashes := sum(self._clashes(label.area) for label in choice)) < fewest:
                best, fewest = choice, clashes
            if not clashes:
                break
        self._taken += [label.area for label in best]
        return best

    def _clashes(self, area: Area) -> int:
        page = self._page
        off_page = area.left < page.left or area.right > page.right or area.top < page.top
        covered = off_page + sum(map(area.meets, self._taken))
        return 3 * covered + sum(area.is_struck_by(*line) for line in self._lines)


def _choices(notes: list[str], route: Route) -> Iterator[list[Label]]:
    """The best first: on the arrow's own stretch, in full size, on few lines."""
    stretches = list(pairwise(route.points))
    stretches.insert(0, stretches.pop(route.own))
    for size in _SIZES[:2]:  # a little smaller reads better than a phrase broken in two
        for choice in _by(notes, size, *stretches[0]):
            if "\n".join(label.text for label in choice) == "\n".join(notes):
                yield choice
    for (start, end), size in product(stretches, _SIZES):
        yield from _by(notes, size, start, end)


def _by(notes: list[str], size: float, start: Point, end: Point) -> Iterator[list[Label]]:
    if start[1] == end[1]:
        return _along(notes, size, min(start[0], end[0]), max(start[0], end[0]), start[1])
    return _beside(notes, size, start, end)


def _along(
    notes: list[str], size: float, left: float, right: float, y: float
) -> Iterator[list[Label]]:
    """Other arrows may branch off near either end, and a cross may sit on the line."""
    for before, after, lift in product((0, BEND), (0, 1.5 * BEND), (0.05, _CROSS + 0.04)):
        x, room = (left + before + right - after) / 2, right - after - left - before - 4 * _CLEAR
        lines = _lines(notes, room, size)
        for above in dict.fromkeys(
            [(len(lines) + 1) // 2 if lines[2:] else len(lines), len(lines), 0]
        ):
            pieces = ((lines[:above], y - lift, -1), (lines[above:], y + lift, 1))
            yield [_label(part, size, (x, at), 0, down) for part, at, down in pieces if part]


def _beside(notes: list[str], size: float, start: Point, end: Point) -> Iterator[list[Label]]:
    """By a slanted line, a label lies in the corner that the line leaves empty."""
    (x0, y0), (x1, y1) = start, end
    slope = 0 if x0 == x1 else 1 if (x1 - x0) * (y1 - y0) > 0 else -1
    near = min(0.5, GAP_DOWN / 2 / abs(y1 - y0))
    shares = (0.5, 0.35, 0.65, 0.2, 0.8) if slope else (near, 0.5, 1 - near, 0.25, 0.75)
    for share, side, aside, room in product(shares, (1, -1), (0.07, _CROSS + 0.04), _ROOMS):
        at = (x0 + share * (x1 - x0) + side * aside, y0 + share * (y1 - y0))
        yield [_label(_lines(notes, room, size), size, at, side, -side * slope)]


def _lines(notes: list[str], room: float, size: float) -> list[str]:
    lines = (line for note in notes for line in lettering.wrapped(note, room, size))
    return [
        lettering.shortened(line, max(room, 0.9), size) if size == _SIZES[-1] else line
        for line in lines
    ]


def _label(lines: list[str], size: float, at: Point, across: int, down: int) -> Label:
    """`across` and `down` say which way it extends from the point: -1, 1, or 0 for both ways."""
    width = max(lettering.width(line, size) for line in lines)
    height = len(lines) * size * _LEADING / 72
    left, top = at[0] + (across - 1) * width / 2, at[1] + (down - 1) * height / 2
    area = Area(left, top, left + width, top + height)
    align: Literal["left", "center", "right"] = (
        "left" if across > 0 else "right" if across else "center"
    )
    return Label("\n".join(lines), size, area, align)
