"""Judging and plotting each drill twice: as it is, and with every sentence in it unreadable."""

from dataclasses import replace
from unittest import mock

from labsupport import plots
from labsupport.cloud.runtime.journeys import journeys
from labsupport.grading import judging
from tests.sentences import has_sentences, scrambled, unscrambled, without_their_cause

MOST_EVENTS_PLOTTED = 500

_judge_once = judging._judge_exercise


def _judge_twice(exercise, submission, run_drill):
    drills = []
    verdict = _judge_once(exercise, submission, lambda: drills.append(run_drill()) or drills[0])
    for seen in drills:
        assert without_their_cause(seen.trace) == []
        unreadable = replace(seen, runaway=seen.runaway and "?")
        drawn = verdict.trace if verdict.outcome else seen.trace
        usual = _plotted(drawn)
        with scrambled(seen.trace):
            blind = _judge_once(exercise, submission, lambda evidence=unreadable: evidence)
            assert list(map(unscrambled, _plotted(drawn))) == usual, "a plot read a sentence"
        assert _facts(blind) == _facts(verdict), "the judge read a sentence"
    return verdict


def _plotted(events):
    """Each plot's text, and those of one message for each way of ending that has a sentence."""
    if len(events) > MOST_EVENTS_PLOTTED or not has_sentences(events):
        return []
    drawn = (journey for journey in journeys(events) if journey.sent.via != "alarm")
    endings = {j.ending.because.code: j.label for j in drawn if j.ending}
    whole = (plots.timeline, plots.steps, plots.responses, plots.shards)
    texts = [plot(events).text for plot in whole]
    return texts + [
        plot(events, label).text
        for label in endings.values()
        for plot in (plots.why, plots.journey)
    ]


def _facts(verdict):
    return verdict.status, verdict.diagnosis, verdict.hop, unscrambled(repr(verdict))


def no_sentence_read():
    """It costs no second drill, so every answer that a test tries can be held to it."""
    return mock.patch.object(judging, "_judge_exercise", _judge_twice)
