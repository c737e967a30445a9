"""asyncio in a handler: a loop for each execution environment, which waits in virtual time."""

import asyncio
import selectors
from contextlib import ExitStack
from typing import Any

from ..runtime.tasks import current_task
from .wrapping import wrap


class Loops:
    """What asyncio keeps for each thread. All handlers run on one."""

    def __init__(self) -> None:
        self.chosen: asyncio.AbstractEventLoop | None = None
        self._running: asyncio.AbstractEventLoop | None = None

    def swap(self) -> None:
        """At the start of a turn, and again at its end."""
        other = asyncio._get_running_loop()
        if other is not self._running:
            asyncio._set_running_loop(self._running)
            self._running = other


def install(undo: ExitStack) -> None:
    def get_loop(real: Any) -> Any:
        if (task := current_task()) is None or asyncio._get_running_loop():
            return real()
        loops = task.run.environment.loops
        if loops.chosen is None:  # as on a main thread
            loops.chosen = loop = asyncio.new_event_loop()
            undo.callback(lambda: loop.is_running() or loop.close())
        return loops.chosen

    for owner in (asyncio, asyncio.events):
        wrap(undo, owner, "get_event_loop", get_loop)
        wrap(undo, owner, "new_event_loop", _new_loop)
        wrap(undo, owner, "set_event_loop", _set_loop)
    wrap(undo, asyncio.BaseEventLoop, "create_task", _create_task)
    wrap(undo, selectors.DefaultSelector, "select", _select)
    wrap(undo, asyncio.BaseEventLoop, "shutdown_default_executor", _shut_down_executor)


def _new_loop(real: Any) -> Any:
    """Windows' usual loop has no selector, so it would wait in real time."""
    if current_task() is None:
        return real()
    loop: Any = asyncio.SelectorEventLoop()
    loop._clock_resolution = 1e-9  # Linux's. At Windows' 16 ms, a timer would fire that early
    return loop


def _set_loop(real: Any, loop: Any) -> None:
    if task := current_task():
        task.run.environment.loops.chosen = loop
    else:
        real(loop)


def _create_task(real: Any, *args: Any, **kwargs: Any) -> Any:
    """A killed handler leaves its tasks pending, and asyncio would warn the user of each."""
    made = real(*args, **kwargs)
    if current_task():
        made._log_destroy_pending = False
    return made


def _select(real: Any, selector: Any, timeout: float | None = None) -> Any:
    if (task := current_task()) is None:
        return real(selector, timeout)
    ready = real(selector, 0)
    if not ready and timeout != 0:
        task.sleep(timeout)
    return ready


def _shut_down_executor(real: Any, loop: Any, *args: Any, **kwargs: Any) -> Any:
    """That would start a thread, to wait for jobs that have all been run."""
    return asyncio.sleep(0) if current_task() else real(loop, *args, **kwargs)
