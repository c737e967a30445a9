"""Incident 6: a topic's events fail inside the function, and nothing keeps them."""

import json
from collections.abc import Iterable

from ...cloud import trace
from ...cloud.runtime.arns import name_of, parse
from ...grading import Drill, Evidence, MistakeError
from ...staging import Builder, Given
from ...wording import listing, times
from ..shared import diagnoses, handlers
from ..shared.outside import EVERYTHING, PHONES, OutsideExercise, ride_update
from .incident import Cause, Incident, Suspect

TOPIC, FUNCTION = "ride-updates", "push-update"


def _publish(builder: Builder, names: Iterable[str], poison: str = "") -> None:
    arn = builder.topic(TOPIC).arn
    for name in names:
        builder.sns.publish(TopicArn=arn, Message=ride_update(name, None if name == poison else 3))


class VanishingUpdates(Incident, OutsideExercise):
    id = "incident-6"
    title = "Gone without a trace"
    needs = (("topic", TOPIC), ("function", FUNCTION))
    sent = "4 updates. One can never be pushed, and another fails for 30 seconds."
    expected = "three pushed once each, and the other alone kept in a queue or a bucket."
    suspects = (
        Cause(
            "The function gets the updates and fails, and Lambda drops them after its retries.",
            "SNS counts every update as delivered, and the function's `AsyncEventsDropped` "
            "metric counts the lost ones",
            "SNS's job ended when Lambda accepted each event, so the subscription's DLQ had "
            "nothing to catch. The handler then failed three times in three minutes, and with no "
            "on-failure destination Lambda dropped the event. A topic's function needs both nets, "
            "as in lab 03.",
        ),
        Suspect(
            "SNS may not invoke the function.",
            "the topic's `NumberOfNotificationsFailed` metric has counted something",
        ),
        Suspect(
            "A filter policy turns some updates away.",
            "the subscription has a `FilterPolicy`, and fewer are delivered than published",
        ),
        Suspect(
            "SNS cannot write to the subscription's DLQ.",
            "the topic's `NumberOfNotificationsFailedToRedriveToDlq` metric has counted something",
        ),
    )
    hints = (
        "Follow the counts: published, delivered, invoked, failed. At which hop do they stop "
        "agreeing?",
        "A subscription's DLQ catches what SNS cannot *deliver*. Who holds an event that was "
        "delivered, and then failed?",
        "Give the function an `OnFailure` destination with `put_function_event_invoke_config`. "
        "First let its role do `sqs:SendMessage` on that queue.",
    )

    def unfold(self, builder: Builder) -> Given:
        topic, dlq = builder.topic(TOPIC), builder.queue(f"{TOPIC}-dlq")
        function = builder.function(FUNCTION, handlers.PUSH_UPDATES, 10)
        subscription = builder.subscribe(topic, function)
        builder.admit(topic, dlq)
        builder.sns.set_subscription_attributes(
            SubscriptionArn=subscription,
            AttributeName="RedrivePolicy",
            AttributeValue=json.dumps({"deadLetterTargetArn": dlq.arn}),
        )
        for numbers, outage in (((1, 2, 3), 0), ((4, 5), 600), ((6, 7, 8), 0)):
            phones = PHONES.deploy(builder, failing_for={EVERYTHING: outage})
            _publish(builder, (f"update-{number}" for number in numbers))
            builder.cloud.wait(20 * 60)
        return Given(
            topic=topic, subscription_arn=subscription, function=function, dlq=dlq, phones=phones
        )

    def drill(self, drill: Drill) -> tuple[list[str], str]:
        names = [f"update-{number}" for number in range(21, 25)]
        poison, late = drill.random.sample(names, 2)
        PHONES.deploy(drill, failing_for={late: 30})
        _publish(drill, names, poison)
        drill.wait(2 * 3_600)
        return [name for name in names if name != poison], poison

    def judge(self, seen: Evidence) -> str:
        good, poison = seen.plan
        diagnoses.require_kept_by_lambda(seen, TOPIC, poison)
        pushed = PHONES.accepted_ids(seen)
        for name in good:
            if pushed.count(name) != 1:
                raise self._why_not_once(seen, name, pushed.count(name))
        holders = seen.queues_holding(poison)
        for mapping in seen.blueprint.mappings:
            if name_of(mapping.queue) in holders:
                diagnoses.require_redrive_policy(seen, name_of(mapping.queue), poison)
        in_a_bucket = any(parse(move.to).service == "s3" for move in seen.of(trace.DeadLettered))
        if not in_a_bucket and holders <= seen.queues_holding(good[0]):
            raise MistakeError(
                "keeps-everything",
                f"nobody can tell that {poison} failed.",
                f"{listing(sorted(holders))} has it, along with every update that was pushed.",
            )
        return f"three updates were pushed, one of them on a retry, and {poison} was kept."

    def _why_not_once(self, seen: Evidence, name: str, pushes: int) -> MistakeError:
        if pushes:
            saw = "it has more than one way to the phones, or was retried with one that failed."
            return MistakeError("repeated", f"{name} was pushed {times(pushes)}.", saw)
        diagnoses.require_delivered(seen, TOPIC, name)
        runs = [run for path in seen.journeys if path.label == name for run in path.attempts]
        headline = f"{name} was never pushed."
        if runs[-1].outcome == "success":
            saw = "your handler returned without pushing it, so nothing tried again."
            return MistakeError("not-pushed", headline, saw)
        saw = (
            f"it was tried {times(len(runs))}, and then given up. A later try would have worked. "
            "Look at the function's retry attempts and its maximum event age."
        )
        return MistakeError("gives-up-early", headline, saw)
