"""What a blueprint holds. Settings keep AWS's names, as the describe calls gave them.

Saved progress contains blueprints, so a new field needs a default.
"""

import json
from dataclasses import dataclass, field
from typing import Any

from ..cloud.runtime.arns import DEFAULT_REGION, name_of, parse
from .apis import RestApi
from .buckets import Bucket
from .events import Archive, Bus, Rule, StateMachine
from .http_apis import HttpApi
from .streams import DeliveryStream, Stream
from .trails import Trail

Json = dict[str, Any]


@dataclass(frozen=True)
class Resource:
    arn: str

    @property
    def name(self) -> str:
        return name_of(self.arn)

    @property
    def account(self) -> str:
        return parse(self.arn).account

    @property
    def region(self) -> str:
        return parse(self.arn).region


@dataclass(frozen=True)
class Queue(Resource):
    attributes: dict[str, str]

    @property
    def fifo(self) -> bool:
        return "FifoQueue" in self.attributes

    @property
    def visibility(self) -> int:
        return int(self.attributes["VisibilityTimeout"])

    @property
    def retention(self) -> int:
        return int(self.attributes["MessageRetentionPeriod"])

    @property
    def dead_letter_queue(self) -> str | None:
        return _redrive_policy(self.attributes).get("deadLetterTargetArn")

    @property
    def max_receive_count(self) -> int | None:
        count = _redrive_policy(self.attributes).get("maxReceiveCount")
        return None if count is None else int(count)

    @property
    def key(self) -> str | None:
        """As it was given: an id, an alias, or the ARN of either. See `Blueprint.key_of`."""
        return self.attributes.get("KmsMasterKeyId")


@dataclass(frozen=True)
class Topic(Resource):
    attributes: dict[str, str]

    @property
    def fifo(self) -> bool:
        return "FifoTopic" in self.attributes

    @property
    def key(self) -> str | None:
        return self.attributes.get("KmsMasterKeyId")


@dataclass(frozen=True)
class Subscription:
    topic: str
    protocol: str
    endpoint: str
    arn: str | None
    """None until it is confirmed."""
    attributes: dict[str, str]
    """Empty until it is confirmed, since they are read by ARN."""
    owner: str | None = None
    """The account that subscribed, where that is not the topic's."""

    @property
    def pending(self) -> bool:
        return self.arn is None

    @property
    def raw(self) -> bool:
        return self.attributes.get("RawMessageDelivery") == "true"

    @property
    def filter_policy(self) -> Json:
        return dict(json.loads(self.attributes.get("FilterPolicy", "{}")))

    @property
    def filter_scope(self) -> str:
        return self.attributes.get("FilterPolicyScope", "MessageAttributes")

    @property
    def dead_letter_queue(self) -> str | None:
        return _redrive_policy(self.attributes).get("deadLetterTargetArn")


@dataclass(frozen=True)
class Version:
    settings: Json
    zip_base64: str


@dataclass(frozen=True)
class Function(Resource):
    latest: Version
    published: list[Version] = field(default_factory=list)
    aliases: dict[str, str] = field(default_factory=dict)
    permissions: list[Json] = field(default_factory=list)
    """The statements of its resource policies."""
    async_settings: dict[str, Json] = field(default_factory=dict)
    """By qualifier: $LATEST, a version or an alias."""
    reserved_concurrency: int | None = None
    recursive_loop: str = "Terminate"
    tags: dict[str, str] = field(default_factory=dict)

    @property
    def timeout(self) -> int:
        return int(self.latest.settings["Timeout"])

    @property
    def dead_letter_queue(self) -> str | None:
        return self.latest.settings.get("DeadLetterConfig", {}).get("TargetArn") or None

    def destinations(self, outcome: str = "OnFailure") -> list[str]:
        routes = (
            s.get("DestinationConfig", {}).get(outcome, {}) for s in self.async_settings.values()
        )
        return [route["Destination"] for route in routes if route.get("Destination")]


