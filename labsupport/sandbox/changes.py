"""Every call that may change something in a shared account, and where it names its targets."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import jmespath

from ..cloud.runtime.service import Json

_DEFAULT_BUS = re.compile(r"(arn:.*:event-bus/)?default")
_PARTIQL_WRITE = re.compile(r'\s*(?:INSERT\s+INTO|UPDATE|DELETE\s+FROM)\s+"([\w.-]+)"\s', re.I)
_PARTIQL_READ = re.compile(r"\s*(EXISTS\s*\(\s*)?SELECT\s", re.I)


@dataclass(frozen=True)
class Target:
    kinds: tuple[str, ...]
    """It must be the learner's own of one of these."""
    where: str | Callable[[Json], list[str]]
    """A JMESPath into the call's parameters."""
    optional: bool = False

    def named_in(self, params: Json) -> list[object]:
        found = self.where(params) if callable(self.where) else jmespath.search(self.where, params)
        return [] if found is None else list(found) if isinstance(found, list) else [found]


def _on(kinds: str, where: str | Callable[[Json], list[str]], optional: bool = False) -> Target:
    return Target(tuple(kinds.split("|")), where, optional)


def _each(service: str, operations: str, *targets: Target) -> dict[tuple[str, str], list[Target]]:
    return {(service, operation): list(targets) for operation in operations.split()}


def _tables_written(params: Json) -> list[str]:
    """A statement that is not understood stands for its table, and so is refused."""
    statements = jmespath.search("[[@], Statements, TransactStatements][].Statement", params)
    writes = (str(text) for text in statements if not _PARTIQL_READ.match(str(text)))
    return [found[1] if (found := _PARTIQL_WRITE.match(t)) else f"in {t}" for t in writes]


def _buses_or_sources(params: Json) -> list[str]:
    """The default bus is everyone's, so there an event's source says whose it is."""
    buses = ((entry, entry.get("EventBusName") or "default") for entry in params.get("Entries", ()))
    return [e.get("Source", bus) if _DEFAULT_BUS.fullmatch(bus) else bus for e, bus in buses]


_TAGGING = "TagResource UntagResource"

