"""Reading the tables that an instructor keeps in a spreadsheet."""

import csv
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from ..classroom.csv_table import plain_heading, table_in
from ..exam import ExamError

MAX_BYTES = 5_000_000


@dataclass(frozen=True)
class Row:
    place: str
    """Such as "roster.csv, line 4"."""
    cells: dict[str, str]
    """By heading, in small letters and with no spaces."""

    def all_of(self, *headings: str) -> list[str]:
        return [self.cells[heading] for heading in headings if self.cells.get(heading)]

    def first_of(self, *headings: str) -> str:
        return next(iter(self.all_of(*headings)), "")

    def error(self, what: str) -> ExamError:
        return ExamError(f"{self.place}: {what}")


def text_of(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ExamError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB.")
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise ExamError(f"There is no {path}. `eventlab exam new` makes an exam's files.") from None
    except UnicodeDecodeError:
        raise ExamError(f"{path} is not in UTF-8. Save it again as that.") from None


def rows_in(path: Path, is_header: Callable[[Collection[str]], bool], wanted: str) -> list[Row]:
    """Those below the headings that are not empty. `wanted` names the headings for an error."""
    text = text_of(path)
    try:
        table = table_in(text, lambda row: is_header(list(map(plain_heading, row))), trim=True)
    except csv.Error as error:
        raise ExamError(f"{path} cannot be read as CSV ({error}). Save it again.") from None
    if table is None:
        raise ExamError(f"{path} has no row of headings with {wanted}.")
    headings = list(map(plain_heading, table.headings))
    rows = (_row(f"{path}, line {line}", headings, cells) for line, cells in table.body.items())
    return [row for row in rows if any(row.cells.values())]


def _row(place: str, headings: list[str], cells: list[str]) -> Row:
    if any(cell.strip() for cell in cells[len(headings) :]):
        raise ExamError(f"{place} has more cells than headings. Put quotes round one with a comma.")
    pairs = zip(headings, cells, strict=False)
    return Row(place, {heading: " ".join(cell.split()) for heading, cell in pairs})
