"""EC2's security groups, which labs change for CloudTrail to record."""

from ..kind import NotCopied


class SecurityGroups(NotCopied):
    noun = "security group"
    service = "ec2"
    created_by = ("CreateSecurityGroup",)
    not_copied = "There is no network for it to act on."


KIND = SecurityGroups()
