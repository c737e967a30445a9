"""EC2 instances, which labs launch for their events."""

from ..kind import NotCopied


class Instances(NotCopied):
    noun = "instance"
    service = "ec2"
    created_by = ("RunInstances", "CreateTags")
    not_copied = "It runs nothing, and a drill launches those whose events it needs."


KIND = Instances()
