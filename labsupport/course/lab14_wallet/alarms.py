"""On-call hears of every dead letter and every backlog, and of nothing else."""

import json
import re
from dataclasses import dataclass

from ...blueprint import Blueprint
from ...blueprint.kinds.alarm import Alarm
from ...blueprint.kinds.queue import Queue
from ...cloud import trace
from ...cloud.runtime.arns import name_of
from ...cloud.runtime.clock import to_datetime
from ...grading import Drill, Evidence, MistakeError
from ...plots.diagrams.blame import Hop
from ...wording import count, duration, listing
from ..shared.trail_scenes import ON_CALL
from . import inherited, roles
from .destinations import PART
from .faults import Handle, consumers_paused
from .scene import REFUNDS, WalletRequirement

_DEPTH, _AGE = "ApproximateNumberOfMessagesVisible", "ApproximateAgeOfOldestMessage"
_LONGEST_HEALTHY_WAIT_SECONDS = 110
_EVALUATION_SECONDS = 65  # a minute's metric is looked at just after that minute has ended


@dataclass(frozen=True)
class _Trouble:
    queues: list[Queue]
    began: float


class _Watch(WalletRequirement):
    """All is well for a while, and then every queue of a kind is in trouble at once."""

    part = PART
    needs = (("queue", REFUNDS), ("queue", f"{REFUNDS}-dlq"))
    kind: str
    metric: str
    calm: str
    trouble: str
    """With a place for the queue's name."""
    seconds: int

    def judge(self, seen: Evidence) -> str:
        queues, began = seen.plan.queues, seen.plan.began
        inherited.require_refunds_wired(seen.blueprint)
        for queue in queues:
            if early := [change for change in _raised(seen, queue) if change.at <= began]:
                raise MistakeError(
                    "false-alarm",
                    f"{name_of(early[0].alarm)} went off while {self.calm}.",
                    f"it watches {queue.name}. {early[0].reason}",
                    hop=Hop(early[0].alarm),
                )
        if unheard := [queue for queue in queues if not _is_heard(seen, queue)]:
            mistake = self._why_unheard(seen, unheard[0])
            if unheard[1:]:
                names = listing((queue.name for queue in unheard[1:]), most=6, last="or")
                mistake.also = f"on-call did not hear of {names} either."
            raise mistake
        return f"on-call heard about every {self.kind} ({len(queues)} in all), and not too soon."

    def _why_unheard(self, seen: Evidence, queue: Queue) -> MistakeError:
        headline = (
            f"{self.trouble.format(queue.name)}, and after {duration(self.seconds)} on-call had "
            "not heard."
        )
        if raised := _raised(seen, queue):
            return _why_silent(seen, raised[0].alarm, headline)
        if not (alarms := _watching(seen.blueprint, queue)):
            saw = f"no alarm in {queue.region} has the dimension QueueName={queue.name}."
            return MistakeError("no-alarm", headline, saw, hop=Hop(queue.arn, lacks="an alarm"))
        alarm = max(alarms, key=lambda alarm: alarm.settings["MetricName"] == self.metric)
        settings, hop = alarm.settings, Hop(alarm.arn)
        metric = settings["MetricName"]
        if (metric, self.metric) == ("NumberOfMessagesSent", _DEPTH) and _is_redriven_to(
            seen, queue
        ):
            saw = f"{alarm.name} counts sends, which leave out what a redrive policy moves."
            return MistakeError("sent-metric", headline, saw, hop=hop)
        if settings["Namespace"] != "AWS/SQS" or metric not in (self.metric, _AGE):
            saw = (
                f"{alarm.name} watches {metric} in {settings['Namespace']}, which did not show it."
            )
            return MistakeError("wrong-metric", headline, saw, hop=hop)
        saw = (
            f"{alarm.name} waits for {settings['Statistic']} {settings['ComparisonOperator']} "
            f"{settings['Threshold']:g}, for {count(settings['EvaluationPeriods'], 'period')} of "
            f"{duration(settings['Period'])}."
        )
        return MistakeError("threshold", headline, saw, hop=hop)


def _watching(built: Blueprint, queue: Queue) -> list[Alarm]:
    dimension = {"Name": "QueueName", "Value": queue.name}
    local = (a for a in built.alarms if (a.account, a.region) == (queue.account, queue.region))
    return [alarm for alarm in local if dimension in alarm.settings.get("Dimensions", [])]


def _is_redriven_to(seen: Evidence, queue: Queue) -> bool:
    return any(source.dead_letter_queue == queue.arn for source in seen.blueprint.queues)


def _raised(seen: Evidence, queue: Queue) -> list[trace.AlarmChanged]:
    alarms = {alarm.arn for alarm in _watching(seen.blueprint, queue)}
    return [c for c in seen.of(trace.AlarmChanged) if c.new == "ALARM" and c.alarm in alarms]


def _is_heard(seen: Evidence, queue: Queue) -> bool:
    """By any route, as long as the mail names the alarm."""
    return any(
        mail.to == ON_CALL
        and mail.at >= to_datetime(change.at)
        and re.search(rf"(?<![\w-]){re.escape(name_of(change.alarm))}(?![\w-])", mail.text)
        for change in _raised(seen, queue)
        for mail in seen.inbox
    )


