"""Each kind of resource: how to list it, read its tags, and delete it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import jmespath
from botocore.exceptions import ClientError

from ..cloud.runtime.arns import Arn, name_of, parse
from ..cloud.runtime.service import Json
from .account import Account
from .creations import GLOBAL
from .errors import code_of

KEY_WAITING_DAYS = 7  # the least that ScheduleKeyDeletion allows

# What each service calls the token that it returns, and the one that it takes.
_PAGING = {
    "NextToken": "NextToken",
    "nextToken": "nextToken",
    "NextMarker": "Marker",
    "Marker": "Marker",
    "position": "position",
    "ContinuationToken": "ContinuationToken",
    "LastEvaluatedTableName": "ExclusiveStartTableName",
}


@dataclass(frozen=True)
class Service:
    """One service in one Region."""

    account: Account
    name: str
    region: str

    def __call__(self, operation: str, **params: Any) -> Json:
        region = self.account.region if self.region == GLOBAL else self.region
        return self.account.call(self.name, region, operation, **params)

    def all(self, operation: str, path: str, **params: Any) -> Iterator[Any]:
        while True:
            page = self(operation, **params)
            yield from jmespath.search(path, page) or []
            more = {sent: page[got] for got, sent in _PAGING.items() if page.get(got)}
            if not more:
                return
            params |= more

    def arn(self, resource: str) -> str:
        service = {"stepfunctions": "states"}.get(self.name, self.name)
        return str(Arn(service, self.region, self.account.id, resource))


Listing = Callable[[Service], Iterator[tuple[str, str]]]
"""What each one's delete call takes, and the name that says whose it is."""


@dataclass(frozen=True)
class Kind:
    name: str
    service: str
    listed: Listing
    delete: Callable[[Service, str], object]
    tags: Callable[[Service, str], Any] | None = None

    @property
    def is_global(self) -> bool:
        return self.service in ("iam", "s3")


def _names(operation: str, path: str, **params: Any) -> Listing:
    return lambda service: ((name, name) for name in service.all(operation, path, **params))


def _pairs(operation: str, path: str) -> Listing:
    return lambda service: ((key, name) for key, name in service.all(operation, path))


def queue_url(sqs: Service, name: str) -> str:
    return str(sqs("GetQueueUrl", QueueName=name)["QueueUrl"])


def _queues(sqs: Service) -> Iterator[tuple[str, str]]:
    for url in sqs.all("ListQueues", "QueueUrls", MaxResults=1_000):  # without it, no next page
        yield (name := url.rpartition("/")[2]), name


def _topics(sns: Service) -> Iterator[tuple[str, str]]:
    return ((name_of(arn), arn) for arn in sns.all("ListTopics", "Topics[].TopicArn"))


def _subscriptions(sns: Service) -> Iterator[tuple[str, str]]:
    """One that is not confirmed has no ARN, and goes with its topic."""
    for arn in sns.all("ListSubscriptions", "Subscriptions[].SubscriptionArn"):
        if arn.startswith("arn:"):
            yield arn, arn


def _delivery_streams(firehose: Service) -> Iterator[tuple[str, str]]:
    after: Json = {}
    while True:
        page = firehose("ListDeliveryStreams", Limit=1_000, **after)
        yield from ((name, name) for name in page["DeliveryStreamNames"])
        if not page["HasMoreDeliveryStreams"]:
            return
        after = {"ExclusiveStartDeliveryStreamName": page["DeliveryStreamNames"][-1]}


def _rules(events: Service) -> Iterator[tuple[str, str]]:
    for bus in events.all("ListEventBuses", "EventBuses[].Name"):
        unmanaged = "Rules[?!ManagedBy].Arn"  # an archive's own rule goes with the archive
        yield from ((arn, arn) for arn in events.all("ListRules", unmanaged, EventBusName=bus))


def _keys(kms: Service) -> Iterator[tuple[str, str]]:
    aliases = dict(kms.all("ListAliases", "Aliases[?TargetKeyId].[TargetKeyId, AliasName]"))
    for key in kms.all("ListKeys", "Keys[].KeyId"):
        if not aliases.get(key, "").startswith("alias/aws/"):
            yield key, key  # anyone may point an alias at a key, so only its tags say whose it is


