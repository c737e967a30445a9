"""A trail, and which events it logs.

Source: CreateTrail and StartLogging.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ...runtime import trace
from ...runtime.arns import name_of, parse
from ...runtime.service import Json
from . import selectors
from .activity import Activity


@dataclass
class Trail:
    arn: str
    settings: Json
    selectors: Json = field(default_factory=selectors.default)
    """Either EventSelectors or AdvancedEventSelectors, as the API has them."""
    status: Json = field(default_factory=lambda: {"IsLogging": False})

    @property
    def name(self) -> str:
        return name_of(self.arn)

    @property
    def home(self) -> str:
        return parse(self.arn).region

    def covers(self, account: str, region: str) -> bool:
        return account == parse(self.arn).account and (
            self.settings["IsMultiRegionTrail"] or region == self.home
        )

    def logs(self, activity: Activity) -> bool:
        return self.obstacle(activity) is None

    def obstacle(self, activity: Activity) -> trace.Gap | None:
        if not self.status["IsLogging"]:
            return "stopped"
        if not self.covers(activity.account, activity.region):
            return "region"
        if activity.is_global and not self.settings["IncludeGlobalServiceEvents"]:
            return "global"
        return None if selectors.select(self.selectors, activity) else "selectors"


def why_not_logged(trails: Iterable[Trail], activity: Activity) -> tuple[trace.Gap, str]:
    """Told of the trail that came nearest."""
    own = [trail for trail in trails if parse(trail.arn).account == activity.account]
    found = {trail.obstacle(activity): trail for trail in own}
    if trail := found.get("selectors"):
        if activity.is_management:
            kind = f"{'read' if activity.read_only else 'write'} management events"
            return "selectors", f"the event selectors of the trail {trail.name} leave out {kind}"
        return "selectors", f"it is a data event, and the trail {trail.name} does not select it"
    if trail := found.get("global"):
        return "global", f"the trail {trail.name} has IncludeGlobalServiceEvents turned off"
    if trail := found.get("stopped"):
        return "stopped", f"the trail {trail.name} is not logging (StartLogging turns it on)"
    if trail := found.get("region"):
        place = "global services are" if activity.is_global else "this call is"
        return "region", (
            f"{place} recorded in {activity.region}, and the trail {trail.name} logs only "
            f"{trail.home}"
        )
    return "no trail", "the account has no trail, and Event history alone sends no events"
