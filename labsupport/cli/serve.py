"""`eventlab serve`."""

import argparse
import re

from ..cloud.runtime.arns import DEFAULT_ACCOUNT
from ..server import serving
from ..server.pace import FASTEST
from .command import UsageError

DEFAULT_PORT = 4577


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--port", type=int, default=DEFAULT_PORT, help="0 takes a free one (default: %(default)s)"
    )
    parser.add_argument(
        "--speed", type=float, default=1, help="its clock's pace, in times real time (default: 1)"
    )
    parser.add_argument("--account", default=DEFAULT_ACCOUNT, metavar="ID", help="its account's id")
    parser.add_argument(
        "--lag", type=float, default=0, metavar="SECONDS", help="how long changes take to spread"
    )
    parser.add_argument(
        "--throttle", type=float, default=0, metavar="CHANCE", help="that a call is refused"
    )


def run(options: argparse.Namespace) -> int:
    if not 0 <= options.port <= 65_535:
        raise UsageError(f"--port is from 1 to 65535, or 0 for a free one, not {options.port}.")
    if not 0 < options.speed <= FASTEST:
        raise UsageError(f"--speed is above 0 and at most {FASTEST:,}, not {options.speed:g}.")
    if not re.fullmatch("[0-9]{12}", options.account):
        raise UsageError(f"--account has 12 digits, and {options.account!r} does not.")
    if not 0 <= options.lag <= 3_600:
        raise UsageError(f"--lag is from 0 to 3,600 seconds, not {options.lag:g}.")
    if not 0 <= options.throttle <= 1:
        raise UsageError(f"--throttle is a chance from 0 to 1, not {options.throttle:g}.")
    serving.serve(options.port, options.speed, options.account, options.lag, options.throttle)
    return 0
