"""Searching for the story that breaks a design. It knows no lesson.

A workload says how to send a piece of work, guarantees say what must hold of its effects, and
conditions say what the design must survive. `search` returns what it found as data.
"""

from .conditions import (
    Condition,
    batches,
    bursts,
    crashes,
    failures,
    outage,
    poison,
    races,
    repeats,
    slow,
)
from .findings import Report
from .guarantees import (
    Guarantee,
    at_least_once,
    cleared,
    exactly_once,
    in_order,
    once_unless_in_doubt,
    set_aside,
)
from .searching import search
from .work import Effect, Work, Workload

__all__ = [
    "Condition",
    "Effect",
    "Guarantee",
    "Report",
    "Work",
    "Workload",
    "at_least_once",
    "batches",
    "bursts",
    "cleared",
    "crashes",
    "exactly_once",
    "failures",
    "in_order",
    "once_unless_in_doubt",
    "outage",
    "poison",
    "races",
    "repeats",
    "search",
    "set_aside",
    "slow",
]
