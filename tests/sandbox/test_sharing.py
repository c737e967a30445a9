"""A learner's calls in an account that others use too."""

import json
from dataclasses import replace

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError

import labsupport
from labsupport import course, places
from labsupport.sandbox import SandboxError
from labsupport.sandbox.account import DIRECT
from labsupport.sandbox.relay import Relay
from labsupport.switches import SANDBOX_VARIABLE
from tests.account import LAMBDA_TRUST, policy
from tests.sandbox import neighbours, permissions
from tests.sandbox.neighbours import CLASSMATE
from tests.sandbox.served import SETTINGS, outsider
from tests.sandbox.test_labs import not_passed, run_in_sandbox
from tests.sandbox.test_teardown import refusing


@pytest.fixture
def start(account, monkeypatch):
    started = []

    def begin(number):
        monkeypatch.setenv(SANDBOX_VARIABLE, SETTINGS.as_variables()[SANDBOX_VARIABLE])
        started.append(labsupport.start(number))
        return started[-1]

    yield begin
    started[-1].close()


def test_only_ones_own_is_seen_or_changed(sandbox):
    neighbours.move_in(CLASSMATE)
    sqs, theirs = boto3.client("sqs"), neighbours.settings_of(CLASSMATE)
    url = sqs.get_queue_url(QueueName=f"{CLASSMATE}payments")["QueueUrl"]
    apis = boto3.client("apigateway")
    [api] = [found["id"] for found in outsider("apigateway").get_rest_apis()["items"]]
    foreign = boto3.client("sqs", aws_access_key_id="other", aws_secret_access_key="other")
    for call, cause in [
        (lambda: sqs.create_queue(QueueName="payments"), "lacks your prefix"),
        (lambda: sqs.delete_queue(QueueUrl=url), "lacks your prefix"),
        (lambda: apis.delete_rest_api(restApiId=api), "lacks your prefix"),
        (lambda: boto3.client("iam").create_user(UserName=sandbox.name("x")), "could not undo"),
        (lambda: foreign.create_queue(QueueName=sandbox.name("x")), "credentials other than"),
        (lambda: boto3.client("sns").publish(PhoneNumber="+12025550100", Message="x"), "money"),
    ]:
        with pytest.raises(SandboxError, match=cause):
            call()
    assert (sandbox.ledger.items, neighbours.settings_of(CLASSMATE)) == ([], theirs)

    mine = sqs.create_queue(QueueName=sandbox.name("payments"))["QueueUrl"]
    assert sqs.list_queues()["QueueUrls"] == [mine]  # at once, though the account's listing lags
    assert sqs.list_queue_tags(QueueUrl=mine)["Tags"] == sandbox.owner.tags
    events = boto3.client("events")
    with pytest.raises(ClientError, match="InvalidToken"):  # which is not about credentials
        events.list_rules(NextToken="made-up")
    with pytest.raises(events.exceptions.InvalidEventPatternException):
        events.put_rule(Name=sandbox.name("empty"), EventPattern="{}")
    assert boto3.client("lambda").list_functions()["Functions"] == []


def test_a_rule_hears_no_classmates_bucket(start):
    neighbours.move_in(CLASSMATE)
    theirs = {"Bucket": f"{CLASSMATE}uploads"}
    switched_on = {"NotificationConfiguration": {"EventBridgeConfiguration": {}}}
    outsider("s3").put_bucket_notification_configuration(**theirs, **switched_on)
    lab = start("09")
    given, events, rule = lab.stage("no-rules"), boto3.client("events"), lab.name("all")
    events.put_rule(Name=rule, EventPattern='{"source": ["aws.s3"]}')
    events.put_targets(Rule=rule, Targets=[{"Id": "queue", "Arn": given.undelivered.arn}])
    outsider("s3").put_object(**theirs, Key="theirs")
    boto3.client("s3").put_object(Bucket=given.bucket.name, Key="mine")
    lab.wait(10)
    heard = boto3.client("sqs").receive_message(
        QueueUrl=given.undelivered.url, MaxNumberOfMessages=10
    )
    assert [json.loads(m["Body"])["detail"]["object"]["key"] for m in heard["Messages"]] == ["mine"]
    assert events.describe_rule(Name=rule)["EventPattern"] == '{"source": ["aws.s3"]}'


