"""Lab 05's exercises."""

from collections import Counter
from contextlib import suppress
from typing import Any

from ...cloud import trace
from ...cloud.iam import accounts
from ...cloud.runtime.arns import name_of
from ...cloud.runtime.journeys import label_of
from ...grading import Drill, Evidence, Exercise, MistakeError
from ...staging import Builder, Given, Queue, Topic
from ...wording import listing, times
from ..shared import diagnoses, handlers, routing
from ..shared.checkout import order
from ..shared.look_alikes import Forgery, first_let_in, forge
from ..shared.routing import CANCELLED, PLACED, RETURNED, SHIPPED, Published
from .scenes import FIFO_TOPIC, OTHER_TOPIC, QUEUES, TOPIC, fanned_out, unsubscribed

FAR_REGION = "eu-west-1"
LARGE_AMOUNT = 5_000


def _place(drill: Drill, orders: int, topic: str = TOPIC) -> list[Published]:
    placed = (order(f"order-{n}", drill.random.randint(100, 9_000)) for n in range(1, orders + 1))
    return [routing.publish(drill, drill.topic(topic), PLACED, one) for one in placed]


def _forge(drill: Drill, queue_names: tuple[str, ...]) -> list[Forgery]:
    queues = (queue for queue in drill.blueprint.queues if queue.name in queue_names)
    return forge(drill, drill.topic(TOPIC), queues)


def _require_shut(seen: Evidence, queue_name: str, forged: list[Forgery]) -> None:
    queue = routing.existing_queue(seen, queue_name)
    if forgery := first_let_in(seen, queue, forged):
        raise MistakeError(
            "open-policy",
            f"{forgery.topic} put a forged order in {queue.name}.",
            f"its policy admits {forgery.sender.arn}. Narrow aws:SourceArn to the whole ARN of "
            f"your {TOPIC}: its Region, its account and its name.",
        )


class FanOut(Exercise):
    id = "fan-out"
    title = "Fan out, and keep strangers out"
    needs = (("topic", TOPIC), ("topic", OTHER_TOPIC), *(("queue", name) for name in QUEUES))
    sent = (
        f"3 orders to {TOPIC}, one event to {OTHER_TOPIC}, and forged orders to other topics: "
        "some with a similar name, and two with the same name in another account or Region. All "
        "had subscribed your queues."
    )
    expected = (
        f"the 3 in each queue, the event from {OTHER_TOPIC} in notifications alone, and the "
        "forgeries denied."
    )
    hints = (
        'Each queue needs `sns.subscribe` with `Protocol="sqs"` and its ARN, and a `Policy` '
        "attribute, which is JSON text.",
        'The statement allows `{"Service": "sns.amazonaws.com"}` to `"sqs:SendMessage"`, on the '
        'condition `{"ArnEquals": {"aws:SourceArn": given.topic.arn}}`.',
        'For `notifications`, read the `"Policy"` with `get_queue_attributes` first, and add your '
        "statement to those that it has.",
    )
    _ONE_TOPIC = ("inventory", "payments")

    def stage(self, builder: Builder) -> Given:
        given = unsubscribed(builder)
        given.other_topic = builder.topic(OTHER_TOPIC)
        builder.feed(given.other_topic, given.notifications)
        return given

    def drill(self, drill: Drill) -> tuple[list[Published], Published, list[Forgery]]:
        for name in self._ONE_TOPIC:
            to = {"Protocol": "sqs", "Endpoint": drill.find_queue(name).arn}
            with suppress(drill.sns.exceptions.InvalidParameterException):  # it is, in another way
                drill.sns.subscribe(TopicArn=drill.topic(OTHER_TOPIC).arn, **to)
        other = routing.publish(drill, drill.topic(OTHER_TOPIC), "account.opened", {"id": "c-17"})
        return _place(drill, 3), other, _forge(drill, QUEUES)

    def judge(self, seen: Evidence) -> str:
        orders, other, forged = seen.plan
        for name in QUEUES:
            routing.require_routed(seen, TOPIC, name, orders)
        notifications = routing.existing_queue(seen, "notifications")
        routing.require_subscribed(seen, OTHER_TOPIC, notifications)
        if not routing.has_arrived(seen, notifications, other):
            raise MistakeError(
                "policy-replaced",
                f"notifications no longer hears from {OTHER_TOPIC}.",
                "setting Policy replaces the whole document, and yours has no statement for that "
                "topic.",
            )
        for name in QUEUES:
            _require_shut(seen, name, forged)
        for name in self._ONE_TOPIC:
            if routing.has_arrived(seen, routing.existing_queue(seen, name), other):
                saw = "its policy admits that topic too, and only that of notifications should."
                raise MistakeError("admits-both", f"{OTHER_TOPIC} can send to {name}.", saw)
        return "each queue got every order, and the forgeries were denied."


