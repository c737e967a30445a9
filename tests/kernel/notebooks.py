"""Running cells in a real kernel, and the command line in a real process."""

import os
import subprocess
import sys
from contextlib import contextmanager

from nbformat import v4

from labsupport import places
from labsupport.classroom import intake
from labsupport.classroom.marking import Marker
from labsupport.kernels import client_for


def notebook_of(*cells):
    return v4.new_notebook(cells=[v4.new_code_cell(cell) for cell in cells])


@contextmanager
def kernel():
    """A fresh kernel, as a function that runs cells and returns what the last one shows."""
    client = client_for(notebook_of(), places.COURSE)

    def run(*cells):
        client.nb = notebook_of(*cells)
        client.reset_execution_trackers()
        for index, cell in enumerate(client.nb.cells):
            client.execute_cell(cell, index)
        return cell.outputs[-1]["data"]["text/plain"]

    with client.setup_kernel():
        yield run


def last_value(*cells):
    with kernel() as run:
        return run(*cells)


def marks_of(path, seed=0):
    [hand_in] = intake.hand_ins([path], path.parent)
    return Marker(seed).mark(hand_in)


def eventlab(*arguments, **variables):
    command = [sys.executable, "-m", "labsupport", *map(str, arguments)]
    options = {"cwd": places.COURSE, "env": os.environ | variables, "encoding": "utf-8"}
    return subprocess.run(command, capture_output=True, check=False, **options)
