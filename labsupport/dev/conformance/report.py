"""An audit's outcomes, for a person or a program."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from itertools import groupby

from .audit import Outcome, Verdict

_VERDICTS: tuple[Verdict, ...] = ("agreed", "differed", "skipped")


def as_json(target: str, outcomes: Sequence[Outcome]) -> str:
    tests = [asdict(outcome) for outcome in outcomes]
    return json.dumps({"target": target, **_tally(outcomes), "tests": tests}, indent=2)


def as_text(target: str, outcomes: Sequence[Outcome]) -> str:
    width = max(len(outcome.file) for outcome in outcomes)

    def row(name: str, cells: Sequence[object]) -> str:
        return f"{name:{width}}" + "".join(f"{cell:>10}" for cell in cells)

    lines = [f"AWS's rules, tested against {target}", "", row("", _VERDICTS)]
    for file, group in groupby(outcomes, lambda outcome: outcome.file):
        in_file = list(group)
        lines.append(row(file, list(_tally(in_file).values())))
        reasons = Counter(o.detail for o in in_file if o.verdict == "skipped")
        lines += [f"  {number} skipped: {reason}" for reason, number in reasons.most_common()]
    lines.append(row("All", list(_tally(outcomes).values())))
    for outcome in outcomes:
        if outcome.verdict == "differed":
            lines += ["", outcome.test, f"  {outcome.detail}"]
    return "\n".join(lines)


def _tally(outcomes: Sequence[Outcome]) -> dict[str, int]:
    return {verdict: sum(o.verdict == verdict for o in outcomes) for verdict in _VERDICTS}
