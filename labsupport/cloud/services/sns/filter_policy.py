"""A subscription's filter policy, checked against SNS's own limits when it is saved.

Source: SNS Developer Guide, "Filter policy constraints" and "Key matching".
"""

import math
from dataclasses import replace
from functools import lru_cache

from ...runtime.errors import NotModelledError
from ...shared import patterns
from ...shared.json_text import strict_json
from ...shared.patterns import Condition, Field, Pattern, PatternError, TooComplexError
from ...shared.patterns.conditions import listed, wildcard_pieces
from .errors import invalid

SCOPES = ("MessageAttributes", "MessageBody")
MAX_BYTES = 262_144
MAX_KEYS = 5
MAX_COMBINATIONS = 150
MAX_NUMBER = 10**9
MAX_WILDCARDS = 3
MAX_WILDCARD_POINTS = 100


@lru_cache(maxsize=1024)
def parsed(text: str, scope: str) -> Pattern:
    """Empty for a policy that filters nothing."""
    if len(text.encode()) > MAX_BYTES:
        raise invalid("FilterPolicy: Filter policy is too large")
    try:
        document = strict_json(text or "{}")
    except ValueError as error:
        raise invalid(f"FilterPolicy: failed to parse JSON. {error}") from None
    if document == {}:
        return []
    try:
        pattern = patterns.parse(document)
        fields = {(f.path, f.written): f for alternative in pattern for f in alternative}.values()
        if scope == "MessageAttributes" and any(field.depth > 1 for field in fields):
            raise invalid(f"Filter policy scope {scope} does not support nested filter policy")
        _check_limits(pattern, list(fields))
    except PatternError as error:
        raise invalid(f"FilterPolicy: {error}") from None
    return [tuple(map(_with_strict_exists, alternative)) for alternative in pattern]


def _check_limits(pattern: Pattern, fields: list[Field]) -> None:
    if len({field.path for field in fields}) > MAX_KEYS:
        raise PatternError(f"Filter policy can not have more than {MAX_KEYS} keys")
    combinations = sum(
        math.prod(len(field.conditions) * field.depth for field in alternative)
        for alternative in pattern
    )
    if combinations > MAX_COMBINATIONS or sum(map(_wildcard_points, fields)) > MAX_WILDCARD_POINTS:
        raise TooComplexError
    for condition in (c for field in fields for c in field.conditions if c.operator == "numeric"):
        if any(abs(bound) > MAX_NUMBER for bound in condition.operand[1::2]):
            raise NotModelledError("numeric filters beyond ±1,000,000,000, which is SNS's range")


def _wildcard_points(field: Field) -> int:
    points = []
    for condition in field.conditions:
        negated = condition.operator == "anything-but" and isinstance(condition.operand, dict)
        named = condition.operand if negated else {condition.operator: condition.operand}
        for text in listed(named.get("wildcard", [])):
            stars = len(wildcard_pieces(text)) - 1
            if stars > MAX_WILDCARDS:
                raise PatternError(f"A pattern can not have more than {MAX_WILDCARDS} wildcards")
            points.append((3 * stars if stars > 1 else stars) + negated)
    return sum(points) * len(points)


def _with_strict_exists(field: Field) -> Field:
    """To SNS, a key exists only with a value that is neither null nor empty."""
    strict = Condition("exists", True, lambda value: value not in (None, ""))
    conditions = (strict if c.operator == "exists" and c.operand else c for c in field.conditions)
    return replace(field, conditions=tuple(conditions))
