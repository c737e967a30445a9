"""Step Functions' state machines, without their executions."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...cloud import Cloud
from ..figures import Box
from ..kind import Kind
from ..paging import pages
from ..resource import Resource, owner_of
from ..source import Source

if TYPE_CHECKING:
    from ..model import Blueprint


@dataclass(frozen=True)
class StateMachine(Resource):
    definition: str
    role: str


class StateMachines(Kind[StateMachine]):
    noun = "state machine"
    service = "stepfunctions"
    created_by = ("CreateStateMachine",)
    fields = ("state_machines",)
    restore_order = 130
    box_order = 90
    named_in = ("integration",)
    arn_prefix = "states:"
    caption_by_arn = "workflow"

    def read(self, source: Source) -> Iterator[StateMachine]:
        workflows = source.client("stepfunctions")
        for arn in pages(workflows.list_state_machines, "stateMachines[].stateMachineArn"):
            found = workflows.describe_state_machine(stateMachineArn=arn)
            yield StateMachine(arn, found["definition"], found["roleArn"])

    def restore(self, built: "Blueprint", cloud: Cloud) -> None:
        for machine in built.state_machines:
            owner_of(cloud, machine.arn, "stepfunctions").create_state_machine(
                name=machine.name, definition=machine.definition, roleArn=machine.role
            )

    def roles(self, resource: StateMachine) -> Iterable[str]:
        return [resource.role]

    def boxes(self, built: "Blueprint") -> Iterator[Box]:
        return (Box(machine.arn, machine.name) for machine in built.state_machines)


KIND = StateMachines()
