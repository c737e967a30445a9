"""The services that moto keeps: who may call them, and what they would only pretend to do."""

from collections.abc import Iterator
from typing import TYPE_CHECKING
from urllib.parse import unquote

from ..iam import policies
from ..iam.access import role_session
from ..services.dynamodb import table_deletion
from ..services.dynamodb.time_to_live import TimeToLive, table_arn
from ..services.kms import Kms
from . import moto_backend
from .arns import parse
from .errors import AwsError, NotModelledError
from .service import Call, Json

if TYPE_CHECKING:
    from ..cloud import Cloud

SERVICES = ("iam", "sts", "kms", "dynamodb", "s3")

# moto would save these and then not act on them as AWS does.
_NOT_MODELLED = {
    "iam": {"PutRolePermissionsBoundary", "CreateAccessKey"},
    "dynamodb": {
        "PutResourcePolicy",
        "EnableKinesisStreamingDestination",
        # moto runs PartiQL, but the tables that it needs permission for are inside the statement.
        "ExecuteStatement",
        "BatchExecuteStatement",
        "ExecuteTransaction",
    },
    "s3": {
        "PutBucketNotification",
        "GetBucketNotification",
        "PutObjectAnnotation",
        "DeleteObjectAnnotation",
        "RenameObject",
        "UpdateObjectEncryption",
        "PutBucketLifecycle",
        "PutBucketLifecycleConfiguration",
        "PutBucketLogging",
        "PutBucketReplication",
    },
}
_NOT_MODELLED_PARAMETERS = ("PermissionsBoundary", "ResourcePolicy", "Policy", "PolicyArns")

# Operations whose IAM action has another name, from the Service Authorization Reference.
_S3_ACTIONS = {
    "HeadObject": "GetObject",
    "HeadBucket": "ListBucket",
    "ListObjects": "ListBucket",
    "ListObjectsV2": "ListBucket",
    "ListBuckets": "ListAllMyBuckets",
    "CopyObject": "PutObject",
    "CreateMultipartUpload": "PutObject",
    "UploadPart": "PutObject",
    "UploadPartCopy": "PutObject",
    "ListObjectVersions": "ListBucketVersions",
    "ListParts": "ListMultipartUploadParts",
    "ListMultipartUploads": "ListBucketMultipartUploads",
    "CompleteMultipartUpload": "PutObject",
    "PutBucketNotificationConfiguration": "PutBucketNotification",
    "GetBucketNotificationConfiguration": "GetBucketNotification",
}
_TRANSACTION_ACTIONS = {
    "Put": "PutItem",
    "Get": "GetItem",
    "Update": "UpdateItem",
    "Delete": "DeleteItem",
    "ConditionCheck": "ConditionCheckItem",
}
_LISTINGS = {("dynamodb", "ListTables"): "TableNames", ("s3", "ListBuckets"): "Buckets"}


