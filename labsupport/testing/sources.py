"""Each kind of event source, built in front of a function. Each gives the place to emit at."""

import json
from collections.abc import Callable
from typing import Any

from ..staging import Builder, Function
from ..staging.builder import table_settings
from ..staging.packing import Source

CATCHER = Source('def handler(event, context):\n    return {"statusCode": 200}\n', "handler")

Options = dict[str, Any]
"""Those of the emitting call, which some sources must be built to suit."""


def _queue(builder: Builder, function: Function, data: Any, options: Options) -> str:
    queue = builder.queue(function.name + (".fifo" if "MessageGroupId" in options else ""))
    builder.mapping(queue, function)
    return queue.arn


def _topic(builder: Builder, function: Function, data: Any, options: Options) -> str:
    topic = builder.topic(function.name)
    builder.subscribe(topic, function)
    return topic.arn


def _bucket(builder: Builder, function: Function, data: Any, options: Options) -> str:
    bucket = builder.bucket(function.name)
    builder.let_invoke("s3", function)
    rule = {"LambdaFunctionArn": function.arn, "Events": ["s3:ObjectCreated:*"]}
    builder.cloud.client("s3").put_bucket_notification_configuration(
        Bucket=bucket.name, NotificationConfiguration={"LambdaFunctionConfigurations": [rule]}
    )
    return bucket.arn


def _bus(builder: Builder, function: Function, data: Any, options: Options) -> str:
    events = builder.cloud.client("events")
    bus = events.create_event_bus(Name=function.name)["EventBusArn"]
    everything = json.dumps({"account": [builder.cloud.account]})
    events.put_rule(Name=function.name, EventBusName=bus, EventPattern=everything)
    builder.let_invoke("events", function)
    target = {"Id": "function", "Arn": function.arn}
    events.put_targets(Rule=function.name, EventBusName=bus, Targets=[target])
    return str(bus)


def _rule(builder: Builder, function: Function, data: Any, options: Options) -> str:
    events = builder.cloud.client("events")
    rule = events.put_rule(Name=function.name, ScheduleExpression="rate(3650 days)")["RuleArn"]
    builder.let_invoke("events", function)
    events.put_targets(Rule=function.name, Targets=[{"Id": "function", "Arn": function.arn}])
    return str(rule)


def _stream(builder: Builder, function: Function, data: Any, options: Options) -> str:
    stream = builder.stream(function.name, shards=1)
    builder.let_read(stream, function)
    builder.mapping(stream, function, StartingPosition="TRIM_HORIZON")
    return stream.arn


def _table(builder: Builder, function: Function, data: Any, options: Options) -> str:
    key, value = next(iter(data.items() if isinstance(data, dict) else ()), ("id", ""))
    settings = table_settings(function.name, key)
    kind = "S" if isinstance(value, str) else "B" if isinstance(value, bytes) else "N"
    settings["AttributeDefinitions"][0]["AttributeType"] = kind
    changes = {"StreamEnabled": True, "StreamViewType": "NEW_AND_OLD_IMAGES"}
    made = builder.cloud.client("dynamodb").create_table(**settings, StreamSpecification=changes)
    stream = made["TableDescription"]["LatestStreamArn"]
    builder.allow(function.role_name, ["dynamodb:*"])
    builder.lambda_.create_event_source_mapping(
        EventSourceArn=stream, FunctionName=function.name, StartingPosition="TRIM_HORIZON"
    )
    return str(stream)


def _rest_api(builder: Builder, function: Function, data: Any, options: Options) -> str:
    """Its resources are those of the path, so that `resource` is what a handler would route by."""
    gateway, region = builder.cloud.client("apigateway"), builder.cloud.region
    made = gateway.create_rest_api(name=function.name)
    api, resource = {"restApiId": made["id"]}, made["rootResourceId"]
    for part in filter(None, options.get("path", "").partition("?")[0].split("/")):
        resource = gateway.create_resource(**api, parentId=resource, pathPart=part)["id"]
    method = api | {"resourceId": resource, "httpMethod": "ANY"}
    gateway.put_method(**method, authorizationType="NONE")
    uri = f"arn:aws:apigateway:{region}:lambda:path/2015-03-31/functions/{function.arn}/invocations"
    gateway.put_integration(**method, type="AWS_PROXY", integrationHttpMethod="POST", uri=uri)
    gateway.create_deployment(**api, stageName="prod")
    builder.let_invoke("apigateway", function)
    return f"https://{made['id']}.execute-api.{region}.amazonaws.com/prod"


def _http_api(builder: Builder, function: Function, data: Any, options: Options) -> str:
    gateway = builder.cloud.client("apigatewayv2")
    made = gateway.create_api(Name=function.name, ProtocolType="HTTP", Target=function.arn)
    builder.let_invoke("apigateway", function)
    return str(made["ApiEndpoint"])


SOURCES: dict[str, Callable[[Builder, Function, Any, Options], str]] = {
    "sqs": _queue,
    "sns": _topic,
    "s3": _bucket,
    "eventbridge": _bus,
    "schedule": _rule,
    "kinesis": _stream,
    "dynamodb": _table,
    "api": _rest_api,
    "http-api": _http_api,
}
