"""EventBridge and Step Functions in a blueprint. An archive's events are not part of it."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ..cloud import Cloud
from ..cloud.iam import accounts
from ..cloud.runtime.arns import name_of, parse
from .paging import pages

if TYPE_CHECKING:
    from .model import Blueprint

Json = dict[str, Any]

_RULE = ("EventPattern", "ScheduleExpression", "State", "Description", "RoleArn")
_ARCHIVE = ("Description", "EventPattern", "RetentionDays")


@dataclass(frozen=True)
class Regional:
    arn: str

    @property
    def name(self) -> str:
        return name_of(self.arn)

    @property
    def region(self) -> str:
        return parse(self.arn).region


@dataclass(frozen=True)
class Bus(Regional):
    """A custom bus. Every Region also has its default one."""


@dataclass(frozen=True)
class Target:
    settings: Json

    @property
    def arn(self) -> str:
        return str(self.settings["Arn"])

    @property
    def role(self) -> str | None:
        return self.settings.get("RoleArn")

    @property
    def dead_letter_queue(self) -> str | None:
        return self.settings.get("DeadLetterConfig", {}).get("Arn") or None


@dataclass(frozen=True)
class Rule(Regional):
    bus: str
    """Its ARN."""
    settings: Json
    targets: list[Target] = field(default_factory=list)

    @property
    def pattern(self) -> Json:
        return dict(json.loads(self.settings.get("EventPattern", "{}")))

    @property
    def state(self) -> str:
        return str(self.settings["State"])


@dataclass(frozen=True)
class Archive(Regional):
    bus: str
    settings: Json


@dataclass(frozen=True)
class StateMachine(Regional):
    definition: str
    role: str


def read_events(blueprint: "Blueprint", client_for: Callable[[str, str], Any], region: str) -> None:
    events = client_for("events", region)
    for bus in pages(events.list_event_buses, "EventBuses"):
        if bus["Name"] != "default":
            blueprint.buses.append(Bus(bus["Arn"]))
        blueprint.rules.extend(_rules(events, bus))
    for listed in pages(events.list_archives, "Archives"):
        found = events.describe_archive(ArchiveName=listed["ArchiveName"])
        settings = {name: found[name] for name in _ARCHIVE if name in found}
        blueprint.archives.append(Archive(found["ArchiveArn"], found["EventSourceArn"], settings))
    workflows = client_for("stepfunctions", region)
    for listed in pages(workflows.list_state_machines, "stateMachines"):
        arn = listed["stateMachineArn"]
        found = workflows.describe_state_machine(stateMachineArn=arn)
        blueprint.state_machines.append(StateMachine(arn, found["definition"], found["roleArn"]))


def roles_for_events(blueprint: "Blueprint") -> set[str]:
    of_targets = {t.role for rule in blueprint.rules for t in rule.targets if t.role}
    return of_targets | {machine.role for machine in blueprint.state_machines}


def restore_events(blueprint: "Blueprint", cloud: Cloud) -> None:
    def owner(service: str, resource: Regional) -> Any:
        return accounts.client(cloud, service, parse(resource.arn).account, resource.region)

    for machine in blueprint.state_machines:
        owner("stepfunctions", machine).create_state_machine(
            name=machine.name, definition=machine.definition, roleArn=machine.role
        )
    for bus in blueprint.buses:
        owner("events", bus).create_event_bus(Name=bus.name)
    for archive in blueprint.archives:
        owner("events", archive).create_archive(
            ArchiveName=archive.name, EventSourceArn=archive.bus, **archive.settings
        )
    for rule in blueprint.rules:
        events = owner("events", rule)
        events.put_rule(Name=rule.name, EventBusName=rule.bus, **rule.settings)
        if settings := [target.settings for target in rule.targets]:
            events.put_targets(Rule=rule.name, EventBusName=rule.bus, Targets=settings)


def _rules(events: Any, bus: Json) -> Iterator[Rule]:
    on_bus = {"EventBusName": bus["Name"]}
    for rule in pages(events.list_rules, "Rules", **on_bus):
        if "ManagedBy" in rule:  # such as the one that AWS makes to feed an archive
            continue
        targets = pages(events.list_targets_by_rule, "Targets", Rule=rule["Name"], **on_bus)
        settings = {name: rule[name] for name in _RULE if name in rule}
        yield Rule(rule["Arn"], bus["Arn"], settings, [Target(target) for target in targets])
