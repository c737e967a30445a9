"""Why a queue refused a message, or let one go."""

from ...runtime.cause import Cause
from ...runtime.causes import Deleted


class QueueDeleted(Deleted):
    def __str__(self) -> str:
        return "its queue was deleted"


class Purged(Cause, code="sqs.purged"):
    queue: str

    def __str__(self) -> str:
        return "its queue was purged"


class ReceivesUsedUp(Cause, code="sqs.receives-used-up"):
    receives: int

    def __str__(self) -> str:
        return f"it had used up its receives ({self.receives})"


class NoDeduplicationId(Cause, code="sqs.no-deduplication-id"):
    queue: str

    def __str__(self) -> str:
        """SQS's own message."""
        return (
            "The queue should either have ContentBasedDeduplication enabled or "
            "MessageDeduplicationId provided explicitly"
        )
