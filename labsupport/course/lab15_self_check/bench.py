"""The parts that the questions' scenarios are built from, all through boto3."""

import json
import textwrap
from collections.abc import Mapping
from typing import Any

from ...cloud import Cloud
from ...cloud.services.cloudtrail.service import API_CALL
from ...staging import (
    Bucket,
    Builder,
    Function,
    Queue,
    Role,
    Stream,
    Table,
    Topic,
    admitting,
    policy,
)
from ...staging.packing import Source

MINUTE, HOUR, DAY = 60, 3_600, 86_400
WORKER, LEDGER = "worker", "ledger"
RAISES = "raise ValueError('cannot be processed')"

_MODULE = """
import base64, json, time, urllib.parse
import boto3

def name(record):
    return json.loads(record["body"])["id"]

def data(record):
    return base64.b64decode(record["kinesis"]["data"]).decode()

def key(record):
    return record["dynamodb"]["Keys"]["id"]["S"]

def first_time(what, seen=set()):
    is_new = what not in seen
    seen.add(what)
    return is_new

def first_try(record):
    return record["attributes"]["ApproximateReceiveCount"] == "1"

def failing(ids):
    return {"batchItemFailures": [{"itemIdentifier": one} for one in ids]}

def apply(entry):
    sqs = boto3.client("sqs")
    sqs.send_message(QueueUrl=sqs.get_queue_url(QueueName="ledger")["QueueUrl"], MessageBody=entry)

def handler(event, context):
    records = event.get("Records", [event])
    record = records[0]
"""


def body(name: str, **fields: object) -> str:
    return json.dumps({"id": name, **fields})


def numbered(stem: str, how_many: int) -> list[str]:
    return [f"{stem}-{n}" for n in range(1, how_many + 1)]


def attributes(**values: str | int) -> dict[str, Any]:
    return {
        key: {"DataType": "String" if isinstance(v, str) else "Number", "StringValue": str(v)}
        for key, v in values.items()
    }


