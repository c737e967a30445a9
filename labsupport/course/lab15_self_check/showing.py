"""A question's evidence, for the learner: its scenario run, or the page that it rests on."""

from dataclasses import dataclass
from functools import cache

from ... import plots
from ...cloud.trace import Sent
from ...display import Markdown
from ...grading.worker import WORKER
from ...plots.retries.timeline import shows_waiting
from .item import Citation, Item, Outcome, Refusal
from .proof import ONLY_RUN, Run, outcomes, run_all, scenario_of


@dataclass(frozen=True, repr=False)
class Showing:
    words: Markdown
    picture: plots.Picture | None = None

    def __repr__(self) -> str:
        return "\n\n".join(part.text for part in (self.words, self.picture) if part)

    def _ipython_display_(self) -> None:
        from IPython.display import display

        display(*filter(None, (self.words, self.picture)))


def show(item: Item) -> Showing:
    if isinstance(item.basis, Citation):
        page = f"[{item.basis.title}]({item.basis.url})"
        return Showing(Markdown(f"This question has no scenario to run. It rests on {page}."))
    return present(item, _runs(item.id))


def present(item: Item, runs: dict[str, Run]) -> Showing:
    measure, found = scenario_of(item).measure, outcomes(item, runs)
    label = measure.label
    if ONLY_RUN in runs:
        words = f"The scenario ran in a cloud of its own. {label}: **{_told(found[ONLY_RUN])}**."
    else:
        rows = [f"| ({k}) | {item.claims[k].text} | {_told(found[k])} |" for k in runs]
        head = ["Each option ran in a cloud of its own.", "", f"| | Option | {label} |"]
        words = "\n".join([*head, "|:--|:--|:--|", *rows])
    traces = {
        f"({name})" if name else item.id: run.trace
        for name, run in runs.items()
        if not run.refusal and any(isinstance(event, Sent) for event in run.trace)
    }
    now = max(run.now for run in runs.values())
    if not traces or measure.rows == ():
        return Showing(Markdown(words))
    picture = plots.timelines(traces, now=now, only=measure.rows)
    if any(shows_waiting(events, now, measure.rows) for events in traces.values()):
        words += (
            "\n\nA message that is *still waiting* has arrived, and nothing has finished with it."
        )
    return Showing(Markdown(words), picture)


@cache
def _runs(item_id: str) -> dict[str, Run]:
    return WORKER.call(run_all, item_id)


def _told(outcome: Outcome) -> str:
    return f"Refused: `{outcome.says}`" if isinstance(outcome, Refusal) else str(outcome)
