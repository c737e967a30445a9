"""Redrive: moving messages out of a dead-letter queue.

Source: StartMessageMoveTask, and the SQS Developer Guide's "Configure a dead-letter queue redrive".
"""

import base64
import json
from collections import deque
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...iam.policies import Principal
from ...runtime import trace
from ...runtime.clock import to_millis
from ...runtime.errors import AwsError
from ...runtime.interfaces import Parcel
from ...runtime.origin import Origin
from ...runtime.service import Api, Call, Json, operation, present
from .errors import invalid, invalid_value, refusal
from .message import Message
from .queue import Queue

if TYPE_CHECKING:
    from .service import Cloud

MAX_PER_SECOND = 500
MAX_LISTED = 10


@dataclass
class _MoveTask:
    handle: str
    caller: Principal
    source: Queue
    destination: str | None
    rate: int | None
    started_at: float
    remaining: deque[Message]
    to_move: int
    moved: int = 0
    status: str = "RUNNING"
    failure: str | None = None

    def describe(self) -> Json:
        return present(
            TaskHandle=self.handle if self.status == "RUNNING" else None,
            Status=self.status,
            SourceArn=self.source.arn,
            DestinationArn=self.destination,
            MaxNumberOfMessagesPerSecond=self.rate,
            ApproximateNumberOfMessagesMoved=self.moved,
            ApproximateNumberOfMessagesToMove=self.to_move,
            FailureReason=self.failure,
            StartedTimestamp=to_millis(self.started_at),
        )


class MoveTaskApi(Api):
    cloud: "Cloud"

    def __init__(self, cloud: "Cloud") -> None:
        super().__init__(cloud)
        self._tasks: list[_MoveTask] = []

    @operation()
    def start_message_move_task(
        self,
        call: Call,
        source_arn: str,
        destination_arn: str | None = None,
        max_number_of_messages_per_second: int | None = None,
    ) -> Json:
        source, rate = self._source(call, source_arn), max_number_of_messages_per_second
        for action in ("ReceiveMessage", "DeleteMessage", "GetQueueAttributes"):
            self.cloud.sqs.at_arn(call.caller, action, source_arn)
        if not self.cloud.sqs.sources_of(source):
            raise invalid("Source queue must be configured as a Dead Letter Queue.")
        destination = self._existing("DestinationArn", destination_arn or source_arn)
        if destination.settings.fifo != source.settings.fifo:
            raise invalid("The source and destination queues must be of the same type.")
        if rate is not None and not 1 <= rate <= MAX_PER_SECOND:
            raise invalid_value("MaxNumberOfMessagesPerSecond", rate, "Must be between 1 and 500.")
        if any(task.source is source and task.status == "RUNNING" for task in self._tasks):
            raise invalid(
                "There is already a task running. Only one active task is allowed for a source "
                "queue arn at a given time."
            )
        name = json.dumps({"taskId": self.cloud.ids.uuid(), "sourceArn": source_arn})
        task = _MoveTask(
            handle=base64.b64encode(name.encode()).decode(),
            caller=call.caller,
            source=source,
            destination=destination_arn or None,
            rate=rate,
            started_at=self.cloud.clock.now,
            remaining=deque(source.messages.values()),
            to_move=len(source.messages),
        )
        self._tasks.append(task)
        self._schedule(task)
        return {"TaskHandle": task.handle}

    @operation()
    def list_message_move_tasks(self, call: Call, source_arn: str, max_results: int = 1) -> Json:
        source = self._source(call, source_arn)
        if not 1 <= max_results <= MAX_LISTED:
            raise invalid_value("MaxResults", max_results, "Must be between 1 and 10.")
        newest_first = [task.describe() for task in reversed(self._tasks) if task.source is source]
        return {"Results": newest_first[:max_results]}

    @operation()
    def cancel_message_move_task(self, call: Call, task_handle: str) -> Json:
        try:
            source_arn = json.loads(base64.b64decode(task_handle))["sourceArn"]
        except (ValueError, KeyError, TypeError):
            raise invalid("Value for parameter TaskHandle is invalid.") from None
        self._source(call, source_arn)
        for task in self._tasks:
            if task.handle == task_handle and task.status == "RUNNING":
                task.status = "CANCELLED"
                return {"ApproximateNumberOfMessagesMoved": task.moved}
        raise refusal("ResourceNotFoundException", "Task does not exist.", 404)

    def _source(self, call: Call, arn: str) -> Queue:
        self._existing("SourceArn", arn)
        return self.cloud.sqs.at_arn(call.caller, call.operation, arn)

    def _existing(self, parameter: str, arn: str) -> Queue:
        if arn not in self.cloud.sqs.queues:
            raise refusal(
                "ResourceNotFoundException",
                f"The resource that you specified for the {parameter} parameter doesn't exist.",
                404,
            )
        return self.cloud.sqs.queues[arn]

    def _schedule(self, task: _MoveTask) -> None:
        self.cloud.clock.after(1 / (task.rate or MAX_PER_SECOND), self._move_oldest, task)

    def _move_oldest(self, task: _MoveTask) -> None:
        if task.status != "RUNNING":
            return
        while task.remaining and task.remaining[0].state != "visible":
            task.remaining.popleft()  # like any consumer, the task cannot see what is in flight
        if task.remaining:
            self._move(task, task.remaining.popleft())
        if task.status == "RUNNING" and task.remaining:
            self._schedule(task)
        elif task.status == "RUNNING":
            task.status = "COMPLETED"

    def _move(self, task: _MoveTask, message: Message) -> None:
        destination = task.destination or message.dead_letter_source
        if destination is None:
            task.status, task.failure = "FAILED", "CouldNotDetermineMessageSource"
            return
        parcel = Parcel(
            message.body,
            message.attributes,
            group=message.group,
            deduplication_id=message.deduplication_id,
        )
        try:
            origin = Origin("redrive", message.track)
            self.cloud.sqs.deliver(task.caller, destination, parcel, origin)
        except AwsError as error:
            task.status, task.failure = "FAILED", error.code
            return
        ending = trace.HandedOn(self.cloud.clock.now, message.track, task.source.arn, destination)
        task.source.remove(message, ending)
        task.moved += 1
