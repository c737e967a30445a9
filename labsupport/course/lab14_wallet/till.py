"""Making payments at a wallet, and reading from the trace what became of each."""

import itertools
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from ...blueprint.kinds.queue import Queue
from ...cloud import trace
from ...cloud.runtime.arns import name_of, parse, unqualified
from ...cloud.runtime.journeys import Journey
from ...grading import Drill, Evidence, MistakeError
from ...plots.diagrams.blame import Hop
from ...wording import count, duration, times
from ..shared import diagnoses
from . import hops
from .scene import PARTNERS, Partner

ANNOUNCER = "announce-payment"
PROMPT_SECONDS = 60


@dataclass(frozen=True)
class Payment:
    id: str
    account: str
    amount: int
    at: float


class Till:
    def __init__(self, drill: Drill) -> None:
        self._drill = drill
        self._numbers = itertools.count(101)  # so that no id is the start of another
        self._amount = drill.random.randint(100, 9_000)
        for partner in PARTNERS:
            partner.system.deploy(drill)

    def ids(self, how_many: int) -> list[str]:
        return [f"pay-{number}" for number in itertools.islice(self._numbers, how_many)]

    def pay(self, account: str, name: str | None = None) -> Payment:
        """All have the same amount, so that only its id tells one from another."""
        name = name or self.ids(1)[0]
        event = json.dumps({"id": name, "account": account, "amount": self._amount})
        at = self._drill.cloud.clock.now
        with suppress(self._drill.lambda_.exceptions.TooManyRequestsException):
            self._drill.lambda_.invoke(FunctionName=ANNOUNCER, Payload=event)
        return Payment(name, account, self._amount, at)

    def trouble(self, partner: Partner, failing_for: Mapping[str, float]) -> None:
        partner.system.deploy(self._drill, failing_for=failing_for)


@dataclass(frozen=True)
class Branch:
    """The last steps of the way to a partner."""

    function: str
    queue: str | None


def branch_to(partner: Partner, events: Sequence[trace.Event]) -> Branch | None:
    calls = (e for e in events if isinstance(e, trace.Called) and e.target == partner.system.name)
    if (call := next(calls, None)) is None:
        return None
    held = next(e.messages for e in events if isinstance(e, trace.Invoked) and e.run == call.run)
    places = (e.where for e in events if isinstance(e, trace.Sent) and e.message in held)
    return Branch(call.function, next((p for p in places if parse(p).service == "sqs"), None))


def branch_of(seen: Evidence, partner: Partner) -> Branch:
    """Once a payment is known to have reached it."""
    branch = branch_to(partner, seen.trace)
    assert branch is not None
    return branch


def taken_at(seen: Evidence, partner: Partner, payment: Payment) -> list[float]:
    return [item.at for item in partner.system.accepted(seen) if item.id == payment.id]


def path_along(seen: Evidence, branch: Branch, payment: Payment) -> Journey | None:
    def is_own(path: Journey) -> bool:
        ends = {unqualified(end) for hop in path.hops for end in (hop.where, hop.to) if end}
        return (branch.queue or branch.function) in ends

    return next(filter(is_own, hops.paths_of(seen, payment.id)), None)


def announcement_of(seen: Evidence, payment: Payment) -> trace.Finished:
    """Raises unless the app's call succeeded."""
    headline = f"the app could not announce {payment.id}."
    runs = [run for run in seen.runs(ANNOUNCER) if payment.id in run.payload]
    if not runs:
        function = seen.blueprint.function(ANNOUNCER)
        saw = f"{ANNOUNCER} was throttled. Look at its reserved concurrency."
        raise MistakeError("throttled", headline, saw, hop=Hop(function.arn if function else None))
    if failed := [run for run in runs if run.outcome != "success"]:
        raise hops.why_failing(seen, failed[0], headline)
    return runs[0]


def require_taken(seen: Evidence, partner: Partner, payment: Payment, when: str = "") -> None:
    """It reached the partner whole, and once."""
    announcement_of(seen, payment)
    if not taken_at(seen, partner, payment):
        headline = f"{when}{payment.id} never reached {partner.noun}."
        raise why_untaken(seen, partner, payment, headline)
    require_once(seen, partner, payment, when)


