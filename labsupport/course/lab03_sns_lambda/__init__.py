"""Lab 03: a topic that invokes a function."""

from ..lesson import Lesson
from .exercises import FailureDestination, RetryAndAge, SubscribeFunction, SubscriptionDlq
from .questions import QUESTIONS
from .scenes import subscribed, unsubscribed, with_spare_queue

LESSON = Lesson(
    "03-sns-lambda",
    "SNS to Lambda",
    "Asynchronous retries, destinations, and the two different dead-letter queues",
    40,
    (SubscribeFunction(), FailureDestination(), RetryAndAge(), SubscriptionDlq()),
    QUESTIONS,
    {
        "unsubscribed": unsubscribed,
        "subscribed": subscribed,
        "spare-queue": with_spare_queue,
        "slow-ledger": lambda builder: subscribed(builder, ledger_seconds=20),
    },
)
