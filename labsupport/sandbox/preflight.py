"""`eventlab doctor --sandbox`: whether an account can take a class. It creates nothing."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import resources
from typing import Literal

from botocore.exceptions import ClientError

from ..cloud.runtime.arns import parse
from ..wording import count, duration, listing
from .account import Account
from .creations import GLOBAL
from .errors import ASK_FOR_POLICY, code_of, is_denial
from .kinds import KINDS, Service

# The most that one learner holds at a time, in any scene.
CONCURRENCY, ROLES, RULES, SHARDS = 10, 8, 3, 4
RULES_ON_A_BUS = 300  # "Amazon EventBridge quotas"
RESERVABLE_ABOVE = 100  # "Configuring reserved concurrency for a function"

# What a simulation asks about, for each of the policy's wildcards.
_TYPICAL = {
    "sqs:*": ["sqs:CreateQueue", "sqs:SendMessage", "sqs:DeleteQueue"],
    "sns:*": ["sns:CreateTopic", "sns:Publish", "sns:DeleteTopic"],
    "lambda:*": ["lambda:CreateFunction", "lambda:InvokeFunction", "lambda:DeleteFunction"],
    "dynamodb:*": ["dynamodb:CreateTable", "dynamodb:DeleteTable"],
    "s3:*": ["s3:CreateBucket", "s3:PutBucketNotification", "s3:DeleteBucket"],
    "kinesis:*": ["kinesis:CreateStream", "kinesis:DeleteStream"],
    "firehose:*": ["firehose:CreateDeliveryStream", "firehose:DeleteDeliveryStream"],
    "events:*": ["events:PutRule", "events:PutTargets", "events:DeleteRule"],
    "states:*": ["states:CreateStateMachine", "states:DeleteStateMachine"],
    "cloudwatch:*": ["cloudwatch:PutMetricAlarm", "cloudwatch:DeleteAlarms"],
    "logs:*": ["logs:FilterLogEvents", "logs:DeleteLogGroup"],
}
_MARKS = {"ok": "✓", "note": "!", "wrong": "✗"}


@dataclass(frozen=True)
class Finding:
    status: Literal["ok", "note", "wrong"]
    text: str

    def __str__(self) -> str:
        return f"{_MARKS[self.status]} {self.text}"


def policy_text() -> str:
    return (resources.files(__package__) / "policy.json").read_text(encoding="utf-8")


def examine(account: Account, learners: int) -> Iterator[Finding]:
    yield Finding("ok", f"Signed in to the account {account.id}, as {account.caller}.")
    checks: dict[str, Callable[[Account, int], Finding]] = {
        "Listing": _listings,
        "Permissions": _permissions,
        "Lambda concurrency": _concurrency,
        "Roles": _roles,
        "Rules": _rules,
        "Shards": _shards,
    }
    for subject, check in checks.items():
        try:
            found = check(account, learners)
        except ClientError as error:
            found = Finding(
                "note", f"not checked, since {error.operation_name} got {code_of(error)}."
            )
        yield Finding(found.status, f"{subject}: {found.text}")
    yield Finding(
        "note",
        "REST APIs: an account may delete one in 30 seconds, so after lab 07 or 11 a teardown for "
        f"{count(learners, 'learner')} takes {duration(30 * learners)} or more.",
    )


def _home(account: Account, service: str) -> Service:
    return Service(account, service, account.region)


def _listings(account: Account, learners: int) -> Finding:
    denied = []
    for kind in KINDS:
        region = GLOBAL if kind.is_global else account.region
        try:
            next(kind.listed(Service(account, kind.service, region)), None)
        except ClientError as error:
            if not is_denial(error):
                raise
            denied.append(f"{kind.service} {error.operation_name}")
    if denied:
        return Finding("wrong", f"teardown is denied {listing(denied)}. {ASK_FOR_POLICY}")
    return Finding("ok", f"all {len(KINDS)} kinds of resource can be listed, as teardown needs.")


def _permissions(account: Account, learners: int) -> Finding:
    iam, caller, denied = _home(account, "iam"), account.caller, list[str]()
    if parse(caller).service == "sts":  # a simulation takes the role, and not its session
        caller = iam("GetRole", RoleName=parse(caller).resource.split("/")[1])["Role"]["Arn"]
    for statement in json.loads(policy_text())["Statement"]:
        if "Condition" in statement or (statement["Sid"] == "OwnRoles" and account.settings.role):
            continue
        actions = [a for action in statement["Action"] for a in _TYPICAL.get(action, [action])]
        for service in dict.fromkeys(action.partition(":")[0] for action in actions):
            own = (arn for arn in statement["Resource"] if arn == "*" or f":{service}:" in arn)
            denied += iam.all(
                "SimulatePrincipalPolicy",
                "EvaluationResults[?EvalDecision != 'allowed'].EvalActionName",
                PolicySourceArn=caller,
                ActionNames=[action for action in actions if action.startswith(f"{service}:")],
                ResourceArns=[_an_example_of(next(own), account)],
            )
    if not denied:
        return Finding("ok", "IAM's simulator allows what the course does.")
    other_way = " Or name an existing role with --role." if "iam:CreateRole" in denied else ""
    return Finding(
        "wrong", f"IAM's simulator denies {listing(denied, 8)}. {ASK_FOR_POLICY}{other_way}"
    )


def _an_example_of(pattern: str, account: Account) -> str:
    if pattern == "*":
        return pattern
    arn, aws, service, region, owner, resource = pattern.split(":", 5)
    place = (region and account.region, owner.replace("*", account.id))
    return ":".join([arn, aws, service, *place, resource.replace("*", "example")])


def _concurrency(account: Account, learners: int) -> Finding:
    limits = _home(account, "lambda")("GetAccountSettings")["AccountLimit"]
    free = limits["UnreservedConcurrentExecutions"]
    found = _room(free, CONCURRENCY * learners, "Lambda's concurrent executions")
    if free >= RESERVABLE_ABOVE + learners:
        return found
    aside = "There is too little to reserve any, so those parts will run on a local copy."
    return Finding("wrong" if found.status == "wrong" else "note", f"{found.text} {aside}")


def _roles(account: Account, learners: int) -> Finding:
    if role := account.settings.role:
        trust = _home(account, "iam")("GetRole", RoleName=role.rpartition("/")[2])["Role"]
        trusted = json.dumps(trust["AssumeRolePolicyDocument"])
        services = ("lambda", "events", "apigateway", "firehose", "states")
        if missing := [name for name in services if f"{name}.amazonaws.com" not in trusted]:
            return Finding("wrong", f"{role} does not trust {listing(missing, 5)}. Add them to it.")
        return Finding("ok", f"everything will run under {role}.")
    summary = _home(account, "iam")("GetAccountSummary")["SummaryMap"]
    return _room(summary["RolesQuota"] - summary["Roles"], ROLES * learners, "IAM's roles")


def _rules(account: Account, learners: int) -> Finding:
    used = len(list(_home(account, "events").all("ListRules", "Rules")))
    return _room(RULES_ON_A_BUS - used, RULES * learners, "EventBridge's rules")


def _shards(account: Account, learners: int) -> Finding:
    limits = _home(account, "kinesis")("DescribeLimits")
    free = limits["ShardLimit"] - limits["OpenShardCount"]
    return _room(free, SHARDS * learners, "Kinesis's shards")


def _room(free: int, needed: int, quota: str) -> Finding:
    text = f"{free:,} free, and the class may need {needed:,}."
    if free >= needed:
        return Finding("ok", text)
    return Finding("wrong", f"{text} Raise the quota for {quota}, or use more accounts.")
