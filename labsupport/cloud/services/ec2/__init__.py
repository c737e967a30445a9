"""Amazon EC2, as far as its API calls are worth an alert. No instance runs anything.

It is kept here because moto's EC2 takes seconds to load, and its instances change state at once.
"""

from typing import TYPE_CHECKING

from ...runtime.service import Api
from .group_api import GroupApi
from .instance_api import InstanceApi
from .region_api import RegionApi
from .resources import Resources
from .tag_api import TagApi

if TYPE_CHECKING:
    from ...cloud import Cloud


class Ec2:
    def __init__(self, cloud: "Cloud") -> None:
        self.resources = Resources(cloud)
        self.apis: list[Api] = [api(cloud) for api in (InstanceApi, GroupApi, TagApi, RegionApi)]
