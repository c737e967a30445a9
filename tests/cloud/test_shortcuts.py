import boto3
import botocore.loaders
import pytest

TABLE = "arn:aws:dynamodb:ap-southeast-1:{}:table/stock"


def test_a_second_session_loads_no_file_again(cloud, monkeypatch):
    boto3.Session().client("sqs")
    monkeypatch.setattr(botocore.loaders.Loader, "_potential_locations", pytest.fail)
    assert boto3.Session().client("sqs").create_queue(QueueName="orders")["QueueUrl"]


def test_a_hook_stays_with_the_session_that_has_it(cloud):
    heard, first = [], boto3.Session()
    first.events.register("before-call.sqs.*", lambda model, **_: heard.append(model.name))
    boto3.Session().client("sqs").create_queue(QueueName="orders")
    first.client("sqs").list_queues()
    assert heard == ["ListQueues"]


def test_a_hook_that_takes_no_keywords_is_still_refused(cloud):
    with pytest.raises(ValueError, match="keyword arguments"):
        boto3.Session().events.register("before-call", lambda: None, unique_id="mine")


@pytest.mark.parametrize(
    ("service", "operation", "name", "values"),
    [
        ("dynamodb", "describe_table", "TableName", [TABLE.format(n * 12) for n in "112"]),
        ("s3", "head_bucket", "Bucket", ["one", "one", "another"]),
    ],
)
def test_an_endpoint_follows_the_parameters_that_choose_it(cloud, service, operation, name, values):
    client, urls = boto3.Session().client(service), []
    client.meta.events.register("before-call", lambda params, **_: urls.append(params["url"]))
    for value in values:
        with pytest.raises(client.exceptions.ClientError):
            getattr(client, operation)(**{name: value})
    assert urls[0] == urls[1] != urls[2]


def test_one_condition_is_judged_anew_for_other_names_and_values(cloud):
    table = boto3.resource("dynamodb").create_table(
        TableName="stock",
        KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}],
        BillingMode="PAY_PER_REQUEST",
    )
    table.put_item(Item={"id": "tea", "held": 1, "sold": 2})

    def matches(name, value, **unused):
        return table.scan(
            FilterExpression="#n = :v",
            ExpressionAttributeNames={"#n": name} | {f"#{k}": v for k, v in unused.items()},
            ExpressionAttributeValues={":v": value},
        )["Count"]

    asked = [("held", 1), ("held", 2), ("sold", 2), ("held", "1"), ("held", 1)]
    assert [matches(*one) for one in asked] == [1, 0, 1, 0, 1]
    with pytest.raises(table.meta.client.exceptions.ClientError, match="unused"):
        matches("held", 1, spare="sold")
