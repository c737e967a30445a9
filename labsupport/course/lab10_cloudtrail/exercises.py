"""Lab 10's exercises."""

from collections.abc import Iterator
from functools import partial

from ...cloud import trace
from ...cloud.services.cloudtrail.activity import GLOBAL_REGION
from ...cloud.services.cloudtrail.records import root_identity
from ...grading import Drill, Evidence, Exercise, MistakeError
from ...judge.strangers import Operation, names_like
from ...staging import Builder, Given, policy
from ...wording import count
from ..shared import trail_scenes as scenes
from ..shared.alerts import (
    PATIENCE_SECONDS,
    Probe,
    announce,
    calls_like,
    probe,
    probe_look_alikes,
    why_unheard,
)
from ..shared.table_alert import AlertExercise, Probes, create_and_delete_table
from ..shared.trail_scenes import DECOY, FUNCTION, IMAGE, ORDERS

SECOND_REGION = "eu-west-1"
_QUIET_SECONDS = 60  # by the drill's last minute, Lambda's retries are over too


class StopUntagged(Exercise):
    id = "stop-untagged"
    title = "Stop what nobody owns"
    needs = (("function", FUNCTION),)
    sent = (
        "four launches: one with no tags, one with an Owner, one with only a Name, and three "
        "untagged instances in one call."
    )
    expected = "every instance without an Owner tag stopped, and the owned one still running."
    provoked_errors = ("ClientError",)  # the judge says which call it was, and why
    hints = (
        'The rule wants `source` `"aws.ec2"` and `eventName` `"RunInstances"`. The function needs '
        '`add_permission` for `"events.amazonaws.com"`, with the rule as `SourceArn`.',
        'The new instances are the list `event["detail"]["responseElements"]["instancesSet"]'
        '["items"]`. One call can launch several.',
        'An instance with tags has `["tagSet"]["items"]`, each with a `key`. One without has no '
        "`tagSet` at all. Stop it with `stop_instances(InstanceIds=[...])`.",
    )

    def stage(self, builder: Builder) -> Given:
        return scenes.idle_function(builder)

    def drill(self, drill: Drill) -> tuple[Probe, dict[str, list[str]]]:
        ec2, start = drill.cloud.client("ec2"), drill.cloud.clock.now
        name = {"Key": "Name", "Value": "batch"}
        owner = {"Key": "Owner", "Value": drill.random.choice(["maps", "search", "billing"])}
        launches = {
            "bare": (1, []),
            "owned": (1, [name, owner]),
            "named": (1, [name]),
            "several": (3, []),
        }
        launched = {}
        for kind, (number, tags) in launches.items():
            tagged = {"TagSpecifications": [{"ResourceType": "instance", "Tags": tags}]}
            answer = ec2.run_instances(
                ImageId=IMAGE, MinCount=number, MaxCount=number, **(tagged if tags else {})
            )
            launched[kind] = [instance["InstanceId"] for instance in answer["Instances"]]
            drill.wait(PATIENCE_SECONDS)
        with drill.cloud.cloudtrail.unrecorded():
            found = ec2.describe_instances()["Reservations"]
        states = {i["InstanceId"]: i["State"]["Name"] for r in found for i in r["Instances"]}
        first = Probe("RunInstances", "launching an instance", start, alerts=0)
        return first, {kind: [states[i] for i in ids] for kind, ids in launched.items()}

    def judge(self, seen: Evidence) -> str:
        first, states = seen.plan
        left_running = "an instance with no tags is still running."
        if not seen.of(trace.Invoked):
            raise why_unheard(seen, first, left_running)
        if any("terminated" in found for found in states.values()):
            raise MistakeError(
                "terminated",
                "an instance was terminated, which cannot be undone.",
                "the handler calls terminate_instances. A stopped instance can be tagged and "
                "started again.",
            )
        if states["owned"] != ["running"]:
            raise MistakeError(
                "stopped-owned",
                "the instance that has an Owner was stopped.",
                'its tags were Name and Owner. In the event each tag is {"key": …, "value": …} '
                "under tagSet.items, and describe_instances spells them Key and Value.",
            )
        if states["bare"] != ["stopped"]:
            raise _why_nothing_stopped(seen, left_running)
        if states["named"] != ["stopped"]:
            raise MistakeError(
                "any-tag",
                "an instance with a Name but no Owner is still running.",
                "an instance with no tags at all was stopped, so any tag seems to be enough to "
                "pass. Look for Owner among its keys.",
            )
        if running := states["several"].count("running"):
            raise MistakeError(
                "only-some",
                f"{running} of 3 instances from one launch {'is' if running == 1 else 'are'} still "
                "running.",
                "one RunInstances call is one event, however many instances it launches. They "
                "are all in instancesSet.items.",
            )
        if any(run.at > seen.now - _QUIET_SECONDS for run in seen.of(trace.Invoked)):
            raise MistakeError(
                "loop",
                "the right instances were stopped, but the function never stops running.",
                "its own StopInstances call is an event, which the rule matches, which runs it "
                "again. Lambda cannot see a loop through a bus. Narrow the pattern.",
            )
        stopped = sum(found.count("stopped") for found in states.values())
        return f"{count(stopped, 'instance')} with no Owner were stopped, and the other still runs."


