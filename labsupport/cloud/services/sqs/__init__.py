"""Amazon SQS."""

from ...runtime.spec import MetricHome, PageSize, ServiceSpec
from . import causes
from .service import Sqs

__all__ = ["SPEC", "Sqs", "causes"]

SPEC = ServiceSpec(
    "sqs",
    Sqs,
    creates=("CreateQueue",),
    resource_parameters=("QueueUrl",),
    data_events=(
        "SendMessage",
        "SendMessageBatch",
        "ReceiveMessage",
        "DeleteMessage",
        "DeleteMessageBatch",
        "ChangeMessageVisibility",
        "ChangeMessageVisibilityBatch",
        "GetQueueAttributes",
        "GetQueueUrl",
        "ListQueues",
        "ListQueueTags",
        "ListDeadLetterSourceQueues",
    ),
    bad_token_code="InvalidParameterValue",
    page_sizes={
        "ListDeadLetterSourceQueues": PageSize(1_000, 1_000),
        "ListQueues": PageSize(1_000, 1_000),
    },
    metrics=MetricHome("AWS/SQS", "QueueName"),
)
