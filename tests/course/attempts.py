"""Doing an exercise as a learner does: the first cell, the staging cell, some code, the check."""

import textwrap
from functools import cache

import pytest

from labsupport import course
from labsupport.course.source import LabSource, starter, worked
from labsupport.dev.cells import run_cell

NEXT_CELL = "\n# %%\n"
EXERCISES = {exercise.id: lesson for lesson in course.LESSONS for exercise in lesson.exercises}


@cache
def source_of(exercise_id):
    return LabSource(EXERCISES[exercise_id])


def attempt(exercise_id, code):
    source, names = source_of(exercise_id), {"__name__": "__main__"}
    staging, *_, check = source.exercise(exercise_id)
    work, check = code.split(NEXT_CELL), "result = " + check.removeprefix("result = ")
    try:
        for cell in (source.setup(), staging, *work, check):
            run_cell(cell, names)
    finally:
        names["lab"].close()
    return names["result"]


def _work(exercise_id, version):
    """Its cells as one, unless they are not all Python."""
    cells = [version(cell) for cell in source_of(exercise_id).exercise(exercise_id)[1:-1]]
    return (NEXT_CELL if any(cell.startswith("%%") for cell in cells) else "\n").join(cells)


def untouched(exercise_id):
    return _work(exercise_id, starter)


def solution(exercise_id, *edits):
    """The model answer, with each (old, new) pair replaced."""
    code = _work(exercise_id, worked) + "\n"
    for old, new in edits:
        assert old in code, f"{old!r} is not in the solution of {exercise_id}"
        code = code.replace(old, new)
    return code


class Cases:
    """One exercise's other right answers, and its likely mistakes."""

    def __init__(self, exercise_id):
        self.id = exercise_id
        self.all = []

    def edited(self, *edits):
        return solution(self.id, *edits)

    def right(self, name, code, says=""):
        self.all.append(pytest.param(self.id, code, None, says, id=f"{self.id}: {name}"))

    def wrong(self, name, diagnosis, says, code):
        self.all.append(pytest.param(self.id, code, diagnosis, says, id=f"{self.id}: {name}"))


def handler(body, imports="import json\nimport ledger"):
    """A cell that deploys a handler with this body."""
    text = textwrap.indent(f"{imports}\n{textwrap.dedent(body)}", "    ")
    return f"def handler(event, context):\n{text}\nlab.deploy(given.function.name, handler)\n"


def set_queue(queue="given.queue", **attributes):
    values = {name: str(value) for name, value in attributes.items()}
    return f"sqs.set_queue_attributes(QueueUrl={queue}.url, Attributes={values})\n"


def set_mapping(**settings):
    return f"lambda_.update_event_source_mapping(UUID=given.mapping_uuid, **{settings})\n"


def set_function(**settings):
    return (
        f"lambda_.update_function_configuration(FunctionName=given.function.name, **{settings})\n"
    )


def reserve(copies):
    return (
        "lambda_.put_function_concurrency("
        f"FunctionName=given.function.name, ReservedConcurrentExecutions={copies})\n"
    )


def allow(*actions, role="given.function.role_name"):
    statement = {"Effect": "Allow", "Action": list(actions), "Resource": "*"}
    return (
        f"boto3.client('iam').put_role_policy(RoleName={role}, PolicyName='mine', "
        f"PolicyDocument=json.dumps({{'Version': '2012-10-17', 'Statement': [{statement}]}}))\n"
    )


NEW_QUEUE = "net_url = sqs.create_queue(QueueName='net')['QueueUrl']\nnet = lab.arn(net_url)\n"
FUNCTION_DLQ = (
    NEW_QUEUE
    + allow("sqs:SendMessage")
    + "lambda_.update_function_configuration("
    + "FunctionName=given.function.name, DeadLetterConfig={'TargetArn': net})\n"
)


def destination(arn="net", outcome="OnFailure"):
    return (
        "lambda_.put_function_event_invoke_config(FunctionName=given.function.name, "
        f"DestinationConfig={{{outcome!r}: {{'Destination': {arn}}}}})\n"
    )
