"""`eventlab install-cli`."""

import argparse

from ..awscli import program


def run(options: argparse.Namespace) -> int:
    print(f"The AWS CLI is ready, as {program.install()}. Run your %%aws cell again.")
    return 0
