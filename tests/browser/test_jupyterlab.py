"""The course in real JupyterLab. It is one test, since the start is most of its cost."""

import pytest

from labsupport import course
from labsupport.course.lab15_self_check.draw import sittings
from labsupport.grading import progress
from tests.browser.jupyterlab import expect

# The pixels, since the address of a widget's image changes even when the picture does not.
PIXELS = """image => {
    if (!image.complete || !image.naturalWidth) return null;
    const [width, height] = [image.naturalWidth, image.naturalHeight];
    const canvas = Object.assign(document.createElement("canvas"), {width, height});
    canvas.getContext("2d").drawImage(image, 0, 0);
    return canvas.toDataURL();
}"""
NEW_PIXELS = f"""([image, seen]) => {{
    const pixels = ({PIXELS})(image);
    return !seen.includes(pixels) && pixels;
}}"""


@pytest.mark.thorough
def test_a_learner_runs_a_lab_explores_and_answers_questions(window, workspace):
    lab = open_and_run(window, "04")
    explore(lab.cell("explorer()"))
    answer_by_cell(lab, workspace / "progress.json")
    answer_by_widget(open_and_run(window, "15"), workspace / "progress.json")
    assert window.refused == []


def open_and_run(window, number):
    heading = f"{number} · {course.lesson(number).title}"
    window.show_tab(course.INDEX_NOTEBOOK)
    window.notebook("Event processing on AWS").panel.get_by_role("link", name=heading).click()
    lab = window.notebook(heading)
    lab.run_all()
    assert lab.errors.all_inner_texts() == []
    expect(lab.cell("labsupport.start(")).to_contain_text("is running on a local cloud")
    expect(lab.panel.locator(".jp-RenderedMermaid img").first).to_be_visible()
    return lab


def explore(explorer):
    image, seen = explorer.locator("img.widget-image").element_handle(), []

    def shows_a_new_picture_for(call):
        expect(explorer).to_contain_text(call)
        found = explorer.page.wait_for_function(NEW_PIXELS, arg=[image, seen], polling=250)
        seen.append(found.json_value())

    shows_a_new_picture_for('source="all", poison="always fails", safety_net=False')
    explorer.get_by_label("Source").select_option(label="FIFO queue")
    shows_a_new_picture_for('source="fifo", poison="always fails", safety_net=False')
    explorer.get_by_label("Safety net").check()
    shows_a_new_picture_for('source="fifo", poison="always fails", safety_net=True')
    explorer.get_by_label("Poison pill").select_option(label="fails once")
    shows_a_new_picture_for('source="fifo", poison="fails once", safety_net=True')


def answer_by_cell(lab, saved):
    asked = 'lab.answer("days-left"'
    expect(lab.cell(asked)).to_contain_text("○ Not attempted days-left")
    expect(lab.rewrite(asked, f"{asked}, 5)")).to_contain_text("✗ Not 5 days-left")
    expect(lab.rewrite(asked, f"{asked}, 3)")).to_contain_text("✓ Right days-left")
    assert progress.load(saved).record("days-left").verdicts == ["failed", "passed"]
    expect(lab.rewrite("lab.progress()", "lab.progress()")).to_contain_text("✓ days-left")


def answer_by_widget(lab, saved):
    panel = lab.cell("sitting.widget()")

    def press(name):
        panel.get_by_role("button", name=name, exact=True).click()

    # Each learner has questions of their own, so go to the first that has one right option.
    questions = enumerate(sittings(progress.load(saved).scenario_seed)[0], 1)
    number, item = next((n, item) for n, item in questions if item.kind == "single choice")
    for reached in range(1, number):
        expect(panel).to_contain_text(f"Question {reached} of")
        press("Next")
    expect(panel).to_contain_text(f"Question {number} of")

    wrong = next(letter for letter in item.claims if letter != item.key)
    for letter, verdict in ((wrong, "✗ Not this time."), (item.key, "✓ Right.")):
        press(letter)
        expect(panel.locator(".widget-toggle-button.mod-active")).to_have_text([letter])
        press("Answer")
        expect(panel).to_contain_text(verdict)
    record = progress.load(saved).record(item.id)
    assert (record.verdicts, record.submission.value) == (["failed", "passed"], wrong)
    expect(panel).to_contain_text(f'sitting.answer({number}, "{wrong}")')
    press("Result")
    expect(panel).to_contain_text("You have since put right every one that you missed.")
