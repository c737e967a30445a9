"""A bucket's notification configuration, and which events each of its rules wants.

Source: S3 User Guide, "Configuring event notifications using object key name filtering".
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from ...runtime.service import Json
from . import event_types
from .causes import KeyFiltered, OtherEventType, Slip
from .keys import encoded


class Kind(NamedTuple):
    """One of the three kinds of destination, by its names in a request and in an error."""

    service: str
    listing: str
    arn_field: str
    argument: str


KINDS = (
    Kind("sns", "TopicConfigurations", "TopicArn", "Topic"),
    Kind("sqs", "QueueConfigurations", "QueueArn", "Queue"),
    Kind("lambda", "LambdaFunctionConfigurations", "LambdaFunctionArn", "CloudFunction"),
)


def _slip(key: str, wanted: str, fits: Callable[[str, str], bool]) -> Slip | None:
    if "*" in wanted:
        return "asterisk"
    if fits(key, wanted):
        return "not-encoded"
    return "letter-case" if fits(key.lower(), wanted.lower()) else None


@dataclass(frozen=True, slots=True)
class Rule:
    id: str
    kind: Kind
    destination: str
    events: tuple[str, ...]
    prefix: str | None = None
    suffix: str | None = None

    @classmethod
    def of(cls, kind: Kind, entry: Json) -> "Rule":
        values = {found["Name"].lower(): found["Value"] for found in filter_rules(entry)}
        destination, events = entry[kind.arn_field], tuple(entry["Events"])
        prefix, suffix = values.get("prefix"), values.get("suffix")
        return cls(entry.get("Id", ""), kind, destination, events, prefix, suffix)

    def mismatch(self, event: str, key: str) -> OtherEventType | KeyFiltered | None:
        """Why it does not want this event."""
        if not any(event_types.covers(wanted, event) for wanted in self.events):
            return OtherEventType(self.events, event)
        if self.prefix and not encoded(key).startswith(self.prefix):
            return KeyFiltered("prefix", self.prefix, key, _slip(key, self.prefix, str.startswith))
        if self.suffix and not encoded(key).endswith(self.suffix):
            return KeyFiltered("suffix", self.suffix, key, _slip(key, self.suffix, str.endswith))
        return None

    def overlaps(self, other: "Rule") -> bool:
        """Whether one event could satisfy both."""
        shorter_prefix, longer_prefix = sorted((self.prefix or "", other.prefix or ""), key=len)
        shorter_suffix, longer_suffix = sorted((self.suffix or "", other.suffix or ""), key=len)
        return (
            longer_prefix.startswith(shorter_prefix)
            and longer_suffix.endswith(shorter_suffix)
            and any(event_types.overlap(a, b) for a in self.events for b in other.events)
        )

    def described(self) -> Json:
        entry: Json = {"Id": self.id, self.kind.arn_field: self.destination}
        entry["Events"] = list(self.events)
        values = (("Prefix", self.prefix), ("Suffix", self.suffix))
        if found := [{"Name": name, "Value": value} for name, value in values if value is not None]:
            entry["Filter"] = {"Key": {"FilterRules": found}}
        return entry


@dataclass(frozen=True, slots=True)
class Configuration:
    rules: tuple[Rule, ...] = ()
    eventbridge: bool = False

    @classmethod
    def of(cls, document: Json) -> "Configuration":
        rules = tuple(Rule.of(kind, entry) for kind, entry in entries(document))
        return cls(rules, "EventBridgeConfiguration" in document)

    def __bool__(self) -> bool:
        return bool(self.rules) or self.eventbridge

    def described(self) -> Json:
        document: Json = {}
        for rule in self.rules:
            document.setdefault(rule.kind.listing, []).append(rule.described())
        return document | ({"EventBridgeConfiguration": {}} if self.eventbridge else {})


def entries(document: Json) -> list[tuple[Kind, Json]]:
    return [(kind, entry) for kind in KINDS for entry in document.get(kind.listing, [])]


def filter_rules(entry: Json) -> list[Json]:
    return list(entry.get("Filter", {}).get("Key", {}).get("FilterRules", []))
