"""Judging one phase of the order pipeline's day by what the outside systems were made to do."""

import json
from collections import Counter
from functools import cached_property
from typing import NamedTuple

from ...blueprint.kinds.queue import Queue
from ...cloud import trace
from ...cloud.runtime.arns import name_of
from ...cloud.runtime.cause import NO_CAUSE, Cause
from ...cloud.runtime.journeys import Journey, journeys, label_of
from ...cloud.services.apigateway import Answered
from ...grading import Evidence, MistakeError
from ...wording import count, duration, times
from ..shared import diagnoses, routing
from ..shared.checkout import MAILER, MESSENGER, PROVIDER, WAREHOUSE, charges, requests_to
from ..shared.routing import PLACED, SHIPPED, Published
from .checkout_api import TOPIC
from .pipeline_drill import BAD_AMOUNT, OUTAGE_SECONDS, Phase
from .searches import QUEUES, SETTLE_SECONDS

_WANTS = {"inventory": None, "payments": (PLACED,), "notifications": (PLACED, SHIPPED)}
_WHEN = {
    "nothing": "with nothing going wrong",
    "outage": f"after an outage of {OUTAGE_SECONDS} seconds",
    "poison": "beside a poison event",
    "storm": "under every fault at once",
}


class _Duty(NamedTuple):
    queue: str
    system: str
    call: str
    undone: str
    repeated: str


_DUTIES = (
    _Duty(
        "inventory",
        WAREHOUSE.name,
        "update_stock",
        "never reached the warehouse",
        "reached the warehouse",
    ),
    _Duty("payments", PROVIDER, "charge", "was never charged", "was charged"),
    _Duty("payments", MAILER.name, "send_receipt", "never got its receipt", "got its receipt"),
    _Duty(
        "notifications",
        MESSENGER.name,
        "notify_customer",
        "was never told to its customer",
        "was told to its customer",
    ),
)


def require_good_phase(seen: Evidence, phase: Phase) -> None:
    judged = _Judged(seen, phase)
    try:
        judged.require_accepted()
        if phase.trouble == "nothing":
            judged.require_routed()
        for duty in _DUTIES:
            judged.require_done(duty)
        for name in QUEUES if phase.trouble != "storm" else ():
            judged.require_cleared(routing.existing_queue(seen, name))
    except MistakeError as mistake:
        mistake.story = judged.events
        raise


