"""Where in a design some work came to harm, as far as its paths show."""

from ...blueprint.hop import Hop
from ...blueprint.kinds.queue import Queue
from ...cloud import trace
from ...cloud.runtime.arns import parse
from ...cloud.runtime.journeys import Journey
from ...cloud.services.lambda_ import TakenIn
from ..findings import Finding
from ..stories import Story


def where_it_broke(story: Story, harm: Finding) -> Hop | None:
    paths, effect = story.paths(harm.work.id), harm.effect
    meant = [path for path in paths if effect is None or effect.hangs_on(path)] or paths
    for path in meant:
        if (copy := failed_copy(path)) and copy.to:
            source = pusher_of(copy)
            return Hop(source, lacks="a target") if source == copy.to else Hop(source, copy.to)
    if not meant:
        attempts = story.attempts_at(harm.work.id)
        return Hop(attempts[-1].function) if attempts else None
    path = max(meant, key=lambda path: len(path.hops))
    if isinstance(path.ending, trace.NotMatched):
        return Hop(path.ending.where)
    if path.attempts:
        return Hop(path.attempts[-1].function)
    last = path.hops[-1]
    return Hop(pusher_of(last), last.to)


def where_it_is_set(setting: str, queue: Queue, function: str) -> Hop:
    """The box or the arrow that has a setting of a queue, of its mapping or of its function."""
    match setting:
        case "maxReceiveCount" | "RedrivePolicy":
            return Hop(queue.arn, queue.dead_letter_queue)
        case "BatchSize" | "FunctionResponseTypes" | "MaximumBatchingWindowInSeconds":
            return Hop(queue.arn, function)
        case "Timeout" | "ReservedConcurrentExecutions":
            return Hop(function)
    return Hop(queue.arn)


def pusher_of(copy: trace.Sent) -> str:
    """The box that a subscription's, a rule's or a bucket's copy comes from."""
    if isinstance(copy, TakenIn):
        return copy.stream
    is_subscription = copy.to and parse(copy.where).service == "sns"
    return copy.where.rpartition(":")[0] if is_subscription else copy.where


def failed_copy(path: Journey) -> trace.Sent | None:
    """The copy that was never delivered, if that is how the path ended."""
    ending = path.ending
    if isinstance(ending, trace.Dropped | trace.DeadLettered):
        return next((hop for hop in path.hops if hop.message == ending.message and hop.to), None)
    return None
