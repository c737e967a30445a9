"""Each fault is made for real. `test_docs.py` runs the doctor on a sound installation."""

import json
import os
import shutil
import site
import subprocess
import sys
import tomllib
import venv

import pytest
from packaging.requirements import Requirement

from labsupport import places
from labsupport.cli.doctor import files, installation, packages, processes
from labsupport.cli.doctor.finding import Finding
from labsupport.grading import worker
from tests.kernel.notebooks import eventlab

NEEDED = tomllib.loads((places.COURSE / "pyproject.toml").read_text("utf-8"))["project"]


def python_in(folder):
    venv.create(folder, symlinks=os.name != "nt")
    return folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def ahead_of_the_rest(folder):
    return {"PYTHONPATH": os.pathsep.join([str(folder), str(places.COURSE)]), "PYTHONUTF8": "1"}


def test_missing_packages_are_named_by_a_python_that_has_none(tmp_path):
    def run(command):
        line = [python_in(tmp_path / command), "-m", "labsupport", command]
        variables = os.environ | ahead_of_the_rest(tmp_path)
        return subprocess.run(line, env=variables, capture_output=True, encoding="utf-8")

    examined, other = run("doctor"), run("progress")
    assert (examined.returncode, examined.stderr) == (1, "")
    assert "boto3, botocore" in examined.stdout
    assert "requirements.txt" in examined.stdout
    assert "Not checked until then: Local cloud" in examined.stdout
    assert other.returncode == 2
    assert "doctor" in other.stderr
    assert "Traceback" not in other.stderr


def test_a_wrong_version_is_named_though_it_breaks_the_import(tmp_path):
    (tmp_path / "botocore.py").write_text("")
    (tmp_path / "botocore-1.20.0.dist-info").mkdir()
    (tmp_path / "botocore-1.20.0.dist-info/METADATA").write_text("Name: botocore\nVersion: 1.20.0")
    done = eventlab("doctor", **ahead_of_the_rest(tmp_path))
    assert done.returncode == 1
    assert "✗ Packages: botocore is 1.20.0, and the course needs botocore" in done.stdout
    assert done.stdout.count("✗") == 1


@pytest.mark.parametrize("text", NEEDED["dependencies"])
def test_versions_are_judged_as_pip_judges_them(text):
    requirement = Requirement(text)
    assert requirement.marker is None
    bounds = [bound.version for bound in requirement.specifier]
    for version in ("0.0.1", "999.1", *bounds, *(f"{bound}.0" for bound in bounds)):
        assert packages._meets(version, text) == requirement.specifier.contains(version), version


