"""State machines and their executions.

Source: CreateStateMachine, StartExecution and DescribeExecution.
"""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ...iam.policies import Principal
from ...runtime import trace
from ...runtime.arns import Arn, parse
from ...runtime.errors import AwsError, NotModelledError
from ...runtime.origin import Origin, origin_of_call
from ...runtime.paging import page
from ...runtime.service import Api, Call, Json, operation
from ...shared.json_text import strict_json
from ...shared.tagging import Tags, given_tags
from .causes import NoSuchStateMachine

if TYPE_CHECKING:
    from .service import Cloud


MAX_INPUT_BYTES = 262_144
_PAGING = ("nextToken", "maxResults", "nextToken")
_NAME = re.compile(r"""[^\s<>{}\[\]?*"#%\\^|~`$&,;:/\x00-\x1f\x7f-\x9f]{1,80}""")
_MACHINE_SUMMARY = ("stateMachineArn", "name", "type", "creationDate")


@dataclass
class StateMachine:
    described: Json
    tags: Tags
    executions: dict[str, Json] = field(default_factory=dict)


class MachineApi(Api):
    cloud: "Cloud"

    def start(
        self, caller: Principal, arn: str, text: str, origin: Origin, name: str | None = None
    ) -> Json:
        cloud, machine = self.cloud, self._machine(caller, "StartExecution", arn)
        if len(text.encode()) > MAX_INPUT_BYTES:
            raise AwsError("ValidationException", f"The input is over {MAX_INPUT_BYTES} bytes.")
        _parsed(text, "InvalidExecutionInput", "Invalid State Machine Execution Input")
        track = cloud.ids.uuid()
        name = _checked(name or track)
        execution_arn = f"{arn.replace(':stateMachine:', ':execution:')}:{name}"
        if earlier := machine.executions.get(execution_arn):
            if (earlier["input"], earlier["status"]) == (text, "RUNNING"):
                return earlier
            raise AwsError("ExecutionAlreadyExists", f"Execution Already Exists: '{execution_arn}'")
        cloud.record(origin.sent(cloud.clock.now, track, arn, text))
        cloud.record(trace.Done(cloud.clock.now, track, arn))
        machine.executions[execution_arn] = {
            "executionArn": execution_arn,
            "stateMachineArn": arn,
            "name": name,
            "status": "RUNNING",
            "startDate": cloud.now,
            "input": text,
        }
        return machine.executions[execution_arn]

    @operation("type", "tags")
    def create_state_machine(self, call: Call, name: str, definition: str, role_arn: str) -> Json:
        arn = str(Arn("states", call.region, call.caller.account, f"stateMachine:{_checked(name)}"))
        self.cloud.access.require(call.caller, "states:CreateStateMachine", arn)
        if call.params.get("type", "STANDARD") != "STANDARD":
            raise NotModelledError("Express workflows")
        if parse(role_arn).service != "iam":
            raise AwsError("InvalidArn", f"Invalid Role Arn: '{role_arn}'")
        self.cloud.access.require(call.caller, "iam:PassRole", role_arn)
        _check_definition(definition)
        described = {
            "stateMachineArn": arn,
            "name": name,
            "status": "ACTIVE",
            "definition": definition,
            "roleArn": role_arn,
            "type": "STANDARD",
            "creationDate": self.cloud.now,
        }
        machine = StateMachine(described, given_tags(self.cloud, call, arn))
        kept = self.cloud.stepfunctions.machines.setdefault(arn, machine).described
        if kept["definition"] != definition:
            raise AwsError("StateMachineAlreadyExists", f"State Machine Already Exists: '{arn}'")
        return {"stateMachineArn": arn, "creationDate": kept["creationDate"]}

    @operation()
    def describe_state_machine(self, call: Call, state_machine_arn: str) -> Json:
        return dict(self._machine(call.caller, call.operation, state_machine_arn).described)

    @operation(*_PAGING)
    def list_state_machines(self, call: Call) -> Json:
        self.cloud.access.require(call.caller, "states:ListStateMachines", "*")
        found = [
            {name: machine.described[name] for name in _MACHINE_SUMMARY}
            for arn, machine in self.cloud.stepfunctions.machines.items()
            if parse(arn)[1:3] == (call.region, call.caller.account)
        ]
        return page("stateMachines", found, call, _PAGING)

    @operation()
    def delete_state_machine(self, call: Call, state_machine_arn: str) -> Json:
        self.cloud.access.require(call.caller, "states:DeleteStateMachine", state_machine_arn)
        self.cloud.stepfunctions.machines.pop(state_machine_arn, None)
        return {}

    @operation("input")
    def start_execution(self, call: Call, state_machine_arn: str, name: str | None = None) -> Json:
        text = call.params.get("input", "{}")
        started = self.start(call.caller, state_machine_arn, text, origin_of_call(), name)
        return {"executionArn": started["executionArn"], "startDate": started["startDate"]}

    @operation(*_PAGING)
    def list_executions(
        self, call: Call, state_machine_arn: str = "", status_filter: str | None = None
    ) -> Json:
        """The newest comes first."""
        machine = self._machine(call.caller, call.operation, state_machine_arn)
        found = [
            {name: value for name, value in execution.items() if name != "input"}
            for execution in reversed(machine.executions.values())
            if status_filter in (None, execution["status"])
        ]
        return page("executions", found, call, _PAGING)

    @operation()
    def describe_execution(self, call: Call, execution_arn: str) -> Json:
        return self._execution(call, execution_arn) | {"inputDetails": {"included": True}}

    @operation()
    def stop_execution(self, call: Call, execution_arn: str) -> Json:
        execution = self._execution(call, execution_arn)
        execution["status"] = "ABORTED"
        return {"stopDate": execution.setdefault("stopDate", self.cloud.now)}

    def _machine(self, caller: Principal, action: str, arn: str) -> StateMachine:
        if parse(arn).service != "states":
            raise AwsError("InvalidArn", f"Invalid Arn: '{arn}'")
        self.cloud.access.require(caller, f"states:{action}", arn)
        if arn not in self.cloud.stepfunctions.machines:
            raise AwsError(
                "StateMachineDoesNotExist", f"State Machine Does Not Exist: '{arn}'"
            ).owing_to(NoSuchStateMachine(arn))
        return self.cloud.stepfunctions.machines[arn]

    def _execution(self, call: Call, arn: str) -> Json:
        self.cloud.access.require(call.caller, f"states:{call.operation}", arn)
        machine = self.cloud.stepfunctions.machines.get(
            arn.rpartition(":")[0].replace(":execution:", ":stateMachine:")
        )
        if machine is None or arn not in machine.executions:
            raise AwsError("ExecutionDoesNotExist", f"Execution Does Not Exist: '{arn}'")
        return machine.executions[arn]


def _checked(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise AwsError("InvalidName", f"Invalid Name: '{name}'")
    return name


def _parsed(text: str, code: str, heading: str) -> Any:
    try:
        return strict_json(text)
    except ValueError as error:
        raise AwsError(code, f"{heading}: '{error}'") from None


def _check_definition(definition: str) -> None:
    heading = "Invalid State Machine Definition"
    match _parsed(definition, "InvalidDefinition", heading):
        case {"StartAt": str(first), "States": dict(states)} if first in states:
            return
    raise AwsError("InvalidDefinition", f"{heading}: 'StartAt must name one of the States'")
