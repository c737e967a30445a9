"""Lab 09's exercise on replaying the events that a bad deploy lost."""

import base64
from dataclasses import dataclass

from ...blueprint import Blueprint
from ...blueprint.kinds.archive import Archive
from ...cloud import trace
from ...cloud.runtime.arns import name_of, parse
from ...grading import Drill, Evidence, MistakeError
from ...grading.drill import ACTION_FUNCTION
from ...staging import Builder, Given
from ...staging.packing import Source
from ...wording import count, listing
from ..shared import newsroom, upload_rules
from ..shared.newsroom import FUNCTION, THUMBNAILS, UPLOADS, NewsroomExercise, upload
from ..shared.upload_rules import THUMBNAIL_RULE
from .upload_routing import why_not_routed

_HOUR, _DAY, _DAYS_UNNOTICED = 3_600, 86_400, 6

_EXPECTS_RECORDS = Source.of("""
import os

import boto3
import pictures

s3 = boto3.client("s3")


def handler(event, context):
    for record in event["Records"]:
        bucket, key = record["s3"]["bucket"]["name"], record["s3"]["object"]["key"]
        photo = s3.get_object(Bucket=bucket, Key=key)["Body"].read()
        s3.put_object(Bucket=os.environ["THUMBNAILS"], Key=key, Body=pictures.shrink(photo))
""")

_BAD_DEPLOY = Source.of("""
class BadDeploy(Exception):
    pass


def handler(event, context):
    raise BadDeploy("this version fails on every photo")
""")


@dataclass(frozen=True)
class _Outcome:
    thumbnails: list[str]
    archived: int
    """How many events the archive held before the first replay."""


class ReplayAfterFix(NewsroomExercise):
    id = "replay-after-fix"
    title = "Replay after a fix"
    action = "replay"
    needs = (
        ("bucket", UPLOADS),
        ("bucket", THUMBNAILS),
        ("function", FUNCTION),
        ("rule", THUMBNAIL_RULE),
    )
    sent = (
        "a photo; 3 more during a bad deploy that lasted 6 days; and one after it. Then your "
        "replay was called, and again after a second bad deploy."
    )
    expected = (
        "every photo with a thumbnail, only the missed ones run again, and no other rule fired."
    )
    hints = (
        'On a bus there are no `Records`. The key is `event["detail"]["object"]["key"]`, and the '
        'bucket is `event["detail"]["bucket"]["name"]`.',
        "`events.describe_archive` gives the `ArchiveArn`, and its bus as `EventSourceArn`. "
        "`events.describe_rule` gives the rule's `Arn`.",
        'In `start_replay`, `EventSourceArn` is the *archive*, and `Destination` is `{"Arn": '
        'bus_arn, "FilterArns": [rule_arn]}`. `str(uuid.uuid4())` makes a new name each time.',
    )
    provoked_errors = ("BadDeploy", "KeyError")

    _BEFORE, _AFTER, _SECOND = "photos/before.jpg", "photos/after.jpg", "photos/again.jpg"
    _MISSED = ("photos/monday.jpg", "photos/thursday.jpg", "photos/sunday.jpg")

    def stage(self, builder: Builder) -> Given:
        return upload_rules.two_rules(builder, _EXPECTS_RECORDS)

    def drill(self, drill: Drill) -> _Outcome:
        archive, archived = _archive_in(drill.blueprint), 0
        upload(drill, self._BEFORE)
        drill.wait(_HOUR)
        if archive:
            window = _bad_deploy(drill, self._MISSED, _DAYS_UNNOTICED * _DAY)
            upload(drill, self._AFTER)
            drill.wait(_HOUR)
            described = drill.cloud.client("events").describe_archive(ArchiveName=archive.name)
            archived = described["EventCount"]
            drill.call_action("events", archive.name, THUMBNAIL_RULE, *window)
            drill.wait(_HOUR)
            window = _bad_deploy(drill, (self._SECOND,), _HOUR)
            drill.call_action("events", archive.name, THUMBNAIL_RULE, *window, may_fail=True)
            drill.wait(_HOUR)
        return _Outcome(newsroom.stored_keys(drill, THUMBNAILS), archived)

    def judge(self, seen: Evidence) -> str:
        outcome: _Outcome = seen.plan
        if self._BEFORE not in outcome.thumbnails:
            raise self._why_not_fixed(seen)
        if (archive := _archive_in(seen.blueprint)) is None:
            saw = "S3's events are on the default bus, and a bus keeps nothing without an archive."
            raise MistakeError("no-archive", "there is nothing to replay from.", saw)
        if missing := [key for key in self._MISSED if key not in outcome.thumbnails]:
            raise _why_missing(seen, archive, outcome, missing)
        replayed = _replayed(seen)
        if others := sorted({place for place, _ in replayed if place != FUNCTION}):
            raise MistakeError(
                "every-rule",
                f"{listing(others)} got the replayed events a second time.",
                "a replay goes to every rule on the bus, unless FilterArns names the ones it is "
                "for.",
            )
        if needless := [key for _, key in replayed if key in (self._BEFORE, self._AFTER)]:
            saw = "it came an hour outside the bad deploy. Replay from broken_at to fixed_at."
            raise MistakeError("too-wide", f"{needless[0]} was run again for nothing.", saw)
        if self._SECOND not in outcome.thumbnails:
            run = seen.runs(ACTION_FUNCTION)[-1]
            headline = "your replay worked the first time, and not the second."
            if "AlreadyExists" in run.error_type:
                saw = "a finished replay keeps its name, so each one needs a new ReplayName."
                raise MistakeError("same-name", headline, saw)
            saw = run.error_message or "it did not cover the second call's broken_at and fixed_at."
            raise MistakeError("only-once", headline, saw)
        return "the 4 missed photos have thumbnails, and nothing else was repeated."

    def _why_not_fixed(self, seen: Evidence) -> MistakeError:
        headline = f"{self._BEFORE} got no thumbnail, and that was before any bad deploy."
        runs = [run for run in seen.runs(FUNCTION) if self._BEFORE in run.payload]
        if not runs:
            return why_not_routed(seen, FUNCTION, self._BEFORE, headline)
        if (runs[0].error_type, runs[0].error_message) == ("KeyError", "'Records'"):
            saw = (
                'the deployed handler looks for "Records", and an event from a bus has none. A '
                "replay would only fail again."
            )
            return MistakeError("not-fixed", headline, saw)
        if runs[0].outcome != "success":
            saw = f"your handler ended with {runs[0].error_type}: {runs[0].error_message}"
            return MistakeError("handler-fails", headline, saw)
        saw = f"your handler returned, and {THUMBNAILS} has nothing under that key."
        return MistakeError("writes-nothing", headline, saw)


