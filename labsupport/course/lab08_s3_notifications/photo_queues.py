"""Lab 08's exercises on queues that a bucket sends to."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from botocore.exceptions import ClientError

from ...cloud import trace
from ...cloud.runtime.arns import name_of, parse
from ...cloud.runtime.journeys import label_of
from ...cloud.services.s3.keys import encoded
from ...grading import Drill, Evidence, MistakeError
from ...grading.obstacles import denial_behind
from ...staging import Builder, Given
from ...staging.packing import Source
from ...wording import count, listing, times
from ..shared import diagnoses, newsroom
from ..shared.bucket_diagnoses import rules_for, rules_of, why_unheard
from ..shared.newsroom import (
    CREATED,
    LARGE,
    REMOVED,
    TAKEDOWNS,
    UPLOADS,
    NewsroomExercise,
    paths_of,
    rule,
    upload,
)

EVENTS, INDEXER, INDEX = "photo-events", "index-photo", "photo-index"
SEARCH, MODERATION = "search", "moderation"
_TOO_WIDE = "it wants only uploads to photos/. Narrow the rule's events, or its prefix."

_TRUSTING = Source.of("""
import json
import os
from urllib.parse import unquote_plus

import boto3


def handler(event, context):
    table = boto3.resource("dynamodb").Table(os.environ["TABLE"])
    for message in event["Records"]:
        for record in json.loads(message["body"])["Records"]:
            key = unquote_plus(record["s3"]["object"]["key"])
            live = record["eventName"].startswith("ObjectCreated")
            table.put_item(Item={"id": key, "live": live})
""")


def _indexed(builder: Builder) -> Given:
    bucket, table = builder.bucket(UPLOADS), builder.table(INDEX, "id")
    queue = builder.queue(EVENTS, VisibilityTimeout=60)
    function = builder.function(INDEXER, _TRUSTING, 10, {"TABLE": table.name})
    builder.allow(function.role_name, ["dynamodb:*Item"], table.arn, "index")
    builder.allow(function.role_name, ["s3:GetObject", "s3:ListBucket"], f"{bucket.arn}*", "read")
    builder.mapping(queue, function)
    newsroom.let_bucket_send(builder, bucket, queue)
    newsroom.notify(builder, bucket, rule(queue.arn, CREATED), rule(queue.arn, REMOVED))
    return Given(bucket=bucket, queue=queue, function=function, table=table)


@dataclass(frozen=True)
class _Index:
    truth: dict[str, bool]
    items: dict[str, dict[str, Any]]
    """In DynamoDB's typed form."""

    def wrong(self) -> list[str]:
        """A photo that the table does not have counts as not live."""
        live = {key for key, item in self.items.items() if item.get("live") == {"BOOL": True}}
        return [key for key, exists in self.truth.items() if exists != (key in live)]


