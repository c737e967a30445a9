"""IAM's policy language: one evaluator for identity, resource, trust and key policies.

Source: IAM User Guide, "Policy evaluation logic" and "IAM JSON policy element reference", and the
KMS Developer Guide's "Key policies".
"""

import json
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ..runtime.arns import parse
from ..runtime.cause import NO_CAUSE, Cause
from ..runtime.errors import NotModelledError
from .causes import (
    Basis,
    Citation,
    ExplicitDeny,
    Grounds,
    NearMiss,
    NoAllow,
    NoPolicy,
    NoStatement,
    PolicyKind,
    UnmetCondition,
)
from .policy_conditions import Context, Statement, failed_condition, like, listed, refuse_unmodelled

Facts = tuple[tuple[str, str], ...]
"""Condition keys, in lower case, that only some requests carry."""

ACL_KEY = "s3:x-amz-acl"
"""A condition key that only CloudTrail's writes to a bucket carry."""

_POLICY_KINDS: dict[str, PolicyKind] = {"sqs": "queue", "sns": "topic", "kms": "key"}


@dataclass(frozen=True, slots=True)
class Principal:
    arn: str
    """For an AWS service, its name, such as sns.amazonaws.com."""
    account: str
    sender_id: str
    role: str | None = None
    source_arn: str | None = None
    """For an AWS service, the resource on whose behalf it acts."""
    names_source: bool = True
    """Whether its requests carry that resource in aws:SourceArn and the like."""

    @property
    def is_service(self) -> bool:
        return self.source_arn is not None


@dataclass(frozen=True, slots=True)
class Decision:
    grounds: Grounds | None = None
    """For a denial."""

    @property
    def allowed(self) -> bool:
        return self.grounds is None


class _Cited(NamedTuple):
    statement: Statement
    citation: Citation


def decide(
    principal: Principal,
    action: str,
    resource: str,
    identity_policies: Mapping[str, str],
    resource_policy: str | None,
    facts: Facts = (),
) -> Decision:
    """`identity_policies` holds documents by name."""
    context = _context(principal, resource) | dict(facts)
    service, _, account, _ = parse(resource)
    kind = _POLICY_KINDS.get(service, "resource")
    own = [
        cited
        for name, text in identity_policies.items()
        for cited in _cited(text, "role", name)
        if _covers(cited.statement, action, resource)
    ]
    written = _cited(resource_policy, kind) if resource_policy else []
    attached = [c for c in written if not _mismatches(c.statement, principal, action, resource)]
    bases: dict[Basis, list[_Cited]] = {"identity": own, "resource": attached}
    for basis, statements in bases.items():
        for statement, citation in _in_force(statements, "Deny", context):
            condition = json.dumps(statement["Condition"]) if statement.get("Condition") else None
            return Decision(ExplicitDeny(basis, citation, condition))

    by_identity = bool(_in_force(own, "Allow", context))
    grants = _in_force(attached, "Allow", context)
    at_home = not principal.is_service and account in ("", principal.account)
    # Naming the account only delegates to its IAM policies; naming the caller grants.
    if at_home and any(_concerns(c.statement, principal, directly=True) for c in grants):
        return Decision()
    # A key is the one resource whose own account gets nothing unless its policy says so.
    admitted = bool(grants) or (at_home and service != "kms")
    if admitted and (by_identity or principal.is_service):
        return Decision()
    if admitted or not (by_identity or principal.is_service or at_home):
        return Decision(NoAllow("identity", action, _unmet_condition(own, context)))
    if not resource_policy:
        gap: Cause = NoPolicy(resource, kind) if service in _POLICY_KINDS else NO_CAUSE
    elif not (gap := _unmet_condition(attached, context)):
        near_miss = _near_miss(written, principal, action, resource)
        gap = NoStatement(kind, action, principal.role or principal.arn, near_miss)
    return Decision(NoAllow("resource", action, gap))


def trusts(trust_policy: str, principal: Principal, role: str) -> bool:
    context = _context(principal, role)
    about = [
        cited
        for cited in _cited(trust_policy, "trust")
        if not _mismatches(cited.statement, principal, "sts:AssumeRole", role)
    ]
    return bool(_in_force(about, "Allow", context)) and not _in_force(about, "Deny", context)


def is_policy(text: str) -> bool:
    try:
        return all(
            s["Effect"] in ("Allow", "Deny")
            and ("Action" in s or "NotAction" in s)
            and all(isinstance(tests, dict) for tests in s.get("Condition", {}).values())
            for s in statements_of(text)
        )
    except (ValueError, KeyError, TypeError, AttributeError):
        return False


def refuse_unmodelled_conditions(text: str, also_modelled: Collection[str] = ()) -> None:
    if "${" in text:
        raise NotModelledError("policy variables")
    for statement in statements_of(text):
        refuse_unmodelled(statement, also_modelled)


