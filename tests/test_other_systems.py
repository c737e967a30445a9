"""What Windows and macOS do differently, acted out on whichever system runs the tests."""

import ast
import asyncio
import builtins
import ctypes
import errno
import inspect
import io
import json
import ntpath
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
import zipfile
import zoneinfo
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import psutil
import pytest
from botocore.exceptions import ClientError

from labsupport import cli, places, saving, stack
from labsupport.classroom import notebook_run, unpacking
from labsupport.classroom.isolation import Isolation
from labsupport.classroom.watchdog import Allowance, Watchdog
from labsupport.cli.doctor import repairs
from labsupport.cloud.patches import paths
from labsupport.cloud.services.scheduler import schedule_api
from labsupport.sandbox.account import Account

SOURCES = [*places.PACKAGE.rglob("*.py"), places.COURSE / "eventlab.py"]
POSIX_MODULES = {"resource", "fcntl", "termios", "pwd", "grp", "pty", "tty"}
_MENTION = re.compile(rf"(import|from) ({'|'.join(POSIX_MODULES)})\b")


def answer_of(aws, source):
    aws.function("worker", source)
    return json.load(aws.lambda_.invoke(FunctionName="worker")["Payload"])


def held_open(monkeypatch, times):
    replace, left = Path.replace, [None] * times

    def unless_open(draft, target):
        if left:
            left.pop()
            error = PermissionError(errno.EACCES, "Access is denied")
            error.winerror = 5
            raise error
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", unless_open)
    monkeypatch.setattr(saving, "_PAUSES", (0, 0, 0))


def test_a_file_that_is_open_for_a_moment_is_still_replaced(tmp_path, monkeypatch):
    (path := tmp_path / "progress.json").write_bytes(b"old")
    held_open(monkeypatch, times=3)
    saving.save(path, "new")
    assert path.read_bytes() == b"new"


def test_a_file_that_stays_open_is_kept_and_the_cause_is_named(tmp_path, monkeypatch):
    (path := tmp_path / "marks.csv").write_bytes(b"old")
    held_open(monkeypatch, times=4)
    with pytest.raises(saving.SavingError, match="Close any program that has it open"):
        saving.save(path, "new")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@pytest.fixture
def in_singapore_without_tzset(monkeypatch):
    tzset = getattr(time, "tzset", None) or ctypes.cdll.ucrtbase._tzset
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "SGT-8")
        tzset()
        patch.setattr(time, "timezone", -8 * 3_600)
        patch.delattr(time, "tzset", raising=False)

        def in_the_c_library():  # which leaves Python's own constants as they were
            tzset()
            time.timezone = -8 * 3_600

        library = SimpleNamespace(ucrtbase=SimpleNamespace(_tzset=in_the_c_library))
        patch.setattr(ctypes, "cdll", library)
        yield
    tzset()


def test_a_handlers_local_time_is_utc_without_tzset(in_singapore_without_tzset, aws):
    source = """
        import datetime, dateutil.tz, time
        def handler(event, context):
            now = datetime.datetime.now(dateutil.tz.tzlocal())
            return time.localtime(86_400).tm_hour, f"{now:%H%z}"
    """
    assert answer_of(aws, source) == [0, "09+0000"]
    assert (time.localtime(86_400).tm_hour, os.environ["TZ"]) == (8, "SGT-8")


@pytest.fixture
def with_a_connection_for_a_socket_pair(monkeypatch):
    [windows_own] = [
        node
        for node in ast.walk(ast.parse(inspect.getsource(socket)))
        if isinstance(node, ast.FunctionDef) and "socketpair" in node.name
        if ".connect(" in ast.unparse(node)
    ]
    names = dict(vars(socket))
    exec(ast.unparse(windows_own), names)
    monkeypatch.setattr(socket, "socketpair", names[windows_own.name])


def test_a_handler_may_still_run_asyncio(with_a_connection_for_a_socket_pair, aws):
    source = "import asyncio\ndef handler(e, c): return asyncio.run(asyncio.sleep(0, 'done'))"
    assert answer_of(aws, source) == "done"


