"""The `eventlab` command."""

import argparse
import importlib.util
import io
import os
import re
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from . import course, places
from .awscli import aws_cli
from .classroom import ClassroomError
from .classroom import commands as classroom_commands
from .cloud.runtime.arns import DEFAULT_ACCOUNT
from .dev.conformance import ConformanceError
from .dev.conformance import commands as conformance_commands
from .dev.mutation import commands as mutation_commands
from .grading import progress
from .notebook import report
from .sandbox import SandboxError
from .sandbox import commands as sandbox_commands
from .sandbox import options as sandbox_options
from .switches import SANDBOX_VARIABLE
from .upkeep import commands as upkeep_commands
from .upkeep import doctor
from .wording import near_matches

DEFAULT_PORT = 4577
_OFFLINE_JUPYTERLAB = (
    "--LabApp.news_url=None",
    f"--LabApp.app_settings_dir={Path(__file__).with_name('jupyterlab_settings')}",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
)


class UsageError(Exception):
    pass


def main(arguments: list[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a Windows pipe may have no ✓
    arguments = sys.argv[1:] if arguments is None else arguments
    parser, commands = _parser()
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("-h", "--help")):
        arguments = ["open", *arguments]
    try:
        if arguments[0] not in (*commands, "-h", "--help"):
            raise UsageError(
                f"There is no command {arguments[0]!r}. {near_matches(arguments[0], commands)}"
            )
        options, rest = parser.parse_known_args(arguments)
        if rest and arguments[0] not in ("open", "start", "test"):
            parser.error(f"unrecognized arguments: {' '.join(rest)}")
        options.rest = rest
        return int(options.run(options))
    except (
        UsageError,
        ClassroomError,
        ConformanceError,
        SandboxError,
        aws_cli.CliError,
        course.UnknownIdError,
        progress.ProgressError,
        OSError,
    ) as error:
        print(f"eventlab: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _parser() -> tuple[argparse.ArgumentParser, list[str]]:
    parser = argparse.ArgumentParser(
        prog="eventlab",
        description="Graded labs on event processing with AWS. With no command, opens them.",
    )
    commands = parser.add_subparsers(metavar="COMMAND")
    start = commands.add_parser(
        "start",
        aliases=["open"],
        allow_abbrev=False,
        help="open the labs; other options go to JupyterLab",
    )
    sandbox_options.add_arguments(start)
    start.set_defaults(run=_open)

    show = commands.add_parser("progress", help="show what you have passed")
    show.add_argument("labs", nargs="*", metavar="LAB")
    show.set_defaults(run=_progress)

    examine = upkeep_commands.add_to(commands)
    sandbox_options.add_arguments(examine)
    examine.add_argument("--learners", type=int, metavar="N", help="who will share the account")
    examine.set_defaults(run=_doctor)
    classroom_commands.add_to(commands)
    conformance_commands.add_to(commands)
    sandbox_commands.add_to(commands)

    serve = commands.add_parser("serve", help="offer a local cloud to a terminal or any SDK")
    serve.add_argument(
        "--port", type=int, default=DEFAULT_PORT, help="0 takes a free one (default: %(default)s)"
    )
    serve.add_argument(
        "--speed", type=float, default=1, help="its clock's pace, in times real time (default: 1)"
    )
    serve.add_argument("--account", default=DEFAULT_ACCOUNT, metavar="ID", help="its account's id")
    serve.add_argument(
        "--lag", type=float, default=0, metavar="SECONDS", help="how long changes take to spread"
    )
    serve.add_argument(
        "--throttle", type=float, default=0, metavar="CHANCE", help="that a call is refused"
    )
    serve.set_defaults(run=_serve)

    commands.add_parser("install-cli", help="fetch the AWS CLI, which lab 12 needs").set_defaults(
        run=_install_cli
    )

    build = commands.add_parser("build", help="write notebooks/ and solutions/ from their sources")
    build.add_argument("labs", nargs="*", metavar="LAB")
    build.add_argument("--check", action="store_true", help="only report stale notebooks")
    build.set_defaults(run=_build)

    mutation_commands.add_to(commands)

    commands.add_parser(
        "test", help="run pytest and nbval; other options go to pytest"
    ).set_defaults(run=_test)
    return parser, list(commands.choices)


def _lessons(names: list[str], default: Sequence[course.Lesson]) -> list[course.Lesson]:
    return [course.lesson(name) for name in names] or list(default)


def _hand_over(module: str, arguments: list[str], folder: Path, **variables: str) -> int:
    from .kernels import REPEATABLE

    command = [sys.executable, "-m", module, *arguments]
    variables = os.environ | REPEATABLE | {SANDBOX_VARIABLE: ""} | variables
    with subprocess.Popen(command, cwd=folder, env=variables) as child:
        signal.signal(
            signal.SIGINT, signal.SIG_IGN
        )  # Ctrl+C reaches the child too, and is its affair
        signal.signal(signal.SIGTERM, lambda *_: child.terminate())
        return child.wait()


def _open(options: argparse.Namespace) -> int:
    from .notebook import workspace

    folder, settings = places.workspace(), sandbox_options.settings_from(options)
    opt_in = sandbox_commands.opt_in(settings) if settings else {}
    for note in workspace.lay_out(folder):
        print(note)
    print(
        f"Your notebooks are in {folder}. Opening JupyterLab; press Ctrl+C twice to stop it.",
        flush=True,
    )
    as_root = ["--allow-root"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    index = f"--LabApp.default_url=/lab/tree/{course.INDEX_NOTEBOOK}"
    arguments = [
        index,
        f"--ServerApp.root_dir={folder}",
        *_OFFLINE_JUPYTERLAB,
        *as_root,
        *options.rest,
    ]
    return _hand_over(
        "jupyterlab",
        arguments,
        folder,
        EVENTLAB_WORKSPACE=str(folder),
        PYTHONSAFEPATH="1",
        **opt_in,
    )


def _doctor(options: argparse.Namespace) -> int:
    if settings := sandbox_options.settings_from(options):
        learners = 1 if options.learners is None else options.learners
        return int(not sandbox_commands.examine(settings, learners))
    if options.learners is not None:
        raise UsageError("--learners goes with --sandbox ACCOUNT_ID. Give that too.")
    return doctor.run()


def _progress(options: argparse.Namespace) -> int:
    lessons, saved = _lessons(options.labs, course.offered()), progress.load(places.progress_file())
    print("\n\n".join(report.lesson_progress(lesson, saved) for lesson in lessons))
    return 0


def _serve(options: argparse.Namespace) -> int:
    from .server import serving
    from .server.pace import FASTEST

    if not 0 <= options.port <= 65_535:
        raise UsageError(f"--port is from 1 to 65535, or 0 for a free one, not {options.port}.")
    if not 0 < options.speed <= FASTEST:
        raise UsageError(f"--speed is above 0 and at most {FASTEST:,}, not {options.speed:g}.")
    if not re.fullmatch("[0-9]{12}", options.account):
        raise UsageError(f"--account has 12 digits, and {options.account!r} does not.")
    if not 0 <= options.lag <= 3_600:
        raise UsageError(f"--lag is from 0 to 3,600 seconds, not {options.lag:g}.")
    if not 0 <= options.throttle <= 1:
        raise UsageError(f"--throttle is a chance from 0 to 1, not {options.throttle:g}.")
    serving.serve(options.port, options.speed, options.account, options.lag, options.throttle)
    return 0


def _install_cli(options: argparse.Namespace) -> int:
    print(f"The AWS CLI is ready, as {aws_cli.install()}. Run your %%aws cell again.")
    return 0


def _require_checkout(command: str) -> None:
    if not places.IS_CHECKOUT:
        raise UsageError(
            f"`{command}` works on a clone of the course. Run `python eventlab.py {command}` in "
            "one."
        )


def _build(options: argparse.Namespace) -> int:
    from nbclient.exceptions import CellExecutionError

    from .dev import build

    _require_checkout("build")
    lessons = _lessons(options.labs, course.LESSONS)
    if options.check:
        stale = [path for lesson in lessons for path in build.stale(lesson)]
        for path in stale:
            print(f"{path.relative_to(places.COURSE)} is stale. Run `eventlab build`.")
        return int(bool(stale))
    for lesson in lessons:
        try:
            for path in build.build(lesson):
                print(f"Wrote {path.relative_to(places.COURSE)}", flush=True)
        except CellExecutionError as error:
            print(f"{lesson.id} was not built.\n{error}", file=sys.stderr)
            return 1
    return 0


def _test(options: argparse.Namespace) -> int:
    _require_checkout("test")
    if importlib.util.find_spec("nbval") is None:
        raise UsageError(
            'The test tools are not installed. Run `pip install -e ".[test]"` in the clone.'
        )
    if aws_cli.beside_the_course() is None:
        aws_cli.install()
    # nbval needs each notebook's cells in one process, in order.
    arguments = [
        "--nbval",
        "--nbval-current-env",
        "-n",
        "auto",
        "--dist",
        "loadscope",
        *options.rest,
    ]
    return _hand_over("pytest", arguments, places.COURSE, AWS_EC2_METADATA_DISABLED="true")
