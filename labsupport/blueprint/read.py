"""Reading a blueprint with public describe calls alone, so that any account can be read."""

import base64
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from botocore.exceptions import ClientError

from ..cloud import Cloud
from ..cloud.iam import accounts
from ..cloud.runtime.arns import name_of, parse
from .apis import read_apis
from .buckets import read_buckets
from .events import read_events, roles_for_events
from .http_apis import read_http_apis
from .inventory import read_inventory
from .model import (
    Alarm,
    Blueprint,
    Function,
    Json,
    Key,
    Mapping,
    Queue,
    Role,
    Subscription,
    Table,
    Topic,
    Version,
)
from .paging import pages
from .streams import read_delivery_streams, read_streams
from .trails import read_trails

ClientFor = Callable[[str, str], Any]
Download = Callable[[str], bytes]

_QUEUE_FACTS = ("QueueArn", "Approximate", "CreatedTimestamp", "LastModifiedTimestamp")
_TOPIC = (
    "Policy",
    "DisplayName",
    "FifoTopic",
    "ContentBasedDeduplication",
    "FifoThroughputScope",
    "KmsMasterKeyId",
    "MaximumMessageSize",
)
_SUBSCRIPTION = ("RawMessageDelivery", "RedrivePolicy", "FilterPolicy", "FilterPolicyScope")
_FUNCTION = (
    "Role",
    "Runtime",
    "Handler",
    "Description",
    "Timeout",
    "MemorySize",
    "Environment",
    "DeadLetterConfig",
)
_ASYNC = ("MaximumRetryAttempts", "MaximumEventAgeInSeconds", "DestinationConfig")
_MAPPING = ("BatchSize", "MaximumBatchingWindowInSeconds", "FunctionResponseTypes", "ScalingConfig")
_INDEX = ("IndexName", "KeySchema", "Projection")


def read_local(cloud: Cloud, inventory: bool = False) -> Blueprint:
    """Every account and Region that was used, the default ones first."""
    regions = [cloud.region, *sorted(cloud.gateway.regions - {cloud.region})]

    def client_in(account: str, service: str, region: str) -> Any:
        return accounts.client(cloud, service, account, region)

    with cloud.restoring():  # or a policy that shuts out the administrator would hide its resource
        blueprint = read(cloud.client, regions, cloud.download)
        if inventory:
            blueprint.inventory.extend(read_inventory(cloud.client, regions))
        for account in sorted(cloud.access.accounts - {cloud.account}):
            other = read(partial(client_in, account), regions, cloud.download, apis=False)
            other.bucket_owners.update(dict.fromkeys(other.buckets, account))
            for name, found in vars(other).items():
                ours = getattr(blueprint, name)
                (ours.update if isinstance(ours, dict) else ours.extend)(found)
    return blueprint


def read(
    client_for: ClientFor, regions: list[str], download: Download, apis: bool = True
) -> Blueprint:
    """`client_for(service, region)` makes a boto3 client; `download` fetches a function's zip."""
    blueprint = Blueprint()
    for region in regions:
        sns, lambda_ = client_for("sns", region), client_for("lambda", region)
        blueprint.queues.extend(_queues(client_for("sqs", region)))
        blueprint.topics.extend(_topics(sns))
        blueprint.subscriptions.extend(_subscriptions(sns))
        blueprint.functions.extend(_functions(lambda_, download))
        blueprint.mappings.extend(_mappings(lambda_))
        blueprint.alarms.extend(_alarms(client_for("cloudwatch", region)))
        blueprint.tables.extend(_tables(client_for("dynamodb", region)))
        blueprint.streams.extend(read_streams(client_for("kinesis", region)))
        blueprint.delivery_streams.extend(read_delivery_streams(client_for("firehose", region)))
        blueprint.keys.extend(_keys(client_for("kms", region)))
        read_events(blueprint, client_for, region)
        blueprint.trails.extend(read_trails(client_for, region))
    versions = [v for f in blueprint.functions for v in (f.latest, *f.published)]
    if apis:  # the local cloud lets no role manage one, so its second account has none
        blueprint.apis.extend(read_apis(client_for, regions))
        blueprint.http_apis.extend(read_http_apis(client_for, regions))
    used = {version.settings["Role"] for version in versions} | roles_for_events(blueprint)
    used.update(*(stream.roles for stream in blueprint.delivery_streams))
    used.update(*(api.roles for api in blueprint.http_apis))
    roles = sorted(used.union(*(api.roles for api in blueprint.apis)))
    blueprint.roles.extend(_roles(client_for("iam", regions[0]), roles))
    blueprint.bucket_settings.extend(read_buckets(client_for("s3", regions[0])))
    blueprint.buckets.extend(bucket.name for bucket in blueprint.bucket_settings)
    return blueprint


def _pick(described: Json, names: Iterable[str]) -> Json:
    return {name: described[name] for name in names if name in described}


def _queues(sqs: Any) -> Iterator[Queue]:
    for url in pages(sqs.list_queues, "QueueUrls", MaxResults=1_000):  # or SQS gives no token
        found = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]
        settings = {
            name: value for name, value in found.items() if not name.startswith(_QUEUE_FACTS)
        }
        yield Queue(found["QueueArn"], settings)


def _topics(sns: Any) -> Iterator[Topic]:
    for topic in pages(sns.list_topics, "Topics"):
        yield Topic(
            topic["TopicArn"], _pick(sns.get_topic_attributes(**topic)["Attributes"], _TOPIC)
        )


