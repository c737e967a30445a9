"""Why a request was denied: down to the statement, and the condition that it did not meet."""

from typing import Literal, NamedTuple

from ..runtime.arns import name_of
from ..runtime.cause import NO_CAUSE, Cause

Basis = Literal["identity", "resource"]
PolicyKind = Literal["role", "trust", "queue", "topic", "key", "resource"]


class Citation(NamedTuple):
    statement: str
    """Its Sid, or else its position from 1."""
    kind: PolicyKind
    policy: str = ""
    """Only a role's policies have names."""

    def __str__(self) -> str:
        policy = f"role's policy {self.policy}" if self.kind == "role" else f"{self.kind} policy"
        return f"statement {self.statement} of the {policy}"


class UnmetCondition(Cause, code="iam.unmet-condition"):
    statement: Citation
    key: str
    operator: str
    expected: tuple[str, ...]
    actual: str | None

    def __str__(self) -> str:
        return (
            f"a statement would allow it if {self.key} passed {self.operator} "
            f"{' or '.join(self.expected)}, but {self.key} is {self.actual or 'absent'}; "
            f"see {self.statement}"
        )


class NoPolicy(Cause, code="iam.no-policy"):
    resource: str
    kind: PolicyKind

    def __str__(self) -> str:
        return f"{name_of(self.resource)} has no {self.kind} policy"


class NearMiss(Cause, code="iam.near-miss"):
    """A statement that would be about the request, but for one element."""

    statement: Citation
    element: str
    written: str | None
    """As JSON."""

    def __str__(self) -> str:
        has = f"the {self.element} {self.written}" if self.written else f"no {self.element}"
        return f"statement {self.statement.statement} has {has}"


class NoStatement(Cause, code="iam.no-statement"):
    kind: PolicyKind
    action: str
    principal: str
    near_miss: Cause = NO_CAUSE

    def __str__(self) -> str:
        lack = f"has no statement that allows {self.action} to {self.principal}"
        return f"the {self.kind} policy {lack}{f'; {self.near_miss}' if self.near_miss else ''}"


class Grounds(Cause):
    basis: Basis

    @property
    def disclosed(self) -> str:
        """As AWS ends its error message."""
        raise NotImplementedError


class ExplicitDeny(Grounds, code="iam.explicit-deny"):
    statement: Citation
    condition: str | None
    """As JSON."""

    @property
    def disclosed(self) -> str:
        article = "an" if self.basis == "identity" else "a"
        return f"with an explicit deny in {article} {self.basis}-based policy"

    def __str__(self) -> str:
        under = f" under the condition {self.condition}" if self.condition else ""
        return f"{self.disclosed} ({self.statement} denies it{under})"


class NoAllow(Grounds, code="iam.no-allow"):
    action: str
    gap: Cause = NO_CAUSE
    """What AWS does not say: an unmet condition, no policy, or no statement."""

    @property
    def disclosed(self) -> str:
        return f"because no {self.basis}-based policy allows the {self.action} action"

    def __str__(self) -> str:
        return f"{self.disclosed} ({self.gap})" if self.gap else self.disclosed


class Denial(Cause, code="iam.denied"):
    principal: str
    """The ARN of a role or a user, or the name of a service."""
    is_role: bool
    action: str
    resource: str
    grounds: Grounds

    def told_of(self, resource: str) -> str:
        who = f"the role {name_of(self.principal)}" if self.is_role else self.principal
        return f"{who} was denied {self.action} on {resource} {self.grounds}"

    def __str__(self) -> str:
        return self.told_of(name_of(self.resource))


class RoleNotAssumed(Cause, code="iam.role-not-assumed"):
    role: str
    service: str

    def __str__(self) -> str:
        return (
            f"the role {name_of(self.role)} does not exist, or its trust policy does not let "
            f"{self.service}.amazonaws.com assume it"
        )


# The key of an encrypted queue or topic


class KeyUnusable(Cause):
    resource: str
    key: str
    """As the resource names it: an id, an alias or an ARN."""

    def _needs(self, but: str) -> str:
        key = name_of(self.key).removeprefix("key/")
        return f"{name_of(self.resource)} needs the KMS key {key}, {but}"


class KeyMissing(KeyUnusable, code="kms.key-missing"):
    region: str

    def __str__(self) -> str:
        return self._needs(f"which does not exist in {self.region}")


class KeyDenied(KeyUnusable, code="kms.key-denied"):
    denial: Denial

    def __str__(self) -> str:
        return self._needs(f"and {self.denial.told_of('it')}")


class KeyManagedByAws(KeyUnusable, code="kms.key-managed-by-aws"):
    action: str
    principal: str

    def __str__(self) -> str:
        return self._needs(
            "which AWS manages: its key policy cannot be changed, and does not allow "
            f"{self.action} to {self.principal}"
        )


class KeyDisabled(KeyUnusable, code="kms.key-disabled"):
    def __str__(self) -> str:
        return self._needs("which is disabled")


class KeyPendingDeletion(KeyUnusable, code="kms.key-pending-deletion"):
    def __str__(self) -> str:
        return self._needs("which is pending deletion")
