"""Kinesis's part of the trace.

A stored record is also a message. It is `Done` when it is first read, although it stays in the
stream, and `Expired` only if nobody ever read it.
"""

from dataclasses import dataclass, field

from ...runtime import trace
from ...runtime.cause import NO_CAUSE, Cause


@dataclass(frozen=True, slots=True)
class ShardsChanged(trace.Event):
    stream: str
    open: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class ShardWrite(trace.Event):
    """One record was offered to a shard."""

    stream: str
    shard: str
    key: str
    size: int
    """Of the data and the key, in bytes."""
    body: str


@dataclass(frozen=True, slots=True)
class RecordStored(ShardWrite):
    message: str


@dataclass(frozen=True, slots=True)
class PutThrottled(ShardWrite):
    reason: str
    because: Cause = field(default=NO_CAUSE, kw_only=True, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class ReadThrottled(trace.Event):
    stream: str
    shard: str
    reason: str
    because: Cause = field(default=NO_CAUSE, kw_only=True, compare=False, repr=False)


@dataclass(frozen=True, slots=True)
class RecordRead(trace.Done):
    """For the first time."""
