"""The tasks that move a dead-letter queue's messages back."""

from ..kind import NotCopied


class MoveTasks(NotCopied):
    noun = "move task"
    service = "sqs"
    created_by = ("StartMessageMoveTask",)
    not_copied = "It is traffic, and a drill sends its own."


KIND = MoveTasks()
