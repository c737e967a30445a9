"""Every kind of resource. Each module here ends with its `KIND`, and is found by being here."""

import importlib
import pkgutil
from typing import Any

from ..kind import Kind


def _found() -> dict[str, Kind[Any]]:
    modules = (module.name for module in pkgutil.iter_modules(__path__))
    kinds = {name: importlib.import_module(f".{name}", __name__).KIND for name in modules}
    return dict(sorted(kinds.items(), key=lambda entry: (entry[1].restore_order, entry[0])))


KINDS = _found()
"""In the order of restoring, each under its module's name, which `Exercise.needs` uses."""


def creating_operations() -> set[tuple[str, str]]:
    """botocore's names for each service and call that creates a resource, or a part of one."""
    return {(kind.service, call) for kind in KINDS.values() for call in kind.created_by}
