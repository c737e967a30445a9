"""A story, step by step: each message's hops and each run's calls, in the order of the trace."""

from collections.abc import Iterator
from typing import NamedTuple

from ...cloud import trace
from ...cloud.runtime.arns import name_of, unqualified
from ...cloud.runtime.journeys import Journey, journeys
from ...cloud.services.apigateway.events import Answered
from ...cloud.shared.http_messages import header
from ...cloud.shared.stand_ins import HTTP, IDEMPOTENCY_KEY, HostCalled
from ...judge.findings import Outcome
from ...plots.stories.story import clock, say
from ...wording import count
from ..drilling.result import Place, Result
from .branches import events_that_matter

_FIRST, _LAST = 16, 8


class Step(NamedTuple):
    at: float
    """Seconds since the story began."""
    text: str
    resource: str | None = None
    line: int | None = None

    @property
    def time(self) -> str:
        return clock(self.at) if self.at >= 0 else "…"

    @property
    def place(self) -> str:
        return f"{self.resource}:{self.line}" if self.line else self.resource or ""


def steps_of(result: Result, outcome: Outcome) -> list[Step]:
    """A long story loses its middle, which is the same retry again and again."""
    steps = list(_steps(outcome, {place.name: place for place in result.places}))
    if (skipped := len(steps) - _FIRST - _LAST) > 2:
        steps[_FIRST:-_LAST] = [Step(-1, count(skipped, "more step"))]
    return steps


def _steps(outcome: Outcome, places: dict[str, Place]) -> Iterator[Step]:
    story, events = outcome.story, events_that_matter(outcome)
    paths = {id(event): path for path in journeys(events) for event in path.events}
    last: Step | None = None
    denials: set[str] = set()  # each is explained once
    for earlier, event in zip([None, *events], events, strict=False):
        path = paths.get(id(event))
        arn, text = _told(event, path, isinstance(earlier, HostCalled))
        if not text or text in denials:
            continue
        denials |= {text} if isinstance(event, trace.Denied) else set()
        if path and len(story.works) > 1 and isinstance(event, trace.MessageEvent):
            text = f"{story.owners.get(path.sent.message, path.label)}: {text}"
        place = places.get(name_of(unqualified(arn)).removeprefix("table/").removesuffix("/stream"))
        where = (place.id, place.line) if place else (None, None)
        step = Step(round(max(0, event.at - story.start), 3), text, *where)
        if step != last:
            yield (last := step)


def _told(event: trace.Event, path: Journey | None, heard: bool) -> tuple[str, str | None]:
    """Where it happened, and what. `heard` is whether a stand-in has just heard a request."""
    match event:
        case HostCalled(function=None, sender=""):  # SNS posts, and `say` tells of that
            return "", None
        case HostCalled():
            return event.function or event.sender, _asked(event)
        case trace.Called(service=service) if service == HTTP:
            return event.function, _befell(event, heard)
        case trace.Called(service="http", error="", answer_lost=False):
            return "", None  # the host's own account is fuller
        case trace.Called():
            return event.function, _called(event)
        case Answered():
            said = f"{event.method} {event.path} is answered {event.status}"
            return event.function or "", f"{said}: {event.reason}" if event.reason else said
        case trace.Denied():
            return event.resource, event.explanation
        case trace.Finished():
            return event.function, say(event, path or Journey(()))
        case trace.FunctionEvent() if path:
            return event.function, say(event, path)
        case trace.MessageEvent() if path:
            return event.where, say(event, path)
    return "", None


def _asked(call: HostCalled) -> str:
    request = call.request
    key = header(request.headers, IDEMPOTENCY_KEY)
    keyed = f", with the key {key}" if key else ""
    answer = "a repeat, so nothing is done" if call.is_repeat else call.status or "no answer"
    return f"{request.method} {call.host}{request.path}{keyed}: {answer}"


def _befell(call: trace.Called, was_heard: bool) -> str | None:
    if not was_heard:
        return f"{call.operation} {call.target} fails with {call.error}, and nothing is done"
    return "that answer never arrives" if call.answer_lost else None


def _called(call: trace.Called) -> str:
    text = f"{'conditional ' * call.conditional}{call.operation}"
    text += f" on {call.target}" if call.target else ""
    if call.answer_lost:
        return f"{text} is made, and its answer is lost"
    if call.error:
        return f"{text} fails with {call.error}"
    return text + {None: "", True: " finds the item", False: " finds nothing"}[call.found]
