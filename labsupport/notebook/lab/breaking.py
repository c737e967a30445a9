"""Making things fail. Each fault lasts until the next staging at the latest."""

from datetime import timedelta

from ...cloud import Cloud
from .state import State


class Breaking(State):
    def inject(self, **chances: float | None) -> None:
        """Set chances from 0 to 1: duplicates, reordering, copies, crashes or lost_answers."""
        self._breakable().inject(**chances)

    def crash(self, *, before: str | None = None, after: str | None = None) -> None:
        """Kill the next handler that calls this resource or service, by its name."""
        plain = self._target.plain
        self._breakable().crash(before=before and plain(before), after=after and plain(after))

    def lose_answer(self, dependency: str) -> None:
        """The next call that a handler makes to it succeeds, and its answer never arrives."""
        self._breakable().lose_answer(self._target.plain(dependency))

    def disrupt(
        self,
        dependency: str,
        seconds: float = 0,
        *,
        minutes: float = 0,
        hours: float = 0,
        days: float = 0,
        slow_by: float | None = None,
    ) -> None:
        """Take a resource or a service down for this long, or slow each call by some seconds."""
        span = timedelta(seconds=seconds, minutes=minutes, hours=hours, days=days)
        if not span:
            raise ValueError(f"Say for how long, as in lab.disrupt({dependency!r}, minutes=5).")
        dependency = self._target.plain(dependency)
        self._breakable().disrupt(dependency, span.total_seconds(), slow_by=slow_by)

    def _breakable(self) -> Cloud:
        return self._target.simulated("AWS cannot be made to fail on request")
