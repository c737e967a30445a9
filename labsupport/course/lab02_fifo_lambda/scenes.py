"""Lab 02's starting points."""

from ...staging import Builder, Given
from ...staging.packing import Source
from ..shared import handlers
from ..shared.outside import LEDGER

QUEUE, FUNCTION = "entries.fifo", "apply-entry"


def pipeline(
    builder: Builder,
    handler: Source = handlers.RECORD_IN_ORDER,
    batch_size: int = 1,
    receives: int | None = None,
    visibility: int = 60,
    ledger_seconds: float = 0.02,
    failing_for: dict[str, float] | None = None,
) -> Given:
    dlq = builder.queue("entries-dlq.fifo") if receives else None
    queue = builder.queue(QUEUE, dlq, receives or 0, VisibilityTimeout=visibility)
    function = builder.function(FUNCTION, handler, timeout=10)
    uuid = builder.mapping(
        queue, function, BatchSize=batch_size, FunctionResponseTypes=["ReportBatchItemFailures"]
    )
    ledger = LEDGER.deploy(builder, ledger_seconds, failing_for)
    given = Given(queue=queue, function=function, mapping_uuid=uuid, ledger=ledger)
    if dlq:
        given.dlq = dlq
    return given


def watched(builder: Builder) -> Given:
    """No DLQ, and an alarm on the age of the oldest message."""
    given, topic = pipeline(builder, visibility=3_600), builder.topic("on-call")
    builder.sns.subscribe(TopicArn=topic.arn, Protocol="sms", Endpoint="+12025550100")
    builder.cloud.client("cloudwatch").put_metric_alarm(
        AlarmName="entries-stuck",
        Namespace="AWS/SQS",
        MetricName="ApproximateAgeOfOldestMessage",
        Dimensions=[{"Name": "QueueName", "Value": QUEUE}],
        Statistic="Maximum",
        Period=60,
        EvaluationPeriods=1,
        Threshold=600,
        ComparisonOperator="GreaterThanThreshold",
        AlarmActions=[topic.arn],
    )
    return given
