"""The tests of AWS's rules, run against the local cloud, plain moto or a sandbox account."""

from ...errors import ExplainedError


class ConformanceError(ExplainedError):
    pass
