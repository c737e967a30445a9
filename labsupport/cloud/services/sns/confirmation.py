"""Asking the owner of an address, or of a queue in another account, to confirm a subscription.

Source: Subscribe, and the SNS Developer Guide's "Sending Amazon SNS messages to an Amazon SQS
queue in a different account".
"""

import json
from contextlib import suppress
from typing import TYPE_CHECKING

from ...iam.access import aws_service
from ...runtime.clock import to_iso
from ...runtime.errors import AwsError
from ...runtime.interfaces import Parcel
from ...runtime.origin import Origin
from ...shared.inbox import Mail
from .notification import base_url, signature
from .topic import Subscription

if TYPE_CHECKING:
    from .service import Cloud

TOKEN_SECONDS = 2 * 86_400


def token_for(subscription_arn: str) -> str:
    return subscription_arn.rpartition(":")[2].encode().hex()


def ask_to_confirm(cloud: "Cloud", subscription: Subscription) -> None:
    token = subscription.token = token_for(subscription.arn)
    subscription.token_expires_at = cloud.clock.now + TOKEN_SECONDS
    topic, endpoint = subscription.topic_arn, subscription.endpoint
    if not cloud.validating:
        return  # a restored copy starts with no messages
    if subscription.protocol != "sqs":
        subject = "AWS Notification - Subscription Confirmation"
        text = f"You have chosen to subscribe to the topic: {topic}"
        cloud.inbox.append(Mail(cloud.now, endpoint, subject, text, token))
        return
    nowhere = f"{base_url(topic)}.invalid"  # the message invites a visit, which must not reach AWS
    request = {
        "Type": "SubscriptionConfirmation",
        "MessageId": cloud.ids.uuid(),
        "Token": token,
        "TopicArn": topic,
        "Message": f"You have chosen to subscribe to the topic {topic}.\n"
        "To confirm the subscription, visit the SubscribeURL included in this message.",
        "SubscribeURL": f"{nowhere}/?Action=ConfirmSubscription&TopicArn={topic}&Token={token}",
        "Timestamp": to_iso(cloud.clock.now),
    }
    parcel = Parcel(json.dumps(request | signature(topic), indent=2))
    with suppress(AwsError):  # a queue that does not admit the topic never sees the request
        cloud.deliver(aws_service("sns", topic), endpoint, parcel, Origin())
