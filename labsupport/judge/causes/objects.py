"""What a handler was seen to do with an object that it was told of."""

from collections.abc import Callable, Iterator
from urllib.parse import unquote, unquote_plus

from ...cloud import trace
from ...cloud.services.s3.events import ObjectChanged
from ...cloud.services.s3.keys import encoded
from ...wording import listing, times
from ..findings import Cause
from ..outputs import BARE, MISSING, Strays, Unmade, written
from ..stories import Step
from .case import Case
from .family import Family
from .missing import why_a_call_failed


def _misread(advice: str) -> Callable[..., str]:
    return lambda work, used, **_: (
        f"{work!r} arrives as {encoded(work)!r}, and your handler used {used!r}. {advice}"
    )


def _writes(steps: list[Step]) -> str:
    return listing(dict.fromkeys(f"{s.operation} of {s.object_key} in {s.target}" for s in steps))


_ANY_WAY = "An eventName says only how an object was written, and any way can bring new work."

cause = Family(
    "objects",
    {
        "not-decoded": _misread("Decode it, once."),
        "encoded-output": _misread("It read the decoded key, and must write to that too."),
        "plus-not-decoded": _misread("unquote leaves a + alone, and unquote_plus does not."),
        "percent-not-decoded": _misread("It turns + into a space, and leaves the % codes."),
        "decoded-twice": _misread("That is decoded twice, which spoils a real + or %."),
        "throttled": lambda **_: (
            "S3 delivered its event, but the function's reserved concurrency let nothing run."
        ),
        "swallowed": lambda step, **_: (
            f"its {step.operation} call failed, and your handler returned normally. Lambda retries "
            "only a run that fails."
        ),
        "handler-fails": lambda run, tries, **_: (
            f"it was tried {times(tries)}, and the last time {run.because.clause}."
        ),
        "no-retries": lambda **_: (
            "the function's MaximumRetryAttempts is 0, so Lambda did not try again."
        ),
        "handler-rejects": lambda run, event, usual, **_: (
            f"its eventName is {event}, and {run.because.clause}. With {usual}, it does write. "
            f"{_ANY_WAY}"
        ),
        "retry-skips": lambda **_: (
            "the retry returned without writing it. Whatever the first run had left, it was not "
            "the finished work."
        ),
        "handler-skips": lambda event, usual, **_: (
            f"the function ran for it with the eventName {event}, and returned without writing. "
            f"With {usual}, it does write. {_ANY_WAY}"
        ),
        "skips-new-upload": lambda **_: (
            "it was uploaded a second time, and that run returned without writing. A new object "
            "under an old key is new work, and has none of the old one's headers."
        ),
        "passed-over": lambda **_: (
            "the function ran for it, and returned without writing, though it does write for an "
            "ordinary upload."
        ),
        "stray-write": lambda steps, **_: f"your handler also made {_writes(steps)}.",
        "writes-nothing": lambda bucket, **_: f"the function ran, and wrote nothing to {bucket}.",
        "wrong-key": lambda steps, bucket, key, **_: (
            f"your handler made {_writes(steps)}, and {bucket} has nothing at {key}."
        ),
        "wrong-bytes": lambda steps, **_: f"your handler made {_writes(steps)}, with other bytes.",
        "no-header": lambda steps, **_: (
            f"your handler made {_writes(steps)}, which did not set it."
        ),
    },
)


def suspects(case: Case) -> Iterator[Cause]:
    changes = [r.sent for r in case.story.routes(case.work) if isinstance(r.sent, ObjectChanged)]
    uploads = list(dict.fromkeys(change for change in changes if not change.by))
    if not uploads or case.harm.fate == "let in":
        return
    if isinstance(case.harm.breach, Strays):
        yield cause(case, "stray-write", steps=case.harm.breach.steps)
    yield from _misread_keys(case)
    if not isinstance(unmade := case.harm.breach, Unmade):
        return
    if case.attempts:
        yield _why_unmade(case, unmade, uploads)
    elif any(path.of(trace.Throttled) for path in case.paths):
        yield cause(case, "throttled")


def _misread_keys(case: Case) -> Iterator[Cause]:
    key, arrives = case.work, encoded(case.work)
    slips = {
        key.replace("+", " "): "decoded-twice",
        unquote(key): "decoded-twice",
        unquote_plus(key): "decoded-twice",
        arrives.replace("+", " "): "percent-not-decoded",
        unquote(arrives): "plus-not-decoded",
        arrives: "not-decoded",
    }
    used = [name for step in case.steps if (name := step.object_key or step.key)]
    for name in used:
        for slip, code in slips.items():
            if slip != key and name.endswith(slip):
                was_read = code == "not-decoded" and used[0] == key
                yield cause(case, "encoded-output" if was_read else code, used=name)


def _why_unmade(case: Case, unmade: Unmade, uploads: list[ObjectChanged]) -> Cause:
    upload, place = uploads[-1], {"bucket": unmade.bucket, "key": unmade.key}
    attempts = [attempt for attempt in case.attempts if attempt.started >= upload.at]
    if not attempts:
        return cause(case, "skips-new-upload")
    last, writes = attempts[-1], written(attempts)
    for step in last.steps:
        if step.error.startswith("AccessDenied") and not step.fault:
            return why_a_call_failed(case, step)
    usual = next(event.event for event in case.clean.events if isinstance(event, ObjectChanged))
    if last.ending and last.outcome != "success":
        if upload.event != usual and not any(step.fault for step in case.steps):
            return cause(case, "handler-rejects", run=last.ending, event=upload.event, usual=usual)
        if not attempts[1:] and _allows_no_retry(case):
            return cause(case, "no-retries")
        return cause(case, "handler-fails", run=last.ending, tries=len(attempts))
    if struck := [step for step in last.steps if step.fault]:
        return cause(case, "swallowed", step=struck[0])
    if any(step.fault for step in case.steps):
        return cause(case, "retry-skips")
    if writes:
        own = [s for s in writes if (s.target, s.object_key) == (unmade.bucket, unmade.key)]
        if unmade.state == MISSING or not own:
            return cause(case, "wrong-key", steps=writes, **place)
        return cause(case, "no-header" if unmade.state == BARE else "wrong-bytes", steps=own)
    if not written(case.clean.attempts):
        return cause(case, "writes-nothing", **place)
    if upload.event != usual:
        return cause(case, "handler-skips", event=upload.event, usual=usual)
    return cause(case, "skips-new-upload" if uploads[1:] else "passed-over")


def _allows_no_retry(case: Case) -> bool:
    settings = case.function.async_settings.values() if case.function else ()
    return any(each.get("MaximumRetryAttempts") == 0 for each in settings)
