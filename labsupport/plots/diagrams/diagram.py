"""What the learner has really built, drawn from its blueprint."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from ...blueprint import Blueprint
from ...blueprint.figures import Look
from ...blueprint.kinds import KINDS
from ..drawing import lettering, style
from ..drawing.picture import Picture
from . import arrow_labels
from .arrow_labels import Area, Label, Sheet
from .arrows import BEND, GAP_DOWN, Box, Point, Route, route
from .building import graph_of
from .graph import MISSING, Edge, Graph, Node
from .grid import places_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_NOTHING = "Nothing has been built yet"
_BOX, _GAP_ACROSS, _LEAST_GAP, _MARGIN, _LINE, _PADDING = 1.75, 1.35, 0.6, 0.15, 0.16, 0.1  # inches
_NOTE = 8  # points
_MOST_AWKWARD = 3

_LOOKS = {kind.caption: kind.look for kind in KINDS.values()}
_COLOURS = {  # outline and fill
    "blue": (style.BLUE, style.PALE_BLUE),
    "purple": (style.PURPLE, style.PALE_PURPLE),
    "orange": (style.ORANGE, style.PALE_ORANGE),
    "green": (style.GREEN, style.PALE_GREEN),
    "vermilion": (style.VERMILION, style.PALE_ORANGE),
    "grey": (style.GREY, style.FAINT),
}
_CORNERS = {
    "square": "square,pad=0",
    "soft": "round,pad=0,rounding_size=0.1",
    "round": "round,pad=0,rounding_size=0.3",
}


def diagram(built: Blueprint, *, hide: Collection[str] = ()) -> Picture:
    return picture_of(graph_of(built, hide))


def picture_of(graph: Graph, title: str = "") -> Picture:
    if not graph.nodes:
        return Picture(_NOTHING, partial(style.draw_words, text=_NOTHING))
    text = f"{title}\n{_text(graph)}" if title else _text(graph)
    return Picture(text, partial(_draw, graph=graph, title=title))


def _text(graph: Graph) -> str:
    def noted(text: str, part: Node | Edge) -> str:
        text += f" ({', '.join(part.notes)})" if part.notes else ""
        return f"{text} ✗" if part.blamed else text

    lines = []
    for key in places_of(graph):
        node = graph.nodes[key]
        lines.append(noted(f"{node.kind} {node.name}", node))
        onward = (edge for edge in graph.edges if edge.source == key)
        lines += [noted(f"  → {graph.nodes[edge.target].name}", edge) for edge in onward]
    return "\n".join(lines)


def _draw(figure: "Figure", graph: Graph, title: str) -> None:
    places, edges = places_of(graph), _merged(graph.edges)
    nodes, boxes, routes = _laid_out(graph.nodes, edges, places)
    if tangle := _tangle(routes):
        edges = [edge for edge in edges if edge not in tangle]
        nodes, boxes, routes = _laid_out(_in_words(graph.nodes, tangle), edges, places)

    across = min(max(box.right for box in boxes.values()) + 0.9, style.WIDTH - _MARGIN)
    across = style.WIDTH - _MARGIN if title else across
    crosses = [way.middle for edge, way in routes.items() if edge.blamed]
    crosses += [(box.right, box.top) for key, box in boxes.items() if nodes[key].blamed]
    page = Area(-_MARGIN, -math.inf, across, math.inf)
    sheet = Sheet(boxes.values(), routes.values(), crosses, page)
    # A short arrow has the least choice.
    by_length = sorted(edges, key=lambda e: abs(boxes[e.source].y - boxes[e.target].y))
    labels = [label for e in by_length if e.notes for label in sheet.place(e.notes, routes[e])]

    heights = [y for box in boxes.values() for y in (box.top, box.bottom)]
    heights += [y for way in routes.values() for _, y in way.points]
    heights += [y for label in labels for y in (label.area.top, label.area.bottom)]
    heading = style.title_lines(title)
    top = min(heights) - _MARGIN - (style.TITLE_LINE * len(heading) + 0.1 if title else 0)
    down = max(heights) + _MARGIN
    figure.set_size_inches(across + _MARGIN, down - top)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-_MARGIN, across), ylim=(down, top))
    axes.set_axis_off()
    if title:
        style.write_title(figure, heading)
    for key, box in boxes.items():
        draw_node(axes, nodes[key], (box.x, box.y), box.height, box.width)
    for edge, way in routes.items():
        _draw_edge(axes, edge, way)
    for label in labels:
        _draw_label(axes, label)


def _laid_out(
    nodes: dict[str, Node], edges: list[Edge], places: dict[str, tuple[int, int]]
) -> tuple[dict[str, Node], dict[str, Box], dict[Edge, Route]]:
    columns = 1 + max(column for column, _ in places.values())
    room = style.WIDTH - 3 * _MARGIN
    squeeze = min(1, room / (columns * _BOX + (columns - 1) * _GAP_ACROSS))
    width = _BOX * math.sqrt(squeeze)  # the gaps can spare more than the boxes
    gaps = _gaps(edges, places, columns, room - columns * width)
    nodes = {k: replace(n, notes=_wrapped(n.notes, width)) for k, n in nodes.items()}
    boxes = _boxes(nodes, places, width, gaps)
    pairs = [(boxes[edge.source], boxes[edge.target]) for edge in edges]
    routes = {e: route(*ends, boxes.values(), pairs) for e, ends in zip(edges, pairs, strict=True)}
    return nodes, boxes, routes


def _tangle(routes: dict[Edge, Route]) -> list[Edge]:
    """Arrows that no eye could follow, such as those from a dozen alarms to one topic."""
    awkward = [edge for edge, way in routes.items() if way.is_awkward and not edge.blamed]
    arriving = Counter(edge.target for edge in awkward)
    return [edge for edge in awkward if arriving[edge.target] > _MOST_AWKWARD]


def _in_words(nodes: dict[str, Node], edges: list[Edge]) -> dict[str, Node]:
    """The boxes, with a note at each end in place of these arrows."""
    notes = [(e.source, f"{', '.join(e.notes)} → {nodes[e.target].name}".strip()) for e in edges]
    arriving = Counter(edge.target for edge in edges)
    notes += [(key, f"← {number:,} boxes that name it") for key, number in arriving.items()]
    noted = dict(nodes)
    for key, note in notes:
        noted[key] = replace(noted[key], notes=(*noted[key].notes, note))
    return noted


def _merged(edges: list[Edge]) -> list[Edge]:
    """One arrow from any box to any other."""
    merged: dict[tuple[str, str], Edge] = {}
    for edge in edges:
        earlier = merged.get(edge[:2], edge)
        notes = tuple(dict.fromkeys(earlier.notes + edge.notes))
        merged[edge[:2]] = edge._replace(notes=notes, blamed=edge.blamed or earlier.blamed)
    return list(merged.values())


def _gaps(
    edges: list[Edge], places: dict[str, tuple[int, int]], columns: int, room: float
) -> list[float]:
    """The gap after each column but the last. On a full page, the longer labels get the wider."""
    if (columns - 1) * _GAP_ACROSS <= room + 1e-9:
        return [_GAP_ACROSS] * (columns - 1)
    wanted = [_LEAST_GAP] * (columns - 1)
    for edge in edges:
        if (column := places[edge.source][0]) < places[edge.target][0]:
            for note in arrow_labels.phrases(edge.notes):
                needed = lettering.width(note, arrow_labels.SIZE) + 2 * BEND
                wanted[column] = max(wanted[column], min(needed, _GAP_ACROSS))
    return [gap * room / sum(wanted) for gap in wanted]


def _wrapped(notes: tuple[str, ...], box: float) -> tuple[str, ...]:
    """A note shrinks a little before it takes a second line."""
    room, size = box - _PADDING, _NOTE - 1
    return tuple(line for note in notes for line in lettering.wrapped(note, room, size))


def _boxes(
    nodes: dict[str, Node], places: dict[str, tuple[int, int]], width: float, gaps: list[float]
) -> dict[str, Box]:
    """A row is as tall as its fullest box."""
    boxes, top = {}, 0.0
    for row in sorted({row for _, row in places.values()}):
        columns = {key: column for key, (column, own) in places.items() if own == row}
        height = 0.5 + _LINE * max(1, *(len(nodes[key].notes) for key in columns))
        for key, column in columns.items():
            x = column * width + sum(gaps[:column]) + width / 2
            boxes[key] = Box(column, row, x, top + height / 2, width, height)
        top += height + GAP_DOWN
    return boxes


def draw_node(axes: "Axes", node: Node, centre: Point, height: float, width: float = _BOX) -> None:
    from matplotlib.patches import FancyBboxPatch

    (x, y), (colour, corners, filled) = centre, _LOOKS.get(node.kind, Look())
    (outline, fill), corner = _COLOURS[colour], _CORNERS[corners]
    top = y - height / 2
    look: dict[str, Any] = {"fc": fill if filled else "white", "ec": outline}
    if node.blamed:
        look |= {"ec": style.VERMILION, "lw": 2.6, "ls": ":" if node.kind == MISSING else "-"}
        _draw_cross(axes, (x + width / 2 - 0.03, top + 0.03))
    axes.add_patch(FancyBboxPatch((x - width / 2, top), width, height, corner, **look))
    name, size = lettering.fitted(node.name, width - _PADDING, bold=True)
    top = y - (0.32 + _LINE * len(node.notes)) / 2
    middle: dict[str, Any] = {"ha": "center", "va": "center"}
    axes.text(x, top + 0.05, node.kind.upper(), size=6.5, color="#555555", **middle)
    axes.text(x, top + 0.22, name, weight="bold", size=size, **middle)
    for number, note in enumerate(node.notes):
        note, size = lettering.fitted(note, width - _PADDING, _NOTE)
        axes.text(x, top + 0.41 + _LINE * number, note, size=size, **middle)


def _draw_cross(axes: "Axes", at: Point) -> None:
    """A shape, since the ways that failures take have the same colour."""
    axes.plot(*at, "o", ms=15, color=style.VERMILION, mec="white", zorder=4)
    axes.plot(*at, "x", ms=6.5, mew=2, color="white", zorder=5)


def _draw_edge(axes: "Axes", edge: Edge, way: Route) -> None:
    colour = style.VERMILION if edge.on_failure or edge.blamed else style.INK
    look: dict[str, Any] = {"color": colour, "lw": 1.2, "ls": "--" if edge.on_failure else "-"}
    if edge.blamed:
        look["lw"] = 2.6
        _draw_cross(axes, way.middle)
    axes.plot(*zip(*way.points, strict=True), **look, zorder=0.6 if edge.blamed else 0.5)
    (x0, y0), (x1, y1) = way.points[-2:]
    tail = (x1 - (x1 - x0) / 100, y1 - (y1 - y0) / 100)
    arrow = {"arrowstyle": "-|>", "color": colour, "shrinkA": 0, "shrinkB": 0, "mutation_scale": 13}
    axes.annotate("", (x1, y1), tail, arrowprops=arrow)


def _draw_label(axes: "Axes", label: Label) -> None:
    """On white, for the crowded diagram in which a line has to pass behind it."""
    left, top, right, bottom = label.area
    x = {"left": left, "center": (left + right) / 2, "right": right}[label.align]
    look: dict[str, Any] = {"size": label.size, "ha": label.align, "va": "center"}
    axes.text(x, (top + bottom) / 2, label.text, bbox={"fc": "white", "lw": 0, "pad": 0}, **look)
