"""Submissions for lab 01, as a class would hand them in."""

import json
from functools import cache

import nbformat
from nbformat import v4

from labsupport import blueprint, course
from labsupport.course.source import worked
from labsupport.dev.cells import solved
from labsupport.grading import progress
from labsupport.grading.submission import Answer, Architecture
from tests.course.attempts import source_of

LESSON = course.lesson("01")
START = "import labsupport\nlab = labsupport.start('01-sqs-lambda')"
KEYS = {"count-the-repeats": "12", "empty-dlq": "b", "healthy-dead-letters": "ad"}


@cache
def model(exercise_id):
    with solved(LESSON, exercise_id) as names:
        return Architecture(blueprint.read_local(names["lab"].cloud))


def bundle(name, own_id="", seed=1, verdict="failed", **submissions):
    """Keywords are task ids, with underscores. Text is an answer."""
    saved = progress.Progress(seed, {})
    for task_id, work in submissions.items():
        submission = Answer(work) if isinstance(work, str) else work
        saved.exercises[task_id.replace("_", "-")] = progress.Record(
            [verdict], 1, False, submission
        )
    document = {"format": "eventlab-bundle", "version": 1, "name": name, "id": own_id}
    return json.dumps(document | {"progress": progress.as_document(saved)})


def solving(exercise_id):
    source = source_of(exercise_id)
    return [source.setup(), *map(worked, source.exercise(exercise_id))]


def notebook(*cells, shows=None):
    made = v4.new_notebook(cells=[v4.new_code_cell(cell) for cell in cells])
    if shows:
        made.cells[-1].outputs = [v4.new_output("stream", text=shows)]
        made.cells[-1].metadata = {"verdict": "passed"}
    return nbformat.writes(made)
