"""Lab 01: a standard queue that feeds a function."""

from ..lesson import NEEDS_ONE_BATCH, Lesson
from .exercises import ConcurrencyCap, Mapping, PartialBatch, RedrivePolicy, Timeouts
from .questions import QUESTIONS
from .scenes import pipeline

LESSON = Lesson(
    "01-sqs-lambda",
    "SQS to Lambda",
    "Batches, poison pills, dead-letter queues, timeouts and throttling",
    45,
    (Mapping(), RedrivePolicy(), PartialBatch(), Timeouts(), ConcurrencyCap()),
    QUESTIONS,
    {
        "unconnected": lambda builder: pipeline(builder, 180, 10, None),
        "no-safety-net": lambda builder: pipeline(builder, 180, 10, None, BatchSize=1),
        "batches-of-ten": lambda builder: pipeline(builder, 60, 10, 3, BatchSize=10),
        "slow-ledger": lambda builder: pipeline(builder, 30, 10, 5, ledger_seconds=40, BatchSize=1),
        "burst": lambda builder: pipeline(builder, 30, 5, 2, ledger_seconds=4, BatchSize=1),
    },
    stays_local={
        "batches-of-ten": NEEDS_ONE_BATCH,
        "burst": "it needs a burst that is throttled alike each time",
    },
)
