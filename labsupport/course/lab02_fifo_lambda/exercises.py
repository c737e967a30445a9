"""Lab 02's exercises."""

from collections import Counter
from typing import Any

from ...grading import Drill
from ...grading.searched import Search, SearchedExercise
from ...judge import (
    Work,
    batches,
    cleared,
    exactly_once,
    failures,
    in_order,
    poison,
    promptly,
    reaching,
    set_aside,
    together,
)
from ...judge.arrivals import grouped, many_groups, readable
from ...judge.guarantees import GRACE
from ...judge.load import failing_for, not_held_up
from ...judge.pipelines import resends
from ...staging import Builder, Given
from ..shared import handlers
from ..shared.outside import PHONES, RECORDED, OutsideExercise, Payments, ride_update
from ..shared.pushed import PUSHED
from .scenes import FUNCTION, QUEUE, pipeline

RIDES = "ride-updates.fifo"
MINUTE, DAY = 60, 86_400


def _entry(work: Work) -> dict[str, Any]:
    """Only B's amounts differ."""
    return {"id": work.id, "account": work.group, "amount": 900 if work.id == "B-2" else -250}


class _ProducedEntries(Payments):
    """Each account numbers its own, and does so afresh in each story."""

    def __init__(self) -> None:
        super().__init__(QUEUE, groups=("A", "B", "A2"))
        self._sent: Counter[str | None] = Counter()

    def name(self, number: int, group: str | None) -> str:
        self._sent[group] += 1
        return f"{group}-{self._sent[group]}"

    def prepare(self, builder: Builder) -> None:
        super().prepare(builder)
        self.tidy(builder)

    def send(self, builder: Builder, work: Work) -> None:
        assert isinstance(builder, Drill)
        entry = _entry(work) | {"sent_at": builder.cloud.now.isoformat(timespec="seconds")}
        builder.call_action("sqs", builder.queue_url(QUEUE), entry)

    def tidy(self, builder: Builder) -> None:
        self._sent.clear()
        builder.cloud.wait(6 * MINUTE)  # SQS forgets its deduplication ids


class _RideUpdates(Payments):
    def __init__(self) -> None:
        super().__init__(RIDES, groups=("ride",))
        self.noun, self.plural = "update", None

    def prepare(self, builder: Builder) -> None:
        PHONES.deploy(builder)

    def body(self, work: Work) -> str:
        return ride_update(work.id, None if work.is_poison else 3)


class _EntriesExercise(SearchedExercise, OutsideExercise):
    needs: tuple[tuple[str, str], ...] = (("queue", QUEUE), ("function", FUNCTION))


class FifoIds(_EntriesExercise):
    id = "fifo-ids"
    title = "Choose the two ids"
    action = "send_entry"
    provoked_errors = ("LedgerError", "JSONDecodeError", "TypeError")
    work = _ProducedEntries()
    guarantees = (
        readable(
            reaching(QUEUE),
            "each body the entry's JSON, with or without its `sent_at`",
            lambda body, work: {name: body[name] for name in _entry(work)} == _entry(work),
        ),
        exactly_once(RECORDED),
        together("each account's entries recorded in order", in_order(RECORDED)),
        together(
            "no account held up by another's trouble",
            not_held_up(RECORDED, ""),
            grouped(reaching(QUEUE), ""),
        ),
    )
    under = (
        resends("the app sending an entry again within 5 minutes", 2, 5 * MINUTE - 10),
        failing_for(RECORDED, 3 * MINUTE, among=6),
        many_groups("account"),
    )
    in_this_lab = {  # noqa: RUF012
        "not-delivered": ("nothing-sent", "your function returned without sending."),
        "wrong-body": ("wrong-body", "send each entry as JSON, with json.dumps."),
        "repeat-kept": ("repeat-kept", "a repeat has the same id, and a new sent_at."),
    }
    hints = (
        "The group id says *what must stay in order*. The deduplication id says *what counts as "
        "the same*.",
        "A repeat has a new `sent_at`, so a hash of the body will not see it. Two real entries "
        "can have the same account and amount.",
        'Use `entry["account"]` for one id and `entry["id"]` for the other.',
    )

    def stage(self, builder: Builder) -> Given:
        return pipeline(builder)


class FifoHandler(_EntriesExercise):
    id = "fifo-handler"
    title = "An order-safe handler"
    work = Payments(QUEUE, groups=("A", "B", "C"))
    guarantees = (in_order(RECORDED), exactly_once(RECORDED), cleared())
    under = (batches(of=9), failures(RECORDED))
    hints = (
        "After an entry fails, no later entry of its account may be recorded in this run.",
        "Lambda deletes whatever you do not list. So list the entry that failed *and* every one "
        "that you skipped.",
        "The simplest way is to `enumerate` the records, and at the first failure return all of "
        "`records[place:]` as failures.",
    )

    def stage(self, builder: Builder) -> Given:
        return pipeline(builder, handlers.RECORD_AND_REPORT, batch_size=10)


class FifoDlq(_EntriesExercise):
    id = "fifo-dlq"
    title = "Unblock the group"
    work = Payments(QUEUE, groups=("A", "B"))
    guarantees = (set_aside(within=10 * 60), in_order(RECORDED), exactly_once(RECORDED))
    under = (poison(among=7), failures(RECORDED))
    hints = (
        "A FIFO queue's DLQ must be FIFO too: a name that ends `.fifo`, and the attribute "
        '`"FifoQueue": "true"`.',
        "Look at what else is dead-lettered. Entries that share a batch with the poison spend "
        "their receives along with it.",
        "With `BatchSize=1` on the mapping, the entries behind the head are never received, so "
        "their counts stay at zero.",
    )

    def stage(self, builder: Builder) -> Given:
        return pipeline(builder, batch_size=10)


class OrderOrProgress(_EntriesExercise):
    id = "order-or-progress"
    title = "Order or progress"
    needs = (("queue", QUEUE), ("queue", RIDES))
    searches = (
        Search(
            Payments(QUEUE, groups=("A",), patience=7 * DAY),
            [
                together(
                    "each entry recorded once, in order", exactly_once(RECORDED), in_order(RECORDED)
                )
            ],
            [failures(RECORDED), failing_for(RECORDED, 6 * DAY, among=3, anywhere=False)],
            about=f"`{QUEUE}`",
        ),
        Search(
            _RideUpdates(),
            [
                set_aside(within=5 * MINUTE),
                together(
                    "each good update pushed within 5 minutes",
                    promptly(PUSHED, 5 * MINUTE * GRACE),
                ),
            ],
            [poison(among=3)],
            about=f"`{RIDES}`",
        ),
    )
    in_this_lab = {  # noqa: RUF012
        "too-few-receives": (
            "ledger-skipped",
            "the account goes on without it, so its balance is wrong.",
        ),
        "expired": ("ledger-expired", ""),
    }
    hints = (
        "One queue should have a redrive policy and the other should not. Ask what a skipped "
        "message costs in each.",
        'Setting `RedrivePolicy` to the empty string, `""`, removes it.',
        "With no DLQ, an entry is safe only until `MessageRetentionPeriod` ends. The default is 4 "
        "days.",
    )

    def stage(self, builder: Builder) -> Given:
        entries = pipeline(builder, receives=5, visibility=3_600)
        updates = builder.queue(RIDES)
        builder.mapping(
            updates, builder.function("push-update", handlers.PUSH_UPDATES), BatchSize=1
        )
        PHONES.deploy(builder)
        return Given(entries=entries.queue, ride_updates=updates)
