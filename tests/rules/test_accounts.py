"""Across Regions, and across accounts."""

import json
from urllib.parse import urlsplit

import pytest

from labsupport.cloud import NotModelledError
from labsupport.cloud.iam import accounts
from tests.account import policy
from tests.messaging import (
    DAY,
    HOME,
    PARTNER,
    admit,
    allow,
    assumable_role,
    bodies,
    change_subscription,
    change_topic,
    client_as,
    configure,
    depths,
    in_region,
    kms_key,
    partner_of,
    refused,
    subscribe,
    topic,
)


@pytest.fixture
def partner(aws):
    return partner_of(aws)


@pytest.fixture
def orders(aws):
    return topic(aws, "orders")


def let_partner_subscribe(aws, arn, **more):
    change_topic(aws, arn, "Policy", policy(allow(PARTNER, "sns:Subscribe", arn, **more)))


def listed(aws, arn):
    return aws.sns.list_subscriptions_by_topic(TopicArn=arn)["Subscriptions"]


def test_a_queue_in_another_region_is_subscribed_from_the_topics_region(aws, orders):
    europe = in_region(aws, "eu-west-1")
    queue = admit(europe, europe.queue("copy"), orders)
    with refused("InvalidParameter", "TopicArn"):
        subscribe(europe, orders, queue)
    with refused("InvalidParameter", "same account and region"):
        subscribe(aws, orders, queue, dlq=europe.queue("dlq"))
    subscribe(aws, orders, queue, raw=True)
    aws.sns.publish(TopicArn=orders, Message="x")
    assert bodies(europe.drain(queue)) == ["x"]


def test_an_opt_in_region_is_refused_by_name(aws, orders):
    with pytest.raises(NotModelledError, match="opt-in Region"):
        subscribe(aws, orders, in_region(aws, "ap-southeast-3").queue("copy"))


def test_the_access_role_leads_to_an_account_with_resources_of_its_own(cloud, aws, partner):
    assert partner.client("sts").get_caller_identity()["Account"] == PARTNER
    ours, theirs = aws.queue("work"), partner.queue("work")
    assert aws.sqs.list_queues()["QueueUrls"] == [ours.url]
    assert accounts.client(cloud, "sqs", PARTNER).list_queues()["QueueUrls"] == [theirs.url]
    roles = partner.iam.list_roles()["Roles"]
    assert [role["Arn"] for role in roles] == [accounts.OTHER_ACCOUNT_ROLE]
    with pytest.raises(NotModelledError, match="the account 999999999999"):
        accounts.client(cloud, "sqs", "999999999999")


def test_a_role_needs_its_own_permission_to_assume_the_access_role(aws):
    asking = {"RoleArn": accounts.OTHER_ACCOUNT_ROLE, "RoleSessionName": "test"}
    with refused("AccessDenied"):
        client_as(aws, assumable_role(aws, "plain"), "sts").assume_role(**asking)
    sts = client_as(aws, assumable_role(aws, "able", allow(None, "sts:AssumeRole")), "sts")
    assert PARTNER in sts.assume_role(**asking)["AssumedRoleUser"]["Arn"]


def test_sending_to_another_account_needs_the_queue_policy_and_the_senders_own(aws, partner):
    queue = partner.queue("work")
    with refused("AccessDenied", "no resource-based policy"):
        aws.send(queue, "refused")
    plain = assumable_role(aws, "plain")
    configure(partner, queue, Policy=policy(allow(plain, "sqs:SendMessage", queue.arn)))
    with refused("AccessDenied", "no identity-based policy"):
        client_as(aws, plain, "sqs").send_message(QueueUrl=queue.url, MessageBody="refused")
    labelled = {"QueueUrl": queue.url, "Label": "home"}
    partner.sqs.add_permission(**labelled, AWSAccountIds=[HOME], Actions=["SendMessage"])
    aws.send(queue, "x")
    partner.sqs.remove_permission(**labelled)
    with refused("AccessDenied"):
        aws.send(queue, "refused")
    assert bodies(partner.drain(queue)) == ["x"]


def test_another_account_needs_a_customer_managed_key_that_names_it(aws, partner):
    queue = partner.queue("work", KmsMasterKeyId="alias/aws/sqs")
    configure(partner, queue, Policy=policy(allow(HOME, "sqs:SendMessage", queue.arn)))
    with refused("KMS.AccessDeniedException"):
        aws.send(queue, "refused")
    configure(partner, queue, KmsMasterKeyId=kms_key(partner))
    with refused("KMS.AccessDeniedException"):
        aws.send(queue, "refused")
    configure(partner, queue, KmsMasterKeyId=kms_key(partner, allow(HOME, "kms:*")))
    aws.send(queue, "x")
    assert bodies(partner.drain(queue)) == ["x"]


