"""What a file holds, whatever it is called."""

import json
import re
from pathlib import Path
from typing import Any

from . import ClassroomError

MAX_FILE_BYTES = 50_000_000
TOO_LARGE = (
    f"It is over the limit of {MAX_FILE_BYTES // 1_000_000} MB. If it is a notebook, clear its "
    "outputs and save it again."
)

_START = re.compile(r"""^[^#\n]*labsupport\.start\(\s*["']([^"']*)([^)]*)""", re.MULTILINE)
_SEED = re.compile(r"\bseed\s*=\s*(-?\d{1,20})\b")
_SIGNS = re.compile(r'"(eventlab-(bundle|progress)|cells|cell_type|nbformat)"')


def document_in(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ClassroomError(TOO_LARGE)
        document = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise _unreadable(f"{type(error).__name__}: {error}") from None
    if not isinstance(document, dict):
        raise _unreadable("it is not a JSON object")
    return document


def looks_like_work(path: Path) -> bool:
    """By its first lines, so that a damaged one is still found."""
    with path.open("rb") as file:
        start = file.read(4096)
    text = start.decode(json.detect_encoding(start), errors="ignore").lstrip()
    return text.startswith("{") and bool(_SIGNS.search(text))


def code_cells(document: dict[str, Any]) -> list[str]:
    """Saved outputs and metadata are left behind."""
    try:
        return ["".join(c["source"]) for c in document["cells"] if c["cell_type"] == "code"]
    except (KeyError, TypeError):
        raise _unreadable("it has no list of cells") from None


def lab_started(cells: list[str]) -> tuple[str, int]:
    """Its id as written, and its scenario seed."""
    started = next(filter(None, map(_START.search, cells)), None)
    if started is None:
        raise ClassroomError("It is not one of the labs: no cell calls labsupport.start(...).")
    seed = _SEED.search(started[2])
    return started[1], int(seed[1]) if seed else 0


def _unreadable(cause: str) -> ClassroomError:
    return ClassroomError(
        f"It cannot be read as a notebook or a bundle ({cause[:120]}). Save it again from "
        "JupyterLab, or write it again with `eventlab submit`."
    )
