"""`eventlab doctor` and `reset`."""

from __future__ import annotations

import argparse
import io
import sys
from typing import Any

from .. import places
from . import doctor


def add_to(commands: Any) -> argparse.ArgumentParser:
    """Returns the doctor's parser, since that command can examine an account too."""
    reset = commands.add_parser("reset", help="get a fresh copy of a lab, and keep the old one")
    reset.add_argument("labs", nargs="+", metavar="LAB")
    reset.set_defaults(run=_reset)

    examine: argparse.ArgumentParser = commands.add_parser(
        "doctor", help="name what is wrong with this installation"
    )
    return examine


def without_the_course(error: Exception, arguments: list[str]) -> int:
    """All that the command can do when `cli` cannot be imported."""
    if arguments[:1] == ["doctor"]:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")  # a Windows pipe may have no ✓
        return doctor.run()
    print(
        f"eventlab: The course cannot start ({type(error).__name__}: {error}). "
        f"Run `{places.COMMAND} doctor` for the cause and the next step.",
        file=sys.stderr,
    )
    return 2


def _reset(options: argparse.Namespace) -> int:
    from .. import course
    from ..notebook import workspace

    lessons = {lesson.id: lesson for lesson in map(course.lesson, options.labs)}
    for lesson in lessons.values():
        if lesson not in course.offered():
            raise course.UnknownIdError(
                f"This copy of the course has no notebook for {lesson.id}, so nothing was reset."
            )
    for lesson in lessons.values():
        print("\n".join(workspace.reset(lesson, places.workspace())))
    print("Your progress is unchanged. If the lab is open, close its tab without saving.")
    return 0