class EncryptedQueue(Exercise):
    id = "encrypted-queue"
    title = "An encrypted queue"
    needs = (("topic", TOPIC), ("queue", "payments"), ("function", "payments-worker"))
    sent = f"3 orders to {TOPIC}."
    expected = "payments encrypted with a key of your own, and all 3 handled by payments-worker."
    hints = (
        "Make a key with `kms.create_key(Policy=...)`, and set its id as the queue's "
        '`"KmsMasterKeyId"`.',
        'Keep `given.owner_statement` in the policy. Add one that allows `{"Service": '
        '"sns.amazonaws.com"}` both `"kms:GenerateDataKey"` and `"kms:Decrypt"`.',
        'The function needs `"kms:Decrypt"` too: by a policy on its role, or by a third statement '
        "that names the role.",
    )

    def stage(self, builder: Builder) -> Given:
        topic, queue = (
            builder.topic(TOPIC),
            builder.queue("payments", KmsMasterKeyId="alias/aws/sqs"),
        )
        builder.feed(topic, queue)
        function = builder.function("payments-worker", handlers.PACK_ORDERS)
        builder.mapping(queue, function)
        owner = {"AWS": f"arn:aws:iam::{builder.cloud.account}:root"}
        statement = {"Effect": "Allow", "Principal": owner, "Action": "kms:*", "Resource": "*"}
        return Given(topic=topic, queue=queue, function=function, owner_statement=statement)

    def drill(self, drill: Drill) -> list[Published]:
        orders = _place(drill, 3)
        drill.wait(6 * 60)
        return orders

    def judge(self, seen: Evidence) -> str:
        queue = routing.existing_queue(seen, "payments")
        if not queue.key:
            raise MistakeError(
                "no-key",
                "payments is no longer encrypted with a KMS key.",
                "that lets SNS in, but the task is to keep the queue under a key that you control.",
            )
        routing.require_routed(seen, TOPIC, queue.name, seen.plan)
        denials = [denial for denial in seen.of(trace.Denied) if denial.action == "kms:Decrypt"]
        if denials and seen.queues_holding("order-1"):
            raise MistakeError(
                "consumer-cannot-decrypt",
                "the orders reached payments, and are stuck there.",
                f"{denials[0].explanation}.",
            )
        diagnoses.require_mapping(seen, queue.name)
        if seen.queues_holding("order-1"):
            raise MistakeError(
                "not-handled", "order-1 is still in a queue.", "the function never finished it."
            )
        return "SNS could encrypt the orders, and the function could read them."


