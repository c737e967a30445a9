"""TransactWriteItems' ClientRequestToken."""

import pytest
from botocore.exceptions import ClientError

from labsupport.staging import table_settings

KEY = {"id": {"S": "total"}}


@pytest.fixture
def dynamodb(aws):
    client = aws.client("dynamodb")
    client.create_table(**table_settings("sums"))
    client.get_waiter("table_exists").wait(TableName="sums")
    return client


def add(dynamodb, amount, **token):
    update = {"TableName": "sums", "Key": KEY, "UpdateExpression": "ADD n :n"}
    update["ExpressionAttributeValues"] = {":n": {"N": str(amount)}}
    dynamodb.transact_write_items(TransactItems=[{"Update": update}], **token)
    return int(dynamodb.get_item(TableName="sums", Key=KEY, ConsistentRead=True)["Item"]["n"]["N"])


def test_the_same_call_succeeds_and_is_not_applied_again_for_ten_minutes(aws, dynamodb):
    assert add(dynamodb, 5, ClientRequestToken="order-1") == 5
    aws.wait(590)
    assert add(dynamodb, 5, ClientRequestToken="order-1") == 5
    aws.wait(20)
    assert add(dynamodb, 5, ClientRequestToken="order-1") == 10


def test_another_call_under_the_same_token_is_refused(dynamodb):
    add(dynamodb, 5, ClientRequestToken="order-1")
    with pytest.raises(ClientError, match="IdempotentParameterMismatchException"):
        add(dynamodb, 6, ClientRequestToken="order-1")


def test_boto3_gives_each_call_a_token_of_its_own(dynamodb):
    assert [add(dynamodb, 5), add(dynamodb, 5)] == [5, 10]
