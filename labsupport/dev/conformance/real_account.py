"""The audit of a sandbox account: a dry run, a plan to agree to, and then the tests."""

import secrets
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

from ...sandbox import Sandbox, Settings
from ...sandbox.kinds import Kind, role
from ...wording import count, duration
from . import audit
from .audit import Access, Outcome, Results
from .dry_run import UNFIT, DryRun, Needs, only_given_clients
from .renaming import Renaming, RenamingClient


def run(settings: Settings, chosen: str, agree: Callable[[str], None]) -> Results:
    """`agree` is shown the plan, and raises unless it may go ahead."""
    with closing(Sandbox.connect(settings)) as sandbox:  # wrong credentials stop it here
        dry_run = DryRun(sandbox.owner, _fresh_names(sandbox))
    tried, stopped_by = audit.run(dry_run, chosen)
    if stopped_by:
        raise stopped_by
    outcomes = {
        o.test: Outcome(o.test, "skipped", UNFIT) if o.verdict == "differed" else o for o in tried
    }
    if fit := {o.test: dry_run.needs[o.test] for o in tried if o.verdict == "agreed"}:
        agree(_plan(sandbox, list(fit.values()), len(tried)))
        with closing(Sandbox.connect(settings)) as sandbox:
            sandbox.clear()
            real, stopped_by = audit.run(lambda _: _lent(sandbox), chosen, fit)
        outcomes |= {outcome.test: outcome for outcome in real}
    return Results(list(outcomes.values()), stopped_by)


@contextmanager
def _lent(sandbox: Sandbox) -> Iterator[Access]:
    renaming = _fresh_names(sandbox)

    def client(service: str, region: str | None = None) -> Any:
        return RenamingClient(sandbox.client(service, region), renaming)

    try:
        with only_given_clients():
            yield Access(client, sandbox.wait, lambda: sandbox.now)
    finally:
        sandbox.clear()


def _fresh_names(sandbox: Sandbox) -> Renaming:
    """A deleted queue's name is held for a minute, and its metrics are kept for months."""
    return Renaming(sandbox.name(f"{secrets.token_hex(3)}-"), sandbox.account, sandbox.region)


def _plan(sandbox: Sandbox, needs: list[Needs], tried: int) -> str:
    created = sum((one.created for one in needs), Counter[Kind]())
    lines = [
        f"  up to {count(number, kind.name, kind.plural)}"
        + (f", billed {kind.billed}" if kind.billed else "")
        for kind, number in created.most_common()
    ]
    roles = "Some of the roles allow every action, to the service that they trust.\n"
    return (
        f"{len(needs):,} of {count(tried, 'test')} can run in the account {sandbox.account}. "
        "One test at a time, they create:\n"
        + "\n".join(lines or ["  nothing"])
        + f"\n{roles * (role.KIND in created)}"
        f"They make about {count(sum(one.calls for one in needs), 'call')}, and take over "
        f"{duration(sum(one.seconds for one in needs))}, plus AWS's own time.\n"
        f"Before the first test and after each, everything named {sandbox.name('')}… is deleted. "
        "That includes what your labs have left."
    )
