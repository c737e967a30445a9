"""A copy of the tree, used from other processes."""

import os
import shutil
import subprocess
import sys

from labsupport import places


class Clone:
    def __init__(self, root):
        self.root = root
        for folder in ("labsupport", "notebooks", "solutions", "tests"):
            shutil.copytree(places.COURSE / folder, root / folder)
        shutil.copy(places.COURSE / "pyproject.toml", root)
        self._as_copied = self._files()

    def run(self, module, *arguments):
        """What it printed. It must succeed."""
        done = subprocess.run(
            [sys.executable, "-m", module, *arguments],
            cwd=self.root,
            env=os.environ | {"PYTHONPATH": str(self.root), "PYTHONUTF8": "1"},
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def changed(self):
        """The files that have been added, edited or removed."""
        return {name for name, _ in self._files().items() ^ self._as_copied.items()}

    def _files(self):
        return {
            path.relative_to(self.root).as_posix(): path.read_bytes()
            for path in self.root.rglob("*")
            if path.is_file() and "__pycache__" not in path.parts
        }
