"""Restoring an archived object, which takes minutes or hours. moto would do it at once.

Source: RestoreObject; S3 User Guide, "Restoring an archived object".
"""

from typing import TYPE_CHECKING

from ...runtime.clock import START_EPOCH, Timer, cancel, to_datetime
from ...runtime.errors import NotModelledError
from ...runtime.moto_backend import StoredBucket, StoredObject
from ...runtime.service import Api, Call, Json, operation
from . import buckets
from .changes import Cause, Change
from .delivery import announce
from .errors import S3Error, invalid, malformed

if TYPE_CHECKING:
    from .service import Cloud

_HOUR, _DAY = 3_600, 86_400
# The far end of what AWS calls typical.
_SECONDS = {
    "GLACIER": {"Expedited": 300, "Standard": 5 * _HOUR, "Bulk": 12 * _HOUR},
    "DEEP_ARCHIVE": {"Standard": 12 * _HOUR, "Bulk": 48 * _HOUR},
}


class Restores(Api):
    cloud: "Cloud"

    def __init__(self, cloud: "Cloud") -> None:
        super().__init__(cloud)
        self._under_way: set[StoredObject] = set()
        self._expiries: dict[StoredObject, Timer] = {}

    @operation("Bucket", "ExpectedBucketOwner", "ChecksumAlgorithm")
    def restore_object(
        self,
        call: Call,
        key: str,
        version_id: str | None = None,
        restore_request: Json | None = None,
    ) -> Json:
        bucket = buckets.named_by(call)
        archived = bucket.object(key, version_id)
        if archived is None:
            raise S3Error("NoSuchKey", "The specified key does not exist.", 404, Key=key)
        days, seconds = _terms(archived, restore_request or {})
        if archived in self._under_way:
            raise S3Error("RestoreAlreadyInProgress", "Object restore is already in progress", 409)
        cause, again = Cause.of(call, self.cloud.s3.ids), archived in self._expiries
        if again:
            self._keep(bucket, archived, days)
        else:
            self._under_way.add(archived)
            self.cloud.clock.after(seconds, self._complete, bucket, archived, days)
            announce(self.cloud, _change(bucket, archived, "Post"), cause)
        return {"ResponseMetadata": {"HTTPStatusCode": 200 if again else 202, **cause.metadata}}

    def show_progress(self, call: Call, head: Json) -> None:
        if self._under_way:
            found = buckets.named_by(call).object(call.params["Key"], call.params.get("VersionId"))
            if found in self._under_way:
                head["Restore"] = 'ongoing-request="true"'

    def _complete(self, bucket: StoredBucket, archived: StoredObject, days: int) -> None:
        self._under_way.remove(archived)
        if bucket.holds(archived):
            change = _change(bucket, archived, "Completed", self._keep(bucket, archived, days))
            announce(self.cloud, change, Cause.of(None, self.cloud.s3.ids))

    def _keep(self, bucket: StoredBucket, archived: StoredObject, days: int) -> float:
        """Until the first midnight, in UTC, after that many days."""
        clock = self.cloud.clock
        until = ((START_EPOCH + clock.now) // _DAY + days + 1) * _DAY - START_EPOCH
        archived.restore_until(to_datetime(until))
        cancel(self._expiries.get(archived))
        self._expiries[archived] = clock.after(until - clock.now, self._expire, bucket, archived)
        return until

    def _expire(self, bucket: StoredBucket, archived: StoredObject) -> None:
        del self._expiries[archived]
        if bucket.holds(archived):
            archived.restore_until(None)
            change = Change(
                bucket, "ObjectRestore:Delete", archived.key, archived.version, archived.etag
            )
            announce(self.cloud, change, Cause.of(None, self.cloud.s3.ids))


def _terms(archived: StoredObject, request: Json) -> tuple[int, int]:
    """For how many days, and in how many seconds."""
    if others := sorted(request.keys() - {"Days", "GlacierJobParameters"}):
        raise NotModelledError(f"{others[0]} in a RestoreRequest")
    if archived.storage_class not in _SECONDS:
        message = "Restore is not allowed for the object's current storage class"
        raise S3Error("InvalidObjectState", message, 403)
    tier = request.get("GlacierJobParameters", {}).get("Tier", "Standard")
    if "Days" not in request or tier not in _SECONDS["GLACIER"]:
        raise malformed()
    if request["Days"] < 1:
        raise invalid("restoration days should be at least 1")
    if tier not in _SECONDS[archived.storage_class]:
        raise invalid(f"{tier} retrievals are not available for {archived.storage_class}")
    return request["Days"], _SECONDS[archived.storage_class][tier]


def _change(
    bucket: StoredBucket, archived: StoredObject, step: str, until: float | None = None
) -> Change:
    described = archived.version, archived.etag, archived.size, archived.storage_class
    return Change(bucket, f"ObjectRestore:{step}", archived.key, *described, until)
