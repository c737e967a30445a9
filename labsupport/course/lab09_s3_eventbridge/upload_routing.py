"""Lab 09's exercises on getting a bucket's events to a target."""

from ...blueprint.kinds.rule import Rule, Target
from ...cloud import trace
from ...cloud.iam.causes import Denial, RoleNotAssumed
from ...cloud.runtime.arns import name_of, parse
from ...cloud.runtime.cause import Cause
from ...cloud.runtime.causes import NetRefused, why_given_up
from ...cloud.services.eventbridge.causes import PatternMismatch
from ...cloud.services.sqs.causes import NoDeduplicationId
from ...grading import Drill, Evidence, MistakeError
from ...staging import Builder, Given
from ...wording import times
from ..shared import newsroom, upload_rules
from ..shared.bucket_diagnoses import rules_for
from ..shared.look_alikes import foreign_uploads, upload_elsewhere
from ..shared.newsroom import LARGE, REMOVED, TAKEDOWNS, UPLOADS, NewsroomExercise, paths_of, upload
from ..shared.upload_rules import AUDIT, UNDELIVERED, WORKFLOW

_FOREIGN = foreign_uploads(UPLOADS, "video/induction.mp4")


def _received(seen: Evidence, place: str, key: str) -> list[trace.Sent]:
    """By whatever way they came, the messages that this place took in and that name the key."""
    discarded = {repeat.message for repeat in seen.of(trace.Deduplicated)}
    return [
        sent
        for sent in seen.of(trace.Sent)
        if parse(sent.where).service in ("sqs", "states")
        and name_of(sent.where) == place
        and key in sent.body
        and sent.message not in discarded
    ]


def _targets(seen: Evidence, place: str) -> list[tuple[Rule, Target]]:
    pairs = ((rule, target) for rule in seen.blueprint.rules for target in rule.targets)
    return [(rule, target) for rule, target in pairs if name_of(target.arn) == place]


def why_not_routed(
    seen: Evidence, place: str, key: str, headline: str, event: str = "ObjectCreated"
) -> MistakeError:
    """Follows the event from the bucket to this target, and stops at the first gap."""
    bucket = seen.blueprint.bucket(UPLOADS)
    if not (bucket and bucket.sends_to_eventbridge):
        saw = f"{UPLOADS} has no EventBridgeConfiguration, so nothing reached the bus."
        return MistakeError("switch-off", headline, saw)
    if not seen.blueprint.rules:
        return MistakeError("no-rule", headline, "its event reached the bus, which has no rule.")
    if not (rules := {rule.arn: rule for rule, _ in _targets(seen, place)}):
        return MistakeError("no-target", headline, f"no rule has {place} as a target.")
    if all((name_of(r.bus), r.region) != ("default", bucket.region) for r in rules.values()):
        saw = f"S3 sends only to the default bus in {bucket.region}, and your rule is not on it."
        return MistakeError("wrong-bus", headline, saw)
    paths = [p for p in paths_of(seen, key, event) if any(hop.where in rules for hop in p.hops)]
    for path in sorted(paths, key=lambda path: isinstance(path.ending, trace.NotMatched)):
        match path.ending:
            case trace.NotMatched(because=PatternMismatch(misses=misses)) if any(
                "ObjectCreated" in miss.wanted for miss in misses
            ):
                saw = (
                    "your pattern has an event type of a bucket's own rules. On a bus, the "
                    'detail-type of every upload is "Object Created".'
                )
                return MistakeError("native-name", headline, saw)
            case trace.NotMatched(where=rule, cause=cause, reason=reason):
                saw = f"the rule {name_of(rule)} did not fire: {reason}."
                return MistakeError(cause, headline, saw)
            case trace.Deduplicated():
                saw = (
                    "the queue dropped it as a repeat, since its body was the same as an earlier "
                    "one's. A whole event has an id of its own; what you send has none."
                )
                return MistakeError("same-body", headline, saw)
            case trace.Dropped(because=because) | trace.DeadLettered(because=because):
                return _undelivered(why_given_up(because), headline)
    saw = "the rule delivered something, but the object's key was not in it. Send the whole event."
    return MistakeError("no-key", headline, saw)


def _undelivered(cause: Cause, headline: str) -> MistakeError:
    saw = f"the rule matched, and {cause}."
    if cause.find(NoDeduplicationId):
        saw += " EventBridge sends no deduplication id."
        return MistakeError("no-deduplication", headline, saw)
    if cause.find(RoleNotAssumed):
        return MistakeError("untrusted", headline, saw)
    diagnosis = "denied" if cause.find(Denial) else "not-delivered"
    return MistakeError(diagnosis, headline, saw, because=cause)


