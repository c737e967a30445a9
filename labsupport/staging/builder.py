"""The builder, which makes a scene's resources."""

import json
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from ..blueprint.kinds.bucket import create_bucket
from ..cloud import Cloud
from ..cloud.runtime.service import present
from .given import Api, Bucket, Function, Queue, Role, Stream, Table, Topic
from .packing import MODULE, Source

RUNTIME = "python3.13"
OUTSIDE_TAG = "eventlab:outside-system"
_POWERTOOLS = "arn:aws:lambda:{}:017000801446:layer:AWSLambdaPowertoolsPythonV3-python313-x86_64:7"
_LOGGING = ["logs:CreateLogGroup", "logs:CreateLogStream", "logs:PutLogEvents"]
_POLLING = [
    "sqs:ReceiveMessage",
    "sqs:DeleteMessage",
    "sqs:GetQueueAttributes",
    "sqs:ChangeMessageVisibility",
    "sqs:GetQueueUrl",
]
_READING = [
    "kinesis:DescribeStream",
    "kinesis:DescribeStreamSummary",
    "kinesis:GetRecords",
    "kinesis:GetShardIterator",
    "kinesis:ListShards",
]


def policy(*statements: dict[str, Any]) -> str:
    """An IAM policy with these statements, as JSON."""
    return json.dumps({"Version": "2012-10-17", "Statement": list(statements)})


def admitting(service: str, action: str | list[str], **more: Any) -> dict[str, Any]:
    """A statement that allows the action to one of AWS's services, such as "sns"."""
    principal = {"Service": f"{service}.amazonaws.com"}
    return {"Effect": "Allow", "Principal": principal, "Action": action, **more}


def table_settings(name: str, key: str = "id") -> dict[str, Any]:
    return {
        "TableName": name,
        "KeySchema": [{"AttributeName": key, "KeyType": "HASH"}],
        "AttributeDefinitions": [{"AttributeName": key, "AttributeType": "S"}],
        "BillingMode": "PAY_PER_REQUEST",
    }


