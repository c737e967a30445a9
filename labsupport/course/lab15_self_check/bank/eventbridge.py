"""Questions on EventBridge's rules, targets and archives."""

import json

from ....grading import Evidence
from ....staging import admitting
from ...shared.trail_scenes import logging_trail
from ..bench import (
    HOUR,
    MINUTE,
    Bench,
    numbered,
)
from ..item import Domain, Measure, Topic, api_reference, right, wrong
from ..measures import (
    arrivals,
    listed,
)

topic = Topic(
    9,
    shown_in={
        "One switch": "quiet-new-bucket",
        "Patterns": "prefix-and-suffix",
        "Matched is not delivered": "role-for-a-workflow two-hours-denied",
        "Archive and replay": "replayed-twice swelling-archive",
    },
)

_UPLOADS = {"source": ["aws.s3"], "detail-type": ["Object Created"]}
_ORDERS = {"source": ["shop"]}


def _end_and_delay(seen: Evidence) -> str:
    ends = ((j.fate, j.ending.at - j.sent.at) for j in seen.journeys if j.ending)
    return listed(f"{fate} {'at once' if delay < MINUTE else 'later'}" for fate, delay in ends)


@topic.number(
    Domain.PERFORMANCE,
    'A rule for a bucket\'s `Object Created` events matches the key with `[{"prefix": "$prefix"}, '
    '{"suffix": "$suffix"}]`, and has one queue as its target. These are uploaded: `raw/a.mp4`, '
    "`raw/b.txt`, `cut/c.mp4` and `cut/d.txt`. How many messages does the queue get?",
    3,
    "The conditions in one list are alternatives, so a key needs only to begin with `$prefix` or "
    "to end with `$suffix`. An event that meets both is still delivered once.",
    "In a bucket's own notification, prefix and suffix must both hold. What does a list mean in a "
    "pattern?",
    measure=arrivals("videos"),
    variants=({"prefix": "cut/", "suffix": ".txt"}, {"prefix": "raw/a"}),
)
def prefix_and_suffix(bench: Bench, prefix: str = "raw/", suffix: str = ".mp4") -> None:
    bucket, key = bench.bucket("footage"), [{"prefix": prefix}, {"suffix": suffix}]
    bench.rule(
        _UPLOADS | {"detail": {"object": {"key": key}}},
        {"Arn": bench.open_queue("videos", "events").arn},
    )
    bench.announce(bucket)
    bench.upload(bucket, "raw/a.mp4", "raw/b.txt", "cut/c.mp4", "cut/d.txt")
    bench.wait(MINUTE)


@topic.choice(
    Domain.RESILIENT,
    "A rule on the default bus has a correct pattern for `Object Created` from a new bucket in the "
    "same Region. Uploads succeed, and the rule's `MatchedEvents` metric has no data. What is "
    "missing?",
    right(
        "The bucket's own setting for Amazon EventBridge.",
        "It is off until you turn it on, bucket by bucket. It needs no permission.",
        fix="switch",
    ),
    wrong(
        "A trail that is logging the account's management events.",
        "A trail gives `AWS API Call via CloudTrail` events. `Object Created` comes from S3 "
        "itself.",
        0,
        see=10,
        fix="trail",
    ),
    wrong(
        "A statement for `s3.amazonaws.com` in the target's policy.",
        "It is EventBridge that calls the target, and a denied delivery would still count as "
        "matched.",
        0,
        fix="policy",
    ),
    wrong(
        "Versioning on the bucket, to make each upload an event.",
        "A bucket announces uploads with versioning on or off.",
        0,
        fix="versioning",
    ),
    measure=Measure("Events that reach the target", arrivals("uploads").read, rows=()),
    goal=1,
)
def quiet_new_bucket(bench: Bench, fix: str) -> None:
    bucket, queue = bench.bucket("fresh"), bench.open_queue("uploads", "events")
    bench.rule(_UPLOADS, {"Arn": queue.arn})
    if fix == "switch":
        bench.announce(bucket)
    elif fix == "trail":
        logging_trail(bench)
    elif fix == "policy":
        both = {"Service": ["events.amazonaws.com", "s3.amazonaws.com"]}
        bench.guard(queue, admitting("s3", "sqs:SendMessage") | {"Principal": both})
    else:
        bench.client("s3").put_bucket_versioning(
            Bucket=bucket.name, VersioningConfiguration={"Status": "Enabled"}
        )
    bench.upload(bucket, "cat.jpg")
    bench.wait(MINUTE)


