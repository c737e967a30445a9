"""Reading a blueprint with public describe calls alone, so that any account can be read."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any

from ..cloud import Cloud
from ..cloud.iam import accounts
from .kind import Kind
from .kinds import KINDS
from .model import Blueprint
from .source import ClientFor, Download, Source


def read_local(cloud: Cloud, inventory: bool = False) -> Blueprint:
    """Every account and Region that was used, the default ones first."""
    # As one job, or each of its many calls would hop to the engine's thread and back.
    return cloud.engine.run(partial(_read_local, cloud, inventory))


def _read_local(cloud: Cloud, inventory: bool) -> Blueprint:
    regions = [cloud.region, *sorted(cloud.gateway.regions - {cloud.region})]

    def client_in(account: str, service: str, region: str) -> Any:
        return accounts.client(cloud, service, account, region)

    others = sorted(cloud.access.accounts - {cloud.account})
    clients: dict[str, ClientFor] = {cloud.account: cloud.client}
    clients |= {account: partial(client_in, account) for account in others}
    blueprint = Blueprint()
    with cloud.restoring():  # or a policy that shuts out the administrator would hide its resource
        for account, client_for in clients.items():
            rest = [other for other in clients.values() if other is not client_for]
            sources = _sources(client_for, regions, cloud.download, rest)
            is_default = account == cloud.account
            _read_into(blueprint, sources, is_default, None if is_default else account)
            if inventory and is_default:
                blueprint.inventory.extend(_inventory(sources))
    return blueprint


def read(
    client_for: ClientFor, regions: list[str], download: Download, apis: bool = True
) -> Blueprint:
    """`client_for(service, region)` makes a boto3 client; `download` fetches a function's zip."""
    blueprint = Blueprint()
    _read_into(blueprint, _sources(client_for, regions, download), every_kind=apis)
    return blueprint


def _sources(
    client_for: ClientFor, regions: list[str], download: Download, others: Sequence[ClientFor] = ()
) -> list[Source]:
    client_for, roles = cache(client_for), set[str]()
    return [Source(client_for, region, download, roles, others) for region in regions]


def _inventory(sources: list[Source]) -> Iterator[str]:
    for kind in KINDS.values():
        for source in _places_of(kind, sources):
            yield from kind.inventory(source)


def _places_of(kind: Kind[Any], sources: list[Source]) -> list[Source]:
    return sources[:1] if kind.is_global else sources


def _read_into(
    blueprint: Blueprint, sources: list[Source], every_kind: bool, other_account: str | None = None
) -> None:
    for kind in reversed(KINDS.values()):  # so that a role is read after all that may use it
        if kind.not_copied or not (every_kind or kind.in_other_account):
            continue
        for source in _places_of(kind, sources):
            found = list(kind.read(source))
            source.roles.update(*map(kind.roles, found))
            kind.add(blueprint, found, other_account)
