"""Playing trials one after another in one cloud, each on pieces of work with new ids."""

import itertools
from collections.abc import Sequence

from ..blueprint import Blueprint
from ..cloud import trace
from ..staging import Builder
from .director import Director
from .stories import Story
from .trials import Repeat, Trial
from .work import Effect, Work, Workload

_FIRST_GLANCE_SECONDS, _LONGEST_GLANCE_SECONDS = 1, 60
_BETWEEN_PURGES_SECONDS = 61


class Player:
    def __init__(
        self,
        builder: Builder,
        built: Blueprint,
        workload: Workload,
        effects: Sequence[Effect],
        kept_for: float = 0,
    ) -> None:
        """`kept_for` is how long to go on watching poison that has been set aside."""
        self._kept_for = kept_for
        self.builder, self.built, self.workload = builder, built, workload
        self.queue = builder.find_queue(workload.queue)
        self._cloud, self._effects = builder.cloud, effects
        self._queues = [self.queue, *map(builder.find_queue, workload.other_queues)]
        self._numbers = itertools.count(1)

    def play(self, trial: Trial) -> Story:
        cloud, works = self._cloud, {}
        for piece in trial.pieces:
            name = self.workload.name(next(self._numbers), piece.group)
            works[piece.number] = Work(name, piece.is_poison, piece.group)
        first, start = len(cloud.trace), cloud.clock.now
        director = Director(cloud, self.built, self.queue.arn, self._effects, trial, works)
        cloud.interference.director = director
        for work in works.values():
            self.workload.send(self.builder, work)
        for move in trial.moves:
            if isinstance(move, Repeat):
                self._repeat(move, works[move.piece], director)
        self._settle()
        if any(work.is_poison for work in works.values()) and not self._holding():
            cloud.wait(self._kept_for)
        cloud.interference.director = None
        events, attempts = cloud.trace[first:], director.attempts
        for event in events:
            if isinstance(event, trace.Finished) and event.run in attempts:
                attempts[event.run].ending = event
        told = list(attempts.values())
        story = Story(trial, works, self.workload.queue, events, told, start, cloud.clock.now)
        self._clear_away()
        return story

    def go_cold(self) -> None:
        """Lambda may retire an idle environment at any time, and with it all that it remembers."""
        for function in self._cloud.lambda_.functions.values():
            if function.name not in self._cloud.interference.spared:
                for version in function.versions.values():
                    version.idle.clear()

    def _repeat(self, move: Repeat, work: Work, director: Director) -> None:
        cloud = self._cloud
        if move.after is None:
            self._settle()
        else:
            begun = director.begun[move.piece]
            cloud.engine.run(lambda: cloud.clock.wait(self.workload.patience, begun))
            cloud.wait(move.after)
        self.go_cold()
        if move.how == "resend":
            self.workload.send(self.builder, work)
        elif copy := director.copies.get(move.piece):
            cloud.engine.run(copy)

    def _settle(self) -> None:
        cloud, glance = self._cloud, _FIRST_GLANCE_SECONDS
        end = cloud.clock.now + self.workload.patience
        while True:
            cloud.wait(min(glance, max(0, end - cloud.clock.now)))
            running = any(function.running for function in cloud.lambda_.functions.values())
            if cloud.clock.has_reached(end) or not (running or self._holding()):
                return
            glance = min(glance * 2, _LONGEST_GLANCE_SECONDS)

    def _holding(self) -> list[str]:
        """Read directly, since a search looks thousands of times."""
        return [q.url for q in self._queues if self._cloud.sqs.queues[q.arn].messages]

    def _clear_away(self) -> None:
        """So that nothing strays into the next story."""
        if urls := self._holding():
            for url in urls:
                self.builder.sqs.purge_queue(QueueUrl=url)
            self._cloud.wait(_BETWEEN_PURGES_SECONDS)