def _require_this_bucket_only(seen: Evidence, place: str) -> None:
    for bucket, key in _FOREIGN.items():
        if _received(seen, place, key):
            raise MistakeError(
                "any-bucket",
                f"{place} got an event of the bucket {bucket}.",
                "all of a Region's buckets share the default bus, so the pattern must name this "
                "one, in full.",
            )


class LargeFiles(NewsroomExercise):
    id = "large-files"
    title = "Large files to a workflow"
    needs = (("bucket", UPLOADS), ("queue", TAKEDOWNS), ("state_machine", WORKFLOW))
    sent = (
        "videos just over, at and under 5,000,000 bytes, and one in parts; large files in another "
        "folder and in other buckets; a restore from the archive; and a deletion."
    )
    expected = (
        "one execution for each of the 2 large videos and no other; the deletion in takedowns."
    )
    hints = (
        "There are four steps: the bucket's switch, a role, a rule, and its target. Get the "
        "bucket's configuration first, so that you can put its rule back with the switch.",
        'The pattern needs `"detail-type"`, and under `"detail"` the bucket\'s name and the '
        'object\'s key and size. The size is `[{"numeric": [">", 5_000_000]}]`.',
        "`iam.create_role` takes the trust policy as `AssumeRolePolicyDocument`, and "
        '`iam.put_role_policy` lets the role do `"states:StartExecution"`. The target then has '
        '`"Id"`, `"Arn"` and `"RoleArn"`.',
    )

    _LIMIT = 5_000_000
    _WANTED = (("video/just-over.mp4", _LIMIT + 1), ("video/in-parts.mov", LARGE))
    _ARCHIVED = "video/1987.mp4"
    _UNWANTED = (
        ("video/clip.mp4", 2_000, "no-size", "nothing in your pattern keeps a small file out."),
        (
            "video/exact.mp4",
            _LIMIT,
            "boundary",
            "its size is exactly 5,000,000 bytes, which is not over.",
        ),
        ("backup/video/old.mp4", _LIMIT + 1, "any-folder", "its key does not begin with video/."),
    )

    def stage(self, builder: Builder) -> Given:
        bucket, takedowns = builder.bucket(UPLOADS), builder.queue(TAKEDOWNS)
        newsroom.let_bucket_send(builder, bucket, takedowns)
        newsroom.notify(builder, bucket, newsroom.rule(takedowns.arn, REMOVED))
        return Given(
            bucket=bucket, workflow_arn=upload_rules.workflow(builder), takedowns=takedowns
        )

    def drill(self, drill: Drill) -> None:
        s3, bucket = drill.cloud.client("s3"), drill.blueprint.bucket(UPLOADS)
        assert bucket is not None
        old = {"Bucket": UPLOADS, "Key": self._ARCHIVED}
        newsroom.notify(drill, drill.bucket(UPLOADS))  # it was stored long before any rule
        s3.put_object(**old, Body=bytes(self._LIMIT + 1), StorageClass="GLACIER")
        s3.put_bucket_notification_configuration(
            Bucket=UPLOADS,
            NotificationConfiguration=bucket.notifications,
            SkipDestinationValidation=True,
        )
        for key, size, *_ in (*self._WANTED, *self._UNWANTED):
            upload(drill, key, size)
        upload_elsewhere(drill, _FOREIGN, self._LIMIT + 1)
        s3.restore_object(**old, RestoreRequest={"Days": 1})
        drill.wait(60)
        s3.delete_object(Bucket=UPLOADS, Key="video/clip.mp4")
        drill.wait(60)

    def judge(self, seen: Evidence) -> str:
        for key, _ in self._WANTED:
            if not (started := _received(seen, WORKFLOW, key)):
                raise why_not_routed(seen, WORKFLOW, key, f"{key} started no execution.")
            if len(started) > 1:
                saw = "more than one rule or target leads to the workflow, and each one delivers."
                raise MistakeError("repeated", f"{key} was sent {times(len(started))}.", saw)
        for key, _, diagnosis, saw in self._UNWANTED:
            if _received(seen, WORKFLOW, key):
                raise MistakeError(diagnosis, f"{key} started an execution.", saw)
        _require_this_bucket_only(seen, WORKFLOW)
        if _received(seen, WORKFLOW, self._ARCHIVED):
            raise MistakeError(
                "any-type",
                "restoring an old video started an execution.",
                'the switch sends every kind of event, and "Object Restore Initiated" has a size '
                "too. Name the detail-type that you want.",
            )
        if not _received(seen, TAKEDOWNS, "video/clip.mp4"):
            saw = (
                "its rule is gone. The switch is part of the bucket's configuration, and a put "
                "replaces all of it."
            )
            if rules := rules_for(seen, TAKEDOWNS):
                reason = rules[0].mismatch("ObjectRemoved:Delete", "video/clip.mp4")
                saw = f"{reason or 'its queue policy no longer lets S3 in'}."
            raise MistakeError("rule-lost", f"{TAKEDOWNS} was not told of the deletion.", saw)
        return "the 2 large videos each started the workflow, and nothing else did."


