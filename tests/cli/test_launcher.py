"""When `eventlab.py` installs, and when it does not. `.ci/installs.py` lets it fetch for real."""

import importlib.metadata
import json
import os
import shutil
import site
import sys
import venv
from types import SimpleNamespace

import pytest

import eventlab as launcher
from labsupport import places


@pytest.fixture
def clone(tmp_path, monkeypatch):
    root = tmp_path / "my clone"
    root.mkdir()
    for name in ("requirements.txt", "pyproject.toml"):
        shutil.copy(places.COURSE / name, root)
    monkeypatch.setattr(launcher, "ROOT", root)
    monkeypatch.setattr(launcher, "REQUIREMENTS", root / "requirements.txt")
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path))
    return root


@pytest.fixture
def steps_taken(clone, tmp_path, monkeypatch):
    """The environment is real. Empty modules stand in for what pip would fetch."""
    fetched = tmp_path / "fetched"
    fetched.mkdir()
    monkeypatch.setenv("PYTHONPATH", str(fetched))

    def start():
        taken = []

        def run_step(what, command, advice):
            taken.append(what[1])
            if "venv" in command:
                venv.create(command[-1], clear="--clear" in command, symlinks=os.name != "nt")
            (fetched / ("pip.py" if "venv" in command else "labsupport.py")).touch()

        monkeypatch.setattr(launcher, "run_step", run_step)
        assert launcher.can_import(launcher.prepared_python(), "labsupport")
        return "".join(taken)

    assert start() == "123"
    return start


@pytest.mark.parametrize("name", ["requirements.txt", "pyproject.toml"])
def test_it_installs_again_only_after_an_update(clone, steps_taken, name):
    assert steps_taken() == ""
    with (clone / name).open("a") as file:
        file.write("# changed\n")
    assert steps_taken() == "23"


def test_it_installs_the_course_again_if_that_was_removed(steps_taken, tmp_path):
    (tmp_path / "fetched" / "labsupport.py").unlink()
    assert steps_taken() == "23"


@pytest.mark.skipif(os.name == "nt", reason="Windows' environments have no links")
def test_it_starts_afresh_when_its_python_is_gone(steps_taken, clone):
    for link in (clone / ".venv" / "bin").glob("python*"):
        link.unlink()
        link.symlink_to(clone / "uninstalled")
    assert steps_taken() == "123"


@pytest.mark.parametrize(
    ("spelling", "editable", "is_here"),
    [
        ("{}", True, True),
        ("{}/../my%20clone/", True, True),
        ("{}/..", True, False),
        ("{}", False, False),
    ],
)
def test_it_uses_this_python_if_that_runs_this_clone(
    clone, monkeypatch, spelling, editable, is_here
):
    origin = {"url": spelling.format(clone.as_uri()), "dir_info": {"editable": editable}}
    installed = SimpleNamespace(read_text=lambda name: json.dumps(origin))
    monkeypatch.setattr(importlib.metadata, "distribution", lambda name: installed)
    assert launcher.installed_here() == is_here


def test_windows_environment_leaves_a_folder_that_is_too_deep(clone, monkeypatch):
    monkeypatch.setattr(launcher.Path, "home", lambda: clone / "home")
    usual = launcher.Path(os.environ["LOCALAPPDATA"]).resolve() / "eventlab"
    monkeypatch.setattr(launcher, "LONGEST_WINDOWS_FOLDER", len(str(usual / "12345678")))
    assert launcher.folder_on_windows().parent == usual
    monkeypatch.setenv("LOCALAPPDATA", str(usual / "LocalCache"))
    assert launcher.folder_on_windows().parent == clone / "home" / ".eventlab"


def test_a_clone_with_an_accent_is_found_in_any_code_page(clone, tmp_path, monkeypatch):
    root = clone.rename(clone.with_name("José's"))
    monkeypatch.setattr(launcher, "ROOT", root)
    monkeypatch.setattr(launcher, "REQUIREMENTS", root / "requirements.txt")
    packages = launcher.environment_folder() / "Lib" / "site-packages"
    packages.mkdir(parents=True)
    pointer = packages / "_editable_impl_eventlab.pth"
    monkeypatch.setattr(launcher, "run_step", lambda *_: pointer.write_bytes(str(root).encode()))
    launcher.prepared_python()
    monkeypatch.setattr(sys, "path", list(sys.path))
    site.addsitedir(str(packages))
    assert pointer.read_bytes().isascii()
    assert sys.path[-1] == str(root)
