"""Changes to APIs and streams. An API's change is deployed, so that its stages serve it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ....blueprint.kinds.api import Integration, RestApi
from ....blueprint.kinds.delivery_stream import DeliveryStream
from ....blueprint.kinds.http_api import HttpApi, Route
from ....blueprint.kinds.stream import Stream
from .change import Change, changes_to, each_left_out, swapped, without

_UNDEPLOYED = ["stage", "deployed"]


@changes_to.register
def rest_api(old: RestApi) -> Iterator[Change[RestApi]]:
    yield Change("no stage", replace(old, stages=[]), _UNDEPLOYED)
    shut = [replace(stage, throttling={"*/*": (0.0, 0)}) for stage in old.stages]
    yield Change("throttled to 0", replace(old, stages=shut), ["throttle"])
    for method in old.methods:
        for change in _integration(method.integration) if method.integration else ():
            methods = swapped(old.methods, method, replace(method, integration=change.result))
            if methods != old.methods:
                stages = [replace(stage, methods=methods) for stage in old.stages]
                what = f"{change.what} on {method.http_method} {method.path}"
                yield Change(what, replace(old, methods=methods, stages=stages), change.clues)


def _integration(old: Integration) -> Iterator[Change[Integration]]:
    yield Change("a mock integration", Integration("MOCK"), ["mock", "integration response"])
    if old.credentials:
        stranger = replace(old, credentials=f"{old.credentials}-2")
        yield Change("an unknown role", stranger, ["role", "credentials"])
    yield Change("no template", replace(old, request_templates={}), ["template"])
    yield Change("default passthrough", replace(old, passthrough="WHEN_NO_MATCH"), ["passthrough"])
    yield Change("integration by GET", replace(old, http_method="GET"), ["POST", "GET"])
    for response, rest in each_left_out(old.responses):
        what = f"no integration response {response['statusCode']}"
        clues = ["integration response", "error mapping", "selection"]
        yield Change(what, replace(old, responses=rest), clues)


@changes_to.register
def http_api(old: HttpApi) -> Iterator[Change[HttpApi]]:
    def serving(routes: list[Route]) -> HttpApi:
        return replace(old, routes=routes, stages=[replace(s, routes=routes) for s in old.stages])

    yield Change("no stage", replace(old, stages=[]), _UNDEPLOYED)
    idle = [replace(stage, routes=[], auto_deploy=False) for stage in old.stages]
    yield Change("never deployed", replace(old, stages=idle), _UNDEPLOYED)
    for route, rest in each_left_out(old.routes):
        yield Change(f"no route {route.key}", serving(rest), ["route"])


@changes_to.register
def stream(old: Stream) -> Iterator[Change[Stream]]:
    if len(old.shards) > 1:
        every_other = dict(sorted(old.shards.items(), key=lambda shard: int(shard[1]))[::2])
        yield Change("half the shards", replace(old, shards=every_other), ["shard"])


@changes_to.register
def delivery_stream(old: DeliveryStream) -> Iterator[Change[DeliveryStream]]:
    def set_(**settings: Any) -> DeliveryStream:
        return replace(old, settings=old.settings | settings)

    yield Change("no source", replace(old, source=None, source_role=None), ["source", "reads"])
    yield Change("no prefix", replace(old, settings=without(old.settings, "Prefix")), ["prefix"])
    plain = replace(old, settings=without(old.settings, "ProcessingConfiguration"))
    yield Change("no processors", plain, ["delimiter", "newline", "processor"])
    yield Change("GZIP", set_(CompressionFormat="GZIP"), ["GZIP", "compress"])
    for seconds in (300, 900):
        hints = old.settings.get("BufferingHints", {}) | {"IntervalInSeconds": seconds}
        yield Change(f"buffer of {seconds} seconds", set_(BufferingHints=hints), ["buffer"])
