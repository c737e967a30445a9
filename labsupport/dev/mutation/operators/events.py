"""Changes to buckets' notifications, rules, archives and trails."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

from ....blueprint.kinds.archive import Archive
from ....blueprint.kinds.bucket import Bucket
from ....blueprint.kinds.rule import Rule, Target
from ....blueprint.kinds.trail import Trail
from ....cloud.runtime.arns import name_of
from ....cloud.runtime.service import Json
from . import documents
from .change import Change, changes_to, each_left_out, swapped, without

_NARROWER = {
    "s3:ObjectCreated:*": "s3:ObjectCreated:Put",
    "s3:ObjectRemoved:*": "s3:ObjectRemoved:DeleteMarkerCreated",
}
_TARGET_SETTINGS = {  # those that PutTargets can do without
    "DeadLetterConfig": ["DLQ"],
    "RetryPolicy": ["retry", "retries"],
    "InputTransformer": ["input"],
}


@changes_to.register
def bucket(old: Bucket) -> Iterator[Change[Bucket]]:
    def notifying(kind: str, rules: list[Json]) -> Bucket:
        return replace(old, notifications=old.notifications | {kind: rules})

    switch = "EventBridgeConfiguration"
    off = replace(old, notifications=without(old.notifications, switch))
    yield Change("EventBridge off", off, ["EventBridge"])
    for kind, rules in without(old.notifications, switch).items():
        for rule_, rest in each_left_out(rules):
            to = name_of(next(value for name, value in rule_.items() if name.endswith("Arn")))
            parts = rule_.get("Filter", {}).get("Key", {}).get("FilterRules", [])
            which = f"rule to {to} for {parts[0]['Value'] if parts else 'any key'}"
            if sum(other.get("Filter") == rule_.get("Filter") for other in rules) > 1:
                which += f" and {rule_['Events'][0]}"
            yield Change(
                f"no {which}", notifying(kind, rest), ["rule", "notification", "s3:Object"]
            )
            events = [_NARROWER.get(event, event) for event in rule_["Events"]]
            narrower = notifying(kind, swapped(rules, rule_, rule_ | {"Events": events}))
            yield Change(f"one event type in the {which}", narrower, [*events, "s3:Object"])
            for part, others in each_left_out(parts):
                wider = without(rule_, "Filter")
                wider |= {"Filter": {"Key": {"FilterRules": others}}} if others else {}
                changed, name = notifying(kind, swapped(rules, rule_, wider)), part["Name"].lower()
                if not any(a.overlaps(b) for a, b in combinations(changed.rules, 2)):  # S3 refuses
                    yield Change(f"no {name} in the {which}", changed, [name, "filter"])


@changes_to.register
def rule(old: Rule) -> Iterator[Change[Rule]]:
    def set_(**settings: Any) -> Rule:
        return replace(old, settings=old.settings | settings)

    for state in ("DISABLED", "ENABLED"):
        yield Change(f"state {state}", set_(State=state), [state, "state"])
    for change in documents.pattern(old.pattern):
        if change.result:
            yield change.giving(set_(EventPattern=json.dumps(change.result)))
    for target, rest in each_left_out(old.targets):
        which = f"target {target.settings['Id']}"
        yield Change(f"no {which}", replace(old, targets=rest), ["target"])
        for name, clues in _TARGET_SETTINGS.items():
            targets = swapped(old.targets, target, Target(without(target.settings, name)))
            yield Change(f"no {name} on {which}", replace(old, targets=targets), [name, *clues])
        if target.role:
            stranger = Target(target.settings | {"RoleArn": f"{target.role}-2"})
            changed = replace(old, targets=swapped(old.targets, target, stranger))
            yield Change(f"an unknown role on {which}", changed, ["role"])


@changes_to.register
def archive(old: Archive) -> Iterator[Change[Archive]]:
    brief = replace(old, settings=old.settings | {"RetentionDays": 1})
    yield Change("RetentionDays 1", brief, ["RetentionDays", "retention"])


@changes_to.register
def trail(old: Trail) -> Iterator[Change[Trail]]:
    yield Change("not logging", replace(old, logging=False), ["logging", "stopped"])
    single = old.settings | {"IsMultiRegionTrail": False}
    yield Change("one Region", replace(old, settings=single), ["Region"])
    if not old.multi_region:  # which must include them
        regional = replace(old, settings=old.settings | {"IncludeGlobalServiceEvents": False})
        yield Change("no global events", regional, ["global"])
    for kind in ("ReadOnly", "WriteOnly"):
        if selectors := old.selectors.get("EventSelectors"):
            narrower = {"EventSelectors": [s | {"ReadWriteType": kind} for s in selectors]}
            yield Change(f"selects {kind}", replace(old, selectors=narrower), [kind, "selector"])
    for change in documents.resource_policy(json.loads(old.bucket_policy or "{}")):
        policy = json.dumps(change.result) if change.result else None
        yield change.giving(replace(old, bucket_policy=policy))
