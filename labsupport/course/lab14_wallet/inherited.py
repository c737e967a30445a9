"""What the earlier team left must go on working. Cutting it off is no way to stop its failures."""

from ...blueprint import Blueprint
from ...cloud.runtime.arns import name_of, unqualified
from ...cloud.runtime.cause import NO_CAUSE, Cause
from ...cloud.services.lambda_.causes import SwitchedOff
from ...grading import MistakeError
from ...plots.diagrams.blame import Hop
from . import roles
from .scene import REFUNDS, STATEMENTS, WELCOME

_ADVICE = "Leave it as the earlier team did. Staging the wallet again brings it back."


def require_functions_triggered(built: Blueprint) -> None:
    triggered = {name_of(unqualified(arn)) for arn in roles.asynchronous_functions(built)}
    for function in (f for f in built.functions if f.name in (WELCOME, STATEMENTS)):
        because: Cause = NO_CAUSE
        if function.name not in triggered:
            fault = "it has lost its subscription or its bucket's rule"
        elif not function.permissions:
            fault = "it has lost the permission that lets its trigger in"
        elif function.reserved_concurrency == 0:
            fault, because = "its reserved concurrency is 0", SwitchedOff(function.arn)
        else:
            continue
        headline, hop = f"{function.name} can no longer run.", Hop(function.arn)
        raise MistakeError("no-trigger", headline, f"{fault}. {_ADVICE}", hop=hop, because=because)


def require_refunds_wired(built: Blueprint) -> None:
    queue = built.queue(REFUNDS)
    assert queue is not None  # the requirement needs it
    if not queue.dead_letter_queue:
        fault = "it has no redrive policy"
    elif not any(mapping.enabled for mapping in built.mappings_from(REFUNDS)):
        fault = "its mapping is gone or disabled"
    else:
        return
    headline = f"{REFUNDS} has lost its wiring."
    raise MistakeError("nothing-to-watch", headline, f"{fault}. {_ADVICE}", hop=Hop(queue.arn))
