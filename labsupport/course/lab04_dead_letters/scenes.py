"""Lab 04's starting points."""

from ...staging import Builder, Given
from ..shared import handlers
from ..shared.outside import LEDGER, payment

QUEUE, DLQ, FUNCTION = "payments", "payments-dlq", "record-payment"


def pipeline(builder: Builder) -> Given:
    dlq = builder.queue(DLQ)
    queue = builder.queue(QUEUE, dlq, receives=3, VisibilityTimeout=60)
    function = builder.function(FUNCTION, handlers.RECORD_OR_RAISE, timeout=10)
    uuid = builder.mapping(queue, function, BatchSize=1)
    return Given(
        queue=queue, dlq=dlq, function=function, mapping_uuid=uuid, ledger=LEDGER.deploy(builder)
    )


def send(builder: Builder, name: str, amount: object = 500) -> None:
    builder.sqs.send_message(
        QueueUrl=builder.find_queue(QUEUE).url, MessageBody=payment(name, amount)
    )


def after_a_bad_night(builder: Builder) -> Given:
    given = pipeline(builder)
    for number in range(1, 7):
        send(builder, f"pay-{number}", f"{number},250")
    builder.cloud.wait(240)
    return given
