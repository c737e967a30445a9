"""What the kinds of resource share."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ..cloud import Cloud
from ..cloud.iam import accounts
from ..cloud.runtime.arns import name_of, parse
from ..cloud.runtime.service import Json


@dataclass(frozen=True)
class Resource:
    arn: str

    @property
    def name(self) -> str:
        return name_of(self.arn)

    @property
    def account(self) -> str:
        return parse(self.arn).account

    @property
    def region(self) -> str:
        return parse(self.arn).region


def owner_of(cloud: Cloud, arn: str, service: str | None = None) -> Any:
    """Its administrator's client in its Region, for its own service or for another."""
    own_service, region, account, _ = parse(arn)
    return accounts.client(cloud, service or own_service, account, region or cloud.region)


def pick(described: Json, names: Iterable[str]) -> Json:
    return {name: described[name] for name in names if name in described}


def tags_of(listed: Iterable[Json]) -> dict[str, str]:
    return {tag["Key"]: tag.get("Value", "") for tag in listed}


def redrive_policy(attributes: dict[str, str]) -> Json:
    return dict(json.loads(attributes.get("RedrivePolicy", "{}")))