def test_a_wait_survives_a_clock_that_has_not_ticked(monkeypatch):
    moments = (datetime(2026, 1, 5, tzinfo=UTC) + timedelta(seconds=n) for n in range(9))
    monkeypatch.setattr(Account, "now", property(lambda _: next(moments)))
    monkeypatch.setattr(time, "monotonic", lambda: 5.0)
    Account.__new__(Account).wait(2)
    assert next(moments).second == 3


def test_a_taken_port_is_named_in_the_systems_own_words(monkeypatch, capsys):
    def taken(*_):
        raise OSError(10048, "Only one usage of each socket address (while attempting to bind)")

    monkeypatch.setattr(socket, "create_server", taken)
    assert cli.main(["serve"]) == 2
    assert "(Only one usage of each socket address)." in capsys.readouterr().err


def test_no_module_needs_what_windows_lacks_merely_to_load():
    def imported(node):
        if isinstance(node, ast.Import):
            return {alias.name for alias in node.names}
        return {node.module} if isinstance(node, ast.ImportFrom) and not node.level else set()

    suspects = [p for p in SOURCES if _MENTION.search(p.read_text("utf-8"))]
    trees = {path: ast.parse(path.read_bytes()).body for path in suspects}
    assert [p for p, body in trees.items() if any(imported(n) & POSIX_MODULES for n in body)] == []


def test_every_file_of_the_course_has_a_name_that_every_system_can_hold():
    files = [path for path in places.PACKAGE.rglob("*") if "__pycache__" not in path.parts]
    paths = [path.relative_to(places.PACKAGE).as_posix() for path in files]
    reserved = {"con", "prn", "aux", "nul", *(f"{p}{n}" for p in ("com", "lpt") for n in range(10))}
    assert len({path.lower() for path in paths}) == len(paths)
    assert [path for path in paths if set(path) & set('<>:"|?*\\') or len(path) > 100] == []
    assert [file for file in files if file.name.partition(".")[0].lower() in reserved] == []


def test_a_handlers_own_connection_is_still_refused(aws):
    with socket.create_server(("127.0.0.1", 0)) as own:
        source = f"""
            import socket
            def handler(event, context):
                for end in socket.socketpair():
                    end.close()
                with socket.socket() as connection:
                    connection.connect({own.getsockname()})
        """
        assert "network connections from a handler" in answer_of(aws, source)["errorMessage"]


@pytest.fixture
def with_windows_defaults(monkeypatch):
    real_open = builtins.open

    def windows_open(file, mode="r", *rest, **more):
        defaults = {} if "b" in mode or rest else {"encoding": "cp1252", "newline": "\r\n"}
        return real_open(file, mode, *rest, **defaults | more)

    monkeypatch.setattr(builtins, "open", windows_open)
    monkeypatch.setattr(asyncio.events, "new_event_loop", asyncio.BaseEventLoop)  # no selector


def test_a_handler_writes_text_and_sleeps_as_on_linux(with_windows_defaults, aws):
    source = """
        import asyncio
        def handler(event, context):
            asyncio.run(asyncio.sleep(1))
            with open("/tmp/note", "w") as file:
                file.write("\\xe9\\n")
            with open("/tmp/note", "rb") as file:
                return list(file.read())
    """
    assert answer_of(aws, source) == list("é\n".encode())


def test_a_handlers_short_sleeps_last_on_a_coarse_clock(aws, monkeypatch):
    monkeypatch.setattr(time, "get_clock_info", lambda _: SimpleNamespace(resolution=1 / 64))
    source = """
        import asyncio, time
        async def both():
            await asyncio.gather(asyncio.sleep(0.01), asyncio.sleep(0.02))
        def handler(event, context):
            began = time.monotonic()
            asyncio.run(both())
            return time.monotonic() - began
    """
    assert answer_of(aws, source) == pytest.approx(0.02, abs=0.002)