def test_publishing_from_another_account_needs_the_topic_policy(aws, partner, orders):
    with refused("AuthorizationError", "no resource-based policy"):
        partner.sns.publish(TopicArn=orders, Message="x")
    labelled = {"TopicArn": orders, "Label": "partner"}
    aws.sns.add_permission(**labelled, AWSAccountId=[PARTNER], ActionName=["Publish"])
    assert "MessageId" in partner.sns.publish(TopicArn=orders, Message="x")
    aws.sns.remove_permission(**labelled)
    with refused("AuthorizationError"):
        partner.sns.publish(TopicArn=orders, Message="x")


def test_a_queues_owner_subscribes_with_the_topic_policy_and_no_confirmation(aws, partner, orders):
    queue = partner.queue("copy")
    with refused("AuthorizationError", "SNS:Subscribe"):
        subscribe(partner, orders, queue, raw=True)
    let_partner_subscribe(aws, orders)
    subscribe(partner, orders, queue, raw=True)
    aws.sns.publish(TopicArn=orders, Message="lost, as the queue has no policy")
    admit(partner, queue, orders)
    aws.sns.publish(TopicArn=orders, Message="x")
    assert bodies(partner.drain(queue)) == ["x"]


def test_a_topic_policy_can_limit_the_protocol(aws, partner, orders):
    let_partner_subscribe(aws, orders, Condition={"StringEquals": {"sns:Protocol": "sqs"}})
    assert subscribe(partner, orders, partner.queue("copy")).startswith(orders)
    with refused("AuthorizationError"):
        partner.sns.subscribe(TopicArn=orders, Protocol="email", Endpoint="a@example.com")


def test_a_subscription_belongs_to_the_account_that_made_it(aws, partner, orders):
    let_partner_subscribe(aws, orders)
    arn = subscribe(partner, orders, partner.queue("copy"))
    assert [found["Owner"] for found in listed(aws, orders)] == [PARTNER]
    assert aws.sns.list_subscriptions()["Subscriptions"] == []
    assert partner.sns.list_subscriptions()["Subscriptions"] == listed(aws, orders)
    change_subscription(partner, arn, "RawMessageDelivery", "true")
    with refused("AuthorizationError"):
        change_subscription(aws, arn, "RawMessageDelivery", "false")
    with refused("AuthorizationError"):
        partner.sns.unsubscribe(SubscriptionArn=subscribe(aws, orders, ours := aws.queue("ours")))
    aws.sns.unsubscribe(SubscriptionArn=arn)
    assert [found["Endpoint"] for found in listed(aws, orders)] == [ours.arn]


def test_a_subscription_to_a_foreign_queue_delivers_only_once_confirmed(aws, partner, orders):
    queue = admit(partner, partner.queue("copy"), orders)
    assert subscribe(aws, orders, queue, raw=True) == "pending confirmation"
    assert [found["SubscriptionArn"] for found in listed(aws, orders)] == ["PendingConfirmation"]
    aws.sns.publish(TopicArn=orders, Message="too early")
    [request] = map(json.loads, bodies(partner.drain(queue)))
    assert (request["Type"], request["TopicArn"]) == ("SubscriptionConfirmation", orders)
    assert urlsplit(request["SubscribeURL"]).hostname.endswith(".invalid")
    with refused("InvalidParameter", "Token"):
        partner.sns.confirm_subscription(TopicArn=orders, Token="0" * 72)
    partner.sns.confirm_subscription(TopicArn=orders, Token=request["Token"])
    aws.sns.publish(TopicArn=orders, Message="x")
    assert bodies(partner.drain(queue)) == ["x"]


def test_the_request_to_confirm_needs_the_queue_policy_and_lasts_two_days(aws, partner, orders):
    queue = partner.queue("copy")
    subscribe(aws, orders, queue)
    admit(partner, queue, orders)
    assert depths(partner, queue) == (0, 0, 0)
    subscribe(aws, orders, queue)
    [request] = map(json.loads, bodies(partner.drain(queue)))
    aws.wait(2 * DAY)
    with refused("InvalidParameter", "Token"):
        aws.sns.confirm_subscription(TopicArn=orders, Token=request["Token"])


@pytest.mark.parametrize(("source", "arrived"), [(HOME, 1), (PARTNER, 0)])
def test_the_source_account_is_the_topics(aws, partner, orders, source, arrived):
    queue, condition = partner.queue("copy"), {"StringEquals": {"aws:SourceAccount": source}}
    statement = allow("sns.amazonaws.com", "sqs:SendMessage", queue.arn, Condition=condition)
    configure(partner, queue, Policy=policy(statement))
    let_partner_subscribe(aws, orders)
    subscribe(partner, orders, queue)
    aws.sns.publish(TopicArn=orders, Message="x")
    assert depths(partner, queue)[0] == arrived


def test_a_bucket_is_closed_to_another_account(aws, partner):
    aws.client("s3", "us-east-1").create_bucket(Bucket="records")
    with refused("AccessDenied"):
        partner.client("s3").put_object(Bucket="records", Key="k", Body=b"x")
