"""Whether a topic's events reached the queues that should have them, and no others."""

import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ...blueprint.kinds.queue import Queue
from ...cloud import trace
from ...cloud.iam.causes import KeyManagedByAws, KeyUnusable, UnmetCondition
from ...cloud.runtime.causes import NoNet, why_given_up
from ...cloud.runtime.journeys import Journey
from ...cloud.services.sns.causes import KeyMismatch
from ...grading import Evidence, MistakeError
from ...staging import Builder, Topic
from ...wording import count
from .call_names import call_name

PLACED, SHIPPED, CANCELLED = "order.placed", "order.shipped", "order.cancelled"
RETURNED = "order.returned"  # stands for a type that is added after the filters were written


@dataclass(frozen=True)
class Published:
    message_id: str
    event: Mapping[str, Any]

    def __str__(self) -> str:
        return f"{self.event['id']} ({self.event['eventType']})"


def publish(builder: Builder, topic: Topic, event_type: str, order: Mapping[str, Any]) -> Published:
    return publish_with(builder.sns, topic.arn, event_type, order)


def publish_with(sns: Any, topic_arn: str, event_type: str, order: Mapping[str, Any]) -> Published:
    """As the shop does: the type is in the body, and in an attribute."""
    event = {**order, "eventType": event_type}
    attributes = {"eventType": {"DataType": "String", "StringValue": event_type}}
    sent = sns.publish(TopicArn=topic_arn, Message=json.dumps(event), MessageAttributes=attributes)
    return Published(sent["MessageId"], event)


def paths_to(seen: Evidence, queue: Queue, event: Published) -> list[Journey]:
    """One for each subscription that was meant to carry the event there."""
    own = (journey for journey in seen.journeys if journey.sent.message == event.message_id)
    return [journey for journey in own if any(hop.to == queue.arn for hop in journey.hops)]


def has_arrived(seen: Evidence, queue: Queue, event: Published) -> bool:
    hops = (hop for journey in paths_to(seen, queue, event) for hop in journey.hops)
    return any(hop.where == queue.arn for hop in hops)


def existing_queue(seen: Evidence, name: str) -> Queue:
    if queue := seen.blueprint.queue(name):
        return queue
    raise MistakeError(
        "no-queue", f"there is no queue named {name}.", "the drill finds each queue by its name."
    )


def require_routed(
    seen: Evidence,
    topic: str,
    queue_name: str,
    wanted: Collection[Published],
    unwanted: Iterable[Published] = (),
) -> None:
    queue = existing_queue(seen, queue_name)
    require_subscribed(seen, topic, queue)
    if missing := [event for event in wanted if not has_arrived(seen, queue, event)]:
        headline = f"{queue.name} never got {missing[0]}."
        if len(missing) == len(wanted) > 1:
            headline = f"{queue.name} got none of the {count(len(wanted), 'event')} meant for it."
        raise why_undelivered(queue, paths_to(seen, queue, missing[0])[0], headline)
    for event in unwanted:
        if has_arrived(seen, queue, event):
            raise _why_unfiltered(seen, topic, queue, event)


def require_subscribed(seen: Evidence, topic: str, queue: Queue) -> None:
    own = [s for s in seen.blueprint.subscriptions_to(topic) if s.endpoint == queue.arn]
    if not own:
        raise MistakeError(
            "not-subscribed",
            f"{queue.name} got nothing.",
            f"{topic} has no subscription whose endpoint is {queue.arn}.",
        )
    if all(subscription.pending for subscription in own):
        raise MistakeError(
            "unconfirmed",
            f"{queue.name} got no events.",
            "its subscription is pending. Somebody other than the queue's owner made it, so SNS "
            f"sends only a token, which must be passed to {call_name('ConfirmSubscription')}.",
        )


def why_undelivered(queue: Queue, journey: Journey, headline: str) -> MistakeError:
    ending = journey.ending
    assert isinstance(ending, trace.Dropped | trace.DeadLettered)
    cause = why_given_up(ending.because)
    # That a DLQ failed too is news. That there is none is not.
    reason = f"{(cause if isinstance(ending.because, NoNet) else ending.because).clause}."
    if isinstance(ending, trace.FilteredOut):
        is_misplaced = any(
            isinstance(c, KeyMismatch) and c.slip == "wrong-scope" for c in cause.walk()
        )
        return MistakeError("wrong-scope" if is_misplaced else "filtered-out", headline, reason)
    if cause.find(KeyUnusable):
        diagnosis = "aws-managed-key" if cause.find(KeyManagedByAws) else "key-refuses-sns"
        return MistakeError(diagnosis, headline, reason)
    if "Policy" not in queue.attributes:
        saw = "every publish succeeded, but the queue has no policy, so SNS was denied."
        return MistakeError("no-queue-policy", headline, saw)
    if cause.find(UnmetCondition):
        return MistakeError("wrong-source", headline, reason)
    advice = " Check the statement's Principal, Action and Resource."
    return MistakeError("wrong-statement", headline, reason + advice)


def _why_unfiltered(seen: Evidence, topic: str, queue: Queue, event: Published) -> MistakeError:
    own = (s for s in seen.blueprint.subscriptions_to(topic) if s.endpoint == queue.arn)
    policy = next(own).filter_policy
    headline = f"{queue.name} got {event}, which is not meant for it."
    if not policy:
        return MistakeError("no-filter", headline, "its subscription has no filter policy.")
    written = json.dumps(policy)
    if event.event["eventType"] == RETURNED and "anything-but" in written:
        saw = f"{written} lists what to leave out, so it lets in every type that is added later."
        return MistakeError("exclusion-list", headline, saw)
    return MistakeError("too-wide", headline, f"{written} matches {json.dumps(event.event)}.")
