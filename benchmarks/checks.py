"""How long a learner waits: for a lab to start, and for each check. Exits with 1 on a miss."""

import io
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from statistics import median

import nbformat

from labsupport import course
from labsupport.course.source import LabSource
from labsupport.dev.cells import run_cell, solved
from labsupport.kernels import client_for

FIRST_CALL = "import boto3; boto3.client('sqs').create_queue(QueueName='orders')"
STARTS = {
    "lab": "import labsupport; labsupport.start('01-sqs-lambda')",
    "moto": "import moto; moto.mock_aws().start()",
}


def seconds_to_first_answer(start: str) -> float:
    """In a new process, imports included."""
    timed = f"import time; t = time.perf_counter(); {start}; {FIRST_CALL}"
    command = [sys.executable, "-c", f"{timed}; print(time.perf_counter() - t)"]
    with tempfile.TemporaryDirectory() as workspace:
        variables = {"EVENTLAB_WORKSPACE": workspace, "AWS_DEFAULT_REGION": "ap-southeast-1"}
        return float(subprocess.check_output(command, env=os.environ | variables))


def seconds_to_check(lesson: course.Lesson, exercise_id: str) -> float:
    check = LabSource(lesson).exercise(exercise_id)[-1]
    with redirect_stdout(io.StringIO()), solved(lesson, exercise_id) as names:
        started = time.perf_counter()
        run_cell(check, names)
        return time.perf_counter() - started


def seconds_to_start_a_kernel() -> float:
    times = [time.perf_counter()]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("pass")])
    client = client_for(notebook, Path.cwd())
    client.on_cell_executed = lambda **_: times.append(time.perf_counter())
    client.execute()
    return times[1] - times[0]


def main(
    lessons: Sequence[course.Lesson] = course.LESSONS, starts: int = 9, kernels: int = 5
) -> bool:
    pairs = [[seconds_to_first_answer(start) for start in STARTS.values()] for _ in range(starts)]
    lab, moto = map(median, zip(*pairs, strict=True))
    print(f"start {lab:.2f} s, plain moto {moto:.2f} s: {lab / moto:.2f} times (at most 1.5)")
    first = course.LESSONS[0]
    seconds_to_check(first, first.exercises[0].id)  # the worker warms up while a learner reads
    readings = []
    for lesson in lessons:
        for exercise in lesson.exercises:
            readings.append(seconds_to_check(lesson, exercise.id))
            print(f"  {lesson.id[:2]} {exercise.id:26}{readings[-1]:6.2f} s", flush=True)
    kernel = median(seconds_to_start_a_kernel() for _ in range(kernels))
    print(f"median check {median(readings):.2f} s, empty kernel {kernel:.2f} s", end=": ")
    print(f"{median(readings) / kernel:.2f} times (under 1)")
    return lab / moto <= 1.5 and median(readings) < kernel


if __name__ == "__main__":
    sys.exit(not main())
