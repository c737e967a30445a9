"""Every kind of figure, from no message to a thousand: nothing overlaps, and nothing is cut off."""

import matplotlib.style
import pytest
import requests

import labsupport
from labsupport import blueprint, plots
from labsupport.plots.drawing import lettering, style
from tests.account import Account
from tests.messaging import admit, subscribe, topic
from tests.plots.geometry import faults
from tests.rest_apis import RestApi, offline, to_stream  # noqa: F401
from tests.streams import Stream

WIDE_NAME = "WAREHOUSE-MANAGEMENT-WORKFLOW-FOR-THE-MAIN-MARKET"
FUSSY = """
    import boto3
    def handler(event, context):
        if "poison" in event["Records"][0]["body"]:
            boto3.client("sqs").get_queue_url(QueueName="a-queue-with-a-long-name-" * 3)
"""
KINDS = {
    "timeline": lambda trace, _: plots.timeline(trace),
    "timelines": lambda trace, _: plots.timelines({"One": trace, WIDE_NAME * 3: trace}),
    "depth": lambda trace, _: plots.depth(trace),
    "steps": lambda trace, _: plots.steps(trace),
    "journey": lambda trace, _: plots.journey(trace, "poison"),
    "invocations": lambda trace, _: plots.invocations(trace),
    "shards": lambda trace, _: plots.shards(trace),
    "responses": lambda trace, _: plots.responses(trace),
    "diagram": lambda _, built: plots.diagram(built),
}


@pytest.fixture(scope="module", params=[1, 1_000])
def shop(request):
    """The trace and the blueprint of an account with wide names, and hours between its bursts."""
    with labsupport.simulate() as cloud:
        aws = Account.of(cloud)
        orders, dead = topic(aws, "orders"), aws.queue(f"{WIDE_NAME}-DEAD")
        for name in ("inventory", "customer-notifications", WIDE_NAME, f"{WIDE_NAME}-2", "shut"):
            queue = aws.queue(name, dead, receives=2)
            if name != "shut":
                admit(aws, queue, orders)
                aws.mapping(queue, aws.function(f"{name}-worker", FUSSY))
            subscribe(aws, orders, queue, RawMessageDelivery="true")
        Stream(aws, shards=12)
        url = RestApi(aws).connect(
            "/pings", "kinesis:action/PutRecord", to_stream("rides"), {200: ""}
        )
        for number in range(request.param):
            aws.sns.publish(TopicArn=orders, Message=f"order-{number}" if number else "poison")
            requests.post(url, json={"rider": f"rider-{number}"})
            if number % 100 == 0:
                aws.wait(2_000)
        return list(cloud.trace), blueprint.read_local(cloud)


@pytest.mark.parametrize("kind", KINDS)
def test_a_figure_can_be_read_on_a_notebooks_page(shop, kind):
    picture = KINDS[kind](*shop)
    assert picture.figure.axes
    assert faults(picture) == []
    assert picture.figure.get_figwidth() <= style.WIDTH + 0.001


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "journey"])
def test_with_nothing_to_draw_a_figure_says_so(kind):
    picture = KINDS[kind]([], blueprint.Blueprint())
    assert [text.get_text() for text in picture.figure.texts] == [picture.text]
    assert picture.text.startswith("No")
    assert " yet" in picture.text
    assert faults(picture) == []


def test_the_learners_own_dark_style_changes_no_figure(aws, cloud):
    aws.send(aws.queue("jobs"), "one")
    plain = plots.depth(cloud.trace).png()
    with matplotlib.style.context(["dark_background", {"savefig.bbox": "tight", "font.size": 30}]):
        assert plots.depth(cloud.trace).png() == plain


def test_a_legend_of_many_lines_pushes_nothing_out_of_place():
    def draw(figure):
        figure.set_size_inches(style.WIDTH, 1.5 + style.AXIS)
        style.write_title(figure, ["A title"])
        axes = style.add_axes(figure, 1, 0.5, 8, 1)
        axes.set_xlabel("seconds")
        keys = [axes.plot([], label=f"key {n} {'long ' * (n % 7)}")[0] for n in range(22)]
        style.add_legend(figure, keys)

    picture = plots.Picture("", draw)
    assert faults(picture) == []
    assert picture.figure.axes[0].get_window_extent().height == pytest.approx(picture.figure.dpi)


def test_the_search_for_faults_finds_them():
    def draw(figure):
        for x, text, size in ((0.5, "one", 9), (0.5, "two", 9), (0.99, "three", 9), (0.1, "4", 3)):
            figure.text(x, 0.5, text, size=size)

    assert faults(plots.Picture("", draw)) == [
        "'one' overlaps 'two'",
        "'three' is cut off",
        "'4' is tiny",
    ]


def test_a_name_shrinks_before_it_loses_its_middle():
    assert lettering.fitted("orders", 1) == ("orders", lettering.BODY)
    text, size = lettering.fitted("notifications-worker", 1.1)
    assert text == "notifications-worker"
    assert lettering.SMALLEST < size < lettering.BODY
    text, size = lettering.fitted(WIDE_NAME, 1.1)
    start, end = text.split("…")
    assert (start[:4], end[-6:]) == ("WARE", "MARKET")
    assert lettering.width(text, size) <= 1.1


def test_a_title_leaves_no_word_alone_on_its_last_line():
    for words in range(10, 40):
        lines = style.title_lines("word " * words)
        assert " ".join(lines).split() == ["word"] * words
        assert " " in lines[-1]
