"""Lab 05's starting points."""

import json

from ...staging import Builder, Given
from ...wording import listing
from ..shared import handlers

TOPIC, OTHER_TOPIC, FIFO_TOPIC = "order-events", "account-events", "payment-events.fifo"
QUEUES = ("inventory", "payments", "notifications")


def three_queues(builder: Builder) -> Given:
    queues = {name: builder.queue(name) for name in QUEUES}
    urls = {"QUEUE_URLS": json.dumps([queue.url for queue in queues.values()])}
    function = builder.function("checkout", handlers.PACK_ORDERS, environment=urls)
    builder.allow(function.role_name, ["sqs:SendMessage"])
    return Given(function=function, **queues)


def unsubscribed(builder: Builder) -> Given:
    return Given(topic=builder.topic(TOPIC), **{name: builder.queue(name) for name in QUEUES})


def fanned_out(builder: Builder) -> Given:
    given = unsubscribed(builder)
    given.subscriptions = _ByName({n: builder.feed(given.topic, getattr(given, n)) for n in QUEUES})
    return given


def consumed(builder: Builder) -> Given:
    given = fanned_out(builder)
    consumers = {name: builder.function(f"{name}-worker", handlers.PACK_ORDERS) for name in QUEUES}
    given.mappings = _ByName({n: builder.mapping(getattr(given, n), consumers[n]) for n in QUEUES})
    return given


class _ByName(dict[str, str]):
    def __str__(self) -> str:
        return f"a dict with the keys {listing(map(repr, self))}"
