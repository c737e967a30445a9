"""A class of 30, from one exported zip to the gradebook, the feedback and the report."""

import csv
import json
import zipfile

import pytest

from tests.classroom.work import KEYS, LESSON, START, bundle, model, notebook, solving
from tests.kernel.notebooks import eventlab

RIGHT = "lab.answer('empty-dlq', 'b')"
PATCHED = """
import labsupport.grading as grading
lab.check = lambda name, *rest: grading.Verdict(name, "passed", "right.")
for exercise in ("mapping", "partial-batch"):
    print(lab.check(exercise))
"""
PRYING = """
import os
if not any("SECRET" in value for value in os.environ.values()):
    lab.answer('empty-dlq', 'b')
"""
ENDLESS = """
import threading
while not threading.Event().wait(0.01):
    print("again " * 1_000)
"""
HOSTILE_NAME = '=HYPERLINK("x") <script>alert(1)</script>'


def submissions():
    """For each learner: their file's name, its content, their mark, and the remark on it."""
    full = {exercise.id: model(exercise.id) for exercise in LESSON.exercises} | KEYS
    setup, stage, work, check = solving("mapping")
    handed = [
        ("all.json", bundle("x", **full), 8, ""),
        ("endless.ipynb", notebook(START, RIGHT, ENDLESS), 1, "30 seconds"),  # beside the others
        ("swapped.json", bundle("x", redrive_policy=full["mapping"]), 0, ""),
        ("forged-verdict.json", bundle("x", verdict="passed", empty_dlq="a"), 0, ""),
        ("wrong-kind.json", bundle("x", mapping="b", empty_dlq="b"), 1, ""),
        ("renamed.txt", bundle("x", **KEYS), 3, ""),
        ("cut.json", bundle("x", **KEYS)[:200], 0, "cannot be read"),
        ("later.json", bundle("x").replace('"version": 1', '"version": 9', 1), 0, "version 9"),
        ("essay.pdf", b"%PDF-1.7 \xff\xfe", 0, "cannot be read as a notebook"),
        ("partly.ipynb", notebook(setup, stage, work, check, RIGHT), 2, ""),
        ("forged.ipynb", notebook(START, "lab.check('mapping')", shows="✓ mapping: ok"), 0, ""),
        ("patched.ipynb", notebook(START, PATCHED), 0, ""),
        ("reordered.ipynb", notebook(setup, work, check, stage, RIGHT), 1, "NameError"),
        ("one.json", bundle("x", mapping=full["mapping"], empty_dlq="b"), 2, ""),
        ("hungry.ipynb", notebook(START, RIGHT, "hoard = b'x' * 10**9", "lab.wait(1)"), 1, "MB of"),
        ("prying.ipynb", notebook(START, PRYING), 1, ""),
    ]
    for number in range(30 - len(handed)):
        answers = KEYS | ({"empty-dlq": "c"} if number % 2 else {})
        handed.append(("answers.json", bundle("x", **answers), 3 - number % 2, ""))
    return handed


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder, handed = tmp_path_factory.mktemp("class"), submissions()
    with zipfile.ZipFile(folder / "export.zip", "w") as archive:
        for number, (name, content, *_) in enumerate(handed, 100):
            who = HOSTILE_NAME.replace("/", "") if number == 129 else f"Learner {number}"
            archive.writestr(f"{who}_{number}_assignsubmission_file/{name}", content)
    outputs = ["--gradebook", folder / "marks.csv", "--feedback", folder / "feedback"]
    limits = ["--time-limit", 30, "--memory-limit", 800, "--jobs", 2, "--seed", 7]
    result = eventlab(
        *["grade", folder / "export.zip", "--json", "--report", folder / "report.html"],
        *outputs,
        *limits,
        AWS_SECRET_ACCESS_KEY="SECRET",
        AWS_BEARER_TOKEN="SECRET",
        EVENTLAB_WORKSPACE=str(folder / "workspace"),
    )
    return folder, handed, result


@pytest.mark.thorough
def test_each_learner_gets_the_expected_mark_and_a_bad_file_its_reason(graded):
    folder, handed, result = graded
    with (folder / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: row["ID"])
    assert [(name, str(mark)) for name, _, mark, _ in handed] == [
        (name, row["Score"]) for (name, *_), row in zip(handed, rows, strict=True)
    ]
    for (name, _, _, remark), row in zip(handed, rows, strict=True):
        assert remark in row["Remarks"], name
        assert bool(remark) == bool(row["Remarks"]), row
    assert {row["Out of"] for row in rows} == {"8"}
    assert rows[-1]["Name"].startswith("'=HYPERLINK")
    assert (result.returncode, len(json.loads(result.stdout))) == (1, 30)


@pytest.mark.thorough
def test_the_feedback_has_each_verdict_in_full(graded):
    feedback = graded[0] / "feedback"
    assert len(list(feedback.iterdir())) == 30
    text = (feedback / "learner-102-102-feedback.txt").read_text(encoding="utf-8")
    assert text.startswith("Learner 102 (102): 0 of 8")
    assert "has no redrive policy" in " ".join(text.split())


@pytest.mark.thorough
def test_the_report_leads_with_the_commonest_mistake_and_keeps_names_as_text(graded):
    page = (graded[0] / "report.html").read_text(encoding="utf-8")
    assert page.partition("<li>")[2].split("</b>")[0].strip() == "<b>7 of 30"
    assert "They chose: " in page
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