def require_prompt(seen: Evidence, partner: Partner, payment: Payment, when: str = "") -> None:
    require_taken(seen, partner, payment, when)
    moments = taken_at(seen, partner, payment)
    branch = branch_of(seen, partner)
    if (delay := moments[0] - payment.at) > PROMPT_SECONDS:
        raise MistakeError(
            "late",
            f"{when}{payment.id} took {duration(delay)} to reach {partner.noun}.",
            f"it was held up before {name_of(branch.function)} passed it on: by a delay, a "
            "batching window, or something else's failure.",
            hop=Hop(branch.queue, branch.function),
        )


def require_once(seen: Evidence, partner: Partner, payment: Payment, when: str = "") -> None:
    """Of a payment that did reach the partner."""
    taken = [item for item in partner.system.accepted(seen) if item.id == payment.id]
    branch = branch_of(seen, partner)
    if taken[0].number != payment.amount:
        raise MistakeError(
            "changed",
            f"{payment.id} reached {partner.noun} with the amount {taken[0].number:,}.",
            f"the app announced {payment.amount:,}.",
            hop=Hop(branch.function),
        )
    if len(taken) > 1:
        headline = f"{when}{payment.id} reached {partner.noun} {times(len(taken))}."
        raise _why_repeated(seen, branch, payment, headline)


def require_response_understood(seen: Evidence, branch: Branch) -> None:
    try:
        diagnoses.require_response_understood(seen)
    except MistakeError as mistake:
        mistake.headline = f"at {name_of(branch.function)}, {mistake.headline}"
        mistake.hop = Hop(branch.queue, branch.function)
        raise


def why_untaken(seen: Evidence, partner: Partner, payment: Payment, headline: str) -> MistakeError:
    paths, announced = hops.paths_of(seen, payment.id), announcement_of(seen, payment)
    if not paths:
        saw = f"{ANNOUNCER} returned without publishing it."
        hop = Hop(announced.function, lacks="a publish")
        return MistakeError("not-published", headline, saw, hop=hop)
    # Of a payment that was announced twice, the repeat is rightly dropped.
    paths = [path for path in paths if not isinstance(path.ending, trace.Deduplicated)] or paths
    branch = branch_to(partner, seen.trace)
    own = branch and path_along(seen, branch, payment)
    for path in [own] if own else _unclaimed(seen, partner, paths):
        if mistake := hops.why_stopped(seen, path, headline):
            return mistake
        if path.attempts:
            return _why_passed_over(seen, partner, path, headline)
    saw = (
        f"none of the ways out of {name_of(paths[0].sent.where)} ends in partners.{partner.call}. "
        "Each partner needs a subscription."
    )
    hop = Hop(paths[0].sent.where, lacks=f"a way to {partner.word}")
    return MistakeError("no-branch", headline, saw, hop=hop)


def why_given_up(seen: Evidence, partner: Partner, payment: Payment, headline: str) -> MistakeError:
    """Of a payment that would have succeeded in the end."""
    branch = branch_of(seen, partner)
    path, queue = path_along(seen, branch, payment), seen.blueprint.queue(branch.queue or "")
    if not (path and path.attempts) or path.fate == "done":
        return why_untaken(seen, partner, payment, headline)
    if path.attempts[-1].outcome == "timeout":
        return hops.why_failing(seen, path.attempts[-1], headline)
    if queue is None:
        saw = (
            f"no queue stands before {name_of(branch.function)}, and Lambda gives up on an event "
            "within three minutes."
        )
        return MistakeError("no-queue", headline, saw, hop=Hop(branch.function))
    if path.fate == "expired":
        saw = f"{queue.name} keeps a message for only {duration(queue.retention)}."
        return MistakeError("expired", headline, saw, hop=Hop(queue.arn))
    if path.fate == "waiting":
        saw = f"{queue.name} hides it for {duration(queue.visibility)} after each failure."
        return MistakeError("retries-too-slow", headline, saw, hop=Hop(queue.arn))
    saw = f"{patience_of(queue)} ran out before the trouble did, and it was dead-lettered."
    return MistakeError(
        "gives-up-too-soon", headline, saw, hop=Hop(queue.arn, queue.dead_letter_queue)
    )


