"""A bucket's notifications as arrows."""

from collections.abc import Iterator

from ...blueprint import Blueprint
from ...cloud.runtime.arns import DEFAULT_ACCOUNT, Arn


def buses_fed(built: Blueprint) -> dict[str, str]:
    """For each bucket that sends to EventBridge, the bus."""
    return {
        bucket.arn: str(Arn("events", bucket.region, owner, "event-bus/default"))
        for bucket in built.bucket_settings
        if bucket.sends_to_eventbridge
        for owner in [built.bucket_owners.get(bucket.name, DEFAULT_ACCOUNT)]
    }


def bucket_edges(built: Blueprint) -> Iterator[tuple[str, str, tuple[str, ...]]]:
    for bucket in built.bucket_settings:
        for rule in bucket.rules:
            notes = [name.removeprefix("s3:") for name in rule.events]
            if rule.prefix or rule.suffix:
                notes.append(f"{rule.prefix or ''}…{rule.suffix or ''}")
            yield bucket.arn, rule.destination, tuple(notes)
    for bucket_arn, bus in buses_fed(built).items():
        yield bucket_arn, bus, ("every event",)
