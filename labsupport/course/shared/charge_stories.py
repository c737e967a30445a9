"""Judging a crash search of a payment handler: the smallest story in which a customer suffers.

Each order must be charged once, and get one receipt. A second receipt is forgiven only where no
handler could have prevented it: a fault struck after the first was sent and before that was known.
"""

import json
from dataclasses import dataclass
from functools import cached_property

from ...cloud import trace
from ...cloud.runtime.arns import name_of, parse
from ...cloud.runtime.journeys import journeys
from ...grading import Evidence, MistakeError
from ...judge.crash_search import MOST_CALLS, SETTLE_SECONDS, Story
from ...wording import count, duration, times
from .checkout import MAILER, PROVIDER, charges, receipts, requests_to

_READS = ("GetItem", "Query", "Scan", "BatchGetItem", "TransactGetItems")
_RANKS = {"clean": 0, "duplicate": 1, "resend": 2}
_FAULTS_RANK = 3


def require_no_bad_story(seen: Evidence, stories: list[Story]) -> None:
    clean = stories[0].calls(seen.trace)
    told = [
        _Told(story, seen.trace[story.span], story.calls(seen.trace), clean) for story in stories
    ]
    bad = sorted((story for story in told if story.harm), key=lambda story: story.size)
    if bad:
        diagnosis, cause = bad[0].cause()
        others = (s for s in bad if s.size[0] == _FAULTS_RANK and s.cause()[0] != diagnosis)
        other = next(others, None) if bad[0].size[0] == _FAULTS_RANK else None
        raise MistakeError(
            diagnosis,
            bad[0].headline,
            cause,
            story=bad[0].events,
            picture=".steps()",
            also=other.headline if other else None,
        )
    if len(clean) > MOST_CALLS:
        raise MistakeError(
            "too-many-calls",
            "there are too many places to crash for the search to try them all.",
            f"your handler made {len(clean)} outside calls for one order. The limit is "
            f"{MOST_CALLS}.",
        )


def _is_write(call: trace.Called) -> bool:
    return call.service == "dynamodb" and call.operation not in (*_READS, "DescribeTable")


def _refused_a_used_key(run: trace.Finished) -> bool:
    """The provider refuses two things: a bad amount, and a key that another charge has used."""
    if (name_of(run.function), run.error_type) != (PROVIDER, "ValueError"):
        return False
    amount = json.loads(run.payload)["amount"]
    return type(amount) is int and amount > 0


