"""What `eventlab start` puts in a workspace."""

import nbformat

from labsupport import course
from labsupport.notebook import workspace as layout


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
