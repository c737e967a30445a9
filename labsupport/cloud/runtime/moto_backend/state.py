"""moto's resources and dice, which are global."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from moto.core.base_backend import BackendDict
from moto.core.model_instances import reset_model_data
from moto.core.models import botocore_stubber
from moto.moto_api._internal import mock_random

from . import shortcuts


@contextmanager
def emptied(seed: int) -> Iterator[None]:
    """moto's resources and dice are global. None of ours is left for its next user."""
    dice = mock_random.getstate()
    _reset()
    mock_random.seed(seed)
    try:
        with shortcuts.installed():
            yield
    finally:
        _reset()
        mock_random.setstate(dice)


def _reset() -> None:
    BackendDict.reset()
    reset_model_data()


def is_loaded(service: str) -> bool:
    """A service that moto has not loaded holds nothing, and loading takes up to a second."""
    return f"moto.{service}" in sys.modules


def is_its_hook(hook: object) -> bool:
    """Importing moto adds one to every session."""
    return hook is botocore_stubber
