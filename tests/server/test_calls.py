"""A call over the wire is the call that boto3 makes in process."""

import gzip
import io
import json
from datetime import timedelta

import pytest
from botocore.exceptions import ClientError

import labsupport
from labsupport.blueprint.kinds.bucket import create_bucket
from labsupport.cloud import trace
from labsupport.server.server import Server
from labsupport.staging import Builder, policy
from labsupport.staging.packing import Source
from tests.server.clients import http, through

ECHO = Source.of("""
import json

def handler(event, context):
    return {"statusCode": 201, "body": json.dumps(event)}
""")


def tour(cloud, client):
    """Successes and refusals in each of AWS's protocols."""
    sqs, sns, s3, ec2 = map(client, ("sqs", "sns", "s3", "ec2"))
    lambda_, kinesis, cloudwatch = map(client, ("lambda", "kinesis", "cloudwatch"))
    builder = Builder(cloud, {})
    queue, function = builder.queue("orders"), builder.function("echo", ECHO)
    topic, bucket = builder.topic("news"), builder.bucket("photos")
    builder.feed(topic, queue)
    binary = {"raw": {"DataType": "Binary", "BinaryValue": b"\xff\x00"}}
    bridged = {"EventBridgeConfiguration": {}}
    span = {"StartTime": cloud.now - timedelta(hours=1), "EndTime": cloud.now + timedelta(hours=1)}
    metric = {"Namespace": "shop", "MetricName": "sales", "Period": 60, "Statistics": ["Sum"]}
    cloud.wait(-cloud.clock.now % 1)  # on the wire, EC2's times are whole seconds
    for method, params in [
        (
            ec2.run_instances,
            {"ImageId": "ami-0123456789abcdef0", "MinCount": 1, "MaxCount": 1, "ClientToken": "t"},
        ),
        (sns.publish, {"TopicArn": topic.arn, "Message": "é <&>", "MessageAttributes": binary}),
        (sns.publish, {"TopicArn": f"{topic.arn}-not", "Message": "x"}),
        (sqs.receive_message, {"QueueUrl": queue.url, "AttributeNames": ["All"]}),
        (sqs.get_queue_url, {"QueueName": "absent"}),
        (lambda_.invoke, {"FunctionName": function.arn, "Payload": b'{"a": 1}'}),
        (lambda_.invoke, {"FunctionName": "echo", "InvocationType": "Event"}),
        (lambda_.get_policy, {"FunctionName": "absent"}),
        (kinesis.create_stream, {"StreamName": "pings", "ShardCount": 1}),
        (kinesis.describe_stream_summary, {"StreamName": "pings"}),
        (kinesis.list_shards, {"StreamName": "absent"}),
        (
            cloudwatch.put_metric_data,
            {"Namespace": "shop", "MetricData": [{"MetricName": "sales", "Value": 2.5}]},
        ),
        (cloudwatch.get_metric_statistics, metric | span),
        (cloudwatch.set_alarm_state, {"AlarmName": "a", "StateValue": "OK", "StateReason": "r"}),
        (
            s3.put_bucket_notification_configuration,
            {"Bucket": bucket.name, "NotificationConfiguration": bridged},
        ),
        (s3.get_bucket_notification_configuration, {"Bucket": bucket.name}),
        (
            s3.put_object,
            {"Bucket": "photos", "Key": "a b+/é", "Body": gzip.compress(b"x", mtime=0)},
        ),
        (s3.head_object, {"Bucket": "photos", "Key": "a b+/é"}),
        (s3.get_object, {"Bucket": "photos", "Key": "a b+/é"}),
        (s3.get_object, {"Bucket": "photos", "Key": "absent"}),
        (ec2.stop_instances, {"InstanceIds": ["i-0123456789abcdef0"]}),
        (client("iam").get_role, {"RoleName": function.role_name}),
        (client("dynamodb").list_tables, {}),
    ]:
        try:
            answer = method(**params)
        except ClientError as error:
            said = error.response["Error"]
            yield type(error).__name__, said["Code"], said["Message"]
            continue
        status = answer.pop("ResponseMetadata")["HTTPStatusCode"]
        answer.pop("ChecksumCRC32", None)  # over https botocore sends it in a trailer
        yield status, {k: v.read() if hasattr(v, "read") else v for k, v in answer.items()}