def test_a_mistake_fails_and_console_work_counts(start):
    lab = start("03")
    given = lab.stage("subscribe-function")
    assert lab.check("subscribe-function").status == "not_attempted"
    boto3.client("sns").subscribe(
        TopicArn=given.topic.arn, Protocol="lambda", Endpoint=given.function.arn
    )
    assert lab.check("subscribe-function").status == "failed"
    outsider("lambda").add_permission(
        FunctionName=given.function.name,
        StatementId="console",
        Action="lambda:InvokeFunction",
        Principal="sns.amazonaws.com",
        SourceArn=given.topic.arn,
    )
    assert lab.check("subscribe-function").passed


@pytest.mark.thorough
def test_the_timeline_is_the_accounts_and_days_pass_on_a_copy(start, capsys):
    lab = start("04")
    given, sqs = lab.stage("with-dlq"), outsider("sqs")
    for name, amount in (("pay-1", 5), ("pay-2", "twelve")):  # which the notebook never sees
        body = json.dumps({"id": name, "amount": amount})
        sqs.send_message(QueueUrl=given.queue.url, MessageBody=body)
    lab.wait(minutes=4)
    for _ in range(2):  # looking takes nothing away
        assert "pay-2 was dead-lettered after 3 attempts; pay-1 was done" in repr(lab.timeline())

    boto3.client("sqs").start_message_move_task(SourceArn=given.dlq.arn)
    lab.wait(minutes=5)
    assert "pay-2  failed 6 times" in repr(lab.timeline()).replace("   ", "  ")
    assert "payments-dlq holds 1" in repr(lab.depth())

    before = lab.now
    lab.wait(days=5)
    assert "local copy of what you have built" in capsys.readouterr().out
    assert (lab.now - before).days == 5
    lab.stage("with-dlq")
    assert (lab.now - before).days == 0


def test_a_refused_reservation_goes_on_with_a_copy(start, monkeypatch, capsys):
    refusing(monkeypatch, "PutFunctionConcurrency", "UnreservedConcurrentExecution", 400)
    lab = start("03")
    named, lambda_ = {"FunctionName": lab.stage("subscribed").function.name}, boto3.client("lambda")
    lambda_.put_function_concurrency(**named, ReservedConcurrentExecutions=1)
    assert "no concurrency to reserve" in capsys.readouterr().out
    assert lambda_.get_function_concurrency(**named)["ReservedConcurrentExecutions"] == 1


@pytest.mark.usefixtures("account")
@pytest.mark.thorough
def test_a_lab_runs_under_an_existing_role_and_makes_none(tmp_path):
    iam, [trust] = outsider("iam"), LAMBDA_TRUST["Statement"]
    services = [f"{name}.amazonaws.com" for name in ("lambda", "events", "states")]
    trusting = policy(trust | {"Principal": {"Service": services}})
    iam.create_role(RoleName="LabRole", AssumeRolePolicyDocument=trusting)
    anything = policy({"Effect": "Allow", "Action": "*", "Resource": "*"})
    iam.put_role_policy(RoleName="LabRole", PolicyName="all", PolicyDocument=anything)
    lesson, calls = course.lesson("03"), tmp_path / "calls.jsonl"
    run_in_sandbox(lesson, calls, replace(SETTINGS, role="LabRole"))
    assert not_passed(lesson) == []
    assert {a for a, _ in permissions.noted(calls) if a.startswith("iam:")} <= {
        "iam:GetRole",
        "iam:ListRoles",
        "iam:ListPolicies",
    }
    assert "LabRole" not in places.progress_file().read_text()  # the checks saw the lab's roles


def test_the_relay_for_the_cli_serves_only_its_own_notebook(sandbox):
    with Relay(sandbox) as relay:

        def create_with(key):
            signed = {"aws_access_key_id": key, "aws_secret_access_key": "any"}
            config = Config(user_agent_extra=DIRECT)  # as from another process
            sqs = boto3.client("sqs", endpoint_url=relay.url, config=config, **signed)
            return sqs.create_queue(QueueName=sandbox.name("orders"))

        with pytest.raises(ClientError, match="one notebook alone"):
            create_with("someone-else")
        assert sandbox.ledger.items == []
        create_with(relay.key)
    assert [item.name for item in sandbox.ledger.items] == [sandbox.name("orders")]
