"""CloudWatch's log groups, which matter only to a clean-up."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...cloud.runtime.arns import parse
from ..kind import NotCopied
from ..paging import pages
from ..source import Source

if TYPE_CHECKING:
    from ..model import Blueprint


class LogGroups(NotCopied):
    noun = "log group"
    service = "logs"
    created_by = ("CreateLogGroup",)
    not_copied = "It holds what has happened, and a function makes its own when it first runs."
    in_inventory = True

    def inventory(self, source: Source) -> Iterator[str]:
        return pages(source.client("logs").describe_log_groups, "logGroups[].logGroupArn")

    def remaining(self, built: "Blueprint") -> Iterator[str]:
        return (arn.rpartition(":")[2] for arn in built.inventory if parse(arn).service == "logs")


KIND = LogGroups()
