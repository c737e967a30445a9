"""Lab 01's starting points."""

from ...staging import Builder, Given
from ..shared import handlers
from ..shared.outside import LEDGER

QUEUE, FUNCTION = "payments", "record-payment"


def pipeline(
    builder: Builder,
    visibility: int,
    timeout: int,
    receives: int | None,
    ledger_seconds: float = 0.02,
    **mapping: int,
) -> Given:
    """With a DLQ if `receives` is given, and with a mapping if any of its settings are."""
    dlq = builder.queue(f"{QUEUE}-dlq") if receives else None
    queue = builder.queue(QUEUE, dlq, receives or 0, VisibilityTimeout=visibility)
    function = builder.function(FUNCTION, handlers.RECORD_OR_RAISE, timeout)
    given = Given(queue=queue, function=function, ledger=LEDGER.deploy(builder, ledger_seconds))
    if dlq:
        given.dlq = dlq
    if mapping:
        given.mapping_uuid = builder.mapping(queue, function, **mapping)
    return given
