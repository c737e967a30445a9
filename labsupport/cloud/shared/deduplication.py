"""The five-minute memory of a FIFO queue or topic.

Source: SendMessage and Publish, under MessageDeduplicationId.
"""

import hashlib
import re
from collections import OrderedDict
from typing import NamedTuple

from ..runtime.clock import Clock

INTERVAL_SECONDS = 300
TOKEN = re.compile(r"[!-~]{1,128}")  # a group id or a deduplication id
# Far apart, because a queue does not keep the number that the topic gave a message.
QUEUE_SEQUENCE = 18_890_000_000_000_000_000
TOPIC_SEQUENCE = 10_000_000_000_000_000_000


class Accepted(NamedTuple):
    message_id: str
    sequence_number: str
    at: float


def content_based_id(body: str) -> str:
    return hashlib.sha256(body.encode()).hexdigest()


class Deduplicator:
    def __init__(self, clock: Clock, first_number: int = QUEUE_SEQUENCE) -> None:
        self._clock = clock
        self._recent: OrderedDict[tuple[str, str | None], Accepted] = OrderedDict()
        self._sequence = first_number

    def next_sequence_number(self) -> str:
        self._sequence += 256
        return str(self._sequence)

    def accept(self, deduplication_id: str, group: str | None, message_id: str) -> Accepted:
        """This message, or the earlier one that it repeats. No `group` means any group."""
        while self._recent and self._clock.has_reached(
            next(iter(self._recent.values())).at + INTERVAL_SECONDS
        ):
            self._recent.popitem(last=False)
        key = (deduplication_id, group)
        accepted = self._recent.get((deduplication_id, None)) or self._recent.get(key)
        if accepted is None:
            accepted = Accepted(message_id, self.next_sequence_number(), self._clock.now)
            self._recent[key] = accepted
        return accepted
