"""Fresh Jupyter kernels, on this same Python."""

import os
import subprocess
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.util import run_sync

from .switches import SANDBOX_VARIABLE

CELL_SECONDS = 120

REPEATABLE = {"PYTHONHASHSEED": "0", "TZ": "UTC", "PYTHONUTF8": "1", "JUPYTER_PREFER_ENV_PATH": "1"}


class _Client(NotebookClient):
    variables: dict[str, str]

    def create_kernel_manager(self) -> Any:
        # With no folders to search, "python3" is this interpreter, whatever else is installed.
        specs = KernelSpecManager(kernel_dirs=[])
        self.km = AsyncKernelManager(kernel_name="python3", kernel_spec_manager=specs)
        return self.km

    async def async_start_new_kernel(self, **options: Any) -> None:
        # What a kernel writes past Jupyter must not end up in `eventlab grade --json`.
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        variables = os.environ | REPEATABLE | {SANDBOX_VARIABLE: ""} | self.variables
        await super().async_start_new_kernel(env=variables, **quiet, **options)

    start_new_kernel = run_sync(async_start_new_kernel)


def client_for(
    notebook: Any, folder: Path, variables: dict[str, str] | None = None, **options: Any
) -> NotebookClient:
    resources = {"metadata": {"path": str(folder)}}
    client = _Client(
        notebook, timeout=CELL_SECONDS, record_timing=False, resources=resources, **options
    )
    client.variables = variables or {}
    return client