class PhotoIndex(NewsroomExercise):
    id = "photo-index"
    title = "An index that tells the truth"
    needs = (
        ("bucket", UPLOADS),
        ("queue", EVENTS),
        ("function", INDEXER),
        ("table", INDEX),
    )
    sent = (
        "the bucket's rules were saved again. Then 17 photos were uploaded, 16 of them deleted and "
        "8 uploaded again, with the notifications late, out of order and sometimes repeated."
    )
    expected = "`live` true for just the photos that exist, and no message left in the queue."
    hints = (
        'The test event has no `"Records"`, so `json.loads(message["body"]).get("Records", [])` '
        "passes over it.",
        'Store `record["s3"]["object"]["sequencer"]` in the item, and write only if there is none '
        "yet or the stored one is smaller.",
        '`ConditionExpression="attribute_not_exists(id) OR sequencer < :new"` does that in one '
        "step. When it fails, the event is old news: catch the exception and go on.",
    )
    provoked_errors = ("KeyError", "ConditionalCheckFailedException")

    _LONE = "photos/on time.jpg"

    def stage(self, builder: Builder) -> Given:
        return _indexed(builder)

    def drill(self, drill: Drill) -> _Index:
        s3, bucket = drill.cloud.client("s3"), drill.blueprint.bucket(UPLOADS)
        assert bucket is not None
        upload(drill, self._LONE, LARGE)
        drill.wait(10)
        with suppress(ClientError):  # a rule that no longer saves shows in the index
            s3.put_bucket_notification_configuration(
                Bucket=UPLOADS, NotificationConfiguration=bucket.notifications
            )
        drill.cloud.inject(reordering=1, duplicates=0.1)
        truth = {f"photos/{number}.jpg": number % 2 == 0 for number in range(1, 17)}
        for key, comes_back in truth.items():
            s3.put_object(Bucket=UPLOADS, Key=key, Body=b"first")
            s3.delete_object(Bucket=UPLOADS, Key=key)
            if comes_back:
                s3.put_object(Bucket=UPLOADS, Key=key, Body=b"second")
        drill.wait(5 * 60)
        items = drill.cloud.client("dynamodb").scan(TableName=INDEX)["Items"]
        return _Index({self._LONE: True} | truth, {item["id"]["S"]: item for item in items})

    def judge(self, seen: Evidence) -> str:
        index: _Index = seen.plan
        diagnoses.require_mapping(seen, EVENTS)
        self._require_no_failures(seen)
        if self._LONE in (wrong := index.wrong()):
            headline = (
                f"{self._LONE} came alone and on time, and the index does not have it as live."
            )
            if not _events_heard(seen, self._LONE, "ObjectCreated"):
                if rules := rules_for(seen, EVENTS):
                    raise why_unheard(seen, self._LONE, rules, headline)
                raise MistakeError("no-rule", headline, f"{UPLOADS} has no rule for {EVENTS}.")
            if encoded(self._LONE) in index.items:
                saw = f"it is there as {encoded(self._LONE)!r}. Decode the key."
                raise MistakeError("not-decoded", headline, saw)
            writes = [call for call in seen.of(trace.Called) if call.conditional]
            if writes and all(call.error.startswith("ConditionalCheck") for call in writes):
                saw = (
                    "every write failed its condition. A comparison is false for an item that does "
                    "not exist yet, so begin with `attribute_not_exists(id) OR`."
                )
                raise MistakeError("never-first", headline, saw)
            saw = 'its item needs the key as "id", and True as "live".'
            raise MistakeError("not-indexed", headline, saw)
        if wrong:
            raise self._why_wrong(seen, index, wrong)
        achieved = "whatever order the events came in, the index ended up agreeing with the bucket."
        calls = [call for call in seen.of(trace.Called) if call.service == "dynamodb"]
        if any(c.operation == "GetItem" for c in calls) and not any(c.conditional for c in calls):
            return (
                f"{achieved} That took luck: you read and then write, and another batch can write "
                "in between. A ConditionExpression does both in one step."
            )
        return achieved

    def _require_no_failures(self, seen: Evidence) -> None:
        stuck = [label_of(held.body) for held in seen.queued]
        errors = {run.error_type: run for run in seen.runs(INDEXER) if run.outcome != "success"}
        if "KeyError" in errors and errors["KeyError"].error_message != "'Records'":
            saw = f"KeyError: {errors['KeyError'].error_message}."
            raise MistakeError("raises", f"the handler of {INDEXER} raised KeyError.", saw)
        if "s3:TestEvent" in stuck:
            raise MistakeError(
                "test-event",
                "the test event is never deleted, and keeps coming back.",
                'your handler fails on it. It has no "Records", and there is nothing to do for it.',
            )
        if stuck and (denial := denial_behind(seen, INDEXER)):
            raise MistakeError("denied", f"the handler of {INDEXER} keeps failing.", denial)
        if stuck:
            raise MistakeError(
                "old-news-fails",
                f"{count(len(stuck), 'message')} {'is' if len(stuck) == 1 else 'are'} never "
                "deleted.",
                f"your handler fails on them{f' ({listing(errors)})' if errors else ''}. An event "
                "that is older than the stored one will be just as old next time: skip it.",
            )

    def _why_wrong(self, seen: Evidence, index: _Index, wrong: list[str]) -> MistakeError:
        key = wrong[0]
        headline = f"the index is wrong about {count(len(wrong), 'photo')}."
        if not _events_heard(seen, key, "ObjectRemoved"):
            saw = f"{EVENTS} no longer hears of deletions. It needs a rule for {REMOVED}."
            return MistakeError("no-removals", headline, saw)
        did = "uploaded, deleted and uploaded again" if index.truth[key] else "uploaded and deleted"
        says = f"{key} was {did}, and the index says that it is {'not ' * index.truth[key]}live."
        calls = [call for call in seen.of(trace.Called) if call.service == "dynamodb"]
        if any(call.operation == "DeleteItem" for call in calls):
            cause = "Deleting an item forgets its sequencer, so an old event can undo a new one."
            return MistakeError("forgets", headline, f"{says} {cause}")
        if any(call.conditional or call.operation == "GetItem" for call in calls):
            cause = (
                "You compare before you write, but the event with the greatest sequencer did not "
                "win. Compare in the write itself, the right way round, and not by eventTime, "
                "which two events can share."
            )
            return MistakeError("wrong-comparison", headline, f"{says} {cause}")
        cause = "Its events came in another order, and your handler believed the last to arrive."
        return MistakeError("last-to-arrive", headline, f"{says} {cause}")


