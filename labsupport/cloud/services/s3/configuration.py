"""A bucket's notification configuration, and which events each of its rules wants.

Source: S3 User Guide, "Configuring event notifications using object key name filtering".
"""

from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import quote_plus

from ...runtime.service import Json
from . import event_types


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


def encoded(key: str) -> str:
    """As a web form encodes it, except that slashes stay."""
    return quote_plus(key, safe="/*").replace("~", "%7E")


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

    def mismatch(self, event: str, key: str) -> str | None:
        """Why it does not want this event."""
        if not any(event_types.covers(wanted, event) for wanted in self.events):
            return f"the rule is for {' and '.join(self.events)}, and this is s3:{event}"
        for name, value, fits in (
            ("prefix", self.prefix or "", str.startswith),
            ("suffix", self.suffix or "", str.endswith),
        ):
            if fits(encoded(key), value):
                continue
            reason = f"the key does not have the rule's {name} {value!r}"
            if "*" in value:
                return f"{reason} (an asterisk there is no wildcard)"
            if fits(key, value):
                return f"{reason} (filters see the key URL-encoded, so write {encoded(value)!r})"
            if fits(key.lower(), value.lower()):
                return f"{reason} (letter case counts)"
            return reason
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