@dataclass
class _Told:
    story: Story
    events: list[trace.Event]
    calls: list[trace.Called]
    clean: list[trace.Called]
    """The calls that the handler makes when nothing goes wrong."""

    @cached_property
    def charges(self) -> int:
        return charges(self.events)[self.story.item]

    @cached_property
    def receipts(self) -> int:
        return receipts(self.events)[self.story.item]

    @cached_property
    def unfinished(self) -> bool:
        """Whether some copy of the message was dead-lettered, or is still going round."""
        paths = (j for j in journeys(self.events) if j.attempts)
        own = (j for j in paths if j.attempts[0].run in self.story.runs)
        return any(journey.fate != "done" for journey in own)

    @cached_property
    def harm(self) -> str | None:
        if self.charges != 1:
            return "charged again" if self.charges else "never charged"
        if self.receipts > 1 + self._receipt_was_in_doubt:
            return "second receipt"
        if not self.receipts:
            return "no receipt"
        return "unfinished" if self.unfinished else None

    @property
    def size(self) -> tuple[int, int, int, int]:
        """Fewer faults first, then the worse harm, then the shorter story."""
        harms = ("charged again", "never charged", "second receipt", "no receipt", "unfinished")
        kind = self.story.trial.kind
        plainest = kind in ("crash after", "race")
        return (
            _RANKS.get(kind, _FAULTS_RANK),
            harms.index(str(self.harm)),
            not plainest,
            len(self.calls),
        )

    @property
    def _receipt_was_in_doubt(self) -> bool:
        trial = self.story.trial
        if trial.kind in (*_RANKS, "race"):
            return False
        happened = trial.call + (trial.kind in ("crash after", "lost answer"))
        return any(call.target == MAILER.name for call in self.clean[:happened])

    def _doing(self, place: int) -> str:
        call, item = self.clean[place], self.story.item
        if call.target == PROVIDER:
            return f"charging {item}"
        if call.target == MAILER.name:
            return "sending the receipt"
        if call.service != "dynamodb":
            return f"calling {call.operation}"
        if not _is_write(call):
            return "reading the table"
        later = self.clean[place + 1 :]
        return f"{'claiming' if any(map(_is_write, later)) else 'recording'} {item}"

    def _between(self, made: int) -> str:
        after = f"after {self._doing(made - 1)}" if made else ""
        before = f"before {self._doing(made)}" if made < len(self.clean) else "before returning"
        return " and ".join(filter(None, [after, before]))

    @property
    def headline(self) -> str:
        trial, item = self.story.trial, self.story.item
        outcome = {
            "charged again": f"{item} was charged {times(self.charges)}",
            "never charged": f"{item} was never charged",
            "second receipt": f"{item} got {count(self.receipts, 'receipt')}",
            "no receipt": f"{item} never got its receipt",
            "unfinished": f"{item} was charged, but its message was never finished with",
        }[str(self.harm)]
        match trial.kind:
            case "clean":
                return f"with nothing going wrong, {outcome}."
            case "duplicate":
                return f"SQS delivered one message twice, and {outcome}."
            case "resend":
                return f"the app sent an order again, as a new message, and {outcome}."
            case "race":
                done, next_up = self._doing(trial.call - 1), self._doing(trial.call)
                fault = f"a second copy ran while the first was between {done} and {next_up}"
            case "crash before" | "crash after":
                fault = f"killed {self._between(trial.call + (trial.kind == 'crash after'))}"
                if self.harm == "charged again":
                    outcome = "the retry charged it again"
            case "lost answer":
                fault = f"the answer was lost after {self._doing(trial.call)}"
            case "down":
                fault = f"a call failed while {self._doing(trial.call)}"
        before, first_mention, rest = fault.partition(item)
        return f"{before}{first_mention}{rest.replace(item, 'it')}; {outcome}."

    def cause(self) -> tuple[str, str]:
        kind = self.story.trial.kind
        if denials := [event for event in self.events if isinstance(event, trace.Denied)]:
            return "denied", f"{denials[0].explanation}."
        if kind == "clean":
            return self._cause_with_no_fault()
        if self.harm in ("never charged", "no receipt", "unfinished"):
            return self._cause_of_a_gap()
        if kind == "resend":
            return "message-id-key", (
                "the second message had a new messageId and the same order, and your handler took "
                "it for new work. Key on the order's own id."
            )
        if kind == "duplicate":
            return self._cause_of_a_plain_repeat()
        return self._cause_in_a_race() if kind == "race" else self._cause_of_a_second_charge()

    def _cause_with_no_fault(self) -> tuple[str, str]:
        runs = (event for event in self.events if isinstance(event, trace.Finished))
        for run in runs:
            if _refused_a_used_key(run):
                return "shared-key", f"the provider refused: {run.error_message}."
            if run.outcome == "timeout":
                return "times-out", f"the function was stopped ({run.error_message})."
        failed = [call for call in self.calls if call.error]
        if failed and not failed[0].error.startswith(("ConditionalCheck", "TransactionCanceled")):
            ends = (e.error_message for e in self.events if isinstance(e, trace.Finished))
            was_raised = any(failed[0].error in end for end in ends)
            why = failed[0].because.clause if was_raised else ""
            got = f"{failed[0].error}: {why}" if why else failed[0].error
            on = f" on {failed[0].target}" if failed[0].target else ""
            return "call-fails", f"your {failed[0].operation} call{on} got {got}."
        if self.harm in ("charged again", "second receipt"):
            return "repeats-itself", "one delivery made the same call more than once."
        if self.calls != self.clean:
            return "shared-key", (
                "it was taken for a repeat of an earlier order, which had the same customer and "
                "amount. Only the id tells orders apart."
            )
        if self.harm == "unfinished":
            return "never-succeeds", "your handler did the work, and then failed the message."
        missing = "shop.charge" if self.harm == "never charged" else "shop.send_receipt"
        return "not-done", f"your handler did not get as far as {missing}(order)."

    def _cause_of_a_plain_repeat(self) -> tuple[str, str]:
        if any(map(_is_write, self.clean)):
            return "record-ignored", (
                "the order was in the table, and your handler went ahead anyway. A PutItem with no "
                "ConditionExpression simply overwrites."
            )
        if self.harm == "second receipt":
            return "key-alone", (
                "the provider's key protects the charge and nothing else. The mailer takes no key, "
                "so your handler needs a record of its own."
            )
        return "no-deduplication", (
            "your handler writes nothing to the table, so it cannot know that it has seen an "
            "order. A variable will not do: the copy ran in a fresh environment."
        )

    def _cause_in_a_race(self) -> tuple[str, str]:
        effects = (n for n, call in enumerate(self.clean) if call.service != "dynamodb")
        before_work = self.clean[: next(effects, 0)]
        if any(_is_write(call) and call.conditional for call in before_work):
            return "claim-taken-over", (
                "the first copy held the claim, and the second went ahead all the same. A claim "
                "must shut others out for as long as its run can last."
            )
        return "read-then-write", (
            "both copies looked before either had written, so each took the order for new. Make "
            "the look and the write one step: a PutItem with a ConditionExpression, before the "
            "work."
        )

    def _cause_of_a_second_charge(self) -> tuple[str, str]:
        keys = {asked["key"] for asked, _ in requests_to(PROVIDER, self.events)}
        if self.harm == "second receipt":
            return "repeats-itself", "one fault can excuse one extra receipt, and no more."
        if keys != {None}:
            return "unstable-key", (
                "each attempt gave the provider a different idempotency key. Derive it from the "
                "order's id, so that every retry sends the same one."
            )
        return "charge-then-record", (
            "your table cannot know of a charge that was made and not recorded. Only the provider "
            "can: pass it an idempotency_key that is the same on every attempt."
        )

    def _cause_of_a_gap(self) -> tuple[str, str]:
        kind = self.story.trial.kind
        if kind in ("duplicate", "resend") or (kind == "race" and self.harm == "unfinished"):
            return "repeat-fails", (
                "your handler failed the repeat every time it came. A repeat of finished work is a "
                "success: let Lambda delete it."
            )
        writes = [n for n, call in enumerate(self.clean) if _is_write(call)]
        work = [n for n, call in enumerate(self.clean) if call.target in (PROVIDER, MAILER.name)]
        recorded_early = bool(writes and work) and writes[-1] < work[-1]
        if len(self.story.runs) == 1:
            return "swallowed", (
                "your handler neither raised nor listed the message as failed, so Lambda deleted "
                "it."
            )
        if self.unfinished:
            dead = [e for e in self.events if isinstance(e, trace.DeadLettered)]
            end = (
                "the message ran out of receives"
                if any(parse(move.where).service == "sqs" for move in dead)
                else f"the drill gave up after {duration(SETTLE_SECONDS)}"
            )
            return "claim-never-expires", (
                f"every retry found the first run's claim still standing, until {end}. Give the "
                "claim a deadline just past the function's timeout, and let a retry take it over."
            )
        if recorded_early:
            return "record-then-charge", (
                "the table said that the order was done before it was, so the retry skipped it and "
                "deleted the message. Write 'claimed' before the work, and 'done' only after it."
            )
        return "claim-taken-for-done", (
            "the retry found the first run's claim, took it for finished work, and deleted the "
            "message. While a claim stands, fail the message; once it has expired, take it over."
        )
