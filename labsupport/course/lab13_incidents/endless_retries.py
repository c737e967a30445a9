"""Incidents 1 and 5: a message that can never succeed, and never leaves."""

from ...cloud import trace
from ...cloud.runtime.arns import name_of
from ...grading import Drill, Evidence, MistakeError
from ...staging import Builder, Given
from ...wording import count, duration, listing, times
from ..shared import diagnoses
from ..shared.outside import EVERYTHING, LEDGER
from .incident import Cause, Suspect
from .ledger_feed import HOUR, SENT_AGAIN, TIMES_OUT, LedgerIncident

_VISIBILITY = 600
_OUTAGE = 5 * 60
_DEADLINE = 3 * HOUR


def require_set_aside(seen: Evidence, queue: str, poison: str, within: float) -> set[str]:
    """Returns the queues that keep it. A handler may have put it there itself."""
    journey, holders = seen.journey(poison), seen.queues_holding(poison)
    polled = {name_of(mapping.queue) for mapping in seen.blueprint.mappings if mapping.enabled}
    moves = journey.of(trace.DeadLettered)
    if holders and not holders & polled:
        return holders
    if moves and name_of(moves[0].to) in polled:
        raise MistakeError(
            "dlq-polled",
            f"{poison} was dead-lettered, and was not left there for anybody to look at.",
            f"a mapping feeds {name_of(moves[0].to)} to a function, which takes it out again.",
        )
    if not holders and (expiries := journey.of(trace.Expired)):
        raise MistakeError(
            "expired",
            f"{poison} was deleted, and nobody can look at it.",
            f"{name_of(expiries[0].where)} keeps a message for {duration(expiries[0].retention)}. "
            "The end of retention deletes a message, and does not dead-letter it.",
        )
    diagnoses.require_not_swallowed(seen, poison)
    diagnoses.require_dead_lettered(seen, queue, poison, within)
    return holders


class _Looping(LedgerIncident):
    def __init__(self) -> None:
        super().__init__()
        self.sent = (
            f"4 {self.noun}s as the ledger went down for {duration(_OUTAGE)}; one can never "
            "succeed."
        )

    def run_for_days(self, builder: Builder, given: Given, days: int, amount: object) -> Given:
        given.ledger = LEDGER.deploy(builder)
        for day in range(days):
            self.send(builder, self.names(4 * day + 1, 4 * day + 4), {f"{self.noun}-3": amount})
            builder.cloud.wait(24 * HOUR)
        return given

    def drill(self, drill: Drill) -> tuple[list[str], str]:
        names = self.names(21, 24)
        poison = drill.random.choice(names)
        LEDGER.deploy(drill, failing_for={EVERYTHING: _OUTAGE})
        self.send(drill, names, {poison: drill.random.choice(["n/a", "refused"])})
        drill.wait(_DEADLINE + 60)
        return [name for name in names if name != poison], poison

    def keepers(self, seen: Evidence) -> set[str]:
        """The queues that hold the bad one, once all else is in order."""
        good, poison = seen.plan
        diagnoses.require_mapping(seen, self.queue)
        diagnoses.require_response_understood(seen)
        self._require_patience(seen, good)
        diagnoses.require_each_recorded_once(seen, good, self.noun)
        return require_set_aside(seen, self.queue, poison, _DEADLINE)

    def _require_patience(self, seen: Evidence, good: list[str]) -> None:
        recorded = LEDGER.accepted_ids(seen)
        aside = [n for n in good if n not in recorded and seen.queues_holding(n) - {self.queue}]
        attempts = seen.journey(aside[0]).attempts if aside else []
        if attempts and attempts[-1].started < _OUTAGE:
            queue = seen.blueprint.queue(self.queue)
            raise MistakeError(
                "gives-up-early",
                f"a short outage set {count(len(aside), f'good {self.noun}')} aside.",
                f"{aside[0]} was tried {times(len(attempts))}, and never after the ledger came "
                "back.",
                also=f"{diagnoses.patience(queue)}." if queue and queue.dead_letter_queue else None,
            )


