"""Why Lambda gave up on an event or a record, skipped one, or could not use a response."""

from typing import ClassVar

from ...runtime.arns import name_of
from ...runtime.cause import Cause
from ...runtime.causes import Deleted, NoConcurrency, NotCaught, TooOld
from ...runtime.trace import Reading
from ...shared.patterns import FieldMismatch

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


# Mappings


class ListedAsFailed(Cause, code="lambda.listed-as-failed"):
    function: str

    def __str__(self) -> str:
        return f"{name_of(self.function)} listed the first record of the batch as failed"


class NoDestination(NotCaught, code="lambda.no-destination"):
    def __str__(self) -> str:
        return f"{self.cause}, and the mapping has no on-failure destination"


class MappingDeleted(Cause, code="lambda.mapping-deleted"):
    stream: str

    def __str__(self) -> str:
        return f"its mapping was deleted, although {name_of(self.stream)} still has the record"


class FilterMiss(FieldMismatch, code="lambda.filter-miss"):
    belongs_under: str | None
    """The record's data field, if that has such a path and the pattern left it out."""
    spelt: str | None = None
    """The record's own path, if that differs only in its capitals."""

    def __str__(self) -> str:
        wanted = f"a filter wants {self.path} to match {self.shortened(self.wanted)}"
        if self.belongs_under:
            return f"{wanted}, but the record has that field under {self.belongs_under}"
        if self.spelt:
            return f"{wanted}, but the record spells that {self.spelt}, and capitals count"
        found = "is missing" if self.found is None else f"is {self.shortened(self.found)}"
        return f"{wanted}, and it {found}"


class WrongFormat(Cause, code="lambda.filter-format"):
    field: str
    is_json: bool

    def __str__(self) -> str:
        has, wanted = ("JSON", "plain text") if self.is_json else ("not JSON", "JSON")
        return f"its {self.field} is {has}, and a filter is written for {wanted}"


class NoFilterMatched(Cause, code="lambda.no-filter-matched"):
    objections: tuple[Cause, ...]

    def __str__(self) -> str:
        return "; ".join(dict.fromkeys(map(str, self.objections)))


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
    id_name: str = "messageId"

    def __str__(self) -> str:
        return f"{self.identifier[:40]!r} is not the {self.id_name} of a record in the batch"
