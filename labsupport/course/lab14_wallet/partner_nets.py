"""Nothing that is meant for a partner is lost: through an outage, poison, or a shut queue."""

from dataclasses import dataclass

from ...cloud import trace
from ...cloud.runtime.arns import name_of
from ...cloud.runtime.journeys import Journey
from ...grading import Drill, Evidence, MistakeError
from ...plots.diagrams.blame import Hop
from ...wording import times
from ..shared.outside import EVERYTHING
from . import hops, till
from .faults import Handle, consumers_paused
from .payments import HOUR, PART
from .scene import PARTNERS, Partner, WalletRequirement
from .till import PROMPT_SECONDS, Branch, Payment, Till

OUTAGE_SECONDS = 290
_FOR_EVER = 10**9


@dataclass(frozen=True)
class _Day:
    in_outage: Payment
    poison: Payment
    around_it: list[Payment]
    shut_out: Payment | None


class PartnerNet(WalletRequirement):
    part = PART
    needs = (("function", till.ANNOUNCER),)
    expected = (
        "the good payments taken once each, and the other two kept in dead-letter queues for 7 "
        "days."
    )
    hints = (
        "Two nets are needed. One is for what the consumer keeps failing on, and one for what "
        "never gets into the queue. Lab 03 tells them apart.",
        "A queue's last try comes after one visibility timeout fewer than it has receives: here, "
        "after five minutes, and within the hour. In a FIFO batch, those behind a failure spend "
        "their receives with it, unless a batch holds one.",
        "The queue needs a `RedrivePolicy` to a DLQ of its own type. The subscription needs one "
        "too, to a FIFO queue whose policy admits the topic. Set `MessageRetentionPeriod` on both.",
    )

    def __init__(self, partner: Partner) -> None:
        self.id = f"wallet-{partner.word}"
        self.title = f"Nothing lost for {partner.noun}"
        self.sent = (
            f"a payment while {partner.noun} was down for {OUTAGE_SECONDS} seconds; 4 from one "
            "account, of which it can never take one; and one while its queue refused everybody."
        )
        self._partner = partner

    def drill(self, drill: Drill) -> tuple[Payment, _Day | None]:
        partner, counter = self._partner, Till(drill)
        drill.say(f"an outage, poison and a shut queue, for {partner.noun}")
        first = counter.pay("acct-1")
        drill.wait(6 * PROMPT_SECONDS)
        if (branch := till.branch_to(partner, drill.cloud.trace)) is None:
            return first, None
        counter.trouble(partner, {EVERYTHING: OUTAGE_SECONDS})
        in_outage = counter.pay("acct-2")
        drill.wait(HOUR)

        names = counter.ids(4)
        bad = drill.random.choice(names[1:-1])
        counter.trouble(partner, {bad: _FOR_EVER})
        with consumers_paused(drill):
            batch = {name: counter.pay("acct-3", name) for name in names}
        drill.wait(HOUR + 2 * PROMPT_SECONDS)

        shut_out = None
        if queue := drill.blueprint.queue(branch.queue or ""):
            Handle(drill, queue).refuse_everybody()
            shut_out = counter.pay("acct-4")
            drill.wait(PROMPT_SECONDS)
        return first, _Day(in_outage, batch.pop(bad), list(batch.values()), shut_out)

    def judge(self, seen: Evidence) -> str:
        partner, (first, day) = self._partner, seen.plan
        till.require_taken(seen, partner, first)
        branch = till.branch_of(seen, partner)
        till.require_response_understood(seen, branch)
        when = f"after an outage of {OUTAGE_SECONDS} seconds, "
        if not till.taken_at(seen, partner, day.in_outage):
            headline = f"{when}{day.in_outage.id} never reached {partner.noun}."
            raise till.why_given_up(seen, partner, day.in_outage, headline)
        till.require_once(seen, partner, day.in_outage, when)
        holder = self._require_set_aside(seen, branch, day.poison)
        for payment in day.around_it:
            if not till.taken_at(seen, partner, payment):
                raise self._why_dragged_down(seen, branch, payment, day.poison)
            till.require_once(seen, partner, payment, "beside a bad payment, ")
        if day.shut_out:
            self._require_kept(seen, branch, day.shut_out)
        return (
            f"an outage lost nothing, poison went to {name_of(holder)}, and a refused payment was "
            "kept."
        )

    def _require_set_aside(self, seen: Evidence, branch: Branch, poison: Payment) -> str:
        """Returns the queue that holds it."""
        path = till.path_along(seen, branch, poison)
        headline = f"{self._partner.noun} can never take {poison.id}, and it is in no DLQ."
        if not (path and path.attempts):
            raise till.why_untaken(seen, self._partner, poison, headline)
        holders = [move.to for move in path.of(trace.DeadLettered)] + [
            sent.where
            for sent in seen.of(trace.Sent)
            if sent.by == branch.function and poison.id in sent.body
        ]
        if not holders:
            raise _why_not_set_aside(seen, branch, path, headline)
        for other in (other for other in PARTNERS if other != self._partner):
            theirs = till.branch_to(other, seen.trace)
            queue = seen.blueprint.queue(theirs.queue or "") if theirs else None
            if queue and queue.arn != branch.queue and queue.dead_letter_queue == holders[0]:
                raise MistakeError(
                    "shared-dlq",
                    f"{name_of(holders[0])} also takes the failures of {queue.name}.",
                    "each partner needs a DLQ of its own, so that its dead letters can be counted "
                    "and redriven without the others'.",
                    hop=Hop(branch.queue, holders[0]),
                )
        hops.require_kept_a_week(seen, holders[0], poison.id)
        return holders[0]

    def _why_dragged_down(
        self, seen: Evidence, branch: Branch, payment: Payment, poison: Payment
    ) -> MistakeError:
        headline = f"beside a bad payment, {payment.id} never reached {self._partner.noun}."
        path = till.path_along(seen, branch, payment)
        if not (path and path.fate == "dead-lettered"):
            return till.why_untaken(seen, self._partner, payment, headline)
        queue = seen.blueprint.queue(branch.queue or "")
        advice = "Report only the failures."
        if queue and queue.fifo:
            advice = "In a FIFO queue, a batch size of 1 avoids that."
        saw = (
            f"it came in every batch with {poison.id}, spent its receives untried, and was "
            f"dead-lettered with it. {advice}"
        )
        return MistakeError("dragged-down", headline, saw, hop=Hop(branch.queue, branch.function))

    def _require_kept(self, seen: Evidence, branch: Branch, payment: Payment) -> None:
        path = till.path_along(seen, branch, payment)
        if path and (moves := path.of(trace.DeadLettered)):
            hops.require_kept_a_week(seen, moves[0].to, payment.id)
        elif path and hops.failed_copy(path):  # or a function fills this queue, and must retry
            headline = f"{name_of(branch.queue or '')} refused {payment.id}, and it is lost."
            raise hops.why_not_kept(path, "subscription", headline)


