"""The wallet's payments: one publish, three partners, and order for the ledger."""

from ...blueprint import Blueprint
from ...cloud import trace
from ...cloud.runtime.arns import name_of, parse
from ...grading import Drill, Evidence, MistakeError
from ...grading.requirement import Part
from ...plots.diagrams.blame import Hop
from ...plots.diagrams.graph import Graph
from ...wording import count, listing
from . import till
from .faults import consumers_paused
from .scene import LEDGER, PARTNERS, WalletRequirement
from .till import ANNOUNCER, PROMPT_SECONDS, Payment, Till

HOUR = 3_600
_TROUBLE_SECONDS = 100


def _boxes(built: Blueprint, graph: Graph) -> set[str]:
    starts = [function.arn for function in built.functions if function.name == ANNOUNCER]
    starts += [topic.arn for topic in built.topics if topic.fifo]
    return graph.downstream(starts, short_of=["alarm"])


PART = Part(
    "payments",
    lambda built: built.function(ANNOUNCER) is not None,
    f"build it. There is no function named {ANNOUNCER} yet.",
    _boxes,
)


class OnePublish(WalletRequirement):
    id = "wallet-publish"
    title = "One publish, three partners"
    part = PART
    needs = (("function", ANNOUNCER),)
    sent = (
        "two payments of one amount from one account, the first of them announced twice; then one "
        "payment while each partner in turn was failing."
    )
    expected = "one publish for each, and each working partner to get it once, within a minute."
    hints = (
        "Lab 05 has the shape: a topic, and for each partner a queue with a policy, a function and "
        "a mapping. One partner's queue needs order, which decides the kind of topic.",
        "A FIFO topic can feed standard queues too. It drops a repeat by its deduplication id, "
        "which must be the same for one payment and different for two.",
        'Publish with `MessageGroupId=event["account"]` and `MessageDeduplicationId=event["id"]`. '
        "The function's role needs `sns:Publish`.",
    )

    def drill(self, drill: Drill) -> tuple[list[Payment], list[Payment]]:
        drill.say("payments, with each partner down in turn")
        counter = Till(drill)
        calm, troubled = [counter.pay("acct-1"), counter.pay("acct-1")], []
        drill.wait(20)
        counter.pay("acct-1", calm[0].id)
        for number, partner in enumerate(PARTNERS, 2):
            drill.wait(6 * PROMPT_SECONDS)
            [name] = counter.ids(1)
            counter.trouble(partner, {name: _TROUBLE_SECONDS})
            troubled.append(counter.pay(f"acct-{number}", name))
        drill.wait(6 * PROMPT_SECONDS)
        return calm, troubled

    def judge(self, seen: Evidence) -> str:
        calm, troubled = seen.plan
        _require_one_publish(seen, calm[1])
        for payment in calm:
            for partner in PARTNERS:
                till.require_prompt(seen, partner, payment)
        for down, payment in zip(PARTNERS, troubled, strict=True):
            for partner in (partner for partner in PARTNERS if partner != down):
                when = f"while {down.noun} was failing, "
                try:
                    till.require_prompt(seen, partner, payment, when)
                except MistakeError:
                    if (branch := till.branch_of(seen, partner)) != till.branch_of(seen, down):
                        raise
                    raise MistakeError(
                        "shared-consumer",
                        f"{when}{partner.noun} did not get {payment.id} once and on time.",
                        f"{name_of(branch.function)} calls both for one message, so they fail and "
                        "are retried together. Each partner needs a copy of its own.",
                        hop=Hop(branch.function),
                    ) from None
        return "one publish reached all three partners, and none waited for another."


def _require_one_publish(seen: Evidence, payment: Payment) -> None:
    run = till.announcement_of(seen, payment)
    sends = [s for s in seen.of(trace.Sent) if s.by == run.function and payment.id in s.body]
    places = [sent.where for sent in sends if parse(sent.where).service != "cloudtrail"]
    calls = (call for call in seen.of(trace.Called) if call.run == run.run)
    systems = {partner.system.name for partner in PARTNERS}
    names = [*map(name_of, places), *(call.target for call in calls if call.target in systems)]
    if len(names) > 1:
        raise MistakeError(
            "several-writes",
            f"{ANNOUNCER} made {count(len(names), 'call')} to hand on {payment.id}.",
            f"it sent to {listing(names)}. If it dies between two of them, some partners have the "
            "payment and others do not.",
            hop=Hop(run.function),
        )
    if names and not any(parse(place).service == "sns" for place in places):
        raise MistakeError(
            "no-topic",
            f"{payment.id} was not published to a topic.",
            f"{ANNOUNCER} sent it to {names[0]}.",
            hop=Hop(run.function, lacks="a topic"),
        )


