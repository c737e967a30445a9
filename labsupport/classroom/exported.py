"""Filling one column of a gradebook that Canvas or Moodle exported, so that it imports again."""

import codecs
import csv
import io
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from .. import saving
from ..wording import listing, near_matches
from . import ClassroomError
from .csv_table import Row, Table, plain_heading, table_in
from .learners import without_copy_mark
from .matching import ClassList, Listed, NoMatchError

if TYPE_CHECKING:
    from .roll import Roll, Standing

MAX_BYTES = 20_000_000

_NAMES = ("student", "fullname", "name", "firstname", "lastname", "surname")
_OWN_IDS = ("sisuserid", "sisloginid", "idnumber", "emailaddress", "email", "username")
# Canvas ends an assignment's heading with its id; Moodle's with "(Real)", or calls it "Grade".
_ASSIGNMENT = re.compile(r"grade|.*\(\d+\)|(?!.*\btotal \().*\(real\)", re.IGNORECASE)
_KEYS = {*_NAMES, *_OWN_IDS, "identifier"}
_NUMBER = re.compile(r"-?\d+([.,]\d+)?")
# What Canvas's exporter writes in place of a mark. Its importer takes "ex" in any case.
_NOT_MARKS = {"EX": "is excused (EX)", "N/A": "cannot be given this mark in Canvas (N/A)"}


@dataclass
class Filling:
    unsettled: list[str] = field(default_factory=list)
    """What the instructor must settle by hand. Those cells are left as they were."""
    notes: list[str] = field(default_factory=list)
    """Of marks that were entered."""


@dataclass
class Export:
    path: Path
    table: Table
    column: int
    encoding: str
    """It is written back with a byte order mark only if it came with one."""
    replaces_marks: bool = False

    @classmethod
    def read(cls, path: Path, column: str | None) -> "Export":
        if path.stat().st_size > MAX_BYTES:
            raise ClassroomError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB.")
        content = path.read_bytes()
        try:
            table = table_in(content.decode("utf-8-sig"), _is_header)
        except (UnicodeDecodeError, csv.Error):
            raise ClassroomError(f'{path} is not CSV in UTF-8. Save it as "CSV UTF-8".') from None
        if table is None:
            raise ClassroomError(
                f"{path} has no row of headings with a name or an id, such as Student, Full name "
                "or Email address. Export it again as CSV, with its headings in English."
            )
        encoding = "utf-8-sig" if content.startswith(codecs.BOM_UTF8) else "utf-8"
        export = cls(path, table, _column_in(table.headings, column), encoding)
        for row in export._learner_rows():
            export._out_of(row)  # a bad one is reported before any grading
        return export

    def fill(self, roll: "Roll") -> Filling:
        rows, filling = self._learner_rows(), Filling()
        class_list = ClassList([self._listed(*pair) for pair in enumerate(rows)], self.path.name)
        claims: defaultdict[Listed, list[Standing]] = defaultdict(list)
        doubtful: list[Standing] = []
        raw = False

        def refuse(who: object, reason: str, standing: "Standing") -> None:
            mark = f" The work has {roll.score(standing):g} of {roll.max_score:g}."
            filling.unsettled.append(f"{who} {reason}.{mark * standing.was_marked}")

        for standing in roll.standings:
            try:
                for listed in class_list.rows_of(standing.learner, standing.signed):
                    claims[listed].append(standing)
            except NoMatchError as refusal:
                refuse(standing.learner, str(refusal), standing)
                for listed in _perhaps_sent_again(standing, class_list):
                    claims[listed].append(standing)
                    doubtful.append(standing)
        for listed, (standing, *rivals) in claims.items():
            row, who = rows[listed.place], listed.name or standing.learner
            if rivals:
                each = (
                    f"{s.files[0].file.name} has {roll.score(s):g}" for s in (standing, *rivals)
                )
                filling.unsettled.append(
                    f"{len(rivals) + 1} learners' work matches the one row of {who}: "
                    f"{listing(each)}, of {roll.max_score:g}."
                )
            elif any(standing is other for other in doubtful):
                continue
            elif not standing.was_marked or not roll.max_score:
                refuse(who, "handed in nothing that could be marked", standing)
            elif reason := self._enter(row, roll.score(standing), roll.max_score):
                refuse(who, reason, standing)
            else:
                filling.notes += (f"{who}: {remark}" for remark in standing.remarks)
                if signer := class_list.another_named_by(standing.signed, listed):
                    filling.notes.append(f"{who} handed in a bundle that is signed {signer}.")
                raw = raw or not self._out_of(row)
        if raw:
            filling.notes.append(
                f"{self.path.name} gives no maximum for {self._heading!r}, so the raw score, out "
                f"of {roll.max_score:g}, was entered. Check that the item has that maximum."
            )
        return filling

    def write(self, path: Path) -> None:
        text = io.StringIO(newline="")
        csv.writer(text, delimiter=self.table.delimiter).writerows(self.table.rows.values())
        saving.save(path, text.getvalue().encode(self.encoding))

    @property
    def _heading(self) -> str:
        return self.table.headings[self.column]

    @cached_property
    def _headings(self) -> list[str]:
        return list(map(plain_heading, self.table.headings))

    @cached_property
    def _points(self) -> list[str]:
        rows = self.table.rows.values()
        return [row[self.column] for row in rows if _is_points(row) and len(row) > self.column]

    def _cells(self, row: Row, *headings: str) -> list[str]:
        pairs = zip(self._headings, row, strict=False)
        return [cell.strip() for name, cell in pairs if name in headings and cell.strip()]

    def _learner_rows(self) -> list[Row]:
        below = (row for row in self.table.body.values() if not _is_points(row))
        return [row for row in below if self._cells(row, *_KEYS, "id")]

    def _listed(self, place: int, row: Row) -> Listed:
        def first(heading: str) -> str:
            return next(iter(self._cells(row, heading)), "")

        participant = "".join(re.findall(r"\d+", first("identifier"))[:1])
        # In a sheet of the instructor's own, "ID" is whatever learners know as theirs.
        is_canvas = self._points or "sisloginid" in self._headings
        own_ids = self._cells(row, *_OWN_IDS, *(() if is_canvas else ("id",)))
        name, group = " ".join(self._cells(row, *_NAMES)), first("group") if participant else ""
        return Listed(place, name, tuple(own_ids), first("id"), participant, group)

    def _out_of(self, row: Row) -> str:
        """What the assignment is marked out of, as written, if the export says."""
        if "scale" in self._headings and "identifier" in self._headings:
            raise ClassroomError(
                f"{self.path.name} is for an assignment that is graded on a scale of words. Give "
                "it points in Moodle, and download the worksheet again."
            )
        written = next(iter([*self._cells(row, "maximumgrade"), *self._points]), "").strip()
        is_plain = re.fullmatch(r"\d+([.,]\d{1,2}|[.,]0{4,})?", written)
        if written and not (is_plain and _number(written)):
            raise ClassroomError(
                f"{self.path.name} marks {self._heading!r} out of {written!r}, which is not a "
                "plain number above 0. Write it as 10 or 10.00."
            )
        return written

    def _enter(self, row: Row, score: float, max_score: float) -> str | None:
        """Returns why not, if it does not."""
        written, mark = self._out_of(row), f"{score:g}"
        if written:
            mark = f"{_number(written) * score / max_score:.2f}"
        there = "".join(row[self.column : self.column + 1]).strip()
        if there not in ("", "-"):  # Moodle's gradebook has a dash for no mark
            if not _NUMBER.fullmatch(there):
                return _NOT_MARKS.get(there.upper(), f"has {there!r} there, which is no number")
            if _number(there) == float(mark):
                return None
            if not self.replaces_marks:
                return f"already has the mark {there}. To replace it, add --replace-marks"
        if "no" in map(str.casefold, self._cells(row, "gradecanbechanged")):
            return "has a grade that is locked or overridden in Moodle"
        row += [""] * (self.column + 1 - len(row))
        row[self.column] = mark.replace(".", ",") if "," in written else mark
        return None


