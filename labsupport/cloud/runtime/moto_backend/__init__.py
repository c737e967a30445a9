"""moto, called in process. Its private names appear here alone, and its version is pinned."""

from .buckets import StoredBucket, StoredObject, bucket_names, bucket_owner
from .calls import answer, answer_dynamodb
from .roles import (
    ADMINISTRATOR_POLICIES,
    identity_policies,
    inline_policies,
    longest_session,
    trust_policy,
)
from .secrets import StoredKeys, next_secret_being, secret_names, stored_parameter, stored_secret
from .state import emptied, is_its_hook, is_loaded
from .tables import StoredTable, table_names
from .wire import WireRequest, to_cbor

__all__ = [
    "ADMINISTRATOR_POLICIES",
    "StoredBucket",
    "StoredKeys",
    "StoredObject",
    "StoredTable",
    "WireRequest",
    "answer",
    "answer_dynamodb",
    "bucket_names",
    "bucket_owner",
    "emptied",
    "identity_policies",
    "inline_policies",
    "is_its_hook",
    "is_loaded",
    "longest_session",
    "next_secret_being",
    "secret_names",
    "stored_parameter",
    "stored_secret",
    "table_names",
    "to_cbor",
    "trust_policy",
]
