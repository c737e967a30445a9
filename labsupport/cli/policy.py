"""`eventlab policy`."""

import argparse

from ..sandbox import preflight


def run(options: argparse.Namespace) -> int:
    print(preflight.policy_text(), end="")
    return 0
