"""Changes to roles and keys."""

import json
from collections.abc import Iterator
from dataclasses import replace

from ....blueprint.kinds.key import Key
from ....blueprint.kinds.role import Role
from ....staging import policy
from . import documents
from .change import Change, changes_to, each_left_out, swapped

_STRANGER = {
    "Effect": "Allow",
    "Principal": {"Service": "ec2.amazonaws.com"},
    "Action": "sts:AssumeRole",
}


@changes_to.register
def role(old: Role) -> Iterator[Change[Role]]:
    distrustful = replace(old, trust_policy=json.loads(policy(_STRANGER)))
    yield Change("trusts another service", distrustful, ["trust", "assume"], far_fetched=True)
    for document, rest in each_left_out(old.policies):
        for change in documents.role_policy(document):
            policies = swapped(old.policies, document, change.result) if change.result else rest
            yield change.giving(replace(old, policies=policies))


@changes_to.register
def key(old: Key) -> Iterator[Change[Key]]:
    yield Change("disabled", replace(old, state="Disabled"), ["disabled"])
    for change in documents.resource_policy(old.policy):
        if change.result:  # a key must have a policy
            yield replace(change.giving(replace(old, policy=change.result)), clues=["key"])