class Bench(Builder):
    def __init__(self, cloud: Cloud) -> None:
        super().__init__(cloud, {})
        self.wait, self.client = cloud.wait, cloud.client

    # Functions

    def worker(
        self, code: str = "pass", timeout: int = 10, name: str = WORKER, may: str | None = "*"
    ) -> Function:
        """`code` is the rest of the handler in `_MODULE`. What it applies goes to the ledger."""
        if "apply(" in code:
            self.queue(LEDGER)
        text = _MODULE + textwrap.indent(textwrap.dedent(code), "    ")
        function = self.function(name, Source(text, "handler"), timeout)
        if may:
            self.allow(function.role_name, [may])
        return function

    def consume(self, queue: Queue, code: str = "pass", name: str = WORKER, **mapping: Any) -> None:
        self.mapping(queue, self.worker(code, name=name), **{"BatchSize": 1} | mapping)

    def on_failure(self, function: Function, arn: str, **settings: Any) -> None:
        self.lambda_.put_function_event_invoke_config(
            FunctionName=function.name,
            DestinationConfig={"OnFailure": {"Destination": arn}},
            **settings,
        )

    def role(self, trusts: str, action: str, resource: str = "*") -> Role:
        role = self.service_role(f"for-{trusts}", trusts)
        self.allow(role.name, [action], resource)
        return role

    # Queues and topics

    def open_queue(self, name: str, service: str) -> Queue:
        queue = self.queue(name)
        self.guard(queue, admitting(service, "sqs:SendMessage"))
        return queue

    def guard(self, queue: Queue, statement: dict[str, Any]) -> None:
        document = policy(statement | {"Resource": queue.arn})
        self.sqs.set_queue_attributes(QueueUrl=queue.url, Attributes={"Policy": document})

    def send(self, queue: Queue, *names: str, **more: Any) -> None:
        """In a FIFO queue, A-1 is in the group A."""
        for name in names:
            usual = {"MessageBody": body(name)} | _ordering(queue, name)
            self.sqs.send_message(QueueUrl=queue.url, **usual | more)

    def publish(self, topic: Topic, *names: str, **more: Any) -> None:
        for name in names:
            usual = {"Message": body(name)} | _ordering(topic, name)
            self.sns.publish(TopicArn=topic.arn, **usual | more)

    def receive(self, queue: Queue, **more: Any) -> list[str]:
        """The receipt handles."""
        answer = self.sqs.receive_message(QueueUrl=queue.url, **more)
        return [message["ReceiptHandle"] for message in answer.get("Messages", [])]

    def alarm(self, queue: Queue, metric: str, above: int = 0) -> None:
        self.watch("AWS/SQS", metric, above, QueueName=queue.name)

    def watch(self, namespace: str, metric: str, above: int, **dimension: str) -> None:
        [(kind, name)] = dimension.items()
        self.client("cloudwatch").put_metric_alarm(
            AlarmName=f"{name}-alarm",
            Namespace=namespace,
            MetricName=metric,
            Dimensions=[{"Name": kind, "Value": name}],
            Statistic="Maximum",
            Period=MINUTE,
            EvaluationPeriods=1,
            Threshold=above,
            ComparisonOperator="GreaterThanThreshold",
        )

    # Buckets and rules

    def upload(self, bucket: Bucket, *keys: str) -> None:
        for key in keys:
            self.client("s3").put_object(Bucket=bucket.name, Key=key, Body=b"x")

    def notify(self, bucket: Bucket, **configuration: Any) -> None:
        self.client("s3").put_bucket_notification_configuration(
            Bucket=bucket.name, NotificationConfiguration=configuration
        )

    def trigger(self, bucket: Bucket, function: Function, **filters: str) -> None:
        self.let_invoke("s3", function)
        entry = {"LambdaFunctionArn": function.arn} | selecting(**filters)
        self.notify(bucket, LambdaFunctionConfigurations=[entry])

    def announce(self, bucket: Bucket) -> None:
        """Turn EventBridge on, and allow the minutes that this takes on AWS."""
        self.notify(bucket, EventBridgeConfiguration={})
        self.wait(10 * MINUTE)

    def rule(
        self,
        pattern: Mapping[str, Any],
        target: Mapping[str, Any],
        name: str = "rule",
        region: str | None = None,
        **settings: str,
    ) -> None:
        events = self.client("events", region or self.cloud.region)
        events.put_rule(Name=name, EventPattern=json.dumps(pattern), **settings)
        bus = settings.get("EventBusName", "default")
        events.put_targets(Rule=name, EventBusName=bus, Targets=[{"Id": "only", **target}])

    def put_events(self, *names: str) -> None:
        entries = [{"Source": "shop", "DetailType": "Order", "Detail": body(n)} for n in names]
        self.client("events").put_events(Entries=entries)

    def drop_table(self, name: str, region: str | None = None) -> None:
        dynamodb = self.client("dynamodb", region or self.cloud.region)
        dynamodb.create_table(
            TableName=name,
            KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
            AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}],
            BillingMode="PAY_PER_REQUEST",
        )
        dynamodb.delete_table(TableName=name)

    # Tables

    def streamed_table(self, name: str, view: str = "NEW_IMAGE") -> tuple[Table, str]:
        """With its stream's ARN."""
        table, wanted = self.table(name, "id"), {"StreamEnabled": True, "StreamViewType": view}
        answer = self.client("dynamodb").update_table(TableName=name, StreamSpecification=wanted)
        return table, answer["TableDescription"]["LatestStreamArn"]

    def write(self, table: Table, name: str, **fields: str | int) -> None:
        item = {
            field: {"S" if isinstance(value, str) else "N": str(value)}
            for field, value in ({"id": name} | fields).items()
        }
        self.client("dynamodb").put_item(TableName=table.name, Item=item)

    def erase(self, table: Table, name: str) -> None:
        self.client("dynamodb").delete_item(TableName=table.name, Key={"id": {"S": name}})

    # Streams and APIs

    def stream(self, name: str, shards: int | None = 1) -> Stream:
        """A scenario goes on a minute later."""
        started = self.cloud.clock.now
        stream = super().stream(name, shards)
        self.wait(started + MINUTE - self.cloud.clock.now)
        return stream

    def put(self, stream: Stream, *names: str, key: str = "", **fields: object) -> None:
        """With no `key`, A-1 has the partition key A."""
        for name in names:
            self.client("kinesis").put_record(
                StreamName=stream.name,
                Data=body(name, **fields),
                PartitionKey=key or name.partition("-")[0],
            )

    def read(self, stream_arn: str, code: str, name: str = WORKER, **mapping: Any) -> str:
        """Maps a worker to a stream of either kind. It gives the mapping's UUID."""
        created = self.lambda_.create_event_source_mapping(
            EventSourceArn=stream_arn,
            FunctionName=self.worker(code, name=name).name,
            **{"StartingPosition": "TRIM_HORIZON"} | mapping,
        )
        return str(created["UUID"])

    def api_to_stream(self, stream: Stream, role: Role, responses: Mapping[int, str | None]) -> str:
        """Each status has its selection pattern, or None for a method response alone."""
        gateway = self.client("apigateway")
        created = gateway.create_rest_api(name="pings")
        api = {"restApiId": created["id"]}
        method = api | {"resourceId": created["rootResourceId"], "httpMethod": "POST"}
        template = {
            "StreamName": stream.name,
            "PartitionKey": "one",
            "Data": "$util.base64Encode($input.body)",
        }
        gateway.put_method(**method, authorizationType="NONE")
        gateway.put_integration(
            **method,
            type="AWS",
            integrationHttpMethod="POST",
            uri=f"arn:aws:apigateway:{self.cloud.region}:kinesis:action/PutRecord",
            credentials=role.arn,
            requestTemplates={"application/json": json.dumps(template)},
        )
        for status, pattern in responses.items():
            gateway.put_method_response(**method, statusCode=str(status))
            if pattern is not None:
                gateway.put_integration_response(
                    **method, statusCode=str(status), selectionPattern=pattern
                )
        gateway.create_deployment(**api, stageName="prod")
        return str(created["id"])

    def post(self, api_id: str, path: str, text: str) -> None:
        import requests

        host = f"{api_id}.execute-api.{self.cloud.region}.amazonaws.com"
        requests.post(f"https://{host}/prod/{path}", data=text, timeout=60)


def selecting(event: str = "s3:ObjectCreated:*", **filters: str) -> dict[str, Any]:
    """The part of a bucket's rule that says what it is for."""
    rules = [{"Name": kind, "Value": value} for kind, value in filters.items()]
    return {"Events": [event]} | ({"Filter": {"Key": {"FilterRules": rules}}} if rules else {})


def call_to_dynamodb(operation: str) -> dict[str, Any]:
    detail = {"eventName": [operation]}
    return {"source": ["aws.dynamodb"], "detail-type": [API_CALL], "detail": detail}


def _ordering(place: Queue | Topic, name: str) -> dict[str, str]:
    ids = {"MessageGroupId": name.partition("-")[0], "MessageDeduplicationId": name}
    return ids if place.name.endswith(".fifo") else {}