def patience_of(queue: Queue) -> str:
    receives = count(queue.max_receive_count or 0, "receive")
    return f"in {queue.name}, {receives}, {duration(queue.visibility)} apart,"


def _unclaimed(seen: Evidence, partner: Partner, paths: list[Journey]) -> list[Journey]:
    """The paths that may have been meant for it. Names are only a guide to whose each is."""
    others = [other for other in PARTNERS if other != partner]
    branches = filter(None, (branch_to(other, seen.trace) for other in others))
    claimed = {branch.queue or branch.function for branch in branches}

    def places(path: Journey) -> list[str]:
        return [end for hop in path.hops[1:] for end in (hop.where, hop.to) if end]

    def names(path: Journey, whom: Partner) -> bool:
        return any(whom.word in name_of(place).lower() for place in places(path))

    free = [path for path in paths if claimed.isdisjoint(places(path))]
    named = [path for path in free if names(path, partner)]
    return named or [path for path in free if not any(names(path, other) for other in others)]


def _why_passed_over(
    seen: Evidence, partner: Partner, path: Journey, headline: str
) -> MistakeError:
    """No run that held it raised."""
    run = path.attempts[-1]
    name, hop = name_of(run.function), Hop(run.function)
    calls = [call for call in seen.of(trace.Called) if call.run == run.run]
    if path.fate == "done" and any(call.error for call in calls):
        saw = f"a call failed, and {name} neither raised nor listed the message as failed."
        return MistakeError("swallowed", headline, saw, hop=hop)
    if path.fate == "done":
        saw = f"{name} returned without passing it to partners.{partner.call}."
        return MistakeError("not-called", headline, saw, hop=hop)
    saw = f"{name} listed it as failed."
    subscriptions = [s for s in seen.blueprint.subscriptions if s.endpoint == path.hops[-1].where]
    if subscriptions and not calls:
        envelope = 'an envelope, with the payment as text under "Message"'
        form = "what was published" if subscriptions[0].raw else envelope
        saw = f"{name} listed it as failed before calling anybody. Each record's body is {form}."
    return MistakeError("listed-as-failed", headline, saw, hop=hop)


def _why_repeated(seen: Evidence, branch: Branch, payment: Payment, headline: str) -> MistakeError:
    name, hop = name_of(branch.function), Hop(branch.function)
    path = path_along(seen, branch, payment)
    if overlong := diagnoses.window_outlasts_visibility(seen, name_of(branch.queue or "")):
        hop = Hop(branch.queue, branch.function)
        return MistakeError("window-outlasts-visibility", headline, overlong, hop=hop)
    for run in path.attempts if path else ():
        if run.outcome == "timeout":
            return hops.why_failing(seen, run, headline)
        if run.outcome == "error":
            saw = (
                f"{name} passed it on, and then raised {run.error_type}. So the whole batch came "
                "back, finished work and all."
            )
            return MistakeError("raises-for-batch", headline, saw, hop=hop)
    if path and len(path.attempts) > 1:
        saw = f"{name} passed it on, and then listed it as failed, or outlasted its visibility."
        return MistakeError("listed-successes", headline, saw, hop=hop)
    sends = [e for e in seen.of(trace.Sent) if payment.id in e.body and not e.to and e.by]
    if sum(payment.id in run.payload for run in seen.runs(ANNOUNCER)) > 1 and sends:
        saw = (
            "the app announced it twice, and nothing dropped the repeat. That takes a FIFO topic, "
            "and a deduplication id that is the same both times."
        )
        return MistakeError("repeat-let-in", headline, saw, hop=Hop(sends[0].by, sends[0].where))
    saw = f"{name} made the call more than once, or more than one way leads to that partner."
    return MistakeError("repeated", headline, saw, hop=hop)
