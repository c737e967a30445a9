"""Lab 00's cards and replay in real JupyterLab, live and then saved. One test, for one start."""

import json
import re

import nbformat
import pytest

from labsupport.grading import progress
from tests.browser.jupyterlab import expect

HEADING, FILE = "00 · Start here", "00-start-here.ipynb"
EXERCISE = "send-receive-delete"
FORWARD = """def forward(sqs, orders_url, packing_url):
    while found := sqs.receive_message(QueueUrl=orders_url, WaitTimeSeconds=5).get("Messages"):
        sqs.send_message(QueueUrl=packing_url, MessageBody=found[0]["Body"])
        sqs.delete_message(QueueUrl=orders_url, ReceiptHandle=found[0]["ReceiptHandle"])
"""
HOSTILE = "<b>$1 or $2</b>"
RAISING = f"def forward(sqs, orders_url, packing_url):\n    raise ValueError({HOSTILE!r})"
THOUSAND = f"""given = lab.stage("first-look")
lab.deploy(given.function.name, "def handler(event, context): assert '$' not in str(event)")
for n in range(1000):
    body = {HOSTILE!r} if n == 700 else f"order-{{n}}"
    sqs.send_message(QueueUrl=given.queue.url, MessageBody=body)
lab.wait(minutes=5)
lab.replay()"""
# By the formula of the Web Content Accessibility Guidelines, against the page's own colour.
CONTRAST = """element => {
    const light = colour => {
        const [r, g, b] = colour.match(/[\\d.]+/g).map(v => (v / 255) ** 2.2);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const ink = light(getComputedStyle(element).color);
    const page = light(getComputedStyle(element.closest(".jp-Notebook")).backgroundColor);
    return Math.max(ink / page, page / ink);
}"""


@pytest.mark.thorough
def test_a_learner_checks_replays_saves_and_comes_back(window, workspace):
    lab = opened(window, FILE, HEADING)
    lab.run_all()
    assert lab.errors.all_inner_texts() == []
    watch(lab.cell("lab.replay()"))
    card = fail_and_pass(lab, workspace / "progress.json")
    watch_a_thousand(lab)
    for theme in ("JupyterLab Dark", "JupyterLab Light"):
        window.use_theme(theme)
        for words in (card.get_by_text("What was tried"), lab.panel.locator(".why b").first):
            assert words.evaluate(CONTRAST) > 7

    window.menu("File", "docmanager:save")
    expect(window.page.locator(".lm-TabBar-tab.jp-mod-dirty")).to_have_count(0)
    saved = (workspace / FILE).read_text(encoding="utf-8")
    assert "widget" not in json.dumps([c.get("outputs") for c in json.loads(saved)["cells"]])
    window.menu("Kernel", "kernelmenu:shutdown")
    expect(lab.panel.locator(".jp-Toolbar-kernelName")).to_contain_text("No Kernel")
    see_stills(opened(window, FILE, HEADING), is_trusted=True)

    copy = nbformat.reads(saved.replace(HEADING, "From a friend"), 4)  # no signature fits it
    nbformat.write(copy, workspace / "copy.ipynb")
    see_stills(opened(window, "copy.ipynb", "From a friend"), is_trusted=False)
    assert window.refused == []


def opened(window, file, heading):
    window.page.locator("#jp-main-statusbar").wait_for()
    window.page.goto(f"{window.page.url.partition('/lab')[0]}/lab/tree/{file}")
    lab = window.notebook(heading)
    expect(lab.panel).to_be_visible()
    return lab


def tally(replay, box):
    return replay.locator(f'.box[data-name="{box}"] .tally')


