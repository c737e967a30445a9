"""Incident 9: a function rewrites the very object that set it off."""

from dataclasses import dataclass

from ...cloud import trace
from ...grading import Drill, Evidence, MistakeError
from ...staging import Builder, Given
from ...staging.packing import Source
from ...wording import times
from ..shared import newsroom
from ..shared.bucket_diagnoses import rules_for, why_unheard
from ..shared.newsroom import UPLOADS, content, paths_of, rule, upload
from .incident import Cause, Incident, Suspect

FUNCTION, CACHE_CONTROL = "publish-photo", "max-age=86400"
_PHOTO, _SPACED, _COPIED = "photos/quay.jpg", "photos/city hall.jpg", "photos/approved.jpg"
_DRAFT, _CORRECTED = "drafts/approved.jpg", b"a corrected photo"
_UPLOADS = 4
_MOST_RUNS = 2 * _UPLOADS  # one for each upload, and one that finds its own write

_LAST_WEEK = """
from urllib.parse import unquote_plus

import boto3

s3 = boto3.client("s3")


def handler(event, context):
    for record in event["Records"]:
        bucket, key = record["s3"]["bucket"]["name"], unquote_plus(record["s3"]["object"]["key"])
        print("publishing", key, "after", record["eventName"])
"""
_TODAY = f"""{_LAST_WEEK}\
        s3.copy_object(
            Bucket=bucket,
            Key=key,
            CopySource={{"Bucket": bucket, "Key": key}},
            MetadataDirective="REPLACE",
            ContentType="image/jpeg",
            CacheControl="{CACHE_CONTROL}",
        )
"""


@dataclass(frozen=True)
class _Stored:
    body: bytes
    cache_control: str | None


