"""A CloudWatch alarm, and the metrics that it watches."""

from typing import Any

from ..account import Service
from ..ownership import Change, Naming, Target, has_prefix
from ._base import TAGGING, Creation, Kind, Listed, Listing, Turn, by_name


class Alarm(Kind):
    name, service, turn = "alarm", "cloudwatch", Turn.TRIGGERS
    naming = Naming(
        "arn:aws:cloudwatch:{region}:{account}:alarm:", then="/.*", parameters=("AlarmName",)
    )
    creation = Creation("PutMetricAlarm", "AlarmName")
    billed = "by the hour, beyond the free ten"
    changes = (
        Change("PutMetricAlarm SetAlarmState", Target("AlarmName")),
        Change("DeleteAlarms EnableAlarmActions DisableAlarmActions", Target("AlarmNames")),
        Change(TAGGING, Target("ResourceARN")),
        Change("PutMetricData", Target("Namespace", has_prefix)),
    )
    listings = (
        Listing("DescribeAlarms", "MetricAlarms", "AlarmName"),
        Listing("DescribeAlarms", "CompositeAlarms", "AlarmName"),
    )
    typical_actions = ("cloudwatch:PutMetricAlarm", "cloudwatch:DeleteAlarms")

    def listed(self, cloudwatch: Service) -> Listed:
        return by_name(cloudwatch.all("DescribeAlarms", "MetricAlarms[].AlarmName"))

    def tags(self, cloudwatch: Service, name: str) -> Any:
        return cloudwatch("ListTagsForResource", ResourceARN=self.arn(cloudwatch, name)).get("Tags")

    def delete(self, cloudwatch: Service, name: str) -> None:
        cloudwatch("DeleteAlarms", AlarmNames=[name])


KIND = Alarm()
