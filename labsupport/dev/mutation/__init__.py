"""Testing the checkers: change a model answer in one place, and see whether its check notices."""


class MutationError(Exception):
    """The run cannot begin. The message says why, and what to do."""
