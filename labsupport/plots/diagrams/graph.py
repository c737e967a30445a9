"""A blueprint as boxes and arrows, laid out on a grid."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...blueprint import Blueprint
from ...blueprint.apis import RestApi
from ...blueprint.model import Alarm, Function, Mapping, Queue, Subscription
from ...cloud.runtime.arns import DEFAULT_ACCOUNT, DEFAULT_REGION, name_of, parse, unqualified
from ...wording import exact_duration
from .bucket_graph import bucket_edges
from .event_graph import event_edges, event_nodes
from .stream_graph import api_key, stream_edges, stream_nodes

KINDS = {
    "sqs": "queue",
    "sns": "topic",
    "lambda": "function",
    "s3": "bucket",
    "events": "bus",
    "kinesis": "stream",
    "firehose": "Firehose",
    "states": "workflow",
}
MISSING = "missing"
"""The kind of a box that stands for what should have been built."""
MOST_COLUMNS = 4
"""As many as can be read across a notebook's page."""


@dataclass(frozen=True)
class Node:
    kind: str
    name: str
    notes: tuple[str, ...] = ()
    blamed: bool = False


class Edge(NamedTuple):
    source: str
    target: str
    notes: tuple[str, ...] = ()
    on_failure: bool = False
    blamed: bool = False


