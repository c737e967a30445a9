"""Incident 10: a rule for an API call never fires, for one of four reasons."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ...cloud.services.cloudtrail.activity import GLOBAL_REGION
from ...grading import Drill, Evidence
from ...staging import Builder, Given, Role, policy, table_settings
from ..shared import trail_scenes
from ..shared.alerts import Probe, probe, probe_look_alikes, require_alerts
from ..shared.trail_scenes import TOPIC
from .incident import Cause, Incident, Suspect

RULE, ABROAD = "security-watch", "eu-west-1"

NO_TRAIL = Cause(
    "No trail is logging.",
    "`describe_trails` lists none",
    "API calls reach EventBridge only while a trail logs them, and the account had none. Event "
    "history needs no trail, which is why the call could be seen there. Lab 10 has the other "
    "three reasons for a silent rule: another Region, a global service and a read-only call.",
)
REGION = Cause(
    "The call was made on a resource in another Region.",
    f"Event history has it in {ABROAD}",
    f"The table was in {ABROAD}, and a rule sees only its own Region's bus. A multi-Region trail "
    "logs everywhere, but moves no event between buses. Lab 10 has the other three reasons for a "
    "silent rule: no trail, a global service and a read-only call.",
)
GLOBAL = Cause(
    "The call is to a global service, whose events appear in one Region only.",
    "Event history has it in us-east-1, where the company has nothing",
    "IAM's calls are recorded in us-east-1 wherever the caller is, so only a rule there can match "
    "them. Lab 10 has the other three reasons for a silent rule: no trail, another Region and a "
    "read-only call.",
)
READ_ONLY = Cause(
    "The call is of a kind that an ordinary rule leaves out.",
    "its record has `readOnly` true, and the rule's state is plain `ENABLED`",
    "A rule that is merely ENABLED never matches a read-only management call. It needs the state "
    "ENABLED_WITH_ALL_CLOUDTRAIL_MANAGEMENT_EVENTS. Lab 10 has the other three reasons for a "
    "silent rule: no trail, another Region and a global service.",
)


@dataclass(frozen=True)
class _Call:
    name: str
    make: Callable[[], object]


@dataclass(frozen=True)
class _Activity:
    """A harmless call, and then the watched one, to the same service in the same place."""

    service: str
    routine: _Call
    watched: _Call


def _activity(builder: Builder, cause: Cause, name: str) -> _Activity:
    if cause == GLOBAL:
        trust = _trusting({"AWS": builder.cloud.account})
        new_role = partial(builder.iam.create_role, RoleName=name, AssumeRolePolicyDocument=trust)
        new_user = partial(builder.iam.create_user, UserName=name)
        return _Activity("iam", _Call("CreateRole", new_role), _Call("CreateUser", new_user))
    dynamodb = builder.cloud.client("dynamodb", ABROAD if cause == REGION else builder.cloud.region)
    create = partial(dynamodb.create_table, **table_settings(name))
    watched = (
        _Call("ListTables", dynamodb.list_tables)
        if cause == READ_ONLY
        else _Call("DeleteTable", partial(dynamodb.delete_table, TableName=name))
    )
    return _Activity("dynamodb", _Call("CreateTable", create), watched)


def _trusting(principal: dict[str, str]) -> str:
    return policy({"Effect": "Allow", "Principal": principal, "Action": "sts:AssumeRole"})


def _forwarder(builder: Builder) -> Role:
    name, trust = "put-events-at-home", _trusting({"Service": "events.amazonaws.com"})
    created = builder.iam.create_role(RoleName=name, AssumeRolePolicyDocument=trust)
    builder.allow(
        name, ["events:PutEvents"], builder.cloud.client("events").describe_event_bus()["Arn"]
    )
    return Role(name, created["Role"]["Arn"])


class SilentRule(Incident):
    id = "incident-10"
    title = "The alert that never came"
    needs = (("topic", TOPIC),)
    sent = "a routine call, yesterday's call again, and calls with similar names, in one place."
    expected = "an email about the second, and none about the others."
    suspects = (
        REGION,
        Suspect(
            "The rule fires, and may not publish to the topic.",
            "its `FailedInvocations` metric has counted something",
        ),
        READ_ONLY,
        NO_TRAIL,
        Suspect(
            "The pattern has a mistake in it.",
            "its `source` or its `eventName` does not agree with the call's record",
        ),
        GLOBAL,
    )
    hints = (
        "Read the rule to learn which call it wants. Then find that call with "
        "`cloudtrail.lookup_events`, which searches one Region at a time. Try us-east-1 too.",
        "Three things must hold. A trail is logging. The rule is in the Region where the call is "
        "recorded, and for IAM that is us-east-1. A read-only call has a rule that asks for those.",
        "No trail: `create_trail` and `start_logging`. Another Region: the same pattern in a rule "
        "there, whose target is this Region's bus, with `given.role` as its `RoleArn`. Read-only: "
        '`put_rule` again, with `State="ENABLED_WITH_ALL_CLOUDTRAIL_MANAGEMENT_EVENTS"`.',
    )

    def unfold(self, builder: Builder) -> Given:
        cause = self.cause(builder.scenario_seed)
        activity = _activity(builder, cause, "old-orders")
        with builder.cloud.cloudtrail.unrecorded():
            topic, bucket = trail_scenes.alert_topic(builder), trail_scenes.log_bucket(builder)
            trail_scenes.alert_on(builder, topic, RULE, activity.service, activity.watched.name)
            if cause != NO_TRAIL:
                trail_scenes.logging_trail(builder, every_region=True)
            given = Given(rule_name=RULE, topic=topic, bucket=bucket, role=_forwarder(builder))
        for call in (activity.routine, activity.watched):
            call.make()
            builder.cloud.wait(12 * 3_600)
        return given

    def drill(self, drill: Drill) -> tuple[Probe, list[Probe]]:
        cause = self.cause(drill.scenario_seed)
        activity = _activity(drill, cause, f"temporary-{drill.random.randint(10, 99)}")
        routine, watched = (
            probe(drill, call.name, f"calling {call.name}", call.make)
            for call in (activity.routine, activity.watched)
        )
        region = {REGION: ABROAD, GLOBAL: GLOBAL_REGION}.get(cause, drill.cloud.region)
        alike = probe_look_alikes(drill, region, activity.service, watched.event_name)
        return watched, [routine, *alike]

    def judge(self, seen: Evidence) -> str:
        watched, others = seen.plan
        require_alerts(seen, [watched], others)
        return f"{watched.event_name} raised an alert, and the other calls did not."