class RunawayBill(Incident):
    id = "incident-9"
    title = "The bill"
    needs = (("bucket", UPLOADS), ("function", FUNCTION))
    sent = "2 photos were uploaded and a draft copied into place. Then one was uploaded afresh."
    expected = f"each photo intact, with `{CACHE_CONTROL}`, for at most two runs an upload."
    provoked_errors = ("ClientError", "AccessDenied")
    suspects = (
        Suspect(
            "Far more photos are being uploaded.",
            "the bucket has about as many photos as the function has runs",
        ),
        Suspect("The function fails, and is retried.", "its `Errors` metric has counted something"),
        Suspect(
            "Each run takes much longer than it did.",
            "`Duration` has jumped, and `Invocations` has not",
        ),
        Cause(
            "The function sets itself off.",
            "the log has the same key again and again, after a `Copy`, and "
            "`RecursiveInvocationsDropped` has counted something",
            "An object's headers can be changed only by writing it again, and that is a new "
            "ObjectCreated event for the same key, which no prefix or suffix can keep out. Lambda "
            "cut each chain at about 16 runs, so the bill jumped and did not explode. A guard "
            "still costs a second run. Setting the header at upload, or writing to another "
            "bucket as in lab 08, costs none.",
        ),
    )
    hints = (
        "Compare the function's `Invocations` with the number of photos. Then read its log: which "
        "event starts each run?",
        "The function writes to the same key, so no prefix can help, and editors make copies too. "
        "The handler must recognise a photo that it has already dealt with.",
        "Call `s3.head_object` first, and go on to the next record if its `CacheControl` is "
        "already right.",
    )

    def unfold(self, builder: Builder) -> Given:
        bucket, function = (
            builder.bucket(UPLOADS),
            builder.function(FUNCTION, Source.of(_LAST_WEEK), 30),
        )
        actions = ["s3:GetObject*", "s3:PutObject*", "s3:ListBucket"]
        builder.allow(function.role_name, actions, f"{bucket.arn}*", "photos")
        newsroom.let_bucket_invoke(builder, bucket, function)
        newsroom.notify(builder, bucket, rule(function.arn, prefix="photos/"))
        for code, names in ((_LAST_WEEK, ("harbour", "market")), (_TODAY, ("summit", "parade"))):
            builder.function(FUNCTION, Source.of(code))
            for name in names:
                upload(builder, f"photos/{name}.jpg")
                builder.cloud.wait(1_800)
        return Given(bucket=bucket, function=function)

    def drill(self, drill: Drill) -> dict[str, _Stored]:
        s3 = drill.cloud.client("s3")
        for key in (_PHOTO, _DRAFT):
            upload(drill, key)
        s3.put_object(Bucket=UPLOADS, Key=_SPACED, Body=content(_SPACED), CacheControl="no-cache")
        s3.copy_object(Bucket=UPLOADS, Key=_COPIED, CopySource={"Bucket": UPLOADS, "Key": _DRAFT})
        if self._settles(drill):
            s3.put_object(Bucket=UPLOADS, Key=_PHOTO, Body=_CORRECTED)
            self._settles(drill)
        keys = {_PHOTO, _SPACED, _COPIED}.intersection(newsroom.stored_keys(drill, UPLOADS))
        found = {key: s3.get_object(Bucket=UPLOADS, Key=key) for key in sorted(keys)}
        return {key: _Stored(o["Body"].read(), o.get("CacheControl")) for key, o in found.items()}

    def _settles(self, drill: Drill) -> bool:
        """A loop has made its point once it is past what Lambda's own stop would allow."""
        for seconds in (*[1] * 30, *[10] * 30):
            drill.wait(seconds)
            if sum(isinstance(event, trace.Invoked) for event in drill.cloud.trace) > 16 * _UPLOADS:
                return False
        return not any(isinstance(event, trace.RecursionStopped) for event in drill.cloud.trace)

    def judge(self, seen: Evidence) -> str:
        stored: dict[str, _Stored] = seen.plan
        runs = seen.runs(FUNCTION)
        self._require_no_loop(seen, len(runs))
        photos = {_SPACED: content(_SPACED), _COPIED: content(_DRAFT), _PHOTO: _CORRECTED}
        for key, photo in photos.items():
            if key not in stored or stored[key].body != photo:
                saw = (
                    "the function may change its headers, and must leave its bytes where they are."
                )
                raise MistakeError("damaged", f"{key} is no longer the photo that was sent.", saw)
            if stored[key].cache_control != CACHE_CONTROL:
                raise self._why_uncached(seen, key)
        if failed := [run for run in runs if run.outcome != "success"]:
            raise MistakeError(
                "fails-instead",
                "the loop ends only because the function fails.",
                f"it ends with {failed[0].error_type}, and Lambda retries each of those twice.",
            )
        if len(runs) > _MOST_RUNS:
            saw = "the loop is shorter, but the function still rewrites what it has written."
            if any(_DRAFT in run.payload for run in runs):
                saw = f"it also ran for {_DRAFT}. Its rule needs the prefix photos/."
            headline = f"the function ran {times(len(runs))} for {_UPLOADS} uploads."
            raise MistakeError("shorter-loop", headline, saw)
        return f"every photo has its header, and {_UPLOADS} uploads took {len(runs)} runs."

    def _require_no_loop(self, seen: Evidence, runs: int) -> None:
        function = seen.blueprint.function(FUNCTION)
        assert function is not None
        if seen.of(trace.RecursionStopped):
            raise MistakeError(
                "still-loops",
                f"the function ran {times(runs)}, until Lambda stopped it.",
                "each of the handler's own writes set it off again.",
            )
        if len(seen.of(trace.Invoked)) > 16 * _UPLOADS:
            saw = (
                'RecursiveLoop="Allow" turns off the stop, not the loop.'
                if function.recursive_loop == "Allow"
                else "its own writes still set it off, by a way that Lambda cannot follow."
            )
            raise MistakeError(
                "endless", f"the function ran {times(runs)}, and was still going.", saw
            )

    def _why_uncached(self, seen: Evidence, key: str) -> MistakeError:
        headline = f"{key} does not have the header Cache-Control: {CACHE_CONTROL}."
        paths = paths_of(seen, key)
        if runs := [run for path in paths for run in path.attempts]:
            if failed := [run for run in runs if run.outcome != "success"]:
                saw = f"your handler ended with {failed[0].error_type}: {failed[0].error_message}"
                return MistakeError("handler-fails", headline, saw)
            saw = {
                _COPIED: "An editor copied it into place, so not every Copy is the function's own.",
                _PHOTO: "It was uploaded a second time, and the new object has none of the old "
                "one's headers.",
            }.get(key, "It came with no-cache, and the site still needs what the deploy added.")
            diagnosis = {_COPIED: "skips-copies", _PHOTO: "skips-new-upload"}.get(key, "no-header")
            return MistakeError(diagnosis, headline, f"the function ran, and left it. {saw}")
        if any(hop.where.endswith(f":{FUNCTION}") for path in paths for hop in path.hops):
            saw = "the function's reserved concurrency lets nothing run. That is only first aid."
            return MistakeError("throttled", headline, saw)
        if rules := rules_for(seen, FUNCTION):
            return why_unheard(seen, key, rules, headline)
        return MistakeError("no-rule", headline, f"no rule tells {FUNCTION} of it any more.")
