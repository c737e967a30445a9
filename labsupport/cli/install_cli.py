"""`eventlab install-cli`."""

import argparse

from ..awscli import aws_cli


def run(options: argparse.Namespace) -> int:
    print(f"The AWS CLI is ready, as {aws_cli.install()}. Run your %%aws cell again.")
    return 0
