"""Uploaded code as greenlets, so that sleeping handlers overlap and can be cut off."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

import greenlet

if TYPE_CHECKING:
    from ..services.lambda_.invocation import Invocation

# A collected greenlet would run its `finally` blocks. Lambda runs none, so the dead are kept.
_parked: list["_Fibre"] = []


class _Fibre(greenlet.greenlet):
    task: "Task"


class Task:
    """One run of a handler. Only the scheduler resumes it."""

    def __init__(
        self,
        invocation: "Invocation",
        body: Callable[[], None],
        surroundings: Callable[["Task"], AbstractContextManager[None]],
    ) -> None:
        self.invocation = invocation
        self.dead = False
        self.inside_cloud = False
        """True during an AWS call, when the code that runs is ours and must not be cut off."""
        self._body = body
        self._surroundings = surroundings
        self._fibre: _Fibre | None = None

    def resume(self) -> None:
        if self.dead:
            return
        if self._fibre is None:
            self._fibre = _Fibre(self._body)
            self._fibre.task = self
        with self._surroundings(self):
            self._fibre.switch()
        if self._fibre.dead:
            self._fibre = None

    def suspend(self) -> None:
        assert self._fibre is not None
        assert self._fibre.parent is not None
        self._fibre.parent.switch()

    def kill(self) -> None:
        """Never run again. Called from inside the task, this does not return."""
        if not self.dead and self._fibre is not None:
            _parked.append(self._fibre)
        self.dead = True
        if current_task() is self:
            self.suspend()


def current_task() -> Task | None:
    fibre = greenlet.getcurrent()
    return fibre.task if isinstance(fibre, _Fibre) else None
