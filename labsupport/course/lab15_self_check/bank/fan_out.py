"""Questions on fan-out, its policies and its filters."""

import json
from typing import Any

from ....staging import admitting, policy
from ..bench import (
    HOUR,
    MINUTE,
    Bench,
    attributes,
    body,
)
from ..item import Domain, Topic, guide, right, wrong
from ..measures import (
    arrivals,
    contents,
    fates,
)

topic = Topic(
    5,
    shown_in={
        "Publish once": "payouts-policy",
        "Each branch fails alone": "analytics-paused partner-webhook",
        "Encryption": "key-for-compliance",
        "Filters": "six-messages one-country",
    },
)

_KEY_USE = ["kms:GenerateDataKey", "kms:Decrypt"]


@topic.number(
    Domain.PERFORMANCE,
    'A subscription has the filter policy `{"type": ["refund", "dispute"], "amount": [{"numeric": '
    '["$test", $limit]}]}`. Six messages are published, with these attributes: refund 250, '
    "refund 100, dispute 900, sale 500, Refund 300, and a dispute with no amount. Each amount is "
    "a Number. How many are delivered?",
    2,
    "Both keys must match: an amount counts if it is $test $limit, letter case matters in the "
    "type, and a missing attribute matches no number. That leaves $key.",
    "Values in a list are alternatives, but keys are not. Check the boundary and the spelling too.",
    measure=arrivals("review"),
    variants=({"test": ">="}, {"limit": 250}),
)
def six_messages(bench: Bench, test: str = ">", limit: int = 100) -> None:
    payments = bench.topic("payments")
    wanted = {"type": ["refund", "dispute"], "amount": [{"numeric": [test, limit]}]}
    bench.feed(payments, bench.queue("review"), FilterPolicy=json.dumps(wanted))
    for kind, amount in [
        ("refund", 250),
        ("refund", 100),
        ("dispute", 900),
        ("sale", 500),
        ("Refund", 300),
    ]:
        bench.publish(
            payments, f"{kind} {amount}", MessageAttributes=attributes(type=kind, amount=amount)
        )
    bench.publish(payments, "dispute", MessageAttributes=attributes(type="dispute"))
    bench.wait(MINUTE)


@topic.choice(
    Domain.SECURE,
    "A queue is subscribed to a topic, and its policy admits that topic. Compliance now wants the "
    "queue encrypted with a KMS key. Which key keeps the messages coming?",
    wrong(
        "The AWS managed key for SQS, `alias/aws/sqs`.",
        "Its policy does not admit SNS, and cannot be changed.",
        0,
    ),
    wrong(
        "A customer managed key that `sqs.amazonaws.com` may use.",
        "SQS uses the key on the sender's behalf, so it is the sender who needs the permission.",
        0,
        user="sqs",
    ),
    wrong(
        "A customer managed key that the publisher's role may use.",
        "The publisher only calls the topic. It is SNS that sends to the queue.",
        0,
        user="publisher",
    ),
    right(
        "A customer managed key that `sns.amazonaws.com` may use.",
        "SNS is the sender, so it needs `kms:GenerateDataKey` and `kms:Decrypt` in the key's "
        "policy.",
        user="sns",
    ),
    measure=arrivals("billing"),
    goal=1,
)
def key_for_compliance(bench: Bench, user: str = "") -> None:
    key = "alias/aws/sqs"
    if user:
        account = {"AWS": f"arn:aws:iam::{bench.cloud.account}:root"}  # the publisher is its admin
        statements = [{"Effect": "Allow", "Principal": account, "Action": "kms:*", "Resource": "*"}]
        if user != "publisher":
            statements.append(admitting(user, _KEY_USE, Resource="*"))
        key = bench.client("kms").create_key(Policy=policy(*statements))["KeyMetadata"]["Arn"]
    orders = bench.topic("orders")
    bench.feed(orders, bench.queue("billing", KmsMasterKeyId=key))
    bench.publish(orders, "order-1")
    bench.wait(MINUTE)


@topic.choice(
    Domain.SECURE,
    "A payouts queue must take messages from the topic `approved`, and from no other, not even the "
    "topic `drafts` in the same account. Its policy allows `sqs:SendMessage`. To whom?",
    right(
        "To SNS, where `aws:SourceArn` names `approved`.",
        "Every topic sends as the same service, so only a condition on the source tells them "
        "apart.",
        key="aws:SourceArn",
    ),
    wrong(
        "To SNS, where `aws:SourceAccount` is this account.",
        "That keeps other accounts out, but admits every topic in this one.",
        "approved, drafts",
        key="aws:SourceAccount",
    ),
    wrong(
        "To SNS, with no condition.",
        "That admits any topic that the queue becomes subscribed to.",
        "approved, drafts",
    ),
    wrong(
        "To this account's root, where `aws:SourceArn` is the topic.",
        "That covers the account's users and roles. SNS delivers as a service, so nothing gets in.",
        "none",
        key="aws:SourceArn",
        to_account=True,
    ),
    measure=contents("payouts"),
    goal="approved",
)
def payouts_policy(bench: Bench, key: str = "", to_account: bool = False) -> None:
    payouts, topics = bench.queue("payouts"), [bench.topic("approved"), bench.topic("drafts")]
    for source in topics:
        bench.feed(source, payouts)
    statement = admitting("sns", "sqs:SendMessage")
    if key:
        value = topics[0].arn if key == "aws:SourceArn" else bench.cloud.account
        statement["Condition"] = {"StringEquals": {key: value}}
    if to_account:
        statement["Principal"] = {"AWS": f"arn:aws:iam::{bench.cloud.account}:root"}
    bench.guard(payouts, statement)
    for source in topics:
        bench.publish(source, source.name)
    bench.wait(MINUTE)


