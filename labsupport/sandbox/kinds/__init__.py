"""The kinds of resource. Each public module here has one, as `KIND`, and is found by being here."""

from importlib import import_module
from pkgutil import iter_modules

from ..ownership import Change
from ._base import Kind, Turn, View

_MODULES = (module.name for module in iter_modules(__path__) if not module.name.startswith("_"))

KINDS: tuple[Kind, ...] = tuple(
    sorted(
        (import_module(f"{__name__}.{name}").KIND for name in _MODULES),
        key=lambda kind: (kind.turn, kind.name.lower()),
    )
)
"""In the order of deletion."""
BY_NAME = {kind.name: kind for kind in KINDS}

__all__ = [
    "BY_NAME",
    "KINDS",
    "Kind",
    "Turn",
    "View",
    "changed_by",
    "created_by",
    "creating_operations",
    "is_traffic",
    "of_service",
]


def of_service(service: str) -> list[Kind]:
    return [kind for kind in KINDS if kind.service == service]


def creating_operations() -> set[tuple[str, str]]:
    """Each service and operation that makes something which teardown deletes, parts included."""
    return {call for kind in KINDS for call in kind.creates}


def created_by(service: str, operation: str) -> Kind | None:
    return next((k for k in of_service(service) if k.creation.operation == operation), None)


def changed_by(service: str, operation: str) -> list[tuple[Kind, Change]]:
    """There may be several, since a service tags all its kinds with one operation."""
    changes = ((kind, change) for kind in of_service(service) for change in kind.changes)
    return [(kind, change) for kind, change in changes if operation in change.operations]


def is_traffic(service: str, operation: str) -> bool:
    return any(change.is_traffic for _, change in changed_by(service, operation))
