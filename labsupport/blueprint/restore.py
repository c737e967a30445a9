"""Building a blueprint in a fresh local cloud, with its ARNs and its mistakes intact."""

import base64
import json
from typing import Any

from ..cloud import Cloud
from ..cloud.iam import accounts
from ..cloud.runtime.arns import parse
from ..cloud.runtime.service import present
from ..cloud.services.sns.confirmation import token_for
from .apis import restore_apis
from .buckets import restore_bucket
from .events import restore_events
from .http_apis import restore_http_apis
from .model import Blueprint, Function, Json, Key, Mapping, Role, Subscription, Table
from .streams import restore_streams
from .trails import restore_trail


def restore(blueprint: Blueprint, cloud: Cloud) -> None:
    cloud.ids.diverge()
    with cloud.restoring():
        for role in blueprint.roles:
            if role.arn != accounts.OTHER_ACCOUNT_ROLE:
                _role(_owner(cloud, role.arn), role)
        for key in blueprint.keys:
            _key(cloud, key)
        for bucket in filter(None, map(blueprint.bucket, blueprint.buckets)):
            owner = blueprint.bucket_owners.get(bucket.name, cloud.account)
            restore_bucket(accounts.client(cloud, "s3", owner, bucket.region), bucket)
        for table in blueprint.tables:
            _table(_owner(cloud, table.arn), table)
        restore_streams(blueprint.streams, blueprint.delivery_streams, cloud)
        for queue in blueprint.queues:
            _owner(cloud, queue.arn).create_queue(QueueName=queue.name, Attributes=queue.attributes)
        for topic in blueprint.topics:
            _owner(cloud, topic.arn).create_topic(Name=topic.name, Attributes=topic.attributes)
        for function in blueprint.functions:
            _function(_owner(cloud, function.arn), function)
        for mapping in blueprint.mappings:
            _mapping(cloud, mapping)
        for subscription in blueprint.subscriptions:
            if blueprint.topic(subscription.topic):  # its topic's account may not have been read
                _subscription(cloud, subscription)
        for alarm in blueprint.alarms:
            _owner(cloud, alarm.arn).put_metric_alarm(**alarm.settings)
        restore_events(blueprint, cloud)
        for trail in blueprint.trails:
            restore_trail(cloud, trail)
        restore_apis(blueprint.apis, cloud)
        restore_http_apis(blueprint.http_apis, cloud)


def _owner(cloud: Cloud, arn: str) -> Any:
    service, region, account, _ = parse(arn)
    return accounts.client(cloud, service, account, region or cloud.region)


def _key(cloud: Cloud, key: Key) -> None:
    kms = _owner(cloud, key.arn)
    cloud.ids.reuse(key.id)
    policy = json.dumps(key.policy)
    kms.create_key(Policy=policy, Description=key.description, BypassPolicyLockoutSafetyCheck=True)
    for alias in key.aliases:
        kms.create_alias(AliasName=alias, TargetKeyId=key.id)
    if key.state == "PendingDeletion":
        kms.schedule_key_deletion(KeyId=key.id)
    elif key.state != "Enabled":
        kms.disable_key(KeyId=key.id)


def _table(dynamodb: Any, table: Table) -> None:
    dynamodb.create_table(**table.settings, BillingMode="PAY_PER_REQUEST")
    if table.ttl_attribute:
        dynamodb.update_time_to_live(
            TableName=table.settings["TableName"],
            TimeToLiveSpecification={"Enabled": True, "AttributeName": table.ttl_attribute},
        )


def _role(iam: Any, role: Role) -> None:
    path = parse(role.arn).resource.removeprefix("role").removesuffix(role.name)
    trust = json.dumps(role.trust_policy)
    iam.create_role(RoleName=role.name, Path=path, AssumeRolePolicyDocument=trust)
    for number, policy in enumerate(role.policies):
        document = json.dumps(policy)
        iam.put_role_policy(
            RoleName=role.name, PolicyName=f"policy-{number}", PolicyDocument=document
        )


def _function(lambda_: Any, function: Function) -> None:
    named = {"FunctionName": function.arn}
    for index, version in enumerate([*function.published, function.latest]):
        archive = base64.b64decode(version.zip_base64)
        if index == 0:
            lambda_.create_function(
                **named, **version.settings, Code={"ZipFile": archive}, Tags=function.tags
            )
        else:
            lambda_.update_function_configuration(**named, **version.settings)
            lambda_.update_function_code(**named, ZipFile=archive)
        if index < len(function.published):
            lambda_.publish_version(**named)
    for alias, number in function.aliases.items():
        lambda_.create_alias(**named, Name=alias, FunctionVersion=number)
    for statement in function.permissions:
        lambda_.add_permission(**_permission(statement))
    for qualifier, settings in function.async_settings.items():
        lambda_.put_function_event_invoke_config(**named, Qualifier=qualifier, **settings)
    if (reserved := function.reserved_concurrency) is not None:
        lambda_.put_function_concurrency(**named, ReservedConcurrentExecutions=reserved)
    lambda_.put_function_recursion_config(**named, RecursiveLoop=function.recursive_loop)


def _permission(statement: Json) -> Json:
    principal, condition = statement["Principal"], statement.get("Condition", {})
    return present(
        FunctionName=statement["Resource"],
        StatementId=statement["Sid"],
        Action=statement["Action"],
        Principal=principal if isinstance(principal, str) else next(iter(principal.values())),
        SourceArn=condition.get("ArnLike", {}).get("AWS:SourceArn"),
        SourceAccount=condition.get("StringEquals", {}).get("AWS:SourceAccount"),
    )


def _mapping(cloud: Cloud, mapping: Mapping) -> None:
    cloud.ids.reuse(mapping.uuid)
    _owner(cloud, mapping.function).create_event_source_mapping(
        EventSourceArn=mapping.queue,
        FunctionName=mapping.function,
        Enabled=mapping.enabled,
        **mapping.settings,
    )


def _subscription(cloud: Cloud, subscription: Subscription) -> None:
    _, region, account, _ = parse(subscription.topic)
    sns = accounts.client(cloud, "sns", subscription.owner or account, region)
    topic = {"TopicArn": subscription.topic}
    if subscription.arn:
        cloud.ids.reuse(subscription.arn.rpartition(":")[2])
    answer = sns.subscribe(
        **topic,
        Protocol=subscription.protocol,
        Endpoint=subscription.endpoint,
        Attributes=subscription.attributes,
    )
    if subscription.arn and answer["SubscriptionArn"] != subscription.arn:
        sns.confirm_subscription(**topic, Token=token_for(subscription.arn))
