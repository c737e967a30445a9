"""Incidents 2 and 3: good messages that take effect more than once."""

from ...cloud import trace
from ...grading import Drill, Evidence, MistakeError
from ...staging import Builder, Given
from ..shared import diagnoses
from ..shared.outside import LEDGER
from .endless_retries import require_set_aside
from .incident import Cause, Suspect
from .ledger_feed import HOUR, SENT_AGAIN, THROTTLED, TIMES_OUT, LedgerIncident

_OVERLAPPING = (
    "A message becomes visible again while it is still being worked on.",
    "a second run starts on a message before the first has ended, and neither fails",
)
_WHOLE_BATCH = (
    "One failure sends its whole batch back to the queue.",
    "the repeats share their runs with one message that raises, and the mapping has no "
    "`FunctionResponseTypes`",
)


class ToppedUpAgain(LedgerIncident):
    id = "incident-2"
    title = "Free money"
    queue, function, noun = "top-ups", "record-top-up", "top-up"
    sent = "10 top-ups at once. One can never succeed, and another fails the first time."
    expected = "each good top-up recorded once, and the bad one at rest in a queue within an hour."
    suspects = (
        SENT_AGAIN,
        Cause(
            *_WHOLE_BATCH,
            "One bad top-up made the handler raise, and Lambda can only read that as the failure "
            "of the whole batch. Those before it were recorded on every receive, and those after "
            "it never. Partial batch responses take both the mapping's setting and the handler's "
            "list. Lab 01 builds them, and lab 06 deals with the repeats that remain.",
        ),
        Suspect(*_OVERLAPPING),
        TIMES_OUT,
    )
    hints = (
        "Compare `given.ledger.accepted()` with what is in the DLQ. Where does the line fall "
        "between the repeated top-ups and the missing ones?",
        "When a handler raises, what does Lambda do with the messages that it had already "
        "recorded?",
        'Set `FunctionResponseTypes=["ReportBatchItemFailures"]` on the mapping, *and* deploy a '
        "handler that catches `ledger.LedgerError` for each record and lists the failures.",
    )

    def unfold(self, builder: Builder) -> Given:
        dlq = builder.queue(f"{self.queue}-dlq")
        given = self.connect(
            builder, builder.queue(self.queue, dlq, 3, VisibilityTimeout=60), 10, 10
        )
        given.dlq, given.ledger = dlq, LEDGER.deploy(builder)
        for names in (self.names(1, 3), self.names(4, 9)):
            self.send(builder, names, {"top-up-7": "n/a"})
            builder.cloud.wait(HOUR / 2)
        return given

    def drill(self, drill: Drill) -> tuple[list[str], str]:
        names = self.names(21, 30)
        poison = drill.random.choice(names[4:8])
        LEDGER.deploy(drill, failing_for={names[8]: 5})
        self.send(drill, names, {poison: "n/a"})
        drill.wait(HOUR + 60)
        return [name for name in names if name != poison], poison

    def judge(self, seen: Evidence) -> str:
        good, poison = seen.plan
        diagnoses.require_mapping(seen, self.queue)
        diagnoses.require_response_understood(seen)
        diagnoses.require_each_recorded_once(seen, good, self.noun)
        require_set_aside(seen, self.queue, poison, HOUR)
        return f"9 top-ups were recorded once each, and only {poison} was set aside."


class PaidTwice(LedgerIncident):
    id = "incident-3"
    title = "Paid twice, with no errors"
    queue, function, noun = "payouts", "record-payout", "payout"
    _SLOWEST = 115
    sent = (
        f"4 payouts. The ledger took 45 seconds over one and {_SLOWEST} over another, and failed "
        "a third at its first, slow try."
    )
    expected = "each payout recorded once."
    suspects = (
        Suspect(*_WHOLE_BATCH),
        THROTTLED,
        Cause(
            *_OVERLAPPING,
            "Somebody raised the function's timeout to 120 seconds for the slow payouts, and left "
            "the queue's visibility timeout at 30. Lambda compares the two only when a mapping is "
            "created or updated, so nothing objected. A slow payout reappeared, and a second run "
            "took it. Change the two together: AWS advises six times the timeout, as in lab 01.",
        ),
        SENT_AGAIN,
    )
    hints = (
        "Find a repeated payout in the log. When does its second run start, and when does its "
        "first end?",
        "Put three numbers side by side: the longest `Duration`, the function's `Timeout` and the "
        "queue's `VisibilityTimeout`.",
        "The function needs its 120 seconds. Raise the queue's `VisibilityTimeout` to six times "
        "that.",
    )

    def unfold(self, builder: Builder) -> Given:
        dlq = builder.queue(f"{self.queue}-dlq")
        given = self.connect(builder, builder.queue(self.queue, dlq, 5, VisibilityTimeout=30), 5, 1)
        builder.lambda_.update_function_configuration(FunctionName=self.function, Timeout=120)
        slow = {"payout-2": 41, "payout-5": 52}
        given.dlq, given.ledger = dlq, LEDGER.deploy(builder, 2, slow=slow)
        for name in self.names(1, 5):
            self.send(builder, [name], dict.fromkeys(slow, 2_500_000))
            builder.cloud.wait(HOUR / 6)
        return given

    def drill(self, drill: Drill) -> list[str]:
        names = self.names(21, 24)
        slow, slowest, failing = drill.random.sample(names, 3)
        seconds = {slow: 45, slowest: self._SLOWEST, failing: 45}
        LEDGER.deploy(drill, 2, failing_for={failing: 5}, slow=seconds)
        self.send(drill, names)
        drill.wait(13 * HOUR)  # longer than any visibility timeout
        return names

    def judge(self, seen: Evidence) -> str:
        diagnoses.require_mapping(seen, self.queue)
        diagnoses.require_response_understood(seen)
        queue, function = seen.blueprint.queue(self.queue), seen.blueprint.function(self.function)
        assert queue is not None
        assert function is not None
        try:
            diagnoses.require_each_recorded_once(seen, seen.plan, self.noun)
        except MistakeError as mistake:
            self._blame_the_clocks(seen, mistake.headline, queue.visibility, function.timeout)
            raise
        achieved = "every payout was recorded once, however long the ledger took."
        if queue.visibility < 6 * function.timeout:
            return (
                f"{achieved} AWS advises a visibility timeout of {6 * function.timeout} seconds "
                "here, to leave room for throttled retries."
            )
        return achieved

    def _blame_the_clocks(self, seen: Evidence, headline: str, hidden: int, timeout: int) -> None:
        """Returns unless they caused a repeat."""
        recorded = LEDGER.accepted_ids(seen)
        repeated = [journey for journey in seen.journeys if recorded.count(journey.label) > 1]
        if any(run.outcome == "timeout" for journey in repeated for run in journey.attempts):
            saw = (
                f"the function timed out after {timeout} seconds. The ledger finished all the "
                "same, and the payout came back to be recorded again."
            )
            raise MistakeError("times-out", headline, saw)
        for journey in repeated:
            receives = [receive.at for receive in journey.of(trace.Received)]
            if any(run.started < at < run.at for run in journey.attempts for at in receives):
                saw = (
                    f"{journey.label} was received again while a run still had it. A message is "
                    f"hidden for {hidden} seconds, and a run may last {timeout}."
                )
                raise MistakeError("two-copies", headline, saw)
