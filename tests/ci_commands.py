"""The commands that CI runs, each as a list of words."""

import runpy
import shlex
import shutil
import sys
import zipfile
from pathlib import Path
from unittest import mock

import yaml

from labsupport import places


def in_the_scripts():
    workflow = yaml.safe_load((places.COURSE / ".github/workflows/test.yml").read_bytes())
    scripts = [step.get("run", "") for job in workflow["jobs"].values() for step in job["steps"]]
    scripts.append((places.COURSE / ".ci/run").read_text(encoding="utf-8"))
    lines = "\n".join(scripts).replace("\\\n", " ").splitlines()
    commands = filter(None, (shlex.split(line, comments=True) for line in lines))
    return [words[1:] if "=" in words[0] else words for words in commands]


def in_the_installations(scratch, wheel):
    """What .ci/installs.py asks to have run, with nothing run, and as if typed in the clone."""
    script, asked = runpy.run_path(str(places.COURSE / ".ci/installs.py")), []
    shared = script["run"].__globals__
    clone = scratch / "clone"

    def note(program, *arguments, folder=None):
        texts = (str(a).replace(clone.as_uri(), "file:///path/to/eventlab") for a in arguments)
        name = "python" if program == sys.executable else Path(program).name
        asked.append([name, *(t.replace("\\", "/").rpartition("/clone/")[2] for t in texts)])
        return "One answer 111122223333" if "-c" in arguments else ""

    with mock.patch.dict(shared, run=note), mock.patch("shutil.which", return_value="conda"):
        for way in ("wheel", "conda", "git"):
            (clone / "dist").mkdir(parents=True, exist_ok=True)
            zipfile.ZipFile(clone / "dist" / wheel, "w").close()
            installed = script["WAYS"][way](clone, scratch / way, None)
            shutil.rmtree(scratch / "gone", ignore_errors=True)
        script["has_solutions_and_the_aws_cli"](installed)
    return asked