def _delete_rule(events: Service, arn: str) -> None:
    *bus, name = parse(arn).resource.split("/")[1:]
    on_bus = {"EventBusName": bus[0] if bus else "default"}
    if ids := list(events.all("ListTargetsByRule", "Targets[].Id", Rule=name, **on_bus)):
        events("RemoveTargets", Rule=name, Ids=ids, **on_bus)
    events("DeleteRule", Name=name, **on_bus)


def _delete_table(dynamodb: Service, name: str) -> None:
    if dynamodb("DescribeTable", TableName=name)["Table"].get("DeletionProtectionEnabled"):
        dynamodb("UpdateTable", TableName=name, DeletionProtectionEnabled=False)
    dynamodb("DeleteTable", TableName=name)


def _delete_bucket(s3: Service, name: str) -> None:
    for upload in s3("ListMultipartUploads", Bucket=name).get("Uploads", []):
        s3("AbortMultipartUpload", Bucket=name, Key=upload["Key"], UploadId=upload["UploadId"])
    every_version = "[Versions, DeleteMarkers][].{Key: Key, VersionId: VersionId}"
    while objects := jmespath.search(every_version, s3("ListObjectVersions", Bucket=name)):
        if s3("DeleteObjects", Bucket=name, Delete={"Objects": objects}).get("Errors"):
            break  # and DeleteBucket says that it is not empty
    s3("DeleteBucket", Bucket=name)


def _bucket_tags(s3: Service, name: str) -> Any:
    try:
        return s3("GetBucketTagging", Bucket=name)["TagSet"]
    except ClientError as error:
        if code_of(error) != "NoSuchTagSet":
            raise
        return []


def _delete_role(iam: Service, name: str) -> None:
    attached = iam.all("ListAttachedRolePolicies", "AttachedPolicies[].PolicyArn", RoleName=name)
    for arn in list(attached):
        iam("DetachRolePolicy", RoleName=name, PolicyArn=arn)
    for policy in list(iam.all("ListRolePolicies", "PolicyNames", RoleName=name)):
        iam("DeleteRolePolicy", RoleName=name, PolicyName=policy)
    iam("DeleteRole", RoleName=name)


def _delete_policy(iam: Service, arn: str) -> None:
    old = "Versions[?!IsDefaultVersion].VersionId"
    for version in list(iam.all("ListPolicyVersions", old, PolicyArn=arn)):
        iam("DeletePolicyVersion", PolicyArn=arn, VersionId=version)
    iam("DeletePolicy", PolicyArn=arn)


def key_deletion_date(kms: Service, key: str) -> Any:
    with suppress(kms.account.client("kms", kms.region).exceptions.NotFoundException):
        return kms("DescribeKey", KeyId=key)["KeyMetadata"].get("DeletionDate")


def _resource_tags(resource: str) -> Callable[[Service, str], Any]:
    def read(service: Service, name: str) -> Any:
        arn = name if name.startswith("arn:") else service.arn(resource + name)
        shape = service.account.client(service.name, service.region).meta.service_model
        [parameter, *_] = shape.operation_model("ListTagsForResource").input_shape.members
        answer = service("ListTagsForResource", **{parameter: arn})
        return answer.get("Tags") or answer.get("tags")

    return read


