"""A title or a folded line is true of every message that it speaks for."""

import pytest
import requests

from labsupport import blueprint, plots
from tests.events import put, rule, watching
from tests.messaging import admit, subscribe, topic
from tests.plots.geometry import faults, written
from tests.rest_apis import RestApi, offline, to_stream  # noqa: F401
from tests.streams import Stream

MOODY = """
    import time
    def handler(event, context):
        body = event["Records"][0].get("body", "bad")
        time.sleep(10 * body.startswith("slow"))
        assert not body.startswith("bad")
"""


def consumed(aws, name="jobs", source=MOODY, **queue):
    made = aws.queue(name, **queue)
    aws.mapping(made, aws.function(f"{name.partition('.')[0]}-worker", source), BatchSize=1)
    return made


def title(picture):
    return picture.text.splitlines()[0]


def lines(picture):
    return [" ".join(line.split()) for line in picture.text.splitlines()[1:]]


def test_timeouts_errors_and_different_nets_are_not_folded_together(aws, cloud):
    jobs = consumed(aws, dlq=aws.queue("dead"), receives=1)
    chores = consumed(aws, "chores", dlq=aws.queue("parked"), receives=1)
    for number in range(10):
        for queue, kind in ((jobs, "slow"), (jobs, "bad"), (chores, "bad-chore")):
            aws.send(queue, f"{kind}-{number}")
    aws.wait(120)
    assert [line.partition(" after")[0] for line in lines(plots.timeline(cloud.trace))] == [
        "slow-0 and 9 more timed out once, dead-lettered to dead",
        "bad-0 and 9 more failed once, dead-lettered to dead",
        "bad-chore-0 and 9 more failed once, dead-lettered to parked",
    ]


def test_a_line_for_many_groups_blames_no_one_head(aws, cloud):
    queue = consumed(aws, "jobs.fifo", ContentBasedDeduplication="true")
    for group in range(20):
        for kind in ("bad", "later"):
            aws.send(queue, f"{kind}-{group}", MessageGroupId=str(group))
    aws.wait(50)
    picture = plots.timeline(cloud.trace, now=50)
    assert "later-0 and 19 more stuck behind 20 others after 50 seconds" in lines(picture)
    assert "stuck behind 20 others" in written(picture)


def test_a_line_of_unlike_counts_says_at_most(aws, cloud):
    queue = consumed(aws)
    for number in range(20):
        aws.send(queue, f"bad-{number}")
        aws.wait(30)
    [line] = lines(plots.timeline(cloud.trace, now=600))
    assert line.startswith("bad-0 and 19 more failed at most 20 times, still waiting")


@pytest.mark.parametrize(("messages", "is_explained"), [(3, False), (30, True)])
def test_the_legend_explains_pale_marks_when_there_are_some(aws, cloud, messages, is_explained):
    queue = consumed(aws)
    for number in range(messages):
        aws.send(queue, f"good-{number}")
        aws.wait(1)
    texts = written(plots.timeline(cloud.trace))
    assert any(text.startswith("pale:") for text in texts) == is_explained


def test_a_short_band_of_retries_still_has_its_count(aws, cloud):
    aws.send(consumed(aws, dlq=aws.queue("dead"), receives=50), "bad")
    aws.wait(6_000)
    aws.send(aws.queue("idle"), "late")
    assert "failed 50 times" in written(plots.timeline(cloud.trace))


def test_namesakes_are_told_apart(aws, cloud):
    queue = consumed(aws, "jobs.fifo", ContentBasedDeduplication="true")
    for _ in range(2):
        aws.send(queue, "pay", MessageGroupId="a")
        aws.wait(5)
    assert title(plots.timeline(cloud.trace)) == (
        "the second pay was dropped as a repeat; the first pay was done first time"
    )


def test_a_fan_out_counts_copies_and_does_not_begin_with_others(aws, cloud):
    orders, queue = topic(aws, "orders"), consumed(aws)
    admit(aws, queue, orders)
    subscribe(aws, orders, queue)
    subscribe(aws, orders, aws.queue("picky"), FilterPolicy='{"colour": ["red"]}')
    for number in range(3):
        aws.sns.publish(TopicArn=orders, Message=f"order-{number}")
    aws.wait(5)
    assert title(plots.timeline(cloud.trace)) == (
        "3 copies were done first time; 3 copies were filtered out"
    )


def test_a_thousand_namesakes_fold_in_a_journey_and_the_odd_one_shows(aws, cloud):
    queue = consumed(aws)
    for _ in range(1_000):
        aws.send(queue, "hello")
    aws.send(aws.queue("idle"), "hello")
    aws.wait(60)
    many, odd = lines(plots.journey(cloud.trace, "hello"))
    assert many == "jobs → jobs-worker (ran once): the first of 1,000 alike: done"
    assert odd.startswith("idle: still waiting")


def test_a_journey_with_too_many_branches_keeps_the_one_that_failed(aws, cloud):
    orders = topic(aws, "orders")
    for number in range(14):
        queue = aws.queue(f"team-{number}")
        if number < 13:
            admit(aws, queue, orders)
        subscribe(aws, orders, queue)
    aws.sns.publish(TopicArn=orders, Message="order")
    aws.wait(5)
    picture = plots.journey(cloud.trace, "order")
    assert title(picture).startswith("order was lost on the way to team-13 and left waiting in")
    assert title(picture).endswith("(2 more not shown)")
    assert lines(picture)[-1].startswith("orders → team-13: lost")


