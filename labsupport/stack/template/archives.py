"""A folder, or some text, as the zip that Lambda takes. The same files give the same bytes."""

import io
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from ...cloud.services.lambda_.code import MAX_UNZIPPED_BYTES, REQUIREMENTS
from ...staging.packing import readable_member
from ..errors import RefusedError

MAX_FILES = 50_000

_NEVER_CODE = ("__pycache__", "node_modules", "cdk.out")


def zipped(files: Mapping[str, Path | str]) -> bytes:
    """Each is a file to read, or the text itself."""
    size = sum(
        len(file) if isinstance(file, str) else file.stat().st_size for file in files.values()
    )
    check_size(size)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, file in sorted(files.items()):
            data = file.encode(errors="replace") if isinstance(file, str) else file.read_bytes()
            archive.writestr(readable_member(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)
    return buffer.getvalue()


def with_requirements(archive: bytes) -> bytes:
    """That file, even empty, lets a handler import what the user has installed."""
    buffer = io.BytesIO(archive)
    if zipfile.is_zipfile(buffer):  # Lambda refuses what is not
        with zipfile.ZipFile(buffer, "a") as files:
            if REQUIREMENTS not in files.namelist():
                files.writestr(readable_member(REQUIREMENTS), "")
    return buffer.getvalue()


def check_size(size: int) -> None:
    if size > MAX_UNZIPPED_BYTES:
        raise RefusedError(
            f"Its code has {size:,} bytes, and Lambda's limit is {MAX_UNZIPPED_BYTES:,}. Name a "
            "folder that holds the code alone."
        )


def files_in(folder: Path, project: Path) -> dict[str, Path]:
    """By their names in the zip. A link is followed only within the folder or the project."""
    files = {}
    for file in _walk(folder, (folder.resolve(), project.resolve()), ()):
        files[file.relative_to(folder).as_posix()] = file
        if len(files) > MAX_FILES:
            raise RefusedError(
                f"{folder} has more than {MAX_FILES:,} files, which is the limit. Name a folder "
                "that holds the code alone."
            )
    return files


def _walk(folder: Path, within: tuple[Path, ...], above: tuple[Path, ...]) -> Iterator[Path]:
    if (real := folder.resolve()) in above:
        return
    for entry in sorted(folder.iterdir()):
        if _is_left_out(entry):
            continue
        if entry.is_symlink() and not any(map(entry.resolve().is_relative_to, within)):
            raise RefusedError(
                f"{entry} is a link to somewhere outside the project, and is not read. Copy what "
                "it points at, or load the output of `sam build`."
            )
        if entry.is_dir():
            yield from _walk(entry, within, (*above, real))
        elif entry.is_file():
            yield entry


def _is_left_out(entry: Path) -> bool:
    if entry.name.startswith(".") or entry.name in _NEVER_CODE or not entry.exists():
        return True
    return entry.is_dir() and any((entry / mark).exists() for mark in ("pyvenv.cfg", "conda-meta"))
