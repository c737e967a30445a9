"""The Regions that every account has.

Source: DescribeRegions, and the Account Management Guide's "Enable or disable AWS Regions".
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...runtime.errors import NotModelledError
from ...runtime.service import Api, Call, Json, operation

if TYPE_CHECKING:
    from .service import Cloud

ENABLED_BY_DEFAULT = (
    "ap-northeast-1",
    "ap-northeast-2",
    "ap-northeast-3",
    "ap-south-1",
    "ap-southeast-1",
    "ap-southeast-2",
    "ca-central-1",
    "eu-central-1",
    "eu-north-1",
    "eu-west-1",
    "eu-west-2",
    "eu-west-3",
    "sa-east-1",
    "us-east-1",
    "us-east-2",
    "us-west-1",
    "us-west-2",
)


class RegionApi(Api):
    cloud: "Cloud"

    @operation()
    def describe_regions(
        self, call: Call, region_names: Sequence[str] = (), all_regions: bool = False
    ) -> Json:
        self.cloud.access.require(call.caller, "ec2:DescribeRegions", "*")
        if all_regions or set(region_names) - set(ENABLED_BY_DEFAULT):
            raise NotModelledError("describing Regions that are not enabled by default")
        regions = [
            {
                "RegionName": name,
                "Endpoint": f"ec2.{name}.amazonaws.com",
                "OptInStatus": "opt-in-not-required",
            }
            for name in ENABLED_BY_DEFAULT
            if not region_names or name in region_names
        ]
        return {"Regions": regions}
