"""The `eventlab` command. Each command is a module here, with `add_arguments` and `run`.

Only the command that was asked for is imported, so `--help` and `doctor` work when the course's
dependencies do not.
"""

from __future__ import annotations  # the doctor runs on a Python that is too old

import io
import sys

from ..errors import ExplainedError
from . import menu


def main(arguments: list[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # In the code page of a Windows pipe or file, ✓ and ✗ would both be a question mark.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="replace")
    try:
        command, given = menu.choose(sys.argv[1:] if arguments is None else arguments)
        return command.run(given)
    except (ExplainedError, OSError) as error:
        print(f"eventlab: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
