"""One queue's messages through time: delay, visibility, retention and the redrive policy."""

import heapq
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from ...iam.encryption import RECEIVING, SENDING
from ...iam.policies import Principal
from ...runtime import trace
from ...runtime.arns import parse
from ...runtime.cause import Cause
from ...runtime.clock import Timer, cancel
from ...runtime.origin import Origin
from ...shared.deduplication import Deduplicator
from .causes import ReceivesUsedUp
from .message import Message, State
from .metrics import POISON_RECEIVES, QueueMetrics
from .ordering import BestEffortOrder, Fits, GroupOrder
from .settings import Settings

if TYPE_CHECKING:
    from .service import Cloud

_REORDERING_PLACES = 10
_DUPLICATE_DELAY_SECONDS = 2
_PROPAGATION_SECONDS = 60  # SetQueueAttributes


class Queue:
    def __init__(self, cloud: "Cloud", arn: str, settings: Settings) -> None:
        _, self.region, self.account, self.name = parse(arn)
        self.arn = arn
        self.url = f"https://sqs.{self.region}.amazonaws.com/{self.account}/{self.name}"
        self.settings = settings
        self.tags: dict[str, str] = {}
        self.created_at = self.modified_at = cloud.clock.now
        self.purged_at: float | None = None
        self.messages: dict[str, Message] = {}
        self.counts: Counter[State] = Counter()
        self.listeners: list[Callable[[], object]] = []
        """Called when there may be something new to receive."""
        self.deduplicator = Deduplicator(cloud.clock)
        self.deduplicates_by_group = settings.deduplicates_by_group
        """It trails the setting: in recordings of AWS, a new scope does not apply at once."""
        self.order = GroupOrder() if settings.fifo else BestEffortOrder()
        self.metrics = QueueMetrics(cloud, self)
        self._cloud = cloud
        self._clock = cloud.clock
        self._arrivals = 0
        self._held_under_key: Counter[str] = Counter()
        self._by_age: list[tuple[float, Message]] = []
        self._expiry: Timer | None = None

    def configure(self, settings: Settings) -> None:
        if (by_group := settings.deduplicates_by_group) != self.settings.deduplicates_by_group:
            self._clock.after(_PROPAGATION_SECONDS, self._adopt_scope, by_group)
        self.settings = settings
        self.modified_at = self._clock.now
        self._schedule_expiry()
        self._notify()

    def key_for_sending(self, sender: Principal) -> str | None:
        """The ARN of the queue's KMS key, if it has one and the sender may use it."""
        key, encryption = self.settings.key, self._cloud.access.encryption
        return key and encryption.require(sender, SENDING, self.arn, key, self.settings.key_reuse)

    def require_decryption(self, receiver: Principal) -> None:
        for key in [key for key, held in self._held_under_key.items() if held]:
            reuse = self.settings.key_reuse
            self._cloud.access.encryption.require(receiver, RECEIVING, self.arn, key, reuse)

    def accept(self, message: Message, origin: Origin, delay: float = 0) -> None:
        group = message.group if self.settings.fifo else None
        self._cloud.record(
            origin.sent(self._clock.now, message.track, self.arn, message.body, group, delay)
        )
        self._hold(message, delay)

    def receive(
        self, limit: int, visibility: int | None = None, fits: Fits = lambda _: True
    ) -> list[Message]:
        hidden_for = self.settings.visibility if visibility is None else visibility
        messages = self.order.take(limit, partial(self._deliver_or_dead_letter, hidden_for), fits)
        self.metrics.count("NumberOfMessagesReceived", len(messages))
        if hidden_for == 0:  # at once, since the caller's clock may be standing still
            for message in messages:
                self.reveal(message)
        return messages

    def hide(self, message: Message, seconds: float, state: State = "in flight") -> None:
        cancel(message.timer)
        message.timer = self._clock.after(seconds, self.reveal, message)
        self._become(message, state)

    def reveal(self, message: Message) -> None:
        cancel(message.timer)
        if message.state != "visible":
            self._cloud.record(trace.Appeared(self._clock.now, message.track, self.arn))
            self._become(message, "visible")

    def delete(self, message: Message) -> None:
        self.remove(message, trace.Done(self._clock.now, message.track, self.arn))
        may_return = not self.settings.fifo and message.track == message.id
        if may_return and self._cloud.faults.duplicate():
            # A server that missed the delete still has its copy (DeleteMessage).
            copy = replace(message, track=f"{message.id}/duplicate")
            self.accept(copy, Origin("duplicate", message.track), _DUPLICATE_DELAY_SECONDS)

    def remove(self, message: Message, ending: trace.MessageEvent) -> None:
        cancel(message.timer)
        message.timer = None
        del self.messages[message.track]
        if message.key:
            self._held_under_key[message.key] -= 1
        self._cloud.record(ending)
        self._become(message, "gone")

    def discard_all(self, because: Cause) -> None:
        for message in list(self.messages.values()):
            self.remove(
                message, trace.Dropped.of(self._clock.now, message.track, self.arn, because)
            )

    def _adopt_scope(self, by_group: bool) -> None:
        self.deduplicates_by_group = by_group

    def _hold(self, message: Message, delay: float) -> None:
        lag = 0 if self.settings.fifo else self._cloud.faults.lag() * _REORDERING_PLACES
        self._put_last(message, lag)
        message.arrived_at = self._clock.now
        message.receives_here = 0
        self.messages[message.track] = message
        if message.key:
            self._held_under_key[message.key] += 1
        self.order.add(message)
        self.metrics.arrived(message)
        heapq.heappush(self._by_age, (message.sent_at, message))
        if self._by_age[0][1] is message:
            self._schedule_expiry()
        if delay:
            self.hide(message, delay, "delayed")
        else:
            self._become(message, "visible")

    def _put_last(self, message: Message, lag: float = 0) -> None:
        self._arrivals += 1
        message.rank = (self._arrivals + lag, self._arrivals)

    def _become(self, message: Message, state: State) -> None:
        self.counts[message.state] -= 1
        self.counts[state] += 1
        message.state = state
        self.order.changed(message)
        self.metrics.touch()
        if state != "in flight" and self.order.has_deliverable():
            self._notify()

    def _notify(self) -> None:
        for listener in self.listeners:
            listener()

    def _deliver_or_dead_letter(self, hidden_for: int, message: Message) -> bool:
        now, policy = self._clock.now, self.settings.redrive
        if policy and message.receives_here >= policy.max_receive_count:
            target = self._cloud.sqs.queues.get(policy.target)
            if target is not None and target is not self:
                self._dead_letter(message, target)
                return False
        message.receive_count += 1
        message.receives_here += 1
        message.received_at = now
        if message.receives_here >= POISON_RECEIVES and not self.settings.fifo:
            self._put_last(message)  # "Available CloudWatch metrics", on the oldest message
        if message.first_received_at is None:
            message.first_received_at = now
        self._cloud.record(
            trace.Received(now, message.track, self.arn, message.receive_count, hidden_for)
        )
        self.hide(message, hidden_for)
        return True

    def _dead_letter(self, message: Message, target: "Queue") -> None:
        """A standard message keeps its enqueue time; a FIFO message starts again.

        Source: SQS Developer Guide, "Setting-up dead-letter queue retention".
        """
        now = self._clock.now
        why = ReceivesUsedUp(message.receives_here)
        self.remove(
            message,
            trace.DeadLettered.of(now, message.track, self.arn, target.arn, "redrive policy", why),
        )
        moved = replace(message, dead_letter_source=self.arn)
        if self.settings.fifo:
            moved.sent_at = now
            moved.deduplication_id = message.id
            moved.sequence_number = target.deduplicator.next_sequence_number()
        target._hold(moved, 0)

    def _schedule_expiry(self) -> None:
        cancel(self._expiry)
        if self._by_age:
            due = self._by_age[0][0] + self.settings.retention
            self._expiry = self._clock.after(due - self._clock.now, self._expire)

    def _expire(self) -> None:
        now, retention = self._clock.now, self.settings.retention
        while self._by_age:
            sent_at, message = self._by_age[0]
            if message.state != "gone" and not self._clock.has_reached(sent_at + retention):
                break
            heapq.heappop(self._by_age)
            if message.state != "gone":
                self.remove(message, trace.Expired(now, message.track, self.arn, retention))
        self._schedule_expiry()