class LedgerOrder(WalletRequirement):
    id = "wallet-order"
    title = "Each account in order"
    part = PART
    needs = (("function", ANNOUNCER),)
    sent = (
        f"5 payments from one account, one of which the ledger failed for {_TROUBLE_SECONDS} "
        "seconds, and meanwhile one from another account."
    )
    expected = "the 5 recorded once each and in order, and the other within a minute."
    hints = (
        "Order needs FIFO at every step: the topic, the ledger's queue, and a group that is "
        "neither too wide nor too narrow.",
        "A batch can hold several payments of one account. After a failure, the handler must not "
        "go on to the next, nor have the finished ones come back.",
        "Group by account, and give the ledger's mapping `BatchSize=1`. Or stop at the first "
        "failure and report the rest, as in lab 02.",
    )

    def drill(self, drill: Drill) -> tuple[Payment, list[Payment], Payment]:
        drill.say("one account's payments, with a failure among them")
        counter = Till(drill)
        first, names = counter.pay("acct-1"), counter.ids(5)
        drill.wait(2 * PROMPT_SECONDS)
        counter.trouble(LEDGER, {drill.random.choice(names[1:-1]): _TROUBLE_SECONDS})
        with consumers_paused(drill):
            series = [counter.pay("acct-2", name) for name in names]
        drill.wait(13)
        other = counter.pay("acct-3")
        drill.wait(HOUR)
        return first, series, other

    def judge(self, seen: Evidence) -> str:
        first, series, other = seen.plan
        till.require_prompt(seen, LEDGER, first)
        branch = till.branch_of(seen, LEDGER)
        till.require_response_understood(seen, branch)
        names = [payment.id for payment in series]
        recorded = list(dict.fromkeys(n for n in LEDGER.system.accepted_ids(seen) if n in names))
        if recorded != sorted(recorded):
            raise _why_disordered(seen, branch, series, recorded)
        for payment in series:
            if payment.id not in recorded:
                headline = f"after a passing failure, {payment.id} never reached the ledger."
                raise till.why_given_up(seen, LEDGER, payment, headline)
            till.require_once(seen, LEDGER, payment)
        groups = [_group_of(seen, branch, payment) for payment in (series[0], other)]
        try:
            till.require_prompt(seen, LEDGER, other, "while another account was stuck, ")
        except MistakeError as mistake:
            if groups[0] is None or groups[0] != groups[1]:
                raise
            saw = f"both accounts' payments have the group id {groups[0]!r}, so they share a line."
            hop = Hop(till.announcement_of(seen, other).function)
            raise MistakeError("one-group", mistake.headline, saw, hop=hop) from None
        return "the account's 5 payments were recorded in order, and held up no other account."


def _group_of(seen: Evidence, branch: till.Branch, payment: Payment) -> str | None:
    path = till.path_along(seen, branch, payment)
    return path.group if path else None


def _why_disordered(
    seen: Evidence, branch: till.Branch, series: list[Payment], recorded: list[str]
) -> MistakeError:
    headline = f"the ledger got one account's payments as {listing(recorded, most=5)}."
    queue = seen.blueprint.queue(branch.queue or "")
    if not (queue and queue.fifo):
        saw = (
            f"{name_of(branch.queue or branch.function)} is not a FIFO queue, so later payments "
            "passed the one that was waiting for its retry."
        )
        return MistakeError("not-fifo", headline, saw, hop=Hop(branch.queue or branch.function))
    if len({_group_of(seen, branch, payment) for payment in series}) > 1:
        saw = "they have different group ids, and order holds only within a group."
        hop = Hop(till.announcement_of(seen, series[0]).function)
        return MistakeError("group-per-payment", headline, saw, hop=hop)
    saw = f"one of them failed, and {name_of(branch.function)} went on with the rest of its batch."
    return MistakeError("went-on", headline, saw, hop=Hop(branch.function))