@dataclass(frozen=True)
class Graph:
    nodes: dict[str, Node]
    edges: list[Edge]

    def places(self) -> dict[str, tuple[int, int]]:
        """Column and row. Messages flow to the right, and failures fall downwards.

        A flow that is too long for the page runs downwards too: until it first branches, and
        again in the last column.
        """
        places: dict[str, tuple[int, int]] = {}

        def put(key: str, column: int, row: int) -> int:
            """Returns the first row that is free below it and all that it leads to."""
            places[key] = (column, row)
            onward = self._onward(key)
            is_stem = column == 0 and len(onward) == 1 and self._length(key) > MOST_COLUMNS
            turns = is_stem or column + 1 == MOST_COLUMNS
            free = row + 1 if turns else row
            for target in onward:
                if target not in places:
                    free = put(target, column if turns else column + 1, free)
            below = free if turns else row + 1
            for edge in self.edges:
                if edge.source == key and edge.target not in places:
                    leads_on = any(other.source == edge.target for other in self.edges)
                    below = put(edge.target, column, max(below, free) if leads_on else below)
            return max(free, below)

        targets, sources = {e.target for e in self.edges}, {e.source for e in self.edges}
        row = 0
        for key in sorted(self.nodes, key=lambda key: key in targets):
            if key not in places and key in sources:
                row = put(key, 0, row)
        loose = [key for key in self.nodes if key not in places]
        columns = max([3, *(column + 1 for column, _ in places.values())])
        return places | {k: (n % columns, row + n // columns) for n, k in enumerate(loose)}

    def _onward(self, key: str) -> list[str]:
        flows = (edge for edge in self.edges if edge.source == key and not edge.on_failure)
        return list(dict.fromkeys(edge.target for edge in flows))

    def _length(self, key: str) -> int:
        """How many boxes lie on the way from it to the furthest one."""
        length, seen, front = 0, {key}, {key}
        while front:
            front = {target for source in front for target in self._onward(source)} - seen
            length, seen = length + 1, seen | front
        return length

    def downstream(self, starts: Iterable[str], short_of: Collection[str] = ()) -> set[str]:
        """These boxes and all that they lead to, without entering the kinds in `short_of`."""
        found, waiting = set[str](), [key for key in starts if key in self.nodes]
        while waiting:
            if (key := waiting.pop()) not in found and self.nodes[key].kind not in short_of:
                found.add(key)
                waiting += [edge.target for edge in self.edges if edge.source == key]
        return found

    def only(self, keys: Collection[str]) -> "Graph":
        return Graph(
            {key: node for key, node in self.nodes.items() if key in keys},
            [edge for edge in self.edges if edge.source in keys and edge.target in keys],
        )


def graph_of(built: Blueprint, hide: Collection[str] = ()) -> Graph:
    nodes = {topic.arn: Node("topic", topic.name) for topic in built.topics}
    nodes |= {queue.arn: _queue(queue) for queue in built.queues}
    nodes |= {f.arn: _function(f) for f in built.functions if f.name not in hide}
    nodes |= {alarm.arn: _alarm(alarm) for alarm in built.alarms}
    nodes |= {
        table.arn: Node("table", table.name) for table in built.tables if table.name not in hide
    }
    nodes |= {f"arn:aws:s3:::{name}": Node("bucket", name) for name in built.buckets}
    nodes |= {arn: Node(*node) for arn, node in event_nodes(built).items()}
    nodes |= {api_key(api): _api(api) for api in built.apis}
    nodes |= {arn: Node(*node) for arn, node in stream_nodes(built).items()}
    for key, node in nodes.items():
        nodes[key] = replace(node, notes=(*node.notes, *_whereabouts(key)))
    for subscription in built.subscriptions:
        if not parse(subscription.endpoint).service:
            nodes[subscription.endpoint] = Node(subscription.protocol, subscription.endpoint)
    edges = [
        edge._replace(source=unqualified(edge.source), target=unqualified(edge.target))
        for edge in _edges(built)
        if name_of(edge.source) not in hide
    ]
    for key in (key for edge in edges for key in edge[:2] if key not in nodes):
        nodes[key] = replace(plain_node(key), notes=("does not exist",))
    return Graph(nodes, edges)


def plain_node(arn: str) -> Node:
    return Node(KINDS.get(parse(arn).service, "resource"), name_of(arn), tuple(_whereabouts(arn)))


def _whereabouts(key: str) -> Iterator[str]:
    _, region, account, _ = parse(key)
    if region not in ("", DEFAULT_REGION):
        yield f"in {region}"
    if account not in ("", DEFAULT_ACCOUNT):
        yield f"account {account}"


def _api(api: RestApi) -> Node:
    stages = [f"stage {stage.name}" for stage in api.stages]
    return Node("API", api.name, tuple(stages or ["not deployed"]))


def _queue(queue: Queue) -> Node:
    notes = [
        f"hides for {exact_duration(queue.visibility)}",
        f"keeps for {exact_duration(queue.retention)}",
    ]
    if queue.key:
        notes.append("AWS managed key" if "alias/aws/" in queue.key else "customer managed key")
    return Node("queue", queue.name, tuple(notes))


def _function(function: Function) -> Node:
    notes = [f"timeout {exact_duration(function.timeout)}"]
    if function.reserved_concurrency is not None:
        notes.append(f"reserved concurrency {function.reserved_concurrency}")
    for settings in function.async_settings.values():
        if "MaximumRetryAttempts" in settings:
            notes.append(f"async retries: {settings['MaximumRetryAttempts']}")
        if "MaximumEventAgeInSeconds" in settings:
            notes.append(f"event age {exact_duration(settings['MaximumEventAgeInSeconds'])}")
    return Node("function", function.name, tuple(notes))


def _alarm(alarm: Alarm) -> Node:
    settings = alarm.settings
    comparison = str(settings.get("ComparisonOperator"))
    sign = ("≥>" if comparison.startswith("Greater") else "≤<")["OrEqual" not in comparison]
    metric = str(settings.get("MetricName")).removeprefix("Approximate").removeprefix("NumberOf")
    test = f"{settings.get('Statistic')} {sign} {settings.get('Threshold', 0):g}"
    return Node("alarm", alarm.name, (metric, test))


def _mapping_notes(mapping: Mapping) -> Iterator[str]:
    yield f"batches of {mapping.batch_size}"
    if mapping.window:
        yield f"window {mapping.window} s"
    if mapping.reports_failures:
        yield "partial responses"
    if mapping.max_concurrency:
        yield f"{mapping.max_concurrency} at once"
    if not mapping.enabled:
        yield "disabled"


def _subscription_notes(subscription: Subscription) -> Iterator[str]:
    if subscription.arn is None:
        yield "unconfirmed"
    if subscription.raw:
        yield "raw"
    if subscription.filter_policy:
        kind = "body filter" if subscription.filter_scope == "MessageBody" else "filter"
        first, *others = subscription.filter_policy
        yield from (f"{kind}: {first}", *(f"and {key}" for key in others))


def _api_edges(api: RestApi) -> Iterator[Edge]:
    for stage in api.stages:
        for method in stage.methods:
            for function in replace(stage, methods=[method]).functions:
                yield Edge(api_key(api), function, (f"{method.http_method} {method.path}",))
    for function in api.undeployed_functions:
        yield Edge(api_key(api), function, ("not deployed",))


def _environment_edges(built: Blueprint, function: Function) -> Iterator[Edge]:
    """A blueprint cannot show what code calls, but a variable that names a resource is a sign."""
    variables = function.latest.settings.get("Environment", {}).get("Variables", {})
    for variable, value in variables.items():
        for resource in (*built.topics, *built.queues, *built.tables):
            if value in (resource.arn, resource.name) or value.endswith(f"/{resource.name}"):
                yield Edge(function.arn, resource.arn, (variable,))


def _edges(built: Blueprint) -> Iterator[Edge]:
    for api in built.apis:
        yield from _api_edges(api)
    yield from (Edge(*edge) for edge in bucket_edges(built))
    yield from (Edge(*edge) for edge in stream_edges(built))
    for sub in built.subscriptions:
        yield Edge(sub.topic, sub.endpoint, tuple(_subscription_notes(sub)))
        if sub.dead_letter_queue:
            yield Edge(sub.topic, sub.dead_letter_queue, ("subscription DLQ",), True)
    yield from (Edge(*edge) for edge in event_edges(built))
    for mapping in built.mappings:
        yield Edge(mapping.queue, mapping.function, tuple(_mapping_notes(mapping)))
    for queue in built.queues:
        if queue.dead_letter_queue:
            after = f"maxReceiveCount {queue.max_receive_count}"
            yield Edge(queue.arn, queue.dead_letter_queue, (after,), True)
    for function in built.functions:
        yield from _environment_edges(built, function)
        for arn in function.destinations("OnSuccess"):
            yield Edge(function.arn, arn, ("on success",))
        for arn in function.destinations():
            yield Edge(function.arn, arn, ("on-failure destination",), True)
        if function.dead_letter_queue:
            yield Edge(function.arn, function.dead_letter_queue, ("function DLQ",), True)
    for alarm in built.alarms:
        watched = {dimension["Value"] for dimension in alarm.settings.get("Dimensions", [])}
        for resource in (*built.queues, *built.functions, *built.topics):
            if resource.name in watched:
                yield Edge(resource.arn, alarm.arn, ("watched by",))
        for arn in alarm.settings.get("AlarmActions", []):
            yield Edge(alarm.arn, arn, ("notifies",))
