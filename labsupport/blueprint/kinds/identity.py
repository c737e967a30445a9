"""IAM's users, groups and other ways to sign in, which labs make for CloudTrail to record."""

from ..kind import NotCopied


class Identities(NotCopied):
    noun = "identity"
    service = "iam"
    created_by = (
        "CreateUser",
        "CreateGroup",
        "CreateLoginProfile",
        "CreateVirtualMFADevice",
        "CreateAccountAlias",
        "CreateInstanceProfile",
        "CreateOpenIDConnectProvider",
        "CreateSAMLProvider",
    )
    not_copied = "No call can be made as one: the local cloud gives credentials only to a role."


KIND = Identities()
