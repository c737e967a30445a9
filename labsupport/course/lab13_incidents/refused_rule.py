"""Incident 8: S3 refuses a new rule, for an overlap, a permission or a FIFO queue."""

from dataclasses import replace

from ...cloud import trace
from ...cloud.runtime.arns import name_of, parse
from ...grading import Drill, Evidence, MistakeError
from ...staging import Builder, Given
from ...staging.packing import Source
from ...wording import times
from ..shared import newsroom
from ..shared.bucket_diagnoses import rules_for, why_unheard
from ..shared.look_alikes import foreign_uploads, upload_elsewhere
from ..shared.newsroom import LARGE, UPLOADS, paths_of, rule, upload
from .incident import Cause, Incident, Suspect

SEARCH, DEPLOYER = "search", "deploy-notifications"
_PHOTO, _COPIED, _ARTICLE = "photos/quay.jpg", "photos/approved.jpg", "articles/budget.html"
_PODCAST = "audio/interview.mp3"
_KEYS = (_PHOTO, _COPIED, _ARTICLE, _PODCAST)
_FOREIGN = foreign_uploads(UPLOADS, "photos/induction.jpg")

_ADDS_A_RULE = Source.of("""
import os

import boto3
from botocore.exceptions import ClientError


def handler(event, context):
    s3, bucket = boto3.client("s3"), os.environ["BUCKET"]
    saved = s3.get_bucket_notification_configuration(Bucket=bucket)
    del saved["ResponseMetadata"]
    rule = {
        "QueueArn": os.environ["QUEUE_ARN"],
        "Events": ["s3:ObjectCreated:*"],
        "Filter": {"Key": {"FilterRules": [{"Name": "prefix", "Value": "photos/"}]}},
    }
    saved.setdefault("QueueConfigurations", []).append(rule)
    try:
        s3.put_bucket_notification_configuration(Bucket=bucket, NotificationConfiguration=saved)
    except ClientError as error:
        print("deploy failed:", error.response["Error"]["Code"])
    else:
        print("deployed")
""")

OVERLAP = Cause(
    "The new rule overlaps one that the bucket has.",
    "an upload to `photos/` already matches a saved rule",
    "The search team's rule already matched uploads to photos/, and S3 refuses two rules that one "
    "event could match. A second consumer needs something that fans out: a topic, as in lab 08, "
    "or EventBridge, as in lab 09.",
)
PERMISSION = Cause(
    "The queue's policy does not admit this bucket.",
    "no statement in the queue's `Policy` has this bucket as its source",
    "S3 tries each destination before it saves, and the queue's policy admitted only the staging "
    "bucket. The message is vague, but the rest of the error names the destination. Skipping the "
    "validation only moves the failure to each delivery, where nobody sees it. Lab 08 has more.",
)
FIFO = Cause(
    "The queue is of a kind that a bucket cannot notify.",
    "its name ends in `.fifo`",
    "A bucket's own rules take standard queues only. EventBridge can deliver to a FIFO queue, "
    "given a message group on the target and content-based deduplication on the queue, as in lab "
    "09. The queue then keeps the order of arrival, which need not be that of the uploads.",
)


def _moderation(cause: Cause) -> str:
    return "moderation.fifo" if cause == FIFO else "moderation"