CHANGES = {
    **_each("sqs", "CreateQueue", _on("queue", "QueueName")),
    **_each(
        "sqs",
        """AddPermission RemovePermission SetQueueAttributes TagQueue UntagQueue DeleteQueue
        PurgeQueue SendMessage SendMessageBatch ReceiveMessage DeleteMessage DeleteMessageBatch
        ChangeMessageVisibility ChangeMessageVisibilityBatch""",
        _on("queue", "QueueUrl"),
    ),
    **_each(
        "sqs",
        "StartMessageMoveTask",
        _on("queue", "SourceArn"),
        _on("queue", "DestinationArn", optional=True),
    ),
    **_each("sqs", "CancelMessageMoveTask", _on("move task", "TaskHandle")),
    **_each("sns", "CreateTopic", _on("topic", "Name")),
    **_each(
        "sns",
        """AddPermission RemovePermission SetTopicAttributes DeleteTopic PublishBatch Subscribe
        ConfirmSubscription""",
        _on("topic", "TopicArn"),
    ),
    **_each("sns", "Publish", _on("topic", "[TopicArn, TargetArn][]")),
    **_each("sns", f"{_TAGGING} PutDataProtectionPolicy", _on("topic", "ResourceArn")),
    **_each("sns", "SetSubscriptionAttributes Unsubscribe", _on("topic", "SubscriptionArn")),
    **_each(
        "lambda",
        "CreateFunction UpdateFunctionConfiguration",
        _on("function", "FunctionName"),
        _on("log group", "LoggingConfig.LogGroup", optional=True),
    ),
    **_each(
        "lambda",
        """UpdateFunctionCode DeleteFunction AddPermission RemovePermission Invoke InvokeAsync
        InvokeWithResponseStream PublishVersion CreateAlias UpdateAlias DeleteAlias
        PutFunctionConcurrency DeleteFunctionConcurrency PutFunctionEventInvokeConfig
        UpdateFunctionEventInvokeConfig DeleteFunctionEventInvokeConfig PutFunctionRecursionConfig
        PutProvisionedConcurrencyConfig DeleteProvisionedConcurrencyConfig
        PutRuntimeManagementConfig""",
        _on("function", "FunctionName"),
    ),
    **_each("lambda", _TAGGING, _on("function|mapping", "Resource")),
    **_each(
        "lambda",
        "CreateEventSourceMapping",
        _on("function", "FunctionName"),
        _on("queue|stream|table", "EventSourceArn"),
    ),
    **_each(
        "lambda",
        "UpdateEventSourceMapping",
        _on("mapping", "UUID"),
        _on("function", "FunctionName", optional=True),
    ),
    **_each("lambda", "DeleteEventSourceMapping", _on("mapping", "UUID")),
    **_each(
        "dynamodb",
        """CreateTable UpdateTable DeleteTable UpdateTimeToLive UpdateContinuousBackups PutItem
        UpdateItem DeleteItem EnableKinesisStreamingDestination UpdateKinesisStreamingDestination
        DisableKinesisStreamingDestination""",
        _on("table", "TableName"),
    ),
    **_each(
        "dynamodb",
        f"{_TAGGING} PutResourcePolicy DeleteResourcePolicy",
        _on("table", "ResourceArn"),
    ),
    **_each("dynamodb", "BatchWriteItem", _on("table", "RequestItems && keys(RequestItems)")),
    **_each("dynamodb", "TransactWriteItems", _on("table", "TransactItems[].*[].TableName")),
    **_each(
        "dynamodb",
        "ExecuteStatement BatchExecuteStatement ExecuteTransaction",
        _on("table", _tables_written, optional=True),
    ),
    **_each(
        "s3",
        """CreateBucket DeleteBucket PutObject CopyObject DeleteObject DeleteObjects RestoreObject
        PutObjectTagging DeleteObjectTagging PutObjectAcl CreateMultipartUpload UploadPart
        UploadPartCopy CompleteMultipartUpload AbortMultipartUpload PutBucketAcl
        PutBucketNotification PutBucketNotificationConfiguration PutBucketVersioning
        PutBucketPolicy DeleteBucketPolicy PutBucketTagging DeleteBucketTagging PutBucketCors
        DeleteBucketCors PutBucketEncryption DeleteBucketEncryption PutBucketLifecycle
        PutBucketLifecycleConfiguration DeleteBucketLifecycle PutPublicAccessBlock
        DeletePublicAccessBlock PutBucketOwnershipControls DeleteBucketOwnershipControls""",
        _on("bucket", "Bucket"),
        _on("bucket", "RestoreRequest.OutputLocation.S3.BucketName", optional=True),
    ),
    **_each("kms", "CreateKey"),
    **_each(
        "kms",
        f"""{_TAGGING} PutKeyPolicy EnableKey DisableKey ScheduleKeyDeletion CancelKeyDeletion
        EnableKeyRotation DisableKeyRotation UpdateKeyDescription""",
        _on("key", "KeyId"),
    ),
    **_each("kms", "CreateAlias UpdateAlias", _on("alias", "AliasName"), _on("key", "TargetKeyId")),
    **_each("kms", "DeleteAlias", _on("alias", "AliasName")),
    **_each(
        "kinesis",
        """CreateStream DeleteStream PutRecord PutRecords SplitShard MergeShards UpdateShardCount
        UpdateStreamMode UpdateMaxRecordSize IncreaseStreamRetentionPeriod
        DecreaseStreamRetentionPeriod StartStreamEncryption StopStreamEncryption AddTagsToStream
        RemoveTagsFromStream EnableEnhancedMonitoring DisableEnhancedMonitoring""",
        _on("stream", "[StreamName, StreamARN, StreamId][]"),
    ),
    **_each(
        "kinesis",
        f"{_TAGGING} PutResourcePolicy DeleteResourcePolicy",
        _on("stream", "[ResourceARN, StreamId][]"),
    ),
    **_each(
        "firehose",
        """CreateDeliveryStream DeleteDeliveryStream UpdateDestination PutRecord PutRecordBatch
        TagDeliveryStream UntagDeliveryStream StartDeliveryStreamEncryption
        StopDeliveryStreamEncryption""",
        _on("delivery stream", "DeliveryStreamName"),
        _on("log group", "[*, *.*[]][].CloudWatchLoggingOptions.LogGroupName", optional=True),
    ),
    **_each("cloudwatch", "PutMetricAlarm SetAlarmState", _on("alarm", "AlarmName")),
    **_each(
        "cloudwatch",
        "DeleteAlarms EnableAlarmActions DisableAlarmActions",
        _on("alarm", "AlarmNames"),
    ),
    **_each("cloudwatch", _TAGGING, _on("alarm", "ResourceARN")),
    **_each("cloudwatch", "PutMetricData", _on("namespace", "Namespace")),
    **_each(
        "logs",
        """CreateLogGroup DeleteLogGroup DeleteLogStream PutLogEvents PutRetentionPolicy
        DeleteRetentionPolicy TagLogGroup UntagLogGroup PutMetricFilter DeleteMetricFilter
        PutSubscriptionFilter DeleteSubscriptionFilter""",
        _on("log group", "logGroupName"),
        _on("namespace", "metricTransformations[].metricNamespace", optional=True),
    ),
    **_each("logs", _TAGGING, _on("log group", "resourceArn")),
    **_each("events", "CreateEventBus UpdateEventBus DeleteEventBus", _on("bus", "Name")),
    **_each("events", "PutPermission RemovePermission", _on("bus", "EventBusName")),
    **_each(
        "events",
        "PutEvents",
        _on("bus|source", _buses_or_sources),
        _on("bus", "EndpointId", optional=True),
    ),
    **_each(
        "events",
        "PutRule DeleteRule EnableRule DisableRule",
        _on("rule", "Name"),
        _on("usable bus", "EventBusName", optional=True),
    ),
    **_each(
        "events",
        "PutTargets RemoveTargets",
        _on("rule", "Rule"),
        _on("usable bus", "EventBusName", optional=True),
    ),
    **_each("events", "CreateArchive UpdateArchive DeleteArchive", _on("archive", "ArchiveName")),
    **_each("events", "StartReplay CancelReplay", _on("archive", "ReplayName")),
    **_each("events", _TAGGING, _on("bus|rule", "ResourceARN")),
    **_each("stepfunctions", "CreateStateMachine", _on("state machine", "name")),
    **_each(
        "stepfunctions",
        """UpdateStateMachine DeleteStateMachine PublishStateMachineVersion StartExecution
        StartSyncExecution""",
        _on("state machine", "stateMachineArn"),
    ),
    **_each(
        "stepfunctions", "StopExecution RedriveExecution", _on("state machine", "executionArn")
    ),
    **_each("stepfunctions", _TAGGING, _on("state machine", "resourceArn")),
    **_each("apigateway", "CreateRestApi", _on("API name", "name")),
    **_each(
        "apigateway",
        """UpdateRestApi PutRestApi DeleteRestApi CreateResource UpdateResource DeleteResource
        PutMethod UpdateMethod DeleteMethod PutMethodResponse UpdateMethodResponse
        DeleteMethodResponse PutIntegration UpdateIntegration DeleteIntegration
        PutIntegrationResponse UpdateIntegrationResponse DeleteIntegrationResponse
        CreateDeployment UpdateDeployment DeleteDeployment CreateStage UpdateStage DeleteStage
        CreateModel UpdateModel DeleteModel PutGatewayResponse UpdateGatewayResponse
        DeleteGatewayResponse FlushStageCache TestInvokeMethod""",
        _on("REST API", "restApiId"),
    ),
    **_each("apigateway", _TAGGING, _on("REST API", "resourceArn")),
    **_each("apigatewayv2", "CreateApi", _on("API name", "Name")),
    **_each(
        "apigatewayv2",
        """UpdateApi DeleteApi CreateRoute UpdateRoute DeleteRoute CreateIntegration
        UpdateIntegration DeleteIntegration CreateDeployment UpdateDeployment DeleteDeployment
        CreateStage UpdateStage DeleteStage DeleteRouteSettings DeleteAccessLogSettings
        DeleteCorsConfiguration""",
        _on("HTTP API", "ApiId"),
    ),
    **_each("apigatewayv2", _TAGGING, _on("HTTP API", "ResourceArn")),
    **_each(
        "iam",
        """CreateRole UpdateRole UpdateRoleDescription DeleteRole TagRole UntagRole PutRolePolicy
        DeleteRolePolicy AttachRolePolicy DetachRolePolicy UpdateAssumeRolePolicy
        PutRolePermissionsBoundary DeleteRolePermissionsBoundary""",
        _on("role", "RoleName"),
    ),
    **_each("iam", "CreatePolicy", _on("policy", "PolicyName")),
    **_each(
        "iam",
        """DeletePolicy TagPolicy UntagPolicy CreatePolicyVersion DeletePolicyVersion
        SetDefaultPolicyVersion""",
        _on("policy", "PolicyArn"),
    ),
}
