"""Virtual time. It moves only while somebody waits, and then jumps from timer to timer."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

import simpy
from botocore.utils import parse_to_aware_datetime

from .tasks import current_task

START = datetime(2026, 1, 5, 9, 0, tzinfo=UTC)
START_EPOCH = START.timestamp()
_TICKS_PER_SECOND = 1_000_000  # whole microseconds, so that equal times compare equal
SHORTEST_SLEEP_SECONDS = 0.001  # so that a handler that loops on sleep(0) reaches its timeout

Timer = simpy.Timeout


def cancel(timer: Timer | None) -> None:
    if timer is not None and timer.callbacks:
        timer.callbacks.clear()


def to_datetime(seconds: float) -> datetime:
    return START + timedelta(seconds=seconds)


def to_millis(seconds: float) -> int:
    return round((START_EPOCH + seconds) * 1000)


def to_iso(seconds: float) -> str:
    return to_datetime(seconds).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Signal:
    """Ends a wait early."""

    def __init__(self) -> None:
        self.fired = False
        self.on_fire: Callable[[], object] | None = None

    def fire(self) -> None:
        if not self.fired:
            self.fired = True
            if self.on_fire:
                self.on_fire()


class Clock:
    def __init__(self, between_steps: Callable[[], None]) -> None:
        self._events = simpy.Environment()
        self._between_steps = between_steps
        self.now = 0.0
        """Seconds since the cloud started."""

    def after(self, seconds: float, action: Callable[..., object], *args: Any) -> Timer:
        def act(_: object) -> None:
            action(*args)

        timer = self._events.timeout(max(0, round(seconds * _TICKS_PER_SECOND)))
        timer.callbacks.append(act)
        return timer

    def has_reached(self, moment: float) -> bool:
        return round(moment * _TICKS_PER_SECOND) <= self._events.now

    def wait(self, seconds: float, signal: Signal | None = None) -> None:
        """Let time pass. A handler sleeps; anyone else drives the simulation."""
        task = current_task()
        if task is None:
            self._advance(seconds, signal or Signal())
        elif signal is None:
            self.after(max(seconds, SHORTEST_SLEEP_SECONDS), task.resume)
            task.suspend()
        elif not signal.fired:
            timer = self.after(seconds, signal.fire)
            signal.on_fire = lambda: self.after(0, task.resume)
            task.suspend()
            cancel(timer)

    def _advance(self, seconds: float, signal: Signal) -> None:
        events = self._events
        ticks = round(seconds * _TICKS_PER_SECOND)
        deadline = events.now + ticks
        events.timeout(ticks)
        while not signal.fired and (due := events.peek()) <= deadline:
            self.now = due / _TICKS_PER_SECOND
            events.step()
            self._between_steps()


def timestamp(seconds: float) -> str:
    return f"{to_datetime(seconds):%Y-%m-%dT%H:%M:%SZ}"


def seconds_of(moment: datetime | str | float) -> float:
    """A timestamp in any form that boto3 takes, on the cloud's clock."""
    return round(float(parse_to_aware_datetime(moment).timestamp()) - START_EPOCH, 6)
