"""Where a notebook's boto3 meets the sandbox. Its uses of botocore's private names are here."""

from collections.abc import Callable
from typing import Any

from botocore.client import BaseClient
from botocore.credentials import Credentials

from ..cloud.patches.sessions import LOCAL_KEY_PREFIX
from ..cloud.runtime.service import Json
from .account import DIRECT

Route = Callable[[Any, str, Json], Json]

send: Route = BaseClient._make_api_call
"""A call as botocore would have made it."""


def route_through(route: Route | None) -> None:
    def make_api_call(client: Any, operation: str, params: Json) -> Json:
        direct = DIRECT in (client.meta.config.user_agent_extra or "")
        return (send if direct or route is None else route)(client, operation, params)

    BaseClient._make_api_call = make_api_call if route else send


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
