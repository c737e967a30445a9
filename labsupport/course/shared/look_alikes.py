"""Strangers' topics and buckets, which try to get in where only one topic or bucket should."""

from collections.abc import Iterable
from dataclasses import dataclass

from ...blueprint.kinds.queue import Queue
from ...cloud.iam import accounts
from ...cloud.services.sns.confirmation import token_for
from ...grading import Drill, Evidence
from ...judge.strangers import Sender, names_like, senders_like
from ...staging import Topic
from . import newsroom, routing
from .checkout import order
from .upload_rules import sending_bucket


@dataclass(frozen=True)
class Forgery:
    sender: Sender
    published: routing.Published

    @property
    def topic(self) -> str:
        """As a verdict tells it."""
        arn = self.sender.arn
        places = {"account": " of another account", "region": f" in {arn.region}"}
        return f"the topic {arn.resource}{places.get(self.sender.likeness, '')}"


def forge(drill: Drill, topic: Topic, queues: Iterable[Queue]) -> list[Forgery]:
    """An order from each look-alike, to which the queues' owners were talked into subscribing."""
    forgeries, queues = [], list(queues)
    for number, sender in enumerate(senders_like(topic.arn), 1):
        sns = accounts.client(drill.cloud, "sns", sender.arn.account, sender.arn.region)
        arn = sns.create_topic(Name=sender.arn.resource)["TopicArn"]
        for queue in queues:
            with drill.cloud.restoring():  # long ago, so no request to confirm is in the queue
                made = sns.subscribe(
                    TopicArn=arn,
                    Protocol="sqs",
                    Endpoint=queue.arn,
                    Attributes={"RawMessageDelivery": "true"},
                    ReturnSubscriptionArn=True,
                )
            if queue.account != sender.arn.account:
                sns.confirm_subscription(TopicArn=arn, Token=token_for(made["SubscriptionArn"]))
        published = routing.publish_with(sns, arn, routing.PLACED, order(f"forged-{number}"))
        forgeries.append(Forgery(sender, published))
    return forgeries


def first_let_in(seen: Evidence, queue: Queue, forgeries: Iterable[Forgery]) -> Forgery | None:
    return next((f for f in forgeries if routing.has_arrived(seen, queue, f.published)), None)


def foreign_uploads(bucket: str, key: str) -> dict[str, str]:
    """For each look-alike of the bucket, a key like this one that is its alone."""
    stem, _, extension = key.rpartition(".")
    others = enumerate(names_like(bucket).values(), 1)
    return {other: f"{stem}-{number}.{extension}" for number, other in others}


def upload_elsewhere(drill: Drill, uploads: dict[str, str], size: int = 2_000) -> None:
    for bucket, key in uploads.items():
        newsroom.upload(drill, key, size, sending_bucket(drill, bucket).name)
