import pytest

from labsupport.dev.conformance.renaming import Renaming

RENAMING = Renaming("my-", "210987654321", "eu-west-2")
PLAIN, REAL = "ap-southeast-1:111122223333", "eu-west-2:210987654321"


@pytest.mark.parametrize(
    ("member", "plain", "real"),
    [
        ("QueueName", "orders.fifo", "my-orders.fifo"),
        ("Policy", f'["arn:aws:sqs:{PLAIN}:orders"]', f'["arn:aws:sqs:{REAL}:my-orders"]'),
        ("QueueUrl", "https://host/111122223333/a", "https://host/210987654321/my-a"),
        (
            "FunctionName",
            f"arn:aws:lambda:{PLAIN}:function:a",
            f"arn:aws:lambda:{REAL}:function:my-a",
        ),
        ("Arn", f"arn:aws:events:{PLAIN}:rule/b/a", f"arn:aws:events:{REAL}:rule/my-b/my-a"),
        ("logGroupName", "/aws/lambda/worker", "/aws/lambda/my-worker"),
        ("EventPattern", '{"source": ["shop"]}', '{"source": ["my-shop"]}'),
        ("EventPattern", '{"source": ["aws.s3"]}', '{"source": ["aws.s3"]}'),
        ("EventBusName", "default", "default"),
        ("Namespace", "AWS/SQS", "AWS/SQS"),
        ("MessageBody", "orders", "orders"),
        ("ReceiptHandle", "my-111122223333", "my-111122223333"),
    ],
)
def test_a_name_goes_out_with_the_prefix_and_comes_back_without(member, plain, real):
    assert RENAMING.outward("Any", {member: plain}) == {member: real}
    assert RENAMING.inward({member: real}) == {member: plain}
