"""A handler's files: its zip in /var/task, its layers in /opt, and a /tmp of its own.

Each is a folder under one temporary directory, made when it is first used.
Source: Lambda Developer Guide, "Configure ephemeral storage" and "Packaging your layer content".
"""

import builtins
import errno
import io
import os
import posixpath
import shutil
import sys
import tempfile
import threading
import zipfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from ..runtime.tasks import current_task
from .wrapping import wrap

_TASK, _OPT, TMP = "/var/task", "/opt", "/tmp"
_READING = ("stat", "lstat", "listdir", "scandir", "access", "readlink", "listxattr", "getxattr")
_COPYING = ("setxattr", "chflags")  # `shutil.copy2` calls these, on Linux and on macOS
_CHANGING = ("mkdir", "rmdir", "remove", "unlink", "chmod", "utime", "truncate", *_COPYING)
_OPEN_OPTIONS = ("buffering", "encoding", "errors", "newline", "closefd", "opener")
_WRITING_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT
# The modules that took `open` under another name.
_OTHER_OPENERS = {"tarfile": "bltn_open", "bz2": "_builtin_open", "tokenize": "_builtin_open"}
_OUR_FOLDER = str(Path(__file__).parents[2])
STANDARD_LIBRARY = str(Path(threading.__file__).parent)
"""As it is imported. Homebrew's sys.base_prefix and sysconfig give a link to it."""

_folders: dict[object, str] = {}
"""By what each holds. There is one cloud to a process."""


class Disk:
    """What one execution environment sees."""

    def __init__(self, code: bytes, layers: Sequence[bytes]) -> None:
        self.directory = _TASK
        self._contents: dict[str, Any] = {_TASK: (code,), _OPT: tuple(layers), TMP: self}

    def locate(self, path: Any, is_changed: bool = False) -> Any:
        """Where that really is. A path outside the three folders is this machine's own."""
        if not isinstance(path, str | os.PathLike) or path in (os.devnull, ""):
            return path
        text = os.fsdecode(path)
        if text.startswith("<") or os.path.splitdrive(text)[0]:  # as in "<string>"
            return path
        whole = self.absolute(text)
        for root, contents in self._contents.items():
            if _is_within(whole, root) and not _is_this_machines(whole):
                if is_changed and root != TMP:
                    raise OSError(errno.EROFS, os.strerror(errno.EROFS), text)
                return _folder_of(contents) + whole.removeprefix(root)
        return path

    def absolute(self, text: str) -> str:
        return posixpath.normpath(posixpath.join(self.directory, text.replace(os.sep, "/")))


def install(undo: ExitStack) -> None:
    undo.callback(_remove_folders)
    openers = [(sys.modules[m], name) for m, name in _OTHER_OPENERS.items() if m in sys.modules]
    for owner, name in ((builtins, "open"), (io, "open"), *openers):
        wrap(undo, owner, name, _open)
    wrap(undo, os, "open", _open_descriptor)
    for name in (*_READING, *_CHANGING):
        if hasattr(os, name):
            wrap(undo, os, name, partial(at_path, name in _CHANGING))
    move = partial(_move, os.replace)
    for name in ("rename", "replace"):
        wrap(undo, os, name, move)
    if transfers := sys.modules.get("s3transfer.utils"):  # it kept os.rename under this name
        wrap(undo, transfers, "rename_file", move)
    wrap(undo, os, "getcwd", _directory)
    wrap(undo, os, "chdir", _change_directory)


def disk_in_use(also_in_calls: bool = False) -> Disk | None:
    task = current_task()
    return (
        None
        if task is None or (task.inside_cloud and not also_in_calls)
        else task.run.environment.disk
    )


def _is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder + "/")


def _is_this_machines(path: str) -> bool:
    """Python and its libraries may well be installed under /opt or /tmp."""
    libraries = (entry for entry in sys.path if str(entry).endswith("-packages"))
    python = (sys.prefix, sys.base_prefix, STANDARD_LIBRARY, *libraries)
    kept = (*python, _OUR_FOLDER, *_folders.values())
    return any(_is_within(path, folder) for folder in kept if folder not in (_OPT, TMP))


def _folder_of(contents: Any) -> str:
    if contents not in _folders:
        task = current_task()
        assert task is not None
        was_inside, task.inside_cloud = task.inside_cloud, True
        try:
            _folders[contents] = folder = tempfile.mkdtemp(prefix="eventlab-")
            for archive in contents if isinstance(contents, tuple) else ():
                with zipfile.ZipFile(io.BytesIO(archive)) as files:
                    files.extractall(folder)
        finally:
            task.inside_cloud = was_inside
    return _folders[contents]


def _remove_folders() -> None:
    while _folders:
        shutil.rmtree(_folders.popitem()[1], ignore_errors=True)


def _as_named(real: Callable[..., Any], given: Any, found: Any, /, *rest: Any, **more: Any) -> Any:
    """An error names the path that the handler gave."""
    try:
        return real(found, *rest, **more)
    except OSError as error:
        if found is not given:
            error.filename = os.fspath(given)
        raise


def _open(real: Callable[..., Any], file: Any, mode: str = "r", *rest: Any, **more: Any) -> Any:
    disk = disk_in_use(also_in_calls=mode == "rb")  # an upload opens its file only as it is sent
    if disk is None or more.get("opener"):  # an opener goes through os.open
        return real(file, mode, *rest, **more)
    found = disk.locate(file, is_changed=bool(set(mode) & set("wax+")))
    if "b" in mode or found is file:
        return _as_named(real, file, found, mode, *rest, **more)
    options = dict(zip(_OPEN_OPTIONS, rest, strict=False)) | more
    return _as_named(real, file, found, mode, **_as_on_linux(mode, options))


def _as_on_linux(mode: str, options: dict[str, Any]) -> dict[str, Any]:
    """Left to itself, Windows would write its own code page and line endings."""
    if options.get("encoding") in (None, "locale"):
        options["encoding"] = "utf-8"
    if options.get("newline") is None and not set(mode) & set("r+"):
        options["newline"] = "\n"
    return options


def _open_descriptor(
    real: Callable[..., Any], path: Any, flags: int, *rest: Any, **more: Any
) -> Any:
    return at_path(bool(flags & _WRITING_FLAGS), real, path, flags, *rest, **more)


def at_path(is_changed: bool, real: Callable[..., Any], /, *args: Any, **more: Any) -> Any:
    if (disk := disk_in_use()) is None or more.get("dir_fd") is not None:
        return real(*args, **more)
    path, *rest = args or (more.pop("path", "."),)
    return _as_named(real, path, disk.locate(path, is_changed), *rest, **more)


def _move(
    replace: Callable[..., Any], real: Callable[..., Any], src: Any, dst: Any, **folders: Any
) -> Any:
    """Windows' rename would refuse to take another file's place."""
    if (disk := disk_in_use()) is None or folders:
        return real(src, dst, **folders)
    return _as_named(replace, src, disk.locate(src, True), disk.locate(dst, True))


def _directory(real: Callable[[], str]) -> str:
    return disk.directory if (disk := disk_in_use()) else real()


def _change_directory(real: Callable[[Any], None], path: Any) -> None:
    if (disk := disk_in_use()) is None:
        real(path)
    else:
        os.listdir(path)  # which raises as chdir would
        disk.directory = disk.absolute(os.fsdecode(path))
