"""The exercise of an alert on a deleted table, which labs 10 and 12 both set."""

from functools import partial

from ...grading import Drill, Evidence, Exercise
from ...staging import Builder, Given, table_settings
from . import trail_scenes as scenes
from .alerts import Probe, probe, probe_look_alikes, require_alerts
from .trail_scenes import TOPIC

Probes = tuple[list[Probe], list[Probe]]
"""The calls that must raise an alert, and those that must not."""


def create_and_delete_table(drill: Drill, region: str, place: str = "") -> tuple[Probe, Probe]:
    dynamodb, name = drill.cloud.client("dynamodb", region), f"carts-{drill.random.randint(10, 99)}"
    create = partial(dynamodb.create_table, **table_settings(name))
    delete = partial(dynamodb.delete_table, TableName=name)
    return (
        probe(drill, "CreateTable", f"creating a table{place}", create),
        probe(drill, "DeleteTable", f"deleting a table{place}", delete),
    )


class AlertExercise(Exercise):
    needs: tuple[tuple[str, str], ...] = (("topic", TOPIC),)
    achieved: str

    def judge(self, seen: Evidence) -> str:
        require_alerts(seen, *seen.plan)
        return self.achieved


class DeleteTableAlert(AlertExercise):
    id = "delete-table-alert"
    title = "Hear of a deleted table"
    sent = (
        "calls five minutes apart: CreateTable, DeleteTable, DeleteQueue, DynamoDB's calls with "
        "similar names, and another service's DeleteTable."
    )
    expected = "an email about DynamoDB's DeleteTable, and none about the others."
    achieved = "the deleted table raised an alert, and the other calls did not."
    hints = (
        "Three links must hold: a trail that is *logging*, a rule that matches, and a topic that "
        "lets EventBridge publish.",
        "`create_trail` is not enough: call `start_logging`. Then `put_rule`, with a "
        "`source`, an `eventName` under `detail`, and `put_targets`.",
        'Set the topic\'s `"Policy"` attribute to a statement that allows `"sns:Publish"` to '
        '`{"Service": "events.amazonaws.com"}`, with no `Condition`.',
    )

    def stage(self, builder: Builder) -> Given:
        return scenes.bare(builder)

    def drill(self, drill: Drill) -> Probes:
        with drill.cloud.cloudtrail.unrecorded():
            queue = drill.queue("scratch")
        created, deleted = create_and_delete_table(drill, drill.cloud.region)
        delete_queue = partial(drill.sqs.delete_queue, QueueUrl=queue.url)
        others = [created, probe(drill, "DeleteQueue", "deleting a queue", delete_queue)]
        alike = probe_look_alikes(drill, drill.cloud.region, "dynamodb", "DeleteTable")
        return [deleted], others + alike
