"""moto as it comes, with no Docker and no network, on a clock that moves only with waits."""

import os
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from functools import cache
from typing import Any
from unittest import mock

import boto3
import pytest
import time_machine
from moto import mock_aws

from ...cloud.patches import sessions
from ...cloud.runtime.arns import DEFAULT_ACCOUNT
from ...cloud.runtime.clock import START
from ...cloud.services.sqs.settings import MAX_WAIT_SECONDS
from .audit import Access

MOST_CALLS = 5_000
# moto compares times strictly, so on a clock that stood quite still no message would come back.
_CALL_SECONDS = 0.00001


class PlainMoto:
    def __init__(self) -> None:
        self._client = cache(lambda service, region=None: boto3.client(service, region))
        self._calls = 0
        self._clock: Any = None

    @contextmanager
    def __call__(self, item: pytest.Item) -> Iterator[Access]:
        with ExitStack() as undo:
            undo.enter_context(mock.patch.dict(os.environ, MOTO_ACCOUNT_ID=DEFAULT_ACCOUNT))
            sessions.become_administrator(undo)
            events = boto3.DEFAULT_SESSION.events  # so that a test's own clients have them too
            events.register("before-call", self._count_call)
            events.register("creating-client-class.sqs", self._poll_in_steps)
            _cut_off_the_network(undo)
            self._calls = 0
            self._clock = undo.enter_context(time_machine.travel(START, tick=False))
            undo.enter_context(mock.patch.object(time, "sleep", self._clock.shift))
            settings: Any = {
                "lambda": {"use_docker": False},
                "core": {"reset_boto3_session": False},
            }
            undo.enter_context(mock_aws(config=settings))
            yield Access(self._client, self._clock.shift, lambda: datetime.now(UTC))

    def _count_call(self, **_: Any) -> None:
        self._clock.shift(_CALL_SECONDS)
        self._calls += 1
        if self._calls > MOST_CALLS:
            pytest.fail(f"it had not finished after {MOST_CALLS:,} calls")

    def _poll_in_steps(self, class_attributes: dict[str, Any], **_: Any) -> None:
        """moto's own long poll would wait for ever on this clock."""
        receive = class_attributes["receive_message"]

        def poll(sqs: Any, **params: Any) -> Any:
            seconds = params.get("WaitTimeSeconds")
            if seconds is None:
                name = "ReceiveMessageWaitTimeSeconds"
                found = sqs.get_queue_attributes(QueueUrl=params["QueueUrl"], AttributeNames=[name])
                seconds = int(found["Attributes"][name])
            if not 0 < seconds <= MAX_WAIT_SECONDS:
                return receive(sqs, **params)
            at_once = params | {"WaitTimeSeconds": 0}
            for _ in range(seconds):
                if (answer := receive(sqs, **at_once)).get("Messages"):
                    return answer
                self._clock.shift(1)
            return receive(sqs, **at_once)

        class_attributes["receive_message"] = poll


def _cut_off_the_network(undo: ExitStack) -> None:
    """moto would reach for Docker's socket, and post to HTTP subscribers."""
    refuse = mock.Mock(side_effect=ConnectionRefusedError("moto has no network here"))
    for name in ("connect", "connect_ex", "sendto"):
        undo.enter_context(mock.patch.object(socket.socket, name, refuse))
    for name in ("getaddrinfo", "gethostbyname", "gethostbyname_ex"):
        undo.enter_context(mock.patch.object(socket, name, refuse))
