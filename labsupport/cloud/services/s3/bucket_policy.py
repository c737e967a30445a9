"""PutBucketPolicy. Only AWS's services are held to a bucket policy here."""

from typing import TYPE_CHECKING

from ...iam import policies
from ...iam.policy_conditions import Statement, listed
from ...runtime import moto_backend
from ...runtime.errors import AwsError, NotModelledError
from ...runtime.service import Call, Json

if TYPE_CHECKING:
    from .service import Cloud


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
    policies.refuse_unmodelled_conditions(text, also_modelled=(policies.ACL_KEY,))
    return call.ask_moto(call)


def _is_for_services(statement: Statement) -> bool:
    principal = statement.get("Principal")
    return isinstance(principal, dict) and principal.keys() == {"Service"}
