"""Finding, fetching and running the real AWS CLI."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from .. import places
from ..cloud.patches import sessions
from ..cloud.runtime.arns import DEFAULT_REGION
from ..errors import ExplainedError

CHOICE_VARIABLE = "EVENTLAB_AWS"
COMMAND_SECONDS = 100

# In an environment of its own, it can disturb neither the course's pins nor conda's version 2.
_OWN_COPY = Path(sys.prefix) / "aws-cli"
_OWN_SCRIPTS = _OWN_COPY / ("Scripts" if os.name == "nt" else "bin")
_PINS = Path(__file__).with_name("awscli.txt")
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
_OVERSTRIKE = re.compile(".\b")  # how `help` makes bold letters for a pager


class CliError(ExplainedError):
    pass


@dataclass(frozen=True)
class Outcome:
    status: int
    output: str
    errors: str


def beside_the_course() -> str | None:
    """The one that `install`, conda or the `cli` extra put in this Python's environment."""
    folders = os.pathsep.join([str(_OWN_SCRIPTS), sysconfig.get_path("scripts")])
    return shutil.which("aws", path=folders)


def find() -> str:
    if chosen := os.environ.get(CHOICE_VARIABLE):
        if found := shutil.which(chosen):
            return found
        raise CliError(
            f"{CHOICE_VARIABLE} is {chosen!r}, which is no program. Correct or unset it."
        )
    if found := beside_the_course() or shutil.which("aws"):
        return found
    launcher = "python eventlab.py" if places.IS_CHECKOUT else "eventlab"
    raise CliError(
        f"The AWS CLI is not installed. In a terminal, run `{launcher} install-cli`, or install "
        "version 2 from https://aws.amazon.com/cli/. Then run this cell again."
    )


def install() -> str:
    print(f"Fetching the AWS CLI, for lab 12, into {_OWN_COPY}", file=sys.stderr, flush=True)
    pip = [str(_OWN_SCRIPTS / "python"), "-m", "pip", "install", "--disable-pip-version-check"]
    for step in ([sys.executable, "-m", "venv", str(_OWN_COPY)], [*pip, "-r", str(_PINS)]):
        done = subprocess.run(step, capture_output=True, text=True, errors="replace", check=False)
        if done.returncode:
            raise CliError(
                f"{done.stderr.strip()[-1000:]}\nThe AWS CLI was not installed. Check your "
                "connection to PyPI, and that you may write to that folder. Then try again."
            )
    return str(beside_the_course())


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
    return Outcome(done.returncode, output, _WRAPPING.sub("", done.stderr).strip())


def _home_for(program: Path) -> dict[str, str]:
    """The CLI keeps aliases and a cache under the home folder, whatever its settings say."""
    if program.is_relative_to(Path.home()) and not program.is_relative_to(sys.prefix):
        return {}  # installed for this user alone, so it finds its own files there
    return dict.fromkeys(("HOME", "USERPROFILE"), _empty_home().name)


@cache
def _empty_home() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="eventlab-", ignore_cleanup_errors=True)


def command_for(found: str) -> list[str]:
    """On Windows, pip's `aws` is a batch file, and cmd.exe would mangle quotes and newlines."""
    path = Path(found)
    script = path.with_suffix("")
    if path.suffix.lower() in (".cmd", ".bat") and script.is_file():
        for python in (path.with_name("python.exe"), path.parent.with_name("python.exe")):
            if python.is_file():
                return [str(python), str(script)]
    # Elsewhere pip names its Python on the first line, which the system cuts at a space.
    with suppress(OSError, ValueError), path.open("rb") as file:
        first = os.fsdecode(file.readline(4096)).strip()
        if first.startswith("#!") and Path(first[2:]).is_file():
            return [first[2:], found]
    return [found]
