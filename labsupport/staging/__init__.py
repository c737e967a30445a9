"""Setting a scene with ordinary boto3: the parts of an exercise that are not its lesson."""

from .builder import OUTSIDE_TAG, RUNTIME, Builder, admitting, policy, table_settings
from .given import (
    Api,
    Bucket,
    Deployed,
    Function,
    Given,
    Queue,
    Role,
    Stream,
    Table,
    Topic,
    Workflow,
)

Site = Builder  # a public name

__all__ = [
    "OUTSIDE_TAG",
    "RUNTIME",
    "Api",
    "Bucket",
    "Builder",
    "Deployed",
    "Function",
    "Given",
    "Queue",
    "Role",
    "Site",
    "Stream",
    "Table",
    "Topic",
    "Workflow",
    "admitting",
    "policy",
    "table_settings",
]
