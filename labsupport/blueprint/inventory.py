"""What an account holds apart from its architecture, which matters only to a clean-up."""

from collections.abc import Callable, Iterator
from typing import Any

from .paging import pages


def read_inventory(client_for: Callable[[str, str], Any], regions: list[str]) -> Iterator[str]:
    """The ARN of every role and log group, whether or not anything uses it."""
    yield from pages(client_for("iam", regions[0]).list_roles, "Roles[].Arn")
    for region in regions:
        yield from pages(client_for("logs", region).describe_log_groups, "logGroups[].logGroupArn")
