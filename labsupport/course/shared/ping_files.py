"""Whether a query engine can read the files that pings were archived in."""

import json

from ...cloud.runtime.service import Json
from ...grading import MistakeError
from ...wording import count
from .direct_diagnoses import excerpt, holds, parsed

PREFIX = "pings/"


def _lines_of_first_record(lines: list[str]) -> int:
    """0 if they do not begin with JSON."""
    text = "\n".join(lines).lstrip()
    try:
        _, end = json.JSONDecoder().raw_decode(text)
    except ValueError:
        return 0
    return text.count("\n", 0, end) + 1


def require_one_to_a_line(pings: list[Json], lines: list[str]) -> None:
    for number, line in enumerate(lines):
        if isinstance(parsed(line), dict):
            continue
        headline = "a line of the file is not one JSON object."
        if (spanned := _lines_of_first_record(lines[number:])) > 1:
            saw = (
                f"one record spans {spanned} lines, as pretty-printed JSON does. Athena reads each "
                "line by itself, so write a record with no line break inside it."
            )
            raise MistakeError("spans-lines", headline, saw)
        if "}\\n" in line:
            saw = (
                "the pings are separated by a backslash and an n. A template has no escapes: put a "
                "real line break in the string, or let Firehose add one."
            )
            raise MistakeError("literal-backslash-n", headline, saw)
        if (place := line.find("}{")) >= 0:
            saw = (
                f"it has {excerpt('…' + line[max(0, place - 14) :], 34)}. Firehose joins records "
                "as they are, unless a processor is Enabled to add newlines."
            )
            raise MistakeError("run-together", f"the {len(pings)} pings share one line.", saw)
        if "\ufffd" in line:
            saw = "it is compressed, and Athena can tell that only from a name that ends in .gz."
            raise MistakeError("hidden-compression", headline, saw)
        raise MistakeError("unreadable", headline, f"it is {excerpt(line)}.")
    for sent in pings:
        if (copies := sum(holds(line, sent) for line in lines)) != 1:
            raise MistakeError(
                "duplicated" if copies else "ping-missing",
                f"{sent['id']} is on {count(copies, 'line')} under {PREFIX}",
                "two Firehose streams write there."
                if copies
                else f"one is {excerpt((lines or [''])[0])}.",
            )
