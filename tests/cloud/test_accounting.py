"""Whatever the architecture and the faults, no message goes missing from the trace."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import labsupport
from labsupport.cloud import trace
from labsupport.cloud.runtime.journeys import journeys
from tests.account import Account
from tests.messaging import admit, depths, filtering, subscribe, topic

HANDLER = """
    import json, os, time

    def handler(event, context):
        failures = []
        for record in event["Records"]:
            work = json.loads(record["body"])["work"]
            first_try = record["attributes"]["ApproximateReceiveCount"] == "1"
            time.sleep({"slow": 2, "stuck": 60}.get(work, 0))
            blocked = failures and "SequenceNumber" in record["attributes"]
            if work == "poison" or (work == "flaky" and first_try) or blocked:
                if os.environ["PARTIAL"] == "False":
                    raise RuntimeError(work)
                failures.append({"itemIdentifier": record["messageId"]})
        return {"batchItemFailures": failures}
"""
ENDINGS = (trace.Done, trace.HandedOn, trace.DeadLettered, trace.Expired, trace.Dropped)


@dataclass(frozen=True)
class Scenario:
    seed: int
    fifo: bool
    route: str
    receives: int | None
    visibility: int
    retention: int
    batch_size: int
    partial: bool
    reserved: int | None
    duplicates: float
    reordering: float
    traffic: list[tuple[str, str, int, bool]]
    """The work, the group, the pause that follows, and whether the producer sends it twice."""
    wait: int


def one_of(*values):
    return st.sampled_from(values)


WORK = one_of("fine", "flaky", "poison", "slow", "stuck", "unwanted")
SCENARIOS = st.builds(
    Scenario,
    seed=st.integers(0, 999),
    fifo=st.booleans(),
    route=one_of("direct", "topic", "direct", "topic", "denied", "denied, with a DLQ"),
    receives=one_of(None, 1, 3),
    visibility=one_of(5, 30),
    retention=one_of(60, 345_600),
    batch_size=one_of(1, 3, 10),
    partial=st.booleans(),
    reserved=one_of(None, None, 1, 0),
    duplicates=one_of(0, 0.5),
    reordering=one_of(0, 0.5),
    traffic=st.lists(
        st.tuples(WORK, one_of(*"abc"), one_of(0, 0, 1, 20), st.booleans()), min_size=4, max_size=12
    ),
    wait=one_of(0, 3, 40, 200),
)


def examples(count):
    return settings(
        max_examples=count,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )


def build(aws, s):
    """The queues, and how a producer sends."""
    suffix = ".fifo" if s.fifo else ""
    dlq = aws.queue(f"dlq{suffix}", MessageRetentionPeriod=2 * s.retention)
    queue = aws.queue(
        f"work{suffix}",
        dlq=s.receives and dlq,
        receives=s.receives,
        VisibilityTimeout=s.visibility,
        MessageRetentionPeriod=s.retention,
    )
    variables = {"Variables": {"PARTIAL": str(s.partial)}}
    function = aws.function("worker", HANDLER, Timeout=5, Environment=variables)
    if s.reserved is not None:
        aws.lambda_.put_function_concurrency(
            FunctionName=function.name, ReservedConcurrentExecutions=s.reserved
        )
    reporting = ["ReportBatchItemFailures"] * s.partial
    aws.mapping(queue, function, BatchSize=s.batch_size, FunctionResponseTypes=reporting)
    if s.route == "direct":
        return [queue, dlq], lambda body, **ids: aws.send(queue, body, **ids)
    arn = topic(aws, f"orders{suffix}")
    if s.route == "topic":
        admit(aws, queue, arn)
    net = admit(aws, dlq, arn) if s.route == "denied, with a DLQ" else None
    wanted = filtering({"work": [{"anything-but": "unwanted"}]}, "MessageBody")
    subscribe(aws, arn, queue, True, net, **wanted)
    return [queue, dlq], lambda body, **ids: aws.sns.publish(TopicArn=arn, Message=body, **ids)


def play(s):
    """The trace, the number of sends of each id, and each queue's depths as SQS reports them."""
    with labsupport.simulate(s.seed, duplicates=s.duplicates, reordering=s.reordering) as cloud:
        aws, sends = Account.of(cloud), Counter()
        queues, send = build(aws, s)
        for number, (work, group, pause, twice) in enumerate(s.traffic):
            ids = {"MessageGroupId": group, "MessageDeduplicationId": str(number)} if s.fifo else {}
            for _ in range(1 + twice):
                send(json.dumps({"id": number, "work": work}), **ids)
                sends[str(number)] += 1
            aws.wait(pause)
        aws.wait(s.wait + 1)  # a topic holds a reordered copy back for up to a second
        return list(cloud.trace), sends, {queue.arn: depths(aws, queue) for queue in queues}