def test_an_event_that_reached_its_function_was_not_lost_on_the_way(aws, cloud):
    aws.function("worker", MOODY)
    aws.lambda_.invoke(FunctionName="worker", InvocationType="Event", Payload='{"id": "job"}')
    aws.wait(600)
    assert title(plots.journey(cloud.trace, "job")) == "job was lost at worker"


def test_a_journey_that_no_rule_matched_has_a_whole_title(aws, cloud):
    watching(aws, {"source": ["another"]})
    put(aws)
    assert title(plots.journey(cloud.trace, "order-1")) == "order-1 was not matched by orders"


@pytest.mark.parametrize(
    ("call", "did"),
    [
        ("list_queues()", "called ListQueues once"),
        ("get_queue_url(QueueName='gone')", "failed to call GetQueueUrl"),
    ],
)
def test_steps_name_a_call_that_has_no_target_or_that_failed(aws, cloud, call, did):
    source = f"import boto3\ndef handler(event, context): boto3.client('sqs').{call}"
    aws.send(consumed(aws, source=source), "job")
    aws.wait(5)
    assert title(plots.steps(cloud.trace)) == f"For job, 1 run {did}"


def test_a_retrys_line_starts_after_the_first_run_has_ended(aws, cloud):
    aws.send(consumed(aws), "bad")
    aws.wait(40)
    [axes] = plots.steps(cloud.trace).figure.axes
    _, first, _, second = (line.get_segments()[0][:, 1] for line in axes.collections)
    assert max(first) < min(second)


def test_the_depth_of_many_queues_has_a_short_title_that_counts_those_not_shown(aws, cloud):
    for number in range(7):
        queue = consumed(aws, f"busy-{number}")
        for _ in range(2):
            aws.send(queue, "good")
    aws.send(aws.queue("idle"), "left")
    aws.wait(5)
    picture = plots.depth(cloud.trace)
    assert title(picture) == (
        "Of 8 queues, idle still holds 1 message (the 6 that were deepest are shown)"
    )
    assert [axes.get_title("left") for axes in picture.figure.axes] == lines(picture)


def test_depth_counts_from_the_first_message_whichever_queue_is_shown(aws, cloud):
    aws.send(consumed(aws, dlq=aws.queue("dead"), receives=2), "bad")
    aws.wait(100)
    [axes] = plots.depth(cloud.trace, queues=["dead"]).figure.axes
    [outline] = axes.lines
    assert outline.get_xdata()[0] == pytest.approx(60, abs=1)
    assert max(outline.get_ydata()) == 1


def test_one_request_is_spoken_of_as_one_and_hours_are_counted_in_hours(aws, cloud):
    Stream(aws)
    url = RestApi(aws).connect("/pings", "kinesis:action/PutRecord", to_stream("rides"), {200: ""})
    requests.post(url, json={"rider": "one"})
    assert title(plots.responses(cloud.trace)) == "The one request was told 200, and stored"
    assert "peaked at 1 record a second" in title(plots.shards(cloud.trace))
    assert "shard 0 peak 1" in written(plots.shards(cloud.trace))
    for _ in range(2):
        aws.wait(9_000)
        requests.post(url, json={"rider": "one"})
    assert title(plots.responses(cloud.trace)) == "All 3 requests were told 200, and stored"
    assert {"hours", "5", "requests in 10 minutes"} <= set(written(plots.responses(cloud.trace)))


def test_a_hot_key_has_100_percent_only_when_it_has_every_record(aws, cloud):
    Stream(aws).flood(["sg"] * 1_200 + ["kl"])
    assert "99% of them with the key sg" in title(plots.shards(cloud.trace))


def test_a_numeric_pattern_reads_as_a_comparison(aws, cloud):
    rule(aws, pattern={"detail": {"size": [{"numeric": [">", 0, "<=", 5]}]}})
    picture = plots.diagram(blueprint.read_local(cloud))
    assert "rule orders (size: > 0, <= 5)" in picture.text
    assert faults(picture) == []


def test_steps_count_a_batchs_calls_for_the_whole_batch(aws, cloud):
    source = """
        import boto3
        def handler(event, context):
            for record in event["Records"]:
                boto3.client("sts").get_caller_identity()
    """
    queue = aws.queue("jobs")
    for name in ("job-1", "job-2", "job-3"):
        aws.send(queue, name)
    aws.mapping(queue, aws.function("worker", source), MaximumBatchingWindowInSeconds=1)
    aws.wait(30)
    assert title(plots.steps(cloud.trace, "job-1")) == (
        "For job-1 and 2 others in its batch, 1 run called GetCallerIdentity 3 times"
    )


def test_a_long_ending_takes_two_lines_and_keeps_its_middle(aws, cloud):
    queue = consumed(aws, dlq=aws.queue("jobs-that-failed-every-single-attempt"), receives=1)
    for name in ("bad-1", "bad-2"):
        aws.send(queue, name)
    aws.wait(120)
    picture = plots.timeline(cloud.trace)
    assert "to jobs-that-failed-every-single-attempt" in [
        " ".join(text.split()) for text in written(picture)
    ]
    assert not faults(picture)
