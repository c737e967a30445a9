"""Lab 12's last exercise: an account with nothing left in it."""

from ...blueprint import Blueprint
from ...blueprint.kinds import KINDS
from ...grading import Drill, Evidence, Exercise, MistakeError
from ...staging import Builder, Given
from ...wording import count, listing
from . import cli_account

# Why each kind matters or is missed, from the most pressing down.
_ADVICE = {
    "stream": "A stream is billed by the hour, even when it is idle.",
    "trail": "Stopping a trail does not delete it, and nor does deleting its bucket.",
    "bucket": "A bucket must be empty before it can go. `aws s3 rb --force` empties it first.",
    "mapping": "A mapping is a resource of its own, and outlives its function and its queue.",
    "rule": "A rule can go only after its targets. Disabling it leaves it there.",
    "log group": "Lambda made it when the function first ran, and it outlives the function.",
    "role": "A role can go only once its inline policies are deleted and the others detached.",
}
# The order in which a verdict lists what the scene built. Anything else comes between.
_STAGED = ("mapping", "function", "queue", "topic", "rule", "trail", "bucket", "API", "stream")
_OFTEN_MISSED = ("log group", "role")


class CleanUp(Exercise):
    id = "cli-clean-up"
    title = "Leave nothing behind"
    takes_inventory = True
    sent = "nothing. It lists what the account holds, in every Region that you used."
    expected = "an empty account."
    hints = (
        "Run the check as you go: it names what is left. Each kind has a `list-…` or `describe-…` "
        "command, and a `delete-…`.",
        "A mapping goes by its `--uuid`, from `lambda list-event-source-mappings`. A rule needs "
        "`events remove-targets --ids` first, with the ids from `list-targets-by-rule`.",
        "For a role, `iam list-role-policies` and `list-attached-role-policies` say what "
        "`delete-role-policy` and `detach-role-policy` must remove first.",
    )

    def stage(self, builder: Builder) -> Given:
        return cli_account.everything(builder)

    def drill(self, drill: Drill) -> None:
        """An empty account is a matter of what exists, so there is nothing to send."""

    def judge(self, seen: Evidence) -> str:
        left = _left_in(seen.blueprint)
        if not left:
            return "the account is empty."
        first = next((kind for kind in _ADVICE if kind in left), next(iter(left)))
        total = sum(map(len, left.values()))
        rest = [_named(kind, names) for kind, names in left.items() if kind != first]
        raise MistakeError(
            f"{first.replace(' ', '-').lower()}-left",
            f"{count(total, 'thing')} {'is' if total == 1 else 'are'} still there.",
            f"{_named(first, left[first])}. {_ADVICE.get(first, '')}".rstrip(),
            also=f"{'; '.join(rest)}." if rest else None,
        )


def _named(kind: str, names: list[str]) -> str:
    return f"the {kind}{'s' * (len(names) > 1)} {listing(names, most=6)}"


def _left_in(built: Blueprint) -> dict[str, list[str]]:
    left: dict[str, list[str]] = {noun: [] for noun in _STAGED}
    for kind in KINDS.values():
        left.setdefault(kind.noun, []).extend(kind.remaining(built))
    nouns = [*(noun for noun in left if noun not in _OFTEN_MISSED), *_OFTEN_MISSED]
    return {noun: left[noun] for noun in nouns if left[noun]}
