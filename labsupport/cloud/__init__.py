"""The local AWS. It knows nothing of lessons, grading or plots."""

from .cloud import Cloud, running, simulate
from .runtime.errors import NotModelledError, RunawayError

__all__ = ["Cloud", "NotModelledError", "RunawayError", "running", "simulate"]
