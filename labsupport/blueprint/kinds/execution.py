"""The runs of a state machine."""

from ..kind import NotCopied


class Executions(NotCopied):
    noun = "execution"
    service = "stepfunctions"
    created_by = ("StartExecution",)
    not_copied = "It is traffic, and a drill sends its own."


KIND = Executions()
