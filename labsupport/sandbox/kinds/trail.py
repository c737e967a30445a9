"""A CloudTrail trail. A notebook makes none in an account, but the console may."""

from ...cloud.runtime.service import Json
from ..account import Service
from ._base import Creation, Kind, Listed, Listing, Turn, by_name


class Trail(Kind):
    name, service, turn = "trail", "cloudtrail", Turn.TRIGGERS
    creation = Creation("CreateTrail", "Name", tags=None)
    listings = (Listing("DescribeTrails", "trailList", "Name"),)

    def reason_to_keep_local(self, operation: str, params: Json) -> str:
        return "trails belong to the whole account"

    def reason_not_to_test(self, operation: str, params: Json) -> str:
        return "needs a trail"

    def listed(self, cloudtrail: Service) -> Listed:
        return by_name(
            cloudtrail.all("DescribeTrails", "trailList[].Name", includeShadowTrails=False)
        )

    def delete(self, cloudtrail: Service, name: str) -> None:
        cloudtrail("DeleteTrail", Name=name)


KIND = Trail()
