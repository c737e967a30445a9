"""Changing a stream's shards, or leaving that to Kinesis.

Source: UpdateShardCount, SplitShard, MergeShards and UpdateStreamMode; Kinesis Data Streams
Developer Guide, "Quotas and Limits".
"""

from typing import TYPE_CHECKING

from ...runtime.errors import AwsError, NotModelledError
from ...runtime.service import Api, Call, Json, operation
from .errors import described, invalid, refusal
from .shard import Shard
from .stream import Stream, even_starts

if TYPE_CHECKING:
    from .service import Cloud

MAX_SHARDS = 500
"""The local cloud's own limit. AWS's quota depends on the Region."""
_TIMES_A_DAY = {"UpdateShardCount": 10, "UpdateStreamMode": 2}


class ScalingApi(Api):
    cloud: "Cloud"

    @operation("StreamName", "StreamARN", "ScalingType")
    def update_shard_count(self, call: Call, target_shard_count: int) -> Json:
        stream = self._provisioned(call)
        current = len(stream.open)
        if not current / 2 <= target_shard_count <= current * 2:
            how = "up over double" if target_shard_count > current else "down below half"
            raise invalid(
                f"UpdateShardCount cannot scale {how} your current open shard count. Current open "
                f"shard count: {current} Target shard count: {target_shard_count}"
            )
        if target_shard_count > MAX_SHARDS:
            raise NotModelledError(f"streams of more than {MAX_SHARDS} shards")
        self._count_change(stream, call.operation)
        _reshard(stream, even_starts(target_shard_count))
        return {
            "StreamName": stream.name,
            "CurrentShardCount": current,
            "TargetShardCount": target_shard_count,
            "StreamARN": stream.arn,
        }

    @operation("StreamName", "StreamARN")
    def split_shard(self, call: Call, shard_to_split: str, new_starting_hash_key: str) -> Json:
        stream = self._provisioned(call)
        shard, key = _open_shard(stream, shard_to_split), new_starting_hash_key
        if not key.isdecimal() or not shard.start < int(key) < shard.end:
            raise invalid(
                f"NewStartingHashKey {key} is not inside the hash key range of shard {shard.id} "
                f"in stream {described(stream.arn)}."
            )
        _reshard(stream, [*(other.start for other in stream.open), int(key)])
        return {}

    @operation("StreamName", "StreamARN")
    def merge_shards(self, call: Call, shard_to_merge: str, adjacent_shard_to_merge: str) -> Json:
        stream = self._provisioned(call)
        pair = [_open_shard(stream, name) for name in (shard_to_merge, adjacent_shard_to_merge)]
        lower, upper = sorted(pair, key=lambda shard: shard.start)
        if lower.end != upper.start:
            raise invalid(
                f"Shards {shard_to_merge} and {adjacent_shard_to_merge} in stream "
                f"{described(stream.arn)} are not an adjacent pair of shards eligible for merging"
            )
        _reshard(stream, [shard.start for shard in stream.open if shard is not upper])
        return {}

    @operation("StreamARN")
    def update_stream_mode(self, call: Call, stream_mode_details: Json) -> Json:
        """The stream keeps the shards that it has."""
        stream, mode = self.cloud.kinesis.named_in(call), stream_mode_details["StreamMode"]
        stream.require_active()
        if mode != stream.mode:
            self._count_change(stream, call.operation)
            stream.mode = mode
            stream.begin("UPDATING")
        return {}

    def _provisioned(self, call: Call) -> Stream:
        stream = self.cloud.kinesis.named_in(call)
        if stream.mode == "ON_DEMAND":
            raise AwsError(
                "ValidationException",
                f"Request is invalid. Stream {described(stream.arn)} is in On-Demand mode.",
            )
        stream.require_active()
        return stream

    def _count_change(self, stream: Stream, change: str) -> None:
        now, most = self.cloud.clock.now, _TIMES_A_DAY[change]
        recent = [at for at in stream.changes.get(change, []) if at > now - 86_400]
        if len(recent) >= most:
            raise refusal(
                "LimitExceededException",
                f"{change} cannot be called more than {most} times in 24 hours on stream "
                f"{described(stream.arn)}.",
            )
        stream.changes[change] = [*recent, now]


def _reshard(stream: Stream, starts: list[int]) -> None:
    stream.reshard(starts)
    stream.begin("UPDATING")


def shard_of(stream: Stream, name: str) -> Shard:
    if name not in stream.shards:
        message = f"Shard {name} in stream {described(stream.arn)} does not exist"
        raise refusal("ResourceNotFoundException", message)
    return stream.shards[name]


def _open_shard(stream: Stream, name: str) -> Shard:
    shard = shard_of(stream, name)
    if shard.closed_at is not None:
        raise invalid(
            f"Shard {name} in stream {described(stream.arn)} has already been merged or split."
        )
    return shard
