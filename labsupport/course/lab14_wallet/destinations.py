"""No asynchronous function loses an event in silence."""

import json

from ...blueprint import Blueprint
from ...blueprint.kinds.queue import Queue
from ...cloud import trace
from ...cloud.iam import accounts
from ...cloud.runtime.arns import name_of, parse, unqualified
from ...cloud.runtime.causes import NetRefused
from ...grading import Drill, Evidence, MistakeError
from ...grading.requirement import Part
from ...plots.diagrams.blame import Hop
from ...plots.diagrams.graph import Graph
from ...wording import listing
from . import hops, inherited, roles
from .scene import STATEMENTS, WELCOME, WalletRequirement


def _is_begun(built: Blueprint) -> bool:
    return bool(built.alarms) or any(
        function.async_settings or function.dead_letter_queue for function in built.functions
    )


def _boxes(built: Blueprint, graph: Graph) -> set[str]:
    functions = {unqualified(arn) for arn in roles.asynchronous_functions(built)}
    nets = {edge.target for edge in graph.edges if edge.source in functions and edge.on_failure}
    queues = (*roles.dead_letter_queues(built), *roles.working_queues(built))
    alarms = graph.downstream(alarm.arn for alarm in built.alarms)
    return functions | nets | alarms | {queue.arn for queue in queues}


PART = Part("operations", _is_begun, "build it. There is no alarm yet, and no destination.", _boxes)


class Destinations(WalletRequirement):
    id = "wallet-async"
    title = "No event lost in silence"
    part = PART
    needs = (("function", WELCOME), ("function", STATEMENTS))
    sent = "an event to each function that a service pushes to, while it was unable to run."
    expected = "Lambda's record of each one kept, in a bucket or for 7 days in a queue."
    hints = (
        "Topics, buckets and rules invoke asynchronously, and a mapping does not. "
        "`lab.diagram()` shows who invokes what.",
        "A function's DLQ keeps the bare event. An on-failure destination keeps the record.",
        "Let each function's role send to the queue, and then call "
        "`put_function_event_invoke_config` with a `DestinationConfig`.",
    )

    def drill(self, drill: Drill) -> dict[str, str]:
        """One at a time, since one function may be another's destination."""
        drill.say("a failure of each asynchronous function")
        events = {}
        for number, arn in enumerate(roles.asynchronous_functions(drill.blueprint), 101):
            function = drill.blueprint.function(unqualified(arn))
            assert function is not None
            lambda_ = accounts.client(drill.cloud, "lambda", function.account, function.region)
            named, events[arn] = {"FunctionName": function.arn}, f"event-{number}"
            lambda_.put_function_concurrency(**named, ReservedConcurrentExecutions=0)
            payload = json.dumps({"id": events[arn]})
            lambda_.invoke(FunctionName=arn, InvocationType="Event", Payload=payload)
            drill.wait(10)
            if (reserved := function.reserved_concurrency) is None:
                lambda_.delete_function_concurrency(**named)
            else:
                lambda_.put_function_concurrency(**named, ReservedConcurrentExecutions=reserved)
        return events

    def judge(self, seen: Evidence) -> str:
        inherited.require_functions_triggered(seen.blueprint)
        lost = [arn for arn, name in seen.plan.items() if not _is_kept(seen, name)]
        if lost:
            mistake = _why_lost(seen, lost[0], seen.plan[lost[0]])
            if lost[1:]:
                others = listing(map(name_of, lost[1:]), last="or")
                mistake.also = f"no record was kept for {others} either."
            raise mistake
        for arn, name in seen.plan.items():
            if holders := _holders(seen, name):
                best = max(holders, key=lambda queue: queue.retention)
                hops.require_kept_a_week(seen, best.arn, f"a failure of {name_of(arn)}")
        return f"the failure of every asynchronous function ({len(seen.plan)} in all) was kept."


def _holders(seen: Evidence, name: str) -> list[Queue]:
    records = (s for s in seen.of(trace.Sent) if name in s.body and "requestContext" in s.body)
    return list(filter(None, (seen.blueprint.queue(record.where) for record in records)))


def _is_kept(seen: Evidence, name: str) -> bool:
    paths = hops.paths_of(seen, name)
    filed = any(parse(m.to).service == "s3" for p in paths for m in p.of(trace.DeadLettered))
    runs = {run.run for path in paths for run in path.attempts}
    puts = (call for call in seen.of(trace.Called) if call.operation == "PutObject")
    return filed or bool(_holders(seen, name)) or any(c.run in runs and not c.error for c in puts)


def _why_lost(seen: Evidence, arn: str, name: str) -> MistakeError:
    function, path = seen.blueprint.function(unqualified(arn)), hops.paths_of(seen, name)[0]
    assert function is not None
    headline = f"Lambda gave up on an event for {name_of(arn)}, and its record was not kept."
    qualifier = arn[len(function.arn) + 1 :] or "$LATEST"
    routes = function.async_settings.get(qualifier, {}).get("DestinationConfig", {})
    if destination := routes.get("OnFailure", {}).get("Destination"):
        hop = Hop(arn, destination)
        if any(move.to == destination for move in path.of(trace.DeadLettered)):
            saw = f"it went to {name_of(destination)}, and from there to no queue or bucket."
            return MistakeError("not-kept", headline, saw, hop=hop)
        refusals = (event.because.find(NetRefused) for event in path.of(trace.Dropped))
        cause = next((refusal.cause.clause for refusal in refusals if refusal), "it was refused")
        saw = f"it could not be sent to {name_of(destination)}: {cause}."
        return MistakeError("destination-failed", headline, saw, hop=hop)
    diagnosis, saw = "no-destination", f"{name_of(arn)} has no on-failure destination."
    if function.destinations():
        diagnosis, saw = "other-qualifier", f"{saw} Each version and alias has settings of its own."
    elif function.dead_letter_queue:
        diagnosis, saw = "function-dlq", f"{saw} Its DLQ gets the event alone, with no response."
    elif function.destinations("OnSuccess"):
        diagnosis, saw = "on-success", f"{saw} The one that it has is for OnSuccess."
    hop = Hop(arn, lacks="a destination", on_failure=True)
    return MistakeError(diagnosis, headline, saw, hop=hop)
