"""The errors that a command prints as one line, with no traceback."""


class ExplainedError(Exception):
    """Its message names the cause and the next step."""
