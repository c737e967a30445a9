"""Examining a sandbox account, before a class uses it."""

from ...sandbox import preflight
from ...sandbox.account import Account
from ...sandbox.settings import Settings
from ..command import UsageError


def examine(settings: Settings, learners: int) -> int:
    """Prints each finding as it comes, and returns the exit status."""
    if learners < 1:
        raise UsageError(f"--learners is 1 or more, not {learners}.")
    sound = True
    for finding in preflight.examine(Account(settings), learners):
        print(finding, flush=True)
        sound &= finding.status != "wrong"
    return int(not sound)
