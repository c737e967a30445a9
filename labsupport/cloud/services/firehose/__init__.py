"""Amazon Data Firehose, into S3."""

from ...runtime.spec import Refusal, ServiceSpec
from . import causes
from .events import Delivered, DeliveryDelayed
from .service import Firehose

__all__ = ["SPEC", "Delivered", "DeliveryDelayed", "Firehose", "causes"]

SPEC = ServiceSpec(
    "firehose",
    Firehose,
    creates=("CreateDeliveryStream",),
    resource_parameters=("DeliveryStreamName",),
    data_events=("PutRecord", "PutRecordBatch"),
    denial=Refusal("AccessDeniedException", 400),
    invalid_code="ValidationException",
)
