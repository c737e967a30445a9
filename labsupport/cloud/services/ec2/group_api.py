"""Security groups, with rules for address ranges.

Source: CreateSecurityGroup, AuthorizeSecurityGroupIngress and RevokeSecurityGroupIngress.
"""

import ipaddress
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from ...runtime.errors import AwsError, NotModelledError
from ...runtime.paging import page
from ...runtime.service import Api, Call, Json, operation, present
from .instance_api import state_of
from .resources import GROUP, INSTANCE, PAGING, Resource

if TYPE_CHECKING:
    from .service import Cloud

_IN, _OUT = "IpPermissions", "IpPermissionsEgress"
_RANGES = {"IpRanges": "CidrIp", "Ipv6Ranges": "CidrIpv6"}
_PORTS = ("IpProtocol", "FromPort", "ToPort")
_RULE = ("GroupId", "IpPermissions", "CidrIp", *_PORTS)
_FILTERS: dict[str, Callable[[Resource], str]] = {
    "group-id": lambda group: group.id,
    "group-name": lambda group: group.fields["GroupName"],
}


class _Rule(NamedTuple):
    protocol: str
    from_port: int | None
    to_port: int | None
    ranges: str
    cidr: str


class GroupApi(Api):
    cloud: "Cloud"

    @operation("TagSpecifications")
    def create_security_group(self, call: Call, group_name: str, description: str) -> Json:
        resources = self.cloud.ec2.resources
        resources.authorise_creation(call, GROUP)
        if any(group.fields["GroupName"] == group_name for group in resources.local(call, GROUP)):
            raise AwsError(
                "InvalidGroup.Duplicate", f"The security group '{group_name}' already exists"
            )
        group = resources.create(call, GROUP)
        group.fields = {
            "GroupId": group.id,
            "GroupName": group_name,
            "Description": description,
            "OwnerId": call.caller.account,
            _IN: [],
            _OUT: [_Rule("-1", None, None, "IpRanges", "0.0.0.0/0")],
        }
        return {"GroupId": group.id, "SecurityGroupArn": group.arn}

    @operation("Filters", *PAGING)
    def describe_security_groups(self, call: Call, group_ids: Sequence[str] = ()) -> Json:
        found = [
            group.described() | {side: list(_described(group.fields[side])) for side in (_IN, _OUT)}
            for group in self.cloud.ec2.resources.listed(call, GROUP, group_ids, _FILTERS)
        ]
        return page("SecurityGroups", found, call, PAGING)

    @operation("GroupId")
    def delete_security_group(self, call: Call) -> Json:
        resources, group = self.cloud.ec2.resources, self._group(call)
        for instance in resources.local(call, INSTANCE):
            uses = any(used["GroupId"] == group.id for used in instance.fields["SecurityGroups"])
            if uses and state_of(instance) != "terminated":
                raise AwsError("DependencyViolation", f"resource {group.id} has a dependent object")
        del resources.by_arn[group.arn]
        return {"Return": True, "GroupId": group.id}

    @operation(*_RULE)
    def authorize_security_group_ingress(self, call: Call) -> Json:
        return self._authorize(call, _IN)

    @operation(*_RULE)
    def authorize_security_group_egress(self, call: Call) -> Json:
        return self._authorize(call, _OUT)

    @operation(*_RULE)
    def revoke_security_group_ingress(self, call: Call) -> Json:
        return self._revoke(call, _IN)

    @operation(*_RULE)
    def revoke_security_group_egress(self, call: Call) -> Json:
        return self._revoke(call, _OUT)

    def _group(self, call: Call) -> Resource:
        if "GroupId" not in call.params:
            raise AwsError("MissingParameter", "The request must contain the parameter groupId")
        return self.cloud.ec2.resources.changed_by(call, GROUP, [call.params["GroupId"]])[0]

    def _authorize(self, call: Call, side: str) -> Json:
        kept, given = self._group(call).fields[side], _rules_in(call.params)
        if any(rule in kept for rule in given):
            raise AwsError("InvalidPermission.Duplicate", "the specified rule already exists")
        kept += given
        return {"Return": True}

    def _revoke(self, call: Call, side: str) -> Json:
        kept, given = self._group(call).fields[side], _rules_in(call.params)
        if any(rule not in kept for rule in given):
            raise AwsError(
                "InvalidPermission.NotFound",
                "The specified rule does not exist in this security group.",
            )
        kept[:] = [rule for rule in kept if rule not in given]
        return {"Return": True}


def _rules_in(params: Json) -> list[_Rule]:
    """A call gives either IpPermissions, or one rule's fields on their own."""
    short = params | {"IpRanges": [{"CidrIp": params["CidrIp"]}] if "CidrIp" in params else []}
    rules = []
    for permission in params.get("IpPermissions") or [short]:
        if permission.get("UserIdGroupPairs") or permission.get("PrefixListIds"):
            raise NotModelledError("security group rules for other groups or prefix lists")
        protocol, *ports = (permission.get(name) for name in _PORTS)
        for ranges, key in _RANGES.items():
            for cidr in (found.get(key, "") for found in permission.get(ranges, ())):
                try:
                    ipaddress.ip_network(cidr, strict=False)
                except ValueError:
                    raise AwsError(
                        "InvalidParameterValue", f"CIDR block {cidr} is malformed"
                    ) from None
                rules.append(_Rule(protocol, ports[0], ports[1], ranges, cidr))
    if not rules or not all(rule.protocol for rule in rules):
        raise AwsError("MissingParameter", "A rule needs a protocol and an address range.")
    return list(dict.fromkeys(rules))


def _described(rules: list[_Rule]) -> Iterator[Json]:
    for ports, group in groupby(
        sorted(rules, key=lambda rule: str(rule[:3])), lambda rule: rule[:3]
    ):
        alike = list(group)
        yield (
            present(**dict(zip(_PORTS, ports, strict=True)))
            | {
                name: [{key: r.cidr} for r in alike if r.ranges == name]
                for name, key in _RANGES.items()
            }
            | {"UserIdGroupPairs": [], "PrefixListIds": []}
        )