class Filters(Exercise):
    id = "filters"
    title = "Filters, and a fourth consumer"
    needs = (("topic", TOPIC), *(("queue", name) for name in (*QUEUES, "fraud-review")))
    sent = "placed, shipped and cancelled orders, large and small, and an event of a new type."
    expected = (
        "inventory: all. payments: placed. notifications: placed and shipped. fraud-review: "
        "placed, with an amount over 5,000."
    )
    hints = (
        'For a subscription that exists, `sns.set_subscription_attributes` sets `"FilterPolicy"` '
        "to JSON text. List the types that you want.",
        "The amount is in the body alone. Subscribe `fraud-review` with the attributes "
        '`"FilterPolicyScope": "MessageBody"` and a `"FilterPolicy"`.',
        'Keys are joined by *and*, so give two: `"eventType"`, and `"amount": [{"numeric": '
        '[">", 5000]}]`.',
    )

    def stage(self, builder: Builder) -> Given:
        given = fanned_out(builder)
        given.fraud_review = builder.queue("fraud-review")
        builder.admit(given.topic, given.fraud_review)
        return given

    def drill(self, drill: Drill) -> list[Published]:
        small, large = drill.random.randint(100, 999), drill.random.randint(10_000, 900_000)
        events = [(PLACED, amount) for amount in (large, small, LARGE_AMOUNT, LARGE_AMOUNT + 1)]
        events += [(event_type, large) for event_type in (SHIPPED, CANCELLED, RETURNED)]
        return [
            routing.publish(drill, drill.topic(TOPIC), event_type, order(f"order-{n}", amount))
            for n, (event_type, amount) in enumerate(events, 1)
        ]

    def judge(self, seen: Evidence) -> str:
        placed = [sent for sent in seen.plan if sent.event["eventType"] == PLACED]
        wanted = {
            "inventory": seen.plan,
            "payments": placed,
            "notifications": placed + [s for s in seen.plan if s.event["eventType"] == SHIPPED],
            "fraud-review": [sent for sent in placed if sent.event["amount"] > LARGE_AMOUNT],
        }
        for name, events in wanted.items():
            others = [sent for sent in seen.plan if sent not in events]
            routing.require_routed(seen, TOPIC, name, events, others)
        return f"each of the {len(seen.plan)} events went to the queues that want it, and no other."


class FarQueues(Exercise):
    id = "far-queues"
    title = "Another Region, another account"
    needs = (("topic", TOPIC), ("queue", "audit"), ("queue", "courier"))
    sent = f"3 orders to {TOPIC}, and forged ones to other topics, some of them look-alikes."
    expected = "the 3 in audit and in courier, and the forgeries denied."
    hints = (
        "A queue's policy is set with a client for *its* Region and account. A subscription is "
        "made with a client for the *topic's* Region.",
        "Let the courier's account subscribe: `sns.add_permission` takes "
        '`AWSAccountId=[given.courier_account]` and `ActionName=["Subscribe"]`.',
        'Then subscribe as the queue\'s owner, with `courier.client("sns")`, and there is nothing '
        "to confirm.",
    )

    def stage(self, builder: Builder) -> Given:
        def queue(sqs: Any, name: str) -> Queue:
            url = sqs.create_queue(QueueName=name)["QueueUrl"]
            described = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["QueueArn"])
            return Queue(name, described["Attributes"]["QueueArn"], url)

        return Given(
            topic=builder.topic(TOPIC),
            audit=queue(builder.cloud.client("sqs", FAR_REGION), "audit"),
            audit_region=FAR_REGION,
            courier=queue(accounts.client(builder.cloud, "sqs"), "courier"),
            courier_account=accounts.OTHER_ACCOUNT,
            courier_role=accounts.OTHER_ACCOUNT_ROLE,
        )

    def drill(self, drill: Drill) -> tuple[list[Published], list[Forgery]]:
        return _place(drill, 3), _forge(drill, ("audit", "courier"))

    def judge(self, seen: Evidence) -> str:
        orders, forged = seen.plan
        places = {
            "audit": (FAR_REGION, None),
            "courier": (None, accounts.OTHER_ACCOUNT),
        }
        for name, (region, account) in places.items():
            queues = [queue for queue in seen.blueprint.queues if queue.name == name]
            far = [q for q in queues if q.region == region or q.account == account]
            if not far:
                raise MistakeError(
                    "queue-moved",
                    f"{name} is no longer in {region or 'the other account'}.",
                    "the task is to reach it where it was. The staging cell brings it back.",
                )
            routing.require_routed(seen, TOPIC, far[0].arn, orders)
            _require_shut(seen, far[0].arn, forged)
        return "one publish reached another Region and another account."


