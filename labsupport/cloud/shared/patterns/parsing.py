"""A pattern, read once: alternatives, each a list of fields that must all match.

Source: SNS Developer Guide, "AND/OR logic".
"""

import json
from dataclasses import dataclass
from typing import Any

from .conditions import OPERATORS, Condition, Operators, PatternError, condition_from

_MOST_ALTERNATIVES = 1_000  # beyond what any service allows, and each $or multiplies them


@dataclass(frozen=True, slots=True)
class Field:
    path: str
    """Keys joined with dots. AWS does not tell {"a.b": …} from {"a": {"b": …}}."""
    depth: int
    conditions: tuple[Condition, ...]
    """Any one of them is enough."""
    written: str


Pattern = list[tuple[Field, ...]]


class TooComplexError(PatternError):
    """SNS's words. EventBridge has its own."""

    def __init__(self) -> None:
        super().__init__("Filter policy is too complex")


def parse(document: Any, operators: Operators = OPERATORS) -> Pattern:
    if not isinstance(document, dict):
        raise PatternError("Filter is not an object")
    return _alternatives(document, (), operators)


def _alternatives(level: dict[str, Any], above: tuple[str, ...], operators: Operators) -> Pattern:
    if not level:
        raise PatternError("Empty objects are not allowed")
    pattern: Pattern = [()]
    for key, value in level.items():
        if _is_or(key, value):
            options = [o for branch in value for o in _alternatives(branch, above, operators)]
        elif isinstance(value, dict):
            options = _alternatives(value, (*above, key), operators)
        else:
            options = [(_field((*above, key), value, operators),)]
        if len(pattern) * len(options) > _MOST_ALTERNATIVES:
            raise TooComplexError
        pattern = [fields + option for fields in pattern for option in options]
    return pattern


def _is_or(key: str, value: Any) -> bool:
    """Any other `$or` is an ordinary key."""
    return (
        key == "$or"
        and isinstance(value, list)
        and len(value) > 1
        and all(isinstance(branch, dict) and not branch.keys() & OPERATORS for branch in value)
    )


def _field(keys: tuple[str, ...], entries: Any, operators: Operators) -> Field:
    if not isinstance(entries, list):
        raise PatternError(f'"{keys[-1]}" must be an object or an array')
    if not entries:
        raise PatternError("Empty arrays are not allowed")
    written = json.dumps(entries, ensure_ascii=False)
    conditions = tuple(condition_from(entry, operators) for entry in entries)
    return Field(".".join(keys), len(keys), conditions, written)
