"""JSONPath, for mapping templates and parameter mappings."""

import re
from functools import lru_cache
from typing import Any

from ...runtime.errors import NotModelledError

_MANY = re.compile(r"\*|\.\.|\[[^\]'\"]*[:,]")


def find(document: Any, expression: str) -> Any:
    """A list, if the expression can name several values. None if nothing is there."""
    if expression == "$":
        return document
    path = _parsed(expression)
    try:
        found = [match.value for match in path.find(document)]
    except (KeyError, IndexError, TypeError):  # an index into what is no list
        found = []
    return found if _MANY.search(expression) else next(iter(found), None)


@lru_cache(maxsize=2_048)
def _parsed(expression: str) -> Any:
    from jsonpath_ng import exceptions, parser  # slow to load, and most labs have no template

    if "(" in expression:
        raise NotModelledError(f"filters and functions in the JSONPath {expression}")
    try:
        return parser.parse(expression)
    except exceptions.JSONPathError:
        raise ValueError(f"{expression} is not a JSONPath") from None
