"""The few standard-library calls that mean something else in the cloud.

Each stand-in asks who is calling, so the kernel's own threads get the real thing.
"""

import os
import random
import socket
import sys
import sysconfig
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from types import FrameType
from typing import TYPE_CHECKING, Any
from unittest import mock

from ..runtime import active
from ..runtime.errors import NotModelledError
from ..runtime.tasks import Task, current_task
from . import http_clients

if TYPE_CHECKING:
    from ..cloud import Cloud

_LIBRARY_FOLDERS = (sysconfig.get_path("stdlib"), "<frozen")
_real_sleep = time.sleep


def install(undo: ExitStack) -> None:
    undo.enter_context(mock.patch.object(time, "sleep", _sleep))
    in_handlers: list[tuple[Any, str, Callable[..., Any]]] = [
        (time, "monotonic", _virtual_seconds),
        (time, "perf_counter", _virtual_seconds),
        (uuid, "uuid4", lambda task: uuid.UUID(int=random.getrandbits(128), version=4)),
        (os, "_exit", lambda task, status: task.invocation.exit(status)),
        (ThreadPoolExecutor, "submit", _submit_inline),
        (threading.Thread, "start", _refusal("threads started by a handler")),
        (socket, "getaddrinfo", _refusal("network connections from a handler")),
        (socket.socket, "connect", _refusal("network connections from a handler")),
    ]
    for owner, name, stand_in in in_handlers:
        undo.enter_context(mock.patch.object(owner, name, _switch(getattr(owner, name), stand_in)))


def _switch(real: Callable[..., Any], stand_in: Callable[..., Any]) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        task = current_task()
        return real(*args, **kwargs) if task is None else stand_in(task, *args, **kwargs)

    return call


def _sleep(seconds: float) -> None:
    cloud = active.cloud
    if cloud is None or not (current_task() or _is_users_own_code(cloud, sys._getframe(1))):
        _real_sleep(seconds)
    else:
        cloud.wait(seconds)


def _is_users_own_code(cloud: "Cloud", caller: FrameType) -> bool:
    if threading.get_ident() != cloud.owner_thread:
        return False
    if caller.f_globals.get("__name__") == "botocore.waiter" or http_clients.is_backing_off(caller):
        return True
    file = caller.f_code.co_filename
    return not (file.startswith(_LIBRARY_FOLDERS) or "-packages" + os.sep in file)


def _virtual_seconds(task: Task) -> float:
    return task.invocation.cloud.clock.now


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
        task.invocation.cloud.gateway.note_refusal(error)
        raise error

    return refuse
