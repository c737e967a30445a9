"""Values that look nearly like a field's own, and that a careless test lets through."""

from typing import Any


def near_misses_of_a_count(good: int) -> list[Any]:
    """For a whole number above 0: each other JSON type, and the numbers just outside."""
    return [str(good), good + 0.5, True, None, [good], 0, -good]


def near_misses_of_a_name(number: int) -> list[Any]:
    """For text that is not empty."""
    return ["", number, True, None]
