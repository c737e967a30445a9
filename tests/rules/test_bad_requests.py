"""Requests that boto3 lets through, or does not check, and that AWS refuses."""

import json
import traceback

import boto3
import pytest
from botocore import xform_name
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from labsupport import NotModelledError
from tests.account import policy
from tests.events import log_bucket, table
from tests.messaging import assumable_role, client_as, refused, topic

ANYTHING = {"Effect": "Allow", "Action": "*", "Resource": "*"}
KEY = {"id": {"S": "a"}}


def unchecked(service):
    return boto3.client(service, config=Config(parameter_validation=False))


def test_no_operation_breaks_on_a_request_with_nothing_in_it(cloud):
    broken, refusals = [], 0
    for service, owner in cloud.services.items():
        client = unchecked(service)
        for name in client.meta.service_model.operation_names:
            if xform_name(name) in owner.operations(service) or service in ("dynamodb", "kms"):
                try:
                    getattr(client, xform_name(name))()
                except (ClientError, BotoCoreError, NotModelledError):
                    refusals += 1
                except Exception as error:  # botocore's own, unless it got as far as sending
                    places = [frame.name for frame in traceback.extract_tb(error.__traceback__)]
                    broken += [name] * ("_make_request" in places)
    assert broken == []
    assert refusals > 200


@pytest.mark.parametrize(
    ("call", "params", "code", "saying"),
    [
        ("sqs.create_queue", {}, "MissingParameter", "QueueName"),
        ("sqs.create_queue", {"QueueName": 7}, "SerializationException", "queueName"),
        ("sns.create_topic", {}, "ValidationError", "'name' failed"),
        ("events.put_events", {"Entries": []}, "ValidationException", "greater than or equal to 1"),
        (
            "events.put_targets",
            {"Rule": "r", "Targets": [{"Id": "a"}]},
            "ValidationException",
            "arn",
        ),
        ("kinesis.list_streams", {"Limit": "ten"}, "SerializationException", "limit"),
        ("lambda.list_functions", {"MaxItems": "ten"}, "ValidationException", "maxItems"),
        ("ec2.run_instances", {"MinCount": 1}, "MissingParameter", "MaxCount"),
        ("iam.get_role", {}, "ValidationError", "must not be null"),
    ],
)
def test_a_malformed_request_gets_the_services_error(cloud, call, params, code, saying):
    service, method = call.split(".")
    with refused(code, saying):
        getattr(unchecked(service), method)(**params)


def test_a_null_is_absent_and_a_number_that_travels_as_text_is_text(aws, cloud):
    queue = aws.queue("work")
    unchecked("sqs").send_message(QueueUrl=queue.url, MessageBody="x", DelaySeconds=None)
    unchecked("sns").publish(TopicArn=topic(aws, "news"), Message=7)
    assert [event.body for event in cloud.trace if hasattr(event, "body")] == ["x", "7"]


def test_a_request_that_breaks_moto_is_refused_by_name(aws):
    with pytest.raises(NotModelledError, match="dynamodb UpdateItem with these parameters"):
        aws.client("dynamodb").update_item(TableName=table(aws), Key=KEY)