@topic.choice(
    Domain.COST,
    "A team pays for a function to read every order from its queue, and to discard all but those "
    'for Singapore. The publisher cannot be changed. It sends JSON such as `{"country": "SG"}`, '
    "with no attributes. Which subscription delivers only those orders?",
    wrong(
        'The policy `{"country": ["SG"]}`, with raw message delivery on.',
        "Raw delivery changes what arrives, not what is compared. The default scope is the "
        "attributes.",
        "none",
        wanted={"country": ["SG"]},
        RawMessageDelivery="true",
    ),
    wrong(
        'The policy `{"body.country": ["SG"]}`, with the default scope.',
        "That looks for an attribute of that name, and there are none.",
        "none",
        wanted={"body.country": ["SG"]},
    ),
    right(
        'The policy `{"country": ["SG"]}`, scoped to `MessageBody`.',
        "With that scope SNS reads the JSON that was published, and the rest never reaches the "
        "queue.",
        wanted={"country": ["SG"]},
        FilterPolicyScope="MessageBody",
    ),
    wrong(
        'The policy `{"Message": {"country": ["SG"]}}`, scoped to `MessageBody`.',
        "`Message` belongs to the envelope, which is added after filtering.",
        "none",
        wanted={"Message": {"country": ["SG"]}},
        FilterPolicyScope="MessageBody",
    ),
    measure=contents("singapore"),
    goal="SG",
)
def one_country(bench: Bench, wanted: dict[str, Any], **settings: str) -> None:
    orders = bench.topic("orders")
    bench.feed(orders, bench.queue("singapore"), FilterPolicy=json.dumps(wanted), **settings)
    for country in ("SG", "MY"):
        bench.publish(orders, country, Message=body(country, country=country))
    bench.wait(MINUTE)


@topic.choice(
    Domain.RESILIENT,
    "A topic feeds a packing queue and an analytics queue, each with a DLQ and its own function. "
    "Analytics' mapping is disabled for two hours, while orders go on being published. What is the "
    "position at the end of those hours?",
    wrong(
        "Packing is up to date, and analytics' orders are in its DLQ.",
        "Nothing has received them, so no receive count has risen.",
        "done, dead-lettered",
        see=4,
    ),
    wrong(
        "Packing is up to date, and analytics' orders are lost.",
        "The topic keeps nothing, but it has already handed each order to the queue, which does.",
        "done, dropped",
    ),
    right(
        "Packing is up to date, and analytics' orders are in its queue.",
        "Delivery to a queue does not depend on its consumer. The backlog waits there until "
        "retention ends.",
        "done, waiting",
    ),
    wrong(
        "Both are behind, at the pace of the topic's slowest subscriber.",
        "Each subscription is delivered to on its own.",
        "waiting, waiting",
    ),
    measure=fates("order-1"),
)
def analytics_paused(bench: Bench) -> None:
    orders = bench.topic("orders")
    for name in ("packing", "analytics"):
        queue = bench.queue(name, bench.queue(f"{name}-dlq"))
        bench.feed(orders, queue)
        bench.consume(queue, name=f"do-{name}", Enabled=name == "packing")
    bench.publish(orders, "order-1")
    bench.wait(2 * HOUR)


topic.cited_choice(
    "partner-webhook",
    Domain.RESILIENT,
    "A partner's HTTPS endpoint is subscribed to a topic. It is sometimes down for a whole "
    "weekend, and must then be given every message that it missed. Which design does that?",
    wrong(
        "Give the subscription a delivery policy of three days.",
        "An HTTPS delivery policy can retry for an hour at most.",
    ),
    right(
        "Subscribe a queue, and have a worker post from it to the partner.",
        "A queue keeps each message for up to 14 days, and the worker deletes it only once the "
        "partner has it.",
    ),
    wrong(
        "Keep the subscription, and rely on SNS's 23 days of trying.",
        "That is for AWS's own endpoints, such as queues and functions, and not for HTTPS.",
    ),
    wrong(
        "Raise the standard topic's retention period to 14 days.",
        "Retention is a queue's setting. A standard topic has no backlog.",
        see=0,
    ),
    source=guide(
        "Amazon SNS message delivery retries", "sns/latest/dg/sns-message-delivery-retries"
    ),
)
