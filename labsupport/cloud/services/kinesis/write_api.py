"""Putting records.

Source: PutRecord and PutRecords.
"""

from typing import TYPE_CHECKING

from ...runtime.errors import AwsError
from ...runtime.origin import Origin, origin_of_call
from ...runtime.service import Api, Call, Json, as_bytes, operation
from .errors import broken_constraint, invalid
from .shard import HASH_KEYS, MIB
from .stream import Stream, size_of

if TYPE_CHECKING:
    from .service import Cloud

MAX_KEY_LENGTH = 256
MAX_BATCH_BYTES = 10 * MIB


class WriteApi(Api):
    cloud: "Cloud"

    @operation("StreamName", "StreamARN", "Data", "PartitionKey", "ExplicitHashKey")
    def put_record(self, call: Call, sequence_number_for_ordering: str = "0") -> Json:
        stream = self.cloud.kinesis.named_in(call)
        stream.require_created()
        check_record(stream, call.params)
        if not sequence_number_for_ordering.isdecimal():  # numbers here only ever rise
            rule = "satisfy regular expression pattern: 0|([1-9]\\d{0,128})"
            value = repr(sequence_number_for_ordering)
            raise broken_constraint("sequenceNumberForOrdering", rule, value)
        return _put(stream, call.params, origin_of_call())

    @operation("StreamName", "StreamARN")
    def put_records(self, call: Call, records: list[Json]) -> Json:
        """A bad entry fails the call. A throttled one fails alone, and the call succeeds."""
        stream = self.cloud.kinesis.named_in(call)
        stream.require_created()
        for entry in records:
            check_record(stream, entry)
        if sum(size_of(as_bytes(e["Data"]), e["PartitionKey"]) for e in records) > MAX_BATCH_BYTES:
            raise invalid("Records size exceeds 10 MB limit")
        results, origin = [], origin_of_call()
        for entry in records:
            try:
                results.append(_put(stream, entry, origin))
            except AwsError as error:
                results.append({"ErrorCode": error.code, "ErrorMessage": error.message})
        return {"FailedRecordCount": sum("ErrorCode" in r for r in results), "Records": results}


def check_record(stream: Stream, entry: Json) -> None:
    key, most = entry.get("PartitionKey"), stream.record_kib * 1_024
    if key is None:
        raise broken_constraint("partitionKey", "not be null", "null")
    if not 1 <= len(key) <= MAX_KEY_LENGTH:
        bound = f"less than or equal to {MAX_KEY_LENGTH}" if key else "greater than or equal to 1"
        raise broken_constraint("partitionKey", f"have length {bound}", repr(key))
    if size_of(as_bytes(entry["Data"]), key) > most:
        raise broken_constraint("data", f"have length less than or equal to {most}")
    explicit = entry.get("ExplicitHashKey", "0")
    if not explicit.isdecimal() or int(explicit) >= HASH_KEYS:
        raise invalid(
            "Invalid ExplicitHashKey. ExplicitHashKey must be in the range: [0, 2^128-1]. "
            f"Specified value was {explicit}"
        )


def _put(stream: Stream, entry: Json, origin: Origin) -> Json:
    hash_key = int(entry["ExplicitHashKey"]) if "ExplicitHashKey" in entry else None
    record = stream.put(as_bytes(entry["Data"]), entry["PartitionKey"], hash_key, origin)
    return {"ShardId": record.shard_id, "SequenceNumber": record.sequence_number}
