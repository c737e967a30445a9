"""Replacing a library's function until a cloud closes."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any
from unittest import mock


def wrap(undo: ExitStack, owner: Any, name: str, stand_in: Callable[..., Any]) -> None:
    """`stand_in` gets what was there, which may be another library's patch, then the call."""
    real = getattr(owner, name)

    def call(*args: Any, **kwargs: Any) -> Any:
        return stand_in(real, *args, **kwargs)

    undo.enter_context(mock.patch.object(owner, name, call))
