"""Lab 02: a FIFO queue that feeds a function."""

from ..lesson import NEEDS_ONE_BATCH, Lesson
from ..shared import handlers
from .exercises import FifoDlq, FifoHandler, FifoIds, OrderOrProgress
from .questions import QUESTIONS
from .scenes import pipeline, watched

LESSON = Lesson(
    "02-fifo-lambda",
    "FIFO to Lambda",
    "Order by group, deduplication, and what a blocked group costs",
    45,
    (FifoIds(), FifoHandler(), FifoDlq(), OrderOrProgress()),
    QUESTIONS,
    {
        "groups": lambda builder: pipeline(builder, ledger_seconds=2),
        "one-at-a-time": pipeline,
        "careless-handler": lambda builder: pipeline(
            builder, handlers.RECORD_AND_REPORT, 10, failing_for={"A-2": 30}
        ),
        "with-dlq": lambda builder: pipeline(builder, batch_size=10, receives=3),
        "alarm-not-dlq": watched,
    },
    stays_local={
        "alarm-not-dlq": "it takes days",
        "careless-handler": NEEDS_ONE_BATCH,
        "with-dlq": NEEDS_ONE_BATCH,
    },
)
