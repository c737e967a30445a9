"""Questions on a whole design, from its requirements."""

from ....cloud.runtime.journeys import label_of
from ....grading import Evidence
from ....staging import admitting, policy
from ...shared.trail_scenes import log_bucket, logging_trail
from ..bench import MINUTE, RAISES, WORKER, Bench, call_to_dynamodb, numbered
from ..item import Domain, Measure, Topic, api_reference, guide, right, wrong
from ..measures import arrivals, entered, listed

topic = Topic(
    14,
    shown_in={
        "Telemetry": "three-days-back tomorrows-report",
        "Payments": "one-publish",
        "Identity": "human-review",
        "Alerts": "second-region",
        "Operations": "frozen-cards",
    },
)

_ABROAD = "eu-west-1"


def _kept(seen: Evidence) -> str:
    return listed(dict.fromkeys(label_of(sent.body) for sent in entered(seen, "net")))


@topic.number(
    Domain.RESILIENT,
    "A wallet publishes payments to a FIFO topic, with the payment's id as the deduplication id. "
    "A FIFO ledger queue and two standard queues, for SMS and fraud, are subscribed. The app "
    "publishes $sent payments, and repeats one of them 10 seconds later. How many messages enter "
    "the three queues in all?",
    12,
    "The topic drops the repeat before it makes any copy, so each queue gets $sent. A FIFO topic "
    "may feed standard queues.",
    "Can a FIFO topic feed a standard queue? Is the repeat dropped by the topic, or by the "
    "ledger's queue?",
    measure=arrivals("ledger.fifo", "sms", "fraud"),
    variants=({"sent": 6}, {"sent": 5}),
)
def one_publish(bench: Bench, sent: int = 4) -> None:
    payments = bench.topic("payments.fifo")
    for name in ("ledger.fifo", "sms", "fraud"):
        bench.feed(payments, bench.queue(name))
    bench.publish(payments, *numbered("A", sent))
    bench.wait(10)
    bench.publish(payments, "A-4")
    bench.wait(MINUTE)


@topic.choice(
    Domain.SECURE,
    "A wallet runs in ap-southeast-1, where a rule alerts on `DeleteTable`. A multi-Region trail "
    "is logging. The wallet now keeps tables in eu-west-1 too, and deletions there must raise an "
    "alert as well. Which designs work?",
    right(
        "A copy of the rule in eu-west-1, with a target there.",
        "The event is on that Region's default bus, so a rule there hears it.",
        way="copy",
    ),
    right(
        "A rule in eu-west-1 that forwards to the default bus in ap-southeast-1.",
        "A bus in another Region may be a target, and the first rule then matches the event.",
        way="forward",
    ),
    wrong(
        "Both Regions listed under `region`, in the first rule's pattern.",
        "A pattern chooses among the events on its own bus, and fetches none.",
        0,
        see=10,
        way="pattern",
    ),
    wrong(
        "A copy of the rule in us-east-1, where global events are recorded.",
        "That is for global services such as IAM. DynamoDB is regional.",
        0,
        see=10,
        way="global",
    ),
    wrong(
        "A second trail in eu-west-1, writing to the bucket in ap-southeast-1.",
        "Where the log files go has no bearing on which bus gets the event.",
        0,
        see=10,
        way="trail",
    ),
    measure=Measure("Alerts", arrivals("alerts").read, rows=("DeleteTable",)),
    goal=1,
)
def second_region(bench: Bench, way: str) -> None:
    home, pattern = bench.cloud.region, call_to_dynamodb("DeleteTable")
    logging_trail(bench, every_region=True)
    regions = {"region": [home, _ABROAD]} if way == "pattern" else {}
    bench.rule(pattern | regions, {"Arn": bench.open_queue("alerts", "events").arn})
    if way in ("copy", "global"):
        region = _ABROAD if way == "copy" else "us-east-1"
        arn = f"arn:aws:sqs:{region}:{bench.cloud.account}:alerts"
        admits = policy(admitting("events", "sqs:SendMessage", Resource=arn))
        bench.client("sqs", region).create_queue(QueueName="alerts", Attributes={"Policy": admits})
        bench.rule(pattern, {"Arn": arn}, region=region)
    elif way == "forward":
        bus = bench.client("events").describe_event_bus()["Arn"]
        target = {"Arn": bus, "RoleArn": bench.role("events", "events:PutEvents").arn}
        bench.rule(pattern, target, region=_ABROAD)
    elif way == "trail":
        cloudtrail = bench.client("cloudtrail", _ABROAD)
        cloudtrail.create_trail(Name="europe", S3BucketName=log_bucket(bench).name)
        cloudtrail.start_logging(Name="europe")
    bench.drop_table("balances", _ABROAD)
    bench.wait(15 * MINUTE)