@pytest.fixture
def with_the_folders_of_macos(monkeypatch, tmp_path):
    (link := tmp_path / "var").symlink_to("private/var")
    for name in ("lstat", "readlink"):
        real = getattr(os, name)
        monkeypatch.setattr(
            os, name, lambda p, real=real, **o: real(link if p == "/var" else p, **o)
        )
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


@pytest.mark.skipif(os.name == "nt", reason="a link needs a privilege there")
def test_a_handler_finds_its_files_where_var_is_a_link(with_the_folders_of_macos, aws):
    source = """
        import os, pathlib, tempfile
        def handler(event, context):
            own = pathlib.Path(__file__).resolve(strict=True)
            with tempfile.NamedTemporaryFile():
                return str(own.parent), "def handler" in own.read_text(), len(os.listdir("/tmp"))
    """
    assert answer_of(aws, source) == ["/var/task", True, 1]


@pytest.mark.skipif(os.name == "nt", reason="its own os.path is patched already")
def test_a_handlers_paths_are_linuxs_under_windows_os_path(aws, monkeypatch):
    monkeypatch.setattr(ntpath, "abspath", lambda path: f"C:{path}".replace("/", "\\"))
    monkeypatch.setattr(ntpath, "isdir", lambda path: "eventlab-" in path)  # without os.stat
    source = r"""
        import ntpath as path, os
        library = eval(compile("lambda: path.join('a', 'b')", "library.py", "eval"))
        def handler(event, context):
            beside = path.join(path.dirname(path.abspath(__file__)), "settings.json")
            keys = path.join("small", "a.jpg"), path.relpath("/tmp/a/b", "/tmp")
            os.mkdir("/tmp/made")
            return beside, *keys, path.isdir("/tmp/made"), path.join("C:\\a", "b"), library()
    """
    with ExitStack() as undo:
        paths.install(undo, ntpath)
        answer = answer_of(aws, source)
        assert ntpath.abspath("/tmp") == "C:\\tmp"
    assert answer == ["/var/task/settings.json", "small/a.jpg", "a/b", True, "C:\\a\\b", "a\\b"]


@pytest.fixture
def with_a_rename_that_never_replaces(monkeypatch):
    def rename(source, target):
        raise FileExistsError(target)

    monkeypatch.setattr(os, "rename", rename)


def test_a_handlers_rename_replaces_a_file(with_a_rename_that_never_replaces, aws):
    source = """
        import os
        def handler(event, context):
            for name in ("/tmp/draft", "/tmp/final"):
                open(name, "w").close()
            os.rename("/tmp/draft", "/tmp/final")
            return os.listdir("/tmp")
    """
    assert answer_of(aws, source) == ["final"]


def test_the_standard_library_sleeps_in_real_time_where_its_prefix_is_a_link():
    program = """if True:
        import sched, sysconfig, time
        sysconfig.get_path = lambda *_: "/opt/homebrew/opt/python/lib"
        import labsupport
        with labsupport.simulate() as cloud:
            timers = sched.scheduler(time.monotonic, time.sleep)
            timers.enter(0.05, 0, int)
            timers.run()
            print(cloud.clock.now)
    """
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "0.0\n", done.stderr


def test_a_zone_in_small_letters_is_refused_where_its_file_would_be_found(aws, monkeypatch):
    monkeypatch.setattr(schedule_api, "ZoneInfo", lambda name: zoneinfo.ZoneInfo(name.title()))
    role = f"arn:aws:iam::{'1' * 12}:role/any"
    with pytest.raises(ClientError, match="Invalid timezone europe/london"):
        aws.client("scheduler").create_schedule(
            Name="daily",
            ScheduleExpression="rate(1 day)",
            ScheduleExpressionTimezone="europe/london",
            FlexibleTimeWindow={"Mode": "OFF"},
            Target={"Arn": role, "RoleArn": role},
        )


