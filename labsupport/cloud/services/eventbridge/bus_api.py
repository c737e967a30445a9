"""Event buses.

Source: CreateEventBus and DeleteEventBus.
"""

from typing import TYPE_CHECKING

from ...runtime.arns import parse
from ...runtime.clock import to_datetime
from ...runtime.paging import page
from ...runtime.service import Api, Call, Json, operation, present
from ...shared.tagging import given_tags
from .errors import PAGING, already_exists, check_spelling, invalid
from .model import DEFAULT_BUS, Bus

if TYPE_CHECKING:
    from .service import Cloud


class BusApi(Api):
    cloud: "Cloud"

    @operation("Tags")
    def create_event_bus(self, call: Call, name: str, description: str | None = None) -> Json:
        check_spelling(name, call.shape.members["Name"], "name")
        arn = self._authorised(call, name)
        if "/" in name:
            raise invalid("Event bus name must not contain '/'.")
        if self.cloud.eventbridge.find(arn):
            raise already_exists(f"Event bus {name}")
        tags = given_tags(self.cloud, call, arn)
        self.cloud.eventbridge.buses[arn] = Bus(arn, self.cloud.clock.now, description, tags=tags)
        return present(EventBusArn=arn, Description=description)

    @operation()
    def describe_event_bus(self, call: Call, name: str = DEFAULT_BUS) -> Json:
        return _described(self.cloud.eventbridge.bus(self._authorised(call, name)))

    @operation(*PAGING)
    def list_event_buses(self, call: Call, name_prefix: str = "") -> Json:
        self.cloud.access.require(call.caller, "events:ListEventBuses", "*")
        eventbridge = self.cloud.eventbridge
        default = eventbridge.default_bus(call.caller.account, call.region)
        local = [
            b for b in eventbridge.buses.values() if parse(b.arn)[:3] == parse(default.arn)[:3]
        ]
        local.sort(key=lambda bus: (bus is not default, bus.name))
        found = [_described(bus) for bus in local if bus.name.startswith(name_prefix)]
        return page("EventBuses", found, call, PAGING)

    @operation()
    def delete_event_bus(self, call: Call, name: str) -> Json:
        arn = self._authorised(call, name)
        if name == DEFAULT_BUS:
            raise invalid("Cannot delete event bus default.")
        if (bus := self.cloud.eventbridge.find(arn)) and bus.rules:
            raise invalid("EventBus can't be deleted since it has rules.")
        if any(archive.bus_arn == arn for archive in self.cloud.eventbridge.archives.values()):
            raise invalid("EventBus can't be deleted since it has archives.")
        self.cloud.eventbridge.buses.pop(arn, None)
        return {}

    def _authorised(self, call: Call, name: str) -> str:
        arn = self.cloud.eventbridge.arn_named(call, name)
        self.cloud.access.require(call.caller, f"events:{call.operation}", arn)
        return arn


def _described(bus: Bus) -> Json:
    created = to_datetime(bus.created_at)
    return present(
        Name=bus.name,
        Arn=bus.arn,
        Description=bus.description,
        CreationTime=created,
        LastModifiedTime=created,
    )
