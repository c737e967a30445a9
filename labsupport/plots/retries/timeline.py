"""The retry timeline: a row for each message, and time across."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from ...cloud import trace
from ...cloud.runtime.arns import name_of
from ...judge import telling
from ...judge.alarms import FalseAlarm, News
from ...judge.findings import Outcome
from ...judge.gauges import Gauge
from ...judge.telling import Trouble
from ...wording import duration, near_matches
from ..drawing import lettering, style
from ..drawing.picture import Picture
from . import gauges, troubles
from .findings import ending_of_line, finding, harm_in, is_just_waiting, sentence
from .folding import Line, fold, labels_of
from .requests import RequestLine, request_lines
from .rows import Row, rows_of
from .symbols import Pen

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_NOTHING = "No message has been sent yet, so there is nothing to draw"
_ROW, _WIDEST_LABEL, _WIDEST_ENDING = 0.3, 3.0, 2.0  # inches
_LONGEST_LABEL = 40


@dataclass(frozen=True)
class _Panel:
    title: str
    lines: list[Line]
    alarms: dict[str, list[float]]
    """When each alarm went off."""
    start: float
    troubles: Sequence[Trouble] = ()
    requests: Sequence[RequestLine] = ()
    """In place of the lines, if a search's pieces are requests."""
    gauges: Sequence[Gauge] = ()

    @property
    def length(self) -> float:
        marks = [mark.at for line in self.lines for row in line for mark in row.marks]
        marks += [at for line in self.requests for times in line.marks.values() for at in times]
        return max([*marks, *(at for times in self.alarms.values() for at in times)]) - self.start

    @property
    def labels(self) -> list[str]:
        if self.requests:
            return [_shortened(line.label) for line in self.requests]
        return [_shortened(label) for label in [*labels_of(self.lines), *self.alarms]]

    @property
    def endings(self) -> list[str]:
        if self.requests:
            return [line.ending for line in self.requests]
        return [
            *(harm_in(line) or ending_of_line(line) for line in self.lines),
            *["alarm"] * len(self.alarms),
        ]

    @property
    def text(self) -> str:
        told = [_with_harm(line) for line in self.lines] + [line.ending for line in self.requests]
        told += [f"went off after {duration(t[0] - self.start)}" for t in self.alarms.values()]
        width = max(map(len, self.labels))
        lines = (f"  {label:{width}}  {s}" for label, s in zip(self.labels, told, strict=True))
        marked = (f"  ({n}) {trouble.words}" for n, trouble in enumerate(self.troubles, 1))
        return "\n".join([self.title, *lines, *marked, *(f"  {g.summary}" for g in self.gauges)])


def timeline(
    events: Sequence[trace.Event],
    *,
    now: float | None = None,
    only: str | Sequence[str] | None = None,
    outcome: Outcome | None = None,
) -> Picture:
    """`only` keeps the messages with these labels, or that passed through these resources.

    With a search's `outcome`, it tells the fate of the work, and marks what the search did.
    """
    panel = _panel("", events, now, only, outcome)
    if outcome and panel is None:
        words = f"{telling.title(outcome)}\nNo message was sent for it, so there is nothing to draw"
        return Picture(words, partial(style.draw_words, text=words))
    return _picture([panel])


def timelines(
    traces: Mapping[str, Sequence[trace.Event]],
    *,
    now: float | None = None,
    only: str | Sequence[str] | None = None,
) -> Picture:
    """Several runs on one time axis, each under its name."""
    return _picture([_panel(name, events, now, only) for name, events in traces.items()])


def _picture(panels: list[_Panel | None]) -> Picture:
    drawn = [panel for panel in panels if panel]
    if not drawn:
        return Picture(_NOTHING, partial(style.draw_words, text=_NOTHING))
    return Picture("\n\n".join(panel.text for panel in drawn), partial(_draw, panels=drawn))


def shows_waiting(events: Sequence[trace.Event], now: float, only: Sequence[str] | None) -> bool:
    """Whether its timeline would say of any message that it is still waiting."""
    panel = _panel("", events, now, only)
    return panel is not None and any(is_just_waiting(row) for line in panel.lines for row in line)


def _panel(
    name: str,
    events: Sequence[trace.Event],
    now: float | None,
    only: str | Sequence[str] | None,
    outcome: Outcome | None = None,
) -> _Panel | None:
    if outcome and only is None and (requests := request_lines(outcome)):
        start = min(line.marks["posted"][0] for line in requests)
        marked = [t._replace(start=max(t.start, start)) for t in telling.troubles(outcome)]
        return _Panel(telling.title(outcome), [], {}, start, marked, requests)
    wanted = [only] if isinstance(only, str) else list(only or ())
    now = max((event.at for event in events), default=0) if now is None else now
    rows = rows_of(events, now, outcome, lambda path: path.label in wanted)
    if not rows:
        return None
    if only is not None:
        labels = {row.journey.subject: row.journey.label for row in rows}
        rows = _chosen(rows, [labels.get(name, name) for name in wanted])
    start, alarms = min(row.start for row in rows), dict[str, list[float]]()
    changes = [event for event in events if isinstance(event, trace.AlarmChanged)]
    for event in changes if outcome is None or _is_about_alarms(outcome) else ():
        if event.new == "ALARM" and (outcome or event.at >= start):
            start = min(start, event.at)  # a search's story may be of an alarm that came first
            alarms.setdefault(name_of(event.alarm), []).append(event.at)
    if outcome:
        return _Panel(
            telling.title(outcome),
            fold(rows),
            alarms,
            start,
            telling.troubles(outcome),
            gauges=outcome.gauges,
        )
    return _Panel(f"{name}: {finding(rows)}" if name else finding(rows), fold(rows), alarms, start)


