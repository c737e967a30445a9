"""Token buckets, for an account and for each method of a stage.

Source: API Gateway Developer Guide, "Throttle API requests for better throughput" and "Amazon API
Gateway quotas".
"""

from typing import NamedTuple


class Limit(NamedTuple):
    rate: float
    burst: int

    def __str__(self) -> str:
        return f"{self.rate:,g} requests a second, with a burst of {self.burst:,}"


ACCOUNT_LIMIT = Limit(10_000.0, 5_000)

_ROUNDING = 1e-6  # or requests that come exactly at the rate would find 0.999… of a token


class Buckets:
    def __init__(self) -> None:
        self._levels: dict[tuple[str, ...], tuple[float, float]] = {}

    def take(self, name: tuple[str, ...], limit: Limit, now: float) -> bool:
        tokens, counted_at = self._levels.get(name, (limit.burst, now))
        tokens = min(limit.burst, tokens + (now - counted_at) * limit.rate)
        admitted = tokens >= 1 - _ROUNDING
        self._levels[name] = (tokens - admitted, now)
        return admitted
