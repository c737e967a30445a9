"""Start here: `python eventlab.py` opens the course, and `--help` lists the other commands.

This file uses the standard library alone. It installs the course's pinned dependencies in an
environment of their own on first use, then hands over to the `eventlab` command.
"""

import hashlib
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

OLDEST_PYTHON = (3, 11)
ROOT = Path(__file__).resolve().parent
REQUIREMENTS = ROOT / "requirements.txt"
LONGEST_WINDOWS_FOLDER = 85  # the packages' own paths take up the rest


def environment_folder() -> Path:
    return folder_on_windows() if os.name == "nt" else ROOT / ".venv"


def folder_on_windows() -> Path:
    """JupyterLab's and moto's paths would pass Windows' 260 characters inside a deep clone."""
    name = hashlib.sha256(str(ROOT).encode()).hexdigest()[:8]
    folder = Path(os.environ.get("LOCALAPPDATA") or Path.home()) / "eventlab" / name
    folder.mkdir(parents=True, exist_ok=True)
    # The Microsoft Store's Python is redirected to a folder of its own, which is too deep as well.
    if len(str(folder.resolve())) > LONGEST_WINDOWS_FOLDER:
        return Path.home() / ".eventlab" / name
    return folder.resolve()


def name_the_clone_in_ascii(folder: Path) -> None:
    """Its .pth file is in UTF-8, and Python 3.11 would read that in Windows' code page."""
    for file in folder.glob("[Ll]ib/**/site-packages/*eventlab.pth"):
        file.write_text(f"import sys; sys.path.append({str(ROOT)!a})\n", encoding="ascii")


def installed_here() -> bool:
    """Whether this Python already runs this clone, as environment.yml arranges."""
    import importlib.metadata  # here, so that Python 3.7 gets as far as being told it is too old
    from urllib.parse import urlsplit
    from urllib.request import url2pathname

    try:
        text = importlib.metadata.distribution("eventlab").read_text("direct_url.json")
        origin = json.loads(text or "{}")
        # As files, since installers differ on quoting, links and a drive letter's case.
        is_this_clone = ROOT.samefile(url2pathname(urlsplit(origin["url"]).path))
        return is_this_clone and bool(origin["dir_info"]["editable"])
    except (importlib.metadata.PackageNotFoundError, KeyError, OSError):
        return False


def can_import(python: Path, module: str) -> bool:
    """False too if the Python is gone, as after an upgrade, or is too old to know -P."""
    trial = f"import importlib.util, sys; sys.exit(not importlib.util.find_spec({module!r}))"
    try:
        done = subprocess.run([str(python), "-P", "-c", trial], capture_output=True, check=False)
    except OSError:
        return False
    return done.returncode == 0


def say(text: str, end: str = "\n") -> None:
    print(text, end=end, file=sys.stderr, flush=True)  # stdout is kept for `grade --json`


def run_step(what: str, command: "list[str]", advice: str) -> None:
    say(what)
    lines = []
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace"
    ) as step:
        for line in step.stdout or ():
            lines.append(line)
            if line.startswith("Collecting "):
                say(f"      {line.split()[1]:<50}", end="\r" if sys.stderr.isatty() else "\n")
            elif line.startswith("Installing collected") and "," in line:
                say(f"      {'unpacking them, which takes about a minute':<50}")
    if step.returncode:
        sys.exit(f"{''.join(lines[-15:])}\nThat step failed. {advice}")


def prepared_python() -> Path:
    folder = environment_folder()
    if installed_here() and Path(sys.prefix).resolve() != folder.resolve():
        return Path(sys.executable)
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    stamp = folder / "eventlab-installed"
    recipe = REQUIREMENTS.read_bytes() + (ROOT / "pyproject.toml").read_bytes()
    wanted = hashlib.sha256(recipe + os.fsencode(ROOT)).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted and can_import(python, "labsupport"):
        return python

    say(f"Setting up the course in {folder}. This happens once, and after an update.")
    pip = [str(python), "-m", "pip", "install", "--disable-pip-version-check", "--no-deps"]
    offline = "Check your connection to PyPI, then run this command again."
    if not can_import(python, "pip"):
        # Without --clear, venv would keep its links to the Python that is gone.
        afresh = ["--clear"] if (folder / "pyvenv.cfg").exists() else []
        run_step(
            "[1/3] Making a Python environment",
            [sys.executable, "-m", "venv", *afresh, str(folder)],
            "On Debian or Ubuntu, install the python3-venv package, then run this command again.",
        )
    run_step("[2/3] Fetching the pinned packages", [*pip, "-r", str(REQUIREMENTS)], offline)
    run_step("[3/3] Installing the course", [*pip, "-e", str(ROOT)], offline)
    if not str(ROOT).isascii():
        name_the_clone_in_ascii(folder)
    stamp.write_text(wanted)
    return python


def main() -> int:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(
            f"The course needs Python 3.11 or later, and this is {sys.version.split()[0]}. "
            "Get it from python.org, then run this again."
        )
    try:
        command = [str(prepared_python()), "-P", "-m", "labsupport", *sys.argv[1:]]
    except KeyboardInterrupt:
        sys.exit("\nStopped. Run this command again to finish setting up.")
    except OSError as error:
        sys.exit(
            f"The course cannot be set up: {error}. Clone or unpack all of it, in a folder that "
            "you may write to, and run this command there."
        )
    if os.name != "nt":
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Windows, exec would return to the prompt
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main())
