"""`eventlab progress`."""

import argparse

from .. import course, places
from ..grading import progress
from ..notebook import report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("labs", nargs="*", metavar="LAB")


def run(options: argparse.Namespace) -> int:
    lessons = [course.lesson(name) for name in options.labs] or course.offered()
    saved = progress.load(places.progress_file())
    print("\n\n".join(report.lesson_progress(lesson, saved) for lesson in lessons))
    return 0
