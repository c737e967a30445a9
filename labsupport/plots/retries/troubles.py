"""Marking on a timeline what a search did: a numbered line or band, and a key above the axes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...judge.telling import Trouble
from ..drawing import lettering, style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LINE, _NUMBERS = 0.2, 0.2  # inches
_POINTS_AN_INCH = 72
_TOO_CLOSE = 0.025  # of the axis


def room(troubles: Sequence[Trouble]) -> float:
    return _LINE * len(troubles) + _NUMBERS if troubles else 0


def mark(axes: "Axes", troubles: Sequence[Trouble], start: float, unit: float, left: float) -> None:
    """`unit` is the axis's, in seconds, and `left` its margin in inches."""
    numbers: dict[float, list[str]] = {}
    width = axes.get_xlim()[1] - axes.get_xlim()[0]
    for number, trouble in enumerate(troubles, 1):
        begins, ends = (trouble.start - start) / unit, (trouble.end - start) / unit
        axes.axvspan(begins, ends, color=style.PALE_ORANGE, alpha=0.6, linewidth=0, zorder=0)
        axes.axvline(begins, color=style.VERMILION, linewidth=1, linestyle="--", zorder=1)
        place = next((x for x in numbers if abs(x - begins) < _TOO_CLOSE * width), begins)
        numbers.setdefault(place, []).append(str(number))
        above = _NUMBERS + _LINE * (len(troubles) - number) + 0.06
        axes.annotate(
            lettering.shortened(f"{number}  {trouble.words}", style.WIDTH - 0.4),
            (0, 1),
            ((0.15 - left) * _POINTS_AN_INCH, above * _POINTS_AN_INCH),
            "axes fraction",
            "offset points",
            color=style.VERMILION,
        )
    for place, labels in numbers.items():
        axes.annotate(
            ",".join(labels),
            (place, 1),
            (0, 3),
            axes.get_xaxis_transform(),
            "offset points",
            ha="center",
            color=style.VERMILION,
        )
