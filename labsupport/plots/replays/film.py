"""All that the player in the browser shows, as plain data. It works nothing out about AWS."""

from collections.abc import Sequence
from typing import Any

from ...judge.telling import Trouble
from ..diagrams import overview, shapes
from ..diagrams.graph import Graph, Node
from ..diagrams.grid import MOST_COLUMNS
from ..diagrams.packing import Plan, packed
from ..drawing import style
from ..retries import symbols
from ..retries.findings import ending, harm_in
from ..retries.folding import MOST_LINES, fold, labels_of
from ..retries.rows import Row, Span
from ..stories.story import tell
from .stops import Stop

_PIXELS = 400  # no row of the timeline is wider, so it needs no more marks
_SHORTEST = 0.5  # seconds
_TRAY, _TALLEST_BESIDE = 0.52, 11.5  # a diagram's inches


def film_of(
    stage: Graph, rows: Sequence[Row], stops: Sequence[Sequence[Stop]], troubles: Sequence[Trouble]
) -> dict[str, Any]:
    plan = packed(stage, MOST_COLUMNS, _height)
    if is_wide := plan.height > _TALLEST_BESIDE:
        plan = packed(stage, overview.MOST_COLUMNS, _height)
    numbers, order = {key: number for number, key in enumerate(plan.boxes)}, _order(rows)
    times, moves = _steps(stops, numbers, order)
    start, end = times[0], max(mark.at for row in rows for mark in row.marks)
    if end > times[-1]:  # some are still waiting
        times, moves = [*times, end], [*moves, []]
    length = max(times[-1] - start, _SHORTEST)
    labels = labels_of([[row] for row in rows])
    messages = [_message(rows[number], labels[number], start, length) for number in order]
    marks, spans = (
        {part[0] for one in messages for part in one[key]} for key in ("marks", "spans")
    )
    unit, seconds = style.time_unit(length)
    return {
        "diagram": _diagram(plan, numbers) | {"isWide": is_wide},
        "length": length,
        "unit": {"name": unit, "seconds": seconds},
        "times": [round(at - start, 3) for at in times],
        "troubles": [[round(max(0, t.start - start), 3), t.words] for t in troubles],
        "moves": moves,
        "messages": messages,
        "marks": {kind: look[:4] for kind, look in symbols.MARKS.items() if kind in marks},
        "spans": symbols.span_names(spans),
    }


def _height(node: Node) -> float:
    return overview.height_of(node) + _TRAY


def _order(rows: Sequence[Row]) -> list[int]:
    """Of many messages, the unusual ones come first, where they will be seen."""
    if len(rows) <= MOST_LINES:
        return list(range(len(rows)))
    numbers = {id(row): number for number, row in enumerate(rows)}
    return [numbers[id(row)] for line in sorted(fold(list(rows)), key=len) for row in line]


def _steps(
    stops: Sequence[Sequence[Stop]], numbers: dict[str, int], order: list[int]
) -> tuple[list[float], list[list[list[object]]]]:
    """The time of each step, and its moves. No message moves twice in one.

    They follow the trace's order, so each step shows a state that the cloud was really in.
    """
    in_turn = sorted(
        ((stop, message) for message, row in enumerate(order) for stop in stops[row]),
        key=lambda pair: pair[0].place,
    )
    times: list[float] = []
    moves: list[list[list[object]]] = []
    moved: set[int] = set()
    for stop, message in in_turn:
        if not times or stop.at > times[-1] or message in moved:
            times.append(max([stop.at, *times[-1:]]))
            moves.append([])
            moved.clear()
        moved.add(message)
        box, queue = numbers[stop.box], numbers[stop.queue] if stop.queue else -1
        moves[-1].append([message, box, stop.state, queue, +stop.has_failed, +stop.is_shared])
    return times, moves


def _diagram(plan: Plan, numbers: dict[str, int]) -> dict[str, Any]:
    """In hundredths of an inch."""

    def box_of(key: str) -> dict[str, Any]:
        node, box, look = plan.nodes[key], plan.boxes[key], shapes.look_of(plan.nodes[key])
        frame = [round(100 * n) for n in (box.left, box.top, box.width, box.height)]
        said = {"kind": node.kind, "name": node.name, "notes": node.notes}
        return said | look._asdict() | {"frame": frame, "colour": shapes.COLOURS[look.colour][0]}

    arrows = [
        {
            "ends": [numbers[edge.source], numbers[edge.target]],
            "points": [[round(100 * x), round(100 * y)] for x, y in way.points],
            "onFailure": edge.on_failure,
        }
        for edge, way in plan.routes.items()
    ]
    size = [round(100 * n) for n in (plan.top, plan.width, plan.height)]
    return {"size": size, "boxes": list(map(box_of, plan.boxes)), "arrows": arrows}


def _message(row: Row, label: str, start: float, length: float) -> dict[str, Any]:
    def since(at: float) -> float:
        return round(at - start, 3)

    marks = {(m.kind, round(_PIXELS * since(m.at) / length)): m.at for m in row.marks}
    if row.end.kind == "done" and row.count("ran") == 1:
        marks = {key: at for key, at in marks.items() if key[0] != "ran"}
    spans: list[Span] = []
    for span in row.spans:
        if spans and span.end - spans[-1].start < length / _PIXELS:
            spans[-1] = spans[-1]._replace(end=span.end)
        else:
            spans.append(span)
    return {
        "label": label,
        "sent": since(row.start),
        "ending": harm_in([row]) or ending(row),
        "marks": [[kind, since(at)] for (kind, _), at in marks.items()],
        "spans": [
            [span.kind, since(span.start), since(span.end)]
            for span in spans
            if span.end - span.start > length / _PIXELS / 2
        ],
        "why": tell(row),
    }
