"""An event arrives on a bus. Each rule there fires, or the trace says why it did not.

Source: PutRule, CreateArchive, and the User Guide's "Receiving read-only management events".
"""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING

from ...runtime import trace
from ...runtime.arns import name_of, parse
from ...runtime.origin import Origin
from ...shared.patterns import misses
from .delivery import Delivery, count_for
from .mismatch import explanation
from .model import WITH_READS, Bus, Event, Rule

if TYPE_CHECKING:
    from .service import Cloud

Objection = tuple[trace.Mismatch, str]


def route(
    cloud: "Cloud", bus: Bus, event: Event, origin: Origin, only: Collection[str] = ()
) -> None:
    """`only` holds the ARNs of the rules that a replay is for."""
    now = cloud.clock.now
    track = f"{origin.parent}/forwarded" if event.forwarded else event.id
    cloud.record(origin.sent(now, track, bus.arn, event.text))
    _archive(cloud, bus, event)
    objections = [(rule, _objection(rule, event, only)) for rule in bus.rules.values()]
    if all(objection for _, objection in objections) and not (event.forwarded or only):
        objections += _rules_elsewhere(cloud, bus, event)
    if not objections:
        reason = f"the {bus.name} bus in {parse(bus.arn).region} has no rules"
        cloud.record(trace.NotMatched(now, track, bus.arn, reason, "no rules"))
        return
    cloud.record(trace.HandedOn(now, track, bus.arn, bus.arn))
    # No lineage goes on from here: Lambda cannot see a loop that runs through a bus.
    handed, copies = Origin("rule", track), (f"{track}/{number}" for number in count())
    for rule, objection in objections:
        if objection is None:
            count_for(cloud, rule, "MatchedEvents", "TriggeredRules")
        if objection is None and rule.targets:
            for target in rule.targets.values():
                copy = next(copies)
                Delivery(cloud, rule, target, event, copy, handed)
                if cloud.faults.duplicate():
                    again = Origin("duplicate", copy)
                    Delivery(cloud, rule, target, event, f"{copy}/duplicate", again)
            continue
        copy = next(copies)
        cloud.record(replace(handed.sent(now, copy, rule.arn, event.text), to=rule.arn))
        if objection is None:
            reason = f"the rule {rule.name} matches, but it has no targets"
            cloud.record(trace.Dropped(now, copy, rule.arn, reason))
        else:
            cloud.record(trace.NotMatched(now, copy, rule.arn, objection[1], objection[0]))


def _objection(rule: Rule, event: Event, only: Collection[str]) -> Objection | None:
    if only and rule.arn not in only:
        return "not chosen", "the replay is for other rules"
    if failures := misses(rule.pattern, event.fields):
        return "pattern", explanation(failures, event.fields)
    if rule.state == "DISABLED":
        return "disabled", "its pattern matches, but it is disabled"
    if event.is_management_read and rule.state != WITH_READS:
        return "read-only", (
            "its pattern matches, but the call is read-only, and a rule gets those only in the "
            f"state {WITH_READS}"
        )
    return None


def _rules_elsewhere(cloud: "Cloud", bus: Bus, event: Event) -> Iterator[tuple[Rule, Objection]]:
    """Those that would have matched, had they been on this bus."""
    _, region, account, _ = parse(bus.arn)
    for rule in cloud.eventbridge.rules():
        place = parse(rule.arn)
        if (
            rule.bus_arn == bus.arn
            or place.account != account
            or misses(rule.pattern, event.fields)
        ):
            continue
        if place.region != region:
            gap = f"it is in {place.region}, and the event is in {region}"
        else:
            gap = f"it is on the bus {name_of(rule.bus_arn)}, and the event is on {bus.name}"
        yield rule, ("elsewhere", f"its pattern matches, but {gap}")


def _archive(cloud: "Cloud", bus: Bus, event: Event) -> None:
    if "replay-name" in event.fields or event.is_management_read:
        return
    for archive in cloud.eventbridge.archives.values():
        if archive.bus_arn == bus.arn and not misses(archive.pattern or [], event.fields):
            archive.stored.append((cloud.clock.now, event))