@dataclass(frozen=True)
class Mapping:
    uuid: str
    queue: str
    function: str
    enabled: bool
    settings: Json

    @property
    def batch_size(self) -> int:
        return int(self.settings["BatchSize"])

    @property
    def window(self) -> int:
        return int(self.settings["MaximumBatchingWindowInSeconds"])

    @property
    def reports_failures(self) -> bool:
        return "ReportBatchItemFailures" in self.settings.get("FunctionResponseTypes", [])

    @property
    def max_concurrency(self) -> int | None:
        return self.settings.get("ScalingConfig", {}).get("MaximumConcurrency") or None


@dataclass(frozen=True)
class Role(Resource):
    trust_policy: Json
    policies: list[Json]
    """Inline policies, and the documents of attached ones."""


@dataclass(frozen=True)
class Alarm(Resource):
    settings: Json


@dataclass(frozen=True)
class Table(Resource):
    settings: Json
    ttl_attribute: str | None = None

    @property
    def name(self) -> str:
        return str(self.settings["TableName"])


@dataclass(frozen=True)
class Key(Resource):
    """A customer managed KMS key."""

    policy: Json
    aliases: list[str] = field(default_factory=list)
    state: str = "Enabled"
    description: str = ""

    @property
    def id(self) -> str:
        return self.name.removeprefix("key/")


@dataclass(frozen=True)
class Blueprint:
    queues: list[Queue] = field(default_factory=list)
    topics: list[Topic] = field(default_factory=list)
    subscriptions: list[Subscription] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)
    mappings: list[Mapping] = field(default_factory=list)
    roles: list[Role] = field(default_factory=list)
    alarms: list[Alarm] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    buckets: list[str] = field(default_factory=list)
    keys: list[Key] = field(default_factory=list)
    bucket_owners: dict[str, str] = field(default_factory=dict)
    """For the buckets that are not in the default account."""
    apis: list[RestApi] = field(default_factory=list)
    buses: list[Bus] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    archives: list[Archive] = field(default_factory=list)
    state_machines: list[StateMachine] = field(default_factory=list)
    trails: list[Trail] = field(default_factory=list)
    http_apis: list[HttpApi] = field(default_factory=list)
    streams: list[Stream] = field(default_factory=list)
    delivery_streams: list[DeliveryStream] = field(default_factory=list)
    bucket_settings: list[Bucket] = field(default_factory=list)
    inventory: list[str] = field(default_factory=list)
    """The ARNs of all roles and log groups. Read only on request, and never restored."""

    def queue(self, name: str) -> Queue | None:
        """By name or ARN."""
        return next((queue for queue in self.queues if name in (queue.name, queue.arn)), None)

    def topic(self, name: str) -> Topic | None:
        return next((topic for topic in self.topics if name in (topic.name, topic.arn)), None)

    def function(self, name: str) -> Function | None:
        return next((f for f in self.functions if name in (f.name, f.arn)), None)

    def bucket(self, name: str) -> Bucket | None:
        """Progress that was saved with names alone has its buckets in the default Region."""
        plain = Bucket(name, DEFAULT_REGION) if name in self.buckets else None
        return next((bucket for bucket in self.bucket_settings if bucket.name == name), plain)

    def key_of(self, resource: Queue | Topic) -> Key | None:
        """None also where the key is one that AWS manages, or does not exist."""
        _, region, account, name = parse(resource.key or "")
        place = (account or resource.account, region or resource.region)
        local = (key for key in self.keys if (key.account, key.region) == place)
        return next((key for key in local if name in (key.id, key.name, *key.aliases)), None)

    def mappings_from(self, queue_name: str) -> list[Mapping]:
        return [mapping for mapping in self.mappings if name_of(mapping.queue) == queue_name]

    def subscriptions_to(self, topic_name: str) -> list[Subscription]:
        return [s for s in self.subscriptions if name_of(s.topic) == topic_name]


def _redrive_policy(attributes: dict[str, str]) -> Json:
    return dict(json.loads(attributes.get("RedrivePolicy", "{}")))
