"""JSONPath, for API Gateway's mappings and EventBridge's targets."""

import re
from functools import lru_cache
from typing import Any

from ..runtime.errors import NotModelledError

_QUOTED = re.compile(r"'(?:\\.|[^'\\])*'")
_MANY = re.compile(r"\*|\.\.|\[[^\]'\"]*[:,]")
_KEY = re.compile(r"\.([^.\[\]\s]+)")
_PLAIN = re.compile(rf"\$(?:{_KEY.pattern}|\[\d+\])*")


def is_plain(expression: str) -> bool:
    """Whether it is made of keys after dots, and indexes, and nothing else."""
    return _PLAIN.fullmatch(expression) is not None


def literal(plain: str) -> str:
    """A plain path with each key quoted, since a key such as `aws:tag` is no JSONPath as it is."""
    return _KEY.sub(lambda key: "['" + re.sub(r"['\\]", r"\\\g<0>", key[1]) + "']", plain)


def find(document: Any, expression: str, absent: Any = None) -> Any:
    """A list, if the expression can name several values."""
    if expression == "$":
        return document
    path = _parsed(expression)
    try:
        matches = path.find(document)
    except (KeyError, IndexError, TypeError):  # an index into what is no list
        matches = []
    # jsonpath-ng would index a string, as Python does.
    found = [m.value for m in matches if not (m.context and isinstance(m.context.value, str))]
    return found if _MANY.search(_QUOTED.sub("''", expression)) else next(iter(found), absent)


@lru_cache(maxsize=2_048)
def _parsed(expression: str) -> Any:
    from jsonpath_ng import exceptions, parser  # slow to load, and most labs have no template

    if "(" in _QUOTED.sub("", expression):
        raise NotModelledError(f"filters and functions in the JSONPath {expression}")
    try:
        return parser.parse(expression)
    except exceptions.JSONPathError:
        raise ValueError(f"{expression} is not a JSONPath") from None
