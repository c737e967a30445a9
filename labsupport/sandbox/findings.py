"""A line of what `eventlab doctor --sandbox` says."""

from dataclasses import dataclass
from typing import Literal

_MARKS = {"ok": "✓", "note": "!", "wrong": "✗"}


@dataclass(frozen=True)
class Finding:
    status: Literal["ok", "note", "wrong"]
    text: str

    def __str__(self) -> str:
        return f"{_MARKS[self.status]} {self.text}"


def room(free: int, needed: int, quota: str) -> Finding:
    text = f"{free:,} free, and the class may need {needed:,}."
    if free >= needed:
        return Finding("ok", text)
    return Finding("wrong", f"{text} Raise the quota for {quota}, or use more accounts.")
