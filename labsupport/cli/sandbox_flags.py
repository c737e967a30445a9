"""The flags that name a sandbox account, which several commands share.

The doctor is one of them, so the course is loaded only once an account is named.
"""

from __future__ import annotations

import argparse
import re
from typing import TYPE_CHECKING

from .command import UsageError, loading_the_course

if TYPE_CHECKING:
    from ..sandbox.settings import Settings

_DETAILS = {"profile": "--profile", "region": "--region", "class_name": "--class", "role": "--role"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("a real AWS account")
    group.add_argument("--sandbox", metavar="ACCOUNT_ID", help="use this account, and no other")
    group.add_argument("--profile", metavar="P", help="the AWS profile that signs in to it")
    group.add_argument("--region", metavar="R", help="default: ap-southeast-1")
    group.add_argument("--class", dest="class_name", metavar="NAME", help="your class's short name")
    group.add_argument("--role", help="an existing role, if the account forbids new ones")


def settings_from(options: argparse.Namespace) -> Settings | None:
    if options.sandbox is None:
        for name, flag in _DETAILS.items():
            if getattr(options, name) is not None:
                raise UsageError(f"{flag} goes with --sandbox ACCOUNT_ID. Give that too.")
        return None
    with loading_the_course():
        from ..cloud.runtime.arns import DEFAULT_REGION
        from ..sandbox.settings import DEFAULT_CLASS, Settings
    return Settings(
        re.sub(r"[-\s]", "", options.sandbox),  # the console shows it as 1234-5678-9012
        options.profile,
        (options.region or DEFAULT_REGION).strip().lower(),
        (options.class_name or DEFAULT_CLASS).strip().lower(),
        options.role,
    )
