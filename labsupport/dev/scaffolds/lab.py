"""A new lab: one source file, one folder and its tests."""

import re
from pathlib import Path

from ... import places
from . import ScaffoldError
from .writing import filled, write_all

LONGEST_NAME = 40

_ID = re.compile(r"(?P<number>[0-9]{2})-(?P<name>[a-z][a-z0-9]*(-[a-z0-9]+)*)")
_MODULES = ("__init__", "scenes", "exercises", "questions")
_LESSONS = places.PACKAGE / "course"


def create(lab_id: str) -> list[Path]:
    number, name = _number_and_name(lab_id)
    values = {"id": lab_id, "number": number, "title": name.replace("-", " ").capitalize()}
    folder = f"lab{lab_id.replace('-', '_')}"
    code, tests = _LESSONS / folder, places.COURSE / "tests" / "course" / folder
    files = {
        places.SOURCES / f"{lab_id}.py": filled("lab/source.py", values),
        **{code / f"{module}.py": filled(f"lab/{module}.py", values) for module in _MODULES},
        tests / "__init__.py": "",
        tests / "cases.py": filled("lab/cases.py", values),
    }
    return write_all(files, new_folders=[code, tests])


def _number_and_name(lab_id: str) -> tuple[str, str]:
    taken = _ids_in_use()
    free = f"{max((int(known[:2]) + 1 for known in taken), default=0) % 100:02}"
    asked = _ID.fullmatch(lab_id)
    if asked is None or len(asked["name"]) > LONGEST_NAME:
        raise ScaffoldError(
            f"{lab_id!r} cannot be a lab's id. Give two digits, then up to {LONGEST_NAME} "
            f"characters of lower-case words joined by hyphens, such as {free}-step-functions."
        )
    number, name = asked["number"], asked["name"]
    for known in taken:
        if known[3:] == name:
            raise ScaffoldError(f"There is a lab {known} already. Choose another name.")
    for known in taken:
        if known[:2] == number:
            raise ScaffoldError(f"{number} is the number of {known}. Try {free}-{name}.")
    return number, name


def _ids_in_use() -> list[str]:
    """By the files' names, since a lab that is half written may not load."""
    named = [
        *(init.parent.name[3:].replace("_", "-") for init in _LESSONS.glob("lab*/__init__.py")),
        *(path.stem for path in places.SOURCES.glob("*.py")),
        # `build` would replace these.
        *(path.stem for at in (places.NOTEBOOKS, places.SOLUTIONS) for path in at.glob("*.ipynb")),
    ]
    return sorted({name for name in named if _ID.fullmatch(name)})
