"""`eventlab teardown`."""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from .. import places
from ..sandbox.account import Account
from ..sandbox.ledger import Ledger
from ..sandbox.names import Owner
from ..sandbox.settings import Settings
from ..sandbox.teardown import tear_down
from . import sandbox_flags
from .command import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dry-run", action="store_true", help="only list it")
    parser.add_argument("--yes", action="store_true", help="do not ask")
    parser.add_argument("--everyone", action="store_true", help="sweep the whole of --class")
    sandbox_flags.add_arguments(parser)


def run(options: argparse.Namespace) -> int:
    agrees = None if options.dry_run else partial(_agrees, options.yes)
    finished = [
        tear_down(Account(settings), owner, ledger, agrees)
        for settings, owner, ledger in _sweeps(options)
    ]
    if not finished:
        print(
            f"{places.workspace()} has no ledger of any such sandbox, so it created nothing there. "
            "To sweep a class, give --sandbox ACCOUNT_ID --class NAME --everyone."
        )
    return int(not all(finished))


def _sweeps(options: argparse.Namespace) -> Iterator[tuple[Settings, Owner, Ledger | None]]:
    if options.everyone:
        if not (options.sandbox and options.class_name):
            raise UsageError("--everyone needs --sandbox ACCOUNT_ID and --class NAME.")
        if settings := sandbox_flags.settings_from(options):
            yield settings, Owner(settings.class_name), None
        return
    for ledger in Ledger.all():
        saved = ledger.settings
        named = vars(options) | {"sandbox": options.sandbox or saved.account}
        asked = sandbox_flags.settings_from(argparse.Namespace(**named))
        assert asked is not None
        other_class = options.class_name and asked.class_name != saved.class_name
        if asked.account == saved.account and not other_class:
            yield replace(saved, profile=asked.profile or saved.profile), ledger.owner, ledger


def _agrees(already: bool) -> bool:
    if already:
        return True
    try:
        return input("Delete these, and all that they hold? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        print("\nThere was nobody to ask. Add --yes.", file=sys.stderr)
        return False
