"""CloudWatch alarms, without their state."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...cloud import Cloud
from ...cloud.runtime.service import Json
from ..figures import Arrow, Box, Look, Named
from ..kind import Kind
from ..paging import pages
from ..resource import Resource, owner_of, pick
from ..source import Source

if TYPE_CHECKING:
    from ..model import Blueprint


@dataclass(frozen=True)
class Alarm(Resource):
    settings: Json


class Alarms(Kind[Alarm]):
    noun = "alarm"
    service = "cloudwatch"
    created_by = ("PutMetricAlarm",)
    fields = ("alarms",)
    restore_order = 120
    look = Look("vermilion")
    box_order = 40
    arrow_order = 120

    def read(self, source: Source) -> Iterator[Alarm]:
        cloudwatch = source.client("cloudwatch")
        settable = cloudwatch.meta.service_model.operation_model("PutMetricAlarm").input_shape
        for alarm in pages(cloudwatch.describe_alarms, "MetricAlarms"):
            yield Alarm(alarm["AlarmArn"], pick(alarm, settable.members))

    def restore(self, built: "Blueprint", cloud: Cloud) -> None:
        for alarm in built.alarms:
            owner_of(cloud, alarm.arn).put_metric_alarm(**alarm.settings)

    def boxes(self, built: "Blueprint") -> Iterator[Box]:
        return (Box(alarm.arn, alarm.name, _notes(alarm.settings)) for alarm in built.alarms)

    def arrows(self, built: "Blueprint", named: Named) -> Iterator[Arrow]:
        for alarm in built.alarms:
            watched = {dimension["Value"] for dimension in alarm.settings.get("Dimensions", [])}
            for resource in named["dimension"]:
                if resource.name in watched:
                    yield Arrow(resource.arn, alarm.arn, ("watched by",))
            for arn in alarm.settings.get("AlarmActions", []):
                yield Arrow(alarm.arn, arn, ("notifies",))


def _notes(settings: Json) -> tuple[str, str]:
    comparison = str(settings.get("ComparisonOperator"))
    sign = ("≥>" if comparison.startswith("Greater") else "≤<")["OrEqual" not in comparison]
    metric = str(settings.get("MetricName")).removeprefix("Approximate").removeprefix("NumberOf")
    return metric, f"{settings.get('Statistic')} {sign} {settings.get('Threshold', 0):g}"


KIND = Alarms()
