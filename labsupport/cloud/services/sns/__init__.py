"""Amazon SNS."""

from typing import TYPE_CHECKING

from ...iam.encryption import SENDING
from ...iam.policies import Facts, Principal
from ...runtime.origin import Origin
from ...runtime.service import Api, Call, Json
from .delivery import fan_out
from .errors import check_arn, check_region, not_found
from .notification import Notification
from .publish_api import PublishApi, check_for
from .subscription_api import SubscriptionApi
from .topic import Topic
from .topic_api import TopicApi

if TYPE_CHECKING:
    from ...cloud import Cloud


class Sns:
    def __init__(self, cloud: "Cloud") -> None:
        self.topics: dict[str, Topic] = {}
        self.apis: list[Api] = [TopicApi(cloud), SubscriptionApi(cloud), PublishApi(cloud)]
        self._cloud = cloud

    def named_in(self, call: Call, arn: str, facts: Facts = ()) -> Topic:
        check_region(call, arn)
        return self.topic(call.caller, call.operation.removesuffix("Batch"), arn, facts)

    def topic(self, caller: Principal, action: str, arn: str, facts: Facts = ()) -> Topic:
        """The topic, if the caller may take this action on it."""
        check_arn("TopicArn", arn)
        topic, access = self.topics.get(arn), self._cloud.access
        if topic is None:
            raise not_found("Topic")
        access.require(caller, f"SNS:{action}", arn, topic.policy, facts)
        if action == "Publish" and (key := topic.attributes.get("KmsMasterKeyId")):
            access.encryption.require(caller, SENDING, arn, key)
        return topic

    def deliver(
        self, sender: Principal, arn: str, notification: Notification, origin: Origin
    ) -> Json:
        topic = self.topic(sender, "Publish", arn)
        check_for(topic, notification)
        return fan_out(self._cloud, topic, notification, origin)
