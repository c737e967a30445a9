"""Lab 15: sittings of scenario questions, drawn from a bank."""

from ..lesson import Lesson
from .draw import sittings

LESSON = Lesson(
    id="15-self-check",
    title="Self-check",
    summary="Reading a question from its words to the pattern, and 30 to answer",
    minutes=75,
    exercises=(),
    questions=sittings(0)[0],
    scenes={},
    varies=True,
    draw=sittings,
)