class RefusedRule(Incident):
    id = "incident-8"
    title = "The deploy that will not go through"
    needs = (("bucket", UPLOADS), ("queue", SEARCH))
    sent = (
        "a photo, a large article and a podcast were uploaded, and a photo to another bucket. The "
        "first was copied, then deleted."
    )
    expected = (
        "the moderators told once of each new photo, and search told just what it was before."
    )
    suspects = (
        PERMISSION,
        Suspect(
            "The queue is in another Region.", "its ARN names a Region other than the bucket's"
        ),
        OVERLAP,
        FIFO,
        Suspect(
            "The deploy's role may not change the bucket.",
            "the error's code is `AccessDenied`",
        ),
    )
    hints = (
        "The deploy logs too little. Read its code and its variables, make the same call "
        "yourself, and print all of `error.response['Error']`.",
        "S3 refuses a rule that overlaps another, a queue whose policy does not admit the bucket, "
        "and a FIFO queue. Only one of those can be cured with a policy.",
        'For the other two, add `"EventBridgeConfiguration": {}` to what the bucket has, and give '
        "a rule the queue as its target. The queue's policy must admit `events.amazonaws.com`, "
        'and a FIFO target needs `"SqsParameters": {"MessageGroupId": ...}`.',
    )

    def unfold(self, builder: Builder) -> Given:
        cause, bucket = self.cause(builder.scenario_seed), builder.bucket(UPLOADS)
        by_content = {"ContentBasedDeduplication": "true"} if cause == FIFO else {}
        search = builder.queue(SEARCH)
        moderation = builder.queue(_moderation(cause), None, 0, **by_content)
        staging = replace(bucket, arn=f"{bucket.arn}-staging")
        newsroom.let_bucket_send(builder, bucket, search)
        newsroom.let_bucket_send(builder, staging if cause == PERMISSION else bucket, moderation)
        only = {} if cause == OVERLAP else {"prefix": "articles/"}
        newsroom.notify(builder, bucket, rule(search.arn, **only))
        variables = {"BUCKET": bucket.name, "QUEUE_ARN": moderation.arn}
        deployer = builder.function(DEPLOYER, _ADDS_A_RULE, 30, variables)
        actions = ["s3:GetBucketNotification", "s3:PutBucketNotification"]
        builder.allow(deployer.role_name, actions, bucket.arn, "deploy")
        for key in ("articles/election.html", "photos/harbour.jpg"):
            builder.lambda_.invoke(FunctionName=DEPLOYER)
            upload(builder, key)
            builder.cloud.wait(600)
        return Given(bucket=bucket, deploy=deployer, search=search, account=builder.cloud.account)

    def drill(self, drill: Drill) -> Cause:
        for key in (_PHOTO, _ARTICLE, _PODCAST):
            upload(drill, key, LARGE if key == _ARTICLE else 2_000)
        upload_elsewhere(drill, _FOREIGN)
        s3, photo = drill.cloud.client("s3"), {"Bucket": UPLOADS, "Key": _PHOTO}
        s3.copy_object(Bucket=UPLOADS, Key=_COPIED, CopySource=photo)
        s3.delete_object(**photo)
        drill.wait(6 * 60)  # longer than any batching window on the way
        return self.cause(drill.scenario_seed)

    def judge(self, seen: Evidence) -> str:
        moderation, photos = _moderation(seen.plan), (_PHOTO, _COPIED)
        if not seen.blueprint.queue(moderation):
            raise MistakeError(
                "no-queue",
                f"there is no queue named {moderation}.",
                "the moderators' tool reads that queue, and no other.",
            )
        _require_just(seen, moderation, photos)
        _require_just(seen, SEARCH, _KEYS if seen.plan == OVERLAP else (_ARTICLE,))
        return f"{moderation} heard of both photos, and {SEARCH} of just what it did before."


def _require_just(seen: Evidence, queue: str, wanted: tuple[str, ...]) -> None:
    """In any format: a message is about the keys that it mentions."""
    bodies = [held.body for held in seen.queued if name_of(held.where) == queue]
    if any("ObjectRemoved" in body or "Object Deleted" in body for body in bodies):
        saw = "it should hear only of objects that are created. Filter on the event's type."
        raise MistakeError("hears-deletions", f"{queue} was also told of a deletion.", saw)
    for bucket, key in _FOREIGN.items():
        if any(key in body for body in bodies):
            saw = "a Region's buckets share one bus, so the pattern must name this one, in full."
            raise MistakeError("any-bucket", f"{queue} was also told of {bucket}.", saw)
    for key in _KEYS:
        copies = sum(key in body for body in bodies)
        if copies and key not in wanted:
            saw = f"it should hear only of {wanted[0].partition('/')[0]}/. Filter by prefix."
            raise MistakeError("too-much", f"{queue} was also told of {key}.", saw)
        if copies > 1:
            saw = "it has more than one way there."
            raise MistakeError("repeated", f"{queue} was told of {key} {times(copies)}.", saw)
        if not copies and key in wanted:
            raise _why_not_told(seen, queue, key)


def _why_not_told(seen: Evidence, queue: str, key: str) -> MistakeError:
    headline, built = f"{queue} was not told of {key}.", seen.blueprint
    if rules := rules_for(seen, queue):
        return why_unheard(seen, key, rules, headline)
    bus_rules = [r for r in built.rules if any(name_of(t.arn) == queue for t in r.targets)]
    for journey in paths_of(seen, key):
        last, ending = journey.hops[-1], journey.ending
        is_meant = name_of(last.to or "") == queue or last.where in {r.arn for r in bus_rules}
        if is_meant and isinstance(ending, trace.Dropped | trace.DeadLettered):
            diagnosis = "filter" if isinstance(ending, trace.FilteredOut) else "not-delivered"
            carrier = "the rule" if parse(last.where).service == "events" else "the subscription"
            return MistakeError(
                diagnosis, headline, f"{carrier} did not pass it on: {ending.reason}."
            )
    bucket = built.bucket(UPLOADS)
    if bus_rules and bucket and not bucket.sends_to_eventbridge:
        saw = "a rule has it as a target, but the bucket has no EventBridgeConfiguration."
        return MistakeError("switch-off", headline, saw)
    topics = {s.topic for s in built.subscriptions if name_of(s.endpoint) == queue}
    if rules := [found for topic in topics for found in rules_for(seen, name_of(topic))]:
        return why_unheard(seen, key, rules, headline)
    if queue == SEARCH:
        saw = "its rule is gone. A put replaces all of a bucket's rules, so send that one too."
        return MistakeError("rule-lost", headline, saw)
    saw = "nothing carried it from the bucket to that queue: no rule, target, topic or function."
    return MistakeError("no-route", headline, saw)
