"""Runs `tests/rules/` under pytest, and keeps how each test ended."""

import contextlib
import io
import os
import sys
from collections.abc import Callable, Collection, Generator, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from types import CodeType
from typing import Any, Literal, NamedTuple
from unittest import mock

import pytest

from ... import places
from ...sandbox.errors import KeepLocalError
from . import ConformanceError

RULES = places.COURSE / "tests" / "rules"
INSIDES = "needs the simulator's own insides"
_NAMES_OF_INSIDES = {"NotModelledError", "NotModelledWarning", "simulate"}
_NOT_REACHED = "was not reached, because the run was stopped"
_LONGEST_LINE = 200

Verdict = Literal["agreed", "differed", "skipped"]


class Access(NamedTuple):
    """All that a test has of its account."""

    client: Callable[..., Any]
    wait: Callable[[float], None]
    now: Callable[[], datetime]


Target = Callable[[pytest.Item], contextlib.AbstractContextManager[Access]]
"""Gives a test an empty account, and clears up afterwards."""

TARGET = pytest.StashKey[Target]()


@dataclass(frozen=True)
class Outcome:
    test: str
    """As pytest names it, from the file on."""
    verdict: Verdict
    detail: str = ""
    """Why it was skipped, or where and how it failed."""

    @property
    def file(self) -> str:
        return self.test.partition("::")[0]


class Results(NamedTuple):
    outcomes: list[Outcome]
    stopped_by: BaseException | None = None
    """What cut the run short. The outcomes so far are still worth having."""


def run(target: Target | None, chosen: str = "", only: Collection[str] = ()) -> Results:
    """With no target, the tests have their usual local cloud."""
    plugin, said = _Plugin(target, only), io.StringIO()
    arguments = [str(RULES), "-k", chosen, "--capture=sys", "--tb=line", "-pno:cacheprovider"]
    alone = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": ""}
    with (
        mock.patch.dict(os.environ, alone),
        contextlib.redirect_stdout(said),
        contextlib.redirect_stderr(said),
    ):
        status = pytest.main(arguments, [plugin])
    if plugin.stopped_by and not plugin.outcomes:
        raise plugin.stopped_by
    if plugin.stopped_by:
        return Results(list(plugin.outcomes.values()), plugin.stopped_by)
    if status == pytest.ExitCode.NO_TESTS_COLLECTED:
        raise ConformanceError(f"No test matches -k {chosen!r}. Give part of a name in {RULES}.")
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        raise ConformanceError(f"pytest could not run the tests:\n{said.getvalue().strip()}")
    return Results(list(plugin.outcomes.values()))


def name_of(item: pytest.Item) -> str:
    return f"{item.path.name}::{item.nodeid.partition('::')[2]}"


class _Plugin:
    def __init__(self, target: Target | None, only: Collection[str]) -> None:
        self.outcomes: dict[str, Outcome] = {}
        self.stopped_by: BaseException | None = None
        self._target, self._only, self._terminal = target, only, sys.stderr

    def pytest_configure(self, config: pytest.Config) -> None:
        if self._target:
            config.stash[TARGET] = self._target

    @pytest.hookimpl(trylast=True)  # after -k has chosen
    def pytest_collection_modifyitems(self, items: list[pytest.Function]) -> None:
        items[:] = [item for item in items if not self._only or name_of(item) in self._only]
        for item in items:
            self.outcomes[name_of(item)] = Outcome(name_of(item), "skipped", _NOT_REACHED)
            if self._target and _needs_insides(item):
                item.add_marker(pytest.mark.skip(INSIDES))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report, name = (yield), name_of(item)
        if call.when == "teardown":
            self._note_teardown(item, call, report)
        elif call.excinfo is None:
            if call.when == "call":
                self.outcomes[name] = Outcome(name, "agreed")
        elif reason := self._reason_to_skip(call.excinfo.value):
            self.outcomes[name] = Outcome(name, "skipped", reason)
        else:
            self.outcomes[name] = Outcome(name, "differed", _failure_line(call.excinfo))
        return report

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        if excinfo.type is KeyboardInterrupt:
            self.stopped_by = excinfo.value

    def pytest_sessionfinish(self) -> None:
        self._show_progress("")

    def _reason_to_skip(self, error: BaseException) -> str | None:
        match error:
            case pytest.skip.Exception():
                return str(error)
            case KeepLocalError():
                return f"is kept local, because {error.reason}"
            case ModuleNotFoundError() if self._target:  # one of moto's extras
                return f"needs the package {error.name}, which is not installed"
        return None

    def _note_teardown(
        self, item: pytest.Item, call: pytest.CallInfo[None], report: pytest.TestReport
    ) -> None:
        name = name_of(item)
        if call.excinfo and report.skipped:
            self.outcomes[name] = Outcome(name, "skipped", str(call.excinfo.value))
        elif call.excinfo:
            item.session.shouldstop = True
            self.stopped_by = ConformanceError(
                f"Clearing up after {name} failed ({call.excinfo.exconly()}). In a sandbox "
                "account, run `eventlab teardown` to delete what is left."
            )
        items = item.session.items
        self._show_progress(f"{items.index(item) + 1:,} of {len(items):,} tests")

    def _show_progress(self, text: str) -> None:
        if self._terminal.isatty():
            print(f"\r{text:30}\r", end="", file=self._terminal, flush=True)


def _needs_insides(item: pytest.Function) -> bool:
    used = set(_names_in(item.function.__code__))
    fixtures = item.fixturenames
    return "cloud" in fixtures or "aws" not in fixtures or bool(used & _NAMES_OF_INSIDES)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _failure_line(failure: pytest.ExceptionInfo[BaseException]) -> str:
    """The last line of the rule's own file that ran, and what went wrong there."""
    own = [entry for entry in failure.traceback if Path(entry.path).parent == RULES]
    place = f"{Path(own[-1].path).name}:{own[-1].lineno + 1}: " if own else ""
    what = failure.exconly(tryshort=True).partition("\n")[0]
    return place + (what if len(what) <= _LONGEST_LINE else what[:_LONGEST_LINE] + "…")
