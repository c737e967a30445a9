"""Next steps that suit the way this copy was installed."""

from __future__ import annotations

import importlib.util
import re
import sys

from ... import places


def python(*arguments: object) -> str:
    return _line(sys.executable, *arguments)


def install(*arguments: object) -> str:
    """An environment that uv made has no pip."""
    if importlib.util.find_spec("pip"):
        return python("-m", "pip", "install", *arguments)
    return _line("uv", "pip", "install", "--python", sys.executable, *arguments)


def install_pins(*options: str) -> str:
    return f"Run: {install(*options, '-r', places.COURSE / 'requirements.txt')}"


def restore_files() -> str:
    if (places.COURSE / ".git").exists():
        return f"In {places.COURSE}, run `git status`, then `git restore FILE` for each one lost."
    if places.IS_CHECKOUT:
        return "Unpack the course again in a new folder, and move your workspace folder into it."
    return "Install the course again, with --force-reinstall. Your workspace is untouched."


def _line(*words: object) -> str:
    """In double quotes where needed. PowerShell runs a quoted program only after an &."""
    line = " ".join(w if re.fullmatch(r"[\w./\\:=-]+", w) else f'"{w}"' for w in map(str, words))
    return f"& {line}" if sys.platform == "win32" and line.startswith('"') else line
