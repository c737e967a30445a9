"""`eventlab exam`. A hand-out has no examiner, so that is loaded only when it is asked for."""

import argparse
import math
import tempfile
from contextlib import closing
from pathlib import Path

from .. import places, saving
from ..wording import count
from . import grade
from .command import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    steps = parser.add_subparsers(dest="step", required=True, metavar="STEP")
    new = steps.add_parser("new", help="make an exam's folder, with a new secret")
    papers = steps.add_parser("papers", help="write each candidate's paper, and a worked copy")
    mark = steps.add_parser("mark", help="mark what was handed in, and write marks.csv")
    for step in (new, papers, mark):
        step.add_argument("folder", type=Path, metavar="FOLDER", help="the exam's own")
    new.add_argument("--roster", type=Path, metavar="CSV", help="the candidates' names and ids")
    mark.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a file, folder or zip")
    mark.add_argument("--fill", type=Path, metavar="CSV", help="an exported gradebook to fill")
    mark.add_argument("--column", help="which of its columns")
    mark.add_argument("--gradebook", type=Path, metavar="CSV", help="where the filled one goes")
    mark.add_argument("--replace-marks", action="store_true", help="even where it has a mark")
    grade.add_limits(mark)
    mark.set_defaults(report=None, feedback=None)


def run(options: argparse.Namespace) -> int:
    if not (places.EXAMINER / "__init__.py").exists():
        raise UsageError("`exam` is for instructors, and a hand-out lacks it. Run it in a clone.")
    return {"new": _new, "papers": _papers, "mark": _mark}[options.step](options)


def _new(options: argparse.Namespace) -> int:
    from ..examiner import folder

    for path in folder.create(options.folder, options.roster):
        print(f"Wrote {path}")
    print(
        "Keep this folder from the candidates, and keep a copy of secret.txt: nothing can be "
        f"marked without it. Look over exam.toml and roster.csv, then run `{places.COMMAND} exam "
        f"papers {options.folder}`."
    )
    return 0


def _papers(options: argparse.Namespace) -> int:
    from ..examiner import printing
    from ..examiner.folder import Exam

    exam = Exam(options.folder)
    printing.write(exam)
    print(
        f"Wrote {count(len(exam.variants), 'paper')} in {exam.folder / printing.PAPERS}. Give each "
        f"candidate their own, and no other. The worked copies in {exam.folder / printing.ANSWERS} "
        "are for you."
    )
    return 0


def _mark(options: argparse.Namespace) -> int:
    from ..classroom.batch import mark_all
    from ..classroom.intake import take_in
    from ..classroom.journal import Journal
    from ..classroom.watchdog import Allowance
    from ..examiner import marking, reporting
    from ..examiner.folder import Exam
    from ..examiner.results import results

    if options.gradebook and not options.fill:
        raise UsageError("--gradebook goes with --fill. The exam's own is always marks.csv.")
    exam, export = Exam(options.folder), grade.check_outputs(options)
    own = (reporting.MARKS, "roster.csv", "received.csv", "adjustments.csv")
    if export and any(saving.may_be_one_file(options.gradebook, exam.folder / n) for n in own):
        raise UsageError(f"{options.gradebook} is the exam's own. Give --gradebook a new file.")
    saving.require_room_for(exam.folder / reporting.MARKS)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        intake = take_in(options.paths, Path(scratch))
        work = marking.sort_out(exam, intake.hand_ins)
        marker = marking.ExamMarker(
            allowance=Allowance(options.time_limit, options.memory_limit),
            isolation=grade.isolation_for(options, Path(scratch)),
            variants={
                str(s.hand_in.shown): exam.variants[c].lesson for c, s in work.counted.items()
            },
        )
        journal, marked = Journal(options.paths, marker), {}
        files = [script.hand_in for script in work.counted.values()]
        with closing(mark_all(files, marker, journal, math.ceil(options.jobs), grade.tell)) as each:
            for candidate, marks in zip(work.counted, each, strict=True):
                marked[candidate] = marks
                grade.tell(f"Marked {len(marked):,} of {len(files):,}: {candidate}")
        found = results(exam, work, marked)
    reporting.write_sheet(exam, found)
    reporting.write_feedback(exam, found)
    passed_over = [f"{path}. {reason}" for path, reason in intake.passed_over.items()]
    notes = [f"Not marked: {line}" for line in (*passed_over, *work.superseded)]
    notes += (f"Note: {one.candidate}: {remark}" for one in found for remark in one.remarks)
    unsettled = [*work.strays, *(f"{one.candidate}: {one.held}" for one in found if one.held)]
    if export:
        filling = export.fill(reporting.as_roll(exam, found))
        export.write(options.gradebook)
        notes += (f"Note: {note}" for note in filling.notes)
        unsettled += filling.unsettled
    for line in (*notes, *(f"Not entered: {line}" for line in unsettled)):
        grade.tell(line)
    written = (exam.folder / reporting.MARKS, exam.folder / reporting.FEEDBACK, options.gradebook)
    for path in filter(None, written):
        grade.tell(f"Wrote {path}")
    journal.discard()
    return int(bool(unsettled))
