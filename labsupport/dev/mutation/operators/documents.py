"""Changes to policies, filter policies and event patterns."""

import json
from collections.abc import Iterator

from ....cloud.runtime.arns import name_of
from ....cloud.runtime.service import Json
from .change import Change, as_list, each_left_out, swapped, without

_AWS_DEFAULT = "__default_statement_ID"
_MATCHING = ["pattern", "filter", "matches"]


def resource_policy(document: Json) -> Iterator[Change[Json | None]]:
    """The result is None where no statement is left."""
    statements = as_list(document.get("Statement", []))
    for statement, rest in each_left_out(statements):
        if statement.get("Sid") == _AWS_DEFAULT and not rest:
            continue  # a topic with no policy gets this one again
        grant = f"{_actions(statement)} for {_grantee(statement)}"
        yield Change(f"no {grant}", document | {"Statement": rest} if rest else None, ["policy"])
        if "Condition" in statement:
            wider = swapped(statements, statement, without(statement, "Condition"))
            what, clues = f"no condition on {grant}", ["condition", "SourceArn"]
            yield Change(what, document | {"Statement": wider}, clues, far_fetched=True)


def role_policy(document: Json) -> Iterator[Change[Json | None]]:
    """A grant on named resources loses one action at a time, and one on them all goes whole."""
    statements = as_list(document["Statement"])
    for statement, rest in each_left_out(statements):
        actions, resources = as_list(statement["Action"]), as_list(statement["Resource"])
        on = " and ".join(resource.rpartition(":")[2] for resource in resources)
        if resources == ["*"] or len(actions) == 1:
            left = document | {"Statement": rest} if rest else None
            yield Change(f"no {_actions(statement)} on {on}", left, actions)
        else:
            for action, others in each_left_out(actions):
                fewer = swapped(statements, statement, statement | {"Action": others})
                yield Change(f"no {action} on {on}", document | {"Statement": fewer}, [action])
        if resources != ["*"]:
            wider = swapped(statements, statement, statement | {"Resource": "*"})
            what = f"any resource in place of {on}"
            yield Change(what, document | {"Statement": wider}, ["Resource"], far_fetched=True)


def pattern(fields: Json, path: str = "") -> Iterator[Change[Json]]:
    """Each field goes in turn, each value among several, and each bound doubles and halves."""
    for name, wanted in fields.items():
        here = f"{path}{name}"
        if name == "$or":
            for number, (branch, rest) in enumerate(each_left_out(wanted), 1):
                left = fields | {name: rest} if len(rest) > 1 else without(fields, name) | rest[0]
                yield Change(f"no branch {number} of {here}", left, _MATCHING)
                for inner in pattern(branch, f"{here}.{number}."):
                    if inner.result:
                        branches = swapped(wanted, branch, inner.result)
                        yield inner.giving(fields | {name: branches})
        elif isinstance(wanted, dict):
            for inner in pattern(wanted, f"{here}."):
                left = fields | {name: inner.result} if inner.result else without(fields, name)
                yield inner.giving(left)
        else:
            clues = [name, *_MATCHING]
            yield Change(f"any {here}", without(fields, name), clues)
            for value, rest in each_left_out(wanted):
                if rest:
                    text = next(iter(value.values())) if isinstance(value, dict) else value
                    yield Change(f"{here} leaves out {text}", fields | {name: rest}, clues)
                if isinstance(value, dict) and "numeric" in value:
                    sign, bound, *more = value["numeric"]
                    for moved in (bound * 2, bound // 2):
                        values = swapped(wanted, value, {"numeric": [sign, moved, *more]})
                        yield Change(f"{here} {sign} {moved}", fields | {name: values}, clues)


def with_document(settings: Json, name: str, document: Json | None) -> Json:
    return settings | {name: json.dumps(document)} if document else without(settings, name)


def _actions(statement: Json) -> str:
    actions = as_list(statement["Action"])
    return actions[0] if len(actions) == 1 else f"{len(actions)} actions"


def _grantee(statement: Json) -> str:
    """The source that a condition names, or else the principal."""
    for tests in statement.get("Condition", {}).values():
        for key, sources in tests.items():
            if key.lower() == "aws:sourcearn":
                return " and ".join(map(name_of, as_list(sources)))
    principal = statement["Principal"]
    who = as_list(next(iter(principal.values())) if isinstance(principal, dict) else principal)[0]
    return str(who.removesuffix(".amazonaws.com").removeprefix("arn:aws:iam::"))
