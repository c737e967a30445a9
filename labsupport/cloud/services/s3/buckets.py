"""The bucket that a call names."""

from ...runtime.moto_backend import StoredBucket
from ...runtime.service import Call
from .errors import S3Error


def named_by(call: Call) -> StoredBucket:
    name = call.params["Bucket"]
    bucket = StoredBucket.find(name)
    if bucket is None:
        raise S3Error("NoSuchBucket", "The specified bucket does not exist", 404, BucketName=name)
    if call.params.get("ExpectedBucketOwner", bucket.owner) != bucket.owner:
        raise S3Error("AccessDenied", "Access Denied", 403)
    return bucket
