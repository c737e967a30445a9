"""Trails in a blueprint, each with the policy of its bucket."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from botocore.exceptions import ClientError

from ..cloud import Cloud
from ..cloud.iam import accounts
from ..cloud.runtime.arns import parse
from .events import Json, Regional

_SETTINGS = ("S3BucketName", "S3KeyPrefix", "IncludeGlobalServiceEvents", "IsMultiRegionTrail")
_SELECTORS = ("EventSelectors", "AdvancedEventSelectors")


@dataclass(frozen=True)
class Trail(Regional):
    settings: Json
    selectors: Json
    logging: bool
    bucket_policy: str | None = None

    @property
    def bucket(self) -> str:
        return str(self.settings["S3BucketName"])

    @property
    def multi_region(self) -> bool:
        return bool(self.settings["IsMultiRegionTrail"])

    @property
    def logs_data_events(self) -> bool:
        fields = (
            field
            for selector in self.selectors.get("AdvancedEventSelectors", ())
            for field in selector["FieldSelectors"]
        )
        return any(field["Field"] == "resources.type" for field in fields) or any(
            selector.get("DataResources") for selector in self.selectors.get("EventSelectors", ())
        )


def read_trails(client_for: Callable[[str, str], Any], region: str) -> Iterator[Trail]:
    cloudtrail = client_for("cloudtrail", region)
    for found in cloudtrail.describe_trails(includeShadowTrails=False)["trailList"]:
        arn, policy = found["TrailARN"], None
        selected = cloudtrail.get_event_selectors(TrailName=arn)
        with suppress(ClientError):  # it has none, or is gone, or is another account's
            policy = client_for("s3", region).get_bucket_policy(Bucket=found["S3BucketName"])[
                "Policy"
            ]
        yield Trail(
            arn,
            {name: found[name] for name in _SETTINGS if name in found},
            {name: selected[name] for name in _SELECTORS if selected.get(name)},
            cloudtrail.get_trail_status(Name=arn)["IsLogging"],
            policy,
        )


def restore_trail(cloud: Cloud, trail: Trail) -> None:
    account = parse(trail.arn).account
    cloudtrail = accounts.client(cloud, "cloudtrail", account, trail.region)
    if trail.bucket_policy:
        s3 = accounts.client(cloud, "s3", account, trail.region)
        s3.put_bucket_policy(Bucket=trail.bucket, Policy=trail.bucket_policy)
    cloudtrail.create_trail(Name=trail.name, **trail.settings)
    cloudtrail.put_event_selectors(TrailName=trail.name, **trail.selectors)
    if trail.logging:
        cloudtrail.start_logging(Name=trail.name)
