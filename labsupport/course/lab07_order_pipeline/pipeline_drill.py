"""A bad day for the order pipeline: one trouble at a time, and then all together."""

import itertools
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from ...cloud.services.apigateway import Answered
from ...grading import Drill
from ...judge import Report
from ..shared import routing
from ..shared.checkout import (
    MAILER,
    MESSENGER,
    PROVIDER,
    WAREHOUSE,
    deploy_shop,
    order,
)
from ..shared.routing import CANCELLED, PLACED, RETURNED, SHIPPED
from .checkout_api import FUNCTION, INTAKE, MALFORMED, TOPIC
from .searches import QUEUES, SEARCHES, SETTLE_SECONDS

Trouble = Literal["nothing", "outage", "poison", "storm"]

OUTAGE_SECONDS = 290
ORDERS_A_SECOND = 20
BAD_AMOUNT = "twelve"
CHANCES = {
    "duplicates": 0.1,
    "reordering": 0.2,
    "copies": 0.1,
    "crashes": 0.02,
    "lost_answers": 0.03,
}
_GLANCE_SECONDS = 30


@dataclass(frozen=True)
class Phase:
    trouble: Trouble
    span: slice
    """Its part of the trace."""
    unaccepted: list[str]
    """The orders that checkout never answered with a 2xx."""
    settled: bool


class Shop:
    """The customers, the rest of the company, and the outside systems."""

    def __init__(self, drill: Drill, url: str) -> None:
        deploy_shop(drill)
        drill.function(FUNCTION, INTAKE)
        self._drill, self._cloud, self._url = drill, drill.cloud, url
        self._topic = drill.topic(TOPIC)
        self._queues = {name: drill.find_queue(name) for name in QUEUES}
        self._names = (f"order-{number}" for number in itertools.count(1))

    def day(self, storm_orders: int) -> Iterator[Phase | Report]:
        """It ends early if the queues do not empty, since the backlog would blur the rest."""
        calm: list[tuple[Trouble, str, Callable[[], list[str]]]] = [
            ("nothing", "ordinary traffic", self._ordinary_traffic),
            ("outage", "an outage", self._outage),
            ("poison", "a poison event", self._poison),
        ]
        for trouble, words, send in calm:
            self._drill.say(words)
            yield (phase := self._phase(trouble, send))
            if not phase.settled:
                return
        for search in SEARCHES:
            yield (report := search.run(self._drill))
            if report.cause:
                return
        self._drill.say(f"{storm_orders} orders under every fault at once")
        yield self.storm(storm_orders)

    def storm(self, orders: int) -> Phase:
        return self._phase("storm", lambda: self._storm(orders))

    def _phase(self, trouble: Trouble, send: Callable[[], list[str]]) -> Phase:
        first, unaccepted, settled = len(self._cloud.trace), send(), False
        for _ in range(SETTLE_SECONDS // _GLANCE_SECONDS + 1):
            self._drill.wait(_GLANCE_SECONDS)
            if settled := not any(map(self._drill.depth, self._queues.values())):
                break
        return Phase(trouble, slice(first, len(self._cloud.trace)), unaccepted, settled)

    def _ordinary_traffic(self) -> list[str]:
        names = self._take(2)
        unaccepted = self._post(names)
        for event_type in (SHIPPED, CANCELLED, RETURNED):
            self._drill.wait(60)
            routing.publish(self._drill, self._topic, event_type, order(names[0]))
        return unaccepted

    def _outage(self) -> list[str]:
        for system in (PROVIDER, MAILER.name, WAREHOUSE.name, MESSENGER.name):
            self._cloud.disrupt(system, OUTAGE_SECONDS)
        return self._post(self._take(3))

    def _poison(self) -> list[str]:
        names = self._take(6)
        bad = self._drill.random.choice(names[1:-1])
        for name in names:
            self._publish(name, BAD_AMOUNT if name == bad else 2_500)
        return []

    def _storm(self, orders: int) -> list[str]:
        """The faults last while the orders keep coming. Then the app repeats what got no 2xx."""
        cloud, seconds, unaccepted = self._cloud, orders / ORDERS_A_SECOND, []
        cloud.inject(**CHANCES)
        for place, body in enumerate(MALFORMED.values()):
            delay = seconds * place / len(MALFORMED)
            cloud.apigateway.request_later(delay, "POST", self._url, body)
        for slow_by in (0, None, 0, 0.5):  # the provider is well, down, well and slow in turn
            cloud.disrupt(PROVIDER, seconds / 8, slow_by=slow_by)
            self._publish(next(self._names), BAD_AMOUNT)
            unaccepted += self._post(self._take(orders // 4))
        cloud.inject(**dict.fromkeys(CHANCES, 0))
        return self._post(unaccepted)

    def _take(self, orders: int) -> list[str]:
        return list(itertools.islice(self._names, orders))

    def _publish(self, name: str, amount: int | str = 2_500) -> None:
        routing.publish(self._drill, self._topic, PLACED, order(name, amount))

    def _post(self, names: list[str]) -> list[str]:
        """Returns those that had no 2xx a second after the last was sent."""
        cloud, first = self._cloud, len(self._cloud.trace)
        for start in range(0, len(names), ORDERS_A_SECOND):
            for place, name in enumerate(names[start : start + ORDERS_A_SECOND]):
                delay = place / ORDERS_A_SECOND
                cloud.apigateway.request_later(delay, "POST", self._url, order(name))
            self._drill.wait(1)
        self._drill.wait(1)
        answers = (event for event in cloud.trace[first:] if isinstance(event, Answered))
        accepted = {answer.body for answer in answers if answer.status < 300}
        return [name for name in names if json.dumps(order(name)) not in accepted]
