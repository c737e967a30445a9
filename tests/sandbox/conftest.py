import os

import boto3
import pytest

from labsupport import places
from labsupport.notebook.lab import Lab
from labsupport.sandbox import Sandbox
from tests.kernel.watch import LOOPBACK, WATCHER
from tests.sandbox import served


@pytest.fixture
def point_at(monkeypatch, tmp_path):
    """Sends this process and its children to a server. They can look up no other host."""
    import socket

    look_up = socket.getaddrinfo

    def only_loopback(host, *rest, **named):
        assert host in LOOPBACK, f"the test refuses {host}"
        return look_up(host, *rest, **named)

    def point(url):
        (tmp_path / "sitecustomize.py").write_text(WATCHER)
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            monkeypatch.delenv(name)
        watched = {
            "PYTHONPATH": os.pathsep.join([str(tmp_path), str(places.COURSE)]),
            "SOCKET_LOG": str(tmp_path / "sockets.log"),
        }
        for name, value in (served.variables(url) | watched).items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
        monkeypatch.setattr(boto3, "DEFAULT_SESSION", None)

    if Lab._latest:
        Lab._latest.close()
    yield point
    if (log := tmp_path / "sockets.log").exists():
        assert set(log.read_text().split()) <= {"watching", *LOOPBACK}


@pytest.fixture
def account(point_at):
    with served.serving(*served.LAGGING) as url:
        point_at(url)
        yield url


@pytest.fixture
def sandbox(account):
    opened = Sandbox.connect(served.SETTINGS)
    yield opened
    opened.close()
