"""Lab 12's last exercise: an account with nothing left in it."""

from collections.abc import Iterable

from ...blueprint import Blueprint
from ...cloud.runtime.arns import name_of, parse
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
        left = {kind: names for kind, found in _holdings(seen.blueprint) if (names := [*found])}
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


def _holdings(built: Blueprint) -> Iterable[tuple[str, Iterable[str]]]:
    unattached = [(parse(arn).service, arn) for arn in built.inventory]
    return {
        "mapping": (f"from {name_of(mapping.queue)}" for mapping in built.mappings),
        "function": (function.name for function in built.functions),
        "queue": (queue.name for queue in built.queues),
        "topic": (topic.name for topic in built.topics),
        "rule": (rule.name for rule in built.rules),
        "trail": (trail.name for trail in built.trails),
        "bucket": built.buckets,
        "API": [api.name for api in built.apis] + [api.name for api in built.http_apis],
        "stream": (stream.name for stream in built.streams),
        "Firehose stream": (stream.name for stream in built.delivery_streams),
        "table": (table.name for table in built.tables),
        "alarm": (alarm.name for alarm in built.alarms),
        "event bus": (bus.name for bus in built.buses),
        "archive": (archive.name for archive in built.archives),
        "state machine": (machine.name for machine in built.state_machines),
        "key": (key.id for key in built.keys if key.state != "PendingDeletion"),
        "log group": (arn.rpartition(":")[2] for service, arn in unattached if service == "logs"),
        "role": (name_of(arn) for service, arn in unattached if service == "iam"),
    }.items()
