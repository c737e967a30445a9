"""Each worked lab, unchanged, in a shared account: from its first cell to teardown and grading."""

import os
from pathlib import Path

import botocore.handlers
import nbformat
import pytest

from labsupport import cli, course, places
from labsupport.course.lesson import EVERY_SCENE
from labsupport.grading import progress
from labsupport.kernels import client_for
from tests.kernel.notebooks import marks_of
from tests.sandbox import neighbours, permissions
from tests.sandbox.neighbours import BYSTANDER, CLASSMATE
from tests.sandbox.served import ACCOUNT, SETTINGS

IN_THE_ACCOUNT = [
    lesson
    for lesson in course.LESSONS
    if lesson.exercises and EVERY_SCENE not in lesson.stays_local
]


def run_in_sandbox(lesson, calls, settings=SETTINGS):
    text = (places.SOLUTIONS / f"{lesson.id}.ipynb").read_text(encoding="utf-8")
    notebook = nbformat.reads(text.replace(", worked=True", ""), 4)  # so that it saves progress
    noting = f"from tests.sandbox import permissions\npermissions.note_calls_in({str(calls)!r})"
    notebook.cells.insert(0, nbformat.v4.new_code_cell(noting))
    client = client_for(notebook, calls.parent, settings.as_variables())
    client.timeout = 900
    for cell in notebook.cells:
        cell.update({"outputs": []} if cell.cell_type == "code" else {})
    try:
        return said_by(client.execute())
    finally:
        if folder := os.environ.get("EVENTLAB_KEEP_SANDBOX_RUNS"):  # for a person to read
            nbformat.write(notebook, Path(folder) / f"{lesson.id}.ipynb")


def said_by(notebook):
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", ()))
    return "\n".join(o.get("text") or o.get("data", {}).get("text/plain", "") for o in outputs)


def not_passed(lesson):
    saved = progress.load(places.progress_file())
    return [task.id for task in lesson.tasks if saved.record(task.id).status != "passed"]


def check_from_start_to_teardown(lesson, tmp_path, monkeypatch):
    for prefix in (BYSTANDER, CLASSMATE):
        neighbours.move_in(prefix)
    before = neighbours.everything("eu-west-1")
    theirs = [neighbours.settings_of(prefix) for prefix in (BYSTANDER, CLASSMATE)]
    calls = tmp_path / "calls.jsonl"

    said = run_in_sandbox(lesson, calls)
    assert f"is running in the AWS account {ACCOUNT}" in said
    assert f"In the AWS account {ACCOUNT}, this creates" in said
    assert not_passed(lesson) == []

    with monkeypatch.context() as patch:
        hooks = [*botocore.handlers.BUILTIN_HANDLERS, permissions.noter(calls)]
        patch.setattr(botocore.handlers, "BUILTIN_HANDLERS", hooks)
        assert cli.main(["teardown", "--yes"]) == 0
    after = neighbours.everything("eu-west-1")
    assert {thing for thing in after if thing[0] != "key"} == before  # a key takes a week to go
    assert [neighbours.settings_of(prefix) for prefix in (BYSTANDER, CLASSMATE)] == theirs
    assert [call for call in permissions.noted(calls) if not permissions.is_allowed(*call)] == []

    bundle = tmp_path / "bundle.json"
    assert cli.main(["submit", "--name", "A Learner", "--out", str(bundle)]) == 0
    assert ACCOUNT not in bundle.read_text()
    assert marks_of(bundle, seed=3).score == len(lesson.tasks)


def over(lessons):
    every = os.environ.get("EVENTLAB_EVERY_SANDBOX_LAB") == "1"
    marks = () if every else pytest.mark.thorough
    cases = [pytest.param(lesson, id=lesson.id, marks=marks) for lesson in lessons]
    return pytest.mark.parametrize("lesson", cases)


# Two classes, so that two processes can share them.
class TestEarlyLabs:
    @over(IN_THE_ACCOUNT[:6])
    def test_a_worked_lab(self, lesson, account, tmp_path, monkeypatch):
        check_from_start_to_teardown(lesson, tmp_path, monkeypatch)


class TestLaterLabs:
    @over(IN_THE_ACCOUNT[6:])
    def test_a_worked_lab(self, lesson, account, tmp_path, monkeypatch):
        check_from_start_to_teardown(lesson, tmp_path, monkeypatch)
