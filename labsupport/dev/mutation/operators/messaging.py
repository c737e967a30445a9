"""Changes to queues, topics, subscriptions and alarms."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import TypeVar

from ....blueprint.kinds.alarm import Alarm
from ....blueprint.kinds.queue import Queue
from ....blueprint.kinds.subscription import Subscription
from ....blueprint.kinds.topic import Topic
from . import documents
from .change import Change, changes_to, without

Guarded = TypeVar("Guarded", Queue, Topic)

_QUEUE_SETTINGS = (  # the default, the extremes, and the words for it
    ("VisibilityTimeout", "30", ("0", "43200"), ["visibility", "visible", "apart"]),
    ("MessageRetentionPeriod", "345600", ("60",), ["retention", "expired"]),
)
_ALARM_SETTINGS: tuple[tuple[str, object, str], ...] = (
    ("AlarmActions", [], "action"),
    ("ActionsEnabled", False, "action"),
    ("Dimensions", [], "dimension"),
    ("Threshold", 100_000, "threshold"),
    ("ComparisonOperator", "LessThanThreshold", "threshold"),
    ("EvaluationPeriods", 120, "period"),
    ("MetricName", "NumberOfMessagesSent", "metric"),
    ("TreatMissingData", "breaching", "missing"),
)


@changes_to.register
def queue(old: Queue) -> Iterator[Change[Queue]]:
    def set_(**attributes: str) -> Queue:
        return replace(old, attributes=old.attributes | attributes)

    def unset(*names: str) -> Queue:
        return replace(old, attributes=without(old.attributes, *names))

    for name, default, extremes, clues in _QUEUE_SETTINGS:
        if old.attributes[name] != default or old.dead_letter_queue:  # someone chose it
            for value in (default, *extremes):
                changed = set_(**{name: value})
                yield Change(f"{name} {value}", changed, [name, *clues], value != default)
    if old.dead_letter_queue:
        yield Change("no redrive policy", unset("RedrivePolicy"), ["redrive policy", "DLQ"])
        for receives in (1, 1000):
            policy = {"deadLetterTargetArn": old.dead_letter_queue, "maxReceiveCount": receives}
            changed, clues = set_(RedrivePolicy=json.dumps(policy)), ["maxReceiveCount", "receive"]
            yield Change(f"maxReceiveCount {receives}", changed, clues, far_fetched=True)
    if old.key:
        plain = unset("KmsMasterKeyId", "KmsDataKeyReusePeriodSeconds")
        yield Change("no KMS key", plain, ["key", "encrypted"])
    yield from _deduplication(old)
    yield from _policy(old)


@changes_to.register
def topic(old: Topic) -> Iterator[Change[Topic]]:
    yield from _deduplication(old)
    yield from _policy(old)


@changes_to.register
def subscription(old: Subscription) -> Iterator[Change[Subscription]]:
    def set_(**attributes: str) -> Subscription:
        return replace(old, attributes=old.attributes | attributes)

    def unset(*names: str) -> Subscription:
        return replace(old, attributes=without(old.attributes, *names))

    if old.protocol == "email":
        yield Change("not confirmed", replace(old, arn=None, attributes={}), ["confirm", "pending"])
    if old.protocol == "sqs":
        flipped = str(not old.raw).lower()
        clues = ["raw", "envelope", "RawMessageDelivery"]
        yield Change(f"RawMessageDelivery {flipped}", set_(RawMessageDelivery=flipped), clues)
    if old.dead_letter_queue:
        yield Change("no DLQ", unset("RedrivePolicy"), ["DLQ", "redrive policy"])
    if old.filter_policy:
        yield Change("no filter", unset("FilterPolicy", "FilterPolicyScope"), ["filter"])
        other = "MessageBody" if old.filter_scope == "MessageAttributes" else "MessageAttributes"
        yield Change(f"filter on {other}", set_(FilterPolicyScope=other), ["FilterPolicyScope"])
        for change in documents.pattern(old.filter_policy):
            if change.result:
                changed = set_(FilterPolicy=json.dumps(change.result))
                yield change.giving(changed)


@changes_to.register
def alarm(old: Alarm) -> Iterator[Change[Alarm]]:
    for name, value, clue in _ALARM_SETTINGS:
        what = f"no {name}" if value == [] else f"{name} {value}"
        yield Change(
            what,
            replace(old, settings=old.settings | {name: value}),
            [name, clue, *([str(value)] if value else [])],
        )


def _deduplication(old: Guarded) -> Iterator[Change[Guarded]]:
    name = "ContentBasedDeduplication"
    if old.attributes.get(name) == "true":
        changed = replace(old, attributes=old.attributes | {name: "false"})
        yield Change(f"no {name}", changed, [name, "deduplication"])


def _policy(old: Guarded) -> Iterator[Change[Guarded]]:
    for change in documents.resource_policy(json.loads(old.attributes.get("Policy", "{}"))):
        attributes = documents.with_document(old.attributes, "Policy", change.result)
        yield change.giving(replace(old, attributes=attributes))
