"""What can be changed in each kind of resource, apart from deleting it. They know no lesson."""

from . import access, events, functions, ingestion, messaging  # noqa: F401 (they register)
from .change import Change, changes_to

__all__ = ["Change", "changes_to"]
