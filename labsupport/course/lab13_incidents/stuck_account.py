"""Incident 4: one group of a FIFO queue waits behind its head."""

from collections.abc import Mapping
from itertools import pairwise

from ...cloud import trace
from ...cloud.runtime.arns import name_of
from ...grading import Drill, Evidence, MistakeError
from ...staging import Builder, Given
from ...wording import listing, times
from ..shared import diagnoses
from ..shared.outside import LEDGER, payment
from .incident import Cause, Suspect
from .ledger_feed import HOUR, THROTTLED, LedgerIncident

Amounts = Mapping[str, int | str]


def _account(entry: str) -> str:
    return entry.partition("-")[0]


class StuckAccount(LedgerIncident):
    id = "incident-4"
    title = "One frozen balance"
    queue, function, noun = "entries.fifo", "apply-entry", "entry"
    sent = (
        "8 entries for 3 accounts. Two have their amount as text, as the new app sends it, and "
        "another fails the first time."
    )
    expected = "every entry recorded once, with its amount, and each account's in order."
    suspects = (
        Suspect(
            "The account's entries are being dropped as duplicates.",
            "the queue is empty, with nothing waiting and nothing in flight",
        ),
        Cause(
            "One entry keeps failing, and its message group waits behind it.",
            "the log has one entry of that account over and over, and none of its later ones, "
            "while the queue holds several",
            "A FIFO queue hands out nothing more of a group until its head is deleted, and this "
            "head failed every time. A DLQ would have freed the account by skipping an entry, "
            "which a ledger cannot afford. So the repair is to make the head succeed before "
            "retention ends, and the warning is an alarm on the oldest message's age. Lab 02 "
            "weighs the two.",
        ),
        Suspect(
            "All accounts share one message group.",
            "no other account has had an entry recorded since this one froze",
        ),
        THROTTLED,
    )
    hints = (
        "Which of B's entries has the ledger taken, and which does the log show? Look closely at "
        "that one's body.",
        "Setting it aside would free the account and leave its balance wrong. Is the entry really "
        "beyond use?",
        "Deploy a handler that turns the `amount` into an `int` before `ledger.record`, and still "
        "lets a failure be retried.",
    )

    def _post(self, builder: Builder, entries: Amounts) -> None:
        url = builder.find_queue(self.queue).url
        for name, amount in entries.items():
            builder.sqs.send_message(
                QueueUrl=url,
                MessageBody=payment(name, amount, app="5.0" if isinstance(amount, str) else "4.2"),
                MessageGroupId=_account(name),
                MessageDeduplicationId=name,
            )

    def unfold(self, builder: Builder) -> Given:
        given = self.connect(builder, builder.queue(self.queue, VisibilityTimeout=300), 10, 1)
        given.ledger = LEDGER.deploy(builder)
        hours: tuple[Amounts, ...] = (
            {"A-1": 900, "B-1": 4_000, "C-1": 150},
            {"B-2": "-1250", "A-2": -300},
            {"B-3": 700, "C-2": 80},
            {"B-4": -90, "A-3": 45},
        )
        for entries in hours:
            self._post(builder, entries)
            builder.cloud.wait(HOUR)
        return given

    def drill(self, drill: Drill) -> Amounts:
        names = ("D-1", "E-1", "F-1", "D-2", "E-2", "F-2", "D-3", "E-3")
        entries: dict[str, int | str] = {name: drill.random.randint(100, 900) for name in names}
        entries |= {"D-2": str(entries["D-2"]), "F-1": f"-{entries['F-1']}"}
        LEDGER.deploy(drill, failing_for={"E-2": 5})
        self._post(drill, entries)
        drill.wait(2 * HOUR)
        return entries

    def judge(self, seen: Evidence) -> str:
        entries: Amounts = seen.plan
        diagnoses.require_mapping(seen, self.queue)
        diagnoses.require_response_understood(seen)
        recorded = LEDGER.accepted_ids(seen)
        for name, amount in entries.items():
            if isinstance(amount, str) and name not in recorded:
                self._explain_the_gap(seen, name, [n for n in entries if n not in recorded])
        for earlier, later in pairwise(sorted(entries)):
            both = later in recorded and earlier in recorded
            is_ahead = both and recorded.index(later) < recorded.index(earlier)
            if _account(earlier) == _account(later) and is_ahead:
                saw = f"{earlier} failed, and your handler went on to its account's next entry."
                raise MistakeError("out-of-order", f"{later} was recorded before {earlier}.", saw)
        diagnoses.require_each_recorded_once(seen, list(entries), self.noun, "entries")
        for item in LEDGER.accepted(seen):
            if item.id in entries and item.number != int(entries[item.id]):
                saw = f"it was sent as {entries[item.id]!r}, and recorded as {item.number}."
                raise MistakeError("wrong-amount", f"{item.id} has the wrong amount.", saw)
        return "all 8 entries were recorded once, in order, whichever way the amount was written."

    def _explain_the_gap(self, seen: Evidence, head: str, missing: list[str]) -> None:
        """Returns if the entry was never tried, which is another mistake."""
        journey, account = seen.journey(head), _account(head)
        if not journey.attempts:
            return
        if journey.fate == "waiting":
            behind = [name for name in missing if _account(name) == account and name != head]
            raise MistakeError(
                "still-stuck",
                f"account {account} is frozen at {head}.",
                f"your handler had it {times(len(journey.attempts))}, and the ledger never took "
                f"it. Waiting behind it: {listing(behind) or 'nothing yet'}.",
            )
        match journey.ending:
            case trace.DeadLettered(to=dlq):
                diagnosis, how = "skipped", f"the redrive policy moved it to {name_of(dlq)}"
            case trace.Expired():
                diagnosis, how = "expired", "the end of retention deleted it"
            case _:
                diagnosis, how = "swallowed", "your handler returned without recording it"
        raise MistakeError(
            diagnosis,
            f"account {account} moves again, but without {head}, so its balance is wrong.",
            f"{how}. It is a real entry, and its amount can be read.",
        )
