import importlib
from pathlib import Path

import pytest

from labsupport import course
from labsupport.grading import progress
from labsupport.grading.judging import judge
from tests.course.attempts import EXERCISES, attempt, solution, untouched

CASES = [
    cases
    for file in sorted(Path(__file__).parent.glob("*/cases.py"))
    for cases in importlib.import_module(f"tests.course.{file.parent.name}.cases").CASES
]


@pytest.mark.parametrize("exercise_id", EXERCISES)
def test_the_untouched_starter_is_not_attempted(exercise_id, workspace):
    assert attempt(exercise_id, untouched(exercise_id)).status == "not_attempted"
    assert not (workspace / "progress.json").exists()


@pytest.mark.parametrize("exercise_id", EXERCISES)
def test_the_solution_passes_and_passes_again_from_the_saved_file_on_other_seeds(
    exercise_id, workspace
):
    verdict = attempt(exercise_id, solution(exercise_id))
    assert verdict.passed, verdict
    saved = progress.load(workspace / "progress.json").exercises[exercise_id].submission
    for seed in (1, 2, 3):
        verdict = judge(course.task(exercise_id, EXERCISES[exercise_id]), saved, seed)
        assert verdict.passed, verdict


@pytest.mark.parametrize(
    ("exercise_id", "code", "diagnosis", "says"), [c for cases in CASES for c in cases.all]
)
def test_other_answers(exercise_id, code, diagnosis, says):
    verdict = attempt(exercise_id, code)
    print(verdict)
    assert (verdict.status, verdict.diagnosis) == (
        "failed" if diagnosis else "passed",
        diagnosis,
    ), verdict
    assert says in " ".join(repr(verdict).split())


def test_every_exercise_has_another_right_answer_and_several_distinct_diagnoses():
    diagnoses = {cases.id: {case.values[2] for case in cases.all} for cases in CASES}
    assert diagnoses.keys() == EXERCISES.keys()
    for exercise_id, found in diagnoses.items():
        assert None in found, exercise_id
        assert len(found) > 3, exercise_id
