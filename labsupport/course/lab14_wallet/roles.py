"""What each queue and function of a wallet is for, read from how it is wired and not its name."""

from ...blueprint import Blueprint
from ...blueprint.kinds.function import Function
from ...blueprint.kinds.queue import Queue
from ...cloud.runtime.arns import unqualified
from ...staging import OUTSIDE_TAG


def own_functions(built: Blueprint) -> list[Function]:
    return [function for function in built.functions if OUTSIDE_TAG not in function.tags]


def dead_letter_queues(built: Blueprint) -> list[Queue]:
    """Those that failures are sent to, also by way of a topic."""
    nets = {queue.dead_letter_queue for queue in built.queues}
    nets |= {subscription.dead_letter_queue for subscription in built.subscriptions}
    nets |= {target.dead_letter_queue for rule in built.rules for target in rule.targets}
    for function in built.functions:
        nets |= {function.dead_letter_queue, *function.destinations()}
    nets |= {s.endpoint for s in built.subscriptions if s.topic in nets}
    return [queue for queue in built.queues if queue.arn in nets]


def working_queues(built: Blueprint) -> list[Queue]:
    """Those that are fed or polled, and are no DLQ."""
    used, nets = _pushed_to(built) | {m.queue for m in built.mappings}, dead_letter_queues(built)
    return [queue for queue in built.queues if queue.arn in used and queue not in nets]


def asynchronous_functions(built: Blueprint) -> list[str]:
    """The ARNs that services push to, each with the version or alias that they name."""
    own = {function.arn for function in own_functions(built)}
    return sorted(arn for arn in _pushed_to(built) if unqualified(arn) in own)


def _pushed_to(built: Blueprint) -> set[str]:
    arns = {subscription.endpoint for subscription in built.subscriptions}
    arns |= {target.arn for rule in built.rules for target in rule.targets}
    arns |= {rule.destination for bucket in built.bucket_settings for rule in bucket.rules}
    for function in built.functions:
        arns.update(function.destinations(), function.destinations("OnSuccess"))
    return arns
