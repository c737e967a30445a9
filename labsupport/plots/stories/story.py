"""One message's story in words, with the reasons that AWS would not show."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...cloud import trace
from ...cloud.runtime.arns import name_of, parse
from ...cloud.runtime.journeys import Journey, journeys
from ...cloud.services.dynamodb.events import ChangeRead
from ...cloud.services.firehose import Delivered
from ...cloud.services.firehose.events import EndpointAccepted
from ...cloud.services.kinesis.events import RecordRead
from ...cloud.services.sns.events import Posted
from ...judge import telling
from ...judge.findings import Outcome
from ...wording import count, duration, near_matches
from ..retries.findings import heading
from ..retries.rows import Row, rows_of
from . import event_story, objects, shards
from .request_story import request_stories

_FIRST_LINES, _LAST_LINES, _MOST_PATHS = 12, 6, 8


@dataclass(frozen=True, repr=False)
class Story:
    """What happened to a message or a request, in words. It prints as its `text`."""

    text: str

    def __repr__(self) -> str:
        return self.text


def why(
    events: Sequence[trace.Event], message: str | Mapping[str, Any], outcome: Outcome | None = None
) -> Story:
    """`message` is a label, a message id, or a response or record that holds the id."""
    found = rows_called(events, message, max((event.at for event in events), default=0), outcome)
    stories = request_stories(events, _name_in(message), outcome)
    unheard = objects.asides(events, _name_in(message))
    works = [f for f in outcome.findings if f.work.id == _name_in(message)] if outcome else []
    # The fate that the verdict tells comes first, then other branches' own, then any aside.
    found.sort(key=lambda row: (row.work is None, row.work not in works))
    if works and not (stories or (found and found[0].work)):
        stories = [f"{telling.name(works[0])} {telling.fate(works[0])}."]
    stories += [tell(row) for row in found[:_MOST_PATHS]]
    stories = [*stories, *unheard] if works else [*unheard, *stories]
    if not stories:
        names = [objects.key_of(journey) or journey.label for journey in journeys(events)]
        labels = dict.fromkeys([*names, *objects.unwatched_keys(events)])
        suggestion = near_matches(_name_in(message), labels) or "Nothing has been sent yet."
        raise ValueError(f"No message is called {_name_in(message)!r}. {suggestion}")
    if len(found) > _MOST_PATHS:
        stories.append(f"… and {len(found) - _MOST_PATHS:,} more. Ask by message id to see one.")
    return Story("\n\n".join(stories))


def rows_called(
    events: Sequence[trace.Event],
    message: str | Mapping[str, Any],
    now: float,
    outcome: Outcome | None = None,
) -> list[Row]:
    name = _name_in(message)
    return [
        row
        for row in rows_of(events, now, outcome, lambda path: _is_called(path, name))
        if _is_called(row.journey, name) or (row.work and row.work.work.id == name)
    ]


def _name_in(message: str | Mapping[str, Any]) -> str:
    if not isinstance(message, Mapping):
        return str(message)
    [first, *_] = message.get("Entries") or [message]
    ids = (first[key] for key in ("MessageId", "messageId", "EventId") if key in first)
    return str(next(ids, str(message)[:60]))


def _is_called(journey: Journey, name: str) -> bool:
    ids = (hop.message.partition("/")[0] for hop in journey.hops)
    places = (hop.where for hop in journey.hops)
    rules = (name_of(arn) for arn in places if ":rule/" in arn or ":schedule/" in arn)
    return name in (journey.label, journey.subject, objects.key_of(journey), *ids, *rules)


def tell(row: Row) -> str:
    moments: list[tuple[float, str, int]] = []
    dealt = row.journey.of(trace.Appeared)[:1] if row.update else []
    for event in row.journey.events:
        text = "the check lets it through" if event in dealt else say(event, row.journey)
        if text:
            if moments and moments[-1][1] == text:
                moments[-1] = (*moments[-1][:2], moments[-1][2] + 1)
            else:
                moments.append((event.at, text, 1))
    if row.behind:
        blocked = next(span for span in row.spans if span.kind == "blocked")
        line = row.shard or f"group {row.journey.group}"
        waits = f"waits behind {row.behind}, which is ahead of it in {line}"
        moments.append((blocked.start, waits, 1))
        moments.sort(key=lambda moment: moment[0])
    lines = [
        f"{clock(at - row.start):>12}  {text}{f' ({repeats:,} times)' if repeats > 1 else ''}"
        for at, text, repeats in moments
    ]
    if (skipped := len(lines) - _FIRST_LINES - _LAST_LINES) > 2:
        lines[_FIRST_LINES:-_LAST_LINES] = [f"{'…':>12}  {count(skipped, 'more step')}"]
    title = f"{telling.name(row.work)} {telling.fate(row.work)}" if row.work else heading(row)
    return "\n".join([f"{title}.", *lines])


def clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    days, hour = divmod(hours, 24)
    if days:
        return f"{days}d {hour}:{minute:02}:{second:02}"
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"


def say(event: trace.Event, journey: Journey) -> str | None:
    if event_story.is_told_here(event):
        return event_story.say(event)
    if (words := shards.say(event, journey)) is not None:
        return words
    match event:
        case trace.Sent() if journey.change and event is journey.sent:
            return f"DynamoDB records the {journey.change} in {name_of(event.where)}"
        case trace.Sent():
            return _say_sent(event)
        case trace.Received():
            where, hidden = name_of(event.where), duration(event.hidden_for)
            return f"received from {where} (receive {event.count:,}), and hidden for {hidden}"
        case trace.Appeared():
            return "visible again" if journey.of(trace.Received) else "visible, as its delay ended"
        case trace.Throttled():
            return f"{name_of(event.function)} is throttled, so the handler does not run"
        case trace.RecursionStopped():
            return f"Lambda stops {name_of(event.function)}, which is in a recursive loop"
        case trace.Finished():
            return _say_finished(event)
        case trace.ResponseRead():
            return _say_read(event, any(hop.message in event.failed for hop in journey.hops))
        case RecordRead() | ChangeRead():
            return f"read from {name_of(event.where)}, where it stays until its retention ends"
        case Delivered():
            failed = f", as a failure: {event.failure}" if event.failure else ""
            return f"written to the bucket {event.bucket}, in {event.key}{failed}"
        case Posted() | EndpointAccepted():
            return f"posted to {event.url}, which accepts it"
        case trace.DeliveryFailed():
            return f"delivery fails: {event.reason}"
        case trace.Done():
            return f"deleted from {name_of(event.where)}" if _is_queue(event.where) else "done"
        case trace.DeadLettered():
            return f"the {event.net} sends it to {name_of(event.to)}: {event.reason}"
        case trace.Expired():
            retention = duration(event.retention)
            return f"{name_of(event.where)} deletes it, as its retention of {retention} has ended"
        case trace.DeliveryRetried():
            return f"the endpoint was down, and SNS gets through on retry {event.retries:,}"
        case trace.FilteredOut():
            return f"filtered out: {event.reason}"
        case trace.Dropped():
            return f"dropped: {event.reason}"
    return None


def _is_queue(arn: str) -> bool:
    return parse(arn).service == "sqs"


def _say_sent(sent: trace.Sent) -> str | None:
    service, name = parse(sent.where).service, name_of(sent.where)
    if service == "s3":
        return objects.say_in_bucket(sent)
    if sent.via == "failure" and sent.parent and service == "sqs":
        return None  # the dead-lettering says it
    if sent.via == "duplicate":
        return f"a second copy turns up in {name}"
    if sent.via == "redrive":
        return f"redriven to {name}, as a new message"
    if service == "kinesis":
        return f"stored in {name}, with the partition key {sent.group}"
    if service == "firehose":
        return f"taken into the buffer of {name}"
    if service == "lambda":
        return f"Lambda accepts it for {name}, and answers 202"
    if service == "sns":
        sender = f" by {name_of(sent.by)}" if sent.by else ""
        return None if sent.via == "topic" else f"published to {name}{sender}"
    how = "delivered" if sent.via in ("topic", "bucket", "rule") else "sent"
    return f"{how} to {name}" + (f", in group {sent.group}" if sent.group else "")


def _say_finished(run: trace.Finished) -> str:
    who = name_of(run.function)
    if len(run.messages) > 1:
        who += f", given a batch of {len(run.messages):,},"
    if run.outcome == "timeout":
        return f"{who} times out"
    if run.error_type == "Runtime.ExitError":
        return f"{who} is killed part-way"
    if run.outcome == "error":
        return f"{who} raises {run.error_type}: {run.error_message[:120]}"
    return f"{who} returns"


def _say_read(read: trace.ResponseRead, failed: bool) -> str | None:
    if read.reading == "partial":
        return "the response lists it as failed" if failed else None
    if read.reading == "ignored":
        return "the response lists failures, but the mapping has not asked for them"
    return f"Lambda cannot use the response: {read.detail}"