class EndlessErrors(_Looping):
    id = "incident-1"
    title = "Errors round the clock"
    queue, function, noun = "payments", "record-payment", "payment"
    expected = "the good three recorded once, and the other at rest in a queue within 3 hours."
    suspects = (
        Suspect(
            "The ledger fails now and then, for any payment.",
            "the errors in the log are about many different payments",
        ),
        SENT_AGAIN,
        Cause(
            "One payment can never succeed, and nothing ever gives up on it.",
            "every error is about one payment, whose receive count is in the hundreds, and the "
            "queue has no `RedrivePolicy`",
            "One payment could never succeed, and its queue had no redrive policy, so it came "
            "back after each visibility timeout. Only the end of retention would have stopped it, "
            "by deleting it. Lab 01 has the whole story.",
        ),
        TIMES_OUT,
    )
    hints = (
        "Read the function's log. Is it many payments that fail, or one? What number is its "
        "receive?",
        "Now read the queue's attributes. What tells SQS when to stop trying?",
        "Create a second queue, and name it in a `RedrivePolicy` on the first. Attempts are 10 "
        "minutes apart, so choose a `maxReceiveCount` that outlasts an outage and meets the "
        "deadline.",
    )

    def unfold(self, builder: Builder) -> Given:
        queue = builder.queue(self.queue, VisibilityTimeout=_VISIBILITY)
        return self.run_for_days(builder, self.connect(builder, queue, 10, 1), 2, "n/a")

    def judge(self, seen: Evidence) -> str:
        kept = listing(sorted(self.keepers(seen)))
        return f"the errors have stopped. {seen.plan[1]} is in {kept}, and the rest were recorded."


class EmptyDlq(_Looping):
    id = "incident-5"
    title = "But there is a DLQ"
    queue, function, noun = "refunds", "record-refund", "refund"
    _DLQ = "refunds-dlq"
    expected = f"the good three recorded once, and the other in {_DLQ} within 3 hours."
    suspects = (
        Suspect(
            "The queue's `maxReceiveCount` is far too high.",
            "its `RedrivePolicy` allows more receives than the log has counted",
        ),
        Suspect(
            "Lambda tries to write to the DLQ, and is denied.",
            "the function's `DeadLetterErrors` metric has counted something",
        ),
        Suspect(
            "The refund does reach the DLQ, and expires there.",
            "it has stopped appearing in the function's log",
        ),
        Cause(
            "The DLQ is attached to something that is not doing the retrying.",
            "the function's `DeadLetterConfig` names it, and the queue has no `RedrivePolicy`",
            "The DLQ was on the function, where it catches asynchronous invocations only. A "
            "mapping invokes synchronously and the queue does the retrying, so only the queue's "
            "redrive policy can give up. Lab 04 sets the safety nets side by side.",
        ),
    )
    hints = (
        "Find out where the DLQ is named: in the queue's attributes, or in the function's "
        "configuration?",
        "Who retries a message that a mapping hands to a function? Only that one can give up.",
        "Set a `RedrivePolicy` on `given.queue`, with `given.dlq.arn` as its "
        "`deadLetterTargetArn`.",
    )

    def unfold(self, builder: Builder) -> Given:
        dlq = builder.queue(self._DLQ, MessageRetentionPeriod=14 * 24 * HOUR)
        given = self.connect(
            builder, builder.queue(self.queue, VisibilityTimeout=_VISIBILITY), 10, 1
        )
        builder.allow(given.function.role_name, ["sqs:SendMessage"], dlq.arn, "dead-letters")
        builder.lambda_.update_function_configuration(
            FunctionName=self.function, DeadLetterConfig={"TargetArn": dlq.arn}
        )
        given.dlq = dlq
        return self.run_for_days(builder, given, 1, None)

    def judge(self, seen: Evidence) -> str:
        keepers, poison = self.keepers(seen), seen.plan[1]
        if self._DLQ not in keepers:
            raise MistakeError(
                "unwatched-queue",
                f"{poison} has stopped failing, but support will never see it.",
                f"it is in {listing(sorted(keepers))}, and they work from {self._DLQ}.",
            )
        return f"{poison} reached {self._DLQ}, and the rest outlasted the outage."
