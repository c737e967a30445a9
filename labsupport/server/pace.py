"""A virtual clock that keeps step with the real one, for clients that wait in real time."""

import sys
import threading
import time
from datetime import datetime

from ..cloud import Cloud, RunawayError

FASTEST = 100_000
GLANCE_SECONDS = 0.05


class Pace:
    def __init__(self, cloud: Cloud, speed: float) -> None:
        self._cloud, self._speed = cloud, speed
        self._began = time.monotonic()
        self.stopping = threading.Event()

    @property
    def now(self) -> datetime:
        return self._cloud.now

    def catch_up(self) -> None:
        clock = self._cloud.clock
        try:
            self._cloud.engine.run(lambda: clock.wait(max(0, self._due() - clock.now)))
        except RunawayError as error:
            print(error, file=sys.stderr, flush=True)
            self._began = time.monotonic() - clock.now / self._speed  # or it would never catch up
            self.stopping.wait(1)  # leaves room for the calls that would break the loop

    def hold_until(self, moment: float) -> None:
        """A call that takes virtual time runs at once, so its answer waits for its moment."""
        while (ahead := moment - self._due()) > 0 and not self.stopping.is_set():
            self.stopping.wait(ahead / self._speed)

    def glance(self) -> bool:
        """Let a moment pass. False once it is time to stop."""
        if not self.stopping.wait(GLANCE_SECONDS):
            self.catch_up()
        return not self.stopping.is_set()

    def _due(self) -> float:
        return (time.monotonic() - self._began) * self._speed
