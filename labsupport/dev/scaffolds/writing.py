"""Writing a scaffold's files: all of them, or none."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from string import Template

from . import ScaffoldError

_TEMPLATES = Path(__file__).with_name("templates")


def filled(template: str, values: Mapping[str, str]) -> str:
    text = (_TEMPLATES / f"{template}.template").read_text(encoding="utf-8")
    return Template(text).substitute(values)


def write_all(files: Mapping[Path, str], new_folders: list[Path]) -> list[Path]:
    for path in (*new_folders, *files):
        if os.path.lexists(path):
            raise ScaffoldError(
                f"{path} exists, so nothing was written. Move it away, or choose another name."
            )
    with ExitStack() as undo:
        try:
            for folder in new_folders:
                folder.mkdir()
                undo.callback(folder.rmdir)
            for path, text in files.items():
                with path.open("x", encoding="utf-8", newline="\n") as file:
                    undo.callback(path.unlink)
                    file.write(text)
        except OSError as error:
            raise ScaffoldError(
                f"Nothing was written ({error}). Put that right, and retry."
            ) from None
        undo.pop_all()
    return list(files)
