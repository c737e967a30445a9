"""Lab 07's model pipeline under every fault: `python benchmarks/orders.py [ORDERS [SEEDS]]`.

Exits with 1 unless every order was charged once, and reached every system that wants it.
"""

import io
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cache
from typing import Any

import labsupport
from labsupport import blueprint, course
from labsupport.cloud import trace
from labsupport.cloud.services.apigateway import Answered
from labsupport.course.lab07_order_pipeline.checkout_api import orders_url
from labsupport.course.lab07_order_pipeline.pipeline_drill import Phase, Shop
from labsupport.course.lab07_order_pipeline.pipeline_judge import require_good_phase
from labsupport.course.shared.checkout import charges
from labsupport.dev.cells import solved
from labsupport.grading import Drill, Evidence, Exercise, MistakeError
from labsupport.grading.submission import Architecture

LESSON, EXERCISE = course.lesson("07"), "order-pipeline"


@cache
def model_pipeline() -> blueprint.Blueprint:
    with redirect_stdout(io.StringIO()), solved(LESSON, EXERCISE) as names:
        return blueprint.read_local(names["lab"].cloud)


@contextmanager
def open_shop(seed: int) -> Iterator[tuple[Shop, labsupport.Cloud]]:
    built, exercise = model_pipeline(), course.task(EXERCISE, LESSON)
    assert isinstance(exercise, Exercise)
    with labsupport.simulate(seed) as cloud:
        blueprint.restore(built, cloud)
        drill = Drill(cloud, exercise, Architecture(built))
        yield Shop(drill, str(orders_url(drill))), cloud


def require_all_charged_once(cloud: labsupport.Cloud, phase: Phase, orders: int) -> None:
    require_good_phase(Evidence(model_pipeline(), cloud.trace, [], cloud.clock.now), phase)
    assert Counter(charges(cloud.trace).values()) == {1: orders}
    assert phase.settled


def order_storm(_: None, name: str, orders: int) -> Iterator[None]:
    """A workload for run.py."""
    with open_shop(seed=0) as (shop, cloud):
        yield
        phase = shop.storm(orders)
        yield
        require_all_charged_once(cloud, phase, orders)


def fault_of(event: Any) -> str | None:
    match event:
        case trace.Sent(via="duplicate"):
            return "duplicates"
        case trace.Finished(error_type="Runtime.ExitError"):
            return "crashes"
        case trace.Called(answer_lost=True):
            return "lost answers"
        case trace.Called(error="ServiceException"):
            return "calls in an outage"
        case Answered(status=400):
            return "malformed orders"
        case Answered(status=502):
            return "502s"
        case trace.DeadLettered():
            return "dead letters"
    return None


def main(orders: int = 1_000, seeds: int = 20) -> int:
    faults: Counter[str | None] = Counter()
    for seed in range(seeds):
        with open_shop(seed) as (shop, cloud):
            phase = shop.storm(orders)
        try:
            require_all_charged_once(cloud, phase, orders)
        except MistakeError as mistake:
            print(f"MISSED: seed {seed}: {mistake.headline} {mistake.saw}")
            return 1
        faults.update(map(fault_of, cloud.trace))
        print(f"seed {seed}: {orders:,} orders, each charged once", flush=True)
    del faults[None]
    print("ok, through", ", ".join(f"{number:,} {fault}" for fault, number in faults.most_common()))
    return 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
