from contextlib import closing

import boto3
import pytest
from botocore.client import BaseClient

from labsupport.sandbox import Sandbox, SandboxError
from tests.sandbox.served import SETTINGS


@pytest.mark.usefixtures("account")
def test_a_patch_from_before_gets_the_calls_and_is_there_afterwards(monkeypatch):
    seen, original = [], BaseClient._make_api_call

    def somebody_elses(client, operation, params):
        seen.append(operation)
        return original(client, operation, params)

    monkeypatch.setattr(BaseClient, "_make_api_call", somebody_elses)
    before = dict(vars(BaseClient)), boto3.DEFAULT_SESSION
    with closing(Sandbox.connect(SETTINGS)) as sandbox:
        assert BaseClient._make_api_call is not somebody_elses
        boto3.client("sqs").create_queue(QueueName=sandbox.name("orders"))
    assert "CreateQueue" in seen
    assert (dict(vars(BaseClient)), boto3.DEFAULT_SESSION) == before


@pytest.mark.usefixtures("account")
def test_closing_an_earlier_sandbox_again_leaves_a_later_one_guarded():
    original, earlier = BaseClient._make_api_call, Sandbox.connect(SETTINGS)
    earlier.close()
    with closing(Sandbox.connect(SETTINGS)) as later:
        earlier.close()
        with pytest.raises(SandboxError, match="lacks your prefix"):
            later.client("sqs").create_queue(QueueName="orders")
    assert BaseClient._make_api_call is original
