"""Creating and reading alarms.

Source: PutMetricAlarm.
"""

import copy
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...runtime.arns import parse
from ...runtime.errors import AwsError, NotModelledError
from ...runtime.paging import page
from ...runtime.service import Api, Call, Json, operation
from ...shared.tagging import Tags, given_tags
from .alarm import ACTIONS, COMPARISONS, Alarm
from .metric_api import minutes_in
from .metrics import key_in

if TYPE_CHECKING:
    from ...core import Core

_REQUIRED = (
    "MetricName",
    "Namespace",
    "Statistic",
    "Period",
    "EvaluationPeriods",
    "Threshold",
    "ComparisonOperator",
)
_OPTIONAL = (
    "AlarmDescription",
    "ActionsEnabled",
    "Dimensions",
    "Unit",
    "DatapointsToAlarm",
    "TreatMissingData",
)
_TREATMENTS = ("breaching", "notBreaching", "ignore", "missing")
_PAGING = ("NextToken", "MaxRecords", "NextToken")


class AlarmApi(Api):
    def __init__(self, cloud: "Core") -> None:
        super().__init__(cloud)
        self._alarms: dict[str, Alarm] = {}

    def tags_of(self, arn: str) -> Tags | None:
        return self._alarms[arn].tags if arn in self._alarms else None

    @operation(*_REQUIRED, *_OPTIONAL, *ACTIONS.values(), "Tags")
    def put_metric_alarm(self, call: Call, alarm_name: str) -> Json:
        arn = call.arn(f"alarm:{alarm_name}")
        self.cloud.access.require(call.caller, "cloudwatch:PutMetricAlarm", arn)
        defaults: Json = {"ActionsEnabled": True, "Dimensions": []} | {
            a: [] for a in ACTIONS.values()
        }
        settings = defaults | copy.deepcopy(call.params)
        settings.pop("Tags", None)  # an update ignores them
        _check(call, settings)
        settings["Threshold"] = float(settings["Threshold"])
        if arn in self._alarms:
            self._alarms[arn].configure(key_in(call, settings), settings)
        else:
            tags = given_tags(self.cloud, call, arn)
            self._alarms[arn] = Alarm(self.cloud, arn, key_in(call, settings), settings)
            self._alarms[arn].tags = tags
        return {}

    @operation(*_PAGING)
    def describe_alarms(
        self,
        call: Call,
        alarm_names: Sequence[str] = (),
        alarm_name_prefix: str = "",
        state_value: str | None = None,
    ) -> Json:
        if alarm_names and alarm_name_prefix:
            message = "AlarmNames and AlarmNamePrefix cannot be given together."
            raise AwsError("ValidationError", message)
        described = [
            copy.deepcopy(alarm.settings)
            | {
                "AlarmArn": alarm.arn,
                "AlarmConfigurationUpdatedTimestamp": alarm.configured_at,
                "StateValue": alarm.state,
                "StateReason": alarm.reason,
                "StateUpdatedTimestamp": alarm.changed_at,
            }
            for alarm in self._chosen(call, alarm_names, alarm_name_prefix)
            if state_value in (None, alarm.state)
        ]
        return page("MetricAlarms", described, call, _PAGING) | {"CompositeAlarms": []}

    @operation(*_PAGING)
    def describe_alarm_history(
        self, call: Call, alarm_name: str | None = None, history_item_type: str | None = None
    ) -> Json:
        alarms = self._chosen(call, [alarm_name] if alarm_name else [])
        items = [dict(item) for alarm in alarms for item in reversed(alarm.history)]
        items = [item for item in items if history_item_type in (None, item["HistoryItemType"])]
        items.sort(key=lambda item: item["Timestamp"], reverse=True)
        return page("AlarmHistoryItems", items, call, _PAGING)

    @operation()
    def delete_alarms(self, call: Call, alarm_names: list[str]) -> Json:
        for alarm in self._chosen(call, alarm_names or [""]):
            self._alarms.pop(alarm.arn).stop()
        return {}

    @operation()
    def set_alarm_state(
        self, call: Call, alarm_name: str, state_value: str, state_reason: str
    ) -> Json:
        alarms = self._chosen(call, [alarm_name])
        if not alarms:
            raise AwsError("ResourceNotFound", f"Alarm {alarm_name} does not exist.", 404)
        alarms[0].become(state_value, state_reason)
        alarms[0].wake()
        return {}

    @operation()
    def enable_alarm_actions(self, call: Call, alarm_names: list[str]) -> Json:
        return self._switch_actions(call, alarm_names, True)

    @operation()
    def disable_alarm_actions(self, call: Call, alarm_names: list[str]) -> Json:
        return self._switch_actions(call, alarm_names, False)

    def _switch_actions(self, call: Call, names: list[str], enabled: bool) -> Json:
        for alarm in self._chosen(call, names or [""]):
            alarm.settings["ActionsEnabled"] = enabled
        return {}

    def _chosen(self, call: Call, names: Sequence[str], prefix: str = "") -> list[Alarm]:
        self.cloud.access.require(call.caller, f"cloudwatch:{call.operation}", call.arn("alarm:*"))
        return [
            alarm
            for arn, alarm in sorted(self._alarms.items())
            if arn.startswith(call.arn(f"alarm:{prefix}"))
            and (not names or alarm.settings["AlarmName"] in names)
        ]


def _check(call: Call, settings: Json) -> None:
    def refuse(message: str) -> AwsError:
        return AwsError("ValidationError", message)

    for name in _REQUIRED:
        if name not in settings:
            raise refuse(f"{name} must not be null")
    if settings["ComparisonOperator"] not in COMPARISONS:
        raise NotModelledError("alarms on anomaly detection")
    if settings["Period"] % 60 and settings["Period"] not in (10, 20, 30):
        raise refuse("Period must be 10, 20, 30 or a multiple of 60")
    minutes = minutes_in(settings["Period"]) * settings["EvaluationPeriods"]
    if minutes > (7 * 1440 if settings["Period"] >= 3600 else 1440):
        raise refuse("Metrics cannot be checked across more than a day, or a week by the hour")
    if settings.get("DatapointsToAlarm", 1) > settings["EvaluationPeriods"]:
        raise refuse("DatapointsToAlarm must be less than or equal to EvaluationPeriods")
    if settings.get("TreatMissingData", "missing") not in _TREATMENTS:
        raise refuse(f"TreatMissingData must be one of {', '.join(_TREATMENTS)}")
    for action in (arn for name in ACTIONS.values() for arn in settings[name]):
        service, region, _, _ = parse(action)
        if service in ("lambda", "automate", "autoscaling", "ssm", "swf"):
            raise NotModelledError(f"alarm actions on {service} (only SNS topics)")
        if service != "sns":
            raise refuse(f"Invalid arn syntax: {action}")
        if region != call.region:
            raise refuse(f"Invalid region {region} specified. Only {call.region} is supported.")