@topic.choice(
    Domain.SECURE,
    "A rule is to start a Step Functions workflow for each large upload. Its target names a role. "
    "What must that role be like?",
    wrong(
        "It trusts Step Functions, and allows `states:StartExecution`.",
        "The workflow's own role trusts Step Functions. This one is assumed by the caller.",
        0,
        trusts="states",
        action="states:StartExecution",
    ),
    wrong(
        "It trusts S3, and allows `states:StartExecution`.",
        "S3 only puts the event on the bus, and needs no role for that.",
        0,
        trusts="s3",
        action="states:StartExecution",
    ),
    wrong(
        "EventBridge may assume it, and it may put events on a bus.",
        "That is for a target that is another bus.",
        0,
        trusts="events",
        action="events:PutEvents",
    ),
    right(
        "EventBridge may assume it, and it may start the state machine.",
        "EventBridge assumes the role, and starts the execution with it.",
        trusts="events",
        action="states:StartExecution",
    ),
    measure=Measure("Executions started", arrivals("review").read),
    goal=1,
)
def role_for_a_workflow(bench: Bench, trusts: str, action: str) -> None:
    role, bucket = bench.role(trusts, action), bench.bucket("documents")
    own_role = role if trusts == "states" else bench.role("states", "logs:*")
    definition = json.dumps({"StartAt": "End", "States": {"End": {"Type": "Succeed"}}})
    created = bench.client("stepfunctions").create_state_machine(
        name="review", definition=definition, roleArn=own_role.arn
    )
    bench.rule(_UPLOADS, {"Arn": created["stateMachineArn"], "RoleArn": role.arn})
    bench.announce(bucket)
    bench.upload(bucket, "passport.pdf")
    bench.wait(MINUTE)


@topic.number(
    Domain.RESILIENT,
    "A bus has an archive of everything, and two rules that match every order: one for billing, "
    "and one for an audit queue. While billing is broken, $orders orders arrive. After the fix, "
    "that hour is replayed with no rules chosen. Someone then starts a second replay, from the "
    "same start until now. How many messages has the audit queue had in all?",
    9,
    "It had the $orders when they happened, and $orders from each replay, which goes to every "
    "rule unless you choose. Replayed events are not archived again.",
    "Which rules does a replay go to by default? Does the archive grow when events are replayed?",
    measure=arrivals("audit"),
    variants=({"orders": 5}, {"orders": 4}),
)
def replayed_twice(bench: Bench, orders: int = 3) -> None:
    events, start = bench.client("events"), bench.cloud.now
    bus = events.describe_event_bus()["Arn"]
    archive = events.create_archive(ArchiveName="all", EventSourceArn=bus)["ArchiveArn"]
    for name in ("billing", "audit"):
        bench.rule(_ORDERS, {"Arn": bench.open_queue(name, "events").arn}, name)
    bench.wait(10 * MINUTE)
    bench.put_events(*numbered("order", orders))
    for name in ("first", "second"):
        bench.wait(HOUR)
        events.start_replay(
            ReplayName=name,
            EventSourceArn=archive,
            EventStartTime=start,
            EventEndTime=bench.cloud.now,
            Destination={"Arn": bus},
        )
    bench.wait(HOUR)


@topic.choice(
    Domain.RESILIENT,
    "A rule's target is a queue, with the default retry policy and a working DLQ. A deploy removes "
    "EventBridge from the target queue's policy, and two hours later it is put back. What has "
    "become of an event that matched just after the deploy?",
    wrong(
        "It was retried, and arrived after the repair.",
        "The 24 hours of retries are for throttles and outages, not for denials.",
        "none",
    ),
    right(
        "It went to the DLQ at once, with no retry.",
        "A missing permission is not retried. The dead letter's `ERROR_CODE` says why.",
        "dead-lettered at once",
    ),
    wrong(
        "It was retried 185 times, and then went to the DLQ.",
        "Retrying would not cure a denial, so EventBridge does not try.",
        "dead-lettered later",
    ),
    wrong(
        "It was dropped at once, and is not in the DLQ.",
        "The DLQ takes whatever could not be delivered, retried or not.",
        "dropped at once",
    ),
    measure=Measure("How the event ends", _end_and_delay),
)
def two_hours_denied(bench: Bench) -> None:
    queue, dlq = bench.open_queue("orders", "events"), bench.open_queue("dlq", "events")
    bench.rule(_ORDERS, {"Arn": queue.arn, "DeadLetterConfig": {"Arn": dlq.arn}})
    bench.guard(queue, admitting("sns", "sqs:SendMessage"))
    bench.put_events("order-1")
    bench.wait(2 * HOUR)
    bench.guard(queue, admitting("events", "sqs:SendMessage"))
    bench.wait(HOUR)


topic.cited_choice(
    "swelling-archive",
    Domain.COST,
    "An archive was made on a busy bus with the default settings, and what it stores grows every "
    "month. The team only ever replays uploads, and only from the last two weeks. Which changes to "
    "the archive keep its size down?",
    wrong("Set its retention to 0 days.", "That is the default, and it means indefinitely."),
    wrong("Replay it each week.", "A replay reads the archive, and removes nothing."),
    right("Set its retention to 14 days.", "By default an archive keeps events indefinitely."),
    right(
        "Give it a pattern that matches uploads.",
        "With no pattern, it takes every event on the bus.",
    ),
    wrong(
        "Narrow the patterns of the rules that it replays to.",
        "An archive takes events from the bus, whether or not your rules match them.",
    ),
    source=api_reference("eventbridge-2015-10-07", "CreateArchive"),
)