class _Judged:
    def __init__(self, seen: Evidence, phase: Phase) -> None:
        self._seen, self._phase = seen, phase
        self.events = seen.trace[phase.span]
        sends = (event for event in self.events if isinstance(event, trace.Sent))
        on_topic = (sent for sent in sends if name_of(sent.where) == TOPIC and not sent.to)
        self._published = [Published(sent.message, json.loads(sent.body)) for sent in on_topic]

    @cached_property
    def _journeys(self) -> list[Journey]:
        return journeys(self.events)

    def _wanted(self, queue_name: str) -> list[Published]:
        types = _WANTS[queue_name]
        return [p for p in self._published if types is None or p.event["eventType"] in types]

    def _path(self, queue: Queue, event: Published) -> Journey:
        own = (journey for journey in self._journeys if journey.sent.message == event.message_id)
        return next(j for j in own if any(hop.to == queue.arn for hop in j.hops))

    def _mistake(
        self, diagnosis: str, event: Published, what: str, saw: str, because: Cause = NO_CAUSE
    ) -> MistakeError:
        subject = event if self._phase.trouble == "nothing" else event.event["id"]
        headline = f"{_WHEN[self._phase.trouble]}, {subject} {what}."
        return MistakeError(diagnosis, headline, saw, picture=_journey_of(event), because=because)

    def require_accepted(self) -> None:
        if self._phase.unaccepted:
            answers = [event for event in self.events if isinstance(event, Answered)]
            cause = next((a.because for a in reversed(answers) if a.because), NO_CAUSE)
            raise MistakeError(
                "front-door",
                f"checkout did not accept {self._phase.unaccepted[0]}.",
                f"{cause.clause or 'no answer came'}. The staging cell brings the API back.",
                because=cause,
            )

    def require_routed(self) -> None:
        for name in QUEUES:
            wanted = self._wanted(name)
            others = [event for event in self._published if event not in wanted]
            routing.require_routed(self._seen, TOPIC, name, wanted, others)
            diagnoses.require_mapping(self._seen, name)
        diagnoses.require_response_understood(self._seen)

    def require_done(self, duty: _Duty) -> None:
        queue = routing.existing_queue(self._seen, duty.queue)
        good = (p for p in self._wanted(duty.queue) if p.event["amount"] != BAD_AMOUNT)
        wanted = {(p.event["id"], p.event["eventType"]): p for p in good}
        asked = [request for request, _ in requests_to(duty.system, self.events)]
        done = charges(self.events) if duty.system == PROVIDER else Counter(r["id"] for r in asked)
        due, heard = (
            Counter(name for name, _ in wanted),
            {(r["id"], r.get("eventType")) for r in asked},
        )
        repeats_matter = duty.system == PROVIDER or self._phase.trouble not in ("outage", "storm")
        for key, event in wanted.items():
            name = event.event["id"]
            if done[name] < due[name] and key not in heard:
                diagnosis, saw = self._why_undone(queue, event, duty)
                because = _why_never_run(self._path(queue, event))
                raise self._mistake(diagnosis, event, duty.undone, saw, because)
            if done[name] > due[name] and repeats_matter:
                diagnosis, saw = self._why_repeated(queue, event, duty)
                often = times(done[name] - due[name] + 1)
                raise self._mistake(diagnosis, event, f"{duty.repeated} {often}", saw)

    def require_cleared(self, queue: Queue) -> None:
        for event in self._wanted(queue.name):
            path = self._path(queue, event)
            if event.event["amount"] == BAD_AMOUNT:
                self._require_set_aside(queue, event, path)
            elif path.fate != "done":
                diagnosis, saw = self._why_failed(queue, path, "the work was done")
                what = f"was not cleared from {queue.name}"
                raise self._mistake(diagnosis, event, what, saw, _why_never_run(path))

    def _require_set_aside(self, queue: Queue, event: Published, path: Journey) -> None:
        name, consumers = event.event["id"], {run.function for run in path.attempts}
        sends = (sent for sent in self.events if isinstance(sent, trace.Sent))
        if path.fate == "dead-lettered" or any(
            sent.by in consumers and label_of(sent.body) == name for sent in sends
        ):
            return
        if path.fate == "done":
            diagnosis, outcome = "poison-swallowed", "was thrown away"
            saw = "your handler neither raised nor listed it as failed, so it is in no DLQ."
        elif isinstance(expiry := path.ending, trace.Expired):
            diagnosis, outcome = "expired", "was deleted before anybody could look at it"
            saw = f"{name_of(expiry.where)} keeps a message for only {duration(expiry.retention)}."
        elif queue.dead_letter_queue and not self._seen.blueprint.queue(queue.dead_letter_queue):
            diagnosis, outcome = "no-dlq", f"failed {times(len(path.attempts))}"
            saw = f"its DLQ, {name_of(queue.dead_letter_queue)}, no longer exists."
        elif queue.dead_letter_queue:
            diagnosis = "too-many-receives"
            outcome = f"was not dead-lettered within {duration(SETTLE_SECONDS)}"
            saw = f"{_patience(queue)} take too long."
        else:
            diagnosis, outcome = "no-dlq", f"failed {times(len(path.attempts))}"
            saw = f"{queue.name} has no DLQ, so it returns until retention ends."
        headline = f"{name} can never succeed, and in {queue.name} it {outcome}."
        raise MistakeError(diagnosis, headline, saw, picture=_journey_of(event))

    def _calls(self, path: Journey) -> list[trace.Called]:
        runs = {run.run for run in path.attempts}
        return [e for e in self.events if isinstance(e, trace.Called) and e.run in runs]

    def _why_undone(self, queue: Queue, event: Published, duty: _Duty) -> tuple[str, str]:
        path = self._path(queue, event)
        if not any(hop.where == queue.arn for hop in path.hops):
            cause = routing.why_undelivered(queue, path, "")
            return cause.diagnosis, cause.saw
        calls, roles = self._calls(path), {run.function for run in path.attempts}
        if any(call.error.startswith("AccessDenied") for call in calls):
            denial = next(e for e in self.events if isinstance(e, trace.Denied))
            return "denied", f"{denial.explanation}."
        if path.fate != "done":
            return self._why_failed(queue, path, f"it got as far as shop.{duty.call}")
        consumer = name_of(min(roles)) if roles else queue.name
        if any(call.error and call.service != "dynamodb" for call in calls):
            return "swallowed", (
                f"a call failed, and {consumer} neither raised nor listed the message as failed, "
                "so Lambda deleted it."
            )
        if any(call.error or call.found for call in calls):
            if self._phase.trouble == "nothing":
                return "shared-key", (
                    f"{consumer} found the order in the table, and took it for a repeat. One order "
                    "has several events and several consumers, so the key must name those too."
                )
            return "claim-taken-for-done", (
                f"{consumer} found an earlier attempt's record, and skipped work that was never "
                "finished. Write 'done' only afterwards."
            )
        return "not-done", f"{consumer} returned without calling shop.{duty.call}."

    def _why_failed(self, queue: Queue, path: Journey, before: str) -> tuple[str, str]:
        if not path.attempts:
            why = "its function was throttled" if _why_never_run(path) else "it was never polled"
            return "never-run", f"{why}, and the message is now {path.fate}."
        last = path.attempts[-1]
        consumer = name_of(last.function)
        if last.outcome == "timeout":
            return "times-out", f"{consumer} was stopped part-way ({last.error_message})."
        if path.fate == "expired":
            return "expired", f"{queue.name} keeps a message for only {duration(queue.retention)}."
        if self._phase.trouble == "outage":
            if path.fate == "waiting" and len(path.attempts) == 1:
                wait = f"the visibility timeout of {queue.name}, {duration(queue.visibility)}"
                return "retries-too-slow", f"its retry must wait for {wait}."
            if last.started - path.sent.at <= OUTAGE_SECONDS:
                saw = f"{_patience(queue)} ran out before the outage did, and it was dead-lettered."
                return "gives-up-too-soon", saw
            return "claim-outlasts-retries", (
                f"{consumer} still failed it after the outage had ended. A claim must expire "
                "before the message's receives run out."
            )
        if self._phase.trouble == "poison" and last.outcome == "error":
            return "raises-for-batch", _raised_for_batch(last)
        if self._phase.trouble == "storm":
            return "too-few-receives", f"{_patience(queue)} were used up by passing faults."
        how = "listed it as failed"
        if last.outcome == "error":
            how = f"raised {last.error_type} ({last.error_message[:120]})"
        if calls := self._calls(path):
            failed = (call for call in calls if call.error and call.service == "dynamodb")
            why = next((f" Its {c.operation} on {c.target} got {c.error}." for c in failed), "")
            return "fails", f"{consumer} {how} every time.{why}"
        raw = any(s.raw and s.endpoint == queue.arn for s in self._seen.blueprint.subscriptions)
        form = "the event itself" if raw else 'an envelope, with the event as text under "Message"'
        return "unreadable", (
            f"{consumer} {how} every time, before {before}. With this subscription, each record's "
            f"body is {form}."
        )

    def _why_repeated(self, queue: Queue, event: Published, duty: _Duty) -> tuple[str, str]:
        runs = self._path(queue, event).attempts
        if duty.system == PROVIDER and self._phase.trouble in ("outage", "storm"):
            return "no-provider-key", (
                "the provider was not given the same idempotency_key on every attempt."
            )
        for run in runs:
            if run.outcome == "timeout":
                saw = f"{name_of(run.function)} was stopped part-way ({run.error_message})"
                return "times-out", f"{saw}, so its whole batch came back."
            if run.outcome == "error":
                return "raises-for-batch", _raised_for_batch(run)
        if len(runs) > 1 and runs[1].started < runs[0].at:
            hidden = f"The visibility timeout of {queue.name} is {duration(queue.visibility)}."
            return "two-copies", f"it was received again while a run still had it. {hidden}"
        if len(runs) > 1:
            return "listed-successes", "its work was done, and then it was listed as failed."
        return "repeats-itself", f"shop.{duty.call} was called more than once for one delivery."


def _why_never_run(path: Journey) -> Cause:
    throttles = path.of(trace.Throttled)
    return throttles[0].because if throttles and not path.attempts else NO_CAUSE


def _journey_of(event: Published) -> str:
    return f'.journey("{event.event["id"]}")'


def _patience(queue: Queue) -> str:
    receives = count(queue.max_receive_count or 0, "receive")
    return f"in {queue.name}, {receives}, {duration(queue.visibility)} apart,"


def _raised_for_batch(run: trace.Finished) -> str:
    return (
        f"{name_of(run.function)} raised {run.error_type}, so its whole batch went back to the "
        "queue, good messages and all. List only the failures."
    )