def grant(label: str, accounts: Iterable[str], actions: Iterable[str], resource: str) -> Statement:
    """The statement that AddPermission writes for a queue or a topic."""

    def one_or_all(items: list[str]) -> str | list[str]:
        return items if items[1:] else "".join(items)

    return {
        "Sid": label,
        "Effect": "Allow",
        "Principal": {"AWS": one_or_all([f"arn:aws:iam::{account}:root" for account in accounts])},
        "Action": one_or_all(list(actions)),
        "Resource": resource,
    }


@lru_cache(maxsize=1024)
def statements_of(text: str) -> tuple[Statement, ...]:
    return tuple(listed(json.loads(text)["Statement"]))


def _cited(text: str, kind: PolicyKind, policy: str = "") -> list[_Cited]:
    return [
        _Cited(statement, Citation(str(statement.get("Sid") or position), kind, policy))
        for position, statement in enumerate(statements_of(text), start=1)
    ]


def _mismatches(
    statement: Statement, principal: Principal, action: str, resource: str
) -> list[str]:
    """The elements that keep a resource policy's statement from being about this request."""
    fits = {
        "Principal": _concerns(statement, principal),
        "Action": _names(statement, "Action", action, str.lower),
        "Resource": _names(statement, "Resource", resource, str),
    }
    return [element for element, fit in fits.items() if not fit]


def _covers(statement: Statement, action: str, resource: str) -> bool:
    return _names(statement, "Action", action, str.lower) and _names(
        statement, "Resource", resource, str
    )


def _names(statement: Statement, element: str, value: str, fold: Callable[[str], str]) -> bool:
    negated = f"Not{element}" in statement
    patterns = listed(statement.get(f"Not{element}" if negated else element, "*"))
    return any(like(fold(value), fold(str(pattern))) for pattern in patterns) != negated


def _concerns(statement: Statement, principal: Principal, directly: bool = False) -> bool:
    negated = "NotPrincipal" in statement
    named = statement.get("NotPrincipal" if negated else "Principal", {})
    if not isinstance(named, dict):
        named = {"AWS": named}
    aws = listed(named.get("AWS", []))
    if principal.is_service:
        return ("*" in aws or principal.arn in listed(named.get("Service", []))) != negated
    names = ["*", principal.arn, principal.role]
    if not directly:
        names += [principal.account, f"arn:aws:iam::{principal.account}:root"]
    return any(name in aws for name in names) != negated


def _in_force(statements: list[_Cited], effect: str, context: Context) -> list[_Cited]:
    return [
        cited
        for cited in statements
        if cited.statement["Effect"] == effect and not failed_condition(cited.statement, context)
    ]


def _unmet_condition(statements: list[_Cited], context: Context) -> Cause:
    """The last comes first, because statements of one's own follow the default ones."""
    for statement, citation in reversed(statements):
        # A topic's default statement is about services, so citing it to a person would mislead.
        if statement.get("Sid") == "__default_statement_ID" and "aws:sourceowner" not in context:
            continue
        if statement["Effect"] == "Allow" and (failure := failed_condition(statement, context)):
            return UnmetCondition(citation, *failure)
    return NO_CAUSE


def _near_miss(statements: list[_Cited], principal: Principal, action: str, resource: str) -> Cause:
    for statement, citation in reversed(statements):
        wrong = _mismatches(statement, principal, action, resource)
        # The statement that keeps a key in its owner's hands is not the one to edit.
        is_owners = wrong == ["Principal"] and statement.get("Action") == "kms:*"
        if statement["Effect"] == "Allow" and len(wrong) == 1 and not is_owners:
            element = f"Not{wrong[0]}" if f"Not{wrong[0]}" in statement else wrong[0]
            written = json.dumps(statement[element]) if element in statement else None
            return NearMiss(citation, element, written)
    return NO_CAUSE


def _context(principal: Principal, resource: str) -> Context:
    context = {
        "aws:securetransport": "true",
        "aws:resourceaccount": parse(resource).account or principal.account,
        "s3:resourceaccount": principal.account,
        "aws:principalisawsservice": str(principal.is_service).lower(),
    }
    if principal.source_arn is None:
        return context | {
            "aws:principalarn": principal.role or principal.arn,
            "aws:principalaccount": principal.account,
            "kms:calleraccount": principal.account,
        }
    context["aws:principalservicename"] = principal.arn
    if not principal.names_source:
        return context
    if principal.arn != "s3.amazonaws.com":  # so a topic's default policy does not admit S3
        context["aws:sourceowner"] = principal.account
    return context | {
        "aws:sourcearn": principal.source_arn,
        "aws:sourceaccount": principal.account,
    }
