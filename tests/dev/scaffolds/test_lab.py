import json

import pytest

from labsupport import places
from labsupport.dev.scaffolds import lab
from tests.dev.scaffolds.clone import Clone
from tests.dev.scaffolds.refusals import refusal


@pytest.mark.thorough
def test_a_new_lab_builds_and_is_graded_with_no_other_file_edited(tmp_path):
    clone = Clone(tmp_path / "clone")
    clone.run("labsupport", "dev", "new-lab", "97-odd-jobs")
    clone.run("labsupport", "dev", "build", "97")
    notebooks = ["solutions/97-odd-jobs.ipynb", "notebooks/97-odd-jobs.ipynb"]
    modules = ("__init__", "scenes", "exercises", "questions")
    assert clone.changed() == {
        "solutions/source/97-odd-jobs.py",
        *(f"labsupport/course/lab97_odd_jobs/{module}.py" for module in modules),
        "tests/course/lab97_odd_jobs/__init__.py",
        "tests/course/lab97_odd_jobs/cases.py",
        *notebooks,
    }

    worked, blank = json.loads(clone.run("labsupport", "grade", *notebooks, "--json"))
    assert (worked["score"], worked["max_score"], blank["score"]) == (2, 2, 0)
    assert [task["verdict"] for task in blank["exercises"]] == ["not_attempted"] * 2
    assert "note" not in worked | blank  # no cell raised

    its_own = ["tests/course/test_exercises.py", "-k", "lab97 or test_every_exercise"]
    assert "8 passed" in clone.run("pytest", "-q", "--thorough", *its_own)


@pytest.fixture
def tree(tmp_path, monkeypatch):
    """One lab that is whole, and the notebook of another."""
    root = tmp_path / "tree"
    monkeypatch.setattr(places, "COURSE", root)
    monkeypatch.setattr(lab, "_LESSONS", root / "course")
    for name in ("SOURCES", "NOTEBOOKS", "SOLUTIONS"):
        monkeypatch.setattr(places, name, root / name)
    for folder in ("course", "tests/course", "SOURCES", "NOTEBOOKS"):
        (root / folder).mkdir(parents=True)
    lab.create("03-fan-in")
    (places.NOTEBOOKS / "01-by-hand.ipynb").write_text("mine")
    return root


@pytest.mark.parametrize(
    "lab_id",
    ["", "jobs", "4-jobs", "104-jobs", "04", "04-Jobs", "04-odd_jobs", "04-a--b", "04-../up"],
)
def test_a_badly_formed_id_is_refused(tree, lab_id, capsys):
    assert "such as 04-step-functions" in refusal(tree, capsys, "new-lab", lab_id)


@pytest.mark.parametrize(
    ("lab_id", "says"),
    [
        ("04-" + "x" * 41, "up to 40"),
        ("03-fan-in", "There is a lab 03-fan-in already"),
        ("04-fan-in", "There is a lab 03-fan-in already"),
        ("03-jobs", "03 is the number of 03-fan-in. Try 04-jobs."),
        ("01-by-hand", "There is a lab 01-by-hand already"),
    ],
)
def test_an_id_that_is_too_long_or_taken_is_refused(tree, lab_id, says, capsys):
    assert says in refusal(tree, capsys, "new-lab", lab_id)


def test_a_folder_in_the_way_is_left_alone(tree, capsys):
    (tree / "tests/course/lab04_jobs").mkdir()
    (tree / "tests/course/lab04_jobs/notes.txt").write_text("mine")
    assert "lab04_jobs exists" in refusal(tree, capsys, "new-lab", "04-jobs")


def test_a_failure_on_the_last_file_leaves_nothing_behind(tree, capsys, monkeypatch):
    real = type(tree).open

    def full_disk(path, mode="r", *more, **options):
        if (path.name, mode) == ("cases.py", "x"):
            raise OSError("No space left on device")
        return real(path, mode, *more, **options)

    monkeypatch.setattr(type(tree), "open", full_disk)
    assert "Nothing was written (No space left" in refusal(tree, capsys, "new-lab", "04-jobs")
