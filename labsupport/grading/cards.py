"""Verdicts as a notebook shows them. Nothing is drawn until a card is asked for."""

import ast
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from .. import plots
from ..cloud import trace
from ..judge import telling
from ..plots.drawing import style
from ..plots.drawing.markup import Html, joined, tag, themed
from ..wording import as_label, as_sentence, count
from .verdict import MARKS, Status, Verdict

# Each is dark enough for white letters, and light enough to show on a dark page.
_LOOKS: dict[Status, tuple[str, str]] = {
    "passed": ("Passed", "#00805e"),
    "failed": ("Failed", "#c05000"),
    "not_attempted": ("Not attempted", "#757575"),
    "error": ("Not judged", style.BLUE),
}
_WASH, _RULE = "rgba(128,128,128,0.12)", "rgba(128,128,128,0.35)"
_QUIET = themed("color", "content-font-color2", "inherit")
_CODE = f"background-color:{_WASH};padding:1px 4px;border-radius:3px;white-space:pre-wrap"
_SECTION = "margin:0;padding:7px 14px;"
_DIVIDED = f"{_SECTION}border-top:1px solid {_RULE};"
_ROW = "display:flex;gap:10px;align-items:baseline;"
_LONGEST_BADGE = 16  # letters
# In backticks, or a call of the lab's or the verdict's that a learner may want to copy.
_CODE_IN_TEXT = re.compile(r'`([^`\n]+)`|((?:\blab|(?<= ))\.\w+\((?:"[^"\n]*")?\))')


def verdict_card(verdict: Verdict) -> Html:
    badge, headline = _LOOKS[verdict.status][0], _headline(verdict)
    if len(headline) <= _LONGEST_BADGE:  # such as a question's "right."
        badge, headline = as_label(headline) or badge, ""
    hint = _hint(verdict)
    # A failure's next steps are a hint and a picture, and the card holds both.
    details = _lines(line for line in verdict.details if not (hint and line[0] == "Next"))
    said = tag("div", _words(headline), style="font-weight:600;font-size:1.08em")
    return _card(
        verdict.status,
        _heading(verdict.status, badge, verdict.exercise),
        tag("div", said, details, style=_SECTION) if headline or details else None,
        _story(verdict),
        hint,
        _tried(verdict),
        _again(verdict),
    )


def game_day_card(parts: Mapping[str, Sequence[Verdict]]) -> Html:
    verdicts = [verdict for own in parts.values() for verdict in own]
    statuses = {verdict.status for verdict in verdicts}
    status: Status = "passed" if statuses == {"passed"} else "not_attempted"
    status = "failed" if "failed" in statuses else status
    met = f"{sum(v.passed for v in verdicts)} of {count(len(verdicts), 'requirement')} met"
    sections = (_part(name, own) for name, own in parts.items())
    return _card(status, _heading(status, met, "Game day"), *sections)


def _card(status: Status, *sections: Html | None) -> Html:
    look = (
        f"max-width:932px;margin:2px 0;border:1px solid {_RULE};border-radius:6px;"
        f"border-left:5px solid {_LOOKS[status][1]};line-height:1.5;overflow-wrap:anywhere;"
        + themed("color", "content-font-color1", "inherit")
        + themed("background-color", "layout-color0", "transparent")
    )
    return tag("div", *sections, style=look)


def _heading(status: Status, words: str, subject: str) -> Html:
    name = tag("b", subject)
    look = f"{_SECTION}{_ROW}background-color:{_WASH}"
    return tag("div", _badge(status, f"{MARKS[status]} {words}"), " ", name, style=look)


def _badge(status: Status, words: str) -> Html:
    look = "color:#fff;font-weight:600;padding:0 9px;border-radius:11px;white-space:nowrap;"
    return tag("span", words, style=f"{look}background-color:{_LOOKS[status][1]}")


def _headline(verdict: Verdict) -> str:
    """Without the list of stories, which has a fold of its own."""
    search = verdict.backdrop.search
    if search and isinstance(verdict.headline, telling.Tally):
        return f"It held in all {count(search.tried.total(), 'story', 'stories')}."
    return as_sentence(verdict.headline)


def _words(text: str | None) -> Html:
    parts = _CODE_IN_TEXT.split(text or "")
    return joined(
        *(_code(part) if place % 3 and part else part for place, part in enumerate(parts))
    )


def _code(text: str) -> Html:
    return tag("code", text, style=_CODE)


def _lines(details: Iterable[tuple[str, str]]) -> Html:
    def line(label: str, text: str) -> Html:
        name = tag("div", label, style=f"{_QUIET}min-width:4.8em;white-space:nowrap")
        return tag("div", name, " ", tag("div", _words(text)), style=f"{_ROW}margin:3px 0")

    return joined(*(line(*detail) for detail in details))


