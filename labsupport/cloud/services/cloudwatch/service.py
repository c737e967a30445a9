"""CloudWatch's groups of operations."""

from typing import TYPE_CHECKING

from ...runtime.spec import Service
from ...shared.tagging import TagApi
from .alarm_api import AlarmApi
from .metric_api import MetricApi

if TYPE_CHECKING:
    from ...core import Core


class CloudWatch(Service):
    def __init__(self, cloud: "Core") -> None:
        alarms = AlarmApi(cloud)
        super().__init__(cloud, MetricApi(cloud), alarms, TagApi(cloud, alarms.tags_of))
