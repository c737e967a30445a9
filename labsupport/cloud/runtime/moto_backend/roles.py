"""The IAM roles and policies that moto keeps."""

import json
from functools import cache
from typing import Any

from moto.iam.models import AWSManagedPolicy, iam_backends

from .. import active
from ..arns import DEFAULT_ACCOUNT, OTHER_ACCOUNT, OTHER_ACCOUNT_ROLE, name_of, parse

AWS_MANAGED = "arn:aws:iam::aws:policy/"


ADMINISTRATOR_POLICIES = {
    "AdministratorAccess": json.dumps(
        {
            "Version": "2012-10-17",
            "Statement": [{"Effect": "Allow", "Action": "*", "Resource": "*"}],
        }
    )
}


def trust_policy(role_arn: str) -> str | None:
    role = _role(role_arn)
    return str(role.assume_role_policy_document) if role else None


def identity_policies(role_arn: str) -> dict[str, str]:
    """Documents, by the name of their policy."""
    role = _role(role_arn)
    if role is None:
        return {}
    documents = dict(role.policies)
    for policy in role.managed_policies.values():
        name = policy.arn if policy.name in documents else policy.name
        documents[name] = next(v.document for v in policy.versions if v.is_default)
    return {name: d if isinstance(d, str) else json.dumps(d) for name, d in documents.items()}


def inline_policies(account: str) -> dict[str, dict[str, str]]:
    """Every role's, by its name and then the policy's."""
    return {role.name: role.policies for role in iam_backends[account]["aws"].roles.values()}


def longest_session(role_arn: str) -> int:
    return int(_role(role_arn).max_session_duration or 3_600)


def _role(arn: str) -> Any:
    account = parse(arn).account
    if account == OTHER_ACCOUNT:
        _provide_access_role()
    roles = iam_backends[account]["aws"].roles.values() if account else []
    return next((role for role in roles if role.arn == arn), None)


def _provide_access_role() -> None:
    backend = iam_backends[OTHER_ACCOUNT]["aws"]
    if all(role.arn != OTHER_ACCOUNT_ROLE for role in backend.roles.values()):
        home = active.cloud.account if active.cloud else DEFAULT_ACCOUNT
        trusted = {"AWS": f"arn:aws:iam::{home}:root"}
        statement = {"Effect": "Allow", "Principal": trusted, "Action": "sts:AssumeRole"}
        trust = json.dumps({"Version": "2012-10-17", "Statement": [statement]})
        role = backend.create_role(name_of(OTHER_ACCOUNT_ROLE), trust, "/", None, "", [], "3600")
        role.policies.update(ADMINISTRATOR_POLICIES)


@cache
def _managed_policies() -> Any:
    from moto.iam.aws_managed_policies import aws_managed_policies_data

    return json.loads(aws_managed_policies_data)


def load_managed_policy(account: str, arn: str) -> None:
    """Left to itself moto builds all of AWS's policies or none, for each new cloud."""
    backend, name = iam_backends[account]["aws"], name_of(arn)
    if arn not in backend.managed_policies and name in _managed_policies():
        policy = AWSManagedPolicy.from_data(name, account, "aws", _managed_policies()[name])
        backend.managed_policies[policy.arn] = policy
