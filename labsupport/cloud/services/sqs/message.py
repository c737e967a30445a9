"""A message while one queue holds it."""

import hashlib
from dataclasses import dataclass
from typing import Literal

from ...runtime.clock import Timer, to_millis
from ...runtime.origin import Lineage
from ...runtime.service import present
from ...shared.message_attributes import Attributes

State = Literal["delayed", "visible", "in flight", "gone"]


@dataclass(slots=True, eq=False)
class Message:
    id: str
    track: str
    """Its name in the trace. It differs from `id` only for a duplicate."""
    body: str
    attributes: Attributes
    sender: str
    sent_at: float
    lineage: Lineage = ()
    group: str | None = None
    deduplication_id: str | None = None
    sequence_number: str | None = None
    trace_header: str | None = None
    dead_letter_source: str | None = None
    key: str | None = None
    """The KMS key that it was sent under. It keeps that in a dead-letter queue."""
    receive_count: int = 0
    """Carried into a dead-letter queue, unlike `receives_here`."""
    first_received_at: float | None = None

    state: State = "gone"
    arrived_at: float = 0
    rank: tuple[float, int] = (0, 0)
    receives_here: int = 0
    received_at: float = 0
    timer: Timer | None = None

    def __lt__(self, other: "Message") -> bool:
        return self.rank < other.rank

    def system_attributes(self) -> dict[str, str]:
        return present(
            ApproximateReceiveCount=str(self.receive_count),
            SentTimestamp=str(to_millis(self.sent_at)),
            SequenceNumber=self.sequence_number,
            MessageGroupId=self.group,
            SenderId=self.sender,
            MessageDeduplicationId=self.deduplication_id,
            ApproximateFirstReceiveTimestamp=str(to_millis(self.first_received_at or 0)),
            AWSTraceHeader=self.trace_header,
            DeadLetterQueueSourceArn=self.dead_letter_source,
        )


def md5_of_body(body: str) -> str:
    return hashlib.md5(body.encode(), usedforsecurity=False).hexdigest()
