"""`eventlab teardown`: one learner's resources, or a whole class's, in every Region."""

from collections import defaultdict
from collections.abc import Callable

from ..wording import count, listing
from .account import GLOBAL, Account
from .kinds import BY_NAME
from .ledger import Ledger
from .names import Owner
from .sweep import Survey, Sweep


def tear_down(
    account: Account, owner: Owner, ledger: Ledger | None, agrees: Callable[[], bool] | None
) -> bool:
    """With nobody to agree, it is a dry run. True if nothing is left, or for a dry run."""
    sweep = Sweep(account, owner, ledger)
    regions = sweep.every_region()
    print(
        f"Looking in {count(len(regions), 'Region')} of the account {account.id} for names that "
        f"begin {owner.prefix}, and for the tags that go with them.",
        flush=True,
    )
    survey = sweep.survey(regions, by_tags=True)
    _list(survey, f"Found {count(len(survey.found), 'resource')}")
    if agrees is None:
        _remarks(survey, sweep.regions_in_use())
        print("This was a dry run. Nothing was deleted.")
        return True
    if survey.found and not agrees():
        print("Nothing was deleted.")
        return False
    in_use, had_work = sweep.regions_in_use(), bool(survey.found)
    try:
        left = sweep.remove(survey, lambda line: print(line, flush=True))
    except KeyboardInterrupt:
        print("\nInterrupted. The ledger is whole: run the same command to delete the rest.")
        raise
    if had_work:
        _list(left, f"Looked again: {count(len(left.found), 'resource')} left")
    blind = _remarks(left, in_use)
    if left.found:
        print("Run the same command again, or delete these in the console.")
    return not left.found and not blind


def _list(survey: Survey, heading: str) -> None:
    print(heading + (":" if survey.found else "."))
    for item in survey.in_order:
        why = f"  ({survey.failures[item]})" if item in survey.failures else ""
        print(f"  {item.region:15} {item.kind:15} {survey.found[item]}{why}")


def _remarks(survey: Survey, regions_in_use: list[str]) -> bool:
    """True if something may be hidden in a Region that the labs used."""
    for item, date in survey.dying.items():
        what = f"{BY_NAME[item.kind].title or item.kind} {item.name}"
        print(f"The {what} in {item.region} goes on {date:%Y-%m-%d}. It is not billed.")
    by_region: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for (kind, region), reason in sorted(survey.unseen.items()):
        by_region[region][kind] = reason
    for region, reasons in by_region.items():
        kinds = listing(reasons, last="or")
        print(f"Could not look for any {kinds} ({region}): {next(iter(reasons.values()))}")
    return not by_region.keys().isdisjoint([GLOBAL, *regions_in_use])
