"""What the doctor says about one part of an installation."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

_MARKS = {"sound": "✓", "note": "○", "wrong": "✗"}


@dataclass(frozen=True)
class Finding:
    state: Literal["sound", "note", "wrong"]
    text: str
    next_step: str = ""

    @property
    def is_wrong(self) -> bool:
        return self.state == "wrong"

    def shown(self, subject: str) -> str:
        line = f"{_MARKS[self.state]} {subject}: {self.text}"
        return f"{line}\n    {self.next_step}" if self.next_step else line


def last_line(output: str) -> str:
    """Where a traceback names its cause."""
    return output.strip().rpartition("\n")[2].strip()[:300] or "it gave no reason"
