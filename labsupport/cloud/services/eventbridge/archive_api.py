"""Archives: a bus's events, kept for replay.

Source: CreateArchive and UpdateArchive.
"""

from typing import TYPE_CHECKING

from ...runtime.arns import name_of, parse
from ...runtime.clock import to_datetime
from ...runtime.paging import page
from ...runtime.service import Api, Call, Json, operation
from ...shared.patterns import Pattern, event_pattern
from .errors import PAGING, already_exists, check_spelling, invalid, not_found
from .model import Archive

if TYPE_CHECKING:
    from .service import Cloud

_SETTINGS = ("Description", "EventPattern", "RetentionDays")
_FOREVER = 0


class ArchiveApi(Api):
    cloud: "Cloud"

    @operation(*_SETTINGS)
    def create_archive(self, call: Call, archive_name: str, event_source_arn: str) -> Json:
        check_spelling(archive_name, call.shape.members["ArchiveName"], "archiveName")
        check_spelling(event_source_arn, call.shape.members["EventSourceArn"], "eventSourceArn")
        eventbridge, arn = self.cloud.eventbridge, self._authorised(call, archive_name)
        bus = eventbridge.bus(eventbridge.arn_named(call, event_source_arn))
        if arn in eventbridge.archives:
            raise already_exists(f"Archive {archive_name}")
        settings = {"RetentionDays": _FOREVER} | _given(call)
        archive = Archive(arn, bus.arn, self.cloud.clock.now, settings, _pattern(settings))
        eventbridge.archives[arn] = archive
        return _receipt(archive)

    @operation(*_SETTINGS)
    def update_archive(self, call: Call, archive_name: str) -> Json:
        if not _given(call):
            raise invalid(
                "At least one of EventPattern, RetentionDays or Description must be provided."
            )
        archive = self._archive(call, archive_name)
        settings = archive.settings | _given(call)
        archive.pattern = _pattern(settings)
        archive.events(self.cloud.clock.now)  # what has expired stays expired
        archive.settings = settings
        return _receipt(archive)

    @operation()
    def describe_archive(self, call: Call, archive_name: str) -> Json:
        archive = self._archive(call, archive_name)
        return self._summary(archive) | archive.settings | {"ArchiveArn": archive.arn}

    @operation(*PAGING)
    def list_archives(
        self,
        call: Call,
        name_prefix: str = "",
        event_source_arn: str | None = None,
        state: str = "ENABLED",
    ) -> Json:
        self.cloud.access.require(call.caller, "events:ListArchives", "*")
        if event_source_arn:
            self.cloud.eventbridge.bus(event_source_arn)
        found = [
            self._summary(archive)
            for arn, archive in sorted(self.cloud.eventbridge.archives.items())
            if parse(arn)[1:3] == (call.region, call.caller.account)
            and name_of(arn).startswith(name_prefix)
            and event_source_arn in (None, archive.bus_arn)
            and state == "ENABLED"
        ]
        return page("Archives", found, call, PAGING)

    @operation()
    def delete_archive(self, call: Call, archive_name: str) -> Json:
        del self.cloud.eventbridge.archives[self._archive(call, archive_name).arn]
        return {}

    def _authorised(self, call: Call, name: str) -> str:
        arn = call.arn(f"archive/{name}")
        self.cloud.access.require(call.caller, f"events:{call.operation}", arn)
        return arn

    def _archive(self, call: Call, name: str) -> Archive:
        if archive := self.cloud.eventbridge.archives.get(self._authorised(call, name)):
            return archive
        raise not_found(f"Archive {name}")

    def _summary(self, archive: Archive) -> Json:
        events = archive.events(self.cloud.clock.now)
        return {
            "ArchiveName": name_of(archive.arn),
            "EventSourceArn": archive.bus_arn,
            "State": "ENABLED",
            "RetentionDays": archive.settings["RetentionDays"],
            "SizeBytes": sum(len(event.text.encode()) for event in events),
            "EventCount": len(events),
            "CreationTime": to_datetime(archive.created_at),
        }


def _given(call: Call) -> Json:
    return {name: call.params[name] for name in _SETTINGS if name in call.params}


def _pattern(settings: Json) -> Pattern | None:
    return event_pattern.parsed(settings["EventPattern"]) if settings.get("EventPattern") else None


def _receipt(archive: Archive) -> Json:
    created = to_datetime(archive.created_at)
    return {"ArchiveArn": archive.arn, "State": "ENABLED", "CreationTime": created}
