"""From a submission to a verdict, and the mistakes that can happen in any exercise."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ..blueprint import Blueprint
from ..blueprint.kinds import KINDS
from ..cloud import trace
from ..cloud.runtime.arns import name_of
from ..cloud.runtime.runaways import Hoards, Spins
from ..display import OnHeadway
from ..judge.findings import Outcome, Report
from ..plots.diagrams.blame import Hop
from ..wording import duration, listing
from . import drill, obstacles
from .drill import ACTION_FUNCTION, Evidence
from .exercise import Exercise, MistakeError
from .projects import ProjectExercise
from .question import Question
from .submission import Action, Answer, Architecture, Files, Submission
from .verdict import NOT_MODELLED, Backdrop, Verdict
from .worker import (
    REAL_SECONDS_PER_CALL,
    WORKER,
    Worker,
    WorkerDiedError,
    WorkerFailedError,
)

_BUGS = re.compile(
    r"Runtime\..*|(Name|UnboundLocal|Key|Index|Type|Attribute|Import|ModuleNotFound|JSONDecode"
    r"|ParamValidation|ZeroDivision|Recursion)Error"
)
_NOT_LOADED = (
    "Runtime.ImportModuleError",
    "Runtime.UserCodeSyntaxError",
    "Runtime.HandlerNotFound",
)


def judge(
    task: Exercise | Question,
    submission: Submission,
    seed: int = 0,
    on_report: OnHeadway | None = None,
    worker: Worker = WORKER,
) -> Verdict:
    if isinstance(task, Question) and isinstance(submission, Answer):
        return task.judge(submission.value)
    call = partial(worker.call, on_report=on_report)
    if isinstance(task, ProjectExercise):
        if isinstance(submission, Files):
            run_drill = partial(call, task.examine, submission.files, seed)
            return _judge_exercise(task, submission, run_drill)
    elif isinstance(task, Exercise) and isinstance(
        submission, Action if task.action else Architecture
    ):
        assert not isinstance(submission, Answer | Files)
        run_drill = partial(call, drill.run, task, submission, seed)
        return _judge_exercise(task, submission, run_drill)
    return Verdict(task.id, "error", f"the saved submission is the wrong kind ({submission.kind}).")


def _judge_exercise(
    exercise: Exercise, submission: Architecture | Action | Files, run_drill: Callable[[], Evidence]
) -> Verdict:
    seen = None
    try:
        if not isinstance(submission, Files):
            _require_resources(exercise, submission)
        seen = _unless_stuck(run_drill)
        if refusals := seen.of(trace.Refused):
            what = refusals[0].what
            saw = f"your code asked for {what}, which the local cloud does not model."
            return _inconclusive(exercise, saw)
        achieved = _examine(exercise, seen)
    except WorkerFailedError as error:
        details = (
            ("Saw", str(error).strip().splitlines()[-1]),
            ("Next", "run the staging cell again and redo the work."),
        )
        return Verdict(exercise.id, "error", "the drill could not be run on this work.", details)
    except MistakeError as mistake:
        if mistake.diagnosis == NOT_MODELLED:
            return _inconclusive(exercise, mistake.saw)
        lines = [("Sent", exercise.sent)] if seen and exercise.sent else []
        lines += [("Expected", exercise.expected), ("Saw", mistake.saw)]
        lines += [("Also", mistake.also)] if mistake.also else []
        drawable = seen and (seen.of(trace.Sent) or (mistake.outcome and mistake.picture))
        look = f", or {mistake.picture or '.timeline()'} on this result" if drawable else ""
        lines.append(("Next", f'lab.hint("{exercise.id}"){look}.'))
        events, now = (seen.trace, seen.now) if seen else ([], None)
        if mistake.story:
            events, now = list(mistake.story), None
        said = (mistake.headline, tuple(lines), mistake.diagnosis)
        failed = Verdict(exercise.id, "failed", *said, events, now, mistake.hop)
        failed = replace(failed, backdrop=_backdrop(exercise, submission, seen, mistake.picture))
        return _showing(failed, mistake.outcome or (exercise.outcome(seen) if seen else None))
    debrief = exercise.debrief(submission.scenario_seed)
    why = (("Why", debrief),) if debrief else ()
    passed = Verdict(exercise.id, "passed", achieved, why, trace=seen.trace, now=seen.now)
    passed = replace(passed, backdrop=_backdrop(exercise, submission, seen))
    return _showing(passed, exercise.outcome(seen))


def _backdrop(
    exercise: Exercise,
    submission: Architecture | Action | Files,
    seen: Evidence | None,
    picture: str | None = None,
) -> Backdrop:
    search = seen.plan if seen and isinstance(seen.plan, Report) else None
    sent = exercise.sent if seen else ""
    if isinstance(submission, Files):
        built = seen.blueprint if seen else Blueprint()
    else:
        built = submission.blueprint
    return Backdrop(built, sent, search, picture, tuple(exercise.hints))


def _showing(verdict: Verdict, outcome: Outcome | None) -> Verdict:
    if outcome is None:
        return verdict
    return replace(verdict, trace=outcome.story.events, now=outcome.story.end, outcome=outcome)


def _inconclusive(exercise: Exercise, saw: str) -> Verdict:
    """Even if the handler swallowed the error: on AWS it would have done something else."""
    details = (
        ("Saw", saw),
        ("Next", "it may well work on AWS. To be checked here, do without it."),
    )
    headline = "inconclusive: this work cannot be judged here. That costs no attempt."
    return Verdict(exercise.id, "error", headline, details, NOT_MODELLED)


def _require_resources(exercise: Exercise, submission: Architecture | Action) -> None:
    for kind_name, name in exercise.needs:
        kind = KINDS[kind_name]
        names, noun = list(map(kind.label, kind.held(submission.blueprint))), kind.noun
        if name not in names:
            raise MistakeError(
                "missing-resource",
                f"there is no {noun} named {name}.",
                f"your {noun}s are {listing(names) or 'none'}. If it was staged, the staging cell "
                "brings it back.",
            )


def _unless_stuck(run_drill: Callable[[], Evidence]) -> Evidence:
    try:
        return run_drill()
    except WorkerDiedError:
        raise MistakeError(
            "stuck",
            "your code froze or crashed the process that ran it.",
            f"no answer within {REAL_SECONDS_PER_CALL} real seconds, or a crash of Python itself.",
        ) from None


def _examine(exercise: Exercise, seen: Evidence) -> str:
    """The exercise's judge speaks first. If it finds fault, a plain bug is the better answer."""
    if not seen.completed:
        raise _why_it_stopped(exercise, seen)
    obstacles.require_roles_assumable(seen)
    try:
        return exercise.judge(seen)
    except MistakeError as mistake:
        is_explained = mistake.outcome is not None and mistake.diagnosis != "keeps-failing"
        raise (
            _bug(exercise, seen, is_explained) or obstacles.switched_off(seen, mistake) or mistake
        ) from None


