"""Each run of a handler as a column, with its outside calls in the order in which they happened."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from ...cloud import trace
from ...cloud.runtime.arns import name_of
from ...cloud.runtime.journeys import journeys, label_of
from ...judge.requests.exchanges import parsed
from ...wording import count, listing, near_matches, times
from ..drawing import lettering, style
from ..drawing.picture import Picture

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_RUNS, _MOST_STEPS = 4, 30
_REFUSALS = ("ConditionalCheck", "DuplicateItem", "TransactionCanceled")
_COLUMN, _STEP = 2.9, 0.33  # inches

# look: (sign, fill, outline)
_LOOKS = {
    "call": ("", style.PALE_BLUE, style.BLUE),
    "trouble": ("! ", style.PALE_ORANGE, style.ORANGE),
    "bad end": ("✗ ", "white", style.VERMILION),
    "good end": ("✓ ", "white", style.GREEN),
}


class _Step(NamedTuple):
    at: float
    run: int
    text: str
    look: str


def steps(events: Sequence[trace.Event], message: str | None = None) -> Picture:
    """The runs that held a message or a request with this label, or else any."""
    paths, requests = journeys(events), _requests(events)
    labels = dict.fromkeys([*requests.values(), *(journey.label for journey in paths)])
    if message is not None and message not in labels:
        suggestion = near_matches(str(message), labels) or "Nothing has been sent yet."
        raise ValueError(f"No message is called {message!r}. {suggestion}")
    chosen = [journey for journey in paths if message in (None, journey.label)]
    runs = {run.run: run for journey in chosen for run in journey.of(trace.Invoked)}
    asked = {run: label for run, label in requests.items() if message in (None, label)}
    runs |= {run.run: run for run in asked}
    if not runs:
        which = "a message yet" if message is None else "that message"
        nothing = f"No handler has been given {which}, so there is nothing to draw"
        return Picture(nothing, partial(style.draw_words, text=nothing))
    tally = Counter(run.function for run in runs.values())
    # In a fan-out, the story is in the branch that had to try again.
    if max(tally.values()) > 1 and not asked:
        runs = {number: run for number, run in runs.items() if tally[run.function] > 1}
    reported = {read.run for j in chosen for read in j.of(trace.ResponseRead) if read.failed}
    places = {number: place for place, number in enumerate(sorted(runs)[:_MOST_RUNS], 1)}
    shown = {n: f"run {place}: {name_of(runs[n].function)}" for n, place in places.items()}
    found = [step for event in events if (step := _step(event, reported)) and step.run in shown]
    start = min([*(journey.sent.at for journey in chosen), *(run.at for run in asked)])
    found = [step._replace(at=step.at - start) for step in found]

    subjects = dict.fromkeys([*asked.values(), *(journey.label for journey in chosen)])
    held = (j.label for j in paths if any(run.run in runs for run in j.of(trace.Invoked)))
    mates = set(held) - set(subjects)  # the runs' calls are for them too
    beside = f" and {count(len(mates), 'other')} in its batch" if mates else ""
    title = _title(events, runs, listing(subjects) + beside)
    if len(runs) > _MOST_RUNS or len(found) > _MOST_STEPS:
        title += " (only the start is shown)"
    found = found[:_MOST_STEPS]
    lines = [f"  {s.at:7.2f} s  run {places[s.run]}  {s.text}" for s in found]
    began = {number: runs[number].at - start for number in shown}
    draw = partial(_draw, title=title, runs=shown, began=began, found=found)
    return Picture("\n".join([title, *lines]), draw)


def _requests(events: Sequence[trace.Event]) -> dict[trace.Invoked, str]:
    """The runs that were invoked directly about something with an id, and that made a call."""
    callers = {event.run for event in events if isinstance(event, trace.Called)}
    ends = (e for e in events if isinstance(e, trace.Finished) and e.mode == "sync")
    labels = {
        end.run: label_of(end.payload)
        for end in ends
        if end.run in callers and isinstance(asked := parsed(end.payload), dict) and "id" in asked
    }
    return {e: labels[e.run] for e in events if isinstance(e, trace.Invoked) and e.run in labels}


def _title(events: Sequence[trace.Event], runs: dict[int, trace.Invoked], subject: str) -> str:
    calls = [e for e in events if isinstance(e, trace.Called) and e.run in runs]
    outside = [call for call in calls if call.service != "dynamodb"]
    reached = Counter(call.target or call.operation for call in outside if not call.error)
    if reached:
        did = f"called {listing(f'{name} {times(number)}' for name, number in reached.items())}"
    elif outside:
        did = f"failed to call {listing(dict.fromkeys(c.target or c.operation for c in outside))}"
    else:
        did = "called only the table" if calls else "called nothing"
    return f"For {subject}, {count(len(runs), 'run')} {did}"


def _step(event: trace.Event, reported: set[int]) -> _Step | None:
    match event:
        case trace.Called():
            text = f"call {event.target}"
            if event.operation != "Invoke":
                text = f"{'conditional ' * event.conditional}{event.operation}"
                text += "" if event.service == "dynamodb" else f" {event.target}".rstrip()
            if event.error:
                refused = event.error.startswith(_REFUSALS)
                text += ": refused" if refused else ": failed"
            elif event.found is not None:
                text += ": found" if event.found else ": nothing there"
            text += ", answer lost" * event.answer_lost
            troubled = event.error or event.answer_lost
            return _Step(event.at, event.run, text, "trouble" if troubled else "call")
        case trace.Finished(outcome="success") if event.run not in reported:
            return _Step(event.at, event.run, "returns", "good end")
        case trace.Finished():
            ends = {"": "lists a failure", "Runtime.ExitError": "killed"}
            text = ends.get(event.error_type, f"raises {event.error_type}")
            text = "times out" if event.outcome == "timeout" else text
            return _Step(event.at, event.run, text, "bad end")
    return None


def _draw(
    figure: "Figure", title: str, runs: dict[int, str], began: dict[int, float], found: list[_Step]
) -> None:
    left = 0.25 + max([0.6, *(lettering.width(f"{step.at:,.2f} s") for step in found)])
    column = min(_COLUMN, (style.WIDTH - left - 0.1) / len(runs))
    width = max(7.0, left + column * len(runs) + 0.1)
    lines = style.title_lines(title, width)
    top = 0.55 + style.TITLE_LINE * len(lines)
    height = top + _STEP * len(found) + 0.1
    figure.set_size_inches(width, height)
    style.write_title(figure, lines)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    middle: dict[str, Any] = {"ha": "center", "va": "center"}
    across = {run: left + column * (place + 0.5) for place, run in enumerate(runs)}
    down = [top + _STEP * (place + 0.5) for place in range(len(found))]
    for run, heading in runs.items():
        heading, size = lettering.fitted(heading, column - 0.15, bold=True)
        axes.text(across[run], top - 0.16, heading, weight="bold", size=size, **middle)
        own = [y for y, step in zip(down, found, strict=True) if step.run == run]
        # Solid only from the run's start, so that a retry does not look like a race.
        start = top + _STEP * sum(step.at <= began[run] and step.run != run for step in found)
        start = min([start, *own])
        axes.vlines(across[run], top, start, color=style.FAINT, linewidth=1)
        axes.vlines(across[run], start, max(own, default=start), color=style.GREY, linewidth=1.4)
    for y, step in zip(down, found, strict=True):
        sign, fill, outline = _LOOKS[step.look]
        box = {"boxstyle": "round,pad=0.3", "facecolor": fill, "edgecolor": outline}
        text, size = lettering.phrase(sign + step.text, column - 0.15, 9)
        axes.text(across[step.run], y, text, bbox=box, size=size, linespacing=1, **middle)
        axes.text(left - 0.1, y, f"{step.at:,.2f} s", ha="right", va="center", color="#555555")
