"""Temporary folders that last as long as the process."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory


def scratch_folder(purpose: str) -> Path:
    """Each purpose has its own, which starts empty."""
    return Path(_kept(purpose).name)


@cache
def _kept(purpose: str) -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="eventlab-", ignore_cleanup_errors=True)
