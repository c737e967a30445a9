"""Why a change and its event came apart: in the writer, the stream's wiring, or the relay."""

import json
from collections.abc import Iterator
from typing import Any

from ...blueprint.hop import Hop
from ...cloud import trace
from ...cloud.runtime.arns import name_of, parse, unqualified
from ...cloud.runtime.causes import Down
from ...cloud.runtime.journeys import Journey, journeys
from ...wording import listing, times
from ..announcements import Announcement, Blocking, Unannounced, Unfounded, changes_of
from ..callers import calls_about
from ..effects import Reaching
from ..findings import Cause
from ..requests.exchanges import excerpt
from .case import Case
from .family import Family

_MOST_RUNS, _LONGEST_BODY = 3, 110

Run = tuple[trace.Finished, list[trace.Called]]


def _call(call: trace.Called) -> str:
    refused = call.error.startswith(("ConditionalCheck", "TransactionCanceled", "DuplicateItem"))
    ending = " (refused)" if refused else " (failed)" if call.error else ""
    if call.error.startswith("TransactionCanceled"):  # its message has a reason for each item
        ending = f" (refused: {call.because.clause})"
    return f"{call.operation}{f' on {call.target}' if call.target else ''}{ending}"


def _run(end: trace.Finished, calls: list[trace.Called]) -> str:
    made = ", then ".join(dict.fromkeys(map(_call, calls))) or "no call"
    if end.outcome == "success":
        return f"made {made}, and returned {excerpt(end.response)}"
    if end.error_type == "Runtime.ExitError":
        return f"made {made}, and was killed"
    ending = "timed out" if end.outcome == "timeout" else f"raised {end.error_type}"
    return f"made {made}, and {ending}"


def _runs(runs: list[Run]) -> str:
    first, *others = (_run(*run) for run in runs[:_MOST_RUNS])
    told = f"{name_of(runs[0][0].function)} {first}."
    return " ".join([told, *(f"Another run {other}." for other in others)])


def _record(record: dict[str, Any]) -> str:
    by = " by TTL" if "userIdentity" in record else ""
    images = [name for name in ("NewImage", "OldImage") if name in record["dynamodb"]]
    return f"{record['eventName']}{by} (with {listing(images) or 'no image'})"


def _records(records: list[dict[str, Any]]) -> str:
    return listing(dict.fromkeys(map(_record, records)))


def _published(bodies: list[str]) -> str:
    return listing((excerpt(body, _LONGEST_BODY) for body in dict.fromkeys(bodies)), most=3)


cause = Family(
    "announcing",
    {
        "writer": lambda runs, **_: _runs(runs),
        "writer-not-run": lambda function, **_: f"no call to {function} ran to its end.",
        "two-writes": lambda runs, **_: (
            f"{_runs(runs)} No queue tries it again, and no stream that a relay reads holds the "
            "event."
        ),
        "struck": lambda runs, **_: f"{_runs(runs)} No later run published the event.",
        "event-first": lambda runs, **_: f"{_runs(runs)} An event cannot be taken back.",
        "no-stream": lambda tables, **_: (
            f"{listing(tables)} {'have' if tables[1:] else 'has'} no stream that is enabled, so "
            "nothing hears of a change."
        ),
        "no-mapping": lambda stream, **_: (
            f"its record is in {stream}, and no enabled mapping reads that."
        ),
        "old-stream": lambda stream, **_: (
            f"its record is in {stream}, but your mapping reads an earlier stream of that table. "
            "A stream that is enabled again has a new ARN."
        ),
        "stream-gone": lambda stream, **_: (
            f"your mapping reads {stream}, which has been disabled, or deleted with its table."
        ),
        "no-such-table": lambda call, table, **_: (
            f"your {call} call names the table {table}, which does not exist."
        ),
        "cannot-read": lambda denial, **_: f"Lambda may not read the stream: {denial.explanation}.",
        "filtered-out": lambda record, because, **_: (
            f"the mapping passed over its {_record(record)}: {because.clause}."
        ),
        "given-up": lambda tries, because, **_: (
            f"the mapping tried its record {times(tries)}, and went on without it: "
            f"{because.clause}."
        ),
        "relay-fails": lambda records, run, **_: (
            f"given {_records(records)}, {run.because.clause}. Lambda goes no further in the "
            "stream until that batch succeeds."
        ),
        "always-listed": lambda function, records, **_: (
            f"{function} reported a failure each time that it was given {_records(records)}."
        ),
        "held-up": lambda run, **_: f"an earlier record blocks the stream: {run.because.clause}.",
        "not-yet-given": lambda stream, **_: (
            f"its record is in {stream}, and the mapping never gave it to the function."
        ),
        "list-ignored": lambda function, **_: (
            f"{function} listed a failure, but the mapping does not have ReportBatchItemFailures, "
            "so Lambda took the return for success and moved on."
        ),
        "swallowed": lambda function, call, returned, **_: (
            f"{function} returned {excerpt(returned)} after its {call} call had failed. So Lambda "
            "moved past the record, and will not bring it back."
        ),
        "retry-skipped": lambda runs, **_: (
            f"{_runs(runs)} Lambda then moved past the record, with the event unpublished."
        ),
        "not-published": lambda function, records, bodies, **_: (
            f"{function} was given {_records(records)}, and published "
            f"{f'only {_published(bodies)}' if bodies else 'nothing for it'}."
        ),
        "wrong-event": lambda function, body, **_: f"{function} published {_published([body])}.",
        "false-event": lambda function, records, body, **_: (
            f"{function} was given {_records(records)}, and published {_published([body])}."
        ),
    },
)


