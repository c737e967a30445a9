"""Streams, Firehose streams, HTTP APIs and service integrations as boxes and arrows."""

import re
from collections.abc import Iterator

from ...blueprint import Blueprint
from ...blueprint.apis import Integration, RestApi
from ...blueprint.http_apis import HttpApi
from ...blueprint.streams import DeliveryStream, Stream
from ...cloud.runtime.arns import name_of, parse
from ...cloud.services.apigateway import uris
from ...cloud.services.apigateway.http_apis.subtypes import SUBTYPES
from ...cloud.services.apigateway.model import with_variables
from ...wording import count, exact_duration

Notes = tuple[str, ...]


def api_key(api: RestApi | HttpApi) -> str:
    return f"arn:aws:execute-api:{api.region}::{api.id}"


def stream_nodes(built: Blueprint) -> dict[str, tuple[str, str, Notes]]:
    """By ARN: kind, name and notes."""
    nodes: dict[str, tuple[str, str, Notes]] = {}
    for api in built.http_apis:
        stages = tuple(f"stage {stage.name}" for stage in api.stages if stage.routes)
        nodes[api_key(api)] = ("HTTP API", api.name, stages or ("not deployed",))
    nodes |= {s.arn: ("stream", s.name, _stream_notes(s)) for s in built.streams}
    nodes |= {d.arn: ("Firehose", d.name, _delivery_notes(d)) for d in built.delivery_streams}
    return nodes


def stream_edges(built: Blueprint) -> Iterator[tuple[str, str, Notes]]:
    """Source, target and notes."""
    apis: list[RestApi | HttpApi] = [*built.apis, *built.http_apis]
    for api in apis:
        served = set()
        for name, service, text, deployed in _calls(api):
            for arn in _named_in(text, service, built):
                if (name, arn) not in served:
                    served.add((name, arn))
                    yield api_key(api), arn, (name,) if deployed else (name, "not deployed")
    for delivery in built.delivery_streams:
        destination = delivery.destination
        if delivery.source:
            yield delivery.source, delivery.arn, ()
        prefix = destination.prefix.partition("!{")[0]
        yield delivery.arn, destination.settings["BucketARN"], (f"{prefix}…",) if prefix else ()
        if function := destination.processors.get("Lambda"):
            yield delivery.arn, function["LambdaArn"], ("transformed by",)


def _stream_notes(stream: Stream) -> Notes:
    mode = ", on demand" if stream.mode == "ON_DEMAND" else ""
    kept = exact_duration(stream.retention_hours * 3_600)
    return count(len(stream.shards), "shard") + mode, f"keeps for {kept}"


def _delivery_notes(delivery: DeliveryStream) -> Notes:
    destination = delivery.destination
    size = destination.settings["BufferingHints"]["SizeInMBs"]
    buffer = f"buffers {size} MiB or {destination.buffer_seconds} s"
    return (buffer, "adds newlines") if destination.delimiter else (buffer,)


def _calls(api: RestApi | HttpApi) -> Iterator[tuple[str, str, str, bool]]:
    """Each route's name, its service, the text that names its resource, and if it is deployed."""
    if isinstance(api, HttpApi):
        versions = [*((stage.routes, True) for stage in api.stages), (api.routes, False)]
        for routes, deployed in versions:
            for route in routes:
                if subtype := SUBTYPES.get(route.subtype):
                    service = subtype.service.replace("stepfunctions", "states")
                    yield route.key, service, " ".join(route.parameters.values()), deployed
        return
    for stage in (*api.stages, None):
        for method in stage.methods if stage else api.methods:
            if method.integration and (uri := uris.parse(method.integration.uri)):
                text = _text_of(method.integration, stage.variables if stage else {})
                yield f"{method.http_method} {method.path}", uri.service, text, stage is not None


def _text_of(integration: Integration, variables: dict[str, str]) -> str:
    parts = (*integration.request_templates.values(), *integration.request_parameters.values())
    text = re.sub(r"\$(stageVariables\.\w+)", r"${\1}", " ".join([integration.uri, *parts]))
    return with_variables(text, variables)


def _named_in(text: str, service: str, built: Blueprint) -> list[str]:
    """A template is a program, but one that holds a resource's name most likely sends to it."""
    kinds = (built.streams, built.delivery_streams, built.queues, built.topics, built.tables)
    arns = [resource.arn for kind in (*kinds, built.state_machines) for resource in kind]
    words = set(re.findall(r"[\w.-]+", text))
    return [
        arn
        for arn in arns
        if parse(arn).service == service and name_of(arn).rpartition("/")[2] in words
    ]
