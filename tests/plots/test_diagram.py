import itertools
import json

import pytest

from labsupport import blueprint, plots
from labsupport.plots.diagrams.blame import Hop, blamed_boxes, blaming
from labsupport.plots.diagrams.building import graph_of
from labsupport.plots.diagrams.diagram import picture_of
from labsupport.plots.diagrams.graph import Edge, Graph, Node
from labsupport.plots.diagrams.grid import places_of
from labsupport.plots.drawing import style
from tests.plots.geometry import faults, written

IDLE = "def handler(event, context): pass"


def test_it_shows_what_is_built_with_exact_settings(aws, cloud):
    queue = aws.queue("jobs", aws.queue("dead"), receives=4, VisibilityTimeout=365)
    aws.mapping(queue, aws.function("worker", IDLE), BatchSize=7)
    aws.function("scenery", IDLE)
    picture = plots.diagram(blueprint.read_local(cloud), hide=["scenery"])
    assert picture.text.splitlines() == [
        "queue jobs (hides for 365 seconds, keeps for 4 days)",
        "  → worker (batches of 7)",
        "  → dead (maxReceiveCount 4)",
        "function worker (timeout 3 seconds)",
        "queue dead (hides for 30 seconds, keeps for 4 days)",
    ]
    assert {"jobs", "worker", "dead", "batches of 7"} <= set(written(picture))


def test_a_deleted_target_is_shown_as_missing(aws, cloud):
    dead = aws.queue("dead")
    aws.queue("jobs", dead)
    aws.sqs.delete_queue(QueueUrl=dead.url)
    assert "queue dead (does not exist)" in plots.diagram(blueprint.read_local(cloud)).text


def test_no_two_boxes_share_a_place_even_with_shared_nets_and_loops(aws, cloud):
    topic, dead = aws.sns.create_topic(Name="events")["TopicArn"], aws.queue("dead")
    for name in "abc":
        queue = aws.queue(name, dead if name != "b" else aws.queue("own-dead"))
        aws.mapping(
            queue, aws.function(f"read-{name}", IDLE, DeadLetterConfig={"TargetArn": topic})
        )
        net = {"RedrivePolicy": json.dumps({"deadLetterTargetArn": dead.arn})}
        aws.sns.subscribe(TopicArn=topic, Protocol="sqs", Endpoint=queue.arn, Attributes=net)
    aws.queue("unconnected")
    built = blueprint.read_local(cloud)
    graph = graph_of(built)
    assert len(set(places_of(graph).values())) == len(graph.nodes) == 10
    assert faults(plots.diagram(built)) == []


def chain(length, *more):
    keys = [f"arn:aws:sqs:ap-southeast-1:111122223333:step-{n}" for n in range(length)]
    nodes = {key: Node("queue", key.rpartition(":")[2]) for key in keys}
    pairs = [*itertools.pairwise(range(length)), *more]
    return keys, Graph(nodes, [Edge(keys[a], keys[b]) for a, b in pairs])


@pytest.mark.parametrize("length", [3, 4, 5, 9])
def test_a_long_flow_turns_down_and_stays_within_the_page(length):
    _, graph = chain(length)
    assert len(set(places_of(graph).values())) == length
    figure = picture_of(graph).figure
    assert figure.get_figwidth() <= style.WIDTH
    [axes] = figure.axes
    assert all(box.get_x() + box.get_width() < axes.get_xlim()[1] for box in axes.patches)


def test_a_long_stem_runs_down_so_that_its_branches_have_the_page():
    keys, graph = chain(6)
    graph.nodes["other"] = Node("queue", "other")
    graph.edges.append(Edge(keys[2], "other"))
    assert list(places_of(graph).values()) == [
        (0, 0),
        (0, 1),
        (0, 2),
        (1, 2),
        (2, 2),
        (3, 2),
        (1, 3),
    ]


def test_an_arrow_back_to_the_top_row_is_inside_the_picture():
    [axes] = picture_of(chain(3, (2, 0))[1]).figure.axes
    heights = [y for line in axes.lines for y in line.get_ydata()]
    assert min(heights) < min(box.get_y() for box in axes.patches)  # it passes over the boxes
    assert axes.get_ylim()[1] < min(heights)


def test_a_box_an_arrow_or_a_gap_can_be_blamed():
    (first, second, third), graph = chain(3)
    for hop in (Hop(third), Hop(first, second), Hop(second, lacks="a DLQ", on_failure=True)):
        graph = blaming(graph, hop)
    assert picture_of(graph, "Three faults").text.splitlines() == [
        "Three faults",
        "queue step-0",
        "  → step-1 ✗",
        "queue step-1",
        "  → step-2",
        "  → a DLQ",
        "queue step-2 ✗",
        "missing a DLQ ✗",
    ]
    crosses = [line for line in picture_of(graph).figure.axes[0].lines if line.get_marker() == "x"]
    assert len(crosses) == 3


def test_blame_adds_the_boxes_and_arrows_that_were_not_drawn():
    [queue], graph = chain(1)
    bus = "arn:aws:events:eu-west-1:111122223333:event-bus/default"
    marked = blaming(graph, Hop(bus, queue))
    assert blamed_boxes(marked) == {bus, queue}
    assert "bus default (in eu-west-1)\n  → step-0 ✗" in picture_of(marked).text


def drawing_of(*edges):
    return picture_of(Graph({k: Node("queue", k) for e in edges for k in e[:2]}, list(edges)))


LABELLED = [
    Edge("bucket", "checker", ("ObjectRemoved:*", "incoming/…")),
    Edge("bucket", "bus", ("every event",)),
    Edge("bus", "rule"),
    Edge("rule", "topic", ("by role", "transformed", "3 retries")),
    Edge("rule", "dead", ("target DLQ",), on_failure=True),
    Edge("trail", "bus", ("API calls",)),
    Edge("trail", "logs", ("log files",)),
    Edge("topic", "bucket", ("round again",)),
]


@pytest.mark.parametrize("blamed", [None, *range(len(LABELLED))])
def test_labels_keep_clear_of_slanted_lines_boxes_and_crosses(blamed):
    picture = drawing_of(*(e._replace(blamed=n == blamed) for n, e in enumerate(LABELLED)))
    assert faults(picture) == []
    words = " ".join(written(picture))
    assert all(note in words for edge in LABELLED for note in edge.notes)


def test_every_arrow_into_a_shared_net_has_its_own_label():
    counts = ["maxReceiveCount 3", "maxReceiveCount 3", "maxReceiveCount 9"]
    nets = (Edge(f"jobs-{n}", "dead", (note,), on_failure=True) for n, note in enumerate(counts))
    picture = drawing_of(*nets)
    assert sorted(text for text in written(picture) if text in counts) == counts
    assert faults(picture) == []


def test_two_notes_do_not_run_into_one_number():
    picture = drawing_of(Edge("jobs", "worker", ("batches of 1", "4 at once")))
    assert "batches of 1, 4 at once" in written(picture)


def test_a_tangle_of_arrows_into_one_box_becomes_notes_but_a_blamed_one_stays():
    edges = []
    for n in range(8):
        edges += [Edge(f"alarm-{n}", f"log-{n}"), Edge(f"alarm-{n}", "on-call", ("notifies",))]
    edges[-1] = edges[-1]._replace(blamed=True)
    picture = drawing_of(*edges)
    texts = written(picture)
    assert (texts.count("notifies → on-call"), texts.count("notifies")) == (7, 1)
    assert "← 7 boxes that name it" in texts
    assert picture.text.count("→ on-call (notifies)") == 8
    assert faults(picture) == []
