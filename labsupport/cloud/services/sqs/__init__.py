"""Amazon SQS."""

from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from ...iam.policies import Principal
from ...runtime.arns import Arn
from ...runtime.origin import Origin
from ...runtime.service import Api, Call
from .errors import refusal
from .message_api import MessageApi
from .move_tasks import MoveTaskApi
from .queue import Queue
from .queue_api import QueueApi
from .sending import Draft, send

if TYPE_CHECKING:
    from ...cloud import Cloud


class Sqs:
    def __init__(self, cloud: "Cloud") -> None:
        self.queues: dict[str, Queue] = {}
        self.apis: list[Api] = [QueueApi(cloud), MessageApi(cloud), MoveTaskApi(cloud)]
        self._cloud = cloud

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

    def deliver(self, sender: Principal, arn: str, draft: Draft, origin: Origin) -> None:
        """Another service sends a message."""
        send(self._cloud, self.at_arn(sender, "SendMessage", arn), draft, sender, origin)

    def sources_of(self, dead_letter_queue: Queue) -> list[Queue]:
        return [
            queue
            for queue in self.queues.values()
            if queue.settings.redrive and queue.settings.redrive.target == dead_letter_queue.arn
        ]
