"""A review in real JupyterLab: from the home, by buttons and Enter, and on to the cell."""

from datetime import timedelta

import pytest

from labsupport import places
from labsupport.grading import progress
from labsupport.grading.submission import Answer
from tests.browser.jupyterlab import expect


@pytest.fixture
def missed_last_week(workspace):
    def missed(days_ago):
        recall = progress.Recall(progress.now() - timedelta(days=days_ago), was_right=False)
        return progress.Record(["failed"], submission=Answer("1"), recalls=[recall])

    with progress.editing(places.progress_file()) as saved:
        saved.exercises["async-attempts"] = missed(7)
        saved.predictions["permission-removed"] = missed(6)


@pytest.mark.thorough
def test_what_is_due_is_asked_and_links_to_its_cell(missed_last_week, window):
    home = window.notebook("Event processing on AWS").panel
    expect(home).to_contain_text("Due for review: 2 questions.")
    home.get_by_role("link", name="review", exact=True).click()
    review = window.notebook("Review")
    review.run_all()
    page = review.panel
    expect(page).to_contain_text("maximum event age to 600 seconds")
    page.get_by_placeholder("a whole number").fill("3")
    page.get_by_placeholder("a whole number").press("Enter")
    expect(page).to_contain_text("✓ Right.")
    page.get_by_role("button", name="Next").click()
    page.get_by_role("button", name="a", exact=True).click()
    window.use_theme("JupyterLab Dark")
    page.get_by_role("button", name="Answer").click()
    expect(page).to_contain_text("✗ Not this time.")

    page.get_by_role("link", name="the cell in lab 03").click()
    expect(window.notebook("SNS to Lambda").cell("lambda_.remove_permission(")).to_be_in_viewport()
    window.show_tab(places.HOME_NOTEBOOK)
    expect(home).to_contain_text("Nothing is due for review.")
    assert window.refused == []
