"""Security alerts, wherever the call is recorded."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from ...blueprint import Blueprint
from ...blueprint.kinds.rule import Rule
from ...cloud import trace
from ...cloud.runtime.arns import DEFAULT_REGION, parse
from ...cloud.runtime.journeys import Journey
from ...grading import Drill, Evidence, MistakeError
from ...grading.requirement import Part
from ...plots.diagrams.blame import Hop
from ...plots.diagrams.graph import Graph
from ...staging import table_settings
from ..shared.alerts import Probe, calls_like, paths_of, probe, require_alerts
from ..shared.trail_scenes import IMAGE, ON_CALL
from . import hops
from .scene import UPLOADS, WalletRequirement

REGIONS = (DEFAULT_REGION, "eu-west-1")
SIGN_IN_REGIONS = ("us-east-1", "us-east-2", "us-west-2")

# These add, change or remove a group's rules on the side, so an alert is neither wanted nor wrong.
_TOUCH_RULES = (
    "CreateSecurityGroup",
    "DeleteSecurityGroup",
    "ModifySecurityGroupRules",
    "UpdateSecurityGroupRuleDescriptionsEgress",
    "UpdateSecurityGroupRuleDescriptionsIngress",
)
_SIGNS = ("CloudTrail", "eventName", "userIdentity", "aws.signin", "aws.ec2", "aws.dynamodb")

Probes = Iterator[tuple[Probe, bool]]
"""Each call, and whether it must raise an alert."""


def is_about_calls(rule: Rule) -> bool:
    """A guess, which decides only which picture it is drawn in, and whether work has begun."""
    pattern = rule.settings.get("EventPattern", "")
    return UPLOADS not in pattern and (
        rule.region != DEFAULT_REGION or any(sign in pattern for sign in _SIGNS)
    )


def _boxes(built: Blueprint, graph: Graph) -> set[str]:
    rules = [rule for rule in built.rules if is_about_calls(rule)]
    behind = graph.downstream((rule.arn for rule in rules), short_of=["alarm", "bus"])
    return behind | {rule.bus for rule in rules} | {trail.arn for trail in built.trails}


PART = Part(
    "alerts",
    lambda built: bool(built.trails) or any(map(is_about_calls, built.rules)),
    "build it. There is no trail yet, and no rule about API calls.",
    _boxes,
)


def _probe(drill: Drill, event_name: str, what: str, act: Callable[[], object]) -> Probe:
    """An alarm that goes off meanwhile is no alert, and nor is mail to anybody else."""
    before = len(drill.cloud.inbox)
    call = probe(drill, event_name, what, act)
    mails = drill.cloud.inbox[before:]
    return replace(call, alerts=sum(m.to == ON_CALL and "AlarmArn" not in m.text for m in mails))


class _Alert(WalletRequirement):
    part = PART
    achieved: str

    @abstractmethod
    def probes(self, drill: Drill) -> Probes: ...

    def drill(self, drill: Drill) -> tuple[list[Probe], list[Probe]]:
        drill.say(self.title.lower())
        calls = list(self.probes(drill))
        return [c for c, wanted in calls if wanted], [c for c, wanted in calls if not wanted]

    def judge(self, seen: Evidence) -> str:
        wanted, unwanted = seen.plan
        try:
            require_alerts(seen, wanted, unwanted, busy_bus=True)
        except MistakeError as mistake:
            wrong = [c for c in wanted if not c.alerts] or [c for c in unwanted if c.alerts]
            mistake.hop = _hop_of(seen, wrong[0], mistake.diagnosis)
            raise
        return self.achieved


def _hop_of(seen: Evidence, call: Probe, diagnosis: str) -> Hop:
    paths = paths_of(seen, call)
    if not paths or isinstance(paths[0].ending, trace.NotLogged):
        trails = seen.blueprint.trails
        return Hop(trails[0].arn) if trails else Hop(lacks="a trail")
    if diagnosis == "too-broad":
        fired = [hop for path in paths if path.fate == "done" for hop in _on(path, "rule/")]
        return Hop(fired[-1].where if fired else None)
    for path in paths:
        if not isinstance(path.ending, trace.NotMatched) and (rules := _on(path, "rule/")):
            copy = hops.failed_copy(path) or rules[-1]
            source = hops.pusher_of(copy)
            return Hop(source, lacks="a target") if copy.to == source else Hop(source, copy.to)
    furthest = max((_on(path, "event-bus/") for path in paths), key=len)
    return Hop(furthest[-1].where, lacks="a rule", note=f"for {call.event_name}")


def _on(path: Journey, kind: str) -> list[trace.Sent]:
    return [hop for hop in path.hops if parse(hop.where).resource.startswith(kind)]


class TableAlert(_Alert):
    id = "wallet-tables"
    title = "Deleted tables"
    sent = "in each of the two Regions, a table created and deleted, and calls with similar names."
    expected = "an email to on-call about each deletion, and none about the other calls."
    achieved = "a deleted table raised an alert in both Regions."
    hints = (
        "Three links must hold, in each Region: a trail that logs there, a rule on that Region's "
        "bus, and a way from the rule to on-call.",
        "One multi-Region trail will do. A rule abroad can forward to the bus at home, under a "
        "role. There the event must match a rule again.",
        "The topic's policy must admit `events.amazonaws.com`, with no `Condition`. Setting a "
        "policy replaces the old one, which is what let alarms publish.",
    )

    def probes(self, drill: Drill) -> Probes:
        for region in REGIONS:
            dynamodb = drill.cloud.client("dynamodb", region)
            name = f"balances-{drill.random.randint(1_000, 9_999)}"
            create = partial(dynamodb.create_table, **table_settings(name))
            yield _probe(drill, "CreateTable", f"creating a table in {region}", create), False
            delete = partial(dynamodb.delete_table, TableName=name)
            yield _probe(drill, "DeleteTable", f"deleting a table in {region}", delete), True
            for call in calls_like(drill, region, "dynamodb", "DeleteTable"):
                yield _probe(drill, *call), False


class GroupAlert(_Alert):
    id = "wallet-groups"
    title = "Changed security groups"
    sent = (
        "in each of the two Regions, an inbound and an outbound rule added to a security group "
        "and removed again, an instance launched, and calls with similar names."
    )
    expected = "an email to on-call about each of the 8 changes, and none about the other calls."
    achieved = "each change to a security group's rules raised an alert, in both Regions."
    hints = (
        "This is the alert for tables with another pattern. Which calls change a group's rules?",
        'The `source` is `"aws.ec2"`, which alone would match every launch as well.',
        "The calls are `AuthorizeSecurityGroupIngress` and `RevokeSecurityGroupIngress`, and the "
        "same two with `Egress`. On AWS, add `ModifySecurityGroupRules`.",
    )

    def probes(self, drill: Drill) -> Probes:
        ssh = {"IpProtocol": "tcp", "FromPort": 22, "ToPort": 22}
        rule = [ssh | {"IpRanges": [{"CidrIp": "0.0.0.0/0"}]}]
        for region in REGIONS:
            ec2 = drill.cloud.client("ec2", region)
            with drill.cloud.cloudtrail.unrecorded():
                group = ec2.create_security_group(GroupName="database", Description="Balances")
            names = []
            for side in ("ingress", "egress"):
                for verb in ("authorize", "revoke"):
                    name = f"{verb.title()}SecurityGroup{side.title()}"
                    names.append(name)
                    method = getattr(ec2, f"{verb}_security_group_{side}")
                    change = partial(method, GroupId=group["GroupId"], IpPermissions=rule)
                    yield _probe(drill, name, f"{name} in {region}", change), True
            launch = partial(ec2.run_instances, ImageId=IMAGE, MinCount=1, MaxCount=1)
            yield _probe(drill, "RunInstances", f"launching an instance in {region}", launch), False
            for call in calls_like(drill, region, "ec2", *names, but_not=_TOUCH_RULES):
                yield _probe(drill, *call), False


class RootAlert(_Alert):
    id = "wallet-root"
    title = "Root sign-ins"
    sent = "a root sign-in in each of the three Regions, and an IAM user's in those and at home."
    expected = "an email to on-call about each root sign-in, and none about the others."
    achieved = "the root user's sign-in raised an alert from all three Regions."
    hints = (
        "A rule hears only its own Region's bus, so each of the three needs one.",
        "A sign-in is no API call, and has a `detail-type` of its own. Match on the `source`, "
        '`"aws.signin"`.',
        'Add `"detail": {"userIdentity": {"type": ["Root"]}}`. A forwarded event needs a rule at '
        "home too.",
    )

    def probes(self, drill: Drill) -> Probes:
        cloudtrail = drill.cloud.cloudtrail
        for region in SIGN_IN_REGIONS:
            root = partial(cloudtrail.sign_in_as_root, region=region)
            yield _probe(drill, "ConsoleLogin", f"a root sign-in in {region}", root), True
        for region in (*SIGN_IN_REGIONS, DEFAULT_REGION):
            user = partial(cloudtrail.sign_in_as_user, region=region)
            yield _probe(drill, "ConsoleLogin", f"an IAM user's sign-in in {region}", user), False
