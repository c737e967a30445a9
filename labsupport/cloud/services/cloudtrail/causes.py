"""Why no trail logged a call."""

from typing import ClassVar

from ...runtime.arns import name_of, parse
from ...runtime.cause import Cause
from ...runtime.trace import Gap


class Unlogged(Cause):
    gap: ClassVar[Gap]


class NoTrail(Unlogged, code="cloudtrail.no-trail"):
    gap = "no trail"

    def __str__(self) -> str:
        return "the account has no trail, and Event history alone sends no events"


class TrailStopped(Unlogged, code="cloudtrail.stopped"):
    gap = "stopped"

    trail: str

    def __str__(self) -> str:
        return f"the trail {name_of(self.trail)} is not logging (StartLogging turns it on)"


class OtherRegion(Unlogged, code="cloudtrail.other-region"):
    gap = "region"

    trail: str
    region: str
    """Where the call is recorded."""
    is_global: bool

    def __str__(self) -> str:
        place = "global services are" if self.is_global else "this call is"
        return (
            f"{place} recorded in {self.region}, and the trail {name_of(self.trail)} logs only "
            f"{parse(self.trail).region}"
        )


class GlobalEventsOff(Unlogged, code="cloudtrail.global-events-off"):
    gap = "global"

    trail: str

    def __str__(self) -> str:
        return f"the trail {name_of(self.trail)} has IncludeGlobalServiceEvents turned off"


class NotSelected(Unlogged, code="cloudtrail.not-selected"):
    gap = "selectors"

    trail: str
    is_management: bool
    read_only: bool

    def __str__(self) -> str:
        name, kind = name_of(self.trail), "read" if self.read_only else "write"
        if self.is_management:
            return f"the event selectors of the trail {name} leave out {kind} management events"
        return f"it is a data event, and the trail {name} does not select it"
