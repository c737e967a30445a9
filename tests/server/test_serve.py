import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from labsupport import cli, places
from labsupport.server.pace import Pace
from labsupport.server.server import Server
from tests.server.clients import through


def test_serve_prints_its_url_and_its_clock_runs_by_itself(cloud):
    command = [sys.executable, "-m", "labsupport", "serve", "--port", "0", "--speed", "50"]
    with subprocess.Popen(command, cwd=places.COURSE, stdout=subprocess.PIPE, text=True) as server:
        try:
            sqs = through(re.search(r"http://127.0.0.1:\d+", server.stdout.readline())[0], "sqs")
            url = sqs.create_queue(QueueName="orders")["QueueUrl"]
            sqs.send_message(QueueUrl=url, MessageBody="late", DelaySeconds=15)
            for _ in range(5_000):  # short polls, which move no clock
                if messages := sqs.receive_message(QueueUrl=url).get("Messages"):
                    break
        finally:
            server.terminate()
    assert [message["Body"] for message in messages] == ["late"]
    assert not cloud.sqs.queues


@pytest.mark.parametrize("on_the_queue", [False, True])
def test_a_long_poll_hears_what_another_client_sends_meanwhile(cloud, on_the_queue):
    waits = {"ReceiveMessageWaitTimeSeconds": "20"} if on_the_queue else {}
    pace = Pace(cloud, speed=0.01)
    with Server(pace=pace) as served, ThreadPoolExecutor() as pool:
        sqs = through(served.url, "sqs")
        url = sqs.create_queue(QueueName="orders", Attributes=waits)["QueueUrl"]
        options = {} if on_the_queue else {"WaitTimeSeconds": 20}
        poll = pool.submit(sqs.receive_message, QueueUrl=url, **options)
        with pytest.raises(TimeoutError):
            poll.result(0.3)
        sqs.send_message(QueueUrl=url, MessageBody="hello")
        assert poll.result(30)["Messages"][0]["Body"] == "hello"
    assert cloud.clock.now < 20


def test_an_empty_long_poll_ends_when_its_virtual_time_is_up(cloud):
    with Server(pace=Pace(cloud, speed=100)) as served:
        sqs = through(served.url, "sqs")
        url, before = sqs.create_queue(QueueName="orders")["QueueUrl"], cloud.clock.now
        assert "Messages" not in sqs.receive_message(QueueUrl=url, WaitTimeSeconds=20)
    assert cloud.clock.now >= before + 20


@pytest.mark.parametrize("option", ["--speed=0", "--speed=nan", "--speed=1e9", "--port=70000"])
def test_a_bad_option_is_named(option, capsys):
    assert cli.main(["serve", option]) == 2
    assert option.partition("=")[0] in capsys.readouterr().err


def test_a_port_that_is_taken_is_named(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert cli.main(["serve", "--port", str(port)]) == 2
    assert f"Port {port} cannot be used" in capsys.readouterr().err