def replay(events):
    """Where each unfinished message is, and in what state. Each step must follow from the last."""
    held, seen = {}, set()
    for event in events:
        if isinstance(event, trace.Sent):
            assert event.message not in seen
            seen.add(event.message)
            held[event.message] = (event.where, "delayed" if event.delay else "visible")
        elif isinstance(event, trace.MessageEvent):
            where, state = held.pop(event.message)
            assert where == event.where
            if isinstance(event, trace.Received):
                assert state == "visible"
                held[event.message] = (where, "in flight")
            elif isinstance(event, trace.Appeared):
                assert state != "visible"
                held[event.message] = (where, "visible")
            elif isinstance(event, trace.DeadLettered) and event.net == "redrive policy":
                held[event.message] = (event.to, "visible")
            else:
                assert isinstance(event, ENDINGS)
    return held


@examples(80)
@given(SCENARIOS)
def test_every_message_is_accounted_for(scenario):
    events, sends, reported = play(scenario)
    held = replay(events)
    counts = Counter(held.values())
    states = ("visible", "in flight", "delayed")
    assert {arn: tuple(counts[arn, state] for state in states) for arn in reported} == reported
    assert {where for where, _ in held.values()} <= reported.keys()

    paths = journeys(events)
    assert Counter(path.label for path in paths if not path.is_duplicate) == sends
    work, _ = reported.values()
    assert sum(path.fate == "waiting" for path in paths) == sum(work)
    for path in paths:
        if path.fate in ("dropped", "dead-lettered"):
            assert path.ending.reason
        if path.fate == "done":
            assert json.loads(path.sent.body)["work"] not in ("poison", "stuck")
            assert any(attempt.outcome == "success" for attempt in path.attempts)


@examples(40)
@given(SCENARIOS.map(lambda s: Scenario(**vars(s) | {"fifo": True, "wait": 200})))
def test_a_fifo_group_is_worked_on_in_order(scenario):
    events, _, reported = play(scenario)
    work, _ = reported
    lines, sent, hidden, done = defaultdict(list), {}, set(), defaultdict(list)
    for event in events:
        if not isinstance(event, trace.MessageEvent) or event.where != work:
            continue
        if isinstance(event, trace.Sent):
            sent[event.message] = event
            lines[event.group].append(event.message)
            continue
        line = lines[sent[event.message].group]
        if isinstance(event, trace.Received):
            # All that is ahead of it left in the same receive.
            assert all((ahead, event.at) in hidden for ahead in line[: line.index(event.message)])
            hidden.add((event.message, event.at))
        elif isinstance(event, ENDINGS):
            if isinstance(event, trace.Done):
                assert line[0] == event.message
                done[sent[event.message].group].append(json.loads(sent[event.message].body)["id"])
            line.remove(event.message)
    assert all(ids == sorted(set(ids)) for ids in done.values())


@examples(15)
@given(SCENARIOS)
def test_one_seed_gives_one_trace(scenario):
    assert play(scenario) == play(scenario)
