"""The few standard-library calls that mean something else in the cloud.

Each stand-in asks who is calling, so the kernel's own threads get the real thing.
"""

import importlib.util
import multiprocessing.process
import os
import random
import socket
import sys
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import ContextVar
from functools import partial
from types import FrameType
from typing import TYPE_CHECKING, Any

from ..runtime import active
from ..runtime.errors import NotModelledError
from ..runtime.tasks import Task, current_task
from . import event_loops, files, http_clients, paths
from .wrapping import wrap

if TYPE_CHECKING:
    from ..core import Core

_LIBRARY_FOLDERS = (files.STANDARD_LIBRARY, "<frozen")
_is_pairing = ContextVar("is_pairing", default=False)  # each handler has a context of its own


def install(undo: ExitStack) -> None:
    wrap(undo, time, "sleep", _sleep)
    wrap(undo, socket.socket, "connect", _connect)
    wrap(undo, socket, "socketpair", _socket_pair)
    in_handlers: list[tuple[Any, str, Callable[..., Any]]] = [
        (time, "monotonic", _virtual_seconds),
        (time, "perf_counter", _virtual_seconds),
        (uuid, "uuid4", lambda task: uuid.UUID(int=random.getrandbits(128), version=4)),
        (os, "_exit", lambda task, status: task.run.exit(status)),
        (ThreadPoolExecutor, "submit", _submit_inline),
        (threading.Thread, "start", _refusal("threads started by a handler")),
        (socket, "getaddrinfo", _refusal("network connections from a handler")),
        (socket.socket, "sendto", _refusal("network connections from a handler")),
        (multiprocessing.process.BaseProcess, "start", _refusal("processes started by a handler")),
        (threading.Condition, "wait", _wait_in_vain),
    ]
    wrap(undo, importlib, "import_module", _import_module)
    files.install(undo)
    paths.install(undo)
    event_loops.install(undo)
    for owner, name, stand_in in in_handlers:
        wrap(undo, owner, name, partial(_in_handler, stand_in))


def _in_handler(stand_in: Callable[..., Any], real: Any, /, *args: Any, **kwargs: Any) -> Any:
    task = current_task()
    return real(*args, **kwargs) if task is None else stand_in(task, *args, **kwargs)


def _socket_pair(real: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """On Windows a socket pair, which each asyncio loop has, is a connection to itself."""
    before = _is_pairing.set(True)
    try:
        return real(*args, **kwargs)
    finally:
        _is_pairing.reset(before)


def _connect(real: Callable[..., None], *args: Any) -> None:
    if _is_pairing.get():
        real(*args)
    else:
        _in_handler(_refusal("network connections from a handler"), real, *args)


def _sleep(real: Callable[[float], None], seconds: float) -> None:
    cloud, caller = active.cloud, sys._getframe(2)
    if cloud is None or not (current_task() or _is_users_own_code(cloud, caller)):
        real(seconds)
    else:
        cloud.wait(seconds)


def _is_users_own_code(cloud: "Core", caller: FrameType) -> bool:
    if threading.get_ident() != cloud.owner_thread:
        return False
    if caller.f_globals.get("__name__") == "botocore.waiter" or http_clients.is_backing_off(caller):
        return True
    file = caller.f_code.co_filename
    return not (file.startswith(_LIBRARY_FOLDERS) or "-packages" + os.sep in file)


def _virtual_seconds(task: Task) -> float:
    return task.run.cloud.clock.now


def _import_module(real: Any, name: str, package: str | None = None) -> Any:
    if (task := current_task()) is None or task.inside_cloud:
        return real(name, package)
    return task.run.environment.import_module(real, importlib.util.resolve_name(name, package))


def _wait_in_vain(task: Task, condition: threading.Condition, timeout: float | None = None) -> bool:
    """Events, queues and futures all wait here. No other thread of the handler's is running."""
    if timeout is None:
        _refusal("a handler's thread that waits for another")(task)
    task.sleep(timeout)
    return False


def _submit_inline(
    task: Task, pool: ThreadPoolExecutor, work: Callable[..., Any], /, *args: Any, **kwargs: Any
) -> Future[Any]:
    """A pool's jobs run one after another, which is one of the orders that threads may take."""
    future: Future[Any] = Future()
    try:
        future.set_result(work(*args, **kwargs))
    except Exception as error:
        future.set_exception(error)
    return future


def _refusal(what: str) -> Callable[..., Any]:
    def refuse(task: Task, *args: Any, **kwargs: Any) -> None:
        error = NotModelledError(what)
        task.run.cloud.gateway.note_refusal(error)
        raise error

    return refuse
