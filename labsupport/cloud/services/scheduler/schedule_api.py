"""Creating, changing and reading schedules.

Source: CreateSchedule, UpdateSchedule, and recordings of AWS.
"""

import copy
from datetime import UTC, tzinfo
from functools import cache
from importlib import resources
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from ...iam.access import aws_service
from ...iam.causes import RoleNotAssumed
from ...runtime.arns import name_of
from ...runtime.clock import seconds_of, to_datetime
from ...runtime.paging import page
from ...runtime.service import Api, Call, Json, operation
from ...shared import schedules
from ...shared.schedules import At, Expression
from ...shared.target_delivery import DEFAULT_RETRY_POLICY
from . import targets
from .errors import PAGING, already_exists, invalid, not_found
from .group_api import DEFAULT_GROUP, Group
from .schedule import Schedule

if TYPE_CHECKING:
    from .service import Cloud

MAX_SECONDS_SINCE_START = 300
_DATES = ("StartDate", "EndDate")
_DEFAULTS = {
    "ScheduleExpressionTimezone": "UTC",
    "State": "ENABLED",
    "ActionAfterCompletion": "NONE",
}
_SETTINGS = (
    "ScheduleExpression", "Description", "Target", "FlexibleTimeWindow", *_DATES, *_DEFAULTS,
)  # fmt: skip
_SUMMARY = ("Arn", "Name", "GroupName", "State", "CreationDate", "LastModificationDate")


class ScheduleApi(Api):
    cloud: "Cloud"

    @operation("GroupName", *_SETTINGS)
    def create_schedule(self, call: Call, name: str, client_token: str | None = None) -> Json:
        group, arn = self._place(call, name)
        if old := group.schedules.get(arn):
            if not client_token or old.token != client_token:
                raise already_exists(f"Schedule {name}")
        else:
            settings, expression = self._checked(call, group)
            group.schedules[arn] = Schedule(self.cloud, arn, group, client_token)
            group.schedules[arn].configure(settings, expression)
        return {"ScheduleArn": arn}

    @operation("GroupName", "ClientToken", *_SETTINGS)
    def update_schedule(self, call: Call, name: str) -> Json:
        """Whatever is left out goes back to its default."""
        schedule = self._schedule(call, name)
        schedule.configure(*self._checked(call, schedule.group))
        return {"ScheduleArn": schedule.arn}

    @operation("GroupName")
    def get_schedule(self, call: Call, name: str) -> Json:
        return copy.deepcopy(_described(self._schedule(call, name)))

    @operation(*PAGING)
    def list_schedules(
        self,
        call: Call,
        group_name: str | None = None,
        name_prefix: str = "",
        state: str | None = None,
    ) -> Json:
        self.cloud.access.require(call.caller, "scheduler:ListSchedules", "*")
        scheduler = self.cloud.scheduler
        groups = [scheduler.group(call, group_name)] if group_name else scheduler.groups_of(call)
        every = (_described(g.schedules[arn]) for g in groups for arn in sorted(g.schedules))
        found = [
            {name: one[name] for name in _SUMMARY} | {"Target": {"Arn": one["Target"]["Arn"]}}
            for one in every
            if one["Name"].startswith(name_prefix) and state in (None, one["State"])
        ]
        return page("Schedules", found, call, PAGING)

    @operation("GroupName")
    def delete_schedule(self, call: Call, name: str, client_token: str | None = None) -> Json:
        deletions, deletion = (
            self.cloud.scheduler.deletions,
            (self._place(call, name)[1], client_token),
        )
        if not (client_token and deletion in deletions):
            self._schedule(call, name).delete()
            deletions.add(deletion)
        return {}

    def _place(self, call: Call, name: str) -> tuple[Group, str]:
        """The group and the ARN of a schedule, if the caller may make this call on it."""
        group = call.params.get("GroupName", DEFAULT_GROUP)
        arn = call.arn(f"schedule/{group}/{name}")
        self.cloud.access.require(call.caller, f"scheduler:{call.operation}", arn)
        return self.cloud.scheduler.group(call, group), arn

    def _schedule(self, call: Call, name: str) -> Schedule:
        group, arn = self._place(call, name)
        if arn not in group.schedules:
            raise not_found(f"Schedule {name}")
        return group.schedules[arn]

    def _checked(self, call: Call, group: Group) -> tuple[Json, Expression]:
        cloud, given = self.cloud, {n: call.params[n] for n in _SETTINGS if n in call.params}
        settings: Json = _DEFAULTS | copy.deepcopy(given)
        settings |= {name: to_datetime(seconds_of(given[name])) for name in _DATES if name in given}
        expression, target = _expression(settings), settings["Target"]
        _check_window(settings["FlexibleTimeWindow"])
        if cloud.validating and not isinstance(expression, At):
            self._check_dates(settings)
        targets.check(cloud, group.arn, target)
        target["RetryPolicy"] = DEFAULT_RETRY_POLICY | target.get("RetryPolicy", {})
        role, service = target["RoleArn"], aws_service("scheduler", group.arn)
        cloud.access.require_passing(call.caller, role, "scheduler")
        if cloud.validating and not cloud.access.may_assume(service, role):
            raise invalid(
                "The execution role you provide must allow AWS EventBridge Scheduler to assume "
                "the role."
            ).owing_to(RoleNotAssumed(role, "scheduler"))
        return settings, expression

    def _check_dates(self, settings: Json) -> None:
        now = self.cloud.now
        start, end = settings.get("StartDate"), settings.get("EndDate")
        if start and (now - start).total_seconds() > MAX_SECONDS_SINCE_START:
            raise invalid("The StartDate you specify cannot be earlier than 5 minutes ago.")
        if end and end <= (start or now):
            raise invalid("The EndDate you specify must come after the StartDate, and after now.")


def _expression(settings: Json) -> Expression:
    text, zone = settings["ScheduleExpression"], _zone(settings["ScheduleExpressionTimezone"])
    try:
        return schedules.parse(text, zone)
    except ValueError:
        raise invalid(f"Invalid Schedule Expression {text}.") from None


def _zone(name: str) -> tzinfo:
    if name not in _zone_names():
        raise invalid(f"Invalid timezone {name}.")
    return UTC if name == "UTC" else ZoneInfo(name)


@cache
def _zone_names() -> set[str]:
    """ZoneInfo looks for a file, which macOS and Windows would find in any letter case."""
    return set((resources.files("tzdata") / "zones").read_text(encoding="utf-8").split())


def _check_window(window: Json) -> None:
    if (window["Mode"] == "FLEXIBLE") != ("MaximumWindowInMinutes" in window):
        raise invalid("MaximumWindowInMinutes must be given if, and only if, Mode is FLEXIBLE.")


def _described(schedule: Schedule) -> Json:
    return schedule.settings | {
        "Arn": schedule.arn,
        "Name": name_of(schedule.arn),
        "GroupName": name_of(schedule.group.arn),
        "CreationDate": schedule.created_at,
        "LastModificationDate": schedule.changed_at,
    }
