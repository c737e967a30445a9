"""Why a stream refused a write or a read."""

from typing import Literal

from ...runtime.arns import name_of
from ...runtime.cause import Cause
from ...runtime.causes import OverLimit


class ShardFull(OverLimit, code="kinesis.shard-full"):
    shard: str
    unit: Literal["records", "MiB"]
    per_second: int

    def __str__(self) -> str:
        if self.unit == "records":
            return f"{self.shard} had taken its {self.per_second:,} records for that second"
        return f"{self.shard} had no room left in its {self.per_second} MiB for that second"


class ShardBusy(OverLimit, code="kinesis.shard-busy"):
    shard: str
    unit: Literal["reads", "MiB"]
    per_second: int

    def __str__(self) -> str:
        if self.unit == "reads":
            return f"{self.shard} had answered its {self.per_second} reads for that second"
        return f"{self.shard} had been read at more than {self.per_second} MiB a second"


class StillCreating(Cause, code="kinesis.still-creating"):
    stream: str

    def __str__(self) -> str:
        return f"{name_of(self.stream)} was still being created"