def test_a_path_in_the_wrong_case_is_noted_where_it_would_be_found(tmp_path, monkeypatch):
    (tmp_path / "code.py").write_bytes(b"")
    function = {"Type": "AWS::Lambda::Function", "Properties": {"Code": "Code.py"}}
    saving.save(tmp_path / "template.json", json.dumps({"Resources": {"Worker": function}}))
    exists = Path.exists
    monkeypatch.setattr(Path, "exists", lambda path: path.name == "Code.py" or exists(path))
    assert stack.load(tmp_path).resources["Worker"].notes == [
        "Its Code is Code.py, whose letter case is wrong on Linux."
    ]


def test_an_export_is_not_replaced_under_its_name_in_other_letters(tmp_path, capsys):
    export, again = tmp_path / "export.csv", tmp_path / "Export.csv"
    assert cli.main(["grade", str(tmp_path), "--fill", str(export), "--gradebook", str(again)]) == 2
    assert "--fill leaves your export as it is" in capsys.readouterr().err


def test_a_pass_and_a_failure_differ_in_a_redirected_file(monkeypatch):
    command = SimpleNamespace(run=lambda _: print("✓ ✗ 陈", end="", flush=True))
    monkeypatch.setattr(cli.menu, "choose", lambda _: (command, []))
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(file := io.BytesIO(), "cp1252"))
    cli.main([])
    assert file.getvalue().decode() == "✓ ✗ 陈"


def test_a_repair_can_be_run_by_powershell(monkeypatch):
    windows = SimpleNamespace(platform="win32", executable=r"C:\Ana Tan\python.exe")
    monkeypatch.setattr(repairs, "sys", windows)
    assert repairs.python("-m", "pip") == r'& "C:\Ana Tan\python.exe" -m pip'


def test_a_drive_in_a_zip_does_not_drop_whose_zip_it_is(tmp_path):
    with zipfile.ZipFile(packed := tmp_path / "ana.zip", "w") as archive:
        archive.writestr("C:/work/D:notes.py", "")
    [entry] = unpacking.in_zip(packed, tmp_path / "scratch", PureWindowsPath("ana.zip"))
    assert entry.within.parts == ("ana.zip", "C_", "work", "D_notes.py")


def test_a_notebook_runs_beside_a_file_that_this_system_cannot_name(tmp_path):
    (file := tmp_path / "notes").write_bytes(b"kept")
    beside = {"why?" * 99: file, "notes.txt": file}
    with Watchdog(Allowance()) as watchdog:
        run = notebook_run.run(["exec(open('notes.txt').read())"], beside, Isolation(), watchdog)
    assert run.stopped is None
    assert "name 'kept' is not defined" in run.raised


def test_a_zombie_does_not_lift_the_memory_limit(monkeypatch):
    def unreadable():
        raise psutil.ZombieProcess(0)

    zombie = SimpleNamespace(memory_info=unreadable, kill=unreadable)
    monkeypatch.setattr(psutil.Process, "children", lambda *_, **__: [zombie])
    with (
        subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process,
        Watchdog(Allowance(megabytes=0.001)) as watchdog,
    ):
        watchdog.watch(process.pid)
        process.wait(20)
    assert watchdog.exceeded == "used more than 0.001 MB of memory"


def test_a_handler_may_be_the_first_to_use_tempfile():
    """In a process of its own, since a failure would hold tempfile's lock for good."""
    program = """if True:
        import labsupport, tempfile
        from tests.account import Account
        tempfile.tempdir = None
        with labsupport.simulate() as cloud:
            (aws := Account.of(cloud)).function("worker", '''
                import os, shutil, tempfile
                def handler(event, context):
                    with tempfile.TemporaryDirectory() as folder:
                        shutil.copy(__file__, folder + "/one")
                        shutil.copystat(folder + "/one", folder + "/one")
                    tempfile.NamedTemporaryFile().close()
                    return os.path.dirname(folder), os.listdir("/tmp")
            ''')
            print(aws.lambda_.invoke(FunctionName="worker")["Payload"].read().decode())
    """
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, cwd=places.COURSE, capture_output=True, text=True, timeout=60)
    assert done.stdout == '["/tmp", []]\n', done.stderr
