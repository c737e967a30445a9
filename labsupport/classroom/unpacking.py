"""Every file under a folder or in a zip, and in the zips that those hold."""

import errno
import lzma
import os
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path, PurePath, PurePosixPath

from ..saving import SavingError
from . import ClassroomError
from .contents import MAX_FILE_BYTES, TOO_LARGE

MAX_ZIP_BYTES = 2_000_000_000
MAX_ZIP_FILES = 5_000
MAX_INNER_ZIP_BYTES = 200_000_000
MAX_ZIP_DEPTH = 3

_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError)


@dataclass(frozen=True)
class Entry:
    shown: Path
    """Its name in the results."""
    path: Path
    within: PurePath
    """Its path inside the folder or zip that was named. A zip in there counts as a folder."""
    problem: str | None = None
    is_hidden: bool = False


def is_zip(name: PurePath) -> bool:
    return name.suffix.lower() == ".zip"


def in_folder(folder: Path, scratch: Path) -> Iterator[Entry]:
    for entry in _walk(folder, folder):
        yield from _opened(entry, scratch, _Room.for_a_learner(), 1)


def in_zip(path: Path, scratch: Path, within: PurePath) -> list[Entry]:
    room = _Room(MAX_ZIP_BYTES, MAX_ZIP_FILES)
    try:
        members = _members(Entry(path, path, within), scratch, room)
    except _RefusedError as refusal:
        raise ClassroomError(f"{path} {refusal}") from None
    return [
        entry
        for member in members
        for entry in _opened(member, scratch, _Room.for_a_learner(), depth=2)
    ]


class _RefusedError(Exception):
    """What follows the zip's name in a sentence."""


@dataclass
class _Room:
    """What a zip may unpack to. A learner's shares it with the zips inside, and with no other."""

    most_bytes: int
    most_files: int
    bytes: int = 0
    files: int = 0

    @classmethod
    def for_a_learner(cls) -> "_Room":
        return cls(MAX_INNER_ZIP_BYTES, MAX_ZIP_FILES)

    def take(self, size: int, files: int) -> None:
        if self.bytes + size > self.most_bytes or self.files + files > self.most_files:
            raise _RefusedError(
                f"is over the limit of {self.most_files:,} files, or of "
                f"{self.most_bytes // 10**6:,} MB unpacked. Unpack it yourself, and name the "
                "folder."
            )
        self.bytes, self.files = self.bytes + size, self.files + files


def _hidden_part(within: PurePath) -> PurePath | None:
    for depth, part in enumerate(within.parts, 1):
        if part.startswith((".", "__MACOSX", "__pycache__")) and part != "..":
            return PurePosixPath(*within.parts[:depth])
    return None


def _walk(folder: Path, top: Path) -> Iterator[Entry]:
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        if folder == top:
            raise
        problem = f"The folder cannot be read: {error.strerror}."
        yield Entry(folder, folder, folder.relative_to(top), problem)
        return
    for path in paths:
        entry = Entry(path, path, path.relative_to(top))
        if _hidden_part(entry.within):
            yield replace(entry, is_hidden=True)
        elif os.path.isfile(path):
            yield entry
        elif os.path.isdir(path) and not path.is_symlink():
            yield from _walk(path, top)
        elif os.path.isdir(path):
            yield replace(entry, problem="It is a link to a folder. Name that folder to grade it.")
        else:
            yield replace(entry, problem="It is a broken link, or is no file that can be read.")


def _opened(entry: Entry, scratch: Path, room: _Room, depth: int) -> Iterator[Entry]:
    if entry.problem or entry.is_hidden or not is_zip(entry.within):
        yield entry
        return
    try:
        if depth > MAX_ZIP_DEPTH:
            raise _RefusedError(f"is inside {MAX_ZIP_DEPTH} other zips. Unpack it yourself.")
        members = _members(entry, scratch, room)
        if not members:
            raise _RefusedError("is an empty zip. Ask for it again.")
    except _RefusedError as refusal:
        yield replace(entry, problem=f"It {refusal}")
        return
    for member in members:
        yield from _opened(member, scratch, room, depth + 1)


def _members(packed: Entry, scratch: Path, room: _Room) -> list[Entry]:
    try:
        archive = zipfile.ZipFile(packed.path)
    except (*_DAMAGE, OSError):
        raise _RefusedError("cannot be read as a zip. Download it again.") from None
    with archive:
        named = [(_name_of(member), member) for member in archive.infolist() if not member.is_dir()]
        hidden = {part for name, _ in named if (part := _hidden_part(name))}
        wanted = sorted((pair for pair in named if not _hidden_part(pair[0])), key=lambda p: p[0])
        sizes = (member.file_size for _, member in wanted if member.file_size <= MAX_FILE_BYTES)
        room.take(sum(sizes), len(wanted))

        def entry(name: PurePath, copy: Path, problem: str | None = None) -> Entry:
            return Entry(Path(f"{packed.shown}/{name}"), copy, packed.within / name, problem)

        entries = [replace(entry(part, packed.path), is_hidden=True) for part in sorted(hidden)]
        return entries + [entry(name, *_unpack(archive, one, scratch)) for name, one in wanted]


def _name_of(member: zipfile.ZipInfo) -> PurePath:
    """Never absolute, since that would drop the name of the zip, which says whose it is."""
    name = member.filename.replace("\\", "/").lstrip("/")
    without_drives = re.sub(r"(?<![^/])([^/]):", r"\1_", name)
    return PurePosixPath(without_drives or "unnamed")


def _unpack(
    archive: zipfile.ZipFile, member: zipfile.ZipInfo, scratch: Path
) -> tuple[Path, str | None]:
    if member.file_size > MAX_FILE_BYTES:  # zipfile reads no more than is declared
        return scratch, TOO_LARGE
    try:
        scratch.mkdir(parents=True, exist_ok=True)
        # A member's own name is never used as a path, so none can lead out of the folder.
        with archive.open(member) as packed:
            handle, copy = tempfile.mkstemp(dir=scratch)
            with open(handle, "wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)
    except (*_DAMAGE, OSError) as error:
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):  # not its fault
            raise SavingError.of(scratch, error) from None
        return scratch, f"It cannot be unpacked ({error})."
    return Path(copy), None
