"""What all figures share. The colours are Okabe and Ito's, which colour-blind readers can part."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from . import lettering

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

INK, GREY, FAINT = "#222222", "#777777", "#e6e6e6"
GREEN, VERMILION, ORANGE = "#009e73", "#d55e00", "#e69f00"
BLUE, SKY, PURPLE = "#0072b2", "#56b4e9", "#cc79a7"
PALE_BLUE, PALE_ORANGE, PALE_GREEN, PALE_PURPLE = "#cfe8f7", "#fbe9c0", "#cdeee3", "#f3ddea"

WIDTH = 9.4
"""Inches: a notebook's column on a laptop."""
TITLE_LINE, LEGEND_LINE = 0.24, 0.21
AXIS = 0.5
"""Room under a time axis for its numbers and its name."""
COUNT_MARGIN = 0.95
"""Room on the left for an axis that counts to 100,000, and its name."""
_TITLE, _LEGEND = 11, 8.5  # points
_SHORTEST_LINE = 12  # letters
_TITLE_INSET, _LEGEND_KEY, _LEGEND_GAP = 0.12, 0.34, 0.24

SETTINGS: dict[str, Any] = {
    "font.size": 9.5,
    "text.color": INK,
    "text.parse_math": False,  # a message may hold dollar signs
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": GREY,
    "xtick.labelcolor": INK,
    "legend.frameon": False,
    "hatch.linewidth": 0.8,
}

_UNITS = (("days", 86_400, 2), ("hours", 3_600, 2), ("minutes", 60, 2.5))
_BAR_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1_800, 3_600, 7_200, 21_600, 43_200)


def time_unit(seconds: float) -> tuple[str, int]:
    """The unit in which a reader would count this long a time, and its length in seconds."""
    units = ((name, size) for name, size, least in _UNITS if seconds >= least * size)
    return next(units, ("seconds", 1))


def bar_seconds(span: int, most_bars: int) -> int:
    """A round length of time for one bar to cover."""
    days = -(-span // (most_bars * 86_400))
    return next((step for step in _BAR_SECONDS if step * most_bars >= span), days * 86_400)


def title_lines(title: str, width: float = WIDTH) -> list[str]:
    room = width - 2 * _TITLE_INSET
    lines = lettering.wrapped(title, room, _TITLE, bold=True)
    if len(lines) > 1 and len(lines[-1]) < _SHORTEST_LINE:  # a word alone looks like a mistake
        narrower = lettering.wrapped(title, room * 0.85, _TITLE, bold=True)
        lines = narrower if len(narrower) == len(lines) else lines
    return [lettering.shortened(line, room, _TITLE, bold=True) for line in lines]


def write_title(figure: "Figure", lines: list[str], top: float = 0.12) -> None:
    """`top` is in inches from the figure's upper edge."""
    width, height = figure.get_size_inches()
    text = "\n".join(lines)
    figure.text(_TITLE_INSET / width, 1 - top / height, text, va="top", weight="bold", size=_TITLE)


def add_axes(figure: "Figure", left: float, top: float, width: float, height: float) -> "Axes":
    """Placed in inches from the upper left corner, so that a row is as tall in every figure."""
    across, down = figure.get_size_inches()
    return figure.add_axes(
        (left / across, 1 - (top + height) / down, width / across, height / down)
    )


def count_up(axes: "Axes") -> None:
    """Round whole numbers up the side, written as they are in the titles."""
    from matplotlib.ticker import MaxNLocator

    axes.yaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter("{x:,.0f}")


def time_across(axes: "Axes", span: float, most_ticks: int) -> str:
    """Marks an axis that runs in seconds with the reader's unit, and returns the unit's name."""
    from matplotlib.ticker import MaxNLocator

    unit, size = time_unit(span)
    ticks = MaxNLocator(most_ticks, integer=True, steps=[1, 2, 5, 10]).tick_values(0, span / size)
    shown = [tick for tick in ticks if 0 <= tick * size <= span]
    axes.set_xticks([tick * size for tick in shown], [f"{tick:g}" for tick in shown])
    axes.set_xlim(0, span)
    return unit


def add_legend(figure: "Figure", handles: Sequence[Any]) -> None:
    """Under all else, on as few lines as will hold it. The figure grows to make room."""
    names = [lettering.shortened(handle.get_label(), WIDTH / 2, _LEGEND) for handle in handles]
    widths = [_LEGEND_KEY + lettering.width(name, _LEGEND) + _LEGEND_GAP for name in names]
    for lines in range(1, len(names) + 1):
        columns = -(-len(names) // lines)
        if _legend_width(widths, columns) <= WIDTH:
            break
    _extend_down(figure, LEGEND_LINE * lines + 0.1)
    figure.legend(
        handles, names, loc="lower center", ncols=columns, fontsize=_LEGEND, borderaxespad=0.3
    )


def _legend_width(widths: list[float], columns: int) -> float:
    """matplotlib fills each column in turn, and makes the first ones the longer."""
    each, longer = divmod(len(widths), columns)
    starts = [column * each + min(column, longer) for column in range(columns + 1)]
    return sum(max(widths[start:end]) for start, end in pairwise(starts))


def _extend_down(figure: "Figure", inches: float) -> None:
    height = figure.get_figheight()
    kept = height / (height + inches)
    figure.set_figheight(height + inches)
    for axes in figure.axes:
        left, bottom, across, up = axes.get_position().bounds
        axes.set_position((left, 1 - (1 - bottom) * kept, across, up * kept))
    for text in figure.texts:
        text.set_y(1 - (1 - text.get_position()[1]) * kept)


def draw_words(figure: "Figure", text: str) -> None:
    """A figure that has nothing to show but the reason."""
    lines = title_lines(text)
    figure.set_size_inches(WIDTH, 0.25 + TITLE_LINE * len(lines))
    write_title(figure, lines)