def _perhaps_sent_again(standing: "Standing", class_list: ClassList) -> list[Listed]:
    """If ana-1.ipynb is Ana's later work, then ana.ipynb is not her whole mark."""
    learner = standing.learner
    with suppress(NoMatchError):
        if learner.known_by == "file":
            return class_list.rows_of(replace(learner, name=without_copy_mark(learner.name)))
    return []


def _number(written: str) -> float:
    return float(written.replace(",", "."))


def _is_header(row: Row) -> bool:
    return sum(map(bool, row)) > 1 and not _KEYS.isdisjoint(map(plain_heading, row))


def _is_points(row: Row) -> bool:
    return "pointspossible" in map(plain_heading, row)


def _column_in(header: Row, wanted: str | None) -> int:
    assignments = [name for name in header if _ASSIGNMENT.fullmatch(name.strip())]
    found = assignments
    if wanted is not None:
        bare = {
            name: re.sub(r"^\w+: | *\((\d+|real)\) *$", "", name.strip(), flags=re.I)
            for name in header
        }
        found = [name for name in header if plain_heading(name) == plain_heading(wanted)]
        found = found or [
            name for name in assignments if plain_heading(bare[name]) == plain_heading(wanted)
        ]
    if len(found) == 1 and plain_heading(found[0]) in {*_KEYS, "id"}:
        raise ClassroomError(f"The column {found[0]!r} says who a row is for. Name another.")
    if len(found) == 1:
        return header.index(found[0])
    choices = near_matches("" if found else wanted or "", found or assignments or header)
    trouble = (
        f"There is no column {wanted!r}"
        if wanted and not found
        else "It is not clear which column to fill"
    )
    raise ClassroomError(f"{trouble}. Name one with --column. {choices}")
