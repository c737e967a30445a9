"""The calls that create something: what it is called, how it is tagged, and what it costs."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..cloud.runtime.service import Json

GLOBAL = "global"
"""The ledger's Region for IAM, and for buckets, which are listed together."""

# AWS's pricing page for each service. The rates differ by Region, so none is given here.
BILLED_WHILE_IT_EXISTS = {
    "stream": "by the hour, for each shard or on-demand stream",
    "key": "by the hour, until its deletion is scheduled",
    "alarm": "by the hour, beyond the free ten",
    "mapping": "for its polls of the queue, even when that is empty",
    "archive": "for the events that it stores",
    "bucket": "for the objects that it stores",
    "table": "for the items that it stores",
}


@dataclass(frozen=True)
class Creation:
    kind: str
    name: str | None
    """The parameter that holds it."""
    tags: str | None = "Tags"
    pair: tuple[str, str] | None = ("Key", "Value")
    """How a tag is spelt, if they are a list and not a mapping."""
    id: str | None = None
    """Where the answer has what its delete call takes, if that is not its name."""

    def tagged(self, params: Json, tags: Mapping[str, str]) -> Json:
        if self.tags is None:
            return params
        if self.pair is None:
            return params | {self.tags: {**params.get(self.tags, {}), **tags}}
        key, value = self.pair
        theirs = [tag for tag in params.get(self.tags, []) if tag.get(key) not in tags]
        return params | {self.tags: [*theirs, *({key: k, value: v} for k, v in tags.items())]}


CREATIONS = {
    ("sqs", "CreateQueue"): Creation("queue", "QueueName", "tags", None),
    ("sns", "CreateTopic"): Creation("topic", "Name"),
    ("sns", "Subscribe"): Creation("subscription", None, None, id="SubscriptionArn"),
    ("lambda", "CreateFunction"): Creation("function", "FunctionName", pair=None),
    ("lambda", "CreateEventSourceMapping"): Creation("mapping", None, None, id="UUID"),
    ("iam", "CreateRole"): Creation("role", "RoleName"),
    ("iam", "CreatePolicy"): Creation("policy", "PolicyName", id="Policy.Arn"),
    ("dynamodb", "CreateTable"): Creation("table", "TableName"),
    ("s3", "CreateBucket"): Creation("bucket", "Bucket", None),
    ("kms", "CreateKey"): Creation(
        "key", None, pair=("TagKey", "TagValue"), id="KeyMetadata.KeyId"
    ),
    ("kms", "CreateAlias"): Creation("alias", "AliasName", None),
    ("kinesis", "CreateStream"): Creation("stream", "StreamName", pair=None),
    ("firehose", "CreateDeliveryStream"): Creation("delivery stream", "DeliveryStreamName"),
    ("apigateway", "CreateRestApi"): Creation("REST API", "name", "tags", None, id="id"),
    ("apigatewayv2", "CreateApi"): Creation("HTTP API", "Name", pair=None, id="ApiId"),
    ("cloudwatch", "PutMetricAlarm"): Creation("alarm", "AlarmName"),
    ("logs", "CreateLogGroup"): Creation("log group", "logGroupName", "tags", None),
    ("events", "CreateEventBus"): Creation("bus", "Name"),
    ("events", "PutRule"): Creation("rule", "Name", id="RuleArn"),
    ("events", "CreateArchive"): Creation("archive", "ArchiveName", None),
    ("stepfunctions", "CreateStateMachine"): Creation(
        "state machine", "name", "tags", ("key", "value")
    ),
}