class FifoFanOut(Exercise):
    id = "fifo-fan-out"
    title = "In order, end to end"
    action = "publish_payment"
    needs = (("queue", "ledger.fifo"), ("queue", "statements"))
    sent = "6 payments from 2 accounts, two of them alike but for their id; then one of them again."
    expected = "each payment once in both queues, and in the ledger one group for each account."
    hints = (
        'Make the topic with `Attributes={"FifoTopic": "true"}`, and subscribe both queues to it.',
        "`sns.publish` takes `MessageGroupId` and `MessageDeduplicationId`, as SQS does, and SNS "
        "hands both on to a FIFO queue.",
        "The group is what must stay in order: the account. The deduplication id is what makes a "
        "payment itself: its id.",
    )

    def stage(self, builder: Builder) -> Given:
        cloud = builder.cloud
        name = builder.name(FIFO_TOPIC)
        to_be = Topic(name, f"arn:aws:sns:{cloud.region}:{cloud.account}:{name}")
        given = Given(
            topic_name=name,
            ledger=builder.queue("ledger.fifo"),
            statements=builder.queue("statements"),
        )
        for queue in (given.ledger, given.statements):
            builder.admit(to_be, queue)
        return given

    def drill(self, drill: Drill) -> dict[str, str]:
        topic, amount = drill.blueprint.topic(FIFO_TOPIC), drill.random.randint(100, 9_000)
        if topic is None:
            return {}
        owners = {f"pay-{n}": owner for n, owner in enumerate(["ana", "ana", "bo"] * 2, 1)}
        for name in [*owners, "pay-2"]:
            payment = {"id": name, "account": owners[name], "amount": amount}
            drill.call_action("sns", topic.arn, payment)
        return owners

    def judge(self, seen: Evidence) -> str:
        if not seen.blueprint.topic(FIFO_TOPIC):
            names = listing(topic.name for topic in seen.blueprint.topics) or "none"
            saw = f"your topics are {names}. The queues' policies admit that name alone."
            raise MistakeError("no-topic", f"there is no topic named {FIFO_TOPIC}.", saw)
        for name in ("ledger.fifo", "statements"):
            queue = routing.existing_queue(seen, name)
            routing.require_subscribed(seen, FIFO_TOPIC, queue)
            arrived = [sent for sent in seen.of(trace.Sent) if sent.where == queue.arn]
            self._require_each_once(seen, queue.name, arrived)
            if queue.fifo:
                self._require_grouped_by_account(seen.plan, arrived)
        return "both queues got each payment once, and the ledger has a group for each account."

    def _require_each_once(self, seen: Evidence, name: str, arrived: list[trace.Sent]) -> None:
        copies = Counter(label_of(sent.body) for sent in arrived)
        for payment in seen.plan:
            if copies[payment] > 1:
                raise MistakeError(
                    "repeat-kept",
                    f"{name} got {payment} {times(copies[payment])}.",
                    "the repeat had a deduplication id of its own, so SNS took it for new.",
                )
            if copies[payment]:
                continue
            headline, queue = f"{name} never got {payment}.", routing.existing_queue(seen, name)
            paths = [journey for journey in seen.journeys if journey.label == payment]
            if not paths:
                saw = "nothing was published with that id. Send the payment as JSON."
                raise MistakeError("not-published", headline, saw)
            if isinstance(paths[0].ending, trace.Deduplicated):
                saw = "it shared a deduplication id with another payment, so SNS dropped it."
                raise MistakeError("taken-for-a-repeat", headline, saw)
            meant = [j for j in paths if any(hop.to == queue.arn for hop in j.hops)]
            if not meant:
                saw = f"it was published to {name_of(paths[0].sent.where)}."
                raise MistakeError("wrong-topic", headline, saw)
            raise routing.why_undelivered(queue, meant[0], headline)

    def _require_grouped_by_account(
        self, owners: dict[str, str], arrived: list[trace.Sent]
    ) -> None:
        pairs = {(owners.get(label_of(sent.body)), sent.group) for sent in arrived}
        if len(pairs) > len(set(owners.values())):
            raise MistakeError(
                "account-split",
                "one account's payments are in several groups.",
                "order holds only within a group, so the ledger could take them in any order.",
            )
        if len({group for _, group in pairs}) == 1:
            raise MistakeError(
                "one-group",
                "every account is in the same group.",
                "that keeps the order, but one stuck payment would hold up all the accounts.",
            )
