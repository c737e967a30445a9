"""Patterns over JSON: the language that SNS filter policies and EventBridge rules share.

A service adds its own limits, and decides which document a pattern is held against.
"""

from .conditions import Condition, PatternError, is_number
from .matching import FieldMismatch, Miss, misses, paths_in, values_at
from .parsing import Field, Pattern, TooComplexError, parse

__all__ = [
    "Condition",
    "Field",
    "FieldMismatch",
    "Miss",
    "Pattern",
    "PatternError",
    "TooComplexError",
    "is_number",
    "misses",
    "parse",
    "paths_in",
    "values_at",
]
