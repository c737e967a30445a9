"""Why Lambda gave up on an event, or could not use a batch's response."""

from typing import ClassVar

from ...runtime.cause import Cause
from ...runtime.causes import Deleted, NoConcurrency, TooOld
from ...runtime.trace import Reading

FAILURES_KEY = "batchItemFailures"


class FunctionDeleted(Deleted):
    def __str__(self) -> str:
        return "its function was deleted"


class WouldBeTooOld(TooOld):
    def __str__(self) -> str:
        return "another attempt would have passed its maximum age"


class SwitchedOff(NoConcurrency, code="lambda.zero-concurrency"):
    def __str__(self) -> str:
        return "the function's reserved concurrency is 0"


# The response to a mapping


class Misread(Cause):
    reading: ClassVar[Reading] = "malformed"


class ReportingOff(Misread, code="lambda.reporting-off"):
    reading = "ignored"

    def __str__(self) -> str:
        return "the mapping does not have ReportBatchItemFailures"


class MisspeltKey(Misread, code="lambda.misspelt-key"):
    reading = "misspelt"

    key: str

    def __str__(self) -> str:
        return f"the key is {self.key!r}, not {FAILURES_KEY!r}"


class NotAnObject(Misread, code="lambda.response-not-an-object"):
    def __str__(self) -> str:
        return "the response is not a JSON object"


class NotAList(Misread, code="lambda.failures-not-a-list"):
    def __str__(self) -> str:
        return f"{FAILURES_KEY} is not a list"


class NoIdentifier(Misread, code="lambda.no-identifier"):
    keys: tuple[str, ...] | None
    """The entry's, if it is an object."""

    def __str__(self) -> str:
        shown = "a bare value" if self.keys is None else f"the keys {list(self.keys)}"
        return f"an entry has {shown}, not the key 'itemIdentifier'"


class UnknownIdentifier(Misread, code="lambda.unknown-identifier"):
    identifier: str

    def __str__(self) -> str:
        return f"{self.identifier[:40]!r} is not the messageId of a record in the batch"
