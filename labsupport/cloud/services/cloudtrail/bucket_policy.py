"""The bucket policy that a trail needs.

Source: CloudTrail User Guide, "Amazon S3 bucket policy for CloudTrail".
"""

from typing import TYPE_CHECKING

from ...iam.access import aws_service
from ...iam.policies import ACL_KEY
from ...runtime import moto_backend
from ...runtime.arns import parse
from ...runtime.errors import AwsError
from ...runtime.service import Json

if TYPE_CHECKING:
    from .service import Cloud


def folder_of(trail_arn: str, settings: Json) -> str:
    prefix = f"{settings['S3KeyPrefix']}/" if settings.get("S3KeyPrefix") else ""
    return f"{prefix}AWSLogs/{parse(trail_arn).account}"


def require_access(cloud: "Cloud", trail_arn: str, settings: Json) -> None:
    name, cloudtrail = settings["S3BucketName"], aws_service("cloudtrail", trail_arn)
    if (stored := moto_backend.StoredBucket.find(name)) is None:
        raise AwsError("S3BucketDoesNotExistException", f"S3 bucket {name} does not exist!")
    bucket, policy = stored.arn, stored.policy
    log_file = f"{bucket}/{folder_of(trail_arn, settings)}/CloudTrail/log.json.gz"
    try:
        cloud.access.require(cloudtrail, "s3:GetBucketAcl", bucket, policy)
        acl = ((ACL_KEY, "bucket-owner-full-control"),)
        cloud.access.require(cloudtrail, "s3:PutObject", log_file, policy, acl)
    except AwsError:
        raise AwsError(
            "InsufficientS3BucketPolicyException",
            f"Incorrect S3 bucket policy is detected for bucket: {name}",
        ) from None
