import json

import pytest

from labsupport.cloud import trace
from labsupport.cloud.services.sns.delivery import RETRY_DELAYS
from tests.messaging import admit, bodies, subscribe, topic

SENDS = """
    import os, boto3
    from botocore.config import Config
    def handler(event, context):
        sqs = boto3.client("sqs", config=Config(retries={"total_max_attempts": event["attempts"]}))
        try:
            sqs.send_message(QueueUrl=event["url"], MessageBody="hello")
        finally:
            print("cleaned up")
        return "sent"
"""


@pytest.fixture
def send(aws):
    """Has a handler send one message. Returns its answer, and what the queue then holds."""
    queue = aws.queue("outbox")
    aws.function("sender", SENDS, Timeout=60)

    def invoke(attempts=1):
        event = json.dumps({"url": queue.url, "attempts": attempts})
        answer = json.load(aws.lambda_.invoke(FunctionName="sender", Payload=event)["Payload"])
        return answer["errorType"] if isinstance(answer, dict) else answer, bodies(
            aws.receive(queue)
        )

    return invoke


def test_a_crash_before_a_call_leaves_it_unmade_and_strikes_once(cloud, send):
    cloud.crash(before="outbox")
    assert send() == ("Runtime.ExitError", [])
    assert send() == ("sent", ["hello"])


def test_a_crash_after_a_call_keeps_its_effect_and_runs_no_finally(cloud, aws, send):
    cloud.crash(after="sqs")
    assert send() == ("Runtime.ExitError", ["hello"])
    logged = aws.client("logs").filter_log_events(logGroupName="/aws/lambda/sender")["events"]
    assert logged
    assert not any("cleaned up" in line["message"] for line in logged)


def test_a_lost_answer_raises_although_the_call_took_effect(cloud, send):
    cloud.lose_answer("outbox")
    assert send() == ("ConnectionClosedError", ["hello"])


def test_botocore_retries_a_lost_answer_and_so_sends_twice(cloud, send):
    cloud.lose_answer("outbox")
    assert send(attempts=3) == ("sent", ["hello", "hello"])


def test_a_dependency_is_down_for_as_long_as_was_asked(cloud, send):
    cloud.disrupt("outbox", 60)
    assert send() == ("ClientError", [])
    cloud.wait(60)
    assert send() == ("sent", ["hello"])


def test_a_slow_dependency_can_outlast_the_handler(cloud, send):
    cloud.disrupt("sqs", 1_000, slow_by=61)
    assert send() == ("Sandbox.Timedout", [])


@pytest.mark.parametrize(("kind", "error"), [("crashes", "Exit"), ("lost_answers", "Closed")])
def test_a_chance_strikes_some_calls_and_not_others(cloud, send, kind, error):
    cloud.inject(**{kind: 0.5})
    answers = [send()[0] for _ in range(20)]
    assert 0 < sum(error in answer for answer in answers) < 20
    assert "sent" in answers


@pytest.mark.parametrize(("name", "copies"), [("work", 2), ("work.fifo", 1)])
def test_only_a_standard_queue_hands_out_a_copy_while_the_first_is_running(
    cloud, aws, name, copies
):
    fifo = name.endswith(".fifo")
    queue = aws.queue(name, **({"FifoQueue": "true"} if fifo else {}))
    aws.function("worker", "import time\ndef handler(event, context): time.sleep(2)")
    aws.lambda_.create_event_source_mapping(FunctionName="worker", EventSourceArn=queue.arn)
    cloud.inject(copies=1)
    ids = {"MessageGroupId": "g", "MessageDeduplicationId": "d"} if fifo else {}
    aws.sqs.send_message(QueueUrl=queue.url, MessageBody="once", **ids)
    cloud.wait(60)
    runs = [event for event in cloud.trace if isinstance(event, trace.Finished)]
    assert len(runs) == copies
    assert runs[-1].started < runs[0].at


@pytest.mark.parametrize(("days", "arrives"), [(22, True), (24, False)])
def test_sns_retries_an_endpoint_that_is_down_for_23_days(cloud, aws, days, arrives):
    orders, queue = topic(aws, "orders"), aws.queue("inbox", MessageRetentionPeriod=14 * 86_400)
    admit(aws, queue, orders)
    subscribe(aws, orders, queue, RawMessageDelivery="true")
    cloud.disrupt("inbox", days * 86_400)
    aws.sns.publish(TopicArn=orders, Message="hello")
    cloud.wait(25 * 86_400)
    assert bodies(aws.receive(queue)) == ["hello"] * arrives
    drops = [event.reason for event in cloud.trace if isinstance(event, trace.Dropped)]
    assert ["100,015 retries" in reason for reason in drops] == [True] * (not arrives)
    assert sum(RETRY_DELAYS) // 86_400 == 23


@pytest.mark.usefixtures("send")
@pytest.mark.parametrize(
    ("call", "error", "says"),
    [
        (lambda cloud: cloud.crash(before="outbx"), ValueError, "Try one of: outbox"),
        (lambda cloud: cloud.disrupt("Outbox", 5), ValueError, "Try one of: outbox"),
        (lambda cloud: cloud.crash(), TypeError, "one of before and after"),
        (lambda cloud: cloud.disrupt("outbox", -1), ValueError, "0 or more"),
        (lambda cloud: cloud.inject(crashes=20), ValueError, "from 0 to 1"),
    ],
)
def test_a_fault_that_could_never_strike_is_refused(cloud, call, error, says):
    with pytest.raises(error, match=says):
        call(cloud)