def suspects(case: Case) -> Iterator[Cause]:
    effect = next((e for e in case.effects if isinstance(e, Announcement)), None)
    is_past_the_topic = isinstance(case.harm.effect, Reaching) and case.harm.effect != effect
    if effect is None or is_past_the_topic:
        return
    changes, written = changes_of(case.story, case.work), _writers(case)
    match case.harm.breach:
        case Unfounded(sent, due):
            yield _why_unfounded(case, sent, due is not None, changes, written)
        case Blocking():
            yield from _of_failing(case, changes)
        case Unannounced():
            yield from _why_unannounced(case, effect, changes, written)
    yield from _of_failed_calls(case, written)
    if written:
        yield _of_writer(case, "writer", written)
    yield cause(case, "writer-not-run", function=case.story.entrance)


def _with_calls(case: Case, ends: list[trace.Finished]) -> list[Run]:
    calls = [event for event in case.story.events if isinstance(event, trace.Called)]
    return [(end, [call for call in calls if call.run == end.run]) for end in ends]


def _writers(case: Case) -> list[Run]:
    return _with_calls(case, calls_about(case.story, case.work))


def _of_writer(case: Case, code: str, runs: list[Run]) -> Cause:
    """A request is no message, so a timeline has no row for it."""
    picture = ".steps()" if any(calls for _, calls in runs) else None
    return cause(case, code, runs=runs, hop=Hop(runs[0][0].function), picture=picture)


def _given(changes: list[Journey]) -> list[dict[str, Any]]:
    return [json.loads(path.sent.body) for path in changes if path.attempts]


def _why_unfounded(
    case: Case, sent: trace.Sent, is_garbled: bool, changes: list[Journey], written: list[Run]
) -> Cause:
    about = {"function": name_of(sent.by or sent.where), "body": sent.body}
    if not is_garbled and any(end.function == sent.by for end, _ in written):
        return _of_writer(case, "event-first", written)
    if is_garbled or not _given(changes):
        return cause(case, "wrong-event", **about)
    return cause(case, "false-event", **about, records=_given(changes))


def _why_unannounced(
    case: Case, effect: Announcement, changes: list[Journey], written: list[Run]
) -> Iterator[Cause]:
    polled = {mapping.queue for mapping in case.built.mappings if mapping.enabled}
    read = [path for path in changes if path.sent.where in polled]
    struck = [a.ending for a in case.attempts if a.ending and any(s.fault for s in a.steps)]
    if not read or not any(path.attempts for path in read):
        yield from _of_failed_calls(case, written)
        if any(end in struck or any(map(_has_failed, calls)) for end, calls in written):
            yield _of_writer(case, "two-writes", written)
        if struck and not read:  # a function that looks in the table itself, on a schedule
            yield cause(case, "struck", runs=_with_calls(case, struck))
    if not read:
        yield from _of_wiring(case, changes, written, polled)
    yield from _of_failing(case, read)
    yield from _of_mapping(case, read)
    ends = list({end.run: end for path in read for end in path.attempts}.values())
    relayed, function = _with_calls(case, ends), name_of(unqualified(ends[-1].function))
    yield from _of_failed_calls(case, relayed)
    if any(one.reading == "ignored" for path in read for one in path.of(trace.ResponseRead)):
        yield cause(case, "list-ignored", function=function)
    for end, calls in relayed:
        if end is ends[-1] and calls and (failed := [c for c in calls if _has_failed(c)]):
            facts = {"call": failed[-1].operation, "returned": end.response}
            yield cause(case, "swallowed", function=function, **facts)
    if any(end.outcome != "success" for end in ends):
        yield cause(case, "retry-skipped", runs=relayed[-2:])
    bodies = [sent.body for sent in effect.messages(case.story, case.work)]
    yield cause(case, "not-published", function=function, records=_given(read), bodies=bodies)


