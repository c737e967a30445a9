"""Patterns over JSON: the language that SNS filter policies and EventBridge rules share.

A service adds its own limits, and decides which document a pattern is held against.
"""

from .conditions import Condition, PatternError, is_number
from .matching import Miss, misses, values_at
from .parsing import Field, Pattern, parse

__all__ = [
    "Condition",
    "Field",
    "Miss",
    "Pattern",
    "PatternError",
    "is_number",
    "misses",
    "parse",
    "values_at",
]
