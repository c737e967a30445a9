"""Finding the real AWS CLI on this computer, and fetching it."""

import os
import shutil
import subprocess
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path

from .. import places
from ..errors import ExplainedError

CHOICE_VARIABLE = "EVENTLAB_AWS"

# In an environment of its own, it can disturb neither the course's pins nor conda's version 2.
_OWN_COPY = Path(sys.prefix) / "aws-cli"
_OWN_SCRIPTS = _OWN_COPY / ("Scripts" if os.name == "nt" else "bin")
_QUICK_START = str(Path(__file__).with_name("quick_start.py"))
_PINS = Path(__file__).with_name("awscli.txt")


class CliError(ExplainedError):
    pass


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
    raise CliError(
        f"The AWS CLI is not installed. In a terminal, run `{places.COMMAND} install-cli`, or "
        "install version 2 from https://aws.amazon.com/cli/. Then run this cell again."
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


def command_for(found: str) -> list[str]:
    """On Windows, pip's `aws` is a batch file, and cmd.exe would mangle quotes and newlines."""
    path = Path(found)
    script = path.with_suffix("")
    if path.suffix.lower() in (".cmd", ".bat") and script.is_file():
        for python in (path.with_name("python.exe"), path.parent.with_name("python.exe")):
            if python.is_file():
                return [str(python), _QUICK_START, str(script)]
    # Elsewhere pip names its Python on the first line, which the system cuts at a space.
    with suppress(OSError, ValueError), path.open("rb") as file:
        first = os.fsdecode(file.readline(4096)).strip()
        if first.startswith("#!") and Path(first[2:]).is_file():
            is_python = Path(first[2:]).name.startswith("python")
            return [first[2:], _QUICK_START, found] if is_python else [first[2:], found]
    return [found]