def _has_failed(call: trace.Called) -> bool:
    return bool(call.error) and not call.conditional


def _of_failed_calls(case: Case, runs: list[Run]) -> Iterator[Cause]:
    """Those that failed by themselves."""
    numbers = {end.run for end, _ in runs}
    for attempt in (attempt for attempt in case.story.attempts if attempt.run in numbers):
        for step in attempt.steps:
            if not step.error or step.fault or step.was_refused or _was_down(case, attempt.run):
                continue
            denials = (e for e in case.story.events if isinstance(e, trace.Denied))
            if denial := next((d for d in denials if d.at >= step.at), None):
                yield case.cause("denied", denial=denial)
            known = {name for table in case.built.tables for name in (table.name, table.arn)}
            for table in (name for name in step.tables if name not in known):
                yield cause(case, "no-such-table", call=step.operation, table=table)
            yield case.cause("call-fails", step=step)


def _was_down(case: Case, run: int) -> bool:
    calls = (e for e in case.story.events if isinstance(e, trace.Called) and e.run == run)
    return any(call.because.find(Down) for call in calls)


def _of_wiring(
    case: Case, changes: list[Journey], written: list[Run], polled: set[str]
) -> Iterator[Cause]:
    for stream in (path.sent.where for path in changes):
        is_old = any(name_of(arn) == name_of(stream) for arn in polled)
        hop = Hop(stream, lacks="a mapping")
        yield cause(case, "old-stream" if is_old else "no-mapping", stream=name_of(stream), hop=hop)
    streams = {table.stream_arn for table in case.built.tables}
    for gone in sorted(arn for arn in polled - streams if parse(arn).service == "dynamodb"):
        yield cause(case, "stream-gone", stream=name_of(gone), hop=Hop(gone))
    named = {call.target for _, calls in written for call in calls} | {case.story.entrance}
    plain = [t.name for t in case.built.tables if not t.stream_arn]
    if not polled or not written:
        yield cause(case, "no-stream", tables=plain if written else sorted(named))
    yield _of_writer(case, "writer", written)


def _of_failing(case: Case, changes: list[Journey]) -> Iterator[Cause]:
    """A record that the relay never got past."""
    for path in changes:
        if path.attempts and path.fate in ("waiting", "expired"):
            last = path.attempts[-1]
            yield from _of_failed_calls(case, _with_calls(case, [last]))
            batch = [one for one in journeys(case.story.events) if last in one.attempts[-1:]]
            facts = {"records": _given(batch), "hop": Hop(last.function)}
            if last.outcome == "success":
                yield cause(case, "always-listed", function=name_of(last.function), **facts)
            yield cause(case, "relay-fails", run=last, **facts)


def _of_mapping(case: Case, changes: list[Journey]) -> Iterator[Cause]:
    events, stream = case.story.events, changes[0].sent.where
    for path in changes:
        end = path.ending
        if isinstance(end, trace.Dropped | trace.DeadLettered) and path.attempts:
            yield from _of_failed_calls(case, _with_calls(case, path.attempts[-1:]))
            yield cause(case, "given-up", tries=len(path.attempts), because=end.because)
    for path in reversed(changes):
        if isinstance(end := path.ending, trace.FilteredOut):
            record = json.loads(path.sent.body)
            yield cause(case, "filtered-out", record=record, because=end.because)
    if any(path.attempts for path in changes):
        return
    for denial in (e for e in events if isinstance(e, trace.Denied) and e.resource == stream):
        yield cause(case, "cannot-read", denial=denial)
    for run in (e for e in events if isinstance(e, trace.Finished) and e.mode == "mapping"):
        if run.outcome != "success":
            yield cause(case, "held-up", run=run)
    yield cause(case, "not-yet-given", stream=name_of(stream))