def _events_heard(seen: Evidence, key: str, event: str) -> bool:
    return any(journey.attempts for journey in paths_of(seen, key, event))


def two_teams(builder: Builder) -> Given:
    bucket = builder.bucket(UPLOADS)
    search, moderation, takedowns = map(builder.queue, (SEARCH, MODERATION, TAKEDOWNS))
    for queue in (search, moderation, takedowns):
        newsroom.let_bucket_send(builder, bucket, queue)
    newsroom.notify(
        builder, bucket, rule(search.arn, prefix="photos/"), rule(takedowns.arn, REMOVED)
    )
    return Given(
        bucket=bucket,
        search=search,
        moderation=moderation,
        takedowns=takedowns,
        account=builder.cloud.account,
    )


class TwoQueues(NewsroomExercise):
    id = "two-queues"
    title = "One upload, two queues"
    needs = (("bucket", UPLOADS), ("queue", SEARCH), ("queue", MODERATION), ("queue", TAKEDOWNS))
    sent = "3 uploads to photos/, one of them large, and a draft. Then one photo was deleted."
    expected = (
        "each of the 3 once in search and once in moderation, in S3's own format; the deletion in "
        "takedowns; and nothing else."
    )
    hints = (
        "One rule sends to a new topic, and both queues subscribe to it. Use "
        '`Attributes={"RawMessageDelivery": "true"}` to keep S3\'s format.',
        "Every hop needs a permission. The topic's `Policy` must let `s3.amazonaws.com` do "
        "`sns:Publish`. Each queue's `Policy` must let `sns.amazonaws.com` do `sqs:SendMessage`, "
        "with the *topic* as its source.",
        'The rule goes in `"TopicConfigurations"`, with `"TopicArn"`. In the same put, keep the '
        "rule for takedowns, and leave out the old one for search.",
    )

    _PHOTOS = ("photos/quay.jpg", "photos/chart.png", "photos/panorama.jpg")
    _DRAFT = "drafts/quay.jpg"

    def stage(self, builder: Builder) -> Given:
        return two_teams(builder)

    def drill(self, drill: Drill) -> None:
        for key in (*self._PHOTOS, self._DRAFT):
            upload(drill, key, LARGE if "panorama" in key else 2_000)
        drill.cloud.client("s3").delete_object(Bucket=UPLOADS, Key=self._PHOTOS[0])
        drill.wait(60)

    def judge(self, seen: Evidence) -> str:
        for queue in (MODERATION, SEARCH):
            self._require_the_photos(seen, queue)
        if not any(kind == "ObjectRemoved" for kind, _ in _held(seen, TAKEDOWNS)):
            headline = f"{TAKEDOWNS} was not told of the deletion."
            if rules := rules_for(seen, TAKEDOWNS):
                reason = rules[0].mismatch("ObjectRemoved:Delete", self._PHOTOS[0])
                saw = f"{reason or 'its policy no longer lets S3 in'}."
                raise MistakeError("rule-changed", headline, saw)
            saw = "its rule is gone. A put replaces all of a bucket's rules, so send that one too."
            raise MistakeError("rule-lost", headline, saw)
        if any(kind == "ObjectCreated" for kind, _ in _held(seen, TAKEDOWNS)):
            saw = "it should hear of deletions alone, as it did before."
            raise MistakeError("too-much", f"{TAKEDOWNS} was told of uploads.", saw)
        return "each photo reached both queues, and takedowns still hears of deletions."

    def _require_the_photos(self, seen: Evidence, queue: str) -> None:
        held = _held(seen, queue)
        for key in self._PHOTOS:
            if (copies := held.count(("ObjectCreated", key))) == 0:
                raise _why_not_in(seen, queue, key)
            if copies > 1:
                saw = "it has more than one way there."
                raise MistakeError("repeated", f"{queue} got {key} {times(copies)}.", saw)
        for kind, key in held:
            if kind != "ObjectCreated" or key not in self._PHOTOS:
                headline = f"{queue} was also told of {key} ({kind})."
                raise MistakeError("too-much", headline, _TOO_WIDE)


