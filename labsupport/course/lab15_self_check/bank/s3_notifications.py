"""Questions on S3's notifications."""

from collections.abc import Sequence
from typing import Any

from ....grading import Evidence
from ....staging import admitting, policy
from ..bench import (
    MINUTE,
    WORKER,
    Bench,
    numbered,
    selecting,
)
from ..item import Domain, Measure, Refusal, Topic, right, wrong
from ..measures import RUN_OUTCOMES, RUNS, arrivals, entered, listed

topic = Topic(
    8,
    shown_in={
        "A bucket that tells": "quarterly-report first-notification",
        "Types and filters": "six-uploads removed-contract",
        "One event, one rule": "two-teams",
        "The function that triggers itself": "watermarks",
    },
)


def _object_events(seen: Evidence, queue: str) -> int:
    return sum("s3:TestEvent" not in sent.body for sent in entered(seen, queue))


@topic.number(
    Domain.PERFORMANCE,
    "A bucket invokes a function for `s3:ObjectCreated:*`, with the prefix `$prefix` and the "
    "suffix `$suffix`. These are uploaded, a minute apart: `in/a.csv`, `in/2026/b.csv`, "
    "`old/in/c.csv`, `in/d.csv.gz`, `inbox/e.csv`, and `in/a.csv` again. The handler never fails. "
    "How many times does it run?",
    3,
    "A key must begin with `$prefix`, at any depth and whatever follows, and end with `$suffix`. "
    "`in/a.csv` counts twice, since an overwrite creates an object too.",
    "A key is one string: compare its start and its end. Is an overwrite an event?",
    measure=RUNS,
    variants=({"prefix": "in"}, {"suffix": "a.csv"}),
)
def six_uploads(bench: Bench, prefix: str = "in/", suffix: str = ".csv") -> None:
    bucket = bench.bucket("imports")
    bench.trigger(bucket, bench.worker(), prefix=prefix, suffix=suffix)
    for key in (
        "in/a.csv",
        "in/2026/b.csv",
        "old/in/c.csv",
        "in/d.csv.gz",
        "inbox/e.csv",
        "in/a.csv",
    ):
        bench.upload(bucket, key)
        bench.wait(MINUTE)


@topic.choice(
    Domain.RESILIENT,
    "A bucket's notification invokes a function, which gets the object by the key in the event. It "
    "works for `report.pdf`, and fails with `NoSuchKey` for `Q1 report.pdf`. What should the "
    "handler do before it gets the object?",
    right(
        "Decode the key with `unquote_plus`.",
        "The event's key is URL-encoded with `+` for a space, and this undoes both.",
        step="key = urllib.parse.unquote_plus(key)",
    ),
    wrong(
        "Decode the key with `urllib`'s `unquote`.",
        "That undoes `%20`, but S3 writes a space as `+`.",
        "NoSuchKey",
        step="key = urllib.parse.unquote(key)",
    ),
    wrong(
        "Encode the key with `quote_plus`.",
        "It is encoded already, and boto3 wants the key as it was uploaded.",
        "NoSuchKey",
        step="key = urllib.parse.quote_plus(key)",
    ),
    wrong(
        "Wait a few seconds for the object to appear.",
        "The event is sent after the object is stored. It is the name that is wrong.",
        "NoSuchKey",
        step="time.sleep(5)",
    ),
    measure=RUN_OUTCOMES,
    goal="success",
)
def quarterly_report(bench: Bench, step: str) -> None:
    code = f"""
        key = record["s3"]["object"]["key"]
        {step}
        boto3.client("s3").get_object(Bucket="reports", Key=key)
    """
    bucket = bench.bucket("reports")
    bench.trigger(bucket, bench.worker(code))
    bench.upload(bucket, "Q1 report.pdf")
    bench.wait(5 * MINUTE)


@topic.number(
    Domain.RESILIENT,
    "A bucket already holds $old scans. Its first notification is then saved, sending "
    "`s3:ObjectCreated:*` to an empty queue. Later, $new more scans are uploaded. Nothing reads "
    "the queue. How many messages does it hold?",
    4,
    "One for each new scan, and the `s3:TestEvent` that S3 sent when the configuration was saved. "
    "Objects that were there before raise nothing.",
    "Does S3 announce what is there already? Does it send anything when a configuration is saved?",
    measure=arrivals("scans"),
    variants=({"old": 2, "new": 6}, {"old": 9, "new": 4}),
)
def first_notification(bench: Bench, old: int = 5, new: int = 3) -> None:
    bucket, queue = bench.bucket("scanned"), bench.open_queue("scans", "s3")
    bench.upload(bucket, *numbered("old", old))
    bench.notify(bucket, QueueConfigurations=[{"QueueArn": queue.arn} | selecting()])
    bench.wait(10 * MINUTE)
    bench.upload(bucket, *numbered("new", new))
    bench.wait(5 * MINUTE)