def _is_about_alarms(outcome: Outcome) -> bool:
    """Only such a story begins with its alarms at rest. In another, an earlier one's may ring."""
    return any(isinstance(found.breach, FalseAlarm | News) for found in outcome.findings)


def _with_harm(line: Line) -> str:
    harm = harm_in(line)
    return sentence(line) if harm in (None, ending_of_line(line)) else f"{sentence(line)}: {harm}"


def _names(row: Row) -> list[str]:
    places = [name_of(arn) for hop in row.journey.hops for arn in (hop.where, hop.to) if arn]
    return [row.journey.label, *places]


def _chosen(rows: list[Row], wanted: list[str]) -> list[Row]:
    known = dict.fromkeys(name for row in rows for name in _names(row))
    for name in wanted or [""]:
        if name not in known:
            raise ValueError(
                f"No message or resource is called {name!r}. {near_matches(str(name), known)}"
            )
    return [row for row in rows if not set(wanted).isdisjoint(_names(row))]


def _shortened(text: str) -> str:
    half = _LONGEST_LABEL // 2
    return text if len(text) <= _LONGEST_LABEL else f"{text[: half - 1]}…{text[-half:]}"


def _draw(figure: "Figure", panels: list[_Panel]) -> None:
    labels = (lettering.width(label) for panel in panels for label in panel.labels)
    beside = [text for panel in panels for text in panel.endings]
    endings = map(lettering.width, [*beside, *map(gauges.limit_of, panels[-1].gauges)])
    left, right = 0.25 + min(max(labels), _WIDEST_LABEL), 0.25 + min(max(endings), _WIDEST_ENDING)
    titles = [style.title_lines(panel.title) for panel in panels]
    heights = [_ROW * (len(panel.labels) + 0.3) for panel in panels]
    headings = [
        style.TITLE_LINE * len(lines) + 0.25 + troubles.room(panel.troubles)
        for lines, panel in zip(titles, panels, strict=True)
    ]
    below = gauges.room(panels[-1].gauges)
    figure.set_size_inches(style.WIDTH, sum(heights) + sum(headings) + below + style.AXIS)

    length = max(0.5, *(panel.length for panel in panels))
    unit, size = style.time_unit(length)
    pen, top = Pen(size, length, style.WIDTH - left - right), 0.0
    for panel, title, heading, height in zip(panels, titles, headings, heights, strict=True):
        style.write_title(figure, title, top + 0.2 if top else 0.14)
        axes = style.add_axes(figure, left, top + heading, style.WIDTH - left - right, height)
        axes.set_xlim(-0.025 * length / size, 1.025 * length / size)
        axes.tick_params(labelbottom=panel is panels[-1])
        _draw_panel(axes, panel, pen)
        troubles.mark(axes, panel.troubles, panel.start, size, left)
        top += heading + height
    axes = gauges.draw(figure, axes, panels[-1].gauges, top, panels[-1].start, size)
    is_alarm_first = any(times[0] == panel.start for times in panel.alarms.values())
    first = "the alarm went off" if is_alarm_first else "the first message was sent"
    axes.set_xlabel(f"{unit} since {first}")
    pen.add_legend(figure)


def _draw_panel(axes: "Axes", panel: _Panel, pen: Pen) -> None:
    places = range(len(panel.labels))
    axes.set_ylim(len(places) - 0.35, -0.65)
    axes.set_yticks(places, [lettering.shortened(text, _WIDEST_LABEL) for text in panel.labels])
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x", color=style.FAINT, linewidth=0.7)
    axes.set_axisbelow(True)
    for place, text in enumerate(panel.endings):
        text, size = lettering.phrase(text, _WIDEST_ENDING)
        beside = axes.get_yaxis_transform()
        axes.text(1.015, place, text, size=size, va="center", transform=beside)
    for place, line in enumerate(panel.lines):
        pen.draw_line(axes, place, line, panel.start)
    for place, request in enumerate(panel.requests):
        request.draw(axes, place, pen, panel.start)
    for place, times in enumerate(panel.alarms.values(), len(panel.lines)):
        pen.draw_marks(axes, place, "alarm", [at - panel.start for at in times])
