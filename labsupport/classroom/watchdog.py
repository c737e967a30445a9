"""Stopping a submission that takes too long, or too much memory."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import psutil

_GLANCE_SECONDS = 0.1


@dataclass(frozen=True)
class Allowance:
    seconds: float = 600
    megabytes: float = 2_000


class Watchdog:
    """Kills the watched process, with all that it started, once the allowance is spent."""

    def __init__(self, allowance: Allowance, called_off: threading.Event | None = None) -> None:
        self.exceeded: str | None = None
        self._allowance = allowance
        self._called_off = called_off or threading.Event()
        self._deadline = time.monotonic() + allowance.seconds
        self._pid: int | None = None
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._patrol, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._over.set()
        self._thread.join()

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() > self._deadline or self._called_off.is_set()

    def watch(self, pid: int) -> None:
        self._pid = pid

    def _patrol(self) -> None:
        while not self._over.wait(_GLANCE_SECONDS):
            if self._pid is not None:
                with suppress(psutil.Error):  # one of them has just ended
                    self._inspect(psutil.Process(self._pid))

    def _inspect(self, process: psutil.Process) -> None:
        family = [process, *process.children(recursive=True)]
        if self.out_of_time:
            self.exceeded = f"ran for more than {self._allowance.seconds:g} seconds"
        elif sum(map(_bytes_held_by, family)) > self._allowance.megabytes * 1e6:
            self.exceeded = f"used more than {self._allowance.megabytes:,g} MB of memory"
        else:
            return
        end(process.pid)


def _bytes_held_by(process: psutil.Process) -> int:
    try:
        return int(process.memory_info().rss)
    except psutil.Error:  # as on macOS for a zombie, for as long as nobody waits for it
        return 0


def end(pid: int) -> None:
    """Kills a process and all that it started."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.Error):
                member.kill()
        if sys.platform == "linux":  # bubblewrap may have started one since they were listed
            with suppress(OSError):
                os.killpg(pid, signal.SIGKILL)
