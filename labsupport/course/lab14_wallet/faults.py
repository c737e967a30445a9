"""What the game day does to a wallet's queues, whatever they are called."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ...blueprint.kinds.queue import Queue
from ...cloud.iam import accounts
from ...cloud.runtime.arns import unqualified
from ...grading import Drill
from ...staging import policy


class Handle:
    """A queue of the blueprint, in the drill's cloud."""

    def __init__(self, drill: Drill, queue: Queue) -> None:
        self.queue = queue
        self._sqs = accounts.client(drill.cloud, "sqs", queue.account, queue.region)
        self._named = {"QueueUrl": self._sqs.get_queue_url(QueueName=queue.name)["QueueUrl"]}

    def set(self, **attributes: str) -> None:
        self._sqs.set_queue_attributes(**self._named, Attributes=attributes)

    def send(self, name: str) -> None:
        fifo = {"MessageGroupId": name, "MessageDeduplicationId": name} if self.queue.fifo else {}
        self._sqs.send_message(**self._named, MessageBody=json.dumps({"id": name}), **fifo)

    def receive(self, **settings: int) -> list[dict[str, Any]]:
        answer = self._sqs.receive_message(**self._named, WaitTimeSeconds=0, **settings)
        return list(answer.get("Messages", []))

    def work_off(self) -> None:
        for message in self.receive(MaxNumberOfMessages=10):
            self._sqs.delete_message(**self._named, ReceiptHandle=message["ReceiptHandle"])

    def refuse_everybody(self) -> None:
        denial = {"Effect": "Deny", "Principal": "*", "Action": "sqs:SendMessage"}
        self.set(Policy=policy(denial | {"Resource": self.queue.arn}))


@contextmanager
def consumers_paused(drill: Drill) -> Iterator[None]:
    """What is sent meanwhile comes in as few batches as the mappings allow."""

    def switch(on: bool) -> None:
        with drill.cloud.restoring():  # a mapping may be one that Lambda would no longer accept
            for mapping in drill.blueprint.mappings:
                function = drill.blueprint.function(unqualified(mapping.function))
                if mapping.enabled and function:
                    owner = (function.account, function.region)
                    lambda_ = accounts.client(drill.cloud, "lambda", *owner)
                    lambda_.update_event_source_mapping(UUID=mapping.uuid, Enabled=on)

    switch(False)
    yield
    switch(True)
