"""`eventlab reset`, and what an update does to the learner's copies."""

import shutil
from pathlib import Path

import nbformat
import pytest

from labsupport import cli, course, places
from labsupport.course.source import edition_of
from labsupport.notebook import workspace as layout

PLAIN = course.lesson("01")
VARYING = next(lesson for lesson in course.LESSONS if lesson.varies)


@pytest.fixture(autouse=True)
def two_labs(tmp_path, monkeypatch):
    (tmp_path / "notebooks").mkdir()
    for lesson in (PLAIN, VARYING):
        shutil.copy(places.NOTEBOOKS / f"{lesson.id}.ipynb", tmp_path / "notebooks")
    monkeypatch.setattr(places, "NOTEBOOKS", tmp_path / "notebooks")


def copy_of(lesson):
    return places.workspace() / f"{lesson.id}.ipynb"


def old_copies():
    return {path.name: path.read_bytes() for path in (places.workspace() / "old").glob("*")}


def change(path, how):
    notebook = nbformat.read(path, 4)
    how(notebook)
    nbformat.write(notebook, path)


def publish_an_edition(lesson):
    def revise(notebook):
        notebook.cells[-1].source += "\nA new paragraph."
        text = "".join(cell.source for cell in notebook.cells)
        notebook.metadata.eventlab.edition = edition_of(text)

    change(places.NOTEBOOKS / f"{lesson.id}.ipynb", revise)


def first_code(notebook):
    return next(cell for cell in notebook.cells if cell.cell_type == "code")


@pytest.mark.parametrize("lesson", [PLAIN, VARYING], ids=["plain", "with a seed"])
def test_each_reset_keeps_the_copy_before_it_and_leaves_progress_alone(workspace, lesson, capsys):
    layout.lay_out(workspace)
    fresh, saved = copy_of(lesson).read_bytes(), places.progress_file()
    before = saved.read_bytes(), saved.stat().st_ino
    for work in (b"first try", b"{ half saved"):
        copy_of(lesson).write_bytes(work)
        assert cli.main(["reset", lesson.id[:2], lesson.id]) == 0
        assert copy_of(lesson).read_bytes() == fresh
    assert old_copies() == {
        f"{lesson.id}-1.ipynb": b"first try",
        f"{lesson.id}-2.ipynb": b"{ half saved",
    }
    assert str(workspace / "old" / f"{lesson.id}-2.ipynb") in capsys.readouterr().out
    assert (saved.read_bytes(), saved.stat().st_ino) == before


def test_reset_brings_a_lab_that_has_no_copy_yet():
    assert cli.main(["reset", "1"]) == 0
    assert copy_of(PLAIN).exists()
    assert old_copies() == {}


def test_reset_reports_damaged_progress_and_does_not_touch_it(workspace, capsys):
    layout.lay_out(workspace)
    places.progress_file().write_text("{")
    assert cli.main(["reset", VARYING.id]) == 0
    assert "default variants" in capsys.readouterr().out
    assert places.progress_file().read_text() == "{"


@pytest.mark.parametrize(("other", "says"), [("fifo", "Did you mean"), ("02", "has no notebook")])
def test_one_bad_name_resets_nothing(workspace, other, says, capsys):
    layout.lay_out(workspace)
    assert cli.main(["reset", "01", other]) == 2
    assert says in capsys.readouterr().err
    assert old_copies() == {}


def test_a_copy_that_cannot_be_moved_stays(workspace, monkeypatch, capsys):
    layout.lay_out(workspace)
    copy_of(PLAIN).write_text("my work")

    def in_use(path, target):
        raise PermissionError(13, "It is in use", str(path))

    monkeypatch.setattr(Path, "replace", in_use)
    assert cli.main(["reset", "01"]) == 2
    assert "in use" in capsys.readouterr().err
    assert (copy_of(PLAIN).read_text(), old_copies()) == ("my work", {})


@pytest.mark.parametrize("lesson", [PLAIN, VARYING], ids=["plain", "with a seed"])
def test_an_update_replaces_an_untouched_copy_and_keeps_it(workspace, lesson):
    layout.lay_out(workspace)
    change(copy_of(lesson), lambda opened: opened.metadata.update(language_info={"name": "python"}))
    before, start = copy_of(lesson).read_bytes(), first_code(nbformat.read(copy_of(lesson), 4))
    places.progress_file().unlink()  # the seed is the copy's own
    publish_an_edition(lesson)

    [note] = layout.lay_out(workspace)

    updated = nbformat.read(copy_of(lesson), 4)
    assert "is updated" in note
    assert updated.cells[-1].source.endswith("A new paragraph.")
    assert first_code(updated) == start
    assert old_copies() == {f"{lesson.id}-1.ipynb": before}
    assert layout.lay_out(workspace) == []


@pytest.mark.parametrize(
    "work",
    [
        lambda notebook: first_code(notebook).update(source="my answer"),
        lambda notebook: first_code(notebook).update(execution_count=1),
        lambda notebook: notebook.cells.append(nbformat.v4.new_markdown_cell("my notes")),
    ],
    ids=["edited", "run", "added to"],
)
def test_an_update_leaves_a_begun_copy_until_it_is_reset(workspace, work):
    layout.lay_out(workspace)
    change(copy_of(PLAIN), work)
    mine = copy_of(PLAIN).read_bytes()
    publish_an_edition(PLAIN)

    [note] = layout.lay_out(workspace)

    assert "eventlab.py reset 01" in note
    assert copy_of(PLAIN).read_bytes() == mine
    assert cli.main(["reset", "01"]) == 0
    assert b"A new paragraph." in copy_of(PLAIN).read_bytes()
    assert list(old_copies().values()) == [mine]
    assert layout.lay_out(workspace) == []