def _fold(summary: str, *content: str | None, look: str = _DIVIDED) -> Html:
    handle = tag("summary", summary, style="cursor:pointer")
    return tag("details", handle, tag("div", *content, style="padding:6px 0 2px"), style=look)


def _has_messages(verdict: Verdict) -> bool:
    return any(isinstance(event, trace.Sent) for event in verdict.trace)


def _story(verdict: Verdict) -> Html | None:
    """A pass has one only if a search chose it: a whole drill that went well tells nothing."""
    if verdict.passed and verdict.outcome is None:
        return None
    shown = _best_picture(verdict)
    if isinstance(shown, plots.Story):
        look = f"margin:0;padding:8px;background-color:{_WASH};white-space:pre-wrap"
        text = _without_the_harm(shown.text, verdict)
        return tag("div", tag("pre", text, style=look), style=_SECTION) if text else None
    if shown and verdict.passed:
        return _fold("The most eventful story", shown.html)
    return tag("div", shown.html, style=_SECTION) if shown else None


def _without_the_harm(story: str, verdict: Verdict) -> str:
    """A story begins with the work's fate, which the card's headline has just told."""
    harm = verdict.outcome.harm if verdict.outcome else None
    told = harm and f"{telling.name(harm)} {telling.fate(harm)}."
    return "\n".join(line for line in story.splitlines() if line != told).strip("\n")


def _best_picture(verdict: Verdict) -> plots.Picture | plots.Story | None:
    """The one to which its text points. A label may be no literal, or name no message."""
    with suppress(SyntaxError, ValueError):
        match ast.parse(f"verdict{verdict.backdrop.picture or ''}", mode="eval").body:
            case ast.Call(ast.Attribute(ast.Name(), method), arguments):
                shown = getattr(verdict, method)(*map(ast.literal_eval, arguments))
                if isinstance(shown, plots.Picture | plots.Story):
                    return shown
    return verdict.timeline() if _has_messages(verdict) else None


def _hint(verdict: Verdict, look: str = _DIVIDED) -> Html | None:
    from markdown_it import MarkdownIt

    hints = verdict.backdrop.hints
    if verdict.status != "failed" or not hints:
        return None
    number = min(verdict.backdrop.hints_seen + 1, len(hints))
    hint = Html(MarkdownIt("commonmark", {"html": False}).render(hints[number - 1]))
    more = (
        f'lab.hint("{verdict.exercise}") gives the hints in turn, one more each time.'
        if number < len(hints)
        else f'lab.solution("{verdict.exercise}") shows one answer.'
    )
    after = tag("div", _words(more), style=_QUIET)
    return _fold(f"Hint {number} of {len(hints)}", hint, after, look=look)


def _tried(verdict: Verdict) -> Html | None:
    search, sent = verdict.backdrop.search, verdict.backdrop.sent
    if search and search.tried:
        kinds = (tag("li", count(number, kind)) for kind, number in search.tried.items())
        stories = count(search.tried.total(), "story", "stories")
        return _fold(f"What was tried: {stories}", tag("ul", *kinds, style="margin:0"))
    return _fold("What was tried", _lines([("Sent", sent)])) if sent and verdict.passed else None


def _again(verdict: Verdict) -> Html | None:
    if not (verdict.backdrop.is_kept and _has_messages(verdict)):
        return None
    call = _code(f'lab.verdict("{verdict.exercise}").replay()')
    return tag(
        "div", call, " plays it step by step, and costs no attempt.", style=_DIVIDED + _QUIET
    )


def _part(name: str, verdicts: Sequence[Verdict]) -> Html:
    tally = tag("span", f"{sum(v.passed for v in verdicts)} of {len(verdicts)}", style=_QUIET)
    heading = tag("div", tag("b", name.capitalize()), " ", tally, style=_ROW)
    if all(verdict.status == "not_attempted" for verdict in verdicts):
        return tag("div", heading, _lines(verdicts[0].details), style=_DIVIDED)
    return tag("div", heading, *map(_requirement, verdicts), style=_DIVIDED)


def _requirement(verdict: Verdict) -> Html:
    """Of a failure, what was seen is open, and what was asked is folded."""
    details, folds = list(verdict.details), []
    if verdict.status == "failed":
        asked = [detail for detail in details if detail[0] in ("Sent", "Expected")]
        details = [detail for detail in details if detail[0] in ("Saw", "Also")]
        whole = ("Picture", f'lab.verdict("{verdict.exercise}") has it, and costs no attempt.')
        folds = [_fold("What was tried", _lines([*asked, whole]), look=""), _hint(verdict, "")]
    headline = joined(tag("b", verdict.exercise), ": ", _words(verdict.headline))
    said = tag("div", headline, _lines(details), *folds)
    mark = _badge(verdict.status, MARKS[verdict.status])
    return tag("div", mark, " ", said, style=f"{_ROW}margin:5px 0")
