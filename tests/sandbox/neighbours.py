"""Other people's resources in the account, and a way to see that they are as they were."""

from labsupport.sandbox.account import GLOBAL, Account, Service
from labsupport.sandbox.kinds import KINDS
from tests.account import LAMBDA_TRUST, policy, zipped
from tests.sandbox.served import REGION, SETTINGS, outsider

CLASSMATE = "evlab-spring-zzzzzzzz-"
BYSTANDER = ""


def move_in(prefix, tags=None):
    """With the names that the labs use."""
    account, sqs, iam = Account(SETTINGS), outsider("sqs"), outsider("iam")
    sqs.create_queue(QueueName=f"{prefix}payments", **({"tags": tags} if tags else {}))
    outsider("sns").create_topic(Name=f"{prefix}order-events")
    place = {"LocationConstraint": REGION}
    outsider("s3").create_bucket(Bucket=f"{prefix}uploads", CreateBucketConfiguration=place)
    outsider("events").put_rule(Name=f"{prefix}audit", EventPattern='{"source": ["aws.s3"]}')
    outsider("logs").create_log_group(logGroupName=f"/aws/lambda/{prefix}ledger")
    outsider("apigateway").create_rest_api(name=f"{prefix}checkout")
    trust = policy(*LAMBDA_TRUST["Statement"])
    role = iam.create_role(RoleName=f"{prefix}ledger-role", AssumeRolePolicyDocument=trust)
    account.wait(25)
    outsider("lambda").create_function(
        FunctionName=f"{prefix}ledger",
        Role=role["Role"]["Arn"],
        Runtime="python3.13",
        Handler="app.handler",
        Code={"ZipFile": zipped({"app.py": "def handler(event, context): pass"})},
    )


def everything(*regions):
    """Whoever's it is, once the listings have caught up."""
    account = Account(SETTINGS)
    account.wait(25)
    return {
        (kind.name, region, name)
        for kind in KINDS
        for region in ([GLOBAL] if kind.is_global else [REGION, *regions])
        for _, name in kind.listed(Service(account, kind.service, region))
        if not name.startswith("alias/aws/")
    }


def settings_of(prefix):
    sqs = outsider("sqs")
    url = sqs.get_queue_url(QueueName=f"{prefix}payments")["QueueUrl"]
    function = outsider("lambda").get_function_configuration(FunctionName=f"{prefix}ledger")
    return (
        sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"],
        [function[key] for key in ("CodeSha256", "LastModified", "Role")],
        outsider("s3").list_objects_v2(Bucket=f"{prefix}uploads")["KeyCount"],
    )
