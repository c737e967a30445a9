"""The state machines, and how another service starts one."""

from collections.abc import Iterable

from ...core import Core
from ...iam.policies import Principal
from ...runtime.arns import name_of
from ...runtime.interfaces import Parcel
from ...runtime.origin import Origin
from ...runtime.spec import Service
from ...shared.tagging import TagApi, Tags
from .machine_api import MachineApi, StateMachine


class Cloud(Core):
    """As this service sees it."""

    stepfunctions: "StepFunctions"


class StepFunctions(Service):
    _cloud: Cloud

    def __init__(self, cloud: Cloud) -> None:
        self.machines: dict[str, StateMachine] = {}
        self._api = MachineApi(cloud)
        super().__init__(cloud, self._api, TagApi(cloud, self._tags_of))

    def resource_names(self) -> Iterable[str]:
        return map(name_of, self.machines)

    def deliver(self, sender: Principal, arn: str, parcel: Parcel, origin: Origin) -> None:
        self._api.start(sender, arn, parcel.body, origin)

    def _tags_of(self, arn: str) -> Tags | None:
        return self.machines[arn].tags if arn in self.machines else None
