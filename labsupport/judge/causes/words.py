"""The causes in a consumer, in words. Nothing reads them back."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from ...cloud.runtime.arns import name_of
from ...wording import count, duration, listing, times
from ..findings import Cause
from ..stories import Step
from .family import FAMILIES, Family

_LONGEST_QUOTE, _MOST_CALLS = 60, 3
_MADE_UP = re.compile(r"(#n|:v)\d+\b")


def quoted(text: object) -> str:
    shown = str(text)
    return f"`{shown if len(shown) <= _LONGEST_QUOTE else shown[: _LONGEST_QUOTE - 1] + '…'}`"


def _keys(of: str, first: str, second: str) -> str:
    use = "gave the provider" if of == "provider" else "used, in the table,"
    return f"the first attempt {use} the key {quoted(first)}, and the second {quoted(second)}"


def _call(step: Step) -> str:
    if step.operation == "Invoke":
        return f"call to {step.target}"
    return f"{step.operation} call{f' on {step.target}' if step.target else ''}"


def _call_fails(step: Step, **_: Any) -> str:
    if step.operation == "Invoke" and not step.error_message:
        reason = f": {step.raised.rstrip('.')}" if step.raised else ""
        return f"{step.target} refused what your handler sent it{reason}."
    why = f": {step.error_message.rstrip('.')}" if step.error_message else ""
    return f"your {_call(step)} got {step.error}{why}."


def _value(typed: dict[str, Any]) -> str:
    """One of DynamoDB's typed values, without its type."""
    return str(typed.get("N") or repr(next(iter(typed.values()))))


def _values(typed: dict[str, Any]) -> str:
    return ", ".join(f"{name}={_value(value)}" for name, value in typed.items())


def _condition(request: dict[str, Any]) -> str:
    """boto3 makes up placeholders for an `Attr`, and the learner has never seen those."""
    meant = dict(request.get("ExpressionAttributeNames", {}))
    for name, typed in request.get("ExpressionAttributeValues", {}).items():
        meant[name] = _value(typed)
    return _MADE_UP.sub(lambda found: meant.get(found[0], found[0]), request["ConditionExpression"])


def _seen(step: Step) -> str:
    """A call to a table with what it asked, and how it ended."""
    request = step.request
    if step.found_nothing or step.found:
        return f"{step.operation}, which found {'an item' if step.found else 'nothing'}"
    if not step.is_write:
        return step.operation
    item = request.get("Item") or request.get("Key")
    asked = f"{step.operation} of `{_values(item)}`" if item else step.operation
    asked += f" with `{request['UpdateExpression']}`" if "UpdateExpression" in request else ""
    asked += f" if `{_condition(request)}`" if "ConditionExpression" in request else ""
    if "UpdateExpression" in request and (values := request.get("ExpressionAttributeValues")):
        asked += f" (`{_values(values)}`)"
    return f"{asked}, which {'succeeded' if step.took_effect else 'was refused'}"


def _calls(steps: Sequence[Step]) -> str:
    if len(steps) > _MOST_CALLS:
        return f"made {len(steps)} calls, the last of them {_seen(steps[-1])}"
    return f"called {'; then '.join(map(_seen, steps))}" if steps else "made no call"


def _for(updates: Sequence[str]) -> str:
    return f"for the {listing(updates)}"


def _raised(error: str) -> str:
    return f"raised {error}" if error else "listed it as failed"


def _times_out(timeout: int, batch: int, **_: Any) -> str:
    during = f", part-way through a batch of {batch}, so all of it came back" if batch > 1 else ""
    return f"the function was stopped after {duration(timeout)}, its timeout{during}."