def _why_silent(seen: Evidence, arn: str, headline: str) -> MistakeError:
    alarm = next(alarm for alarm in seen.blueprint.alarms if alarm.arn == arn)
    actions, went_off = alarm.settings.get("AlarmActions"), f"{alarm.name} went off, but"
    if failures := [f for f in seen.of(trace.AlarmActionFailed) if f.alarm == arn]:
        saw = f"{went_off} could not publish: {failures[-1].reason.rstrip('.')}."
        if seen.blueprint.topic(failures[-1].target):
            saw += " A policy that you set replaces the default one, which admitted alarms."
        return MistakeError("action-failed", headline, saw, hop=Hop(arn, failures[-1].target))
    if not (actions and alarm.settings.get("ActionsEnabled", True)):
        saw = f"{went_off} it has no AlarmActions, or they are disabled."
        return MistakeError("no-action", headline, saw, hop=Hop(arn, lacks="an action"))
    saw = f"{went_off} no confirmed subscription leads from {name_of(actions[0])} to {ON_CALL}."
    return MistakeError("no-subscriber", headline, saw, hop=Hop(actions[0], lacks="on-call"))


class DeadLetterAlarms(_Watch):
    id = "wallet-dlq-alarms"
    title = "An alarm on every DLQ"
    kind, metric, seconds = "dead-letter queue", _DEPTH, 600
    calm, trouble = "its queue was empty", "a dead letter reached {}"
    sent = "a quiet quarter of an hour, and then one dead letter to every DLQ of any kind."
    expected = "no alarm at first, and then an email about each DLQ within 10 minutes."
    hints = (
        "Count them all: the DLQs of queues, of subscriptions and of targets, the queues that are "
        "destinations, and the one that you inherited.",
        f"One message must be enough. The metric is `{_DEPTH}`, in `AWS/SQS`, by `QueueName`.",
        "If you have set the on-call topic's policy for EventBridge, it must also admit "
        "`cloudwatch.amazonaws.com`.",
    )

    def drill(self, drill: Drill) -> _Trouble:
        drill.say("a dead letter in every DLQ")
        built = drill.blueprint
        drill.wait(15 * 60)
        trouble = _Trouble(roles.dead_letter_queues(built), drill.cloud.clock.now)
        with consumers_paused(drill):
            sources = {queue.dead_letter_queue: queue for queue in built.queues}
            # A DLQ's own DLQ goes first, or filling it would empty the other.
            for dlq in sorted(
                trouble.queues, key=lambda q: sources.get(q.arn) not in trouble.queues
            ):
                _dead_letter(drill, dlq, sources.get(dlq.arn))
            drill.wait(self.seconds + _EVALUATION_SECONDS)
        return trouble


def _dead_letter(drill: Drill, dlq: Queue, source: Queue | None) -> None:
    """As it would really come, since a redrive policy's move is no send."""
    entrance = Handle(drill, source or dlq)
    entrance.set(DelaySeconds="0")
    entrance.send(f"dead-in-{dlq.name}")
    if source:
        at_once = {"deadLetterTargetArn": dlq.arn, "maxReceiveCount": 1}
        with drill.cloud.restoring():
            entrance.set(RedrivePolicy=json.dumps(at_once))
        for _ in range(2):
            entrance.receive(VisibilityTimeout=0, MaxNumberOfMessages=10)


class AgeAlarms(_Watch):
    id = "wallet-age-alarms"
    title = "An alarm on every backlog"
    kind, metric, seconds = "working queue", _AGE, 1_800
    calm, trouble = "no message had waited two minutes", "a message was left waiting in {}"
    sent = (
        "to every queue that is no DLQ, half an hour of messages that each waited under two "
        "minutes, and then one that nobody took."
    )
    expected = "no alarm at first, and then an email about each queue within 30 minutes."
    hints = (
        "A queue's depth does not tell a busy consumer from a dead one. Another metric does.",
        "Each queue that is fed or polled needs the alarm: the partners', the audit queue, and the "
        "one that you inherited.",
        f"Alarm on the `Maximum` of `{_AGE}`, which is in seconds. Any threshold from two minutes "
        "to a little under thirty will do.",
    )

    def drill(self, drill: Drill) -> _Trouble:
        drill.say("a backlog in every other queue")
        queues = [Handle(drill, queue) for queue in roles.working_queues(drill.blueprint)]
        with consumers_paused(drill):
            for queue in queues:
                queue.set(DelaySeconds="0")
            for number in range(self.seconds // _LONGEST_HEALTHY_WAIT_SECONDS + 1):
                for queue in queues:
                    queue.send(f"passing-{number}")
                drill.wait(_LONGEST_HEALTHY_WAIT_SECONDS)
                for queue in queues:
                    queue.work_off()
            trouble = _Trouble([queue.queue for queue in queues], drill.cloud.clock.now)
            for queue in queues:
                queue.send("forgotten")
            drill.wait(self.seconds + _EVALUATION_SECONDS)
        return trouble
