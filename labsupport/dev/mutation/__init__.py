"""Testing the checkers: change a model answer in one place, and see whether its check notices."""

from ...errors import ExplainedError


class MutationError(ExplainedError):
    """The run cannot begin. The message says why, and what to do."""