def _why_it_stopped(exercise: Exercise, seen: Evidence) -> MistakeError:
    if seen.runaway is None:
        return _crash(seen.runs(ACTION_FUNCTION)[-1], exercise)
    account = str(seen.stopped_by) or seen.runaway
    if isinstance(seen.stopped_by, Spins):
        return MistakeError("spins", "your code never finishes.", account)
    if isinstance(hoard := seen.stopped_by, Hoards):
        saw = (
            f"the code of {hoard.function} took more than {hoard.megabytes:,} MB. Look for a loop "
            "that keeps adding to a list, or keeps printing."
        )
        return MistakeError("hoards", "your code takes memory without end.", saw)
    return _bug(exercise, seen) or MistakeError("runaway", "the drill never came to rest.", account)


def _bug(exercise: Exercise, seen: Evidence, is_explained: bool = False) -> MistakeError | None:
    for function in obstacles.learners_functions(seen):
        runs = seen.runs(function.name)
        errors = [
            r for r in runs if r.outcome == "error" and r.error_type not in exercise.provoked_errors
        ]
        for run in errors:
            if _BUGS.fullmatch(run.error_type) or (len(errors) == len(runs) and not is_explained):
                crash = _crash(run, exercise)
                crash.hop = Hop(function.arn)
                crash.also = obstacles.envelope_behind(seen, run) or _only_for(seen, run, runs)
                return crash
    return None


def _only_for(seen: Evidence, run: trace.Finished, runs: list[trace.Finished]) -> str | None:
    """A bug that only some input meets is hard to find without that input."""
    given = [path.label for path in seen.journeys if run in path.attempts]
    if given and any(other.outcome == "success" for other in runs):
        return f"that run was given {listing(dict.fromkeys(given), most=3)}. Others succeeded."
    return None


def _crash(run: trace.Finished, exercise: Exercise) -> MistakeError:
    name = name_of(run.function)
    who = f"your {exercise.action}" if name == ACTION_FUNCTION else f"the handler of {name}"
    if run.outcome == "timeout":
        return MistakeError(
            "never-returns",
            f"{who} never returned.",
            f"it was still going after {duration(run.at - run.started)}. Look for a loop with no "
            "way out.",
        )
    saw = f"{run.error_type}: {run.error_message.rstrip('.')}"
    if frames := json.loads(run.response).get("stackTrace"):
        own = [frame for frame in frames if "lambda_function" in frame] or frames
        saw += f", at `{own[-1].strip().splitlines()[-1].strip()}`"
    if run.error_type in _NOT_LOADED or run.error_type in ("ModuleNotFoundError", "ImportError"):
        advice = "Lambda has the standard library, boto3 and what is in the zip, and nothing else."
        return MistakeError("does-not-import", f"{who} does not import.", f"{saw}. {advice}")
    if run.error_type == "NameError":
        advice = (
            "The function is run on its own, outside the notebook, so it must import or define all "
            "that it uses. To take another function along, pass include=[that_function]."
        )
        return MistakeError(
            "notebook-global", f"{who} uses a name that it does not have.", f"{saw}. {advice}"
        )
    return MistakeError("raises", f"{who} raised {run.error_type}.", f"{saw}.")
