"""The second account, for code that stages a scene in it.

A learner reaches it as on AWS, by assuming `OTHER_ACCOUNT_ROLE`.
"""

from typing import TYPE_CHECKING, Any

from ..patches import sessions
from ..runtime.arns import DEFAULT_REGION, OTHER_ACCOUNT, OTHER_ACCOUNT_ROLE
from ..runtime.errors import NotModelledError
from .access import role_session

if TYPE_CHECKING:
    from ..core import Core

__all__ = ["OTHER_ACCOUNT", "OTHER_ACCOUNT_ROLE", "client"]


def client(
    cloud: "Core", service: str, account: str = OTHER_ACCOUNT, region: str = DEFAULT_REGION
) -> Any:
    """A boto3 client of that account's administrator."""
    if account == cloud.account:
        return cloud.client(service, region)
    if account != OTHER_ACCOUNT:
        raise NotModelledError(f"the account {account} (only {cloud.account}, {OTHER_ACCOUNT})")
    key = cloud.access.issue_key(role_session(OTHER_ACCOUNT_ROLE, "administrator"))
    return sessions.session_for(key, region).client(service)
