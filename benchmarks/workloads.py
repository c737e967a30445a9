"""One measurement: `python benchmarks/workloads.py BACKEND WORKLOAD SIZE METER` prints a number.

Both backends get the same boto3 calls, after the same warm-up at a small size.
"""

import gc
import importlib
import io
import json
import os
import sys
import time
import tracemalloc
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import boto3

Steps = Iterator[None]
Work = Callable[[], object]

WARM_UP_SIZE = 20
VISIBILITY_SECONDS = 180
POISONED_HANDLER = """
import json

def handler(event, context):
    for record in event["Records"]:
        print("charging", json.loads(record["body"])["amount"])
"""


def round_trips(cloud: Any, name: str, count: int) -> Steps:
    sqs = boto3.client("sqs")
    url = sqs.create_queue(QueueName=name)["QueueUrl"]
    unseen = {f"order {number}" for number in range(count)}
    yield
    for number in range(count):
        sqs.send_message(QueueUrl=url, MessageBody=f"order {number}")
    for _ in range(count):
        [message] = sqs.receive_message(QueueUrl=url)["Messages"]
        sqs.delete_message(QueueUrl=url, ReceiptHandle=message["ReceiptHandle"])
        unseen.remove(message["Body"])
    yield
    assert not unseen
    assert _depth(sqs, url) == 0


def bare_receives(cloud: Any, name: str, count: int) -> Steps:
    """With no visibility timeout, since plain moto would have to wait each one out."""
    sqs = boto3.client("sqs")
    url = sqs.create_queue(QueueName=name, Attributes={"VisibilityTimeout": "0"})["QueueUrl"]
    sqs.send_message(QueueUrl=url, MessageBody='{"id": "poison"}')
    yield
    for _ in range(count):
        [message] = sqs.receive_message(QueueUrl=url, AttributeNames=["All"])["Messages"]
    yield
    assert message["Attributes"]["ApproximateReceiveCount"] == str(count)


def poison_deliveries(cloud: Any, name: str, count: int) -> Steps:
    """The message fails until it expires: 1,920 deliveries fill the default four days."""
    sqs, retention = boto3.client("sqs"), count * VISIBILITY_SECONDS
    settings = {
        "VisibilityTimeout": str(VISIBILITY_SECONDS),
        "MessageRetentionPeriod": str(retention),
    }
    url = sqs.create_queue(QueueName=name, Attributes=settings)["QueueUrl"]
    described = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["QueueArn"])
    _deploy(name, described["Attributes"]["QueueArn"])
    sqs.send_message(QueueUrl=url, MessageBody='{"id": "poison"}')
    yield
    cloud.wait(retention + 1)
    yield
    errors = boto3.client("logs").filter_log_events(
        logGroupName=f"/aws/lambda/{name}", filterPattern="KeyError"
    )
    assert len(errors["events"]) == count
    assert _depth(sqs, url) == 0


def _depth(sqs: Any, url: str) -> int:
    names = ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"]
    counts = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=names)["Attributes"]
    return sum(int(counts[name]) for name in names)


def _deploy(name: str, queue_arn: str) -> None:
    def allowing(**statement: object) -> str:
        return json.dumps(
            {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", **statement}]}
        )

    iam, lambda_, archive = boto3.client("iam"), boto3.client("lambda"), io.BytesIO()
    trust = allowing(Principal={"Service": "lambda.amazonaws.com"}, Action="sts:AssumeRole")
    role = iam.create_role(RoleName=name, AssumeRolePolicyDocument=trust)["Role"]["Arn"]
    rights = allowing(Action=["sqs:*", "logs:*"], Resource="*")
    iam.put_role_policy(RoleName=name, PolicyName="consume", PolicyDocument=rights)
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("app.py", POISONED_HANDLER)
    lambda_.create_function(
        FunctionName=name,
        Runtime="python3.13",
        Handler="app.handler",
        Role=role,
        Code={"ZipFile": archive.getvalue()},
    )
    lambda_.create_event_source_mapping(FunctionName=name, EventSourceArn=queue_arn)


@contextmanager
def plain_moto() -> Iterator[None]:
    import moto

    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]  # an endpoint or a profile would lead calls out of the mock
    os.environ.update(
        AWS_DEFAULT_REGION="ap-southeast-1",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    )
    with moto.mock_aws():
        yield None


def local_cloud() -> Any:
    import labsupport

    return labsupport.simulate()


own_cloud = nullcontext
"""For a workload that starts its own."""


def cpu_seconds(work: Work) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def peak_bytes(work: Work) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def measure(steps: Steps, meter: Callable[[Work], float]) -> float:
    """A workload sets up, yields, does the work that is measured, yields, and checks it."""
    next(steps)
    gc.collect()
    measured = meter(lambda: next(steps))
    next(steps, None)
    return measured


def reading(backend_name: str, workload_name: str, size: str | int, meter_name: str) -> float:
    module, _, name = workload_name.rpartition(".")
    workload = getattr(importlib.import_module(module or __name__), name)
    backend, meter = globals()[backend_name], globals()[meter_name]
    with backend() as cloud:
        measure(workload(cloud, "warm-up", WARM_UP_SIZE), meter)
        return measure(workload(cloud, "measured", int(size)), meter)


if __name__ == "__main__":
    print(reading(*sys.argv[1:]))
