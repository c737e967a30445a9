"""What S3 refuses in a configuration before it looks at any destination.

Source: PutBucketNotificationConfiguration; S3 User Guide, "Event notification types and
destinations" and "Configuring event notifications using object key name filtering".
"""

from collections.abc import Collection
from itertools import combinations

from ...runtime.arns import parse
from ...runtime.service import Json
from .configuration import Configuration, Kind, entries, filter_rules
from .errors import invalid, malformed

MAX_RULES = 100  # "Amazon S3 endpoints and quotas"
MAX_FILTER_LENGTH = 1_024  # FilterRule


def checked(document: Json, region: str, event_types: Collection[str]) -> Configuration:
    for kind, entry in entries(document):
        _check_arn(kind, entry[kind.arn_field], region)
        _check_events(entry["Events"], event_types)
        _check_filter(filter_rules(entry))
    configuration = Configuration.of(document)
    if len(configuration.rules) > MAX_RULES:
        raise invalid(f"A bucket can have at most {MAX_RULES} notification configurations.")
    ids = [rule.id for rule in configuration.rules if rule.id]
    if len(set(ids)) < len(ids):
        raise invalid("Same ID used for multiple configurations. IDs must be unique.")
    _refuse_overlaps(configuration)
    return configuration


def _check_arn(kind: Kind, arn: str, region: str) -> None:
    named = parse(arn)
    if not named.service:
        problem = "The ARN could not be parsed"
    elif named.service != kind.service:
        problem = "The ARN is not well formed"
    elif named.region != region:
        problem = (
            "The notification destination service region is not valid for the bucket location "
            "constraint"
        )
    elif arn.endswith(".fifo"):
        problem = f"FIFO {kind.service.upper()} {kind.argument.lower()}s are not supported."
    else:
        return
    raise invalid(problem, kind.argument, arn)


def _check_events(asked: list[str], known: Collection[str]) -> None:
    if not asked:
        raise malformed()
    for event_type in asked:
        if event_type not in known:
            raise invalid("The event is not supported for notifications", "Event", event_type)


def _check_filter(rules: list[Json]) -> None:
    seen = set()
    for rule in rules:
        if "Name" not in rule or "Value" not in rule:
            raise malformed()
        name = rule["Name"].lower()
        if name not in ("prefix", "suffix"):
            message = "filter rule name must be either prefix or suffix"
            raise invalid(message, "FilterRule.Name", rule["Name"])
        if name in seen:
            raise invalid(f"Cannot specify more than one {name} rule in a filter.")
        if len(rule["Value"]) > MAX_FILTER_LENGTH:
            raise invalid(f"A {name} can have at most {MAX_FILTER_LENGTH} characters.")
        seen.add(name)


def _refuse_overlaps(configuration: Configuration) -> None:
    for one, other in combinations(configuration.rules, 2):
        if not one.overlaps(other):
            continue
        if one.prefix or one.suffix or other.prefix or other.suffix:
            raise invalid(
                "Configuration is ambiguously defined. Cannot have overlapping suffixes in two "
                "rules if the prefixes are overlapping for the same event type."
            )
        raise invalid(
            "Configurations overlap. Configurations on the same bucket cannot share a common "
            "event type."
        )
