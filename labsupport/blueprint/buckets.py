"""Buckets in a blueprint: where each is, whether it keeps versions, and whom it notifies."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ..cloud.services.s3.configuration import Configuration, Rule
from .paging import pages

_UNNAMED_LOCATIONS = {None: "us-east-1", "": "us-east-1", "EU": "eu-west-1"}  # GetBucketLocation


@dataclass(frozen=True)
class Bucket:
    name: str
    region: str
    versioning: str | None = None
    notifications: dict[str, Any] = field(default_factory=dict)

    @property
    def arn(self) -> str:
        return f"arn:aws:s3:::{self.name}"

    @property
    def rules(self) -> tuple[Rule, ...]:
        return Configuration.of(self.notifications).rules

    @property
    def sends_to_eventbridge(self) -> bool:
        return Configuration.of(self.notifications).eventbridge


def read_buckets(s3: Any) -> Iterator[Bucket]:
    for listed in pages(s3.list_buckets, "Buckets"):
        named = {"Bucket": listed["Name"]}
        location = s3.get_bucket_location(**named).get("LocationConstraint")
        notifications = s3.get_bucket_notification_configuration(**named)
        del notifications["ResponseMetadata"]
        yield Bucket(
            listed["Name"],
            _UNNAMED_LOCATIONS.get(location, location),
            s3.get_bucket_versioning(**named).get("Status"),
            notifications,
        )


def restore_bucket(s3: Any, bucket: Bucket) -> None:
    """`s3` is its owner's client in its Region. The destinations need not exist yet."""
    create_bucket(s3, bucket.name)
    if bucket.versioning:
        versioning = {"Status": bucket.versioning}
        s3.put_bucket_versioning(Bucket=bucket.name, VersioningConfiguration=versioning)
    s3.put_bucket_notification_configuration(
        Bucket=bucket.name,
        NotificationConfiguration=bucket.notifications,
        SkipDestinationValidation=True,
    )


def create_bucket(s3: Any, name: str) -> None:
    """In the client's Region, which must be named unless it is us-east-1."""
    region = s3.meta.region_name
    where = {"CreateBucketConfiguration": {"LocationConstraint": region}}
    s3.create_bucket(Bucket=name, **({} if region == "us-east-1" else where))
