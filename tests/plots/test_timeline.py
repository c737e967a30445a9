import pytest

from labsupport import plots
from labsupport.plots.charts.depth import levels
from labsupport.plots.retries import folding, symbols
from labsupport.plots.retries.rows import rows_of

FAILS_ON_BAD = """
def handler(event, context):
    if any(record["body"].startswith("bad") for record in event["Records"]):
        raise ValueError("no good")
"""


def consumed(aws, name="jobs", source=FAILS_ON_BAD, **queue):
    made = aws.queue(name, **queue)
    aws.mapping(made, aws.function("worker", source), BatchSize=1)
    return made


def drawn(cloud, **options):
    return plots.timeline(cloud.trace, now=cloud.clock.now, **options)


def plotted(picture, kind):
    """Where the figure has this kind of mark."""
    _, shape, colour, *_ = symbols.MARKS[kind]
    return [
        (round(x), round(y))
        for line in picture.figure.axes[0].lines
        if line.get_marker() == shape and line.get_markerfacecolor() == colour
        for x, y in line.get_xydata()
    ]


def test_each_attempt_and_end_is_drawn_when_it_happened(aws, cloud):
    queue = consumed(aws, dlq=aws.queue("dead"), receives=3)
    aws.send(queue, "good")
    aws.send(queue, "bad")
    aws.wait(200)
    picture = drawn(cloud)
    assert picture.text.splitlines()[0] == (
        "bad was dead-lettered after 3 attempts; good was done first time"
    )
    assert plotted(picture, "failed") == [(0, 1), (30, 1), (60, 1)]
    assert plotted(picture, "dead-lettered") == [(90, 1)]
    assert plotted(picture, "done") == [(0, 0)]
    assert picture.figure.axes[0].get_xlabel().startswith("seconds")


def test_only_the_failing_heads_own_group_is_shown_waiting_behind_it(aws, cloud):
    queue = consumed(aws, "jobs.fifo", ContentBasedDeduplication="true")
    for body, group in [("first", "a"), ("bad", "a"), ("later", "a"), ("other", "b")]:
        aws.send(queue, body, MessageGroupId=group)
    aws.wait(100)
    rows = rows_of(cloud.trace, cloud.clock.now)
    assert [row.behind for row in rows] == [None, None, "bad", None]
    assert rows[2].spans == [("blocked", 0, 100)]
    assert "waits behind bad" in plots.why(cloud.trace, "later").text


def test_a_message_listed_in_a_partial_response_counts_as_failed(aws, cloud):
    source = """
    def handler(event, context):
        return {"batchItemFailures": [{"itemIdentifier": event["Records"][0]["messageId"]}]}
    """
    queue = aws.queue("jobs")
    function = aws.function("worker", source)
    aws.mapping(queue, function, FunctionResponseTypes=["ReportBatchItemFailures"])
    aws.send(queue, "listed")
    aws.send(queue, "unlisted")
    aws.wait(10)
    assert [row.count("failed") for row in rows_of(cloud.trace, 10)] == [1, 0]


def test_a_thousand_retries_fold_into_one_band(aws, cloud):
    aws.send(consumed(aws, VisibilityTimeout=60, MessageRetentionPeriod=60_000), "bad")
    aws.wait(61_000)
    picture = drawn(cloud)
    assert "failed 1,000 times, 1 minute apart" in [
        text.get_text() for text in picture.figure.axes[0].texts
    ]
    story = plots.why(cloud.trace, "bad").text.splitlines()
    assert len(story) == 20
    assert "retention of 16.7 hours has ended" in story[-1]


def test_a_thousand_messages_fold_and_the_odd_one_keeps_its_row(aws, cloud):
    queue = consumed(aws, dlq=aws.queue("dead"), receives=1)
    for number in range(1000):
        aws.send(queue, "bad" if number == 500 else f"good-{number}")
    aws.wait(120)
    labels = [label.get_text() for label in drawn(cloud).figure.axes[0].get_yticklabels()]
    assert labels == ["good-0 and 998 more", "bad"]
    assert drawn(cloud, only="good-7").text.startswith("good-7 was done")


def test_folding_loses_no_row_however_varied_they_are(aws, cloud):
    queue = consumed(aws)
    for number in range(40):
        aws.send(queue, f"bad-{number}")
        aws.wait(30)
    lines = folding.fold(rows_of(cloud.trace, cloud.clock.now))
    assert len(lines) <= folding.MOST_LINES
    assert sum(map(len, lines)) == 40


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("body", [r"$\frac{$ and $", "订单 🍕", "x" * 500, "<b>a\nb</b>"])
def test_any_body_is_drawn_as_text(aws, cloud, body):
    aws.send(aws.queue("jobs"), body)
    assert drawn(cloud).png().startswith(b"\x89PNG")


def test_no_two_marks_differ_by_colour_alone():
    looks = [(shape, filled) for _, shape, _, filled, _ in symbols.MARKS.values()]
    assert len(set(looks)) == len(looks)


def test_an_unknown_message_names_the_near_ones(aws, cloud):
    aws.send(aws.queue("jobs"), "order-1")
    with pytest.raises(ValueError, match="Did you mean 'order-1'"):
        drawn(cloud, only="order1")
    with pytest.raises(ValueError, match="Did you mean 'order-1'"):
        plots.why(cloud.trace, "Order 1")


@pytest.mark.parametrize("plot", [plots.timeline, plots.depth])
def test_an_empty_trace_says_so(plot):
    assert "nothing to draw" in plot([]).figure.texts[0].get_text()


def test_depth_agrees_with_what_the_queues_report(aws, cloud):

    dead = aws.queue("dead")
    queue = consumed(aws, dlq=dead, receives=2)
    names = ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"]
    for number in range(12):
        aws.send(queue, "bad" if number % 3 else "good")
        aws.wait(11)
        for arn, past in levels(cloud.trace).items():
            url = (queue if arn == queue.arn else dead).url
            reported = aws.sqs.get_queue_attributes(QueueUrl=url, AttributeNames=names)
            assert past[-1][1:] == tuple(int(reported["Attributes"][name]) for name in names)
    assert "dead holds 4" in plots.depth(cloud.trace).text
