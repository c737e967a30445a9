"""The home in real JupyterLab, across a restart of the kernel and of JupyterLab itself."""

import nbformat
import pytest

from labsupport.course import INDEX_NOTEBOOK, lesson
from tests.browser.jupyterlab import browser, course, expect

HOME, LAB = "Event processing on AWS", lesson("00")
FIRST, STAGING = "labsupport.start(", 'lab.stage("topic-queue-function")'
CHECK = 'lab.check("topic-queue-function")'
WIRING = """queue = given.queue.arn
sns.subscribe(TopicArn=given.topic.arn, Protocol="sqs", Endpoint=queue)
lambda_.create_event_source_mapping(EventSourceArn=queue, FunctionName=given.function.name)"""


@pytest.mark.thorough
def test_the_home_follows_the_learners_work_across_restarts(chromium, workspace, tmp_path):
    with course(workspace, tmp_path / "first") as address, browser(chromium, *address) as window:
        home = window.notebook(HOME).panel
        expect(home).to_contain_text("New here?")
        expect_passed(window, 0)
        home.get_by_role("link", name=LAB.title).first.click()
        lab = window.notebook(LAB.title)
        pass_an_exercise_from_the_wrong_end(lab)
        window.show_tab(INDEX_NOTEBOOK)  # which has been open all along
        expect_passed(window, 1)

        window.show_tab(f"{LAB.id}.ipynb")
        restart_the_kernel(window, lab)
        lab.run(FIRST)
        lab.run(STAGING)
        expect(lab.run(CHECK)).to_contain_text("assed earlier")
        complete_an_id(window, lab)
        assert window.refused == []

    add_notes(workspace / INDEX_NOTEBOOK)
    with course(workspace, tmp_path / "second") as address, browser(chromium, *address) as window:
        home = window.notebook(HOME).panel
        expect_passed(window, 1)
        expect(home).to_contain_text("My own notes")
        home.get_by_role("link", name=LAB.tasks[0].title).click()
        task = window.notebook(LAB.title).panel.locator("h3", has_text="Exercise").first
        expect(task).to_be_in_viewport()
        assert window.refused == []


def expect_passed(window, number):
    row = window.notebook(HOME).panel.get_by_role("row").filter(has_text=LAB.summary)
    expect(row).to_contain_text(f"{number} of {len(LAB.tasks)}")


def pass_an_exercise_from_the_wrong_end(lab):
    lab.wait_for_kernel()
    expect(lab.run(STAGING)).to_contain_text("First run the notebook's first code cell.")
    expect(lab.errors).to_have_count(1)
    expect(lab.run(FIRST)).to_contain_text("is running on a local cloud")
    work = lab.rewrite("# Your code here.", WIRING.replace("\n", "; "))
    expect(work).to_contain_text(f"First run the cell above with `{STAGING}`.")
    expect(lab.run(STAGING)).to_contain_text("given.topic")
    expect(lab.run("queue = given.queue.arn")).to_contain_text("UUID")
    expect(lab.run(CHECK)).to_contain_text("✓")


def restart_the_kernel(window, lab):
    window.menu("Kernel", "kernelmenu:restart-and-clear")
    window.page.get_by_role("button", name="Confirm Kernel Restart").click()
    expect(lab.cell(CHECK)).not_to_contain_text("✓")
    lab.wait_for_kernel()


def complete_an_id(window, lab):
    editor = lab.cell("lab.progress()").locator(".cm-content").element_handle()
    editor.fill('lab.hint("topic-q')
    editor.press("End")
    editor.press("Tab")
    offered = window.page.locator(".jp-Completer-item", has_text="topic-queue-function")
    offered.or_(lab.cell('lab.hint("topic-queue-function')).first.wait_for()


def add_notes(path):
    index = nbformat.read(path, 4)
    index.cells.append(nbformat.v4.new_markdown_cell("My own notes"))
    nbformat.write(index, path)
