"""The public import for the trace's events."""

from .runtime.trace import *  # noqa: F403
