"""What `os.path` and `tempfile` tell a handler: Lambda's answers, whatever this machine is."""

import ntpath
import os
import posixpath
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

from ..runtime.unwinding import TASK_ROOT
from .files import TMP, at_path, disk_in_use
from .wrapping import wrap

_ASKING_WINDOWS = ("exists", "lexists", "isfile", "isdir", "islink")  # and not os.stat
_SPELLING = ("join", "normpath", "relpath")


def install(undo: ExitStack, os_path: Any = os.path) -> None:
    with suppress(FileNotFoundError):
        tempfile.gettempdir()  # it is chosen once, and by a handler would wait for its own lock
    wrap(undo, tempfile, "gettempdir", lambda real: TMP if disk_in_use() else real())
    wrap(undo, vars(tempfile)["_TemporaryFileCloser"], "__init__", _note_for_deleting)
    wrap(undo, os_path, "realpath", partial(_in_full, os_path))
    if os_path is ntpath:
        wrap(undo, os_path, "abspath", partial(_in_full, os_path))
        for name in _ASKING_WINDOWS:
            wrap(undo, os_path, name, partial(at_path, False))
        for name in _SPELLING:
            wrap(undo, os_path, name, partial(_with_slashes, getattr(posixpath, name)))


def _note_for_deleting(
    real: Callable[..., None], closer: Any, file: Any, name: Any, *rest: Any, **more: Any
) -> None:
    """A NamedTemporaryFile is deleted by the `os.unlink` that tempfile kept at its import."""
    disk = disk_in_use()
    real(closer, file, disk.locate(name) if disk else name, *rest, **more)


def _in_full(os_path: Any, real: Callable[..., Any], /, *args: Any, **more: Any) -> Any:
    """On macOS /var is a link to /private/var, and Windows would put a drive first."""
    disk = disk_in_use()
    if disk is None or not args or disk.locate(path := args[0]) is path:
        return real(*args, **more)
    if more.get("strict") is True:
        os.stat(path)
    return os_path.normpath(disk.absolute(os.fsdecode(path)))


def _with_slashes(
    on_linux: Callable[..., Any], real: Callable[..., Any], /, *paths: Any, **more: Any
) -> Any:
    """Uploaded code joins S3's keys this way. A library may count on this machine's spelling."""
    if sys._getframe(2).f_code.co_filename.startswith(TASK_ROOT):
        texts = [os.fspath(path) for path in paths]
        if all(isinstance(text, str) and not ntpath.splitdrive(text)[0] for text in texts):
            return on_linux(*(text.replace("\\", "/") for text in texts), **more)
    return real(*paths, **more)
