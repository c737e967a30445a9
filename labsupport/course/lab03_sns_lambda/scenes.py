"""Lab 03's starting points."""

from ...staging import Builder, Given
from ..shared import handlers
from ..shared.outside import LEDGER

TOPIC, FUNCTION = "payment-events", "record-event"


def unsubscribed(builder: Builder, ledger_seconds: float = 0.02) -> Given:
    function = builder.function(FUNCTION, handlers.RECORD_NOTIFICATION, timeout=60)
    return Given(
        topic=builder.topic(TOPIC), function=function, ledger=LEDGER.deploy(builder, ledger_seconds)
    )


def subscribed(builder: Builder, ledger_seconds: float = 0.02) -> Given:
    given = unsubscribed(builder, ledger_seconds)
    given.subscription_arn = builder.subscribe(given.topic, given.function)
    return given


def with_spare_queue(builder: Builder) -> Given:
    given = subscribed(builder)
    given.queue = builder.queue("failed-events")
    builder.allow(given.function.role_name, ["sqs:SendMessage"], given.queue.arn)
    return given
