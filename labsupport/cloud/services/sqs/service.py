"""The queues, and how other services reach them."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from urllib.parse import urlsplit

from ...core import Core
from ...iam.policies import Principal
from ...runtime.arns import Arn, name_of
from ...runtime.interfaces import Parcel
from ...runtime.origin import Origin
from ...runtime.service import Call
from ...runtime.spec import Service
from .errors import refusal
from .message_api import MessageApi
from .move_task_api import MoveTaskApi
from .queue import Queue
from .queue_api import QueueApi
from .sending import Draft, send
from .source import Source


class Cloud(Core):
    """As this service sees it."""

    sqs: "Sqs"


class Sqs(Service):
    _cloud: Cloud

    def __init__(self, cloud: Cloud) -> None:
        self.queues: dict[str, Queue] = {}
        super().__init__(cloud, QueueApi(cloud), MessageApi(cloud), MoveTaskApi(cloud))

    def at_url(self, call: Call, url: str) -> Queue:
        """The queue that a call names, if the caller may make that call on it."""
        *folders, name = urlsplit(url).path.strip("/").split("/")
        account = folders[-1] if folders else call.caller.account
        arn = str(Arn("sqs", call.region, account, name))
        return self.at_arn(call.caller, call.operation.removesuffix("Batch"), arn)

    def at_arn(self, caller: Principal, action: str, arn: str) -> Queue:
        queue = self.queues.get(arn)
        if queue is None:
            raise refusal("QueueDoesNotExist", "The specified queue does not exist.")
        self._cloud.access.require(caller, f"sqs:{action}", arn, queue.settings.policy)
        if action == "ReceiveMessage":
            queue.require_decryption(caller)
        queue.metrics.touch()  # any action keeps a queue's metrics coming
        return queue

    def resource_names(self) -> Iterable[str]:
        return map(name_of, self.queues)

    def exists(self, arn: str) -> bool:
        return arn in self.queues

    def policy_of(self, arn: str) -> str | None:
        return self.queues[arn].settings.policy

    def admit(self, sender: Principal, arn: str) -> None:
        self.at_arn(sender, "SendMessage", arn).key_for_sending(sender)

    def deliver(self, sender: Principal, arn: str, parcel: Parcel, origin: Origin) -> None:
        draft = Draft(parcel.body, parcel.attributes, None, parcel.group, parcel.deduplication_id)
        send(self._cloud, self.at_arn(sender, "SendMessage", arn), draft, sender, origin)

    def source(self, arn: str) -> Source | None:
        return Source(self._cloud, self.queues[arn]) if arn in self.queues else None

    def copy_of(self, track: str) -> Callable[[], None] | None:
        """A way to deliver a message again, now or later. Only a standard queue may do that.

        Source: SQS Developer Guide, "Amazon SQS at-least-once delivery".
        """
        for queue in self.queues.values():
            message = queue.messages.get(track)
            if message and message.id == track and not queue.settings.fifo:
                name = f"{track}/copy-{message.receive_count}"
                copy = replace(message, track=name, state="gone", timer=None)
                return lambda: queue.accept(copy, Origin("duplicate", track))
        return None

    def sources_of(self, dead_letter_queue: Queue) -> list[Queue]:
        return [
            queue
            for queue in self.queues.values()
            if queue.settings.redrive and queue.settings.redrive.target == dead_letter_queue.arn
        ]
