"""Running a lab's cells in this process, with no kernel: for tests and benchmarks."""

import itertools
import linecache
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..awscli.terminal import MAGIC, TERMINAL
from ..course import Lesson
from ..course.source import LabSource, worked

_cell_numbers = itertools.count()


def run_cell(code: str, names: dict[str, Any]) -> None:
    """As in IPython, the text is kept so that `inspect` can find a function's source."""
    code, file = textwrap.dedent(code), f"<cell {next(_cell_numbers)}>"
    if code.startswith(MAGIC):
        TERMINAL.run(code.partition("\n")[2], names)
        return
    linecache.cache[file] = (len(code), None, code.splitlines(keepends=True), file)
    exec(compile(code, file, "exec"), names)


@contextmanager
def solved(lesson: Lesson, exercise_id: str) -> Iterator[dict[str, Any]]:
    """The notebook's names once the model answer has run, just before its check."""
    source, names = LabSource(lesson), dict[str, Any](__name__="__main__")
    run_cell(worked(source.setup()), names)
    try:
        for cell in source.exercise(exercise_id)[:-1]:
            run_cell(worked(cell), names)
        yield names
    finally:
        names["lab"].close()
