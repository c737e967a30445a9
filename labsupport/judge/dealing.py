"""Making a trial's updates, holding their messages in the queue, and dealing them as it says."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

from ..cloud import trace
from ..cloud.services.sqs.message import Message
from ..cloud.services.sqs.queue import Queue
from ..staging import Builder
from .stories import Delivery
from .trials import Arrival
from .waiting import is_running, watch
from .work import Updates, Work

_FIRST_GLANCE_SECONDS = 0.1
_LONGEST_WAY_SECONDS = 10
"""From an update to the queue."""
_UNTIL_DEALT_SECONDS = 86_400


class Dealer:
    """An update is made as late as it can be, so a run may see the world change under it."""

    def __init__(
        self, builder: Builder, workload: Updates, queue: Queue, works: Mapping[int, Work]
    ) -> None:
        self.deliveries: list[Delivery] = []
        self._builder, self._cloud = builder, builder.cloud
        self._workload, self._queue, self._works = workload, queue, works
        self._messages: dict[Arrival, list[Message]] = {}
        self._copies: dict[Arrival, list[Callable[[], None]]] = {}
        self._held: list[Message] = []
        self._dealt: list[Message] = []
        self._first_event = len(self._cloud.trace)

    def deal(self, batch: Sequence[Arrival]) -> None:
        self._make(sorted({Arrival(a.piece, n) for a in batch for n in range(a.update + 1)}))
        self._cloud.engine.run(lambda: self._release(batch))

    @property
    def has_been_tried(self) -> bool:
        """Whether each message of the last batch has left the queue, or been through a run."""
        runs = (e for e in self._cloud.trace[self._first_event :] if isinstance(e, trace.Finished))
        tried = {track for run in runs for track in run.messages}
        taken = all(message.track in tried or message.state == "gone" for message in self._dealt)
        return taken and not is_running(self._cloud)

    @property
    def has_gone(self) -> bool:
        return all(message.state == "gone" for message in self._dealt)

    def wait_until(self, is_so: Callable[[], bool], seconds: float) -> None:
        if not is_so():
            watch(self._cloud, is_so, seconds, _FIRST_GLANCE_SECONDS)

    def _make(self, needed: Sequence[Arrival]) -> None:
        """All at one instant, so that no clock can tell their order."""
        events, begun = self._cloud.trace, dict[str | None, Arrival]()
        first, due = len(events), [arrival for arrival in needed if arrival not in self._messages]

        def sort_out() -> bool:
            for sent in (event for event in events[first:] if isinstance(event, trace.Sent)):
                if sent.parent in begun:
                    begun[sent.message] = begun[sent.parent]
            for arrival in due:
                self._messages[arrival] = [m for m in self._held if begun.get(m.track) == arrival]
            return all(self._messages[arrival] for arrival in due)

        with self._holding():
            for arrival in due:
                before, work = len(events), self._works[arrival.piece]
                if work.is_foreign:
                    self._workload.send_foreign(self._builder)
                else:
                    self._workload.update(self._builder, work, arrival.update)
                begun |= {e.message: arrival for e in events[before:] if isinstance(e, trace.Sent)}
            self.wait_until(sort_out, _LONGEST_WAY_SECONDS + self._queue.settings.delay)
        for stray in (message for message in self._held if message.track not in begun):
            self._cloud.engine.run(partial(self._queue.reveal, stray))

    @contextmanager
    def _holding(self) -> Iterator[None]:
        """What reaches the queue meanwhile is hidden before a poller can see it."""
        known, self._held = set(self._queue.messages), []

        def hold() -> None:
            for message in list(self._queue.messages.values()):
                if message.track not in known and message.state == "visible":
                    known.add(message.track)
                    self._held.append(message)
                    self._queue.hide(message, _UNTIL_DEALT_SECONDS, "delayed")

        self._queue.listeners.append(hold)
        try:
            yield
        finally:
            self._queue.listeners.remove(hold)

    def _release(self, batch: Sequence[Arrival]) -> None:
        self._dealt = []
        for arrival in batch:
            work, messages = self._works[arrival.piece], self._messages_for(arrival)
            name = work.id if work.is_foreign else self._workload.history[arrival.update]
            tracks = tuple(message.track for message in messages)
            self.deliveries.append(
                Delivery(self._cloud.clock.now, work.id, arrival.update, name, tracks)
            )
            self._dealt += messages
        for message, rank in zip(self._dealt, sorted(m.rank for m in self._dealt), strict=True):
            message.rank = rank
        for message in self._dealt:
            if message.state != "gone":
                self._queue.reveal(message)

    def _messages_for(self, arrival: Arrival) -> list[Message]:
        """The second time, they are copies."""
        if arrival not in self._copies:
            copies = (self._cloud.sqs.copy_of(m.track) for m in self._messages[arrival])
            self._copies[arrival] = [copy for copy in copies if copy]
            return self._messages[arrival]
        with self._holding():
            for copy in self._copies[arrival]:
                copy()
        return self._held
