"""What a probe builds with: the same calls in an account and on the local cloud."""

import io
import json
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple, Protocol

from ...cloud.runtime.service import Json
from ...staging.packing import readable_member


class Place(Protocol):
    """A sandbox, or a local cloud."""

    @property
    def region(self) -> str: ...

    @property
    def now(self) -> datetime: ...

    def client(self, service: str) -> Any: ...

    def wait(self, seconds: float) -> None: ...


class Queue(NamedTuple):
    url: str
    arn: str


def policy(**statement: object) -> str:
    return json.dumps({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", **statement}]})


@dataclass(frozen=True)
class Bench:
    place: Place
    prefix: str

    def client(self, service: str) -> Any:
        return self.place.client(service)

    def queue(self, name: str, **attributes: object) -> Queue:
        sqs = self.client("sqs")
        settings = {key: str(value) for key, value in attributes.items()}
        url = sqs.create_queue(QueueName=self.prefix + name, Attributes=settings)["QueueUrl"]
        described = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["QueueArn"])
        return Queue(url, described["Attributes"]["QueueArn"])

    def queue_with_net(self, name: str, visibility: int) -> tuple[Queue, Queue]:
        """One that gives a message a single receive, and its dead-letter queue."""
        net = self.queue(f"{name}-dlq")
        redrive = json.dumps({"deadLetterTargetArn": net.arn, "maxReceiveCount": 1})
        return self.queue(name, VisibilityTimeout=visibility, RedrivePolicy=redrive), net

    def let_send(self, service: str, source_arn: str, queue: Queue) -> None:
        allowed = policy(
            Principal={"Service": f"{service}.amazonaws.com"},
            Action="sqs:SendMessage",
            Resource=queue.arn,
            Condition={"ArnEquals": {"aws:SourceArn": source_arn}},
        )
        self.client("sqs").set_queue_attributes(QueueUrl=queue.url, Attributes={"Policy": allowed})

    def send(self, queue: Queue, body: str, **params: object) -> None:
        self.client("sqs").send_message(QueueUrl=queue.url, MessageBody=body, **params)

    def receive(self, queue: Queue, most: int = 10) -> list[str]:
        answer = self.client("sqs").receive_message(
            QueueUrl=queue.url, MaxNumberOfMessages=most, WaitTimeSeconds=5
        )
        return [message["Body"] for message in answer.get("Messages", [])]

    def gather(self, queue: Queue, seconds: float) -> list[str]:
        """Each different body that shows within that time."""
        began, bodies = self.place.now, set(self.receive(queue))
        while self.seconds_since(began) < seconds:
            bodies.update(self.receive(queue))
        return sorted(bodies)

    def seconds_since(self, moment: datetime) -> float:
        return (self.place.now - moment).total_seconds()

    def role(self, name: str, service: str, actions: str, resource: object) -> str:
        iam, named = self.client("iam"), {"RoleName": self.prefix + name}
        trust = policy(Principal={"Service": f"{service}.amazonaws.com"}, Action="sts:AssumeRole")
        arn: str = iam.create_role(**named, AssumeRolePolicyDocument=trust)["Role"]["Arn"]
        allowed = policy(Action=actions.split(), Resource=resource)
        iam.put_role_policy(**named, PolicyName="probe", PolicyDocument=allowed)
        return arn

    def consumer(self, name: str, queue: Queue, source: str) -> Json:
        """A function that a mapping feeds from the queue, one message at a time."""
        lambda_, archive = self.client("lambda"), io.BytesIO()
        with zipfile.ZipFile(archive, "w") as files:
            files.writestr(readable_member("app.py"), source)
        polling = "sqs:ReceiveMessage sqs:DeleteMessage sqs:GetQueueAttributes"
        named = {"FunctionName": self.prefix + name}
        lambda_.create_function(
            **named,
            Role=self.role(name, "lambda", polling, queue.arn),
            Runtime="python3.13",
            Handler="app.handler",
            Code={"ZipFile": archive.getvalue()},
            Timeout=3,
        )
        lambda_.create_event_source_mapping(
            **named,
            EventSourceArn=queue.arn,
            BatchSize=1,
            FunctionResponseTypes=["ReportBatchItemFailures"],
        )
        return named

    def bucket(self, name: str) -> str:
        where = {"CreateBucketConfiguration": {"LocationConstraint": self.place.region}}
        is_first_region = self.place.region == "us-east-1"  # which S3 will not have named
        self.client("s3").create_bucket(
            Bucket=self.prefix + name, **({} if is_first_region else where)
        )
        return self.prefix + name


@dataclass(frozen=True)
class Probe:
    name: str
    question: str
    ask: Callable[[Bench], str]
    is_compared: bool = True
    """Whether the local cloud claims to give AWS's answer. If not, the probe only measures."""
