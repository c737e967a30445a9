"""The topics, and how other services reach them."""

from collections.abc import Iterable

from ...core import Core
from ...iam.encryption import SENDING
from ...iam.policies import Facts, Principal
from ...runtime.arns import name_of
from ...runtime.interfaces import Parcel
from ...runtime.origin import Origin
from ...runtime.service import Call
from ...runtime.spec import Service
from .delivery import fan_out
from .errors import check_arn, check_region, not_found
from .notification import Notification
from .publish_api import PublishApi, check_for
from .subscription_api import SubscriptionApi
from .topic import Topic
from .topic_api import TopicApi


class Cloud(Core):
    """As this service sees it."""

    sns: "Sns"


class Sns(Service):
    _cloud: Cloud

    def __init__(self, cloud: Cloud) -> None:
        self.topics: dict[str, Topic] = {}
        super().__init__(cloud, TopicApi(cloud), SubscriptionApi(cloud), PublishApi(cloud))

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

    def resource_names(self) -> Iterable[str]:
        return map(name_of, self.topics)

    def exists(self, arn: str) -> bool:
        return arn in self.topics

    def policy_of(self, arn: str) -> str | None:
        return self.topics[arn].policy

    def admit(self, sender: Principal, arn: str) -> None:
        self.topic(sender, "Publish", arn)

    def deliver(self, sender: Principal, arn: str, parcel: Parcel, origin: Origin) -> None:
        topic = self.topic(sender, "Publish", arn)
        notification = Notification(parcel.body, parcel.subject, parcel.attributes)
        check_for(topic, notification)
        fan_out(self._cloud, topic, notification, origin)
