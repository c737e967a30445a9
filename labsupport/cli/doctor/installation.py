"""Examining an installation, from the ground up."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ...wording import count, listing
from . import files, packages, processes, repairs
from .finding import Finding


@dataclass(frozen=True)
class Check:
    subject: str
    examine: Callable[[], Finding]
    needs: str | None = None
    """The subject that must be sound first, so that one fault is reported once."""


CHECKS = (
    Check("Python", packages.python),
    Check("Workspace", files.workspace),
    Check("Packages", packages.versions, needs="Python"),
    Check("Local cloud", processes.loading, needs="Packages"),
    Check("Course files", files.course_files, needs="Local cloud"),
    Check("Progress", files.progress, needs="Local cloud"),
    Check("Kernel", processes.kernel, needs="Local cloud"),
    Check("Drill worker", processes.worker, needs="Local cloud"),
    Check("AWS CLI", processes.aws_cli, needs="Local cloud"),
)


def examine() -> int:
    """Prints each finding as it comes, and returns the exit status."""
    sound, wrong, skipped = set[str](), [], []
    for check in CHECKS:
        if check.needs and check.needs not in sound:
            skipped.append(check.subject)
            continue
        finding = _examined(check)
        print(finding.shown(check.subject), flush=True)
        if finding.is_wrong:
            wrong.append(check.subject)
        else:
            sound.add(check.subject)
    if not wrong:
        print("\nNothing is wrong.")
        return 0
    print(f"\n{count(len(wrong), 'thing')} to put right. Then run this again.")
    if skipped:
        print(f"Not checked until then: {listing(skipped, most=len(CHECKS))}.")
    return 1


def _examined(check: Check) -> Finding:
    try:
        return check.examine()
    except Exception as error:  # whatever is broken, the other checks still have things to say
        step = repairs.install_pins("--force-reinstall")
        return Finding("wrong", f"it could not be checked ({error!r}).", step)
