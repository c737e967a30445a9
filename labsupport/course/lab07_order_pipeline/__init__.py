"""Lab 07: a shop's checkout, from the customer's request to the charge."""

from ...staging import Given
from ..lesson import Lesson
from .checkout_api import CheckoutApi
from .exercises import OrderPipeline
from .questions import QUESTIONS
from .scenes import fifo_variant

LESSON = Lesson(
    "07-order-pipeline",
    "The order pipeline",
    "Capstone: from an API to three consumers, with every order charged exactly once",
    90,
    (CheckoutApi(), OrderPipeline()),
    QUESTIONS,
    {"empty": lambda builder: Given(), "fifo-variant": fifo_variant},
)
