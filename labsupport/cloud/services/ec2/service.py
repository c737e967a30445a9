"""EC2's resources and groups of operations."""

from ...core import Core
from ...runtime.spec import Service
from .group_api import GroupApi
from .instance_api import InstanceApi
from .region_api import RegionApi
from .resources import Resources
from .tag_api import TagApi


class Cloud(Core):
    """As this service sees it."""

    ec2: "Ec2"


class Ec2(Service):
    _cloud: Cloud

    def __init__(self, cloud: Cloud) -> None:
        self.resources = Resources(cloud)
        super().__init__(cloud, *(api(cloud) for api in (InstanceApi, GroupApi, TagApi, RegionApi)))
