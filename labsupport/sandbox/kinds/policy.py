"""A managed IAM policy."""

from typing import Any

from ..account import Service
from ..ownership import Change, Naming, Target
from . import role
from ._base import Creation, Kind, Listed, Turn, by_name


class Policy(Kind):
    name, plural, service, turn = "policy", "policies", "iam", Turn.LEFTOVERS
    is_global = True
    naming = Naming("arn:aws:iam::{account}:policy/", role.PATH)
    creation = Creation("CreatePolicy", "PolicyName", id="Policy.Arn")
    parts = ("CreatePolicyVersion",)
    changes = (
        Change("CreatePolicy", Target("PolicyName")),
        Change(
            """DeletePolicy TagPolicy UntagPolicy CreatePolicyVersion DeletePolicyVersion
            SetDefaultPolicyVersion""",
            Target("PolicyArn"),
        ),
    )

    def listed(self, iam: Service) -> Listed:
        return by_name(iam.all("ListPolicies", "Policies[].Arn", Scope="Local"))

    def tags(self, iam: Service, arn: str) -> Any:
        return iam("ListPolicyTags", PolicyArn=arn)["Tags"]

    def delete(self, iam: Service, arn: str) -> None:
        old = "Versions[?!IsDefaultVersion].VersionId"
        for version in list(iam.all("ListPolicyVersions", old, PolicyArn=arn)):
            iam("DeletePolicyVersion", PolicyArn=arn, VersionId=version)
        iam("DeletePolicy", PolicyArn=arn)


KIND = Policy()
