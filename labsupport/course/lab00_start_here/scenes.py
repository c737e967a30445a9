"""Lab 00's starting points."""

from ...staging import Builder, Given
from ..shared import handlers


def first_look(builder: Builder) -> Given:
    dlq = builder.queue("orders-dlq")
    queue = builder.queue("orders", dlq, receives=3)
    function = builder.function("packer", handlers.PACK_ORDERS)
    builder.mapping(queue, function, BatchSize=1)
    return Given(queue=queue, dlq=dlq, function=function)
