"""Lab 10's exercise on putting a launch right."""

from collections import Counter

from ... import judge
from ...grading import Evidence
from ...grading.searched import SearchedExercise, verdict_on
from ...judge import Sample, Work
from ...judge.api_calls import CLOUDTRAIL
from ...judge.asynchronous import never_raises
from ...judge.loops import comes_to_rest
from ...staging import Builder, Given
from ..shared import trail_scenes as scenes
from ..shared.alerts import NOT_DELIVERED
from ..shared.trail_scenes import FUNCTION, IMAGE

_TAGS = 'in the event each tag is {"key": …, "value": …}, under tagSet.items.'
_WHOLE_KEY = f"only a key that is exactly Owner counts, and {_TAGS}"
_ALL_OF_THEM = "one call is one event, and all of its instances are in instancesSet.items."

_NOT_STOPPED = (
    "an instance with no tags has no tagSet, and one event lists all of a call's instances. If you "
    "have changed the handler, deploy it again."
)


class Launches(judge.Modelled):
    noun, plural, entrance, patience = "launch", "launches", CLOUDTRAIL, 10 * 60
    most_runs = 24

    def __init__(self) -> None:
        self._instances: dict[str, list[str]] = {}

    def send(self, builder: Builder, work: Work) -> None:
        tags = [{"Key": key, "Value": value} for key, value in work.values.get("tags", {}).items()]
        tagged = {"TagSpecifications": [{"ResourceType": "instance", "Tags": tags}]}
        answer = builder.cloud.client("ec2").run_instances(
            ImageId=IMAGE,
            MinCount=1,
            MaxCount=work.values.get("count", 2),
            **(tagged if tags else {}),
        )
        self._instances[work.id] = [instance["InstanceId"] for instance in answer["Instances"]]

    def state(self, builder: Builder, work: Work) -> str:
        with builder.cloud.cloudtrail.unrecorded():
            found = builder.cloud.client("ec2").describe_instances(
                InstanceIds=self._instances[work.id]
            )
        states = Counter(i["State"]["Name"] for r in found["Reservations"] for i in r["Instances"])
        if len(states) == 1:
            return str(*states)
        return f"with {states['running']} of {states.total()} instances running"

    def wanted_state(self, work: Work) -> str:
        return "running" if "Owner" in work.values.get("tags", {}) else "stopped"


def _launch(what: str, diagnosis: str, note: str, count: int = 1, **tags: str) -> Sample:
    return Sample(what, {"count": count, "tags": tags}, diagnosis=diagnosis, note=note)


class StopUntagged(SearchedExercise):
    id = "stop-untagged"
    title = "Stop what nobody owns"
    needs = (("function", FUNCTION),)
    work = Launches()
    guarantees = (
        judge.ends_as_modelled("each instance with no `Owner` stopped, and no other"),
        judge.together(
            "no loop: a run that the function's own call sets off must return, and change nothing",
            comes_to_rest(),
        ),
        never_raises(),
    )
    under = (
        judge.samples(
            "launches of one instance or several, with other tags, and with tags that look alike",
            "variation",
            Sample("of 1", {"count": 1}),
            _launch("with an Owner", "stopped-owned", _TAGS, Owner="maps"),
            _launch(
                "with Owner among its tags",
                "stopped-owned",
                _TAGS,
                2,
                Name="a",
                Owner="b",
                Team="c",
            ),
            _launch("with an empty Owner", "stopped-owned", "any value will do.", Owner=""),
            _launch("with only a Name", "any-tag", _WHOLE_KEY, Name="batch"),
            _launch("of 3, with no tags", "only-some", _ALL_OF_THEM, 3),
            _launch("with the tag owner", "any-tag", _WHOLE_KEY, owner="maps"),
            _launch("with the tag Role=Owner", "any-tag", _WHOLE_KEY, Role="Owner"),
            _launch(
                "with OwnerTeam and LastOwner", "any-tag", _WHOLE_KEY, OwnerTeam="a", LastOwner="b"
            ),
        ),
        judge.crashes(twice=False),
    )
    in_this_lab = {  # noqa: RUF012
        **NOT_DELIVERED,
        "denied": ("role-denied", ""),
        "wrong-state": ("not-stopped", _NOT_STOPPED),
        "call-fails": ("call-failed", ""),
        "endless": ("loop", "Lambda cannot see a loop through a bus. Narrow the pattern."),
    }
    provoked_errors = ("ClientError", "Runtime.ExitError")  # the verdict says what befell it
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

    def judge(self, seen: Evidence) -> str:
        if any(state.found == "terminated" for state in seen.plan.shown.story.states.values()):
            note = "that cannot be undone. A stopped instance can be tagged and started again."
            return verdict_on(seen.plan, {"wrong-state": ("terminated", note)})
        return super().judge(seen)
