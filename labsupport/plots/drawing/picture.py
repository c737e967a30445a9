"""A figure and its text form. matplotlib is imported only when the figure is wanted."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .style import SETTINGS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SCREEN_DPI = 96
_SHARPNESS = 1.5


class Picture:
    def __init__(self, text: str, draw: Callable[["Figure"], None]) -> None:
        self.text = text
        self._draw = draw

    def __repr__(self) -> str:
        return self.text

    @cached_property
    def figure(self) -> "Figure":
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure

        with _our_style():
            figure = Figure()
            FigureCanvasAgg(figure)
            self._draw(figure)
        return figure

    def save(self, path: str | Path) -> None:
        """In the format that the file's extension names, such as .png, .svg or .pdf."""
        self._write(path)

    def png(self) -> bytes:
        buffer = io.BytesIO()
        self._write(buffer, format="png", metadata={"Software": None})
        return buffer.getvalue()

    def _write(self, where: str | Path | io.BytesIO, **options: Any) -> None:
        with _our_style():
            self.figure.savefig(where, dpi=_SCREEN_DPI * _SHARPNESS, facecolor="white", **options)

    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, Any], dict[str, Any]]:
        shown = {"width": round(self.figure.get_figwidth() * _SCREEN_DPI), "alt": self.text}
        return {"image/png": self.png(), "text/plain": self.text}, {"image/png": shown}


@contextmanager
def _our_style() -> Iterator[None]:
    """Whatever style the learner has chosen for plots of their own, such as a dark one."""
    import matplotlib.style

    # A letter that the font lacks is drawn as a box, with a warning. The text form still has it.
    quiet = warnings.catch_warnings(action="ignore", category=UserWarning)
    with matplotlib.style.context(["default", SETTINGS]), quiet:
        yield
