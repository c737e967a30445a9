"""The `lab` object: a notebook's way to stage, deploy, wait, look and be checked."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from requests import Response

from .. import blueprint, course, places, plots
from ..awscli import terminal
from ..cloud import Cloud
from ..cloud.services.sns.inbox import Mail
from ..course.lesson import EVERY_SCENE
from ..course.source import LabSource
from ..display import Markdown, Text, status_line
from ..grading import Exercise, Question, Verdict
from ..grading.judging import judge
from ..grading.progress import Keeper, Record
from ..grading.question import UnreadableAnswerError
from ..grading.requirement import Requirement, requirements_in
from ..grading.scorecard import Scorecard
from ..grading.submission import Action, Answer, Architecture, Submission
from ..grading.verdict import not_attempted
from ..grading.worker import WORKER, OnReport
from ..staging import OUTSIDE_TAG, Api, Deployed, Function, Given
from ..staging.packing import Code, Source
from ..switches import GRADING_VARIABLE, SANDBOX_VARIABLE
from ..target import Target
from ..wording import near_matches
from . import report
from .urls import api_url

if TYPE_CHECKING:
    from ..course.lab15_self_check.sitting import Sitting


class Lab:
    _latest: "Lab | None" = None

    def __init__(self, lesson: course.Lesson, worked: bool, seed: int = 0) -> None:
        if type(seed) is not int:
            raise TypeError(f"The seed is a whole number, not {seed!r}.")
        if Lab._latest is not None:  # the first cell is being run again
            Lab._latest.close()
        self._lesson = lesson.for_seed(seed)
        self._scenario_seed = seed
        self._grading = GRADING_VARIABLE in os.environ
        self._strict = worked and not self._grading
        self._keeper = Keeper(None if self._strict else places.progress_file())
        self._staged: str | None = None
        self._as_staged = blueprint.Blueprint()
        self._target = self._open_target()
        Lab._latest = self
        self._keeper.read()  # to report a damaged file at once
        WORKER.start()
        terminal.offer_to_notebook()

    def __repr__(self) -> str:
        return f"Lab {self._lesson.id} is running {self._target}"

    def close(self) -> None:
        self._target.close()

    @property
    def cloud(self) -> Cloud:
        return self._target.simulated("lab.cloud is the simulator")

    # Building

    def stage(self, scene: str) -> Given:
        """Wipe the cloud, and set up what an exercise or a demonstration starts from."""
        alone = (e for e in self._lesson.exercises if not isinstance(e, Requirement))
        scenes = {e.id: e.stage for e in alone} | dict(self._lesson.scenes)
        if scene not in scenes:
            raise ValueError(f"This lab has no scene {scene!r}. {near_matches(str(scene), scenes)}")
        self._staged = None
        given = self._target.stage(scene, scenes[scene])
        self._staged = scene
        self._as_staged = self._built()
        return given

    def name(self, name: str) -> str:
        """What to call a resource. In the local cloud that is the name as it stands."""
        return self._target.name(name)

    @property
    def other_region(self) -> str:
        """A Region that is not the one where the lab runs."""
        return self._target.other_region

    def arn(self, queue_url: str) -> str:
        """A queue's ARN, which policies and mappings need, from the URL that boto3 gives."""
        sqs = self._target.client("sqs")
        described = sqs.get_queue_attributes(QueueUrl=queue_url, AttributeNames=["QueueArn"])
        return str(described["Attributes"]["QueueArn"])

    def url(self, api: str | Mapping[str, Any] | Api, stage: str | None = None) -> str:
        """Where to send requests to an API, given by its id, its name, or what created it."""
        named = self._target.plain(api) if isinstance(api, str) else api
        return self._target.reachable(api_url(self._target.built(), named, stage))

    def deploy(
        self,
        name: str,
        handler: Code,
        *,
        timeout: int | None = None,
        environment: Mapping[str, str] | None = None,
        include: Iterable[Callable[..., Any]] = (),
    ) -> Function | None:
        """Zip a function (or a module's text) and upload it as the Lambda function `name`.

        Only the handler's own text is sent, with any functions in `include`.
        """
        if not isinstance(name, str):
            raise TypeError(
                'The name comes first, as text: lab.deploy(lab.name("worker"), handler).'
            )
        source = Source.of(handler, include)
        if source.has_gap:
            print(f"Not deployed: {source.entry} still has a `...` to replace.")
            return None
        return Deployed(**vars(self._target.builder().function(name, source, timeout, environment)))

    # Running

    @property
    def now(self) -> datetime:
        return self._target.now

    def wait(
        self,
        seconds: float | timedelta = 0,
        *,
        minutes: float = 0,
        hours: float = 0,
        days: float = 0,
    ) -> None:
        """Let time pass. Nothing in a local cloud moves otherwise."""
        first = seconds if isinstance(seconds, timedelta) else timedelta(seconds=seconds)
        self._target.wait(first + timedelta(minutes=minutes, hours=hours, days=days))

    # Breaking. Each lasts until the next staging at the latest.

    def inject(self, **chances: float | None) -> None:
        """Set chances from 0 to 1: duplicates, reordering, copies, crashes or lost_answers."""
        self._breakable().inject(**chances)

    def crash(self, *, before: str | None = None, after: str | None = None) -> None:
        """Kill the next handler that calls this resource or service, by its name."""
        plain = self._target.plain
        self._breakable().crash(before=before and plain(before), after=after and plain(after))

    def lose_answer(self, dependency: str) -> None:
        """The next call that a handler makes to it succeeds, and its answer never arrives."""
        self._breakable().lose_answer(self._target.plain(dependency))

    def disrupt(
        self,
        dependency: str,
        seconds: float = 0,
        *,
        minutes: float = 0,
        hours: float = 0,
        days: float = 0,
        slow_by: float | None = None,
    ) -> None:
        """Take a resource or a service down for this long, or slow each call by some seconds."""
        span = timedelta(seconds=seconds, minutes=minutes, hours=hours, days=days)
        if not span:
            raise ValueError(f"Say for how long, as in lab.disrupt({dependency!r}, minutes=5).")
        dependency = self._target.plain(dependency)
        self._breakable().disrupt(dependency, span.total_seconds(), slow_by=slow_by)

    # Looking

    @property
    def inbox(self) -> list[Mail]:
        """Every email and text message that SNS has sent."""
        return self._target.inbox

    def timeline(self, only: str | list[str] | None = None) -> plots.Picture:
        seen, plain = self._target.observed(), self._target.plain
        chosen = plain(only) if isinstance(only, str) else only and [plain(name) for name in only]
        return plots.timeline(seen.trace, now=seen.now, only=chosen)

    def steps(self, message: str | None = None) -> plots.Picture:
        """The outside calls of each run that held the message, side by side."""
        with self._target.explained(message) as (seen, subject):
            return plots.steps(seen.trace, subject)

    def journey(self, message: str | Mapping[str, Any]) -> plots.Picture:
        """Everywhere that one message went, and how each branch ended."""
        with self._target.explained(message) as (seen, subject):
            return plots.journey(seen.trace, subject, now=seen.now)

    def depth(self, *queue_names: str) -> plots.Picture:
        seen, queues = self._target.observed(), [self._target.plain(name) for name in queue_names]
        return plots.depth(seen.trace, now=seen.now, queues=queues or None)

    def invocations(self) -> plots.Picture:
        """How often each function has run, against how much came in from outside."""
        seen = self._target.observed()
        return plots.invocations(seen.trace, now=seen.now)

    def shards(self, stream_name: str | None = None) -> plots.Picture:
        """What each shard of a stream was offered, against its limit."""
        with self._target.explained() as (seen, _):
            return plots.shards(seen.trace, stream_name and self._target.plain(stream_name))

    def responses(self) -> plots.Picture:
        """What an API told its clients, against what the service behind it stored."""
        with self._target.explained() as (seen, _):
            return plots.responses(seen.trace)

    def diagram(self) -> plots.Picture:
        built = self._target.built()
        outside = [f.name for f in built.functions if OUTSIDE_TAG in f.tags]
        their_tables = [t.name for t in built.tables if t.name.startswith(tuple(outside))]
        return plots.diagram(built, hide=[*outside, *their_tables])

    def why(self, message: str | Mapping[str, Any] | Response) -> plots.Story:
        """One message's story, by its label on the timeline, its id, its S3 key or its response.

        Given what `requests` returned, why the API answered as it did.
        """
        with self._target.explained(message) as (seen, subject):
            tell = plots.why_answered if isinstance(subject, Response) else plots.why
            return tell(seen.trace, subject)

    def logs(self, function_name: str, last: int = 20) -> Text:
        """The end of a function's log in CloudWatch Logs."""
        if (lines := self._target.log_lines(function_name)) is None:
            groups = self._target.log_groups()
            others = near_matches(function_name, (group.rpartition("/")[2] for group in groups))
            return Text(
                f"{function_name} has no log: it has not run, or its role may not write one. "
                f"{others}"
            )
        return Text("\n".join(line.rstrip().expandtabs(2) for line in lines[-last:]))

    # Being checked

    def check(
        self,
        exercise_id: str,
        action: Code | None = None,
        *,
        include: Iterable[Callable[..., Any]] = (),
    ) -> Verdict:
        """Put a copy of your work through the exercise's drill."""
        exercise = self._task(exercise_id)
        if isinstance(exercise, Question):
            raise ValueError(f'{exercise.id} is a question. Use lab.answer("{exercise.id}", ...).')
        if exercise.action and action is None:
            raise TypeError(
                f'Hand in your function too: lab.check("{exercise.id}", {exercise.action}).'
            )
        if action is not None and not exercise.action:
            raise TypeError(
                f'This check reads what you have built and deployed: lab.check("{exercise.id}").'
            )
        if isinstance(exercise, Requirement):
            return self._meet(exercise, self._target.built())
        source = None if action is None else Source.of(action, include)
        if source and source.has_gap:
            return self._unattempted(
                exercise, f"replace the `...` in {source.entry}, and run that cell again."
            )
        if self._staged != exercise.id:
            step = (
                f'the cloud is set for something else. Run lab.stage("{exercise.id}"), then your '
                "work."
            )
            return self._unattempted(exercise, step)
        built = self._built()
        if source is None and built == self._as_staged:
            return self._unattempted(
                exercise, "nothing has changed since staging. Do the work, and run its cell."
            )
        if source is None:
            return self._submit(exercise, Architecture(built))
        return self._submit(
            exercise, Action(built, replace(source, text=self._target.plain(source.text)))
        )

    def game_day(self, part: str | None = None) -> Scorecard:
        """Check every requirement of a brief, or those of one part, and save each one's mark."""
        wanted = requirements_in(self._lesson.exercises, part)
        built = self._target.built()
        with status_line() as show:
            return Scorecard(built, [(r, self._meet(r, built, show)) for r in wanted])

    def rehearse(self, exercise_id: str) -> Verdict:
        """Run an exercise's drill on whatever is built now, and record nothing."""
        exercise = self._task(exercise_id)
        if isinstance(exercise, Question) or exercise.action:
            raise ValueError(
                f"Only an architecture can be rehearsed, and {exercise.id} is not one."
            )
        built = Architecture(self._target.built(), scenario_seed=self._scenario_seed)
        return self._returned(self._judge(exercise, built))

    def answer(self, question_id: str, answer: object) -> Verdict:
        question = self._task(question_id)
        if isinstance(question, Exercise):
            raise ValueError(f'{question.id} is an exercise. Use lab.check("{question.id}").')
        if answer is ... or answer is None:
            return self._unattempted(
                question, 'put your answer, such as "a" or 12, in place of the dots.'
            )
        try:
            return self._submit(question, Answer(question.read(answer)))
        except UnreadableAnswerError as error:
            return self._unattempted(question, str(error))

    def sitting(self, number: int = 1, *, minutes: float | None = None) -> "Sitting":
        """One of the self-check's sittings, with a time limit if you want one."""
        if not self._lesson.sittings:
            raise ValueError("This lab has no sittings. They are in the lab 15-self-check.")
        from ..course.lab15_self_check.sitting import Sitting  # which loads the whole bank

        return Sitting(number, self._scenario_seed, self.answer, self._keeper.read, minutes)

    def hint(self, exercise_id: str) -> Markdown:
        """One more hint each time."""
        exercise = self._task(exercise_id)
        if isinstance(exercise, Question):
            return Markdown("A question has no hints, but a wrong answer is explained. Try one.")

        def advance(record: Record) -> None:
            record.hints_seen = min(record.hints_seen + 1, len(exercise.hints))

        seen, total = self._keeper.update(exercise.id, advance).hints_seen, len(exercise.hints)
        shown = [
            f"**Hint {n} of {total}.** {text}" for n, text in enumerate(exercise.hints[:seen], 1)
        ]
        more = (
            "Run this again for another."
            if seen < total
            else f'`lab.solution("{exercise.id}")` shows one answer.'
        )
        return Markdown("\n\n".join([*shown, more]))

    def solution(self, exercise_id: str) -> Markdown | None:
        task = self._task(exercise_id)
        if self._grading:
            return None
        if _first_counts(task) and not self._keeper.read().record(task.id).verdicts:
            return Markdown("Answer it first, since your first answer is the one that is scored.")
        if not (places.SOURCES / f"{self._lesson.id}.py").exists():
            return Markdown("This copy of the course has no solutions. Try a hint, or ask.")
        self._keeper.update(task.id, lambda record: setattr(record, "solution_seen", True))
        if isinstance(task, Question):
            return Markdown(task.solution())
        code = LabSource(self._lesson).solution(task.id)
        language = "sh" if code.startswith(terminal.MAGIC) else "python"
        return Markdown(
            f"One answer. Any other that behaves as well passes too.\n\n```{language}\n{code}\n```"
        )

    def progress(self) -> Text:
        return Text(
            report.lesson_progress(self._lesson, self._keeper.read()) + self._target.reminder
        )

    def _built(self) -> blueprint.Blueprint:
        staged = (exercise for exercise in self._lesson.exercises if exercise.id == self._staged)
        return self._target.built(any(e.takes_inventory for e in staged))

    def _open_target(self) -> Target:
        lesson, seed = self._lesson, self._scenario_seed
        if self._grading or not os.environ.get(SANDBOX_VARIABLE):
            return Target(lesson, seed)
        if EVERY_SCENE in lesson.stays_local or not lesson.exercises:
            return Target(lesson, seed, lesson.stays_local.get(EVERY_SCENE, "it builds nothing"))
        from ..sandbox.settings import Settings
        from ..sandbox.target import SandboxTarget

        return SandboxTarget(lesson, seed, Settings.from_environment())

    def _breakable(self) -> Cloud:
        return self._target.simulated("AWS cannot be made to fail on request")

    def _task(self, task_id: str) -> Exercise | Question:
        return course.task(task_id, within=self._lesson)

    def _unattempted(self, task: Exercise | Question, next_step: str) -> Verdict:
        return self._returned(not_attempted(task.id, next_step))

    def _meet(
        self, requirement: Requirement, built: blueprint.Blueprint, show: OnReport | None = None
    ) -> Verdict:
        if step := requirement.first_step(self._staged, built):
            return self._unattempted(requirement, step)
        return self._submit(requirement, Architecture(built), show)

    def _judge(
        self, task: Exercise | Question, submission: Submission, show: OnReport | None = None
    ) -> Verdict:
        if self._strict:  # stored outputs are compared, and a passing line is not stored
            return judge(task, submission)
        with status_line() as own:
            tell = show or own
            return judge(task, submission, on_report=lambda doing: tell(f"Checking: {doing} …"))

    def _submit(
        self, task: Exercise | Question, submission: Submission, show: OnReport | None = None
    ) -> Verdict:
        submission = replace(submission, scenario_seed=self._scenario_seed)
        verdict = self._judge(task, submission, show)

        def save(record: Record) -> None:
            record.add(verdict.status, submission, keep_first=_first_counts(task))

        self._keeper.update(task.id, save)
        return self._returned(verdict)

    def _returned(self, verdict: Verdict) -> Verdict:
        if self._strict and not verdict.passed:
            raise AssertionError(f"A worked solution must pass.\n{verdict!r}")
        return verdict


def _first_counts(task: Exercise | Question) -> bool:
    return isinstance(task, Question) and task.first_attempt_counts
