"""Firehose's part of the trace. Each record that it takes in is a message."""

from dataclasses import dataclass

from ...runtime import trace


@dataclass(frozen=True, slots=True)
class Delivered(trace.Done):
    bucket: str
    key: str
    failure: str = ""
    """Why the record went under the error prefix, if it did."""


@dataclass(frozen=True, slots=True)
class DeliveryDelayed(trace.Event):
    """Firehose could not read its source or write to its bucket, and will try again."""

    stream: str
    reason: str
