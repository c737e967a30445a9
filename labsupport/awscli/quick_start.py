"""Runs pip's `aws` script, in the CLI's own Python, with less garbage collection.

A command lives for under a second, and would spend much of it collecting among its imports.
"""

import atexit
import gc
import os
import runpy
import sys

if __name__ == "__main__":
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    del sys.argv[0]
    if sys.path[0] == os.path.dirname(os.path.realpath(__file__)):
        sys.path[0] = os.path.dirname(sys.argv[0])
    runpy.run_path(sys.argv[0], run_name="__main__")
