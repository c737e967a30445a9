"""The one way to save a user's file: all of the new content, or none of it."""

import os
import secrets
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from errno import EACCES, EDQUOT, EINVAL, ENOSPC
from pathlib import Path
from typing import BinaryIO

from .errors import ExplainedError

_IN_USE = (5, 32)  # Windows' ERROR_ACCESS_DENIED and ERROR_SHARING_VIOLATION
_PAUSES = (0.01, 0.03, 0.1, 0.3, 1.0)


class SavingError(ExplainedError, OSError):
    @classmethod
    def of(cls, path: Path, error: OSError) -> "SavingError":
        is_full = error.errno in (ENOSPC, EDQUOT)
        step = "Free some space" if is_full else "Use a place that you may write to"
        if _is_in_use(error):
            step = "Close any program that has it open"
        return cls(
            f"{path} cannot be written: {error.strerror or error}. Nothing there has changed. "
            f"{step}, and try again."
        )


def make_folder(folder: Path, mode: int = 0o777) -> None:
    try:
        folder.mkdir(mode, parents=True, exist_ok=True)
    except OSError as error:
        raise SavingError.of(folder, error) from None


def may_be_one_file(one: Path, other: Path) -> bool:
    """macOS takes a name in any letter case, and resolves it as it was typed."""
    return str(one.resolve()).casefold() == str(other.resolve()).casefold()


def require_room_for(path: Path) -> None:
    """For finding out before long work. It leaves nothing behind."""
    with suppress(_OnlyTryingError), replacing(path) as draft:
        draft.write(b"trial")
        draft.flush()
        raise _OnlyTryingError


class _OnlyTryingError(Exception):
    pass


def save(path: Path, content: str | bytes) -> None:
    """Text is saved as UTF-8, with its line endings as they are."""
    with replacing(path) as file:
        file.write(content.encode(errors="replace") if isinstance(content, str) else content)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A hidden draft, which takes the file's place once all of it is on the disk."""
    target = Path(os.path.realpath(path))  # a link stays a link
    draft = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.new")
    try:
        if target.exists() and not target.is_file():
            raise OSError(EINVAL, "It is not an ordinary file")
        if target.exists() and not os.access(target, os.W_OK):  # a rename would not mind
            raise OSError(EACCES, "It is read-only")
        with draft.open("xb") as file:
            with suppress(OSError):  # there is no earlier file, or the disk keeps no modes
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        _move(draft, target)
    except OSError as error:
        raise SavingError.of(path, error) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _move(draft: Path, target: Path) -> None:
    """Windows replaces no file that is open, as it is while another kernel or a scanner reads."""
    for pause in _PAUSES:
        try:
            draft.replace(target)
            return
        except PermissionError as error:
            if not _is_in_use(error):
                raise
        threading.Event().wait(pause)  # time.sleep would move a running cloud's clock instead
    draft.replace(target)


def _is_in_use(error: OSError) -> bool:
    return getattr(error, "winerror", None) in _IN_USE
