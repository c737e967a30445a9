"""Carrying out a `%%aws` cell, statement by statement, against the notebook's own cloud."""

import sys
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from ..cloud import Cloud, running
from ..wording import count, near_matches
from . import aws_cli, script
from .arguments import refuse_other_clouds
from .program import CliError
from .script import ScriptError, Statement

MAGIC = "%%aws"


class Terminal:
    """Its variables last as long as the cloud that they were set in."""

    def __init__(self) -> None:
        self._variables: dict[str, str] = {}
        self._cloud: Cloud | None = None
        self.elsewhere: Callable[[], aws_cli.Route | None] | None = None
        """Where commands go, if not to the local cloud."""

    def forget(self) -> None:
        self._variables = {}

    def run(self, cell: str, notebook: Mapping[str, Any]) -> None:
        """Stops at the first command that fails, and says so without a traceback."""
        if self._cloud is not running() and not self.elsewhere:
            self._cloud, self._variables = running(), {}
        try:
            waiting = list(script.statements(cell, first_line=2))
        except ScriptError as error:
            _complain(f"✗ Line {error.line}: {error} Nothing was run.")
            return
        while waiting:
            statement = waiting.pop(0)
            try:
                self._perform(statement, notebook)
            except (ScriptError, CliError) as error:
                left = sum(later.is_command for later in waiting)
                skipped = f"\n  Not run: {count(left, 'command')} after it." if left else ""
                _complain(f"✗ Line {statement.line}: {error}{skipped}")
                return

    def _perform(self, statement: Statement, notebook: Mapping[str, Any]) -> None:
        words = script.words(statement.text, lambda name: self._value(name, notebook))
        if statement.is_command:
            output = _output_of(words, self.elsewhere() if self.elsewhere else None)
        elif len(words) > 1:
            raise ScriptError(
                f"A value is one word. Quote it, or write {statement.assigns}=$(aws …) to keep a "
                "command's output."
            )
        else:
            output = "".join(words)
        if statement.assigns:
            self._variables[statement.assigns] = output.rstrip("\n")
        else:
            print(output, end="", flush=True)

    def _value(self, name: str, notebook: Mapping[str, Any]) -> str:
        given = getattr(notebook.get("given"), "__dict__", {})
        for names in (self._variables, given, notebook):
            if isinstance(names.get(name), str | int | float):
                return str(names[name])
        known = [n for n, value in (given | self._variables).items() if isinstance(value, str)]
        suggestion = near_matches(name, [n.lower() for n in known]) if known else ""
        for spelt in known:
            suggestion = suggestion.replace(repr(spelt.lower()), f"${spelt}")
        raise ScriptError(
            f"${name} is not set. {suggestion or 'Run the cell that sets it.'} "
            "For a plain $, use single quotes or \\$."
        )


TERMINAL = Terminal()


def offer_to_notebook() -> None:
    """Make `%%aws` work, if this is a kernel."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is None:
        return

    def aws(line: str, cell: str) -> None:
        """Run AWS CLI commands, one to a line, against the local cloud."""
        if line.strip():
            _complain(f"✗ Line 1: {MAGIC} stands alone. Put each command on a line below it.")
        else:
            TERMINAL.run(cell, shell.user_ns)

    shell.register_magic_function(aws, "cell")


def _output_of(words: list[str], route: aws_cli.Route | None) -> str:
    program, *arguments = words or [""]
    if program == "echo":
        return " ".join(arguments) + "\n"
    if program.startswith("-"):
        raise ScriptError(f"{program} begins a new command. End the line above it with a \\.")
    if program != "aws":
        raise ScriptError(f"This cell runs only aws and echo, and this line begins {program!r}.")
    refuse_other_clouds(arguments)
    if running() is None and route is None:
        raise CliError("No local cloud is running. Run the lab's first cell.")
    outcome = aws_cli.run(arguments, route or aws_cli.Route(_endpoint()))
    if outcome.status:
        print(outcome.output, end="", flush=True)
        raise CliError(f"{' '.join(words[:3])} failed.\n{outcome.errors}".rstrip())
    if outcome.errors:
        _complain(outcome.errors)
    return outcome.output


@cache
def _endpoint() -> str:
    from ..server.server import Server  # a notebook that runs no command opens no port

    return Server().url


def _complain(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
