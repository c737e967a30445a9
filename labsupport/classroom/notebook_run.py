"""Running a notebook's cells, to collect what they hand in.

The kernel's client is isolated with it. Only lines of JSON reach the grader, so no output,
socket or file of the learner's making does.
"""

import base64
import json
import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..switches import GRADING_VARIABLE
from ..wording import count
from .isolation import Isolation
from .watchdog import Watchdog, end

MAX_LINE_BYTES = 50_000_000
_GLANCE_SECONDS = 0.2
_PROGRAM = f"from {__name__} import serve; serve()"


@dataclass
class Run:
    progress: Any = None
    """The progress file's document, as last saved."""
    stopped: str | None = "The kernel died"
    raised: str | None = None


def run(
    cells: list[str], beside: Mapping[str, Path], isolation: Isolation, watchdog: Watchdog
) -> Run:
    files = {name: base64.b64encode(file.read_bytes()).decode() for name, file in beside.items()}
    outcome = Run()
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        suppress(OSError, ValueError, TypeError, RecursionError),  # it died, or talks nonsense
        isolation.start(_PROGRAM) as process,
    ):
        assert process.stdin is not None
        assert process.stdout is not None
        watchdog.watch(process.pid)
        try:
            if isolation.user:
                shutil.chown(scratch, isolation.user)
            folder = "/tmp" if isolation.is_on else scratch
            process.stdin.write(json.dumps([cells, files, folder]).encode())
            process.stdin.close()
            while line := process.stdout.readline(MAX_LINE_BYTES):
                match json.loads(line):
                    case {"progress": document}:
                        outcome.progress = document
                    case {"raised": str(raised)}:
                        outcome.raised = raised[:300]
                    case {"stopped": str(stopped)}:
                        outcome.stopped = stopped[:300] or None
                        break
        finally:
            end(process.pid)
    if watchdog.exceeded and outcome.stopped:
        outcome.stopped = f"It {watchdog.exceeded}"
    return outcome


class _Teller:
    """Tells the grader as it goes, since it may be killed at any moment."""

    def __init__(self, progress_file: Path) -> None:
        self._file = progress_file
        self._told = b""
        self._errors: list[str] = []
        self._one_at_a_time = threading.RLock()

    def say(self, **news: object) -> None:
        with self._one_at_a_time:
            print(json.dumps(news), flush=True)

    def pass_on_progress(self, **_: object) -> None:
        with self._one_at_a_time, suppress(OSError, ValueError):
            if (saved := self._file.read_bytes()) != self._told:
                self.say(progress=json.loads(saved))
                self._told = saved

    def keep_looking(self) -> None:
        while not threading.Event().wait(_GLANCE_SECONDS):
            self.pass_on_progress()

    def hear(self, outputs: object, message: dict[str, Any], *_: object) -> None:
        """No output is kept, since a cell may print without end."""
        if message["msg_type"] == "error":
            self._errors.append("{ename}: {evalue:.100}".format(**message["content"]))
            cells = count(len(self._errors), "cell")
            self.say(raised=f"{cells} raised, the first with {self._errors[0]}")


def serve() -> None:
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]  # as in __main__
    from nbclient.exceptions import CellTimeoutError, DeadKernelError
    from nbformat import v4

    from ..kernels import CELL_SECONDS, client_for

    cells, files, scratch = json.load(sys.stdin.buffer)
    tempfile.tempdir = scratch
    folder, throwaway = Path(tempfile.mkdtemp()), Path(scratch) / "progress.json"
    for name, content in files.items():
        with suppress(OSError):  # the learner's system allows a name that this one does not
            (folder / name).write_bytes(base64.b64decode(content))
    notebook = v4.new_notebook(cells=list(map(v4.new_code_cell, cells)))
    variables = {"EVENTLAB_PROGRESS": os.fspath(throwaway), GRADING_VARIABLE: "1"}
    client: Any = client_for(notebook, folder, variables, allow_errors=True)
    teller, stopped = _Teller(throwaway), ""
    client.output, client.on_cell_executed = teller.hear, teller.pass_on_progress
    threading.Thread(target=teller.keep_looking, daemon=True).start()
    try:
        client.execute(cleanup_kc=False)  # the grader ends them all, which is quicker
    except CellTimeoutError:
        stopped = f"A cell ran for more than {CELL_SECONDS} seconds"
    except DeadKernelError:
        stopped = "The kernel died"
    teller.pass_on_progress()
    teller.say(stopped=stopped)
    threading.Event().wait(CELL_SECONDS)  # so that the kernel is still found among its children
