"""The replays of an archive."""

from ..kind import NotCopied


class Replays(NotCopied):
    noun = "replay"
    service = "events"
    created_by = ("StartReplay",)
    not_copied = "It is traffic, and a drill sends its own."


KIND = Replays()
