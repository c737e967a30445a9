"""Incident 7: one queue of a fan-out gets nothing, because of its policy or of its key."""

from dataclasses import replace

from ...cloud import trace
from ...grading import Drill, Evidence, MistakeError
from ...staging import Builder, Given, policy
from ...staging.packing import Source
from ..shared import diagnoses, routing
from ..shared.look_alikes import Forgery, first_let_in, forge
from ..shared.routing import PLACED, Published
from .incident import Cause, Incident, Suspect

TOPIC, STAGING, SILENT = "orders", "orders-staging", "payments"
QUEUES = ("inventory", SILENT, "notifications")

_WORKER = Source.of("""
import json


def handler(event, context):
    for record in event["Records"]:
        print("handled", json.loads(record["body"])["id"])
""")

_LESSON = (
    "Publishing succeeds whatever becomes of the copies, and SNS never retries a denial, so those "
    "orders are lost. A DLQ on the subscription would have kept them. Lab 05 has each permission."
)
POLICY = Cause(
    "The queue's policy does not admit this topic.",
    "no statement in the queue's `Policy` has this topic as its source",
    f"The queue's policy had been copied from staging, and admitted that topic alone. {_LESSON}",
)
KEY = Cause(
    "SNS may not use the key that encrypts the queue.",
    "the key's policy has no statement for `sns.amazonaws.com`",
    "To send to an encrypted queue, SNS needs kms:GenerateDataKey and kms:Decrypt from the key's "
    f"own policy, and this key granted neither. {_LESSON}",
)


def _key(builder: Builder, name: str, admits_sns: bool) -> str:
    allow = {"Effect": "Allow", "Resource": "*"}
    owner = {"Principal": {"AWS": f"arn:aws:iam::{builder.cloud.account}:root"}, "Action": "kms:*"}
    sns = {
        "Principal": {"Service": "sns.amazonaws.com"},
        "Action": ["kms:GenerateDataKey", "kms:Decrypt"],
    }
    document = policy(allow | owner, *([allow | sns] if admits_sns else []))
    created = builder.cloud.client("kms").create_key(Policy=document, Description=f"For {name}")
    return str(created["KeyMetadata"]["Arn"])


def _place(builder: Builder, topic: str, *numbers: int) -> list[Published]:
    found = builder.topic(topic)
    return [routing.publish(builder, found, PLACED, {"id": f"order-{n}"}) for n in numbers]


class SilentQueue(Incident):
    id = "incident-7"
    title = "Nobody is being charged"
    needs = (("topic", TOPIC), *(("queue", name) for name in QUEUES))
    sent = (
        f"3 orders to {TOPIC}. Then other topics, some of them look-alikes, subscribed {SILENT} "
        "and published too."
    )
    expected = (
        f"each order handled from all three queues; {SILENT} still under a key of yours, and "
        "closed to the other topics."
    )
    suspects = (
        Suspect(
            "The subscription's filter policy matches no order.",
            "the topic's `NumberOfNotificationsFilteredOut` metric has counted something",
        ),
        POLICY,
        Suspect(
            "The orders arrive, and the function cannot read them.",
            "they are piling up in the queue",
        ),
        KEY,
        Suspect(
            "The queue is not subscribed.",
            "`list_subscriptions_by_topic` does not have it, and no delivery has failed",
        ),
    )
    hints = (
        "The topic's metrics tell a copy that was filtered out from one that failed. Which is it?",
        "Two of the queues work. Compare one of them with payments, attribute by attribute, and "
        "follow each ARN that you meet.",
        "SNS needs two permissions: from the queue's `Policy`, for this topic's ARN, and from the "
        "policy of the key in `KmsMasterKeyId`. Read that with `kms.get_key_policy`, and add what "
        "is missing without taking anything away.",
    )

    def unfold(self, builder: Builder) -> Given:
        cause, topic = self.cause(builder.scenario_seed), builder.topic(TOPIC)
        given = Given(topic=topic)
        for name in QUEUES:
            key = _key(builder, name, admits_sns=(name, cause) != (SILENT, KEY))
            queue = builder.queue(name, KmsMasterKeyId=key)
            builder.feed(topic, queue, RawMessageDelivery="true")
            if (name, cause) == (SILENT, POLICY):
                builder.admit(replace(topic, arn=topic.arn.replace(TOPIC, STAGING)), queue)
            worker = builder.function(f"{name}-worker", _WORKER)
            builder.allow(worker.role_name, ["kms:Decrypt"], key, "read-orders")
            builder.mapping(queue, worker)
            setattr(given, name, queue)
        given.function = builder.function(f"{SILENT}-worker", _WORKER)
        for number in range(1, 6):
            _place(builder, TOPIC, number)
            builder.cloud.wait(600)
        return given

    def drill(self, drill: Drill) -> tuple[list[Published], list[Forgery]]:
        orders = _place(drill, TOPIC, *drill.random.sample(range(20, 99), 3))
        queues = (queue for queue in drill.blueprint.queues if queue.name == SILENT)
        forged = forge(drill, drill.topic(TOPIC), queues)
        drill.wait(600)
        return orders, forged

    def judge(self, seen: Evidence) -> str:
        orders, forged = seen.plan
        for name in QUEUES:
            routing.require_routed(seen, TOPIC, name, orders)
            self._require_handled(seen, name, orders)
        queue = routing.existing_queue(seen, SILENT)
        if not queue.key:
            raise MistakeError(
                "no-key",
                f"the orders arrive, but {SILENT} is no longer under a key of yours.",
                "it has no KmsMasterKeyId, and the ticket says that it must keep one.",
            )
        if forgery := first_let_in(seen, queue, forged):
            raise MistakeError(
                "admits-staging" if forgery.sender.arn.resource == STAGING else "open-to-all",
                f"the orders arrive, and so did one that {forgery.topic} sent to {SILENT}.",
                f"the queue's policy must hold SNS to one aws:SourceArn, the whole ARN of {TOPIC}.",
            )
        return f"all three queues got every order, and {SILENT} is still encrypted and closed."

    def _require_handled(self, seen: Evidence, name: str, orders: list[Published]) -> None:
        diagnoses.require_mapping(seen, name)
        queue = routing.existing_queue(seen, name)
        for order in orders:
            paths = routing.paths_to(seen, queue, order)
            if any(path.fate == "done" for path in paths):
                continue
            headline = f"{order} reached {name}, and was never handled."
            if runs := [run for path in paths for run in path.attempts]:
                saw = f"its function ended with {runs[-1].error_type or 'a list of failures'}."
                raise MistakeError("not-handled", headline, saw)
            if any(path.of(trace.Throttled) for path in paths):
                raise MistakeError("throttled", headline, "every invocation was throttled.")
            saw = (
                "its function was never invoked. To read an encrypted queue, the function's role "
                "needs kms:Decrypt on that queue's key."
            )
            raise MistakeError("not-read", headline, saw)
