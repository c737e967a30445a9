"""Both views of a class of 100."""

import pytest

from tests.board.room import MARKUP, fill, serving, update
from tests.browser.jupyterlab import _NO_TRAFFIC


@pytest.mark.thorough
def test_both_views_follow_the_class(chromium, tmp_path):
    from playwright.sync_api import expect, sync_playwright

    with (
        serving() as board,
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=_NO_TRAFFIC) as browser,
    ):
        fill(board.url)
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.goto(board.class_url)
        page.screenshot(path=tmp_path / "class.png", full_page=True)
        expect(page.locator("#learners tr")).to_have_count(101)
        expect(page.get_by_text(MARKUP, exact=True)).to_be_visible()
        assert (page.locator("img").count(), page.title()) == (0, "The class, with names")

        page.goto(board.projector_url)
        page.screenshot(path=tmp_path / "projector.png")
        expect(page.locator("#tasks tr").last).to_be_in_viewport()
        assert "Learner 0" not in page.content()
        board.room.hear(update(100, failures=3))
        expect(page.locator("h1")).to_have_text("101 learners here, 16 stuck", timeout=60_000)
