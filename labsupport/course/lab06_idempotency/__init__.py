"""Lab 06: doing the work once, however often the message comes."""

from ..lesson import Lesson
from .exercises import ConcurrentCopies, CrashAnywhere, SurviveDuplicates
from .questions import QUESTIONS
from .scenes import payments

LESSON = Lesson(
    "06-idempotency",
    "Idempotency",
    "Duplicates, races and crashes, and a handler that charges once through all of them",
    45,
    (SurviveDuplicates(), ConcurrentCopies(), CrashAnywhere()),
    QUESTIONS,
    {"payments": payments},
)
