"""Running another program in a command's place."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from ..switches import SANDBOX_VARIABLE


def hand_over(module: str, arguments: list[str], folder: Path, **variables: str) -> int:
    from ..kernels import REPEATABLE  # slow to load

    command = [sys.executable, "-m", module, *arguments]
    variables = os.environ | REPEATABLE | {SANDBOX_VARIABLE: ""} | variables
    with subprocess.Popen(command, cwd=folder, env=variables) as child:
        # Ctrl+C reaches the child too, and is its affair.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, lambda *_: child.terminate())
        return child.wait()