def _subscriptions(sns: Any) -> Iterator[Subscription]:
    for found in pages(sns.list_subscriptions, "Subscriptions"):
        arn = found["SubscriptionArn"] if found["SubscriptionArn"].startswith("arn:") else None
        attributes = (
            sns.get_subscription_attributes(SubscriptionArn=arn)["Attributes"] if arn else {}
        )
        settings = _pick(attributes, _SUBSCRIPTION)
        topic, owner = found["TopicArn"], found["Owner"]
        foreign = None if owner == parse(topic).account else owner
        yield Subscription(topic, found["Protocol"], found["Endpoint"], arn, settings, foreign)


def _functions(lambda_: Any, download: Download) -> Iterator[Function]:
    for summary in pages(lambda_.list_functions, "Functions"):
        named = {"FunctionName": summary["FunctionArn"]}
        described = lambda_.get_function(**named)
        versions = pages(lambda_.list_versions_by_function, "Versions", **named)
        numbers = sorted((v["Version"] for v in versions if v["Version"].isdecimal()), key=int)
        aliases = {
            a["Name"]: a["FunctionVersion"] for a in pages(lambda_.list_aliases, "Aliases", **named)
        }
        configs = pages(
            lambda_.list_function_event_invoke_configs, "FunctionEventInvokeConfigs", **named
        )
        arn = summary["FunctionArn"]
        yield Function(
            arn,
            latest=_version(described, download),
            published=[
                _version(lambda_.get_function(**named, Qualifier=n), download) for n in numbers
            ],
            aliases=aliases,
            permissions=_permissions(lambda_, [arn, *(f"{arn}:{q}" for q in (*numbers, *aliases))]),
            async_settings={c["FunctionArn"].rpartition(":")[2]: _pick(c, _ASYNC) for c in configs},
            reserved_concurrency=described.get("Concurrency", {}).get(
                "ReservedConcurrentExecutions"
            ),
            recursive_loop=lambda_.get_function_recursion_config(**named)["RecursiveLoop"],
            tags=described.get("Tags", {}),
        )


def _version(described: Json, download: Download) -> Version:
    configuration = described["Configuration"]
    layers = [layer["Arn"] for layer in configuration.get("Layers", [])]
    archive = download(described["Code"]["Location"])
    unset: Json = {"Environment": {}, "DeadLetterConfig": {}}
    settings = unset | _pick(configuration, _FUNCTION) | {"Layers": layers}
    return Version(settings, base64.b64encode(archive).decode())


def _permissions(lambda_: Any, arns: list[str]) -> list[Json]:
    statements = []
    for arn in arns:
        with suppress(lambda_.exceptions.ResourceNotFoundException):
            statements += json.loads(lambda_.get_policy(FunctionName=arn)["Policy"])["Statement"]
    return statements


def _mappings(lambda_: Any) -> Iterator[Mapping]:
    for m in pages(lambda_.list_event_source_mappings, "EventSourceMappings"):
        enabled = m["State"] not in ("Disabled", "Disabling", "Deleting")
        yield Mapping(m["UUID"], m["EventSourceArn"], m["FunctionArn"], enabled, _pick(m, _MAPPING))


def _alarms(cloudwatch: Any) -> Iterator[Alarm]:
    settable = cloudwatch.meta.service_model.operation_model("PutMetricAlarm").input_shape.members
    for alarm in pages(cloudwatch.describe_alarms, "MetricAlarms"):
        yield Alarm(alarm["AlarmArn"], _pick(alarm, settable))


def _tables(dynamodb: Any) -> Iterator[Table]:
    for name in pages(dynamodb.list_tables, "TableNames"):
        table = dynamodb.describe_table(TableName=name)["Table"]
        settings = _pick(table, ("TableName", "KeySchema", "AttributeDefinitions"))
        for kind in ("GlobalSecondaryIndexes", "LocalSecondaryIndexes"):
            if table.get(kind):
                settings[kind] = [_pick(index, _INDEX) for index in table[kind]]
        if table.get("DeletionProtectionEnabled"):
            settings["DeletionProtectionEnabled"] = True
        ttl = dynamodb.describe_time_to_live(TableName=name)["TimeToLiveDescription"]
        expiring = ttl["TimeToLiveStatus"] in ("ENABLED", "ENABLING")
        yield Table(table["TableArn"], settings, ttl["AttributeName"] if expiring else None)


def _keys(kms: Any) -> Iterator[Key]:
    for listed in pages(kms.list_keys, "Keys"):
        named = {"KeyId": listed["KeyId"]}
        try:
            key = kms.describe_key(**named)["KeyMetadata"]
            if key["KeyManager"] == "AWS" or key["KeySpec"] != "SYMMETRIC_DEFAULT":
                continue
            policy = json.loads(kms.get_key_policy(**named, PolicyName="default")["Policy"])
        except ClientError as error:
            if error.response["Error"]["Code"] == "AccessDeniedException":
                continue  # in a shared account, someone else's key
            raise
        aliases = sorted(a["AliasName"] for a in pages(kms.list_aliases, "Aliases", **named))
        yield Key(key["Arn"], policy, aliases, key["KeyState"], key["Description"])


def _roles(iam: Any, arns: list[str]) -> Iterator[Role]:
    for arn in arns:
        named = {"RoleName": name_of(arn)}
        try:
            trust = iam.get_role(**named)["Role"]["AssumeRolePolicyDocument"]
        except iam.exceptions.NoSuchEntityException:
            continue
        policies = [
            iam.get_role_policy(**named, PolicyName=name)["PolicyDocument"]
            for name in pages(iam.list_role_policies, "PolicyNames", **named)
        ]
        for attached in pages(iam.list_attached_role_policies, "AttachedPolicies", **named):
            policy = {"PolicyArn": attached["PolicyArn"]}
            default = iam.get_policy(**policy)["Policy"]["DefaultVersionId"]
            policies.append(
                iam.get_policy_version(**policy, VersionId=default)["PolicyVersion"]["Document"]
            )
        yield Role(arn, trust, policies)
