"""Lab 06's starting points."""

from ...staging import Builder, Given
from ...staging.packing import Source
from ..shared.checkout import MAILER, deploy_provider

QUEUE, FUNCTION, TABLE = "payments", "take-payment", "handled-orders"

_TRUSTING = Source.of("""
import json

import shop


def handler(event, context):
    for record in event["Records"]:
        order = json.loads(record["body"])
        shop.charge(order)
        shop.send_receipt(order)
""")


def payments(builder: Builder) -> Given:
    dlq, table = builder.queue(f"{QUEUE}-dlq"), builder.table(TABLE, key="id")
    queue = builder.queue(QUEUE, dlq, receives=10, VisibilityTimeout=60)
    function = builder.function(FUNCTION, _TRUSTING, 10, {"TABLE": table.name})
    builder.allow(function.role_name, ["dynamodb:*"], table.arn)
    builder.mapping(queue, function, BatchSize=1, FunctionResponseTypes=["ReportBatchItemFailures"])
    return Given(
        queue=queue,
        function=function,
        table=table,
        provider=deploy_provider(builder),
        mailer=MAILER.deploy(builder),
    )
