"""What IAM refuses in a policy or a name, and moto takes.

Source: CreateRole and PutRolePolicy; the User Guide's "IAM and AWS STS quotas" and "AWS JSON policy
elements: Principal".
"""

import re

from ...iam import policies
from ...runtime import moto_backend
from ...runtime.errors import AwsError
from ...runtime.service import Call

MAX_INLINE_CHARACTERS = 10_240  # of all of a role's
MAX_MANAGED_CHARACTERS = 6_144
MAX_TRUST_CHARACTERS = 2_048  # by default


def check(call: Call) -> None:
    params = call.params
    if call.operation == "CreateRole":
        _check_trust(params["AssumeRolePolicyDocument"])
        taken = map(str.lower, moto_backend.inline_policies(call.caller.account))
        if (name := params["RoleName"]).lower() in taken:
            raise AwsError("EntityAlreadyExists", f"Role with name {name} already exists.", 409)
    elif call.operation == "UpdateAssumeRolePolicy":
        _check_trust(params["PolicyDocument"])
    elif policies.is_policy(text := params.get("PolicyDocument", "")):
        if any(s.keys() & {"Principal", "NotPrincipal"} for s in policies.statements_of(text)):
            raise _malformed("Policy document should not specify a principal.")
        if call.operation == "PutRolePolicy":
            _check_size(call)
        elif call.operation in ("CreatePolicy", "CreatePolicyVersion"):
            _check_quota(text, "PolicySize", MAX_MANAGED_CHARACTERS)


def _check_trust(text: str) -> None:
    if not policies.is_policy(text):
        raise _malformed("Syntax errors in policy.")
    for statement in policies.statements_of(text):
        if statement.keys() & {"Resource", "NotResource"}:
            raise _malformed("Has prohibited field Resource")
        if not isinstance(statement.get("Principal"), dict):
            raise _malformed("A trust policy's statement needs a Principal, as an object.")
    _check_quota(text, "ACLSizePerRole", MAX_TRUST_CHARACTERS)


def _size(text: str) -> int:
    return len(re.sub(r"\s", "", text))


def _check_quota(text: str, quota: str, most: int) -> None:
    if _size(text) > most:
        raise AwsError("LimitExceeded", f"Cannot exceed quota for {quota}: {most}", 409)


def _check_size(call: Call) -> None:
    role, added = (
        call.params["RoleName"],
        {call.params["PolicyName"]: call.params["PolicyDocument"]},
    )
    documents = moto_backend.inline_policies(call.caller.account).get(role, {}) | added
    if _size("".join(documents.values())) > MAX_INLINE_CHARACTERS:
        message = f"Maximum policy size of {MAX_INLINE_CHARACTERS} bytes exceeded for role {role}"
        raise AwsError("LimitExceeded", message, 409)


def _malformed(message: str) -> AwsError:
    return AwsError("MalformedPolicyDocument", message)
