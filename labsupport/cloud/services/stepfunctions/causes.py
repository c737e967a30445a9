"""Why an execution did not start."""

from ...runtime.arns import name_of
from ...runtime.cause import Cause


class NoSuchStateMachine(Cause, code="states.no-such-state-machine"):
    arn: str

    def __str__(self) -> str:
        return f"there is no state machine named {name_of(self.arn)}"