@topic.choice(
    Domain.RESILIENT,
    "In a wallet, an EventBridge rule invokes a function that freezes cards. No event may be lost, "
    "whether the handler raises or the rule loses its permission to invoke. Which pair of safety "
    "nets keeps both kinds?",
    wrong(
        "A DLQ on the rule's target, and 185 retries on the rule's target.",
        "Both are about delivery, which has succeeded by the time the handler raises.",
        "denied-event",
        see=9,
        on_target=True,
    ),
    wrong(
        "An on-failure destination on the function, and a DLQ on the function.",
        "Both are Lambda's, and a denied event never reaches Lambda.",
        "failing-event",
        see=3,
        destination=True,
        on_function=True,
    ),
    right(
        "A DLQ on the rule's target, and an on-failure destination on the function.",
        "Each hop needs a net of its own: one for what is not delivered, and one for what is "
        "delivered and fails.",
        on_target=True,
        destination=True,
    ),
    wrong(
        "185 retries on the rule's target, and a DLQ on the function.",
        "A denial is never retried, so that event is lost at once.",
        "failing-event",
        see=9,
        on_function=True,
    ),
    measure=Measure("The events that are kept", _kept),
    goal="failing-event, denied-event",
)
def frozen_cards(
    bench: Bench, on_target: bool = False, destination: bool = False, on_function: bool = False
) -> None:
    function, net = bench.worker(RAISES), bench.open_queue("net", "events")
    bench.let_invoke("events", function)
    target = {"Arn": function.arn, "RetryPolicy": {"MaximumRetryAttempts": 185}}
    bench.rule(
        {"source": ["shop"]}, target | ({"DeadLetterConfig": {"Arn": net.arn}} if on_target else {})
    )
    if destination:
        bench.on_failure(function, net.arn)
    if on_function:
        bench.lambda_.update_function_configuration(
            FunctionName=WORKER, DeadLetterConfig={"TargetArn": net.arn}
        )
    bench.put_events("failing-event")
    bench.wait(5 * MINUTE)
    bench.lambda_.remove_permission(FunctionName=WORKER, StatementId="events")
    bench.put_events("denied-event")
    bench.wait(MINUTE)


topic.cited_choice(
    "three-days-back",
    Domain.RESILIENT,
    "A wallet's telemetry is read by a fraud model and a dashboard, each at its own pace. After a "
    "bad release, the model must be able to read the last three days again, in order for each "
    "device. Where should the telemetry go?",
    wrong(
        "A Kinesis stream, with the default retention.",
        "The default is 24 hours, and raising it later does not bring back what has expired.",
        see=11,
    ),
    wrong(
        "A FIFO queue for each reader, with a retention of 14 days.",
        "A consumer deletes what it has handled, so there is nothing to read again.",
        see=2,
    ),
    right(
        "A Kinesis stream, with its retention raised to 7 days.",
        "Reading removes nothing from a stream, so a reader can go back to any time within its "
        "retention.",
    ),
    wrong(
        "A standard topic, with a standard queue and a DLQ for each reader.",
        "A DLQ holds only what failed, and standard queues keep no order.",
        see=5,
    ),
    source=api_reference("kinesis-2013-12-02", "IncreaseStreamRetentionPeriod"),
)

topic.cited_choice(
    "tomorrows-report",
    Domain.COST,
    "A wallet's servers emit a light, uneven flow of usage records. They are needed only in S3, "
    "gathered into files, for the next day's report. Nothing reads them live. Which design does "
    "that with the least to pay for and run?",
    right(
        "Put them to Firehose, which writes them to S3 in batches.",
        "Firehose takes direct puts and does the buffering. There is no stream to pay for.",
    ),
    wrong(
        "Put them in a Kinesis stream, which Firehose reads and writes to S3.",
        "That works, but the stream is paid for too, and nothing needs its live readers or its "
        "replay.",
        see=11,
    ),
    wrong(
        "Publish them to a topic, whose function writes each one to S3.",
        "That is an invocation and an object for every record, and nothing gathers them into "
        "files.",
        see=3,
    ),
    wrong(
        "Send them to a queue, which a server drains to S3.",
        "That is a server to pay for and patch, and batching code to write.",
        see=0,
    ),
    source=api_reference("firehose-2015-08-04", "CreateDeliveryStream"),
)

topic.cited_choice(
    "human-review",
    Domain.RESILIENT,
    "When a large identity document is uploaded, a review must start. It runs two automatic "
    "checks, and then pauses until a person approves, which can take days. An EventBridge rule "
    "matches the uploads. What should its target be?",
    wrong(
        "An Express workflow that waits for a task token.",
        "Express workflows do not support waiting for a callback.",
    ),
    right(
        "A Standard workflow, paused until the approver sends its token back.",
        "A Standard workflow can pause until somebody calls back with the token.",
    ),
    wrong(
        "A function that sleeps, and looks for the approval in a loop.",
        "An invocation is ended by its timeout long before a day has passed.",
        see=3,
    ),
    wrong(
        "A queue whose worker keeps the message hidden.",
        "A received message can be kept hidden for 12 hours at most.",
        see=1,
    ),
    source=guide(
        "Integrating optimized services with Step Functions",
        "step-functions/latest/dg/integrate-optimized",
    ),
)
