"""A sitting's optional time limit. It runs on the real clock, and changes no mark."""

import math
import time
from collections.abc import Callable

from ...wording import count

LONGEST_MINUTES = 1_440


class Timer:
    def __init__(self, minutes: float, clock: Callable[[], float] = time.monotonic) -> None:
        is_number = isinstance(minutes, int | float) and not isinstance(minutes, bool)
        if not (is_number and 0 < minutes <= LONGEST_MINUTES):
            raise ValueError(
                f"minutes is a number above 0 and up to {LONGEST_MINUTES:,}, such as 60, and not "
                f"{minutes!r}. Leave it out for no limit."
            )
        self._minutes, self._clock, self._started = minutes, clock, clock()
        self._answered: dict[int, tuple[float, bool]] = {}

    def note(self, number: int, passed: bool) -> None:
        """A first attempt has been made."""
        self._answered[number] = self._elapsed(), passed

    def remaining(self) -> str:
        left = self._minutes - self._elapsed()
        return f"{count(math.ceil(left), 'minute')} left" if left > 0 else "time is up"

    def summary(self) -> str:
        if not self._answered:
            return ""
        taken = math.ceil(max(at for at, _ in self._answered.values()))
        late = [passed for at, passed in self._answered.values() if at > self._minutes]
        told = f"You took {count(taken, 'minute')}, of {self._minutes:g} allowed."
        if late:
            told += (
                f" After the time was up you gave {count(len(late), 'answer')}, {sum(late)} right."
            )
        return told

    def _elapsed(self) -> float:
        return (self._clock() - self._started) / 60
