"""Running one command of the real AWS CLI, so that it reaches nothing but its endpoint."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from ..cloud.patches import sessions
from ..cloud.runtime.arns import DEFAULT_REGION
from ..scratch import scratch_folder
from ..wording import listing
from .program import CliError, command_for, find

COMMAND_SECONDS = 100
_CONFIG = Path(__file__).with_name("awscli.ini")

_SETTINGS = {
    "AWS_PAGER": "",
    "AWS_CLI_AUTO_PROMPT": "off",
    "AWS_CLI_ERROR_FORMAT": "legacy",  # version 1's, so that both print the same
    "AWS_CLI_FILE_ENCODING": "utf-8",
    "AWS_CLI_OUTPUT_ENCODING": "utf-8",
    "PYTHONUTF8": "1",
    "BOTO_CONFIG": os.devnull,
    "NO_PROXY": "127.0.0.1",
    "no_proxy": "127.0.0.1",
}
# The two versions wrap an error differently, and version 1 buries it under its usage text.
_WRAPPING = re.compile(
    r"^aws: (\[ERROR\]|error): |^usage: .*?aws <command> <subcommand> help$",
    re.MULTILINE | re.DOTALL,
)
_CHOICES = re.compile(r"Invalid choice, valid choices are:\n(?P<table>(?:\n.+)*)\s*")
_MEANT = re.compile(r"(?:,|\n+) ?[Mm]aybe you meant:\n(?P<names>(?:\n +\* .+)+)")
_FEW_CHOICES = 8
_OVERSTRIKE = re.compile(".\b")  # how `help` makes bold letters for a pager


@dataclass(frozen=True)
class Outcome:
    status: int
    output: str
    errors: str


@dataclass(frozen=True)
class Route:
    endpoint: str
    key: str = sessions.ADMINISTRATOR_KEY
    region: str = DEFAULT_REGION
    patient: bool = False
    """Whether an answer may take minutes, as when a real account is waited for."""


def run(arguments: list[str], route: Route) -> Outcome:
    """With dummy credentials, none of the user's AWS settings, and no way out but the endpoint."""
    endpoint, waiting = route.endpoint, ["--cli-read-timeout", "0"] if route.patient else []
    # Version 1 does not always heed the variable, so the option is what counts. The proxy catches
    # the few commands that make a client without it: the server refuses to be one.
    way_out = dict.fromkeys(("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"), endpoint)
    program = find()
    variables = (
        {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
        | sessions.variables(route.key, route.region)
        | _SETTINGS
        | way_out
        | {"AWS_ENDPOINT_URL": endpoint, "AWS_CONFIG_FILE": str(_CONFIG)}
        | _home_for(Path(program))
    )
    command = [*command_for(program), "--endpoint-url", endpoint, *waiting, *arguments]
    try:
        done = subprocess.run(
            command,
            env=variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=None if route.patient else COMMAND_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise CliError(
            f"The command was stopped after {COMMAND_SECONDS} real seconds. If it waits for "
            "something to change, call lab.wait instead: the cloud's clock stands still meanwhile."
        ) from None
    except OSError as error:
        raise CliError(f"{command[0]} cannot be run ({error}). Install it again.") from None
    output = _OVERSTRIKE.sub("", done.stdout) if "help" in arguments[-1:] else done.stdout
    return Outcome(done.returncode, output, _to_the_point(done.stderr))


def _to_the_point(errors: str) -> str:
    """A misspelt name brings a table of every service or command, and then the likeliest."""

    def choices(found: re.Match[str]) -> str:
        names = found["table"].replace("|", " ").split()
        if found.end() < len(found.string):
            return ""
        few = len(names) <= _FEW_CHOICES
        return f"Invalid choice. {f'Choose from {listing(names)}' if few else 'Mind its spelling'}."

    def meant(found: re.Match[str]) -> str:
        return f". Did you mean {listing(found['names'].replace('*', '').split(), last='or')}?"

    return _MEANT.sub(meant, _CHOICES.sub(choices, _WRAPPING.sub("", errors).strip()))


def _home_for(program: Path) -> dict[str, str]:
    """The CLI keeps aliases and a cache under the home folder, whatever its settings say."""
    if program.is_relative_to(Path.home()) and not program.is_relative_to(sys.prefix):
        return {}  # installed for this user alone, so it finds its own files there
    return dict.fromkeys(("HOME", "USERPROFILE"), str(scratch_folder("an empty home")))
