"""`eventlab test`."""

import argparse
import importlib.util

from .. import places
from ..awscli import program
from .command import UsageError, require_clone
from .hand_over import hand_over

# nbval needs each notebook's cells in one process, in order.
_PYTEST_OPTIONS = ("--nbval", "--nbval-current-env", "-n", "auto", "--dist", "loadscope")


def run(options: argparse.Namespace) -> int:
    require_clone("test")
    if importlib.util.find_spec("nbval") is None:
        raise UsageError(
            'The test tools are not installed. Run `pip install -e ".[test]"` in the clone.'
        )
    if program.beside_the_course() is None:
        program.install()
    arguments = [*_PYTEST_OPTIONS, *options.rest]
    return hand_over("pytest", arguments, places.COURSE, AWS_EC2_METADATA_DISABLED="true")
