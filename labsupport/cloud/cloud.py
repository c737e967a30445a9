"""The local cloud: its parts, and the handle that users hold."""

import re
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime, timedelta
from typing import Any, Self

from .iam.access import Access
from .patches import boto, http_clients, sessions, stdlib
from .patches.ambient import Ambient
from .runtime import active, moto_backend
from .runtime.arns import DEFAULT_ACCOUNT, DEFAULT_REGION
from .runtime.clock import Clock, to_datetime
from .runtime.engine import Engine
from .runtime.faults import Faults
from .runtime.gateway import Gateway
from .runtime.ids import Ids
from .runtime.interference import Interference
from .runtime.limits import Limits
from .runtime.trace import Event
from .services.apigateway import ApiGateway
from .services.cloudtrail import CloudTrail
from .services.cloudwatch import CloudWatch
from .services.ec2 import Ec2
from .services.eventbridge import EventBridge
from .services.firehose import Firehose
from .services.kinesis import Kinesis
from .services.lambda_ import Lambda
from .services.logs import Logs
from .services.s3 import S3
from .services.sns import Sns
from .services.sns.inbox import Mail
from .services.sqs import Sqs
from .services.stepfunctions import StepFunctions

LONGEST_WAIT = timedelta(days=3650)


class Cloud:
    """An AWS account in this process. While it is open, every boto3 client talks to it."""

    account = DEFAULT_ACCOUNT
    region = DEFAULT_REGION
    engine: Engine

    def __init__(self, seed: int = 0, account: str = DEFAULT_ACCOUNT) -> None:
        if not re.fullmatch(r"[0-9]{12}", account):
            raise ValueError(f"An account's id is 12 digits, not {account!r}.")
        self.seed, self.account = seed, account
        self.trace: list[Event] = []
        self.record = self.trace.append
        self.inbox: list[Mail] = []
        self.validating = True
        self.owner_thread = threading.get_ident()
        self.ids = Ids(f"ids-{seed}")
        self.faults = Faults(seed)
        self.interference = Interference(self)
        self.limits = Limits(self)
        self.clock = Clock(self.limits.check)
        self.ambient = Ambient(self)
        self.access = Access(self)
        self.cloudwatch = CloudWatch(self)
        self.logs = Logs(self)
        self.sqs = Sqs(self)
        self.sns = Sns(self)
        self.lambda_ = Lambda(self)
        self.kinesis = Kinesis(self)
        self.firehose = Firehose(self)
        self.s3 = S3(self)
        self.apigateway = ApiGateway(self)
        self.eventbridge = EventBridge(self)
        self.stepfunctions = StepFunctions(self)
        self.cloudtrail = CloudTrail(self)
        self.ec2 = Ec2(self)
        self.gateway = Gateway(
            self,
            {
                "sqs": self.sqs.apis,
                "sns": self.sns.apis,
                "lambda": self.lambda_.apis,
                "kinesis": self.kinesis.apis,
                "firehose": self.firehose.apis,
                "apigateway": self.apigateway.apis,
                "apigatewayv2": self.apigateway.v2_apis,
                "cloudwatch": self.cloudwatch.apis,
                "logs": self.logs.apis,
                "cloudtrail": self.cloudtrail.apis,
                "ec2": self.ec2.apis,
                "events": self.eventbridge.apis,
                "stepfunctions": self.stepfunctions.apis,
            },
        )
        self._undo = ExitStack()

    def __enter__(self) -> Self:
        if active.cloud is not None:
            raise RuntimeError(
                "A local cloud is already running in this process, and there can be only one. "
                "Use that one, or leave its `with` block first."
            )
        moto_backend.reset(self.seed)
        boto.install()
        http_clients.install()
        sessions.become_administrator(self._undo)
        stdlib.install(self._undo)
        self.engine = Engine(self.limits.begin_job, self.ambient.take_back)
        self._undo.callback(self.engine.close)
        active.cloud = self
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if active.cloud is self:
            active.cloud = None
        self._undo.close()

    @property
    def now(self) -> datetime:
        return to_datetime(self.clock.now)

    def wait(self, duration: float | timedelta) -> None:
        """Let virtual time pass: a number of seconds, or a timedelta."""
        seconds = duration.total_seconds() if isinstance(duration, timedelta) else duration
        if not isinstance(seconds, int | float):
            raise TypeError(f"Wait for a number of seconds or a timedelta, not {duration!r}.")
        if not 0 <= seconds <= LONGEST_WAIT.total_seconds():
            raise ValueError(f"Wait for between 0 seconds and ten years, not {seconds} seconds.")
        self.engine.run(lambda: self.clock.wait(seconds))

    def inject(
        self,
        *,
        duplicates: float | None = None,
        reordering: float | None = None,
        copies: float | None = None,
        crashes: float | None = None,
        lost_answers: float | None = None,
    ) -> None:
        """From now on, make things go wrong with these chances, from 0 to 1, where AWS may.

        `duplicates` and `reordering` repeat or hold back a message. `copies` delivers one again
        while a handler is still at work on it. `crashes` kills a handler just before or after an
        AWS call, and `lost_answers` lets such a call succeed but cuts off its answer.
        """
        self.faults.set(
            duplicates=duplicates,
            reordering=reordering,
            copies=copies,
            crashes=crashes,
            lost_answers=lost_answers,
        )

    def crash(self, *, before: str | None = None, after: str | None = None) -> None:
        """Kill the next handler that calls this resource or service, by its name."""
        if before is not None and after is None:
            self.interference.plan(before, "crash before")
        elif after is not None and before is None:
            self.interference.plan(after, "crash after")
        else:
            raise TypeError('Give one of before and after, as in crash(after="dynamodb").')

    def lose_answer(self, dependency: str) -> None:
        """The next call that a handler makes to it succeeds, and its answer never arrives."""
        self.interference.plan(dependency, "lost answer")

    def disrupt(self, dependency: str, seconds: float, *, slow_by: float | None = None) -> None:
        """For this long, handlers, SNS and rules find it down; or handlers find it `slow_by`."""
        self.interference.disrupt(dependency, seconds, slow_by)

    def client(self, service: str, region: str = DEFAULT_REGION) -> Any:
        """An administrator's boto3 client that is made only once."""
        return sessions.session_for(sessions.ADMINISTRATOR_KEY, region).client(service)

    def download(self, location: str) -> bytes:
        """The zip behind the `Code.Location` that GetFunction returned."""
        return self.lambda_.archives[location]

    @contextmanager
    def restoring(self) -> Iterator[None]:
        """Skip the checks between resources, to rebuild a state that later changes led to."""
        self.validating = False
        try:
            yield
        finally:
            self.validating = True


def simulate(seed: int = 0, *, duplicates: float = 0, reordering: float = 0) -> Cloud:
    """A fresh local cloud, for a `with` block. One seed gives one trace."""
    cloud = Cloud(seed)
    cloud.inject(duplicates=duplicates, reordering=reordering)
    return cloud
