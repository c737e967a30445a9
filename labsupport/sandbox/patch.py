"""Where a notebook's boto3 meets the sandbox. Its uses of botocore's private names are here."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from botocore.client import BaseClient
from botocore.credentials import Credentials

from ..cloud.patches.sessions import LOCAL_KEY_PREFIX
from ..cloud.runtime.service import Json
from .account import DIRECT

Route = Callable[[Any, str, Json], Json]


@dataclass
class _Patch:
    found: Route
    """What botocore had when the patch went in, which may be somebody else's patch."""
    route: Route | None


_patch: _Patch | None = None


def route_through(route: Route) -> None:
    """Until `undo`. A later route takes the place of an earlier one."""
    global _patch
    if _patch:
        _patch.route = route
        return
    patch = _patch = _Patch(BaseClient._make_api_call, route)

    def make_api_call(client: Any, operation: str, params: Json) -> Json:
        direct = DIRECT in (client.meta.config.user_agent_extra or "")
        return (patch.found if direct else patch.route or patch.found)(client, operation, params)

    BaseClient._make_api_call = make_api_call


def undo(route: Route) -> None:
    """Unless another route has taken its place."""
    global _patch
    if _patch and _patch.route == route:
        BaseClient._make_api_call = _patch.found
        _patch.route = None  # for whoever has kept hold of the patched method
        _patch = None


def send(client: Any, operation: str, params: Json) -> Json:
    """A call as botocore would have made it."""
    unpatched: Route = _patch.found if _patch else BaseClient._make_api_call
    return unpatched(client, operation, params)


def credentials_of(client: Any) -> Any:
    return client._request_signer._credentials


def is_local(client: Any) -> bool:
    """Whether it was made while a local cloud was running."""
    credentials = credentials_of(client)
    return type(credentials) is Credentials and credentials.access_key.startswith(LOCAL_KEY_PREFIX)


def counterpart(client: Any, session: Any, region: str) -> Any:
    """The same kind of client, from another session. A table's takes plain Python values."""
    service = client.meta.service_model.service_name
    if "Resource" in (client.meta.config.user_agent_extra or ""):
        return session.resource(service, region_name=region).meta.client
    return session.client(service, region_name=region)
