"""An instructor's lab, made outside the course. Each step is a process, as it is for them."""

import csv
import os
import subprocess
import sys
import zipfile

import pytest

from labsupport import cli, course, own_labs, places
from tests.classroom.pages import commands_on

LEARNER = """
import json, boto3, labsupport
from labsupport import cli, places
from labsupport.notebook import workspace
workspace.lay_out(places.workspace())
lab, sqs = labsupport.start("50-parcels"), boto3.client("sqs")
given = lab.stage("lab50-poison")
net = lab.arn(sqs.create_queue(QueueName="net")["QueueUrl"])
policy = json.dumps({"deadLetterTargetArn": net, "maxReceiveCount": 4})
sqs.set_queue_attributes(QueueUrl=given.queue.url, Attributes={"RedrivePolicy": policy})
print(lab.check("lab50-poison"), lab.answer("lab50-whose-policy", "a"))
print(lab.solution("lab50-poison"))
labsupport.start("01").answer("empty-dlq", "b")
cli.main(["progress"])
cli.main(["submit", "--name", "Ana Tan", "--out", "../../submissions/ana.json"])
"""


def python(folder, *arguments, **variables):
    variables = os.environ | {"PYTHONPATH": str(places.COURSE), "PYTHONUTF8": "1"} | variables
    options = {"cwd": folder, "env": variables, "encoding": "utf-8", "timeout": 300}
    return subprocess.run([sys.executable, *arguments], capture_output=True, **options)


@pytest.mark.thorough
def test_a_lab_goes_from_scaffold_to_gradebook(tmp_path):
    variables, said = {}, ""
    for words in commands_on("own-labs.md"):
        if words[0] == "export":
            variables |= dict([words[1].split("=")])
            continue
        if words[1] == "grade":
            said += sat_by_a_learner(tmp_path)
        done = python(tmp_path, "-m", "labsupport", *words[1:], **variables)
        assert done.returncode == 0, done.stdout + done.stderr
        said += done.stdout
    assert "lab50-poison: the starter fails; the solution passes." in said
    assert "has no solutions" in said
    assert "50-parcels      1 of  2 passed" in said
    with (tmp_path / "marks.csv").open(encoding="utf-8-sig") as file:
        [row] = csv.DictReader(file)
    assert (row["Name"], row["50-parcels (of 2)"], row["Score"]) == ("Ana Tan", "1", "2")


def sat_by_a_learner(folder):
    """With the hand-out alone, and no variable that names the instructor's folder."""
    with zipfile.ZipFile(folder / "class.zip") as archive:
        theirs = [name for name in archive.namelist() if "parcels" in name]
        assert not any(b"dlq_url" in archive.read(name) for name in theirs)
        assert not any("solutions" in name for name in theirs)
        archive.extractall(folder / "learner")
    (folder / "submissions").mkdir()
    home = folder / "learner" / "eventlab"
    done = python(home, "-c", LEARNER, PYTHONPATH=str(home), EVENTLAB_WORKSPACE="")
    assert done.returncode == 0, done.stderr
    assert "(50-parcels.ipynb)" in (home / "workspace" / "index.ipynb").read_text("utf-8")
    return done.stdout


@pytest.fixture
def mine(tmp_path, monkeypatch):
    """A scaffold that this process sees, and forgets afterwards."""
    assert cli.main(["dev", "new-lab", "51-mine", "--folder", str(tmp_path / "mine")]) == 0
    monkeypatch.setenv(own_labs.VARIABLE, str(tmp_path / "mine"))
    course._every_lesson.cache_clear()
    yield tmp_path / "mine"
    course._every_lesson.cache_clear()
    own_labs._installed_folders.cache_clear()
    for name in [name for name in sys.modules if name.startswith("labsupport.course.lab5")]:
        del sys.modules[name]


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


@pytest.mark.parametrize(
    ("file", "old", "new", "says"),
    [
        (
            "scenes",
            "VisibilityTimeout",
            "builder.queue('net'), VisibilityTimeout",
            "starter passes",
        ),
        ("source", '"maxReceiveCount": 3', '"maxReceiveCount": 99', "solution does not pass"),
        ("source", "sqs.create_queue", "sqs.make_queue", "a cell raised AttributeError"),
    ],
)
def test_a_proof_can_fail(mine, file, old, new, says, capsys):
    from labsupport.grading.worker import WORKER

    path = {"scenes": "lab51_mine/scenes.py", "source": "solutions/source/51-mine.py"}[file]
    edit(mine / path, old, new)
    WORKER.stop()  # one that is running has not been told of this folder
    try:
        assert cli.main(["dev", "prove", "51"]) == 1
    finally:
        WORKER.stop()
    assert says in capsys.readouterr().out


@pytest.mark.parametrize(
    ("file", "old", "new", "says"),
    [
        ("exercises.py", "lab51-poison", "fan-out", "05-fan-out has one already"),
        ("exercises.py", "poison(among=3)", "poisn(among=3)", "exercises.py, line"),
        ("__init__.py", '"51-mine"', '"51-other"', "not its folder's"),
    ],
)
def test_a_lab_that_does_not_fit_is_named(mine, file, old, new, says, capsys):
    edit(mine / "lab51_mine" / file, old, new)
    assert cli.main(["progress"]) == 2
    assert says in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["dev", "new-lab", "45-low", "--folder", "."], "Try 52-low"),
        (["dev", "new-lab", "51-again", "--folder", "."], "the number of 51-mine"),
        (["handout", "51"], "dev build 51"),
    ],
)
def test_a_step_out_of_turn_is_refused(mine, arguments, says, monkeypatch, capsys):
    monkeypatch.chdir(mine)
    assert cli.main(arguments) == 2
    assert says in capsys.readouterr().err


def test_an_installed_package_offers_its_labs(mine, monkeypatch):
    record = mine.parent / "mine-1.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[eventlab.labs]\nmine = mine\n")
    monkeypatch.delenv(own_labs.VARIABLE)
    monkeypatch.syspath_prepend(mine.parent)
    own_labs._installed_folders.cache_clear()
    assert course.lesson("51").id == "51-mine"
    assert own_labs.source_of("51-mine").exists()
