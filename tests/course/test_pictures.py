"""A verdict's picture says what is true of every row, and its words say each thing once."""

import re

from labsupport.grading.cards import verdict_card
from labsupport.plots.retries.rows import rows_of
from tests.course.attempts import attempt, solution
from tests.plots.test_timeline import plotted


def rows(picture):
    return dict(re.findall(r"(?m)^  (\w.*?)  +(.*)", picture.text))


def test_each_branch_that_was_harmed_is_marked():
    verdict = attempt("two-queues", solution("two-queues", ('"true"', '"false"')))
    picture = verdict.timeline()
    unreadable = [label for label, told in rows(picture).items() if told.endswith("unreadable")]
    assert unreadable == ["photos/1.jpg → search", "photos/1.jpg → moderation"]
    assert len(plotted(picture, "mishandled")) == 2
    assert plotted(picture, "done") == []
    first, *others = verdict.why("photos/1.jpg").text.split("\n\n")
    assert first.startswith("photos/1.jpg reached moderation")
    assert any(other.startswith("photos/1.jpg reached search") for other in others)


def test_a_run_with_a_pointer_is_marked_on_each_record_that_it_recovered_and_no_other():
    one_read = solution("recover-from-pointer", ("while reached", "if reached"))
    verdict = attempt("recover-from-pointer", one_read)
    picture = verdict.timeline()
    told = list(rows(picture).values())
    recovered = [n for n, line in enumerate(told) if line.endswith("ran with its pointer")]
    assert len(recovered) == sum(not f.is_harm for f in verdict.outcome.findings)
    assert 2 < len(recovered) < len(told)
    drawn = rows_of(verdict.trace, verdict.now, verdict.outcome)
    assert [n for n, row in enumerate(drawn) if row.marks[-1].kind == "ran"] == recovered
    assert all(line.startswith("failed once, dead-lettered") for line in told)


def test_a_headline_says_what_was_sent():
    no_end = solution("recover-from-pointer", ("reached <= last", "True"))
    assert attempt("recover-from-pointer", no_end).headline.startswith("2 payments were sent over")


def test_rows_of_one_piece_are_told_apart_by_place_and_then_by_number():
    verdict = attempt("start-once", solution("start-once"))
    labels = [label.partition(" ")[2] for label in rows(verdict.timeline())]
    assert labels == [
        "(submissions) #1",
        "(identity-review) #1",
        "(submissions) #2",
        "(identity-review) #2",
        "(identity-review) #3",
    ]


def test_the_card_of_a_request_tells_its_fate_once():
    verdict = attempt("checkout-api", solution("checkout-api", ("400", "200")))
    fate, answer, *_ = verdict.why(verdict.outcome.harm.work.id).text.splitlines()
    card = verdict_card(verdict)
    assert "answered 200 instead of 400" in fate
    assert card.count("answered 200 instead of 400") == 1
    assert answer.partition(":")[0] in card
