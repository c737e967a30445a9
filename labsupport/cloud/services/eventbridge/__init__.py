"""Amazon EventBridge: event buses, rules, archives and replays."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ...iam.policies import Principal
from ...runtime.arns import Arn, name_of, parse
from ...runtime.errors import NotModelledError
from ...runtime.origin import Origin
from ...runtime.service import Api, Call, Json
from ...shared.tagging import TagApi, Tags
from .archive_api import ArchiveApi
from .bus_api import BusApi
from .errors import not_found
from .event_api import EventApi
from .model import DEFAULT_BUS, Archive, Bus, Event, Rule
from .replay_api import ReplayApi
from .routing import route
from .rule_api import RuleApi

if TYPE_CHECKING:
    from ...cloud import Cloud


class EventBridge:
    def __init__(self, cloud: "Cloud") -> None:
        self.buses: dict[str, Bus] = {}
        self.archives: dict[str, Archive] = {}
        self.apis: list[Api] = [
            api(cloud) for api in (BusApi, RuleApi, EventApi, ArchiveApi, ReplayApi)
        ]
        self.apis.append(TagApi(cloud, self._tags_of))
        self._cloud = cloud

    def _tags_of(self, arn: str) -> Tags | None:
        found = self.find(arn) or next((rule for rule in self.rules() if rule.arn == arn), None)
        return found.tags if found else None

    def rules(self) -> Iterator[Rule]:
        """In every account and Region."""
        for bus in self.buses.values():
            yield from bus.rules.values()

    def default_bus(self, account: str, region: str) -> Bus:
        arn = str(Arn("events", region, account, f"event-bus/{DEFAULT_BUS}"))
        return self.buses.get(arn) or self.buses.setdefault(arn, Bus(arn, created_at=0))

    def find(self, arn: str) -> Bus | None:
        service, region, account, resource = parse(arn)
        if (service, resource) == ("events", f"event-bus/{DEFAULT_BUS}"):
            return self.default_bus(account, region)
        return self.buses.get(arn)

    def bus(self, arn: str) -> Bus:
        if bus := self.find(arn):
            return bus
        raise not_found(f"Event bus {name_of(arn)}")

    def arn_named(self, call: Call, bus: str) -> str:
        """A call may name a bus by its name or by its ARN."""
        service, region, account, _ = parse(bus)
        if not service:
            return call.arn(f"event-bus/{bus}")
        if (region, account) != (call.region, call.caller.account):
            raise NotModelledError("calls about a bus in another account or Region")
        return bus

    def emit(
        self,
        account: str,
        region: str,
        *,
        source: str,
        detail_type: str,
        detail: Json,
        resources: Sequence[str] = (),
        origin: Origin,
        time: float | None = None,
    ) -> str:
        """An AWS service's own event. It needs no permission, and goes to the default bus."""
        cloud, bus = self._cloud, self.default_bus(account, region)
        at = cloud.clock.now if time is None else time
        event = Event.on(bus.arn, cloud.ids.uuid(), source, detail_type, detail, resources, at)
        route(cloud, bus, event, origin)
        return event.id

    def deliver(
        self,
        sender: Principal,
        arn: str,
        source: str,
        detail_type: str,
        detail: Json,
        resources: Sequence[str],
        origin: Origin,
    ) -> None:
        """Another service puts an event, as a role."""
        cloud = self._cloud
        cloud.access.require(sender, "events:PutEvents", arn)
        bus, now = self.bus(arn), cloud.clock.now
        event = Event.on(arn, cloud.ids.uuid(), source, detail_type, detail, resources, now)
        route(cloud, bus, event, origin)
