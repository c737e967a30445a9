"""`eventlab mutate`."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ... import course, places
from ...wording import near_matches
from . import MutationError

if TYPE_CHECKING:
    from .subjects import Subject


def add_to(commands: Any) -> None:
    mutate = commands.add_parser("mutate", help="test the checks on damaged model answers")
    mutate.add_argument("names", nargs="*", metavar="LAB|EXERCISE", help="all, unless given")
    mutate.add_argument("--sample", type=int, metavar="N", help="try at most this many mutants")
    mutate.add_argument("--seed", type=int, default=0, help="picks the sample (default: 0)")
    what = "add each result to this file, and skip the sound ones that it already holds"
    mutate.add_argument("--record", type=Path, metavar="FILE", help=what)
    mutate.set_defaults(run=_mutate)


def _mutate(options: argparse.Namespace) -> int:
    from . import explained
    from .campaign import Campaign

    try:
        if options.sample is not None and options.sample < 1:
            raise MutationError(f"--sample is 1 or more, not {options.sample}.")
        subjects = _chosen(options.names)
        campaign = Campaign(explained.load(explained.FILE), options.record)
    except MutationError as error:
        print(f"eventlab: {error}", file=sys.stderr)
        return 2
    for line in campaign.run(subjects, options.sample, options.seed):
        print(line, flush=True)
    if campaign.faults:
        print(f"Mend the check, or say in {explained.FILE} why the task is still met.")
    return int(bool(campaign.faults))


def _chosen(names: list[str]) -> list["Subject"]:
    """One requirement of a brief stands for its whole part."""
    from .subjects import subjects_in

    every = [subject for lesson in course.LESSONS for subject in subjects_in(lesson)]
    chosen = [] if names else every
    for name in names:
        found = [s for s in every if name in (s.id, *(exercise.id for exercise in s.exercises))]
        try:
            found = found or list(subjects_in(course.lesson(name)))
        except course.UnknownIdError:
            known = [*(lesson.id for lesson in course.LESSONS), *(s.id for s in every)]
            raise MutationError(
                f"There is no lab or exercise {name!r}. {near_matches(name, known)}"
            ) from None
        if not found:
            raise MutationError(f"The lab {name} has only questions, so nothing to mutate.")
        chosen += [subject for subject in found if subject not in chosen]
    if not all((places.SOURCES / f"{subject.lesson.id}.py").exists() for subject in chosen):
        raise MutationError("This copy of the course has no solutions. Run `mutate` in a clone.")
    return chosen
