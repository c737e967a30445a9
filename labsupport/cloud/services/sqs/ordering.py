"""Which messages a receive gets: the difference at the heart of standard and FIFO queues."""

import heapq
from collections import OrderedDict, deque
from collections.abc import Callable

from .message import Message

Admit = Callable[[Message], bool]
"""Takes a message in flight and returns True, or dead-letters it and returns False."""

Fits = Callable[[Message], bool]
"""False ends the receive before this message."""


class BestEffortOrder:
    def __init__(self) -> None:
        self._visible: list[Message] = []

    def add(self, message: Message) -> None:
        """Nothing to do until it is visible."""

    def changed(self, message: Message) -> None:
        if message.state == "visible":
            heapq.heappush(self._visible, message)

    def has_deliverable(self) -> bool:
        while self._visible and self._visible[0].state != "visible":
            heapq.heappop(self._visible)
        return bool(self._visible)

    def take(self, limit: int, admit: Admit, fits: Fits) -> list[Message]:
        taken: list[Message] = []
        while len(taken) < limit and self.has_deliverable() and fits(self._visible[0]):
            message = heapq.heappop(self._visible)
            if admit(message):
                taken.append(message)
        return taken


class GroupOrder:
    """A group yields its messages from the head, up to the first that is not visible.

    A receive fills from one group first, then from others.
    Source: SQS Developer Guide, "FIFO queue delivery logic".
    """

    def __init__(self) -> None:
        self._groups: dict[str | None, deque[Message]] = {}
        self._open: OrderedDict[str | None, None] = OrderedDict()

    def add(self, message: Message) -> None:
        self._groups.setdefault(message.group, deque()).append(message)

    def changed(self, message: Message) -> None:
        line = self._groups[message.group]
        if message.state == "gone":
            line.remove(message)
        if line and line[0].state == "visible":
            self._open.setdefault(message.group)
        else:
            self._open.pop(message.group, None)
        if not line:
            del self._groups[message.group]

    def has_deliverable(self) -> bool:
        return bool(self._open)

    def take(self, limit: int, admit: Admit, fits: Fits) -> list[Message]:
        taken: list[Message] = []
        while self._open and len(taken) < limit:
            line, place = self._groups[next(iter(self._open))], 0
            while place < len(line) and len(taken) < limit and line[place].state == "visible":
                message = line[place]
                if not fits(message):
                    return taken
                if admit(message):
                    taken.append(message)
                    place += 1
        return taken
