"""How advice names an AWS call: as boto3 does, unless the exercise is done at the command line."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from botocore import xform_name

_SEPARATOR = ContextVar("separator", default="_")


def call_name(operation: str) -> str:
    return str(xform_name(operation, _SEPARATOR.get()))


@contextmanager
def in_cli_terms() -> Iterator[None]:
    token = _SEPARATOR.set("-")
    try:
        yield
    finally:
        _SEPARATOR.reset(token)
