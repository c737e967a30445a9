"""A project's folder as a notebook holds it: to read, edit, deploy, drill and test."""

import difflib
import importlib.util
import json
import os
import re
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .. import places, plots
from ..cloud import Cloud
from ..display import Text
from ..grading.projects import ProjectError, files_in, path_in, text_of
from ..grading.worker import WORKER, WorkerDiedError, WorkerFailedError
from ..saving import make_folder, save
from ..wording import near_matches

if TYPE_CHECKING:
    from ..stack.drilling.result import Result
    from ..testing.stacks import DeployedStack

_SECONDS_FOR_TESTS = 300
_NO_SETTINGS = Path(__file__).with_name("no_settings.ini")  # pytest may not find Windows' nul
_TIME_TAKEN = re.compile(r" in [\d.]+s.*$")


class Project(os.PathLike[str]):
    def __init__(self, folder: Path, called: str | None, emptied: Callable[[], Cloud]) -> None:
        """It is `called` by its place in the workspace. A demonstration's copy has none."""
        self.folder, self._called, self._emptied = folder, called, emptied

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        what = f"the folder {self._called}" if self._called else "a scratch folder"
        return "\n    ".join([f"{what}, with:", *(files_in(self.folder) or ["no files yet"])])

    def show(self, name: str, start: str | None = None) -> Text:
        """A file, with its line numbers. With `start`, the block whose first line begins so."""
        lines = list(enumerate(text_of(self._existing(name)).splitlines(), 1))
        if start is not None:
            lines = _block(lines, start, name)
        return Text("\n".join(f"{number:3}  {line}".rstrip() for number, line in lines))

    def edit(self, name: str, old: str, new: str) -> Text:
        """Replace one piece of a file's text, and show the change. It can be run again."""
        text = text_of(file := self._existing(name))
        unchanged = text.split(new) if new and old in new else [text]
        found = sum(part.count(old) for part in unchanged)
        if new and new in text and not found:
            return Text(f"{name} has that change already.")
        if found != 1:
            step = "Give more of the text around it." if found else "Copy it from show()."
            raise ProjectError(f"{name} has {old!r} in {found} places, and not in one. {step}")
        changed = new.join(part.replace(old, new) for part in unchanged)
        save(file, changed)
        lines = difflib.unified_diff(text.splitlines(), changed.splitlines(), n=1, lineterm="")
        return Text("\n".join([name, *(x.rstrip() for x in list(lines)[2:] if x[0] != "@")]))

    def write(self, name: str, content: str | Mapping[str, Any]) -> Text:
        """Replace the whole of a file. A dict is written as JSON."""
        text = content if isinstance(content, str) else json.dumps(content, indent=2) + "\n"
        file = path_in(self.folder, name)
        make_folder(file.parent)
        save(file, text)
        return Text(f"Wrote {name}.")

    def check(self) -> Text:
        """`eventlab stack check`. It empties the lab's cloud, and deploys what it can there."""
        from ..stack import checking, deploy, load

        with chdir(self._existing("template.yaml").parent):
            return Text(checking.as_text(deploy(load("template.yaml"), self._emptied())))

    def deploy(self) -> "DeployedStack":
        """Empty the lab's cloud, and create in it what template.yaml describes."""
        from ..testing.stacks import deployed

        with chdir(self._existing("template.yaml").parent):
            return deployed("template.yaml", cloud=self._emptied())

    def drill(self, **options: Any) -> "Drilled":
        """`eventlab stack drill`, in a cloud of its own. guarantees.json has the usual options."""
        from ..grading.stacks import drill_files, guarantees_in

        files = files_in(self.folder)
        try:
            return Drilled(WORKER.call(drill_files, files, options or guarantees_in(files)))
        except WorkerDiedError:
            raise ProjectError("A handler froze or crashed the process that ran it.") from None
        except WorkerFailedError as error:  # such as an option that a drill does not have
            raise ProjectError(f"It cannot be drilled. {str(error).splitlines()[-1]}") from None

    def test(self, *arguments: str) -> Text:
        """Run pytest in the folder, as you would in a terminal."""
        if importlib.util.find_spec("pytest") is None:
            return Text("pytest is not installed. Run `%pip install pytest`, then this cell again.")
        # So that it is alike for a clone and a wheel, whatever else is installed.
        alone = ["-c", str(_NO_SETTINGS), "--rootdir=.", "--confcutdir=.", "--assert=plain"]
        alone += ["-p", "no:cacheprovider", "-p", "labsupport.pytest_plugin"]
        plain = ["-q", "--color=no", "--tb=short", "-rpfE", "-o", "console_output_style=classic"]
        variables = {"PYTHONPATH": str(places.PACKAGE.parent), "PYTHONUTF8": "1", "COLUMNS": "120"}
        variables |= {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": ""}
        done = subprocess.run(
            [sys.executable, "-m", "pytest", *alone, *plain, *arguments],
            cwd=self.folder,
            env=os.environ | variables,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS_FOR_TESTS,
            check=False,
        )
        said = _TIME_TAKEN.sub("", (done.stdout + done.stderr).strip())
        return Text(re.sub(r"([=_])\1{7,}", r"\1\1\1", said))

    def _existing(self, name: str) -> Path:
        if not (file := path_in(self.folder, name)).is_file():
            others = near_matches(name, files_in(self.folder)) or "It has no files yet."
            raise ProjectError(f"This project has no file {name!r}. {others}")
        return file


def _block(lines: list[tuple[int, str]], start: str, name: str) -> list[tuple[int, str]]:
    def depth(line: str) -> int:
        return len(line) - len(line.lstrip())

    first = next((n for n, line in lines if line.lstrip().startswith(start)), None)
    if first is None:
        raise ProjectError(f"No line of {name} begins with {start!r}.")
    outer = depth(lines[first - 1][1])
    later = (n for n, line in lines[first:] if line.strip() and depth(line) <= outer)
    block = lines[first - 1 : next(later, len(lines) + 1) - 1]
    while not block[-1][1].strip():
        block.pop()
    return block


@dataclass(frozen=True, repr=False)
class Drilled:
    result: "Result"

    def __repr__(self) -> str:
        from ..stack.reports import as_text

        return as_text(self.result, program=("eventlab",))

    def timeline(self) -> plots.Picture | Text:
        """Of the shortest failing story. After a pass, of the most eventful one."""
        from ..stack.reports import pictures

        shown = self.result.shown
        return pictures.timeline(shown) if shown else Text("No story was played.")

    def diagram(self) -> plots.Picture | Text:
        """The stack, with what its handlers called."""
        from ..stack.reports import pictures

        return pictures.diagram(self.result) or Text("Nothing was deployed.")
