"""The public import for the trace's events, and for their causes."""

from .runtime.cause import CAUSES as CAUSES
from .runtime.cause import Cause as Cause
from .runtime.trace import *  # noqa: F403
