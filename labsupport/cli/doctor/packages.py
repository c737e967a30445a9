"""Checks of Python, and of the packages that the course needs."""

from __future__ import annotations

import importlib.metadata
import operator
import re
import sys

from ... import places
from ...wording import listing
from . import repairs
from .finding import Finding

OLDEST_PYTHON = (3, 11)

# Read here, because the `packaging` library may be the one that is missing.
_NAME = re.compile(r"[\w.-]+")
_BOUND = re.compile(r"(==|>=|<) *([\d.]+)")
_HOLDS = {"==": operator.eq, ">=": operator.ge, "<": operator.lt}


def python() -> Finding:
    this = f"{'.'.join(map(str, sys.version_info[:3]))}, at {sys.executable}"
    if sys.version_info >= OLDEST_PYTHON:
        return Finding("sound", this)
    return Finding(
        "wrong",
        f"this is {this}, and the course needs {'.'.join(map(str, OLDEST_PYTHON))} or later.",
        "Get a newer one from python.org, and install the course with that.",
    )


def versions() -> Finding:
    import tomllib

    manifest = places.COURSE / "pyproject.toml"
    try:
        needed = tomllib.loads(manifest.read_text(encoding="utf-8"))["project"]["dependencies"]
    except (OSError, ValueError, KeyError):
        return Finding("wrong", f"{manifest} is missing or damaged.", repairs.restore_files())
    missing, faults = [], []
    for requirement in needed:
        name = _NAME.findall(requirement)[0]
        try:
            found = importlib.metadata.version(name)
        except importlib.metadata.PackageNotFoundError:
            missing.append(name)
            continue
        if not _meets(found, requirement):
            faults.append(f"{name} is {found}, and the course needs {requirement}")
    if missing:
        faults.append(f"{listing(missing, most=8)} {'are' if missing[1:] else 'is'} not installed")
    if faults:
        return Finding("wrong", f"{'; '.join(faults)}.", repairs.install_pins())
    return Finding("sound", f"all {len(needed)} are at versions that the course takes")


def _meets(version: str, requirement: str) -> bool:
    bounds = _BOUND.findall(requirement)
    return all(_HOLDS[sign](_numbers(version), _numbers(bound)) for sign, bound in bounds)


def _numbers(version: str) -> tuple[int, ...]:
    """1.2 and 1.2.0 are the same release."""
    numbers = [*map(int, re.findall(r"\d+", version)), 0, 0, 0]
    return tuple(numbers[:3])