class AuditQueue(NewsroomExercise):
    id = "audit-queue"
    title = "Everything to a FIFO audit queue"
    needs = (("bucket", UPLOADS), ("queue", AUDIT))
    sent = (
        "3 uploads, an overwrite, a tagging and a deletion, and uploads to other buckets. Then "
        "the audit queue was deleted, and one more photo uploaded."
    )
    expected = "this bucket's 6 events in audit.fifo, and the last one kept in another queue."
    hints = (
        'The target needs `"SqsParameters": {"MessageGroupId": ...}`, and the queue needs its '
        '`ContentBasedDeduplication` attribute set to `"true"`.',
        'The net is `"DeadLetterConfig": {"Arn": ...}`, on the target. Leave `"detail-type"` out '
        "of the pattern to get every kind of event.",
        "*Both* queues need a policy that lets `events.amazonaws.com` do `sqs:SendMessage`, with "
        "the *rule's* ARN as `aws:SourceArn`.",
    )

    _SECOND_EVENTS = (
        ("photos/tagged.jpg", "ObjectTagging", "tagging"),
        ("photos/deleted.jpg", "ObjectRemoved", "deletion"),
        ("photos/replaced.jpg", "ObjectCreated", "second upload"),
    )
    _LAST = "photos/last.jpg"

    def stage(self, builder: Builder) -> Given:
        bucket = upload_rules.sending_bucket(builder)
        return Given(
            bucket=bucket, audit=builder.queue(AUDIT), undelivered=builder.queue(UNDELIVERED)
        )

    def drill(self, drill: Drill) -> None:
        s3 = drill.cloud.client("s3")
        tagged, deleted, replaced = (key for key, *_ in self._SECOND_EVENTS)
        for key in (tagged, deleted, replaced):
            upload(drill, key)
        upload_elsewhere(drill, _FOREIGN)
        drill.wait(10)
        tags = {"TagSet": [{"Key": "desk", "Value": "sport"}]}
        s3.put_object_tagging(Bucket=UPLOADS, Key=tagged, Tagging=tags)
        s3.delete_object(Bucket=UPLOADS, Key=deleted)
        upload(drill, replaced)
        drill.wait(60)
        drill.sqs.delete_queue(QueueUrl=drill.find_queue(AUDIT).url)
        upload(drill, self._LAST)
        drill.wait(5 * 60)

    def judge(self, seen: Evidence) -> str:
        for key, event, what in self._SECOND_EVENTS:
            if not (found := len(_received(seen, AUDIT, key))):
                raise why_not_routed(seen, AUDIT, key, f"{AUDIT} has no record of {key}.")
            if found == 1:
                headline = f"{AUDIT} has no record of the {what} of {key}."
                raise why_not_routed(seen, AUDIT, key, headline, event)
        _require_this_bucket_only(seen, AUDIT)
        kept = [m for m in seen.queued if self._LAST in m.body and m.via != "rule"]
        if not kept:
            raise self._why_lost(seen)
        return (
            f"every event was audited, and {name_of(kept[0].where)} kept the one that could not be."
        )

    def _why_lost(self, seen: Evidence) -> MistakeError:
        headline = f"with {AUDIT} gone, {self._LAST} was not dead-lettered."
        if any(target.dead_letter_queue for _, target in _targets(seen, AUDIT)):
            endings = (path.ending for path in paths_of(seen, self._LAST))
            refusals = (e.because.find(NetRefused) for e in endings if e)
            cause = next((refusal.cause.clause for refusal in refusals if refusal), "")
            return MistakeError("dlq-failed", headline, f"the DLQ failed too: {cause}.")
        if any(self._LAST in held.body for held in seen.queued):
            saw = (
                "a queue that is a second target gets every event, so it cannot say which ones the "
                "first missed. Name it in the first target's DeadLetterConfig."
            )
            return MistakeError("second-target", headline, saw)
        audit = seen.blueprint.queue(AUDIT)
        if audit and audit.dead_letter_queue:
            saw = (
                "your net is the queue's redrive policy, which serves only messages that got into "
                "the queue. This one did not, so the net belongs on the target."
            )
            return MistakeError("net-on-queue", headline, saw)
        saw = "the target has no DeadLetterConfig, and EventBridge does not retry a missing queue."
        return MistakeError("no-dlq", headline, saw)
