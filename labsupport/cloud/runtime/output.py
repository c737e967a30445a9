"""How a handler's `print` and `logging` reach its log.

Source: Lambda Developer Guide, "Log and monitor Python Lambda functions".
"""

import io
import logging
import sys
from typing import Any

from .clock import to_iso
from .tasks import current_task


class Output(io.TextIOBase):
    """Sends a handler's output to its log, and any other thread's to where it went before."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self.elsewhere: Any = sys.__stdout__

    def write(self, text: str) -> int:
        task = current_task()
        if task is None:
            self.elsewhere.write(text)
        else:
            task.run.print(text)
        return len(text)


class _RuntimeHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if task := current_task():
            run = task.run
            record.aws_request_id = run.request_id
            try:
                text = self.format(record)
            except Exception:  # a faulty log call does not fail the run
                self.handleError(record)
                return
            if self.formatter is None:
                stamp = to_iso(run.cloud.clock.now)
                text = f"[{record.levelname}]\t{stamp}\t{run.request_id}\t{text}"
            run.log(text + "\n")


def new_root_logger() -> logging.RootLogger:
    """The root of one execution environment's own loggers, as Lambda's runtime sets it up."""
    root = logging.RootLogger(logging.WARNING)
    root.manager = logging.Manager(root)
    root.addHandler(_RuntimeHandler())
    return root
