"""Lab 08's exercises on a function that a bucket invokes."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from botocore.exceptions import ClientError

from ...blueprint.kinds.bucket import create_bucket
from ...cloud import trace
from ...cloud.iam import accounts
from ...cloud.runtime.arns import name_of
from ...cloud.services.s3.keys import encoded
from ...grading import Drill, Evidence, MistakeError
from ...grading.obstacles import denial_behind
from ...staging import Builder, Given
from ...staging.packing import Source
from ...wording import listing, times
from ..shared import newsroom
from ..shared.bucket_diagnoses import rules_for, why_unheard
from ..shared.fixtures.pictures import shrink
from ..shared.newsroom import (
    FUNCTION,
    LARGE,
    THUMBNAILS,
    UPLOADS,
    NewsroomExercise,
    content,
    paths_of,
    rule,
    upload,
)

_UNWRITTEN = Source.of("""
def handler(event, context):
    print("nothing to do yet")
""")

_WRITES_BESIDE = Source.of("""
from urllib.parse import unquote_plus

import boto3
import pictures

s3 = boto3.client("s3")


def handler(event, context):
    for record in event["Records"]:
        bucket, key = record["s3"]["bucket"]["name"], unquote_plus(record["s3"]["object"]["key"])
        photo = s3.get_object(Bucket=bucket, Key=key)["Body"].read()
        s3.put_object(Bucket=bucket, Key="small/" + key, Body=pictures.shrink(photo))
