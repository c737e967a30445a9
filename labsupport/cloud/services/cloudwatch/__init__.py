"""Amazon CloudWatch: metrics and alarms."""

from ...runtime.spec import PageSize, Refusal, ServiceSpec, TagDialect
from .service import CloudWatch

__all__ = ["SPEC", "CloudWatch"]

SPEC = ServiceSpec(
    "cloudwatch",
    CloudWatch,
    endpoint_prefix="monitoring",
    creates=("PutMetricAlarm",),
    data_events=("PutMetricData", "GetMetricData", "GetMetricStatistics", "ListMetrics"),
    invalid_code="ValidationError",
    bad_token_code="InvalidNextToken",
    page_sizes={"ListMetrics": PageSize(500, 500)},
    tags=TagDialect(
        "Tags", ("Key", "Value"), "InvalidParameterValue", Refusal("ResourceNotFoundException", 404)
    ),
)