_WORDS: dict[str, Callable[..., str]] = {
    # Settings
    "setting-off": lambda **_: (
        "your handler listed it as failed, but the mapping does not have ReportBatchItemFailures, "
        "so Lambda ignored the list and took the return for success."
    ),
    "throttled": lambda reserved, **_: (
        f"the function's reserved concurrency is {reserved}, but the pollers do not know that. "
        "They keep receiving while it is throttled, and every receive counts."
    ),
    "reserved-below-cap": lambda reserved, cap, **_: (
        f"the mapping may run {cap} at once, but the function's reserved concurrency is {reserved}."
    ),
    "window-outlasts-visibility": lambda queue, window, visibility, **_: (
        f"the mapping's batching window, {duration(window)}, is longer than the visibility timeout "
        f"of {queue}, {duration(visibility)}. So a message is received again while its batch "
        "still gathers."
    ),
    "times-out": _times_out,
    "stale-read": lambda **_: (
        "your handler's read has no ConsistentRead, so it missed the first run's record."
    ),
    "expired": lambda where, retention, **_: (
        f"the retention period of {name_of(where)} is {duration(retention)}. Its end deletes a "
        "message, and does not dead-letter it."
    ),
    "expired-in-source": lambda work, where, retention, **_: (
        f"{name_of(where)} keeps a message for {duration(retention)}, and no run had {work} by "
        "then. Expiry deletes a message; it does not dead-letter it."
    ),
    "counts-from-send": lambda where, retention, before, **_: (
        f"it was deleted after {duration(retention - before)} in {name_of(where)}, whose "
        f"{duration(retention)} count from the original send: {duration(before)} had gone before "
        "it arrived."
    ),
    "wrong-queue": lambda queue, where, retention, **_: (
        f"you lengthened the retention of {queue}. The message was in {name_of(where)}, which "
        f"keeps it for {duration(retention)}."
    ),
    "too-many-receives": lambda receives, visibility, **_: (
        f"{count(receives, 'receive')}, {duration(visibility)} apart, take "
        f"{duration(receives * visibility)}."
    ),
    "too-few-receives": lambda work, queue, receives, tries, last, **_: (
        f"{queue} allows {count(receives, 'receive')}. {work} was tried {times(tries)}"
        f"{f', the last time {duration(last)} in' if tries > 1 else ''}, before the trouble had "
        "passed."
    ),
    "retries-too-slow": lambda visibility, **_: (
        f"its retry must wait for the visibility timeout, {duration(visibility)}."
    ),
    "batch-mates": lambda **_: (
        "it was received in the poison's batch and handed back untried each time, so it spent its "
        "receives too."
    ),
    # Work that was repeated, or early
    "kept-going": lambda overtook, **_: (
        f"{overtook} failed, and your handler went on to the next of the same group."
    ),
    "ran-then-listed": lambda work, call, **_: (
        f"your handler listed {work} as failed, but had already called {call} for it. Skip it, "
        "and then list it."
    ),
    "reordered": lambda work, overtook, call, **_: (
        f"{overtook} had not failed, and your handler called {call} for {work} first."
    ),
    "repeats-itself": lambda call, **_: f"one delivery called {call} more than once.",
    "raises-for-batch": lambda error, **_: (
        f"your handler raised {error}, so the whole batch went back to the queue."
    ),
    "listed-successes": lambda work, **_: (
        f"your handler did the work for {work}, and then listed it as failed."
    ),
    "two-copies": lambda work, visibility, **_: (
        f"{work} became visible while its first run was still going, so a second run took it."
        f"{f' Its queue hides a message for {duration(visibility)}.' if visibility else ''}"
    ),
    "charge-then-record": lambda **_: (
        "your table cannot know of a call that was made and not recorded. Only the provider can: "
        "pass it an idempotency_key that is the same on every attempt."
    ),
    "key-forgotten": lambda seconds, **_: (
        f"the key was the same, but {duration(seconds)} later the provider had forgotten it."
    ),
    "message-id-key": lambda of, first, second, **_: (
        f"{_keys(of, first, second)}. Those come from the messageId, and a re-send has a new "
        "messageId. Key on the work's own id."
    ),
    "unstable-key": lambda of, first, second, **_: (
        f"{_keys(of, first, second)}. A different idempotency key is a new request, so derive it "
        "from the work's own id alone."
    ),
    "unstable-record-key": lambda of, first, second, **_: (
        f"{_keys(of, first, second)}, so it never met the first one's record. Derive the key from "
        "the work's own id alone."
    ),
    "key-alone": lambda call, **_: (
        f"the provider's key protects its own call and nothing else. {call} takes no key, so your "
        "handler needs a record of its own."
    ),
    "no-deduplication": lambda **_: (
        "your handler's first attempt wrote nothing to a table, so the second could not know of "
        "it. A variable will not do: a repeat may run in a fresh environment."
    ),
    "never-looked": lambda call, **_: (
        f"the first attempt wrote to the table, but the second called {call} without going to the "
        "table first."
    ),
    "client-token": lambda seconds, **_: (
        f"{duration(seconds)} later, the same transaction succeeded again under the same "
        "ClientRequestToken. For ten minutes a token makes a repeat succeed without being applied, "
        "which your handler cannot tell from the first time. Leave it out, and rely on a condition."
    ),
    "record-deleted": lambda **_: (
        "a run deleted the item after the first attempt had written it, so the second found "
        "nothing in its way."
    ),
    "done-taken-over": lambda seconds, key, **_: (
        f"the first run had finished, and {duration(seconds)} after it began, the repeat's "
        f"conditional write to {quoted(key)} succeeded. A finished item must fail that condition "
        "for as long as a repeat can come."
    ),
    "claim-taken-over": lambda seconds, **_: (
        f"the first copy held the claim and was still running when, {duration(seconds)} later, the "
        "second's conditional write succeeded too. A claim must shut others out for as long as its "
        "run can last."
    ),
    "read-then-write": lambda **_: (
        "both copies looked before either had written, so each took the work for new. Make the "
        "look and the write one step: a PutItem with a ConditionExpression, before the work."
    ),
    "record-gone": lambda seconds, key, **_: (
        f"{duration(seconds)} after the first attempt's last write, the repeat looked for "
        f"{quoted(key)} and found nothing. A record must last as long as a repeat can come."
    ),
    "record-ignored": lambda key, **_: (
        f"the table showed the second attempt that {quoted(key)} was there, and your handler went "
        "ahead anyway."
    ),
    "went-ahead": lambda operation, call, **_: (
        f"the first attempt had written to the table. The second made a {operation} call, and then "
        f"called {call} all the same."
    ),
    "no-condition": lambda operation, **_: (
        f"the first attempt had written the item, but the second's {operation} has no "
        "ConditionExpression, and so succeeds whatever is there."
    ),
    # Work that is missing
    "not-delivered": lambda work, queue, fate, **_: (
        f"{work} was never given to the handler: "
        f"{f'its message ended {fate}' if fate else f'it did not reach {queue}'}."
    ),
    "denied": lambda denial, **_: f"{denial.explanation}.",
    "call-fails": _call_fails,
    "shared-key": lambda key, of, **_: (
        f"its key for {of}, {quoted(key)}, had already been used for other work. Only the id "
        "tells two apart."
    ),
    "unlisted": lambda work, returned, **_: (
        f"your handler made no call about {work}, and returned {quoted(returned)}. Lambda deletes "
        "whatever is not listed as failed."
    ),
    "swallowed": lambda step, **_: (
        f"its {_call(step)} failed, and your handler returned normally: it neither raised nor "
        "listed the message as failed, so Lambda deleted it."
    ),
    "always-refused": lambda step, **_: (
        f"the condition of its {_call(step)} failed every time, even the first, when nothing had "
        "tried this work before."
    ),
    "never-first": lambda step, **_: (
        f"nothing had tried this work before, yet your handler gave it up after its {_call(step)} "
        f"{'was refused' if step.was_refused else 'found an item'}."
    ),
    "record-then-charge": lambda **_: (
        "the table said that the work was done before it was, so the retry skipped it and deleted "
        "the message. Write 'claimed' before the work, and 'done' only after it."
    ),
    "claim-taken-for-done": lambda call, **_: (
        f"the retry found the item that an earlier run had left, and returned without calling "
        f"{call}. Only an item written after the work succeeded may mean done. While a claim "
        "stands, fail the message; once it has expired, take it over and do all the work."
    ),
    "all-skipped": lambda call, **_: (
        f"each copy found an item in the table, and returned without calling {call}. One step "
        "must both write and tell a copy whether it won."
    ),
    "not-done": lambda call, **_: (
        f"your handler returned normally without {f'calling {call}' if call else 'trying it'}."
    ),
    "never-set-aside": lambda work, queue, tries, **_: (
        f"{work} was tried {times(tries)}, and nothing took it out of {queue}."
    ),
    "parked": lambda work, where, tries, **_: (
        f"{work} was tried {times(tries)}, and then your handler itself sent it to {where}, "
        "though there is nothing wrong with it."
    ),
    "listed-good": lambda work, **_: (
        f"your handler never tried {work}, and listed it as failed every time."
    ),
    "repeat-fails": lambda **_: (
        "your handler failed the repeat every time it came. A repeat of finished work is a "
        "success: let Lambda delete it."
    ),
    "never-succeeds": lambda **_: "your handler did the work, and then failed the message.",
    "claim-never-expires": lambda ran_out, **_: (
        "every retry found the first run's claim still standing, until "
        f"{'the message ran out of receives' if ran_out else 'the search gave up'}. Give the claim "
        "a deadline just past the function's timeout, and let a retry take it over."
    ),
    "keeps-failing": lambda error, tries, **_: (
        f"it was tried {times(tries)}, and the last time your handler {_raised(error)}."
    ),
    # Work that is several updates
    "update-unheard": lambda update, queue, **_: f"no message about the {update} reached {queue}.",
    "foreign-fails": lambda work, error, **_: (
        f"your handler was given {work} and {_raised(error)}, so it keeps coming back. There is "
        "nothing to do for it."
    ),
    "refused-from-the-start": lambda step, **_: (
        f"nothing had been written for it yet, and your handler {_calls([step])}."
    ),
    "old-news-fails": lambda step, error, **_: (
        f"your {step.operation} failed its condition, and your handler {_raised(error)}. News "
        "that is no newer than what is stored will be just as old next time: skip it."
    ),
    "retry-fell-short": lambda step, steps, work, **_: (
        f"its {_call(step)} failed, and the message came back. For {work}, the retry "
        f"{_calls(steps)}. It returned normally."
    ),
    "batch-cut-short": lambda batch, steps, work, returned, **_: (
        f"one run was given {listing(batch)}, in that order. For {work} it {_calls(steps)}. It "
        f"returned {quoted(returned)}. Lambda then deletes all of the batch that is not listed as "
        "failed, even what your handler never came to."
    ),
    "look-then-write": lambda paused, other, before, after, **_: (
        f"the run {_for(paused)} {_calls(before)}. The run {_for(other)} came and went. Then the "
        f"first {_calls(after)}. That write has no condition, and what the run had seen was no "
        "longer so: compare in the write itself."
    ),
    "interleaved": lambda paused, other, before, between, after, **_: (
        f"the run {_for(paused)} {_calls(before)}. The run {_for(other)} {_calls(between)}. Then "
        f"the first {_calls(after)}. Both messages were deleted."
    ),
    "forgets": lambda step, **_: (
        f"your handler deleted the item, and then an older update's {step.operation} succeeded. A "
        "deleted item has nothing to compare old news with."
    ),
    "last-to-arrive": lambda step, **_: (
        f"the updates came in another order than they were made. The last to arrive was old news, "
        f"and its {step.operation}, with no condition, replaced what was newer."
    ),
    "wrong-comparison": lambda updates, steps, is_old_news, **_: (
        f"{_for(updates)}, your handler {_calls(steps)}. Yet the last to arrive was "
        f"{'old news' if is_old_news else 'the newest'}."
    ),
    "one-event-name": lambda updates, steps, event, usual, **_: (
        f"{_for(updates)}, whose eventName is {event}, your handler {_calls(steps)}. It gets "
        f"{usual} right, so accept every {usual.partition(':')[0]} event, and not that one alone."
    ),
    "not-applied": lambda updates, steps, **_: (
        f"{_for(updates)}, your handler {_calls(steps)}. It returned normally."
    ),
}
Family("consumer", _WORDS)


def said(cause: Cause) -> str:
    return FAMILIES[cause.family][cause.code](**cause.fields)


def proof(cause: Cause) -> str | None:
    """It names the settings and not their values, which are the learner's to find."""
    if not cause.mended_by:
        return None
    return f"with only {listing(cause.mended_by)} changed, the same story ends well."
