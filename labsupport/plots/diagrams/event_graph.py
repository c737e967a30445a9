"""Buses, rules, archives, state machines and trails as boxes and arrows."""

import re
from collections.abc import Iterator

from ...blueprint import Blueprint
from ...blueprint.events import Rule, Target
from ...blueprint.trails import Trail
from ...cloud.runtime.arns import DEFAULT_REGION, name_of, parse
from ...cloud.services.cloudtrail import API_CALL
from ...cloud.services.eventbridge.event_pattern import parsed
from ...cloud.services.eventbridge.model import WITH_READS
from ...wording import count, exact_duration
from .bucket_graph import buses_fed

Notes = tuple[str, ...]

SIGNPOST = "/signpost"

_MOST_FIELDS = 2
_LONGEST_NOTE = 34
_COMPARISON = re.compile(r"([<>]=?|=), (?=[-\d])")
_INPUTS = {"Input": "constant input", "InputPath": "part of it", "InputTransformer": "transformed"}


def event_nodes(built: Blueprint) -> dict[str, tuple[str, str, Notes]]:
    """By ARN: kind, name and notes. A default bus is drawn only if something uses it."""
    used = [*(r.bus for r in built.rules), *(a.bus for a in built.archives)]
    used += [target.arn for rule in built.rules for target in rule.targets]
    used += [arn for f in built.functions for arn in f.destinations() + f.destinations("OnSuccess")]
    used += buses_fed(built).values()
    defaults = [arn for arn in used if parse(arn).resource == "event-bus/default"]
    buses = [*defaults, *(bus.arn for bus in built.buses)]
    nodes: dict[str, tuple[str, str, Notes]] = {arn: ("bus", name_of(arn), ()) for arn in buses}
    nodes |= {rule.arn: ("rule", rule.name, tuple(_rule_notes(rule))) for rule in built.rules}
    nodes |= {machine.arn: ("state machine", machine.name, ()) for machine in built.state_machines}
    nodes |= {
        trail.arn: ("trail", trail.name, tuple(_trail_notes(trail))) for trail in built.trails
    }
    for target in (target for rule in built.rules for target in rule.targets):
        if (key := _key_of(built, target)) != target.arn:
            region = parse(key).region
            notes = (f"in {region}",) if region == DEFAULT_REGION else ()  # others are noted anyway
            nodes[key] = ("on to the bus", name_of(target.arn), notes)
    for archive in built.archives:
        days = archive.settings.get("RetentionDays")
        note = f"keeps for {count(days, 'day')}" if days else "keeps for ever"
        nodes[archive.arn] = ("archive", archive.name, (note,))
    return nodes


def event_edges(built: Blueprint) -> Iterator[tuple[str, str, Notes, bool]]:
    """Source, target, notes, and whether it is the way that failures take."""
    for rule in built.rules:
        yield rule.bus, rule.arn, (), False
        for target in rule.targets:
            yield rule.arn, _key_of(built, target), tuple(_target_notes(target)), False
            if target.dead_letter_queue:
                yield rule.arn, target.dead_letter_queue, ("target DLQ",), True
        for alarm in built.alarms:
            watches = {"Name": "RuleName", "Value": rule.name} in alarm.settings.get(
                "Dimensions", []
            )
            if watches and alarm.region == rule.region:
                yield rule.arn, alarm.arn, ("watched by",), False
    for archive in built.archives:
        filtered = ("filtered",) if archive.settings.get("EventPattern") else ()
        yield archive.bus, archive.arn, filtered, False
    for trail in built.trails:
        for bus in dict.fromkeys(rule.bus for rule in built.rules if trail.logging):
            _, region, _, resource = parse(bus)
            if resource == "event-bus/default" and (trail.multi_region or region == trail.region):
                yield trail.arn, bus, ("API calls",), False
        yield trail.arn, f"arn:aws:s3:::{trail.bucket}", ("log files",), False


def _key_of(built: Blueprint, target: Target) -> str:
    """A trail puts the default buses in one column, so an arrow to one ends in a signpost."""
    is_default_bus = parse(target.arn).resource == "event-bus/default"
    return target.arn + SIGNPOST if is_default_bus and built.trails else target.arn


def _trail_notes(trail: Trail) -> Iterator[str]:
    yield "every Region" if trail.multi_region else "one Region"
    if trail.logs_data_events:
        yield "data events"
    if not trail.logging:
        yield "not logging"


def _rule_notes(rule: Rule) -> Iterator[str]:
    """The last fields of a pattern are, as a rule, the ones that tell it from the others."""
    pattern = parsed(rule.settings["EventPattern"]) if rule.pattern else []
    if pattern[1:]:
        shown = [("or " * bool(n), fields[-1]) for n, fields in enumerate(pattern[:_MOST_FIELDS])]
    else:
        fields = [field for option in pattern for field in option]
        telling = [field for field in fields if API_CALL not in field.written] or fields
        shown = [("", field) for field in telling[-_MOST_FIELDS:]]
    for joint, field in shown:
        values = field.written[1:-1].translate(str.maketrans("", "", '"{}[]'))
        values = _COMPARISON.sub(r"\1 ", values.replace("numeric: ", ""))
        note = f"{joint}{field.path.rpartition('.')[2]}: {values}"
        yield note if len(note) <= _LONGEST_NOTE else note[: _LONGEST_NOTE - 1] + "…"
    if more := len(pattern[_MOST_FIELDS:]):
        yield f"or {more} more"
    if rule.state == "DISABLED":
        yield "disabled"
    elif rule.state == WITH_READS:
        yield "read-only calls too"


def _target_notes(target: Target) -> Iterator[str]:
    settings = target.settings
    if target.role:
        yield "by role"
    yield from (note for name, note in _INPUTS.items() if name in settings)
    if group := settings.get("SqsParameters", {}).get("MessageGroupId"):
        yield f"group {group}"
    policy = settings.get("RetryPolicy", {})
    if "MaximumRetryAttempts" in policy:
        yield count(policy["MaximumRetryAttempts"], "retry", "retries")
    if "MaximumEventAgeInSeconds" in policy:
        yield f"for {exact_duration(policy['MaximumEventAgeInSeconds'])}"
