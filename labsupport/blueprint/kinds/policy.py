"""IAM's customer managed policies."""

from ..kind import NotCopied


class Policies(NotCopied):
    noun = "policy"
    service = "iam"
    created_by = ("CreatePolicy", "CreatePolicyVersion")
    not_copied = "It acts only through a role, whose copy has its document as an inline policy."


KIND = Policies()