def _archive_in(built: Blueprint) -> Archive | None:
    """The latest, of those on the bus that S3 sends to."""
    rule = next(rule for rule in built.rules if rule.name == THUMBNAIL_RULE)
    return next((archive for archive in reversed(built.archives) if archive.bus == rule.bus), None)


def _bad_deploy(drill: Drill, keys: tuple[str, ...], seconds: int) -> tuple[str, str]:
    """The photos arrive from its first minute to its last. Returns when it began and ended."""
    own = drill.blueprint.function(FUNCTION)
    assert own is not None
    began = drill.cloud.now
    drill.function(FUNCTION, _BAD_DEPLOY)
    drill.wait(30)
    for place, key in enumerate(keys):
        drill.wait(seconds / (len(keys) - 1) if place else 0)
        upload(drill, key)
    drill.wait(5 * 60)  # until Lambda has given up
    named = {"FunctionName": FUNCTION}
    drill.lambda_.update_function_configuration(**named, Handler=own.latest.settings["Handler"])
    drill.lambda_.update_function_code(**named, ZipFile=base64.b64decode(own.latest.zip_base64))
    ended = drill.cloud.now
    drill.wait(_HOUR)
    return began.isoformat(), ended.isoformat()


def _replayed(seen: Evidence) -> list[tuple[str, str]]:
    """Each target that a replayed event reached, and the event's key."""
    return [
        (name_of(hop.where), journey.label)
        for journey in seen.journeys
        if journey.sent.via == "replay"
        for hop in journey.hops
        if parse(hop.where).service != "events"
    ]


def _why_missing(
    seen: Evidence, archive: Archive, outcome: _Outcome, missing: list[str]
) -> MistakeError:
    key, headline = missing[0], f"after the replay, there is no thumbnail of {listing(missing)}."
    if not any(call.operation == "StartReplay" for call in seen.of(trace.Called)):
        return MistakeError("no-replay", headline, "your function never called start_replay.")
    if any(journey.sent.via == "replay" and journey.label == key for journey in seen.journeys):
        saw = f"{key} was replayed, but not to {THUMBNAIL_RULE}. Look at FilterArns."
        return MistakeError("other-rule", headline, saw)
    if 0 < (days := archive.settings.get("RetentionDays", 0)) <= _DAYS_UNNOTICED:
        saw = f"the archive's retention is {count(days, 'day')}, and {key} was older by then."
        return MistakeError("retention", headline, saw)
    if archive.settings.get("EventPattern") and outcome.archived < len(missing):
        saw = "the archive's pattern does not match its event, so it was never kept."
        return MistakeError("archive-pattern", headline, saw)
    saw = (
        f"{key} is in the archive, but outside the times that you replayed. EventStartTime and "
        "EventEndTime are about when the events first happened."
    )
    return MistakeError("wrong-times", headline, saw)