def _why_not_set_aside(
    seen: Evidence, branch: Branch, path: Journey, headline: str
) -> MistakeError:
    queue, name = seen.blueprint.queue(branch.queue or ""), name_of(branch.function)
    if path.fate == "done" or queue is None:
        saw = f"{name} neither raised nor listed it as failed, so Lambda deleted it."
        return MistakeError("swallowed", headline, saw, hop=Hop(branch.function))
    if seen.blueprint.queue(queue.dead_letter_queue or ""):
        saw = f"{till.patience_of(queue)} take more than an hour."
        hop = Hop(queue.arn, queue.dead_letter_queue)
        return MistakeError("too-many-receives", headline, saw, hop=hop)
    lack = "has no redrive policy"
    if queue.dead_letter_queue:
        lack = f"has the DLQ {name_of(queue.dead_letter_queue)}, which no longer exists"
    saw = (
        f"it has failed {times(len(path.attempts))}. {queue.name} {lack}, so it returns until "
        "retention ends."
    )
    function = seen.blueprint.function(branch.function)
    if function and (function.dead_letter_queue or function.destinations()):
        saw += f" The net on {name} serves asynchronous invocations only."
    return MistakeError(
        "no-dlq", headline, saw, hop=Hop(queue.arn, lacks="a redrive policy", on_failure=True)
    )