""")


def looping(builder: Builder) -> Given:
    bucket, function = (
        builder.bucket(UPLOADS),
        builder.function(FUNCTION, _WRITES_BESIDE, timeout=30),
    )
    actions = ["s3:GetObject", "s3:PutObject", "s3:ListBucket"]
    builder.allow(function.role_name, actions, f"{bucket.arn}*")
    newsroom.let_bucket_invoke(builder, bucket, function)
    newsroom.notify(builder, bucket, rule(function.arn, suffix=".jpg"))
    return Given(bucket=bucket, function=function)


def _wait_unless_it_loops(drill: Drill, most_runs: int) -> None:
    """A loop that nothing stops has made its point after this many runs."""
    for _ in range(30):
        drill.wait(2)
        if sum(isinstance(event, trace.Invoked) for event in drill.cloud.trace) > most_runs:
            return


def _beginnings(drill: Drill, bucket: str, most: int = 60) -> dict[str, bytes]:
    """The first bytes of objects, those with the shortest keys first."""
    s3, found = drill.cloud.client("s3"), {}
    for key in sorted(newsroom.stored_keys(drill, bucket), key=len)[:most]:
        found[key] = s3.get_object(Bucket=bucket, Key=key)["Body"].read(100)
    return found


def _runs_for(seen: Evidence, key: str) -> list[trace.Finished]:
    return [run for journey in paths_of(seen, key) for run in journey.attempts]


def _event_name(seen: Evidence, key: str) -> str:
    """As the function was given it."""
    name: str = json.loads(_runs_for(seen, key)[-1].payload)["Records"][0]["eventName"]
    return name


def _was_handed_over(seen: Evidence, key: str) -> bool:
    hops = (hop for journey in paths_of(seen, key) for hop in journey.hops)
    return any(name_of(hop.where) == FUNCTION for hop in hops) or bool(_runs_for(seen, key))


def _why_never_ran(seen: Evidence, key: str, headline: str) -> MistakeError:
    if _was_handed_over(seen, key):
        saw = "S3 delivered its event, but the function's reserved concurrency let nothing run."
        return MistakeError("throttled", headline, saw)
    if rules := rules_for(seen, FUNCTION):
        return why_unheard(seen, key, rules, headline)
    function = seen.blueprint.function(FUNCTION)
    saw = f"{UPLOADS} has no rule for {FUNCTION}."
    if function and not function.permissions:
        saw += " S3 will not save one until the function's resource policy lets it in."
        return MistakeError("no-permission", headline, saw)
    return MistakeError("no-rule", headline, f"{saw} A permission alone sends nothing.")


@dataclass(frozen=True)
class _Outcome:
    thumbnails: dict[str, bytes]
    strangers: list[str]
    """The buckets that should have been refused, and were not."""


class Thumbnailer(NewsroomExercise):
    id = "thumbnailer"
    title = "A thumbnail for any key and size"
    needs = (("bucket", UPLOADS), ("bucket", THUMBNAILS), ("function", FUNCTION))
    sent = (
        "6 photos (small, large, copied, and three with awkward names) and 3 other files. Then "
        "other buckets tried to use the function."
    )
    expected = (
        "a thumbnail for each photo, no run for anything else, and the other buckets refused."
    )
    hints = (
        "There are three parts: the handler, `lambda_.add_permission`, and the rule. S3 checks the "
        "permission when you save the rule, so it must come first.",
        'The rule goes in `"LambdaFunctionConfigurations"`, with `"LambdaFunctionArn"`, `"Events"` '
        'and a `"Filter"` that has a prefix and a suffix.',
        'The key is `unquote_plus(record["s3"]["object"]["key"])`. The photo is '
        '`s3.get_object(Bucket=..., Key=key)["Body"].read()`.',
        'The permission has `Principal="s3.amazonaws.com"`, `SourceArn=given.bucket.arn` and '
        "`SourceAccount=given.account`.",
    )
    provoked_errors = ("NoSuchKey", "ClientError", "AccessDenied")

    _PLAIN, _LARGE, _COPIED = "photos/harbour.jpg", "photos/panorama.jpg", "photos/approved.jpg"
    _SPACE, _PLUS, _ACCENT = "photos/city hall.jpg", "photos/c++ talk.jpg", "photos/café.jpg"
    _DRAFT, _CAPTIONS = "drafts/approved.jpg", "photos/captions.txt"
    _NEIGHBOUR = "photos-old/harbour.jpg"

    def stage(self, builder: Builder) -> Given:
        bucket, thumbnails = builder.bucket(UPLOADS), builder.bucket(THUMBNAILS)
        function = builder.function(FUNCTION, _UNWRITTEN, 30, {"THUMBNAILS": thumbnails.name})
        builder.allow(
            function.role_name, ["s3:GetObject", "s3:ListBucket"], f"{bucket.arn}*", "read"
        )
        builder.allow(function.role_name, ["s3:PutObject"], f"{thumbnails.arn}/*", "write")
        return Given(
            bucket=bucket, thumbnails=thumbnails, function=function, account=builder.cloud.account
        )

    def drill(self, drill: Drill) -> _Outcome:
        for key in (
            self._PLAIN,
            self._SPACE,
            self._PLUS,
            self._ACCENT,
            self._DRAFT,
            self._CAPTIONS,
            self._NEIGHBOUR,
        ):
            upload(drill, key)
        upload(drill, self._LARGE, LARGE)
        source = {"Bucket": UPLOADS, "Key": self._DRAFT}
        drill.cloud.client("s3").copy_object(Bucket=UPLOADS, Key=self._COPIED, CopySource=source)
        _wait_unless_it_loops(drill, most_runs=40)
        return _Outcome(_beginnings(drill, THUMBNAILS), _strangers_let_in(drill))

    def judge(self, seen: Evidence) -> str:
        outcome: _Outcome = seen.plan
        small = (self._PLAIN, self._SPACE, self._PLUS, self._ACCENT)
        photos = {key: content(key) for key in small}
        photos |= {self._LARGE: content(self._LARGE, LARGE), self._COPIED: content(self._DRAFT)}
        missing = [key for key in photos if key not in outcome.thumbnails]
        if missing:
            raise self._why_missing(seen, missing, outcome.thumbnails)
        for key, photo in photos.items():
            if outcome.thumbnails[key] != shrink(photo):
                saw = "it is not what pictures.shrink makes of all the photo's bytes."
                raise MistakeError("not-shrunk", f"the thumbnail of {key} is wrong.", saw)
        for key, part in ((self._DRAFT, "prefix"), (self._CAPTIONS, "suffix")):
            if _runs_for(seen, key):
                saw = f"no {part} in your rule keeps it out, and every run is paid for."
                raise MistakeError(f"no-{part}", f"the function ran for {key}.", saw)
        if _runs_for(seen, self._NEIGHBOUR):
            saw = "a prefix is text, not a folder, so it needs its slash."
            raise MistakeError("no-slash", f"the function ran for {self._NEIGHBOUR}.", saw)
        _require_strangers_refused(outcome.strangers)
        return "all 6 photos have thumbnails, and nothing else can set the function off."

    def _why_missing(
        self, seen: Evidence, missing: list[str], made: dict[str, bytes]
    ) -> MistakeError:
        key, headline = missing[0], f"{listing(missing, most=3)} got no thumbnail."
        if not (runs := _runs_for(seen, key)):
            return _why_never_ran(seen, key, headline)
        if key in (self._SPACE, self._PLUS, self._ACCENT):
            return self._why_misread(missing, made, headline)
        for denial in seen.of(trace.Denied):
            if denial.action.startswith("s3:"):
                saw = f"{denial.explanation}. It may read {UPLOADS} and write to {THUMBNAILS}."
                return MistakeError("denied", headline, saw)
        if runs[-1].outcome != "success":
            saw = f"your handler ended with {runs[-1].error_type}: {runs[-1].error_message}"
            return MistakeError("handler-fails", headline, saw)
        if key != self._PLAIN:
            saw = (
                f"the function ran for {key} with the eventName {_event_name(seen, key)}, and "
                f"returned without a thumbnail. For {self._PLAIN}, with "
                f"{_event_name(seen, self._PLAIN)}, it made one. Accept every ObjectCreated event."
            )
            return MistakeError("handler-skips", headline, saw)
        if made:
            saw = f"{THUMBNAILS} has {listing(made, most=2)}. A thumbnail keeps its photo's key."
            return MistakeError("wrong-key", headline, saw)
        saw = f"the function ran, and wrote nothing to {THUMBNAILS}. Did you deploy your handler?"
        return MistakeError("writes-nothing", headline, saw)

    def _why_misread(
        self, missing: list[str], made: dict[str, bytes], headline: str
    ) -> MistakeError:
        key = self._SPACE if self._SPACE in missing else missing[0]
        arrives = f"{key!r} arrives as {encoded(key)!r}"
        if encoded(key) in made:
            saw = f"{arrives}, and you stored its thumbnail under that. Write to the decoded key."
            return MistakeError("encoded-output", headline, saw)
        match self._SPACE in missing, self._ACCENT in missing:
            case True, True:
                return MistakeError(
                    "not-decoded", headline, f"{arrives}, which is no object's key."
                )
            case True, False:
                saw = f"{arrives}. unquote leaves that + alone, and unquote_plus does not."
                return MistakeError("plus-not-decoded", headline, saw)
            case False, True:
                saw = f"{arrives}. You turn + into a space, and leave the % codes as they are."
                return MistakeError("percent-not-decoded", headline, saw)
        saw = f"{arrives}. You decode it twice, so its real plus signs become spaces."
        return MistakeError("decoded-twice", headline, saw)


def _strangers_let_in(drill: Drill) -> list[str]:
    """Another bucket of this account; then one of another account, with the name that ours had."""
    ours, theirs = drill.cloud.client("s3"), accounts.client(drill.cloud, "s3")
    original = drill.blueprint.bucket(UPLOADS)
    assert original is not None
    arns = {r.destination for r in original.rules if r.kind.service == "lambda"}

    def is_let_in(s3: Any, bucket: str) -> bool:
        create_bucket(s3, bucket)
        for arn in sorted(arns):
            with suppress(ClientError):
                s3.put_bucket_notification_configuration(
                    Bucket=bucket, NotificationConfiguration=newsroom.configuration([rule(arn)])
                )
                return True
        return False

    _delete_bucket(drill, UPLOADS)
    tries = {"neighbour": (ours, "somebody-elses-bucket"), "namesake": (theirs, UPLOADS)}
    return [stranger for stranger, where in tries.items() if is_let_in(*where)]


def _delete_bucket(drill: Drill, name: str) -> None:
    s3 = drill.cloud.client("s3")
    newsroom.notify(drill, drill.bucket(name))
    for page in s3.get_paginator("list_object_versions").paginate(Bucket=name):
        for found in (*page.get("Versions", []), *page.get("DeleteMarkers", [])):
            s3.delete_object(Bucket=name, Key=found["Key"], VersionId=found["VersionId"])
    s3.delete_bucket(Bucket=name)


def _require_strangers_refused(strangers: list[str]) -> None:
    if "neighbour" in strangers:
        saw = "your permission does not name this bucket as its SourceArn."
        raise MistakeError("any-bucket", "another bucket was allowed to invoke the function.", saw)
    if "namesake" in strangers:
        raise MistakeError(
            "any-account",
            "a stranger's bucket was allowed to invoke the function.",
            f"{UPLOADS} was deleted, and another account took its name. A bucket's ARN has no "
            "account in it, so the permission needs SourceAccount too.",
        )


class BreakTheLoop(NewsroomExercise):
    id = "break-the-loop"
    title = "Break the loop"
    needs = (("bucket", UPLOADS), ("function", FUNCTION))
    sent = "a photo to photos/, a large one to wire/, and a large one with `small/` in its name."
    expected = "one thumbnail of each under small/, no thumbnail of a thumbnail, and no failed run."
    hints = (
        "The rule must match what people upload, and not what the function writes. Both end in "
        "`.jpg`, so look at how they begin.",
        "A rule has one prefix, and there is no way to say *not*. But a bucket can have two rules "
        "for one function, if they do not overlap.",
    )
    provoked_errors = ("ClientError", "AccessDenied")

    _SIZES = (("photos/quay.jpg", 2_000), ("wire/summit.jpg", LARGE), ("photos/small/a.jpg", LARGE))

    def stage(self, builder: Builder) -> Given:
        return looping(builder)

    def drill(self, drill: Drill) -> dict[str, bytes]:
        for key, size in self._SIZES:
            upload(drill, key, size)
        _wait_unless_it_loops(drill, most_runs=75)
        return _beginnings(drill, UPLOADS)

    def judge(self, seen: Evidence) -> str:
        stored: dict[str, bytes] = seen.plan
        runs = seen.runs(FUNCTION)
        self._require_no_loop(seen, len(runs))
        for key, size in self._SIZES:
            headline = f"{key} got no thumbnail."
            if not _runs_for(seen, key):
                raise _why_never_ran(seen, key, headline)
            if stored.get(f"small/{key}") != shrink(content(key, size)):
                saw = f"the function ran for it, but {UPLOADS} has no thumbnail at small/{key}."
                raise MistakeError(
                    "no-thumbnail", headline, saw, also=denial_behind(seen, FUNCTION)
                )
        if failed := [run for run in runs if run.outcome != "success"]:
            raise MistakeError(
                "fails-instead",
                "the loop ends only because the function fails.",
                f"each thumbnail still sets it off, and it ends with {failed[0].error_type}. "
                "Lambda will retry every one of those twice.",
            )
        if extra := [key for key in stored if key.startswith("small/small/")]:
            saw = f"{UPLOADS} has {extra[0]}. The loop is shorter, but it is still there."
            raise MistakeError("shorter-loop", "thumbnails get thumbnails.", saw)
        if len(runs) > len(self._SIZES):
            return (
                f"the loop is broken. The function still ran {times(len(runs))} for 3 photos; with "
                "prefixes in the rules, thumbnails would not invoke it at all."
            )
        return "3 photos, 3 runs, 3 thumbnails."

    def _require_no_loop(self, seen: Evidence, runs: int) -> None:
        function = seen.blueprint.function(FUNCTION)
        assert function is not None
        if seen.of(trace.RecursionStopped):
            raise MistakeError(
                "still-loops",
                f"the function ran {times(runs)} for 3 photos.",
                "what it writes still matches a rule, so each thumbnail set it off again until "
                "Lambda stopped the chain.",
            )
        if runs > 16 * len(self._SIZES):
            cause = (
                'RecursiveLoop="Allow" turns off the stop, not the loop.'
                if function.recursive_loop == "Allow"
                else "what it writes still sets it off, and Lambda has not stopped it."
            )
            headline = f"the function ran {times(runs)} for 3 photos, and was still going."
            raise MistakeError("endless", headline, cause)
