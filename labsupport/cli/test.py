"""`eventlab test`."""

import argparse
import importlib.util

from .. import places
from ..awscli import program
from .command import UsageError, require_clone
from .hand_over import hand_over

# nbval needs each notebook's cells in one process, in order. tests/sharing_out.py makes the groups.
_SHARED_OUT = ("-n", "auto", "--dist", "loadgroup", "--no-loadscope-reorder")
_VARIABLES = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "PYTHONDONTWRITEBYTECODE": "",  # or each of hundreds of processes compiles the course again
}


def run(options: argparse.Namespace) -> int:
    require_clone("test")
    if importlib.util.find_spec("nbval") is None:
        raise UsageError(
            'The test tools are not installed. Run `pip install -e ".[test]"` in the clone.'
        )
    if program.beside_the_course() is None:
        program.install()
    arguments = ["--nbval", "--nbval-current-env", *_SHARED_OUT, *options.rest]
    return hand_over("pytest", arguments, places.COURSE, **_VARIABLES)
