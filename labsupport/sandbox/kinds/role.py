"""An IAM role."""

from typing import Any

from ..account import Service
from ..findings import Finding, room
from ..ownership import Change, Naming, Target
from ._base import Creation, Kind, Listed, Listing, Turn, by_name

ROLES_EACH = 8
PATH = r"([\w+=,.@-]+/)*"


class Role(Kind):
    name, service, turn = "role", "iam", Turn.GRANTS
    is_global = True
    naming = Naming("arn:aws:iam::{account}:role/", PATH, parameters=("RoleName",))
    blueprint_field = "roles"
    creation = Creation("CreateRole", "RoleName")
    changes = (
        Change(
            """CreateRole UpdateRole UpdateRoleDescription DeleteRole TagRole UntagRole
            PutRolePolicy DeleteRolePolicy AttachRolePolicy DetachRolePolicy UpdateAssumeRolePolicy
            PutRolePermissionsBoundary DeleteRolePermissionsBoundary""",
            Target("RoleName"),
        ),
    )
    listings = (Listing("ListRoles", "Roles", "RoleName"),)
    quota: str = "Roles"

    def listed(self, iam: Service) -> Listed:
        return by_name(iam.all("ListRoles", "Roles[].RoleName"))

    def tags(self, iam: Service, name: str) -> Any:
        return iam("ListRoleTags", RoleName=name)["Tags"]

    def delete(self, iam: Service, name: str) -> None:
        role = {"RoleName": name}
        for arn in list(
            iam.all("ListAttachedRolePolicies", "AttachedPolicies[].PolicyArn", **role)
        ):
            iam("DetachRolePolicy", PolicyArn=arn, **role)
        for policy in list(iam.all("ListRolePolicies", "PolicyNames", **role)):
            iam("DeleteRolePolicy", PolicyName=policy, **role)
        iam("DeleteRole", **role)

    def room(self, iam: Service, learners: int) -> Finding:
        summary = iam("GetAccountSummary")["SummaryMap"]
        return room(summary["RolesQuota"] - summary["Roles"], ROLES_EACH * learners, "IAM's roles")


KIND = Role()