class TestIam:
    @pytest.mark.parametrize("version", [{}, {"Version": "2008-10-17"}])
    def test_only_a_managed_policy_needs_the_current_version(self, aws, version):
        role, document = (
            assumable_role(aws, "worker"),
            json.dumps(version | {"Statement": ANYTHING}),
        )
        aws.iam.put_role_policy(RoleName="worker", PolicyName="all", PolicyDocument=document)
        assert client_as(aws, role, "sqs").create_queue(QueueName="allowed")["QueueUrl"]
        with refused("MalformedPolicyDocument"):
            aws.iam.create_policy(PolicyName="all", PolicyDocument=document)

    @pytest.mark.parametrize(
        "trust",
        [
            "lambda",
            policy({"Effect": "Allow", "Action": "sts:AssumeRole"}),
            policy(ANYTHING | {"Principal": {"Service": "lambda.amazonaws.com"}}),
        ],
    )
    def test_a_bad_trust_policy_is_refused(self, aws, trust):
        with refused("MalformedPolicyDocument"):
            aws.iam.create_role(RoleName="worker", AssumeRolePolicyDocument=trust)

    @pytest.mark.parametrize(
        ("method", "most"),
        [
            ("put_role_policy", 10_240),
            ("create_policy", 6_144),
            ("create_policy_version", 6_144),
            ("create_role", 2_048),
            ("update_assume_role_policy", 2_048),
        ],
    )
    def test_a_policys_size_is_counted_without_white_space(self, aws, method, most):
        trust = {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": "*"}}
        aws.iam.create_role(RoleName="worker", AssumeRolePolicyDocument=policy(trust))
        made = aws.iam.create_policy(PolicyName="old", PolicyDocument=policy(ANYTHING))
        statement, params = {
            "put_role_policy": (ANYTHING, {"RoleName": "worker", "PolicyName": "p"}),
            "create_policy": (ANYTHING, {"PolicyName": "new"}),
            "create_policy_version": (ANYTHING, {"PolicyArn": made["Policy"]["Arn"]}),
            "create_role": (trust, {"RoleName": "new"}),
            "update_assume_role_policy": (trust, {"RoleName": "worker"}),
        }[method]
        field = "AssumeRolePolicyDocument" if method == "create_role" else "PolicyDocument"

        def put(size):
            padding = size - len(policy(statement | {"Sid": ""}).replace(" ", ""))
            getattr(aws.iam, method)(
                **params, **{field: policy(statement | {"Sid": "x" * padding})}
            )

        with refused("LimitExceeded", str(most)):
            put(most + 1)
        put(most)

    def test_names_sizes_and_sessions(self, aws):
        role, named = assumable_role(aws, "worker"), {"RoleName": "worker", "PolicyName": "p"}
        with refused("EntityAlreadyExists"):
            aws.role("Worker")
        with refused("ValidationError", "regular expression"):
            aws.role("two words")
        with refused("MalformedPolicyDocument", "principal"):
            aws.iam.put_role_policy(**named, PolicyDocument=policy(ANYTHING | {"Principal": "*"}))
        with refused("LimitExceeded"):
            aws.iam.put_role_policy(**named, PolicyDocument=policy(*[ANYTHING] * 250))
        with refused("ValidationError", "MaxSessionDuration"):
            aws.client("sts").assume_role(RoleArn=role, RoleSessionName="me", DurationSeconds=3_601)


@pytest.mark.parametrize(
    ("method", "params"),
    [
        ("put_item", {"Item": KEY | {"n": {}}}),
        ("put_item", {"Item": KEY | {"n": {"L": [{"N": "1", "S": "1"}]}}}),
        ("put_item", {"Item": KEY | {"n": {"N": "1" * 39}}}),
        ("put_item", {"Item": KEY, "ConditionExpression": "id == id"}),
        ("put_item", {"Item": KEY, "ReturnValues": "ALL"}),
        ("scan", {"ExclusiveStartKey": {"sku": {"S": "a"}}}),
    ],
)
def test_what_dynamodb_refuses(aws, method, params):
    with refused("ValidationException"):
        getattr(aws.client("dynamodb"), method)(TableName=table(aws), **params)


def test_a_tables_name_and_a_batchs_size(aws):
    with refused("ValidationException", "TableName"):
        table(aws, "my orders")
    writes = [{"PutRequest": {"Item": {"id": {"S": str(number)}}}} for number in range(26)]
    name = table(aws)
    aws.client("dynamodb").batch_write_item(RequestItems={name: writes[:25]})
    with refused("ValidationException"):
        aws.client("dynamodb").batch_write_item(RequestItems={name: writes})


@pytest.mark.parametrize(
    ("method", "params", "code"),
    [
        ("create_bucket", {"Bucket": "My_Photos"}, "InvalidBucketName"),
        ("put_object", {"Key": "é" * 513}, "KeyTooLongError"),
        ("put_object", {"Key": "k", "Metadata": {"note": "x" * 2_048}}, "MetadataTooLarge"),
        ("put_object", {"Key": "k", "ACL": "secret"}, "InvalidArgument"),
        ("put_object", {"Key": "k", "ExpectedBucketOwner": "999999999999"}, "AccessDenied"),
        ("copy_object", {"Key": "k", "CopySource": "photo"}, "InvalidArgument"),
        ("delete_objects", {"Delete": {"Objects": [{"Key": "k"}] * 1_001}}, "MalformedXML"),
        ("list_objects_v2", {"MaxKeys": -1}, "InvalidArgument"),
    ],
)
def test_what_s3_refuses(aws, method, params, code):
    with refused(code):
        getattr(aws.client("s3"), method)(**{"Bucket": log_bucket(aws)} | params)


def test_reading_annotations_is_refused_by_name_as_writing_them_is(aws):
    with pytest.raises(NotModelledError, match="s3 ListObjectAnnotations"):
        aws.client("s3").list_object_annotations(Bucket=log_bucket(aws), Key="k")
