"""The simulation's own limits. Each one stops a loop and names it."""

from collections import Counter
from typing import TYPE_CHECKING

from . import trace
from .arns import name_of
from .engine import SPIN_CPU_SECONDS
from .errors import RunawayError
from .service import Call

if TYPE_CHECKING:
    from ..core import Core

EVENTS_PER_WAIT = 300_000
TURNS_PER_WAIT = 300_000
STORAGE_CALLS_PER_WAIT = 10_000  # moto takes milliseconds over each
SPINS_PER_WAIT = 3
CALLS_WITHOUT_PROGRESS = 5_000


class Limits:
    def __init__(self, cloud: "Core") -> None:
        self.events_per_wait = EVENTS_PER_WAIT
        self.turns_per_wait = TURNS_PER_WAIT
        self.storage_calls_per_wait = STORAGE_CALLS_PER_WAIT
        self.spins_per_wait = SPINS_PER_WAIT
        self._cloud = cloud
        self._events_before = 0
        self._spinners: list[str] = []
        self._storage_calls = 0
        self._turns = 0
        self._turns_by_function: Counter[str] = Counter()
        self._standstill: tuple[float, int] = (-1, 0)
        self._idle_calls = 0

    def begin_job(self) -> None:
        self._events_before = len(self._cloud.trace)
        self._spinners.clear()
        self._storage_calls = 0
        self._turns = 0
        self._turns_by_function.clear()

    def note_turn(self, function_arn: str) -> None:
        """A handler starts, or goes on after a sleep or an AWS call."""
        self._turns += 1
        self._turns_by_function[function_arn] += 1

    def note_storage_call(self) -> None:
        self._storage_calls += 1

    def note_spin(self, function_name: str) -> None:
        self._spinners.append(function_name)

    def check(self) -> None:
        cloud = self._cloud
        if cloud.engine.interrupted:
            raise KeyboardInterrupt
        if len(self._spinners) >= self.spins_per_wait:
            raise RunawayError(
                f"Stopped: the code of {self._spinners[-1]} spins. It computed for "
                f"{SPIN_CPU_SECONDS:.0f} real seconds with no sleep and no AWS call, which counts "
                f"as a timeout (limit: {self.spins_per_wait} in one wait). "
                "Look for a loop that never ends."
            )
        if len(cloud.trace) - self._events_before > self.events_per_wait:
            raise self._too_many(f"{self.events_per_wait:,} events")
        if self._storage_calls > self.storage_calls_per_wait:
            raise self._too_many(f"{self.storage_calls_per_wait:,} calls to S3, DynamoDB or IAM")
        if self._turns > self.turns_per_wait:
            [(busiest, _)] = self._turns_by_function.most_common(1)
            raise RunawayError(
                f"Stopped at the limit of {self.turns_per_wait:,} sleeps and AWS calls by handlers "
                f"in one wait. The loop: the code of {name_of(busiest)} sleeps or calls AWS again "
                "and again. Break the loop, or if it is meant, wait in shorter steps."
            )

    def _too_many(self, what: str) -> RunawayError:
        return RunawayError(
            f"Stopped at the limit of {what} in one wait. "
            f"The loop: {_busiest_hops(self._cloud.trace[-5000:])}. "
            "Break the loop, or if this traffic is meant, wait in shorter steps."
        )

    def note_outside_call(self, call: Call) -> None:
        moment = (self._cloud.clock.now, len(self._cloud.trace))
        polling = call.operation.startswith(("Receive", "List", "Describe", "GetQueue", "Filter"))
        self._idle_calls = self._idle_calls + 1 if polling and moment == self._standstill else 0
        self._standstill = moment
        if self._idle_calls > CALLS_WITHOUT_PROGRESS:
            self._idle_calls = 0
            raise RunawayError(
                f"Stopped after {CALLS_WITHOUT_PROGRESS:,} calls in a row that changed nothing. "
                f"The loop: your code calls {call.operation} while the virtual clock stands still. "
                "Put time.sleep(1) in the loop, or receive with WaitTimeSeconds."
            )


def _busiest_hops(events: list[trace.Event]) -> str:
    places = {e.message: e.where for e in events if isinstance(e, trace.MessageEvent)}
    hops: Counter[str] = Counter()
    for event in events:
        match event:
            case trace.Sent(by=str(function)):
                hops[f"{name_of(function)} → {name_of(event.where)}"] += 1
            case trace.HandedOn() if event.where != event.to:
                hops[f"{name_of(event.where)} → {name_of(event.to)}"] += 1
            case trace.Invoked(mode="mapping"):
                queue = name_of(places.get(event.messages[0], "a queue"))
                hops[f"{queue} → {name_of(event.function)}"] += 1
            case trace.Invoked():
                hops[f"{name_of(event.function)} is invoked"] += 1
            case trace.Finished(outcome="error" | "timeout"):
                hops[f"{name_of(event.function)} fails"] += 1
            case trace.Called(service="s3" | "dynamodb"):
                hops[f"{name_of(event.function)} calls {event.operation} on {event.target}"] += 1
            case trace.Throttled():
                hops[f"{name_of(event.function)} is throttled"] += 1
            case trace.Appeared():
                hops[f"messages return to {name_of(event.where)}"] += 1
            case trace.Denied():
                hops[event.explanation] += 1
    return "; ".join(hop for hop, _ in hops.most_common(5))
