"""The way that each arrow of a diagram takes between the boxes. All in inches, with y downwards."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

GAP_DOWN, BEND = 0.45, 0.14

Point = tuple[float, float]


@dataclass(frozen=True)
class Box:
    column: int
    row: int
    x: float
    y: float
    width: float
    height: float

    @property
    def left(self) -> float:
        return self.x - self.width / 2

    @property
    def right(self) -> float:
        return self.x + self.width / 2

    @property
    def top(self) -> float:
        return self.y - self.height / 2

    @property
    def bottom(self) -> float:
        return self.y + self.height / 2


@dataclass(frozen=True)
class Route:
    points: list[Point]
    own: int = 0
    """Which stretch tells this arrow from the others, and so takes its label or its cross."""
    is_awkward: bool = False
    """It slants, or goes the long way round."""

    @property
    def middle(self) -> Point:
        (x0, y0), (x1, y1) = self.points[self.own : self.own + 2]
        return (x0 + x1) / 2, (y0 + y1) / 2


def route(start: Box, end: Box, boxes: Iterable[Box], pairs: list[tuple[Box, Box]]) -> Route:
    """`pairs` are the ends of every arrow."""
    first, last = sorted((start.row, end.row))
    if end.column == start.column + 1:
        return _across(start, end, pairs)
    in_the_way = any(box.column == end.column and first < box.row < last for box in boxes)
    if end.column == start.column and first < last and not in_the_way:
        x, down = start.left + start.width / 5, start.row < end.row
        leaves, enters = (start.bottom, end.top) if down else (start.top, end.bottom)
        return Route([(x, leaves), (x, enters)])
    aisle, lane = start.right + BEND / 2, end.top - GAP_DOWN * 0.7
    leaves, enters = start.y + start.height / 4, end.right - end.width / 8
    points = [(start.right, leaves), (aisle, leaves), (aisle, lane), (enters, lane)]
    is_only_way_in = sum(target == end for _, target in pairs) == 1
    return Route([*points, (enters, end.top)], 3 if is_only_way_in else 1, is_awkward=True)


def _across(start: Box, end: Box, pairs: list[tuple[Box, Box]]) -> Route:
    """To the next column. A line that joined another would seem to lead where that one does."""
    leaves, enters = (start.right, start.y), (end.left, end.y)
    if start.row == end.row:
        return Route([leaves, enters])
    rows = [source.row for source, target in pairs if target == end]
    if len(rows) == 1:
        bend = start.right + BEND
        return Route([leaves, (bend, start.y), (bend, end.y), enters], own=2)
    span = range(min(end.row, *rows), max(end.row, *rows) + 1)
    others = [
        p for p in pairs if p[1] != end and (p[0].column, p[1].column) == (start.column, end.column)
    ]
    if not any(box.row in span for pair in others for box in pair):
        trunk = end.left - 1.5 * BEND
        return Route([leaves, (trunk, start.y), (trunk, end.y), enters])
    corner = (end.left, end.y + math.copysign(end.height / 4, start.y - end.y))
    return Route([leaves, corner], is_awkward=True)
