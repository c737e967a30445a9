"""Where one path of a message broke, and why."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...cloud import trace
from ...cloud.runtime.arns import name_of, parse, unqualified
from ...cloud.runtime.causes import NetRefused, why_given_up
from ...cloud.runtime.journeys import Journey
from ...cloud.services.sqs.causes import NoDeduplicationId
from ...grading import Evidence, MistakeError
from ...plots.diagrams.blame import Hop
from ...wording import duration
from ..shared import routing

WEEK = 7 * 86_400


@contextmanager
def at(hop: Hop) -> Iterator[None]:
    """For the diagnoses that other labs share, which know nothing of a diagram."""
    try:
        yield
    except MistakeError as mistake:
        mistake.hop = mistake.hop or hop
        raise


def paths_of(seen: Evidence, name: str) -> list[Journey]:
    """By what is in the body, since a learner may wrap a message in anything."""
    return [journey for journey in seen.journeys if name in journey.sent.body]


def pusher_of(copy: trace.Sent) -> str:
    """The box that a subscription's, a rule's or a bucket's copy comes from."""
    return copy.where.rpartition(":")[0] if parse(copy.where).service == "sns" else copy.where


def failed_copy(path: Journey) -> trace.Sent | None:
    """The copy that was never delivered, if that is how the path ended."""
    ending = path.ending
    if isinstance(ending, trace.Dropped | trace.DeadLettered):
        return next((hop for hop in path.hops if hop.message == ending.message and hop.to), None)
    return None


def why_stopped(seen: Evidence, path: Journey, headline: str) -> MistakeError | None:
    """None if nothing failed along it."""
    ending, last = path.ending, path.hops[-1]
    if isinstance(ending, trace.NotMatched):
        saw = f"the rule {name_of(ending.where)} did not fire: {ending.reason}."
        return MistakeError("pattern", headline, saw, hop=Hop(ending.where))
    if copy := failed_copy(path):
        return _why_undelivered(seen, path, copy, headline)
    if isinstance(ending, trace.Deduplicated):
        saw = (
            f"{name_of(ending.where)} dropped it as a repeat: within five minutes, another message "
            "had the same deduplication id, or the same body."
        )
        return MistakeError("taken-for-a-repeat", headline, saw, hop=Hop(ending.where))
    if failures := [run for run in path.attempts if run.outcome != "success"]:
        return why_failing(seen, failures[-1], headline)
    if path.attempts:
        return None
    if throttles := path.of(trace.Throttled):
        saw = f"{name_of(throttles[0].function)} was throttled: {throttles[0].reason}."
        return MistakeError("throttled", headline, saw, hop=Hop(throttles[0].function))
    if isinstance(ending, trace.Dropped):
        saw = f"it got as far as {name_of(ending.where)}, and {ending.reason}."
        return MistakeError("dead-end", headline, saw, hop=Hop(ending.where))
    if parse(last.where).service == "sqs":
        return _why_waiting(seen, last.where, headline)
    return None


def why_failing(seen: Evidence, run: trace.Finished, headline: str) -> MistakeError:
    name, hop = name_of(run.function), Hop(run.function)
    if run.outcome == "timeout":
        saw = f"{name} was stopped part-way ({run.error_message})."
        return MistakeError("times-out", headline, saw, hop=hop)
    last_call = [call.at for call in seen.of(trace.Called) if call.run == run.run][-1:]
    own = (d for d in seen.of(trace.Denied) if d.at in last_call)
    if denials := [denial for denial in own if denial.principal.endswith(f"/{name}")]:
        hop = Hop(run.function, denials[0].resource)
        return MistakeError("denied", headline, f"{denials[0].explanation}.", hop=hop)
    saw = f"{name} raised {run.error_type}: {run.error_message.rstrip('.')}."
    return MistakeError("raises", headline, saw, hop=hop)


def why_not_kept(path: Journey, net: str, headline: str) -> MistakeError:
    """Of a copy that was refused and dropped. `net` is "subscription" or "target"."""
    copy, ending = failed_copy(path), path.ending
    assert copy is not None
    assert isinstance(ending, trace.Dropped)
    source, target = pusher_of(copy), name_of(copy.to or "")
    if refusal := ending.because.find(NetRefused):
        saw = f"the {net} DLQ for {target} failed too: {refusal.cause.clause}."
        hop = Hop(source, lacks="a way into its DLQ", note=f"for {target}", on_failure=True)
        return MistakeError(f"{net}-dlq-failed", headline, saw, hop=hop)
    saw = (
        f"the {net} that leads from {name_of(source)} to {target} has no DLQ. A refusal is never "
        f"retried, and no net behind {target} can catch what did not get in."
    )
    hop = Hop(source, lacks=f"a {net} DLQ", note=f"for {target}", on_failure=True)
    return MistakeError(f"no-{net}-dlq", headline, saw, hop=hop)


def require_kept_a_week(seen: Evidence, holder: str, what: str) -> None:
    queue = seen.blueprint.queue(holder)
    if queue and queue.retention < WEEK:
        raise MistakeError(
            "short-retention",
            f"{what} was set aside, and would be deleted within {duration(queue.retention)}.",
            f"that is the retention period of {queue.name}, and the brief asks for 7 days.",
            hop=Hop(queue.arn),
        )


def _why_undelivered(
    seen: Evidence, path: Journey, copy: trace.Sent, headline: str
) -> MistakeError:
    assert isinstance(path.ending, trace.Dropped | trace.DeadLettered)
    source, target = pusher_of(copy), copy.to or ""
    if source == target:
        hop = Hop(source, lacks="a target")
        return MistakeError("no-target", headline, f"{path.ending.reason}.", hop=hop)
    hop, queue = Hop(source, target), seen.blueprint.queue(target)
    if queue and parse(source).service == "sns":
        mistake = routing.why_undelivered(queue, path, headline)
        saw = f"on the way to {queue.name}: {mistake.saw}"
        return MistakeError(mistake.diagnosis, headline, saw, hop=hop)
    cause = why_given_up(path.ending.because)
    saw = f"on the way from {name_of(source)} to {name_of(target)}, {cause.clause}."
    if cause.find(NoDeduplicationId):
        saw += " EventBridge sends no deduplication id."
        return MistakeError("no-deduplication", headline, saw, hop=hop)
    return MistakeError("not-delivered", headline, saw, hop=hop)


def _why_waiting(seen: Evidence, queue: str, headline: str) -> MistakeError:
    name = name_of(queue)
    mappings = [mapping for mapping in seen.blueprint.mappings if mapping.queue == queue]
    if not mappings:
        saw = f"it is waiting in {name}, which has no event source mapping."
        return MistakeError("no-mapping", headline, saw, hop=Hop(queue, lacks="a consumer"))
    hop = Hop(queue, unqualified(mappings[0].function))
    if not any(mapping.enabled for mapping in mappings):
        saw = f"it is waiting in {name}, whose mapping is disabled."
        return MistakeError("mapping-disabled", headline, saw, hop=hop)
    if not any(seen.blueprint.function(unqualified(mapping.function)) for mapping in mappings):
        saw = f"it is waiting in {name}, whose mapping names a function that no longer exists."
        return MistakeError("no-function", headline, saw, hop=hop)
    if denials := [denial for denial in seen.of(trace.Denied) if denial.resource == queue]:
        return MistakeError("cannot-poll", headline, f"{denials[0].explanation}.", hop=hop)
    saw = f"it was still waiting in {name}: for a delay, a batching window, or its group's head."
    return MistakeError("still-waiting", headline, saw, hop=hop)