def watch(cell):
    slider = cell.get_by_role("slider", name="Time")
    expect(tally(cell, "orders")).to_have_text("3 waiting")
    slider.fill(str(int(slider.get_attribute("max")) // 2))
    expect(tally(cell, "orders")).to_contain_text("1 ")
    expect(tally(cell, "packer")).to_contain_text("2 done")
    cell.get_by_role("button", name="Play").click()
    expect(tally(cell, "orders-dlq")).to_have_text("1 dead-lettered")
    expect(cell.get_by_role("button", name="Play")).to_be_visible()
    cell.locator('.box[data-name="orders-dlq"] .message').click()
    expect(cell.locator(".why")).to_contain_text("order-2 was dead-lettered after 3 attempts.")
    expect(cell.get_by_role("option", selected=True)).to_have_text("order-2")
    slider.press("ArrowLeft")
    expect(tally(cell, "orders-dlq")).to_have_text("")
    cell.get_by_role("option", name="order-3").click()
    expect(cell.locator(".why")).to_contain_text("order-3 was done first time.")


def fail_and_pass(lab, saved):
    check = f'lab.check("{EXERCISE}", forward)'
    lab.rewrite(f'lab.stage("{EXERCISE}")', f'given = lab.stage("{EXERCISE}")')

    def card_for(code):
        lab.cell("def forward(").locator(".cm-content").fill(code)
        lab.cell("def forward(").locator(".cm-content").press("Control+Enter")
        return lab.rewrite(check, check)

    card = card_for(RAISING)
    expect(card).to_contain_text(f"✗ Failed {EXERCISE}")
    expect(card).to_contain_text(f"ValueError: {HOSTILE}")
    expect(card.get_by_role("img")).to_have_attribute("alt", re.compile("orders"))
    hint = card.locator("details", has_text="Hint 1 of")
    expect(hint.locator("p")).to_be_hidden()
    hint.locator("summary").click()
    expect(hint.locator("p")).to_be_visible()
    assert card.locator("mjx-container").count() == 0

    again = lab.rewrite('lab.answer("pick-for-a-backlog"', f'lab.verdict("{EXERCISE}")')
    expect(again).to_contain_text(f"✗ Failed {EXERCISE}")
    expect(card_for(FORWARD)).to_contain_text(f"✓ Passed {EXERCISE}")
    assert progress.load(saved).record(EXERCISE).verdicts == ["failed", "passed"]
    return card


def watch_a_thousand(lab):
    replay = lab.panel.locator(".jp-CodeCell").last
    replay.locator(".cm-content").fill(THOUSAND)
    replay.locator(".cm-content").press("Control+Enter")
    expect(replay).to_contain_text("1,000 of 1,000")
    expect(replay.get_by_role("option").first).to_have_text(HOSTILE)
    assert replay.get_by_role("option").count() < 20
    replay.get_by_role("slider").press("End")
    expect(tally(replay, "packer")).to_have_text("999 done")
    cells = lab.panel.locator(".jp-Cell").count()
    replay.get_by_role("searchbox").press_sequentially("dda")  # JupyterLab's keys to delete and add
    expect(replay).to_contain_text("0 of 1,000")
    assert lab.panel.locator(".jp-Cell").count() == cells
    replay.get_by_role("searchbox").fill("order-999")
    replay.get_by_role("option").click()
    expect(replay.locator(".why")).to_contain_text("order-999 was done")


def see_stills(lab, is_trusted):
    # Only with a kernel would JupyterLab give up looking for a widget's model.
    expect(lab.panel.page.locator("#jp-main-statusbar")).to_contain_text("| Idle")
    cell = lab.cell("lab.replay()").first
    expect(cell.get_by_role("img", name="order-2 was dead-lettered")).to_be_visible()
    expect(cell.get_by_role("img", name="queue orders-dlq: 1 dead-lettered")).to_be_visible()
    expect(cell).to_contain_text("This is a still.")
    assert cell.locator("eventlab-replay").count() == is_trusted
    card = lab.cell(f'lab.verdict("{EXERCISE}")')
    expect(card).to_contain_text(f"ValueError: {HOSTILE}")
    expect(card.get_by_text("✗ Failed")).to_have_css("background-color", "rgb(192, 80, 0)")
    expect(card.locator("details p")).to_be_hidden()
    assert lab.panel.locator("mjx-container").count() == 0
    assert not re.search("model not found|Loading widget", lab.panel.inner_text())
