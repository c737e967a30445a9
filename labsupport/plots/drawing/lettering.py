"""Text fitted to the room that it has, by the widths of the font's own letters. All in inches."""

from bisect import bisect_left
from functools import cache

BODY, SMALLEST = 9.5, 6.5  # points
_SLACK = 1.03  # letters are rounded to whole pixels
_REFERENCE_POINTS = 100


def width(text: str, size: float = BODY, bold: bool = False) -> float:
    return _SLACK * size / 72 * sum(_ems(letter, bold) for letter in text)


def shortened(text: str, room: float, size: float = BODY, bold: bool = False) -> str:
    """It loses its middle, since names tend to differ at one end or the other."""
    if width(text, size, bold) <= room:
        return text

    def keeping(letters: int) -> str:
        return f"{text[: letters // 2]}…{text[len(text) - (letters + 1) // 2 :]}"

    too_many = bisect_left(range(len(text)), room, key=lambda n: width(keeping(n), size, bold))
    return keeping(max(too_many - 1, 0))


def fitted(text: str, room: float, size: float = BODY, bold: bool = False) -> tuple[str, float]:
    """The text and its size: smaller if need be, and shorter only if that is not enough."""
    needed = size * room / max(width(text, size, bold), room)
    return (
        (text, needed) if needed >= SMALLEST else (shortened(text, room, SMALLEST, bold), SMALLEST)
    )


def phrase(text: str, room: float, size: float = BODY) -> tuple[str, float]:
    """As `fitted`, but on two lines if need be: unlike a name, it is no use without its middle."""
    line, size = fitted(text, room, size)
    if line == text:
        return line, size
    first, *rest = wrapped(text, room, size)
    lines = (shortened(line, room, size) for line in (first, " ".join(rest)) if line)
    return "\n".join(lines), size


def wrapped(text: str, room: float, size: float = BODY, bold: bool = False) -> list[str]:
    """A word that is too long has a line to itself, and is left whole."""
    lines: list[str] = []
    for word in text.split():
        if lines and width(f"{lines[-1]} {word}", size, bold) <= room:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


@cache
def _ems(letter: str, bold: bool) -> float:
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    weight = "bold" if bold else "normal"
    font = FontProperties(family="DejaVu Sans", weight=weight, size=_REFERENCE_POINTS)

    def measured(text: str) -> float:
        return float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0])

    # Alone, a letter would be measured without the space at its sides.
    return (measured(f"|{letter}|") - measured("||")) / _REFERENCE_POINTS
