"""What a handler finds around it: the virtual time, seeded chance, its own variables and output.

These belong to the whole process, so they are lent only while the cloud is at work.
"""

import ctypes
import logging
import os
import random
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple
from unittest import mock

import boto3

from ..runtime.clock import START_EPOCH
from ..runtime.output import Output
from ..runtime.tasks import Process, Task

if TYPE_CHECKING:
    from ..core import Core


class Surroundings(NamedTuple):
    """What each process has one of, and so each execution environment."""

    variables: Any
    session: Any
    root_logger: logging.RootLogger
    manager: logging.Manager
    stdout: Any
    stderr: Any

    @classmethod
    def current(cls) -> "Surroundings":
        loggers = logging.root, logging.Logger.manager
        return cls(os.environ, boto3.DEFAULT_SESSION, *loggers, sys.stdout, sys.stderr)

    def install(self) -> None:
        os.environ, boto3.DEFAULT_SESSION = self.variables, self.session
        logging.root, logging.Logger.manager = self.root_logger, self.manager
        sys.stdout, sys.stderr = self.stdout, self.stderr


class Ambient:
    def __init__(self, cloud: "Core") -> None:
        self.stdout, self.stderr = Output(), Output()
        self._cloud = cloud
        self._random_state = random.Random(f"handlers-{cloud.seed}").getstate()
        self._lent = ExitStack()
        self._traveller: Any = None
        self._outside: tuple[Surroundings, Process] | None = None

    def lend(self) -> None:
        """Until `take_back`, the process sees the cloud's time and chance."""
        if self._traveller is None:
            self._traveller = self._lent.enter_context(_time_machine().travel(0.0, tick=False))
            self._lent.enter_context(_utc())
            self._lent.enter_context(self._seeded())
        self._traveller.move_to(START_EPOCH + self._cloud.clock.now)

    def take_back(self) -> None:
        if self._traveller is not None:
            self._step_out()
            self._traveller = None
            self._lent.close()

    @contextmanager
    def around(self, task: Task) -> Iterator[None]:
        """Swap in one execution environment for one turn of its handler."""
        self.lend()
        environment, engine = task.run.environment, self._cloud.engine
        self._cloud.limits.note_turn(task.run.function)
        self._outside = (Surroundings.current(), environment)
        self.stdout.elsewhere, self.stderr.elsewhere = sys.stdout, sys.stderr
        environment.surroundings.install()
        environment.enter()
        engine.running = task
        engine.turns += 1
        try:
            yield
        finally:
            engine.running = None
            environment.surroundings = Surroundings.current()
            self._step_out()

    def _step_out(self) -> None:
        if self._outside is None:
            return
        (surroundings, environment), self._outside = self._outside, None
        surroundings.install()
        environment.leave()

    @contextmanager
    def _seeded(self) -> Iterator[None]:
        outside = random.getstate()
        random.setstate(self._random_state)
        yield
        self._random_state = random.getstate()
        random.setstate(outside)


@cache
def _time_machine() -> Any:
    """Left to itself it imports all of pytest, to offer a fixture. Under pytest it still does."""
    sys.modules.setdefault("pytest", None)  # type: ignore[arg-type]
    try:
        import time_machine
    finally:
        if sys.modules["pytest"] is None:
            del sys.modules["pytest"]
    return time_machine


@contextmanager
def _utc() -> Iterator[None]:
    if not (time.timezone or time.daylight):
        yield
        return
    zone = os.environ.get("TZ")
    os.environ["TZ"] = "UTC"
    _read_zone_again()
    # dateutil, and so botocore, goes by these. Only Python's own tzset would set them.
    with mock.patch.multiple(time, timezone=0, altzone=0, daylight=0, tzname=("UTC", "UTC")):
        yield
    if zone is None:
        del os.environ["TZ"]
    else:
        os.environ["TZ"] = zone
    _read_zone_again()


def _read_zone_again() -> None:
    """On Windows Python offers no tzset, though the C library that it asks for the time has one."""
    (getattr(time, "tzset", None) or ctypes.cdll.ucrtbase._tzset)()
