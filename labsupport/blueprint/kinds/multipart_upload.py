"""S3's unfinished uploads."""

from ..kind import NotCopied


class MultipartUploads(NotCopied):
    noun = "multipart upload"
    service = "s3"
    created_by = ("CreateMultipartUpload",)
    not_copied = "It holds data, and a copy's buckets start empty."


KIND = MultipartUploads()