@topic.choice(
    Domain.RESILIENT,
    "Moderation and search each have a standard queue, and each must get an event for every `.png` "
    "that is uploaded under `art/`. Which designs work?",
    wrong(
        "A notification for each queue, with the same prefix and suffix.",
        "S3 refuses two rules that could match the same event.",
        Refusal("overlap"),
        rules=[selecting(prefix="art/", suffix=".png")] * 2,
    ),
    wrong(
        "One notification by the prefix, and one by the suffix.",
        "One key could satisfy both, so they overlap although they are written differently.",
        Refusal("overlap"),
        rules=[selecting(prefix="art/"), selecting(suffix=".png")],
    ),
    wrong(
        "One notification for `ObjectCreated:*`, and one for `ObjectCreated:Put`.",
        "The wildcard includes `Put`, so their event types overlap.",
        Refusal("overlap"),
        rules=[selecting(), selecting("s3:ObjectCreated:Put")],
    ),
    right(
        "One notification, to a topic that feeds both queues.",
        "The bucket has one rule, and the topic makes the copies.",
        way="topic",
    ),
    right(
        "EventBridge turned on, with a rule for each queue.",
        "Any number of EventBridge rules may match one event.",
        way="bus",
    ),
    measure=Measure(
        "Queues that hear of the upload",
        lambda seen: listed(q for q in ("moderation", "search") if _object_events(seen, q)),
    ),
    goal="moderation, search",
)
def two_teams(bench: Bench, way: str = "", rules: Sequence[dict[str, Any]] = ()) -> None:
    bucket = bench.bucket("gallery")
    queues = [
        bench.open_queue(name, "events" if way == "bus" else "s3")
        for name in ("moderation", "search")
    ]
    if way == "topic":
        uploads = bench.topic("uploads")
        admits = policy(admitting("s3", "sns:Publish", Resource=uploads.arn))
        bench.sns.set_topic_attributes(
            TopicArn=uploads.arn, AttributeName="Policy", AttributeValue=admits
        )
        for queue in queues:
            bench.feed(uploads, queue)
        bench.notify(
            bucket,
            TopicConfigurations=[
                {"TopicArn": uploads.arn} | selecting(prefix="art/", suffix=".png")
            ],
        )
    elif way == "bus":
        for queue in queues:
            bench.rule({"source": ["aws.s3"]}, {"Arn": queue.arn}, queue.name)
        bench.announce(bucket)
    else:
        bench.notify(
            bucket,
            QueueConfigurations=[
                {"QueueArn": q.arn} | r for q, r in zip(queues, rules, strict=True)
            ],
        )
    bench.upload(bucket, "art/cat.png")
    bench.wait(5 * MINUTE)


@topic.choice(
    Domain.COST,
    "Photos are uploaded under `new/`. The bucket invokes a function for every new object, and the "
    "function writes a watermarked copy, with the same file name, under `marked/` in the same "
    "bucket. Each photo is billed for about 16 runs. Which changes would each bring that down to "
    "one?",
    wrong(
        "Set the function's retry attempts to 0.",
        "These are not retries. Each run succeeds, and its copy is a new event.",
        range(15, 18),
        see=3,
        no_retries=True,
    ),
    wrong(
        "Set the function's reserved concurrency to 1.",
        "The chain already runs one at a time.",
        range(15, 18),
        reserved=1,
    ),
    right(
        "Give the notification the prefix `new/`.",
        "The copies then match no rule.",
        filters={"prefix": "new/"},
    ),
    wrong(
        "Give the notification the suffix `.jpg`.",
        "The copies end in `.jpg` too.",
        range(15, 18),
        filters={"suffix": ".jpg"},
    ),
    right(
        "Write the copies to a second bucket.",
        "The function's output can then never be its input.",
        output="marked",
    ),
    measure=RUNS,
    goal=1,
)
def watermarks(
    bench: Bench,
    filters: dict[str, str] | None = None,
    output: str = "photos",
    no_retries: bool = False,
    reserved: int = 0,
) -> None:
    photos, copies = bench.bucket("photos"), bench.bucket(output)
    code = f"boto3.client('s3').put_object(Bucket='{copies.name}', Key='marked/cat.jpg', Body=b'x')"
    bench.trigger(photos, bench.worker(code), **filters or {})
    if no_retries:
        bench.lambda_.put_function_event_invoke_config(FunctionName=WORKER, MaximumRetryAttempts=0)
    if reserved:
        bench.lambda_.put_function_concurrency(
            FunctionName=WORKER, ReservedConcurrentExecutions=reserved
        )
    bench.upload(photos, "new/cat.jpg")
    bench.wait(5 * MINUTE)


@topic.choice(
    Domain.SECURE,
    "A bucket of contracts has versioning on. Legal must hear when somebody runs `aws s3 rm` on a "
    "contract, which names no version. Which event types would each tell them?",
    wrong(
        "`s3:ObjectRemoved:Delete`",
        "That is for an object or a version that is removed for good, and here none is.",
        0,
        event="s3:ObjectRemoved:Delete",
    ),
    right(
        "`s3:ObjectRemoved:DeleteMarkerCreated`",
        "In a versioned bucket, a delete that names no version only adds a marker.",
        event="s3:ObjectRemoved:DeleteMarkerCreated",
    ),
    right(
        "`s3:ObjectRemoved:*`",
        "The wildcard covers both markers and permanent deletes.",
        event="s3:ObjectRemoved:*",
    ),
    wrong(
        "`s3:ObjectCreated:*`",
        "A delete marker becomes the newest version, but S3 announces it as a removal.",
        0,
        event="s3:ObjectCreated:*",
    ),
    wrong(
        "`s3:ObjectTagging:Delete`",
        "That is raised when an object's tags are removed.",
        0,
        event="s3:ObjectTagging:Delete",
    ),
    measure=Measure("Events that reach legal", lambda seen: _object_events(seen, "legal")),
    goal=1,
)
def removed_contract(bench: Bench, event: str) -> None:
    s3, bucket = bench.client("s3"), bench.bucket("contracts")
    s3.put_bucket_versioning(Bucket=bucket.name, VersioningConfiguration={"Status": "Enabled"})
    bench.upload(bucket, "lease.pdf")
    bench.notify(
        bucket,
        QueueConfigurations=[{"QueueArn": bench.open_queue("legal", "s3").arn} | selecting(event)],
    )
    s3.delete_object(Bucket=bucket.name, Key="lease.pdf")
    bench.wait(5 * MINUTE)
