"""Finding the table in a CSV file, whatever its separator and whatever stands above it."""

import csv
import io
import re
from collections.abc import Callable
from dataclasses import dataclass

_DELIMITERS = ",;\t|"

Row = list[str]


@dataclass(frozen=True)
class Table:
    rows: dict[int, Row]
    """All of the file, with any title and empty rows, by the line on which each ends."""
    header: int
    """The line of the headings."""
    delimiter: str

    @property
    def headings(self) -> Row:
        return self.rows[self.header]

    @property
    def body(self) -> dict[int, Row]:
        return {line: row for line, row in self.rows.items() if line > self.header}


def table_in(text: str, is_header: Callable[[Row], bool], trim: bool = False) -> Table | None:
    """By the first separator that gives a row of headings. `trim` drops spaces after it."""
    for delimiter in _DELIMITERS:
        lines = io.StringIO(text, newline="")
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=trim)
        rows = {reader.line_num: row for row in reader}  # noqa: B035 (it advances)
        for line, row in rows.items():
            if is_header(row):
                return Table(rows, line, delimiter)
    return None


def plain_heading(heading: str) -> str:
    """In small letters, with no spaces or punctuation."""
    return re.sub(r"[\W_]", "", heading).casefold()