def _why_nothing_stopped(seen: Evidence, headline: str) -> MistakeError:
    if denials := [denial for denial in seen.of(trace.Denied) if denial.action.startswith("ec2:")]:
        return MistakeError("role-denied", headline, f"{denials[0].explanation}.")
    if failed := [run for run in seen.of(trace.Finished) if run.outcome == "error"]:
        return MistakeError(
            "call-failed", headline, f"the handler raised: {failed[0].error_message.rstrip('.')}."
        )
    calls = [call for call in seen.of(trace.Called) if call.operation == "StopInstances"]
    if errors := [call.error for call in calls if call.error]:
        return MistakeError("call-failed", headline, f"StopInstances failed with {errors[0]}.")
    did = "stopped only other instances" if calls else "never called StopInstances"
    return MistakeError(
        "not-stopped",
        headline,
        f"the function ran, and {did}. An instance with no tags has no tagSet, and no Tags. If "
        "you have changed the handler, deploy it again.",
    )


class EveryRegion(AlertExercise):
    id = "every-region"
    title = "Hear it wherever it happens"
    sent = (
        f"a table created and deleted here and in {SECOND_REGION}, a new IAM user, a new IAM "
        "role, sign-ins by the root user and by an IAM user, and calls with similar names."
    )
    expected = (
        "an email about each deleted table, the new user and the root sign-in, and no others."
    )
    achieved = "both Regions, IAM and the root sign-in raised alerts, and nothing else did."
    hints = (
        "Start with the trail: `update_trail` with `IsMultiRegionTrail=True`. Then each event "
        "needs a rule in the Region where it appears.",
        f'Make clients with `boto3.client("events", region_name=...)` for `"{SECOND_REGION}"` '
        f"and `\"{GLOBAL_REGION}\"`. Their rules' target is this Region's bus, "
        '`events.describe_event_bus()["Arn"]`, with `"RoleArn": given.forwarder.arn`.',
        "A forwarded event must match a rule *here* as well. A sign-in's `source` is "
        '`"aws.signin"`, and its `detail-type` is not that of an API call.',
    )

    def stage(self, builder: Builder) -> Given:
        return scenes.one_region(builder)

    def drill(self, drill: Drill) -> Probes:
        cloud, iam = drill.cloud, drill.iam
        here = create_and_delete_table(drill, cloud.region, f" in {cloud.region}")
        abroad = create_and_delete_table(drill, SECOND_REGION, f" in {SECOND_REGION}")
        trust = {"Effect": "Allow", "Principal": {"AWS": cloud.account}, "Action": "sts:AssumeRole"}
        new_role = partial(
            iam.create_role, RoleName="routine", AssumeRolePolicyDocument=policy(trust)
        )
        new_user = partial(iam.create_user, UserName=f"guest-{drill.random.randint(10, 99)}")
        user = probe(drill, "CreateUser", "creating an IAM user", new_user)
        role = probe(drill, "CreateRole", "creating an IAM role", new_role)
        root = probe(drill, "ConsoleLogin", "signing in as root", cloud.cloudtrail.sign_in_as_root)
        staff = probe(
            drill, "ConsoleLogin", "signing in as an IAM user", cloud.cloudtrail.sign_in_as_user
        )
        return [here[1], abroad[1], user, root], [here[0], abroad[0], role, staff, *_alike(drill)]


def _alike(drill: Drill) -> Iterator[Probe]:
    """Events that have the name or the caller of a wanted one."""
    cloud = drill.cloud
    at_home = partial(cloud.cloudtrail.sign_in_as_user, region=cloud.region)
    yield probe(drill, "ConsoleLogin", f"an IAM user's sign-in in {cloud.region}", at_home)
    new_queue = Operation("sqs", "CreateQueue")
    for region in (cloud.region, GLOBAL_REGION):
        act = partial(announce, drill, region, new_queue, root_identity(cloud.account))
        yield probe(drill, new_queue.name, f"the root user's new queue in {region}", act)
    for region in (cloud.region, SECOND_REGION):
        yield from probe_look_alikes(drill, region, "dynamodb", "DeleteTable")
    yield from probe_look_alikes(drill, GLOBAL_REGION, "iam", "CreateUser")
    at_home_too = calls_like(drill, cloud.region, "iam", "CreateUser")
    yield from (probe(drill, *call) for call in at_home_too if call[0] == "CreateUser")


class ReadOnlyCall(AlertExercise):
    id = "read-only-call"
    title = "Catch somebody looking"
    sent = f"ListTables, then DescribeTable on {ORDERS}, on look-alikes of {DECOY}, and on it."
    expected = f"an email about the look at {DECOY}, and none about the others."
    achieved = f"the look at {DECOY} raised an alert, and everyday reads did not."
    hints = (
        "`DescribeTable` is read-only, so the rule's `State` matters as much as its pattern.",
        'The table is in the event, as `detail.requestParameters.tableName`. Mind the small "t".',
        '`put_rule(..., State="ENABLED_WITH_ALL_CLOUDTRAIL_MANAGEMENT_EVENTS")`, and then '
        "`put_targets`.",
    )

    def stage(self, builder: Builder) -> Given:
        return scenes.decoy(builder)

    def drill(self, drill: Drill) -> Probes:
        dynamodb, others = drill.cloud.client("dynamodb"), (ORDERS, *names_like(DECOY).values())
        with drill.cloud.cloudtrail.unrecorded():
            for name in (*others, DECOY):
                drill.table(name, "id")

        def describe(name: str) -> Probe:
            act = partial(dynamodb.describe_table, TableName=name)
            return probe(drill, "DescribeTable", f"describing {name}", act)

        everyday = [probe(drill, "ListTables", "listing the tables", dynamodb.list_tables)]
        everyday += map(describe, others)
        return [describe(DECOY)], everyday
