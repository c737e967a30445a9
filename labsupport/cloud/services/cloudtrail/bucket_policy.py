"""The bucket policy that a trail needs, which is the only kind that the local cloud takes.

Source: CloudTrail User Guide, "Amazon S3 bucket policy for CloudTrail".
"""

from typing import TYPE_CHECKING

from ...iam import policies
from ...iam.access import aws_service
from ...iam.policy_conditions import Statement, listed
from ...runtime import moto_backend
from ...runtime.arns import parse
from ...runtime.errors import AwsError, NotModelledError
from ...runtime.service import Call, Json

if TYPE_CHECKING:
    from ...cloud import Cloud

_ACL_KEY = "s3:x-amz-acl"


def put(cloud: "Cloud", call: Call) -> Json:
    """S3's own calls take no notice of a bucket policy here, so it may concern services alone."""
    text, bucket = call.params["Policy"], f"arn:aws:s3:::{call.params['Bucket']}"
    cloud.access.require(call.caller, "s3:PutBucketPolicy", bucket)
    if moto_backend.bucket_owner(call.params["Bucket"]) not in (None, call.caller.account):
        raise AwsError("AccessDenied", "Access Denied", 403)
    if not policies.is_policy(text):
        raise AwsError("MalformedPolicy", "Policies must be valid JSON, with a Statement.")
    for statement in policies.statements_of(text):
        if "Principal" not in statement and "NotPrincipal" not in statement:
            raise AwsError("MalformedPolicy", "Missing required field Principal")
        if not _is_for_services(statement):
            raise NotModelledError("bucket policies for anyone but an AWS service")
        resources = listed(statement.get("Resource", ""))
        if any(
            resource != bucket and not resource.startswith(f"{bucket}/") for resource in resources
        ):
            raise AwsError("MalformedPolicy", "Policy has invalid resource")
    policies.refuse_unmodelled_conditions(text, also_modelled=(_ACL_KEY,))
    return call.ask_moto(call)


def _is_for_services(statement: Statement) -> bool:
    principal = statement.get("Principal")
    return isinstance(principal, dict) and principal.keys() == {"Service"}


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
        acl = ((_ACL_KEY, "bucket-owner-full-control"),)
        cloud.access.require(cloudtrail, "s3:PutObject", log_file, policy, acl)
    except AwsError:
        raise AwsError(
            "InsufficientS3BucketPolicyException",
            f"Incorrect S3 bucket policy is detected for bucket: {name}",
        ) from None
