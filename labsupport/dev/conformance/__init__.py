"""The tests of AWS's rules, run against the local cloud, plain moto or a sandbox account."""


class ConformanceError(Exception):
    """Its message names the cause and the next step."""
