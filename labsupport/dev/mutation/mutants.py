"""Every blueprint that differs from a model answer's in one thing."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from ...blueprint import Blueprint
from ...blueprint.kind import Kind
from ...blueprint.kinds import KINDS
from ...blueprint.kinds.function import Function
from ...cloud.runtime.arns import DEFAULT_REGION, name_of
from ...staging import OUTSIDE_TAG
from .operators import Change, changes_to


@dataclass(frozen=True)
class Mutant:
    id: str
    """Such as "queue payments: no redrive policy"."""
    blueprint: Blueprint
    resource: str
    clues: tuple[str, ...]
    staged: bool
    """Whether the resource is one that the model answer left as it was."""


def mutants_of(solved: Blueprint, staged: Blueprint) -> Iterator[Mutant]:
    outside = _outside(solved)
    for kind in KINDS.values():
        before = {_name(kind, resource): resource for resource in kind.held(staged)}
        for old in kind.held(solved):
            was = before.pop(name := _name(kind, old), None)
            if name in outside:
                continue
            changes = [Change("deleted", None, [kind.noun]), *changes_to(old)]
            if was:
                changes.append(_undone(old, was, [c for change in changes for c in change.clues]))
            results = [old]
            for change in changes:
                if change.result not in results and not (change.far_fetched and old == was):
                    results.append(change.result)
                    changed = _with(solved, kind, old, change.result)
                    what, clues = f"{kind.noun} {name}: {change.what}", tuple(change.clues)
                    yield Mutant(what, changed, kind.mention(old), clues, old == was)
        for name, gone in before.items() if kind.stands_alone and not kind.in_inventory else ():
            what, changed = f"{kind.noun} {name}: kept", _with(solved, kind, None, gone)
            yield Mutant(what, changed, kind.mention(gone), (kind.noun,), False)
    for arn in staged.inventory:
        if arn not in solved.inventory:
            changed = replace(solved, inventory=[*solved.inventory, arn])
            name = arn.rpartition(":")[2].removeprefix("role/")
            yield Mutant(f"inventory {name}: kept", changed, name, (), False)


def _undone(old: Any, was: Any, clues: list[str]) -> Change[Any]:
    if isinstance(old, Function) and old.latest.zip_base64 != was.latest.zip_base64:
        settings = old.latest.settings | {"Handler": was.latest.settings["Handler"]}
        code = replace(was.latest, settings=settings)
        return Change("code as staged", replace(old, latest=code), ["handler", "your function"])
    return Change("as staged", was, clues)


def _with(blueprint: Blueprint, kind: Kind[Any], old: Any, new: Any) -> Blueprint:
    """With no `old` it is added, and with no `new` it is deleted."""
    resources = [new if found is old else found for found in kind.held(blueprint)]
    kept: Any = [*filter(None, resources), *([] if old else [new])]
    changed = replace(blueprint, **{kind.fields[0]: kept})
    names = [bucket.name for bucket in changed.bucket_settings]
    # A trail carries its bucket's policy, which goes with the bucket.
    trails = [t if t.bucket in names else replace(t, bucket_policy=None) for t in changed.trails]
    return replace(changed, buckets=names, trails=trails)


def _outside(blueprint: Blueprint) -> set[str]:
    """The outside systems, with their roles and tables. A drill deploys them again."""
    systems = [function for function in blueprint.functions if OUTSIDE_TAG in function.tags]
    names = {system.name for system in systems}
    tables = {t.name for t in blueprint.tables if t.name.startswith(tuple(names))}
    return names | tables | {name_of(system.latest.settings["Role"]) for system in systems}


def _name(kind: Kind[Any], resource: Any) -> str:
    """Unique among its kind."""
    region = getattr(resource, "region", "")
    return kind.label(resource) + (f" in {region}" if region not in ("", DEFAULT_REGION) else "")
