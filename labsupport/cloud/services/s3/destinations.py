"""Queues, topics and functions, which S3 reaches as a service acting for one bucket.

Source: S3 User Guide, "Granting permissions to publish event notification messages to a
destination".
"""

from dataclasses import replace
from typing import TYPE_CHECKING

from ...iam.access import aws_service
from ...iam.policies import Principal
from ...runtime.arns import parse
from ...runtime.errors import AwsError
from ...runtime.interfaces import Parcel
from ...runtime.moto_backend import StoredBucket
from ...runtime.origin import Origin

if TYPE_CHECKING:
    from .service import Cloud

_SUBJECT = "Amazon S3 Notification"


def send(cloud: "Cloud", bucket: StoredBucket, arn: str, body: str, origin: Origin) -> None:
    cloud.deliver(_sender(bucket), arn, Parcel(body, subject=_SUBJECT), origin)


def obstacle(cloud: "Cloud", bucket: StoredBucket, arn: str) -> tuple[str, str] | None:
    """If S3 could not send there: its name for the destination, and the little that it says."""
    sender, service = _sender(bucket), parse(arn).service
    noun = "queue" if service == "sqs" else "topic"
    if service != "lambda" and not cloud.destination(arn).exists(arn):
        return arn, f"The destination {noun} does not exist"
    try:
        cloud.destination(arn).admit(sender, arn)
    except AwsError:
        if service == "lambda":
            return f"{arn}, null", f"Not authorized to invoke function [{arn}]"
        return arn, (
            f"Permissions on the destination {noun} do not allow S3 to publish notifications "
            "from this bucket"
        )
    return None


def _sender(bucket: StoredBucket) -> Principal:
    """A bucket's ARN names no account, which is why policies ask for aws:SourceAccount too."""
    return replace(aws_service("s3", bucket.arn), account=bucket.owner)
