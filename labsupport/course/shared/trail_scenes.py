"""Scenes about API calls. None of the calls that set them is recorded."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

from ...cloud.services.cloudtrail.service import API_CALL
from ...staging import Bucket, Builder, Given, Topic, admitting, policy
from ...staging.packing import Source

TOPIC, TRAIL, FUNCTION = "security-alerts", "audit", "stop-untagged"
ORDERS, DECOY = "orders", "card-numbers"
IMAGE = "ami-0123456789abcdef0"
ON_CALL = "oncall@example.com"

_PRINTS_ITS_EVENT = Source.of("""
def handler(event, context):
    print(event)
""")


@dataclass(frozen=True, repr=False)
class _Named:
    name: str
    arn: str

    def __repr__(self) -> str:
        return f"the {type(self).__name__.lower()} {self.name} (has .name and .arn)"


class Trail(_Named):
    pass


class Role(_Named):
    pass


def unrecorded(scene: Callable[[Builder], Given]) -> Callable[[Builder], Given]:
    @wraps(scene)
    def quietly(builder: Builder) -> Given:
        with builder.cloud.cloudtrail.unrecorded():
            return scene(builder)

    return quietly


def log_bucket(builder: Builder) -> Bucket:
    bucket = builder.bucket("audit-logs")
    logs = f"{bucket.arn}/AWSLogs/{builder.cloud.account}/*"
    ours = {"aws:SourceAccount": builder.cloud.account}
    handed_over = {"StringEquals": ours | {"s3:x-amz-acl": "bucket-owner-full-control"}}
    admits = policy(
        admitting("cloudtrail", "s3:GetBucketAcl", Resource=bucket.arn),
        admitting("cloudtrail", "s3:PutObject", Resource=logs, Condition=handed_over),
    )
    builder.cloud.client("s3").put_bucket_policy(Bucket=bucket.name, Policy=admits)
    return bucket


def logging_trail(builder: Builder, every_region: bool = False) -> Trail:
    cloudtrail = builder.cloud.client("cloudtrail")
    created = cloudtrail.create_trail(
        Name=TRAIL, S3BucketName=log_bucket(builder).name, IsMultiRegionTrail=every_region
    )
    cloudtrail.start_logging(Name=TRAIL)
    return Trail(TRAIL, created["TrailARN"])


def alert_topic(builder: Builder, admits_rules: bool = True) -> Topic:
    """With somebody on call subscribed, and their inbox empty."""
    topic = builder.topic(TOPIC)
    builder.sns.subscribe(TopicArn=topic.arn, Protocol="email", Endpoint=ON_CALL)
    builder.sns.confirm_subscription(TopicArn=topic.arn, Token=builder.cloud.inbox.pop().token)
    if admits_rules:
        admits = policy(admitting("events", "sns:Publish", Resource=topic.arn))
        builder.sns.set_topic_attributes(
            TopicArn=topic.arn, AttributeName="Policy", AttributeValue=admits
        )
    return topic


def alert_on(builder: Builder, topic: Topic, rule: str, service: str, call: str) -> None:
    pattern = {
        "source": [f"aws.{service}"],
        "detail-type": [API_CALL],
        "detail": {"eventName": [call]},
    }
    events = builder.cloud.client("events")
    events.put_rule(Name=rule, EventPattern=json.dumps(pattern))
    events.put_targets(Rule=rule, Targets=[{"Id": "on-call", "Arn": topic.arn}])


def _role(builder: Builder, name: str, trust: dict[str, Any], action: str, resource: str) -> Role:
    created = builder.iam.create_role(RoleName=name, AssumeRolePolicyDocument=policy(trust))
    builder.allow(name, [action], resource)
    return Role(name, created["Role"]["Arn"])


def _alerting(
    builder: Builder, rule: str, service: str, call: str, every_region: bool = False
) -> Given:
    topic = alert_topic(builder)
    alert_on(builder, topic, rule, service, call)
    return Given(topic=topic, trail=logging_trail(builder, every_region))


@unrecorded
def no_trail(builder: Builder) -> Given:
    return Given(
        topic=alert_topic(builder),
        bucket=log_bucket(builder),
        orders=builder.table(ORDERS, "id"),
        refunds=builder.table("refunds", "id"),
    )


@unrecorded
def bare(builder: Builder) -> Given:
    return Given(topic=alert_topic(builder, admits_rules=False), bucket=log_bucket(builder))


@unrecorded
def object_alert(builder: Builder) -> Given:
    given = _alerting(builder, "object-deleted", "s3", "DeleteObject")
    given.bucket = builder.bucket("statements")
    for month in ("january", "february"):
        builder.cloud.client("s3").put_object(
            Bucket=given.bucket.name, Key=f"{month}.pdf", Body=b"%PDF"
        )
    return given


@unrecorded
def launch_alert(builder: Builder) -> Given:
    given = _alerting(builder, "instance-launched", "ec2", "RunInstances")
    given.image_id = IMAGE
    return given


@unrecorded
def idle_function(builder: Builder) -> Given:
    function = builder.function(FUNCTION, _PRINTS_ITS_EVENT, timeout=30)
    builder.allow(function.role_name, ["ec2:Describe*", "ec2:StopInstances"])
    return Given(function=function, trail=logging_trail(builder), image_id=IMAGE)


@unrecorded
def user_alert(builder: Builder) -> Given:
    return _alerting(builder, "user-created", "iam", "CreateUser", every_region=True)


@unrecorded
def one_region(builder: Builder) -> Given:
    given = _alerting(builder, "table-deleted", "dynamodb", "DeleteTable")
    home = builder.cloud.client("events").describe_event_bus()["Arn"]
    trust = admitting("events", "sts:AssumeRole")
    given.forwarder = _role(builder, "forward-events", trust, "events:PutEvents", home)
    return given


@unrecorded
def listing_alert(builder: Builder) -> Given:
    return _alerting(builder, "tables-listed", "dynamodb", "ListTables")


@unrecorded
def decoy(builder: Builder) -> Given:
    return Given(
        topic=alert_topic(builder),
        trail=logging_trail(builder),
        decoy=builder.table(DECOY, "id"),
        orders=builder.table(ORDERS, "id"),
    )


@unrecorded
def deployer(builder: Builder) -> Given:
    given = _alerting(builder, "table-deleted", "dynamodb", "DeleteTable")
    trust = {
        "Effect": "Allow",
        "Principal": {"AWS": builder.cloud.account},
        "Action": "sts:AssumeRole",
    }
    given.table = builder.table(ORDERS, "id")
    given.deployer = _role(builder, "deployer", trust, "dynamodb:*", "*")
    return given