def _held(seen: Evidence, queue: str) -> list[tuple[str, str]]:
    """The kind of event and the key, for each message in S3's own format."""
    found = []
    for held in seen.queued:
        with suppress(ValueError, TypeError, LookupError):
            for record in json.loads(held.body)["Records"] if name_of(held.where) == queue else ():
                found.append((record["eventName"].partition(":")[0], record["s3"]["object"]["key"]))
    return found


def _why_not_in(seen: Evidence, queue: str, key: str) -> MistakeError:
    headline, paths = f"{queue} did not get {key}.", paths_of(seen, key)
    if wrapped := [m for m in seen.queued if (name_of(m.where), label_of(m.body)) == (queue, key)]:
        saw = {
            "topic": "it is a string inside SNS's envelope. Ask for raw delivery.",
            "rule": "it is in EventBridge's format, which has no Records.",
        }.get(wrapped[0].via, "it has no Records at the top.")
        return MistakeError("wrapped", f"{queue} got {key} in a form that it cannot read.", saw)
    for journey in paths:
        last, ending = journey.hops[-1], journey.ending
        if parse(last.where).service == "sns" and name_of(last.to or "") == queue:
            reason = getattr(ending, "reason", "SNS did not deliver it")
            is_filtered = isinstance(ending, trace.FilteredOut)
            return MistakeError(
                "filter-policy" if is_filtered else "queue-policy", headline, f"{reason}."
            )
    feeding = {s.topic for s in seen.blueprint.subscriptions if name_of(s.endpoint) == queue}
    rules = rules_for(seen, queue) + [r for r in rules_of(seen) if r.destination in feeding]
    if rules:
        others = [name_of(hop.where) for path in paths for hop in path.hops[2:]]
        if others and not feeding and rules_for(seen, SEARCH):
            saw = f"it went to {others[0]} alone. Rules that do not overlap never share an event."
            return MistakeError("split", headline, saw)
        return why_unheard(seen, key, rules, headline)
    if feeding:
        saw = (
            f"it is subscribed to {name_of(min(feeding))}, but the bucket has no rule for that "
            "topic. S3 saves one only if the topic's policy lets it publish."
        )
        return MistakeError("no-rule", headline, saw)
    saw = "no rule of the bucket names it, and it is subscribed to no topic."
    return MistakeError("no-route", headline, saw)
