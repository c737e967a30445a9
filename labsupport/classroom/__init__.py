"""A class, from the hand-out to the gradebook."""

from ..errors import ExplainedError


class ClassroomError(ExplainedError):
    pass
