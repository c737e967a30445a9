"""Amazon CloudWatch: metrics and alarms."""

from typing import TYPE_CHECKING

from ...runtime.service import Api
from ...shared.tagging import TagApi
from .alarm_api import AlarmApi
from .metric_api import MetricApi
from .metrics import Metrics

if TYPE_CHECKING:
    from ...cloud import Cloud


class CloudWatch:
    def __init__(self, cloud: "Cloud") -> None:
        self.metrics = Metrics(cloud.clock)
        alarms = AlarmApi(cloud)
        self.apis: list[Api] = [MetricApi(cloud), alarms, TagApi(cloud, alarms.tags_of)]
