"""`eventlab dev conformance`."""

import argparse
import importlib.util
import signal
import sys
from functools import partial
from importlib.metadata import version

from ... import places
from ...dev.conformance import ConformanceError
from .. import sandbox_flags


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--moto", action="store_true", help="test plain moto")
    parser.add_argument("-k", default="", metavar="EXPR", help="only these tests, as for pytest")
    parser.add_argument("--json", action="store_true", help="print each test's outcome as JSON")
    parser.add_argument("--yes", action="store_true", help="create resources without asking")
    sandbox_flags.add_arguments(parser)


def run(options: argparse.Namespace) -> int:
    settings = sandbox_flags.settings_from(options)
    if settings and options.moto:
        raise ConformanceError("--moto and --sandbox are two targets. Give one at a time.")
    if not places.IS_CHECKOUT or importlib.util.find_spec("pytest") is None:
        raise ConformanceError(
            'It needs a clone of the course and its test tools. Run `pip install -e ".[test]"` in '
            "the clone."
        )
    from ...dev.conformance import audit, report

    if settings:
        from ...dev.conformance import real_account

        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it still clears up
        target = f"the account {settings.account}"
        results = real_account.run(settings, options.k, partial(_ask, options.yes))
    elif options.moto:
        from ...dev.conformance.plain_moto import PlainMoto

        target, results = f"moto {version('moto')}", audit.run(PlainMoto(), options.k)
    else:
        target, results = "the local cloud", audit.run(None, options.k)
    print((report.as_json if options.json else report.as_text)(target, results.outcomes))
    if results.stopped_by:
        raise results.stopped_by
    return int(any(outcome.verdict == "differed" for outcome in results.outcomes))


def _ask(already_agreed: bool, plan: str) -> None:
    print(plan, file=sys.stderr)
    if already_agreed:
        return
    print("Go ahead? [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise ConformanceError("Nothing was created or deleted. Answer y, or give --yes.")