def test_a_damaged_package_is_named_with_its_file(tmp_path, monkeypatch):
    (tmp_path / "jupyterlab.py").write_text("raise RuntimeError('half unpacked')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    found = processes.loading()
    assert found.is_wrong
    assert f"half unpacked, in {tmp_path / 'jupyterlab.py'}" in found.text
    assert "--force-reinstall" in found.next_step


def test_an_old_python_is_named(monkeypatch):
    assert NEEDED["requires-python"] == ">={}.{}".format(*packages.OLDEST_PYTHON)
    with monkeypatch.context() as patched:
        patched.setattr(sys, "version_info", (3, 10, 4))
        found = packages.python()
    assert found.is_wrong
    assert "3.10.4" in found.text


def test_a_workspace_is_not_made_and_one_that_cannot_be_is_named(workspace):
    assert not files.workspace().is_wrong
    assert list(workspace.parent.iterdir()) == []
    workspace.write_text("a file is in the way")
    assert files.workspace().is_wrong
    assert "EVENTLAB_WORKSPACE" in files.workspace().next_step


def test_damaged_progress_is_named_and_left(workspace):
    workspace.mkdir()
    places.progress_file().write_text('{"format": ')
    found = files.progress()
    assert found.is_wrong
    assert f"{places.progress_file()} is damaged" in found.next_step
    assert places.progress_file().read_text() == '{"format": '


@pytest.fixture
def copied(tmp_path, monkeypatch):
    for name in ("NOTEBOOKS", "SOURCES", "PACKAGE"):
        copy = tmp_path / getattr(places, name).name
        shutil.copytree(getattr(places, name), copy, ignore=shutil.ignore_patterns("__pycache__"))
        monkeypatch.setattr(places, name, copy)
    monkeypatch.setattr(places, "HANDOUT_MARK", places.SOURCES / "README.md")
    assert not files.course_files().is_wrong


def test_lost_course_files_are_named(copied):
    (places.NOTEBOOKS / "01-sqs-lambda.ipynb").unlink()
    (places.NOTEBOOKS / "02-fifo-lambda.ipynb").write_text("<<<<<<< HEAD")
    (places.SOURCES / "03-sns-lambda.py").unlink()
    (places.PACKAGE / "awscli" / "awscli.ini").unlink()
    found = files.course_files()
    assert found.is_wrong
    for name in ("01-sqs-lambda.ipynb", "02-fifo-lambda.ipynb", "03-sns-lambda.py", "awscli.ini"):
        assert name in found.text


def test_a_handout_may_lack_solutions_and_some_labs_but_not_all(copied):
    first, *others = sorted(places.NOTEBOOKS.glob("*.ipynb"))
    for path in (*places.SOURCES.glob("*.py"), *others):
        path.unlink()
    places.HANDOUT_MARK.touch()
    assert files.course_files().text.startswith("1 lab,")
    first.unlink()
    assert files.course_files().is_wrong


@pytest.fixture
def install_kernel(tmp_path, monkeypatch):
    def install(*command):
        folder = tmp_path / "kernels" / "python3"
        folder.mkdir(parents=True)
        spec = {"argv": [*map(str, command), "-f", "{connection_file}"], "display_name": "Other"}
        (folder / "kernel.json").write_text(json.dumps(spec))
        monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
        return folder

    return install


def test_a_kernel_of_another_python_is_named(install_kernel, tmp_path, monkeypatch):
    folder = install_kernel(python_in(tmp_path / "other"), "-m", "ipykernel_launcher")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(site.getsitepackages()))
    found = processes.kernel()
    assert found.is_wrong
    assert found.text == f"it runs another Python, in {tmp_path / 'other'}."
    assert str(folder) in found.next_step


@pytest.mark.parametrize(
    ("command", "says"),
    [(["no-such-python"], "does not start"), ([sys.executable, "-m", "lost"], "No module named")],
    ids=["its Python is gone", "it dies"],
)
def test_a_kernel_that_does_not_start_is_named(install_kernel, command, says):
    folder = install_kernel(*command)
    found = processes.kernel()
    assert found.is_wrong
    assert says in found.text
    assert str(folder) in found.next_step


@pytest.mark.parametrize("fault", ["os._exit(1)", "time.sleep(600)"])
def test_a_worker_that_does_not_answer_is_named(fault, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(f"import os, time; {fault}")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(worker, "REAL_SECONDS_PER_CALL", 0.5)
    assert processes.worker().is_wrong


def test_no_aws_cli_is_only_a_note(monkeypatch, capsys):
    monkeypatch.delenv("EVENTLAB_AWS", raising=False)
    monkeypatch.setattr(shutil, "which", lambda *args, **options: None)
    monkeypatch.setattr(installation, "CHECKS", [installation.Check("AWS CLI", processes.aws_cli)])
    assert installation.examine() == 0
    assert "○ AWS CLI: not found.\n    Only lab 12 needs it." in capsys.readouterr().out


@pytest.mark.skipif(os.name == "nt", reason="Windows reads no first line")
def test_the_aws_cli_runs_from_a_folder_with_a_space(tmp_path, monkeypatch):
    python = python_in(tmp_path / "my clone")
    script = python.with_name("aws")
    script.write_text(f"#!{python}\nprint('aws-cli/1.0 Python')")  # as pip writes it
    script.chmod(0o755)
    monkeypatch.setenv("EVENTLAB_AWS", str(script))
    assert processes.aws_cli() == Finding("sound", f"aws-cli/1.0, at {script}")


def test_a_check_that_raises_does_not_hide_the_next(monkeypatch, capsys):
    checks = [
        installation.Check("A", lambda: 1 / 0),
        installation.Check("B", lambda: Finding("sound", "yes")),
    ]
    monkeypatch.setattr(installation, "CHECKS", checks)
    assert installation.examine() == 1
    shown = capsys.readouterr().out
    assert "✗ A: it could not be checked (ZeroDivisionError" in shown
    assert "✓ B: yes" in shown
