"""Event source mappings, from a queue to a function."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...cloud import Cloud
from ...cloud.runtime.arns import name_of
from ...cloud.runtime.service import Json
from ..figures import Arrow, Named
from ..kind import Kind
from ..paging import pages
from ..resource import owner_of, pick
from ..source import Source

if TYPE_CHECKING:
    from ..model import Blueprint


_SETTINGS = (
    "BatchSize",
    "MaximumBatchingWindowInSeconds",
    "FunctionResponseTypes",
    "ScalingConfig",
)


@dataclass(frozen=True)
class Mapping:
    uuid: str
    queue: str
    function: str
    enabled: bool
    settings: Json

    @property
    def batch_size(self) -> int:
        return int(self.settings["BatchSize"])

    @property
    def window(self) -> int:
        return int(self.settings["MaximumBatchingWindowInSeconds"])

    @property
    def reports_failures(self) -> bool:
        return "ReportBatchItemFailures" in self.settings.get("FunctionResponseTypes", [])

    @property
    def max_concurrency(self) -> int | None:
        return self.settings.get("ScalingConfig", {}).get("MaximumConcurrency") or None


class Mappings(Kind[Mapping]):
    noun = "mapping"
    service = "lambda"
    created_by = ("CreateEventSourceMapping",)
    fields = ("mappings",)
    restore_order = 100
    arrow_order = 90

    def read(self, source: Source) -> Iterator[Mapping]:
        for m in pages(source.client("lambda").list_event_source_mappings, "EventSourceMappings"):
            enabled = m["State"] not in ("Disabled", "Disabling", "Deleting")
            settings = pick(m, _SETTINGS)
            yield Mapping(m["UUID"], m["EventSourceArn"], m["FunctionArn"], enabled, settings)

    def restore(self, built: "Blueprint", cloud: Cloud) -> None:
        for mapping in built.mappings:
            cloud.ids.reuse(mapping.uuid)
            owner_of(cloud, mapping.function).create_event_source_mapping(
                EventSourceArn=mapping.queue,
                FunctionName=mapping.function,
                Enabled=mapping.enabled,
                **mapping.settings,
            )

    def label(self, resource: Mapping) -> str:
        return f"{name_of(resource.queue)} to {name_of(resource.function)}"

    def mention(self, resource: Mapping) -> str:
        return name_of(resource.queue)

    def remaining(self, built: "Blueprint") -> Iterator[str]:
        return (f"from {name_of(mapping.queue)}" for mapping in built.mappings)

    def arrows(self, built: "Blueprint", named: Named) -> Iterator[Arrow]:
        return (Arrow(m.queue, m.function, tuple(_notes(m))) for m in built.mappings)


def _notes(mapping: Mapping) -> Iterator[str]:
    yield f"batches of {mapping.batch_size}"
    if mapping.window:
        yield f"window {mapping.window} s"
    if mapping.reports_failures:
        yield "partial responses"
    if mapping.max_concurrency:
        yield f"{mapping.max_concurrency} at once"
    if not mapping.enabled:
        yield "disabled"


KIND = Mappings()