class Builder:
    """Its methods take plain names. A scene's own calls take theirs from `name` or a handle."""

    def __init__(self, cloud: Cloud, helpers: Mapping[str, str], scenario_seed: int = 0) -> None:
        self.cloud = cloud
        self.scenario_seed = scenario_seed
        self.helpers = helpers
        self.sqs, self.sns = cloud.client("sqs"), cloud.client("sns")
        self.lambda_, self.iam = cloud.client("lambda"), cloud.client("iam")
        self.queue_url = cache(lambda name: self.find_queue(name).url)

    def name(self, name: str) -> str:
        """What a resource is called here. A sandbox puts the learner's prefix before it."""
        return name

    def plain(self, text: str) -> str:
        """A name, an ARN or a URL as the local cloud knows it."""
        return text

    def simulated(self, reason: str) -> Cloud:
        """The cloud for what is too costly or disruptive to do in an account."""
        return self.cloud

    def depth(self, queue: Queue) -> int:
        """How many messages it holds: visible, in flight or delayed."""
        names = [f"ApproximateNumberOfMessages{state}" for state in ("", "NotVisible", "Delayed")]
        found = self.sqs.get_queue_attributes(QueueUrl=queue.url, AttributeNames=names)
        return sum(map(int, found["Attributes"].values()))

    def queue(
        self, name: str, dlq: Queue | None = None, receives: int = 5, **attributes: Any
    ) -> Queue:
        """Makes it, with these SQS attributes. A name that ends in ".fifo" makes it FIFO."""
        if name.endswith(".fifo"):
            attributes["FifoQueue"] = "true"
        settings = {key: str(value) for key, value in attributes.items()}
        self.sqs.create_queue(QueueName=self.name(name), Attributes=settings)
        queue = self.find_queue(name)
        if dlq:
            self.redrive(queue, dlq, receives)
        return queue

    def redrive(self, queue: Queue, dlq: Queue, receives: int) -> None:
        """Set the queue's redrive policy, with `receives` as its maxReceiveCount."""
        redrive = json.dumps({"deadLetterTargetArn": dlq.arn, "maxReceiveCount": receives})
        self.sqs.set_queue_attributes(QueueUrl=queue.url, Attributes={"RedrivePolicy": redrive})

    def find_queue(self, name: str) -> Queue:
        """One that exists already."""
        name = self.name(name)
        url = self.sqs.get_queue_url(QueueName=name)["QueueUrl"]
        described = self.sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["QueueArn"])
        return Queue(name, described["Attributes"]["QueueArn"], url)

    def topic(self, name: str) -> Topic:
        """Makes it, or finds it."""
        name = self.name(name)
        fifo = {"FifoTopic": "true"} if name.endswith(".fifo") else {}
        return Topic(name, self.sns.create_topic(Name=name, Attributes=fifo)["TopicArn"])

    def table(self, name: str, key: str) -> Table:
        """Makes it, with a string as its key, or finds it."""
        name, dynamodb = self.name(name), self.cloud.client("dynamodb")
        with suppress(dynamodb.exceptions.ResourceInUseException):
            dynamodb.create_table(**table_settings(name, key))
        return Table(name, dynamodb.describe_table(TableName=name)["Table"]["TableArn"])

    def bucket(self, name: str) -> Bucket:
        """Makes it, or finds it."""
        name, s3 = self.name(name), self.cloud.client("s3")
        with suppress(s3.exceptions.BucketAlreadyOwnedByYou):
            create_bucket(s3, name)
        return Bucket(name, f"arn:aws:s3:::{name}")

    def stream(self, name: str, shards: int | None) -> Stream:
        """Makes it, and waits until it is active. With no number of shards, it is on demand."""
        name, kinesis = self.name(name), self.cloud.client("kinesis")
        kinesis.create_stream(StreamName=name, **present(ShardCount=shards))
        while True:
            summary = kinesis.describe_stream_summary(StreamName=name)["StreamDescriptionSummary"]
            if summary["StreamStatus"] == "ACTIVE":
                return Stream(name, summary["StreamARN"])
            self.cloud.wait(5)

    def let_read(self, stream: Stream, function: Function) -> None:
        """What a mapping needs of its function's role."""
        self.allow(function.role_name, _READING, stream.arn, f"read-{self.plain(stream.name)}")

    def function(
        self,
        name: str,
        source: Source,
        timeout: int | None = None,
        environment: Mapping[str, str] | None = None,
        tags: Mapping[str, str] | None = None,
    ) -> Function:
        """Creates the function, or replaces its code and leaves its other settings alone."""
        name = self.name(name)
        uses_powertools = "aws_lambda_powertools" in source.imports
        archive = self._packed(name, source, OUTSIDE_TAG in (tags or {}))
        settings = present(
            FunctionName=name,
            Handler=f"{MODULE}.{source.entry}",
            Timeout=timeout,
            Environment=None if environment is None else {"Variables": dict(environment)},
            Layers=[_POWERTOOLS.format(self.cloud.region)] if uses_powertools else None,
        )
        try:
            self.lambda_.update_function_configuration(**settings)
        except self.lambda_.exceptions.ResourceNotFoundException:
            described = self.lambda_.create_function(
                **settings,
                Runtime=RUNTIME,
                Role=self._role(name),
                Code={"ZipFile": archive},
                Tags=dict(tags or {}),
            )
        else:
            described = self.lambda_.update_function_code(FunctionName=name, ZipFile=archive)
        return Function(name, described["FunctionArn"], described["Role"].rpartition("/")[2])

    def mapping(self, queue: Queue | Stream, function: Function, **settings: Any) -> str:
        """Makes an event source mapping with these parameters, and gives its UUID."""
        created = self.lambda_.create_event_source_mapping(
            EventSourceArn=queue.arn, FunctionName=function.name, **settings
        )
        return str(created["UUID"])

    def let_invoke(
        self, service: str, function: Function, sender: str | None = None, **source: str
    ) -> None:
        """`sender` names the statement, and `source` is its SourceArn and SourceAccount."""
        self.lambda_.add_permission(
            FunctionName=function.name,
            StatementId=f"from-{sender}" if sender else service,
            Action="lambda:InvokeFunction",
            Principal=f"{service}.amazonaws.com",
            **source,
        )

    def subscribe(self, topic: Topic, function: Function) -> str:
        """Lets the topic invoke the function, subscribes it, and gives the subscription's ARN."""
        self.let_invoke("sns", function, self.plain(topic.name), SourceArn=topic.arn)
        answer = self.sns.subscribe(TopicArn=topic.arn, Protocol="lambda", Endpoint=function.arn)
        return str(answer["SubscriptionArn"])

    def admit(self, topic: Topic, queue: Queue) -> None:
        """Let the topic send to the queue."""
        from_topic = {"ArnEquals": {"aws:SourceArn": topic.arn}}
        statement = admitting("sns", "sqs:SendMessage", Resource=queue.arn, Condition=from_topic)
        self.sqs.set_queue_attributes(QueueUrl=queue.url, Attributes={"Policy": policy(statement)})

    def feed(self, topic: Topic, queue: Queue, **attributes: str) -> str:
        """Let the topic in, and subscribe the queue to it."""
        self.admit(topic, queue)
        answer = self.sns.subscribe(
            TopicArn=topic.arn, Protocol="sqs", Endpoint=queue.arn, Attributes=attributes
        )
        return str(answer["SubscriptionArn"])

    def rest_api(self, name: str, path_part: str, function: Function) -> Api:
        """POST /path_part invokes the function, in the stage prod."""
        gateway, region = self.cloud.client("apigateway"), self.cloud.region
        name = self.name(name)
        created = gateway.create_rest_api(name=name, endpointConfiguration={"types": ["REGIONAL"]})
        api = {"restApiId": created["id"]}
        path = gateway.create_resource(
            **api, parentId=created["rootResourceId"], pathPart=path_part
        )
        method = api | {"resourceId": path["id"], "httpMethod": "POST"}
        gateway.put_method(**method, authorizationType="NONE")
        functions = f"arn:aws:apigateway:{region}:lambda:path/2015-03-31/functions"
        uri = f"{functions}/{function.arn}/invocations"
        gateway.put_integration(**method, type="AWS_PROXY", integrationHttpMethod="POST", uri=uri)
        gateway.create_deployment(**api, stageName="prod")
        arn = f"arn:aws:execute-api:{region}:{self.cloud.account}:{created['id']}"
        self.let_invoke("apigateway", function, name, SourceArn=f"{arn}/*/POST/{path_part}")
        return Api(name, arn, created["id"])

    def allow(
        self, role_name: str, actions: list[str], resource: str = "*", name: str = "extra"
    ) -> None:
        """Give the role an inline policy. It replaces any earlier one with the same `name`."""
        document = policy({"Effect": "Allow", "Action": actions, "Resource": resource})
        role_name = self.name(role_name)
        self.iam.put_role_policy(RoleName=role_name, PolicyName=name, PolicyDocument=document)

    def service_role(self, name: str, service: str) -> Role:
        """Makes one that the service may assume, or finds it."""
        trust = policy(admitting(service, "sts:AssumeRole"))
        name = self.name(name)
        try:
            found = self.iam.create_role(RoleName=name, AssumeRolePolicyDocument=trust)
        except self.iam.exceptions.EntityAlreadyExistsException:
            found = self.iam.get_role(RoleName=name)
        return Role(name, found["Role"]["Arn"])

    def _packed(self, name: str, source: Source, is_outside: bool) -> bytes:
        if is_outside:
            self.cloud.interference.spared.add(name)
        return source.zipped(self.helpers)

    def _role(self, function_name: str) -> str:
        """May log, poll queues and call other functions. It may not send or publish."""
        role = self.service_role(f"{function_name[:59]}-role", "lambda")
        basics = [*_LOGGING, *_POLLING, "lambda:InvokeFunction"]
        self.allow(role.name, basics, name="eventlab-basics")
        return role.arn