# In the order of deletion: what causes work, what does it, what holds data, what grants access.
KINDS = (
    Kind(
        "mapping",
        "lambda",
        _pairs("ListEventSourceMappings", "EventSourceMappings[].[UUID, FunctionArn]"),
        lambda s, uuid: s("DeleteEventSourceMapping", UUID=uuid),
    ),
    Kind("rule", "events", _rules, _delete_rule, _resource_tags("")),
    Kind(
        "archive",
        "events",
        _names("ListArchives", "Archives[].ArchiveName"),
        lambda s, name: s("DeleteArchive", ArchiveName=name),
    ),
    Kind(
        "trail",
        "cloudtrail",
        _names("DescribeTrails", "trailList[].Name", includeShadowTrails=False),
        lambda s, name: s("DeleteTrail", Name=name),
    ),
    Kind(
        "alarm",
        "cloudwatch",
        _names("DescribeAlarms", "MetricAlarms[].AlarmName"),
        lambda s, name: s("DeleteAlarms", AlarmNames=[name]),
        _resource_tags("alarm:"),
    ),
    Kind(
        "subscription", "sns", _subscriptions, lambda s, arn: s("Unsubscribe", SubscriptionArn=arn)
    ),
    Kind(
        "HTTP API",
        "apigatewayv2",
        _pairs("GetApis", "Items[].[ApiId, Name]"),
        lambda s, api: s("DeleteApi", ApiId=api),
        lambda s, api: s("GetApi", ApiId=api).get("Tags"),
    ),
    Kind(
        "delivery stream",
        "firehose",
        _delivery_streams,
        lambda s, name: s("DeleteDeliveryStream", DeliveryStreamName=name),
        lambda s, name: s("ListTagsForDeliveryStream", DeliveryStreamName=name)["Tags"],
    ),
    Kind(
        "state machine",
        "stepfunctions",
        _names("ListStateMachines", "stateMachines[].name"),
        lambda s, name: s("DeleteStateMachine", stateMachineArn=s.arn(f"stateMachine:{name}")),
        _resource_tags("stateMachine:"),
    ),
    Kind(
        "function",
        "lambda",
        _names("ListFunctions", "Functions[].FunctionName"),
        lambda s, name: s("DeleteFunction", FunctionName=name),
        lambda s, name: s("ListTags", Resource=s.arn(f"function:{name}")).get("Tags"),
    ),
    Kind(
        "bus",
        "events",
        _names("ListEventBuses", "EventBuses[?Name != 'default'].Name"),
        lambda s, name: s("DeleteEventBus", Name=name),
        _resource_tags("event-bus/"),
    ),
    Kind(
        "topic",
        "sns",
        _topics,
        lambda s, n: s("DeleteTopic", TopicArn=s.arn(n)),
        _resource_tags(""),
    ),
    Kind(
        "queue",
        "sqs",
        _queues,
        lambda s, name: s("DeleteQueue", QueueUrl=queue_url(s, name)),
        lambda s, name: s("ListQueueTags", QueueUrl=queue_url(s, name)).get("Tags"),
    ),
    Kind(
        "stream",
        "kinesis",
        _names("ListStreams", "StreamNames"),
        lambda s, name: s("DeleteStream", StreamName=name),
        lambda s, name: s("ListTagsForStream", StreamName=name)["Tags"],
    ),
    Kind(
        "table",
        "dynamodb",
        _names("ListTables", "TableNames"),
        _delete_table,
        lambda s, name: list(
            s.all("ListTagsOfResource", "Tags", ResourceArn=s.arn(f"table/{name}"))
        ),
    ),
    Kind("bucket", "s3", _names("ListBuckets", "Buckets[].Name"), _delete_bucket, _bucket_tags),
    Kind(
        "alias",
        "kms",
        _names("ListAliases", "Aliases[].AliasName"),
        lambda s, name: s("DeleteAlias", AliasName=name),
    ),
    Kind(
        "key",
        "kms",
        _keys,
        lambda s, key: s("ScheduleKeyDeletion", KeyId=key, PendingWindowInDays=KEY_WAITING_DAYS),
        lambda s, key: list(s.all("ListResourceTags", "Tags", KeyId=key)),
    ),
    Kind(
        "role",
        "iam",
        _names("ListRoles", "Roles[].RoleName"),
        _delete_role,
        lambda s, name: s("ListRoleTags", RoleName=name)["Tags"],
    ),
    Kind(
        "policy",
        "iam",
        _names("ListPolicies", "Policies[].Arn", Scope="Local"),
        _delete_policy,
        lambda s, arn: s("ListPolicyTags", PolicyArn=arn)["Tags"],
    ),
    Kind(
        "log group",
        "logs",
        _names("DescribeLogGroups", "logGroups[].logGroupName"),
        lambda s, name: s("DeleteLogGroup", logGroupName=name),
        _resource_tags("log-group:"),
    ),
    # Last, since an account may delete only one in 30 seconds.
    Kind(
        "REST API",
        "apigateway",
        _pairs("GetRestApis", "items[].[id, name]"),
        lambda s, api: s.account.client(s.name, s.region).delete_rest_api(restApiId=api),
        lambda s, api: s("GetRestApi", restApiId=api).get("tags"),
    ),
)
BY_NAME = {kind.name: kind for kind in KINDS}