def test_both_ways_in_give_the_same_answers_and_the_same_trace():
    with labsupport.simulate() as direct:
        expected = list(tour(direct, direct.client))
    with labsupport.simulate() as served, Server() as server:
        answers = list(tour(served, lambda service: through(server.url, service)))
    for answer, wanted in zip(answers, expected, strict=True):
        assert answer == wanted
    assert served.trace == direct.trace != []


def test_the_signature_gives_the_region_and_the_role(cloud, server):
    through(server.url, "sqs", region_name="eu-west-1").create_queue(QueueName="far")
    assert [*cloud.sqs.queues] == ["arn:aws:sqs:eu-west-1:111122223333:far"]

    trust = {"Effect": "Allow", "Principal": {"AWS": cloud.account}, "Action": "sts:AssumeRole"}
    role = through(server.url, "iam").create_role(
        RoleName="r", AssumeRolePolicyDocument=policy(trust)
    )
    assumed = through(server.url, "sts").assume_role(
        RoleArn=role["Role"]["Arn"], RoleSessionName="me"
    )
    key = assumed["Credentials"]["AccessKeyId"]
    powerless = through(server.url, "sqs", aws_access_key_id=key, aws_secret_access_key="x")
    with pytest.raises(ClientError, match="AccessDenied"):
        powerless.create_queue(QueueName="mine")


def test_queue_urls_lead_back_and_a_message_that_holds_one_is_untouched(cloud, server):
    sqs = through(server.url, "sqs")
    url = sqs.create_queue(QueueName="orders")["QueueUrl"]
    assert [url] == [f"{server.url}/111122223333/orders"] == sqs.list_queues()["QueueUrls"]
    on_aws = cloud.client("sqs").get_queue_url(QueueName="orders")["QueueUrl"]
    cloud.client("sqs").send_message(QueueUrl=url, MessageBody=on_aws)
    assert sqs.receive_message(QueueUrl=url)["Messages"][0]["Body"] == on_aws != url


def test_function_code_is_fetched_from_the_server(cloud, server):
    Builder(cloud, {}).function("echo", ECHO)
    location = through(server.url, "lambda").get_function(FunctionName="echo")["Code"]["Location"]
    assert location.startswith(f"{server.url}/")
    assert http("GET", location).content == ECHO.zipped({})
    assert http("GET", location + "x").status_code == 404


def test_a_rest_api_answers_at_the_url_in_its_export(cloud, server):
    builder = Builder(cloud, {})
    api = builder.rest_api("shop", "orders", builder.function("echo", ECHO))
    exported = through(server.url, "apigateway").get_export(
        restApiId=api.id, stageName="prod", exportType="oas30"
    )
    url = json.load(exported["body"])["servers"][0]["url"].replace("{basePath}", "prod")
    assert url == f"{server.url}/_api/{cloud.region}/{api.id}/prod"
    answer = http("POST", f"{url}/orders?n=1", data="hello")
    assert answer.status_code == 201
    assert (answer.json()["body"], answer.json()["queryStringParameters"]) == ("hello", {"n": "1"})
    assert "no API with the id" in http("GET", url.replace(api.id, "absent")).text


def test_an_http_apis_endpoint_leads_back_and_what_is_stored_does_not_change(cloud, server):
    apis = through(server.url, "apigatewayv2")
    url = apis.create_api(Name="shop", ProtocolType="HTTP")["ApiEndpoint"]
    assert url.startswith(f"{server.url}/")
    assert apis.get_apis()["Items"][0]["ApiEndpoint"] == url
    assert http("GET", url).json() == {"message": "Not Found"}
    assert cloud.client("apigatewayv2").get_apis()["Items"][0]["ApiEndpoint"].startswith("https:")


def test_an_upload_in_parts_and_a_presigned_url(cloud, server):
    s3, data = through(server.url, "s3"), bytes(range(256)) * 36_000
    create_bucket(s3, "videos")
    s3.upload_fileobj(io.BytesIO(data), "videos", "long.mp4")
    url = s3.generate_presigned_url("get_object", {"Bucket": "videos", "Key": "long.mp4"})
    assert url.startswith(f"{server.url}/")
    assert http("GET", url).content == data


@pytest.mark.parametrize(
    ("service", "operation", "says"),
    [("sns", "list_platform_applications", "sns List"), ("athena", "list_work_groups", "athena")],
)
def test_what_is_not_modelled_is_refused_by_name(cloud, server, service, operation, says):
    with pytest.raises(ClientError, match=f"NotModelled.*does not model {says}"):
        getattr(through(server.url, service), operation)()
    assert [type(event) for event in cloud.trace] == [trace.Refused]
