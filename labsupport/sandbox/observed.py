"""A trace, pieced together from the notebook's own calls, the functions' logs and the queues.

It holds only what one of those saw. When a message became visible again, or moved to a
dead-letter queue, is worked out from the queue's visibility timeout.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import count

from ..blueprint import Blueprint
from ..cloud import trace
from ..cloud.runtime.cause import NO_CAUSE
from ..cloud.runtime.causes import NoNet, RetriesRanOut
from ..cloud.runtime.clock import START_EPOCH
from ..cloud.runtime.service import Json
from ..cloud.services.lambda_.causes import UnknownIdentifier
from ..cloud.services.sqs.causes import ReceivesUsedUp
from .evidence import Run
from .journal import Sending

_DEFAULT_RETRIES = 2


# An account shows less than the local cloud knows, so these say less.


class _ReceivedOften(ReceivesUsedUp):
    def __str__(self) -> str:
        return f"it was received {self.receives} times"


class _NotInBatch(UnknownIdentifier):
    def __str__(self) -> str:
        return "it names a message that was not in the batch"


class _NoNet(NoNet):
    def __str__(self) -> str:
        return f"{self.cause}, and the function has no destination or DLQ"


class Observer:
    def __init__(self, built: Blueprint, now: float) -> None:
        self._built, self._now = built, now
        self._events: list[trace.Event] = []
        self._sent: dict[str, trace.Sent] = {}
        self._receives: defaultdict[str, list[trace.Received]] = defaultdict(list)
        self._failures: defaultdict[str, list[trace.Finished]] = defaultdict(list)
        self._ended: dict[str, float] = {}
        self._handles: dict[str, str] = {}
        self._asynchronous: list[object] = []
        self._runs = count(1)
        self._moves: list[tuple[float, str]] = []
        """When a move task was started, and on which queue."""

    def trace_of(
        self, sendings: Iterable[Sending], runs: Iterable[Run], dead: Iterable[tuple[str, Json]]
    ) -> list[trace.Event]:
        for sending in sendings:
            self._note_call(sending)
        for run in runs:
            self._note_run(run)
        still_dead = set()
        for queue_arn, message in dead:
            still_dead.add(message["MessageId"])
            self._note_dead_letter(queue_arn, message)
        for message_id in self._sent:
            self._infer_the_rest(message_id)
        for letter in [event for event in self._events if isinstance(event, trace.DeadLettered)]:
            if letter.net == "redrive policy" and letter.message not in still_dead:
                self._follow_move(letter)
        return sorted(self._events, key=self._place)

    def _place(self, event: trace.Event) -> tuple[float, bool]:
        return event.at, not isinstance(event, trace.Sent)

    def _note_call(self, sending: Sending) -> None:
        at, params, answer = sending.at.timestamp() - START_EPOCH, sending.params, sending.response
        queue = self._built.queue(params.get("QueueUrl", "").rpartition("/")[2])
        if sending.operation == "Invoke" and params.get("InvocationType") == "Event":
            with suppress(ValueError):
                self._asynchronous.append(json.loads(params.get("Payload") or "{}"))
        if sending.operation == "StartMessageMoveTask":
            self._moves.append((at, params["SourceArn"]))
        if queue is None:
            return
        entries = {entry["Id"]: entry for entry in params.get("Entries", ())}
        pairs = [(entries[done["Id"]], done) for done in answer.get("Successful", ())]
        for asked, answered in pairs if entries else [(params, answer)]:
            if "MessageBody" in asked:
                group = asked.get("MessageGroupId")
                self._send(at, answered["MessageId"], queue.arn, asked["MessageBody"], group)
            elif sending.operation.startswith("Delete") and asked["ReceiptHandle"] in self._handles:
                message_id = self._handles[asked["ReceiptHandle"]]
                self._end(trace.Done(at, message_id, queue.arn))
        for message in answer.get("Messages", ()):
            message_id = self._handles[message["ReceiptHandle"]] = message["MessageId"]
            if not any(other.dead_letter_queue == queue.arn for other in self._built.queues):
                self._send(at, message_id, queue.arn, message["Body"])
                hidden = params.get("VisibilityTimeout", queue.visibility)
                self._receive(at, message_id, len(self._receives[message_id]) + 1, hidden)

    def _note_run(self, run: Run) -> None:
        function, started = self._built.function(run.function), run.began["started"] - START_EPOCH
        assert function is not None
        mode: trace.Mode = "mapping" if "messages" in run.began else "sync"
        ids = tuple(self._from_queue(started, m) for m in run.began.get("messages", ()))
        payload = run.began.get("event", "")
        if mode == "sync" and self._is_asynchronous(payload):
            mode, ids = "async", (run.began["request"],)  # its retries keep the request's id
            self._send(started, ids[0], run.function, payload)
        number = next(self._runs)
        self._events.append(trace.Invoked(started, run.function, ids, number, mode))
        ended = run.ended or {"at": run.began["started"] + function.timeout}
        at, (kind, text) = ended["at"] - START_EPOCH, ended.get("error", ("", ""))
        if run.ended is None and at > self._now:
            return  # it is still running
        outcome: trace.Outcome = "timeout" if run.ended is None else "error" if kind else "success"
        finished = trace.Finished(
            at, run.function, ids, number, mode, started, outcome, payload, "null", kind, text
        )
        self._events.append(finished)
        failed = ids if outcome != "success" else self._reported(finished, ended["failed"])
        for message_id in ids:
            if message_id in failed:
                self._failures[message_id].append(finished)
            else:
                self._end(trace.Done(at, message_id, self._sent[message_id].where))

    def _reported(self, run: trace.Finished, named: list[str]) -> tuple[str, ...]:
        mappings = (m for m in self._built.mappings if m.function == run.function)
        if not named or run.mode != "mapping" or not any(m.reports_failures for m in mappings):
            return ()
        why = next((_NotInBatch(str(item)) for item in named if item not in run.messages), NO_CAUSE)
        failed = run.messages if why else tuple(named)  # an unknown id fails the whole batch
        reading: trace.Reading = "malformed" if why else "partial"
        self._events.append(
            trace.ResponseRead(
                run.at, run.function, run.messages, run.run, reading, failed, str(why), because=why
            )
        )
        return failed

    def _is_asynchronous(self, payload: str) -> bool:
        with suppress(ValueError):
            match event := json.loads(payload):
                case {"Records": [{"Sns": _} | {"s3": _}]} | {"detail-type": _}:
                    return True
            return event in self._asynchronous
        return False

    def _from_queue(self, at: float, record: Json) -> str:
        message_id, attributes = record["messageId"], record["attributes"]
        queue = self._built.queue(record["eventSourceARN"])
        sent_at = min(at, int(attributes["SentTimestamp"]) / 1_000 - START_EPOCH)
        group = attributes.get("MessageGroupId")
        self._send(sent_at, message_id, record["eventSourceARN"], record["body"], group)
        receives = int(attributes["ApproximateReceiveCount"])
        self._receive(at, message_id, receives, queue.visibility if queue else 0)
        return str(message_id)

    def _note_dead_letter(self, queue_arn: str, message: Json) -> None:
        attributes, message_id = message["Attributes"], message["MessageId"]
        sent_at = int(attributes["SentTimestamp"]) / 1_000 - START_EPOCH
        sources = [q for q in self._built.queues if q.dead_letter_queue == queue_arn]
        request, net = _failed_request(message)
        if request in self._sent:
            at = max(sent_at, *(run.at for run in self._failures[request]), self._sent[request].at)
            where = self._sent[request].where
            self._end(trace.DeadLettered.of(at, request, where, queue_arn, net, RetriesRanOut()))
        elif sources and request is None:
            self._send(sent_at, message_id, sources[0].arn, message["Body"])
            self._redrive(message_id)

    def _redrive(self, message_id: str) -> None:
        sent, receives = self._sent[message_id], self._receives[message_id]
        queue = self._built.queue(sent.where)
        if queue is None or not queue.dead_letter_queue or not queue.max_receive_count:
            return
        # A receive for which Lambda had no concurrency leaves no line in the log.
        last, logged = (receives[-1].at, receives[-1].count) if receives else (sent.at, 1)
        at = last + queue.visibility * max(1, queue.max_receive_count - logged + 1)
        why = _ReceivedOften(queue.max_receive_count)
        to = queue.dead_letter_queue
        self._end(
            trace.DeadLettered.of(
                min(at, self._now), message_id, sent.where, to, "redrive policy", why
            )
        )

    def _infer_the_rest(self, message_id: str) -> None:
        sent, receives = self._sent[message_id], self._receives[message_id]
        queue, function = self._built.queue(sent.where), self._built.function(sent.where)
        if queue and receives and self._built.mappings_from(queue.name):
            overdue = receives[-1].at + receives[-1].hidden_for < self._now
            if overdue and receives[-1].count >= (queue.max_receive_count or float("inf")):
                self._redrive(message_id)
        if function and not function.dead_letter_queue and not function.destinations():
            retries = function.async_settings.get("$LATEST", {}).get("MaximumRetryAttempts")
            failures = self._failures[message_id]
            if len(failures) > (_DEFAULT_RETRIES if retries is None else retries):
                why = _NoNet(RetriesRanOut(failures[-1].because), "function", sent.where)
                self._end(trace.Dropped.of(failures[-1].at, message_id, sent.where, why))
        next_times = [*(r.at for r in receives[1:]), self._ended.get(message_id, self._now)]
        for received, next_at in zip(receives, next_times, strict=False):
            if (at := received.at + received.hidden_for) < next_at:
                self._events.append(trace.Appeared(at, message_id, sent.where))

    def _follow_move(self, letter: trace.DeadLettered) -> None:
        """A moved message gets a new id, so it is known again by its body."""
        at = next((at for at, dlq in self._moves if dlq == letter.to and at >= letter.at), None)
        if at is None:
            return
        body = self._sent[letter.message].body
        unlinked = (s for s in self._sent.values() if s.body == body and s.via == "send")
        again = next((sent for sent in unlinked if sent.at >= letter.at), None)
        at = again.at if again else at
        self._events.append(trace.HandedOn(at, letter.message, letter.to, letter.where))
        if again:
            linked = self._sent[again.message] = replace(
                again, via="redrive", parent=letter.message
            )
            self._events[self._events.index(again)] = linked

    def _send(self, at: float, id_: str, where: str, body: str, group: str | None = None) -> None:
        if id_ not in self._sent:
            self._sent[id_] = trace.Sent(at, id_, where, body, group=group)
            self._events.append(self._sent[id_])

    def _receive(self, at: float, message_id: str, number: int, hidden_for: float) -> None:
        sent = self._sent[message_id]
        if at < sent.at:  # an answer's date is later than the send that it reports
            self._events.remove(sent)
            del self._sent[message_id]
            self._send(at, message_id, sent.where, sent.body, sent.group)
        received = trace.Received(at, message_id, sent.where, number, hidden_for)
        self._receives[message_id].append(received)
        self._events.append(received)

    def _end(self, event: trace.MessageEvent) -> None:
        """Only the first ending counts, since AWS may deliver a message again."""
        if event.message in self._sent and event.message not in self._ended:
            self._ended[event.message] = event.at
            self._events.append(event)


def _failed_request(message: Json) -> tuple[str | None, trace.Net]:
    if request := message.get("MessageAttributes", {}).get("RequestID"):
        return request["StringValue"], "function DLQ"
    with suppress(ValueError, KeyError, TypeError):
        return json.loads(message["Body"])["requestContext"]["requestId"], "on-failure destination"
    return None, "redrive policy"
