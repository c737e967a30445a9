"""AWS Step Functions, as far as a target goes: an execution starts, with its input.

No state is run, so an execution stays RUNNING until it is stopped.
Source: CreateStateMachine, StartExecution and DescribeExecution.
"""

from ...runtime.spec import PageSize, Refusal, ServiceSpec, TagDialect
from . import causes
from .service import StepFunctions

__all__ = ["SPEC", "StepFunctions", "causes"]

SPEC = ServiceSpec(
    "stepfunctions",
    StepFunctions,
    iam_prefix="states",
    endpoint_prefix="states",
    creates=("CreateStateMachine",),
    denial=Refusal("AccessDeniedException", 400),
    invalid_code="ValidationException",
    page_sizes={"ListExecutions": PageSize(100, 1_000), "ListStateMachines": PageSize(100, 1_000)},
    tags=TagDialect("tags", ("key", "value"), "TooManyTags", Refusal("ResourceNotFound", 400)),
)
