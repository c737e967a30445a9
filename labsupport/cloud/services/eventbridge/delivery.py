"""From a rule to one target. An outage is retried, and a denial never is.

Source: EventBridge User Guide, "How EventBridge retries delivering events", "Using dead-letter
queues to process undelivered events" and "Monitoring Amazon EventBridge".
"""

from dataclasses import replace
from typing import TYPE_CHECKING

from ...iam.access import aws_service
from ...runtime import trace
from ...runtime.arns import name_of, parse
from ...runtime.cause import Cause
from ...runtime.causes import NetRefused, NetsFailed, NoNet, RetriesRanOut, TooOld, Undeliverable
from ...runtime.errors import AwsError
from ...runtime.interfaces import Parcel
from ...runtime.origin import Origin
from ...runtime.service import Json, present
from ...shared.metrics import MetricKey
from . import targets
from .errors import DeliveryError
from .model import DEFAULT_BUS, Event, Rule

if TYPE_CHECKING:
    from .service import Cloud

DEFAULT_RETRIES = 185
DEFAULT_MAX_AGE_SECONDS = 86_400
# The waits double from a second. AWS does not publish a cap; this one fits 185 retries in a day.
MAX_RETRY_DELAY_SECONDS = 480


def count_for(cloud: "Cloud", rule: Rule, *metrics: str) -> None:
    _, region, account, _ = parse(rule.arn)
    bus = name_of(rule.bus_arn)
    dimensions = (*([] if bus == DEFAULT_BUS else [("EventBusName", bus)]), ("RuleName", rule.name))
    for metric in metrics:
        key = MetricKey(account, region, "AWS/Events", metric, dimensions)
        cloud.metrics.put(key, 1, "Count", cloud.clock.now)


class Delivery:
    """One target's copy of an event."""

    def __init__(
        self, cloud: "Cloud", rule: Rule, target: Json, event: Event, track: str, origin: Origin
    ) -> None:
        self._cloud = cloud
        self._rule = rule
        self._target = target
        self._event = event
        self._track = track
        self._matched_at = cloud.clock.now
        self._retries = 0
        sent = origin.sent(cloud.clock.now, track, rule.arn, event.text)
        cloud.record(replace(sent, to=target["Arn"]))
        # At once, or a later cell could mend a policy in time to save what AWS would have lost.
        if lag := cloud.faults.lag():
            cloud.clock.after(lag, self._attempt)
        else:
            self._attempt()

    def _attempt(self) -> None:
        cloud, where = self._cloud, self._rule.arn
        origin = Origin("rule", self._track)
        try:
            targets.hand_over(
                cloud, self._rule, self._target, self._event, self._matched_at, origin
            )
        except DeliveryError as error:
            if error.retriable:
                self._retry(error)
            else:
                self._give_up(
                    error, Undeliverable("EventBridge", self._target["Arn"], error.because)
                )
        else:
            count_for(cloud, self._rule, "Invocations")
            now = cloud.clock.now
            if self._retries:
                cloud.record(trace.DeliveryRetried(now, self._track, where, self._retries))
            cloud.record(trace.HandedOn(now, self._track, where, self._target["Arn"]))

    def _retry(self, error: DeliveryError) -> None:
        clock, policy = self._cloud.clock, self._target.get("RetryPolicy", {})
        why, where = error.because, self._rule.arn
        self._cloud.record(
            trace.DeliveryFailed(clock.now, self._track, where, str(why), because=why)
        )
        max_age = policy.get("MaximumEventAgeInSeconds", DEFAULT_MAX_AGE_SECONDS)
        left = self._matched_at + max_age - clock.now
        delay = min(2**self._retries, MAX_RETRY_DELAY_SECONDS)
        if self._retries >= policy.get("MaximumRetryAttempts", DEFAULT_RETRIES):
            self._give_up(error, RetriesRanOut(why), "MaximumRetryAttempts")
        elif delay > left:
            clock.after(
                left, self._give_up, error, TooOld(max_age, why), "MaximumEventAgeInSeconds"
            )
        else:
            self._retries += 1
            clock.after(delay, self._attempt)

    def _give_up(self, error: DeliveryError, because: Cause, exhausted: str | None = None) -> None:
        cloud, rule = self._cloud, self._rule
        count_for(cloud, rule, "Invocations", "FailedInvocations")
        queue = self._target.get("DeadLetterConfig", {}).get("Arn")
        if queue is None:
            self._drop(NoNet(because, "target", self._target["Arn"]))
            return
        facts = present(
            RULE_ARN=rule.arn,
            TARGET_ARN=self._target["Arn"],
            ERROR_CODE=error.code,
            ERROR_MESSAGE=error.message,
            EXHAUSTED_RETRY_CONDITION=exhausted,
            RETRY_ATTEMPTS=str(self._retries) if exhausted else None,
        )
        attributes = {n: {"DataType": "String", "StringValue": text} for n, text in facts.items()}
        letter, origin = Parcel(self._event.text, attributes), Origin("failure", self._track)
        try:
            cloud.deliver(aws_service("events", rule.arn), queue, letter, origin)
        except AwsError as refusal:
            count_for(cloud, rule, "InvocationsFailedToBeSentToDlq")
            self._drop(NetsFailed(because, (NetRefused("target DLQ", queue, refusal.because),)))
        else:
            count_for(cloud, rule, "InvocationsSentToDlq")
            now = cloud.clock.now
            cloud.record(
                trace.DeadLettered.of(now, self._track, rule.arn, queue, "target DLQ", because)
            )

    def _drop(self, because: Cause) -> None:
        cloud = self._cloud
        cloud.record(trace.Dropped.of(cloud.clock.now, self._track, self._rule.arn, because))
