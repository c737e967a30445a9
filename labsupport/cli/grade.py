"""`eventlab grade`. What runs notebooks is slow to load, so it waits until there is work."""

from __future__ import annotations

import argparse
import json
import math
import os
import sys
import tempfile
import textwrap
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from .. import course, saving
from ..classroom.watchdog import Allowance
from .command import UsageError

if TYPE_CHECKING:
    from ..classroom.exported import Export
    from ..classroom.intake import Intake
    from ..classroom.isolation import Isolation
    from ..classroom.journal import Journal
    from ..classroom.marking import Marker, Marks


def add_arguments(parser: argparse.ArgumentParser) -> None:
    what = "a bundle, a notebook, a progress file, or a folder or zip of them"
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help=what)
    parser.add_argument("--json", action="store_true", help="print the marks as JSON")
    parser.add_argument("--seed", type=int, default=0, help="varies the drills' data (default: 0)")
    parser.add_argument("--labs", nargs="+", default=[], metavar="LAB", help="mark only these")
    parser.add_argument("--gradebook", type=Path, metavar="CSV", help="write a gradebook")
    parser.add_argument("--fill", type=Path, metavar="CSV", help="make it from this exported one")
    parser.add_argument("--column", help="which of the export's columns to fill")
    parser.add_argument(
        "--replace-marks", action="store_true", help="even where the export has a mark already"
    )
    parser.add_argument("--feedback", type=Path, metavar="FOLDER", help="write each one's verdicts")
    parser.add_argument("--report", type=Path, metavar="HTML", help="write the class report")
    add_limits(parser)


def add_limits(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--isolation",
        choices=("auto", "require", "off"),
        default="auto",
        help="run submissions under bubblewrap (default: auto, wherever it works)",
    )
    usual = "(default: %(default)s)"
    limits = {
        "--jobs": (min(os.cpu_count() or 1, 8), "N", "files at once (default: the cores, up to 8)"),
        "--time-limit": (
            Allowance.seconds,
            "SECONDS",
            f"for a notebook, and again for its drills {usual}",
        ),
        "--memory-limit": (Allowance.megabytes, "MB", f"for each file {usual}"),
    }
    for flag, (default, unit, meaning) in limits.items():
        parser.add_argument(flag, type=_positive, default=default, metavar=unit, help=meaning)


def _positive(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = 0
    if not 0 < number < math.inf:
        raise argparse.ArgumentTypeError(f"give a number above 0, not {text!r}")
    return number


def run(options: argparse.Namespace) -> int:
    from ..classroom.intake import take_in
    from ..classroom.journal import Journal
    from ..classroom.marking import Marker

    lessons = [lesson for lesson in course.LESSONS if lesson in map(course.lesson, options.labs)]
    export = check_outputs(options)
    allowance = Allowance(options.time_limit, options.memory_limit)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        intake = take_in(options.paths, Path(scratch))
        marker = Marker(options.seed, lessons, allowance, isolation_for(options, Path(scratch)))
        journal = Journal(options.paths, marker)
        marked = _mark_all(options, intake, marker, journal)
    if options.json:
        _print_json(marked)
    for path, reason in intake.passed_over.items():
        tell(f"Not graded: {path}. {reason}")
    unsettled = _write_outputs(options, marked, lessons, export)
    for line in unsettled:
        tell(f"Not entered: {line}")
    journal.discard()  # only now, so that a gradebook that cannot be saved costs no grading
    return int(bool(unsettled) or any(marks.problem for marks in marked))


def tell(line: str) -> None:
    from ..classroom.marks import printable

    print(printable(line), file=sys.stderr, flush=True)


def check_outputs(options: argparse.Namespace) -> Export | None:
    """Before the grading, which may take minutes."""
    for path, suffix in ((options.gradebook, ".csv"), (options.report, ".html")):
        if path and (path.suffix.lower() != suffix or not path.parent.is_dir()):
            raise UsageError(f"{path} must end in {suffix}, and be in a folder that exists.")
        if path:
            saving.require_room_for(path)
    if folder := options.feedback:
        nearest = next(place for place in (folder, *folder.parents) if place.exists())
        saving.require_room_for(nearest / "feedback.txt")
    if options.column and not options.fill:
        raise UsageError("--column names a column of the export that you give with --fill.")
    if options.replace_marks and not options.fill:
        raise UsageError("--replace-marks is for the export that you give with --fill.")
    if not options.fill:
        return None
    if not options.gradebook or saving.may_be_one_file(options.gradebook, options.fill):
        raise UsageError("--fill leaves your export as it is. Name a new file with --gradebook.")
    from ..classroom.exported import Export

    export = Export.read(options.fill, options.column)
    export.replaces_marks = options.replace_marks
    return export


def isolation_for(options: argparse.Namespace, scratch: Path) -> Isolation:
    from ..classroom.isolation import Isolation

    given = (value for value in vars(options).values() if isinstance(value, Path))
    private = [*options.paths, *given, Path.cwd(), scratch]
    isolation = Isolation() if options.isolation == "off" else Isolation.find(private)
    if not isolation.is_on:
        if options.isolation == "require":
            raise UsageError(
                f"Nothing was graded, because {isolation.why_not}. Grade on Linux with "
                "bubblewrap, or leave out `--isolation require`."
            )
        tell(isolation.warning)
    return isolation


def _mark_all(
    options: argparse.Namespace, intake: Intake, marker: Marker, journal: Journal
) -> list[Marks]:
    from ..classroom.batch import mark_all

    marked, jobs = [], math.ceil(options.jobs)
    try:
        with closing(mark_all(intake.hand_ins, marker, journal, jobs, tell)) as in_turn:
            for marks in in_turn:
                marked.append(marks)
                if not options.json:
                    print(marks.as_text(), flush=True)
    except KeyboardInterrupt:
        tell("Interrupted. Run the same command again to go on from here.")
        raise
    return marked


def _print_json(marked: list[Marks]) -> None:
    """One at a time, since a large class's would take more memory than grading it."""
    for place, marks in enumerate(marked):
        text = textwrap.indent(json.dumps(marks.as_json(), indent=2), "  ")
        print(",\n" if place else "[\n", text, sep="", end="")
    print("\n]")


def _write_outputs(
    options: argparse.Namespace,
    marked: list[Marks],
    lessons: list[course.Lesson],
    export: Export | None,
) -> list[str]:

    from ..classroom import class_report, feedback, gradebook
    from ..classroom.roll import Roll

    roll, unsettled = Roll.of(marked, lessons), []
    if export:
        filling = export.fill(roll)
        unsettled = filling.unsettled
        for note in filling.notes:
            tell(f"Note: {note}")
        export.write(options.gradebook)
    elif options.gradebook:
        gradebook.write(roll, options.gradebook)
    if options.feedback:
        feedback.write(roll, options.feedback)
    if options.report:
        class_report.write(roll, options.report)
    for path in filter(None, (options.gradebook, options.feedback, options.report)):
        tell(f"Wrote {path}")
    return unsettled
