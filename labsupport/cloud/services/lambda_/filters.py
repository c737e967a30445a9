"""FilterCriteria: which records a mapping hands to its function.

Source: Lambda Developer Guide, "Control which events Lambda sends to your function", and its page
on filtering for each source. The patterns are EventBridge's.
"""

from ...runtime.arns import parse
from ...runtime.cause import Cause
from ...runtime.errors import AwsError
from ...runtime.service import Json
from ...shared.patterns import Pattern, misses, paths_in, values_at
from ...shared.patterns.event_pattern import parsed
from .causes import FilterMiss, NoFilterMatched, WrongFormat
from .errors import invalid

MAX_FILTERS = 5
_DATA_FIELDS = {"sqs": "body", "kinesis": "data", "dynamodb": "dynamodb"}


class Filters:
    def __init__(self, settings: Json) -> None:
        self._data = _DATA_FIELDS[parse(settings["EventSourceArn"]).service]
        written = settings.get("FilterCriteria", {}).get("Filters", [])
        if len(written) > MAX_FILTERS:
            raise invalid(f"An event source mapping can have at most {MAX_FILTERS} filters.")
        self._patterns = [self._checked(one.get("Pattern", "")) for one in written]

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def objection_to(self, view: Json) -> NoFilterMatched | None:
        """`view` has the record's data parsed, if that is JSON. One filter is enough."""
        objections: list[Cause] = []
        for pattern in self._patterns:
            if not (found := self._objections(pattern, view)):
                return None
            objections += found
        return NoFilterMatched(tuple(objections)) if objections else None

    def _checked(self, text: str) -> Pattern:
        try:
            pattern = parsed(text)
        except AwsError:
            raise invalid("Invalid filter pattern definition.") from None
        if self._data != "body" and self._data in _paths(pattern):  # only a queue's may be text
            raise invalid("Invalid filter pattern definition.")
        return pattern

    def _objections(self, pattern: Pattern, view: Json) -> list[Cause]:
        """A pattern for JSON drops text, and the reverse, even if it asks only for an absence."""
        data, paths = self._data, _paths(pattern)
        is_json = isinstance(view.get(data), dict | list)
        if data in paths if is_json else any(path.startswith(f"{data}.") for path in paths):
            return [WrongFormat(data, is_json)]
        return [
            FilterMiss(
                miss.field.path,
                miss.field.written,
                miss.found_as_json,
                data if not miss.found and values_at(view, f"{data}.{miss.field.path}") else None,
                None if miss.found else _in_other_case(miss.field.path, view),
            )
            for miss in misses(pattern, view)
        ]


def _in_other_case(path: str, view: Json) -> str | None:
    return next(
        (own for own in paths_in(view) if own != path and own.lower() == path.lower()), None
    )


def _paths(pattern: Pattern) -> set[str]:
    return {field.path for fields in pattern for field in fields}
