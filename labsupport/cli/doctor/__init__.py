"""`eventlab doctor`.

It must run when the course cannot. So these modules, but for `account`, load only the standard
library at their top, and use no syntax that an older Python would stop at.
"""

from __future__ import annotations

import argparse

from .. import sandbox_flags
from ..command import UsageError
from . import installation


def add_arguments(parser: argparse.ArgumentParser) -> None:
    sandbox_flags.add_arguments(parser)
    parser.add_argument("--learners", type=int, metavar="N", help="who will share the account")


def run(options: argparse.Namespace) -> int:
    if settings := sandbox_flags.settings_from(options):
        from . import account

        return account.examine(settings, 1 if options.learners is None else options.learners)
    if options.learners is not None:
        raise UsageError("--learners goes with --sandbox ACCOUNT_ID. Give that too.")
    return installation.examine()
