"""Surroundings that tempt a lab to leave this machine, and a watch on whether it does."""

import os
import socket

import pytest

from labsupport import places

# Loaded by every Python below the test. It notes each address, and lets only loopback through.
WATCHER = """
import os, sys

def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto"):
        address = arguments[1]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        address = arguments
    else:
        return
    host = address[0] if isinstance(address, tuple) else address
    with open(os.environ["SOCKET_LOG"], "a") as log:
        print(host, file=log)
    if host not in ("127.0.0.1", "::1", "localhost"):
        raise OSError(f"the test refuses {host}")

sys.addaudithook(watch)
with open(os.environ["SOCKET_LOG"], "a") as log:
    print("watching", file=log)
"""
LOOPBACK = {"127.0.0.1", "::1", "localhost"}


class Watch:
    """Give its `variables` to a process."""

    def __init__(self, folder):
        # It stands in for the endpoint and for Docker. Nobody should come.
        self.trap = socket.create_server(("127.0.0.1", 0), backlog=100)
        self.trap.setblocking(False)
        self._log = folder / "sockets.log"
        address = f"127.0.0.1:{self.trap.getsockname()[1]}"
        (folder / "sitecustomize.py").write_text(WATCHER)
        (folder / "config").write_text(
            f"[profile production]\nregion = us-east-1\nendpoint_url = http://{address}\n"
        )
        self.variables = {
            "PYTHONPATH": os.pathsep.join([str(folder), str(places.COURSE)]),
            "SOCKET_LOG": str(self._log),
            "AWS_ACCESS_KEY_ID": "AKIAIOSFODNN7EXAMPLE",
            "AWS_SECRET_ACCESS_KEY": "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_PROFILE": "production",
            "AWS_CONFIG_FILE": str(folder / "config"),
            "AWS_ENDPOINT_URL": f"http://{address}",
            "DOCKER_HOST": f"tcp://{address}",
        }

    def close(self):
        self.trap.close()

    def noted(self):
        return self._log.read_text().splitlines()

    def assert_nothing_left(self, processes):
        assert self.noted().count("watching") >= processes
        assert set(self.noted()) <= {"watching", *LOOPBACK}
        with pytest.raises(BlockingIOError):
            self.trap.accept()
