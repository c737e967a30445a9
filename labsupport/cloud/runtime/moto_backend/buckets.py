"""The S3 buckets and objects that moto keeps."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from .state import is_loaded


def bucket_names(account: str) -> list[str]:
    if not is_loaded("s3"):
        return []
    from moto.s3.models import s3_backends

    return list(s3_backends[account]["aws"].buckets)


def bucket_owner(name: str) -> str | None:
    from moto.s3.models import s3_backends

    return s3_backends.bucket_accounts.get(name, (None, None))[1]


@dataclass(frozen=True)
class StoredObject:
    """One version of an S3 object. Two are equal if they stand for the same upload."""

    _stored: Any

    @property
    def key(self) -> str:
        return str(self._stored.name)

    @property
    def version(self) -> str | None:
        return None if self._stored.version_id == "null" else str(self._stored.version_id)

    @property
    def is_marker(self) -> bool:
        """A delete marker has only a key, a version and a date."""
        return not hasattr(self._stored, "etag")

    @property
    def made(self) -> datetime:
        made: datetime = self._stored.last_modified
        return made.replace(tzinfo=UTC)

    @property
    def data(self) -> bytes:
        return bytes(self._stored.value)

    @property
    def etag(self) -> str:
        return str(self._stored.etag).strip('"')

    @property
    def size(self) -> int:
        return int(self._stored.size)

    @property
    def storage_class(self) -> str:
        return str(self._stored.storage_class)

    @property
    def grants(self) -> set[tuple[str, str]]:
        grants = self._stored.acl.grants if self._stored.acl else []
        return {
            (to.uri or to.id, may) for g in grants for to in g.grantees for may in g.permissions
        }

    def restore_until(self, moment: datetime | None) -> None:
        self._stored.set_expiry(moment)


class StoredBucket:
    """An S3 bucket, reached without the cost of a call."""

    def __init__(self, stored: Any) -> None:
        self._stored = stored
        self.name: str = stored.name
        self.arn = f"arn:aws:s3:::{stored.name}"
        self.owner: str = stored.account_id
        self.region: str = stored.region_name

    @classmethod
    def find(cls, name: str) -> "StoredBucket | None":
        from moto.s3.models import s3_backends

        owner = bucket_owner(name)
        stored = s3_backends[owner]["aws"].buckets.get(name) if owner else None
        return cls(stored) if stored else None

    @property
    def policy(self) -> str | None:
        stored = self._stored.policy
        return stored.decode() if isinstance(stored, bytes) else stored

    def leave_its_policy_to_us(self) -> None:
        """moto would apply each Deny to everyone, whatever its Principal and Condition."""
        from moto.iam.access_control import PermissionResult

        self._stored.get_permission = lambda *_: PermissionResult.NEUTRAL

    @property
    def has_versions(self) -> bool:
        """Whether versioning is on, or was."""
        return self._stored.versioning_status is not None

    def object(self, key: str, version: str | None = None) -> StoredObject | None:
        """None also for a delete marker."""
        versions = reversed(self._stored.keys.getlist(key, []))
        found = next((v for v in versions if version in (None, v.version_id)), None)
        return StoredObject(found) if hasattr(found, "etag") else None

    def holds(self, found: StoredObject) -> bool:
        return self.object(found.key, found.version or "null") == found

    def key_of_upload(self, upload_id: str) -> str | None:
        upload = self._stored.multiparts.get(upload_id)
        return str(upload.key_name) if upload else None

    def latest_version(self, key: str) -> str | None:
        versions = self._stored.keys.getlist(key, [])
        return str(versions[-1].version_id) if versions else None

    @property
    def is_versioned(self) -> bool:
        return bool(self._stored.is_versioned)

    def all_keys(self) -> list[str]:
        return sorted(self._stored.keys)

    def versions(self, key: str) -> list[StoredObject]:
        """Oldest first, with the delete markers."""
        return [StoredObject(version) for version in self._stored.keys.getlist(key, [])]

    def tags_of(self, found: StoredObject) -> dict[str, str]:
        tagger = self._backend.tagger
        return {} if found.is_marker else dict(tagger.get_tag_dict_for_resource(found._stored.arn))

    def uploads(self) -> dict[str, str]:
        """The key of each unfinished multipart upload, by its id."""
        return {name: upload.key_name for name, upload in self._stored.multiparts.items()}

    def abort(self, upload_id: str) -> None:
        del self._stored.multiparts[upload_id]

    def mark_deleted(self, key: str) -> str:
        """The new delete marker's version."""
        return str(self._backend._set_delete_marker(self.name, key).version_id)

    def remove(self, found: StoredObject) -> None:
        keys = self._stored.keys
        keys.setlist(found.key, [v for v in keys.getlist(found.key) if v is not found._stored])
        if not keys.getlist(found.key):
            keys.pop(found.key)

    def add_replica(
        self, source: "StoredBucket", found: StoredObject, storage_class: str | None
    ) -> StoredObject:
        """With the original's version, date, metadata and tags."""
        original = found._stored
        if found.is_marker:
            replica = self._stored.keys[found.key] = type(original)(original)
        else:
            storage = storage_class or found.storage_class
            replica = self._backend.put_object(
                self.name, found.key, found.data, storage, found.etag
            )
            replica.set_metadata(dict(original.metadata))
        replica._version_id, replica.last_modified = original.version_id, original.last_modified
        if tags := source.tags_of(found):
            self._backend.put_object_tagging(replica, tags)
        return StoredObject(replica)

    @property
    def _backend(self) -> Any:
        from moto.s3.models import s3_backends

        return s3_backends[self.owner]["aws"]