class MotoServices:
    def __init__(self, cloud: "Cloud") -> None:
        self._cloud = cloud
        self._kms = Kms(cloud)
        self._time_to_live = TimeToLive(cloud)

    def answer(self, call: Call) -> Json:
        self._cloud.ambient.lend()
        self._cloud.limits.note_storage_call()
        if call.service == "kms":
            return self._kms.answer(call)
        _refuse_if_not_modelled(call)
        if call.service == "sts":
            return self._answer_sts(call)
        for action, resource in _needs(call):
            self._cloud.access.require(call.caller, f"{call.service}:{action}", resource)
        if call.service == "s3" and len(self._cloud.access.accounts) > 1:
            _refuse_foreign_buckets(call)
        if call.operation == "UpdateTimeToLive":
            return self._time_to_live.update(call)
        listing = _LISTINGS.get((call.service, call.operation))
        if listing and not moto_backend.is_loaded(call.service):
            return {listing: []}
        response = self._cloud.s3.answer(call) if call.service == "s3" else call.ask_moto(call)
        if call.service == "dynamodb" and "Error" not in response:
            self._time_to_live.note(call)
        if call.operation == "DeleteTable":
            table_deletion.reword(response)
        if _found_no_object(call, response):
            # Only who may list a bucket learns that a key is absent (GetObject).
            bucket = f"arn:aws:s3:::{call.params['Bucket']}"
            self._cloud.access.require(call.caller, "s3:ListBucket", bucket)
        if call.service == "iam" and not call.operation.startswith(("Get", "List")):
            self._cloud.access.forget_decisions()
            self._cloud.lambda_.wake_pollers()
        return response

    def _answer_sts(self, call: Call) -> Json:
        caller, access = call.caller, self._cloud.access
        if call.operation == "GetCallerIdentity":
            return {"UserId": caller.sender_id, "Account": caller.account, "Arn": caller.arn}
        if call.operation != "AssumeRole":
            raise NotModelledError(f"sts {call.operation}")
        role = call.params["RoleArn"]
        if not access.may_assume(caller, role):
            raise AwsError(
                "AccessDenied",
                f"User: {caller.arn} is not authorized to perform: sts:AssumeRole "
                f"on resource: {role}",
                403,
            )
        response = call.ask_moto(call)
        session = role_session(role, call.params["RoleSessionName"])
        response["Credentials"]["AccessKeyId"] = access.issue_key(session)
        return response


def _refuse_if_not_modelled(call: Call) -> None:
    if call.service not in SERVICES or call.operation in _NOT_MODELLED.get(call.service, ()):
        raise NotModelledError(f"{call.service} {call.operation}")
    for name in _NOT_MODELLED_PARAMETERS:
        if name in call.params:
            raise NotModelledError(f"the parameter {name} of {call.service} {call.operation}")
    for name in ("PolicyDocument", "AssumeRolePolicyDocument"):
        if name in call.params and policies.is_policy(call.params[name]):
            policies.refuse_unmodelled_conditions(call.params[name])


def _refuse_foreign_buckets(call: Call) -> None:
    """A bucket's ARN names no account, and with no bucket policy only its own gets in."""
    if call.operation == "CreateBucket":
        return
    for _, arn in _needs(call):
        owner = moto_backend.bucket_owner(parse(arn).resource.partition("/")[0])
        if owner not in (None, call.caller.account):
            raise AwsError("AccessDenied", "Access Denied", 403)


def _found_no_object(call: Call, response: Json) -> bool:
    code = response.get("Error", {}).get("Code")
    return call.operation in ("GetObject", "HeadObject") and code in ("NoSuchKey", "404")


def _needs(call: Call) -> Iterator[tuple[str, str]]:
    """The actions and resources for which the caller needs permission."""
    params = call.params
    if call.operation == "DeleteObjects":
        for item in params["Delete"]["Objects"]:
            yield "DeleteObject", f"arn:aws:s3:::{params['Bucket']}/{item['Key']}"
    elif call.service == "s3":
        path = "/".join(params[part] for part in ("Bucket", "Key") if part in params)
        action = _S3_ACTIONS.get(call.operation, call.operation)
        if "VersionId" in params and action in ("GetObject", "DeleteObject"):
            action += "Version"
        yield action, f"arn:aws:s3:::{path or '*'}"
        if "CopySource" in params:
            yield "GetObject", f"arn:aws:s3:::{_copied_path(params['CopySource'])}"
    elif "TransactItems" in params:
        for step in params["TransactItems"]:
            for kind, request in step.items():
                yield _TRANSACTION_ACTIONS[kind], table_arn(call, request["TableName"])
    elif "TableName" in params or "RequestItems" in params:
        index = f"/index/{params['IndexName']}" if "IndexName" in params else ""
        for table in params.get("RequestItems") or [params.get("TableName", "")]:
            yield call.operation, table_arn(call, table) + index
    else:
        yield call.operation, "*"


def _copied_path(source: str) -> str:
    """botocore has already turned every form of CopySource into one quoted string."""
    return unquote(source.partition("?versionId=")[0]).lstrip("/")
