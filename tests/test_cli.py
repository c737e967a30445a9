import nbformat
import pytest

from labsupport import cli, course, places
from labsupport.dev import build
from labsupport.notebook import workspace as layout


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["grad"], "Did you mean 'grade'?"),
        (["progress", "01-sqs-lamda"], "Did you mean '01-sqs-lambda'"),
        (["build", "fifo"], "'02-fifo-lambda'"),
        (["grade", "no-such-folder"], "There is no file or folder no-such-folder"),
    ],
)
def test_a_slip_names_its_cause(arguments, says, capsys):
    assert cli.main(arguments) == 2
    assert says in capsys.readouterr().err


def test_no_notebook_is_stale(capsys):
    assert cli.main(["build", "--check"]) == 0, capsys.readouterr().out


def test_a_changed_source_makes_both_of_its_notebooks_stale(tmp_path, monkeypatch):
    lesson = course.LESSONS[0]
    text = (places.SOURCES / f"{lesson.id}.py").read_text(encoding="utf-8")
    (tmp_path / f"{lesson.id}.py").write_text(text.replace("Predict", "Guess"), encoding="utf-8")
    monkeypatch.setattr(places, "SOURCES", tmp_path)
    assert {path.parent.name for path in build.stale(lesson)} == {"solutions", "notebooks"}


def test_the_workspace_gets_every_lab_and_an_index_that_links_to_them(workspace):
    assert layout.lay_out(workspace) == []
    index = nbformat.read(workspace / course.INDEX_NOTEBOOK, 4).cells[0].source
    for lesson in course.LESSONS:
        assert f"({lesson.id}.ipynb)" in index
        assert "# BEGIN SOLUTION" not in (workspace / f"{lesson.id}.ipynb").read_text("utf-8")


def test_a_learners_work_is_never_replaced_and_a_new_edition_is_announced(workspace):
    layout.lay_out(workspace)
    older, broken = (workspace / f"{lesson.id}.ipynb" for lesson in course.LESSONS[:2])
    notebook = nbformat.read(older, 4)
    notebook.metadata.eventlab.edition = "older"
    nbformat.write(notebook, older)
    broken.write_text("{ half saved")
    index = nbformat.read(workspace / course.INDEX_NOTEBOOK, 4)
    index.cells = [nbformat.v4.new_code_cell("my notes")]
    nbformat.write(index, workspace / course.INDEX_NOTEBOOK)
    before = older.read_bytes(), broken.read_bytes()

    [note] = layout.lay_out(workspace)

    assert note.startswith(f"{older.name} has a newer edition")
    assert (older.read_bytes(), broken.read_bytes()) == before
    assert nbformat.read(workspace / course.INDEX_NOTEBOOK, 4).cells[1].source == "my notes"
