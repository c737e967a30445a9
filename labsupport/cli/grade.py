"""`eventlab grade`. What runs notebooks is slow to load, so it waits until there is work."""

from __future__ import annotations

import argparse
import json
import math
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING
from unittest.mock import patch

from .. import course
from ..classroom.watchdog import Allowance
from .command import UsageError

if TYPE_CHECKING:
    from ..classroom.exported import Export
    from ..classroom.marking import Marks

_NO_CREDENTIALS = {
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_CONFIG_FILE": os.devnull,
    "BOTO_CONFIG": os.devnull,
    "AWS_EC2_METADATA_DISABLED": "true",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    what = "a bundle, a notebook, a progress file, or a folder or zip of them"
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help=what)
    parser.add_argument("--json", action="store_true", help="print the marks as JSON")
    parser.add_argument("--seed", type=int, default=0, help="varies the drills' data (default: 0)")
    parser.add_argument("--labs", nargs="+", default=[], metavar="LAB", help="mark only these")
    parser.add_argument("--gradebook", type=Path, metavar="CSV", help="write a gradebook")
    parser.add_argument("--fill", type=Path, metavar="CSV", help="make it from this exported one")
    parser.add_argument("--column", help="which of the export's columns to fill")
    parser.add_argument("--feedback", type=Path, metavar="FOLDER", help="write each one's verdicts")
    parser.add_argument("--report", type=Path, metavar="HTML", help="write the class report")
    limits = {
        "--jobs": (min(os.cpu_count() or 1, 8), "N", "files at once"),
        "--time-limit": (Allowance.seconds, "SECONDS", "for a notebook, and again for its drills"),
        "--memory-limit": (Allowance.megabytes, "MB", "for each file"),
    }
    for flag, (default, unit, meaning) in limits.items():
        meaning += " (default: %(default)s)"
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
    lessons = [lesson for lesson in course.LESSONS if lesson in map(course.lesson, options.labs)]
    export = _check_outputs(options)
    others = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
    with patch.dict(os.environ, others | _NO_CREDENTIALS, clear=True):
        marked = _mark_all(options, lessons)
    if options.json:
        print(json.dumps([marks.as_json() for marks in marked], indent=2))
    unsettled = _write_outputs(options, marked, lessons, export)
    for line in unsettled:
        print(f"Not entered: {line}", file=sys.stderr)
    return int(bool(unsettled) or any(marks.problem for marks in marked))


def _check_outputs(options: argparse.Namespace) -> Export | None:
    """Before the grading, which may take minutes."""
    for path, suffix in ((options.gradebook, ".csv"), (options.report, ".html")):
        if path and (path.suffix.lower() != suffix or not path.parent.is_dir()):
            raise UsageError(f"{path} must end in {suffix}, and be in a folder that exists.")
    if options.column and not options.fill:
        raise UsageError("--column names a column of the export that you give with --fill.")
    if not options.fill:
        return None
    if not options.gradebook or options.gradebook.resolve() == options.fill.resolve():
        raise UsageError("--fill leaves your export as it is. Name a new file with --gradebook.")
    from ..classroom.exported import Export

    return Export.read(options.fill, options.column)


def _mark_all(options: argparse.Namespace, lessons: list[course.Lesson]) -> list[Marks]:

    from ..classroom.intake import hand_ins
    from ..classroom.marking import Marker

    marker = Marker(options.seed, lessons, Allowance(options.time_limit, options.memory_limit))
    marked, pool = [], ThreadPoolExecutor(math.ceil(options.jobs))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        try:
            for marks in pool.map(marker.mark, hand_ins(options.paths, Path(scratch))):
                marked.append(marks)
                if not options.json:
                    print(marks.as_text(), flush=True)
        finally:
            pool.shutdown(cancel_futures=True)
    return marked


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
        unsettled = export.fill(roll)
        export.write(options.gradebook)
    elif options.gradebook:
        gradebook.write(roll, options.gradebook)
    if options.feedback:
        feedback.write(roll, options.feedback)
    if options.report:
        class_report.write(roll, options.report)
    for path in filter(None, (options.gradebook, options.feedback, options.report)):
        print(f"Wrote {path}", file=sys.stderr)
    return unsettled
