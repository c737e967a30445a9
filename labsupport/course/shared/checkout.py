"""The shop's outside systems, and what a drill made them do."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

from ...cloud import trace
from ...cloud.runtime.arns import name_of
from ...grading import Exercise
from ...judge import Effect, cleared, exactly_once, once_unless_in_doubt
from ...staging import OUTSIDE_TAG, Builder
from ...staging.packing import Source
from .outside import Books, OutsideSystem, fixture

PROVIDER = "payment-provider"
MAILER = OutsideSystem("mailer", "amount")
WAREHOUSE = OutsideSystem("warehouse", "amount")
MESSENGER = OutsideSystem("messenger", "amount")


CHARGE = Effect(PROVIDER, "shop.charge", "charging {}", "charged", "key", "charge_id")
RECEIPT = Effect(MAILER.name, "shop.send_receipt", "sending the receipt for {}", "sent a receipt")
PAID_ONCE = (exactly_once(CHARGE), once_unless_in_doubt(RECEIPT), cleared())
DAY = 86_400


class ShopExercise(Exercise):
    """An exercise whose handlers may import `shop`."""

    helpers = {"shop": fixture("shop")}  # noqa: RUF012
    provoked_errors: tuple[str, ...] = (
        "Rejected",
        "Unavailable",
        "BatchProcessingError",
        "Runtime.ExitError",
    )


def deploy_provider(builder: Builder) -> Books:
    table = builder.table(f"{PROVIDER}-charges", key="key")
    source = Source.of(fixture("payment_provider"))
    function = builder.function(PROVIDER, source, 30, tags={OUTSIDE_TAG: "true"})
    builder.allow(function.role_name, ["dynamodb:PutItem", "dynamodb:GetItem"], table.arn)
    return Books(builder, PROVIDER)


def deploy_shop(builder: Builder) -> dict[str, Books]:
    others = {system.name: system.deploy(builder) for system in (MAILER, WAREHOUSE, MESSENGER)}
    return {"provider": deploy_provider(builder), **others}


def order(name: str, amount: Any = 2_500, **more: Any) -> dict[str, Any]:
    return {"id": name, "customer": "c-17", "amount": amount, **more}


def requests_to(system: str, events: Iterable[trace.Event]) -> list[tuple[Any, Any]]:
    """What an outside system was asked, and its answer, each time that it said yes."""
    return [
        (json.loads(run.payload), json.loads(run.response))
        for run in events
        if isinstance(run, trace.Finished)
        if name_of(run.function) == system and run.outcome == "success"
    ]


def charges(events: Iterable[trace.Event]) -> Counter[str]:
    """By order id. A repeat that the provider answered from memory is no charge."""
    made = {answer["charge_id"]: asked["id"] for asked, answer in requests_to(PROVIDER, events)}
    return Counter(made.values())
