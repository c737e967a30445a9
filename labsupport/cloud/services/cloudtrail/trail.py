"""A trail, and which events it logs.

Source: CreateTrail and StartLogging.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ...runtime import trace
from ...runtime.arns import name_of, parse
from ...runtime.service import Json
from . import causes, selectors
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


def why_not_logged(trails: Iterable[Trail], activity: Activity) -> causes.Unlogged:
    """Told of the trail that came nearest."""
    own = [trail for trail in trails if parse(trail.arn).account == activity.account]
    found = {trail.obstacle(activity): trail for trail in own}
    if trail := found.get("selectors"):
        return causes.NotSelected(trail.arn, activity.is_management, activity.read_only)
    if trail := found.get("global"):
        return causes.GlobalEventsOff(trail.arn)
    if trail := found.get("stopped"):
        return causes.TrailStopped(trail.arn)
    if trail := found.get("region"):
        return causes.OtherRegion(trail.arn, activity.region, activity.is_global)
    return causes.NoTrail()
