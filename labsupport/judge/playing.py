"""Playing trials one after another in one cloud, each on pieces of work with new ids."""

import itertools
from collections.abc import Sequence

from ..blueprint import Blueprint
from ..cloud import trace
from ..staging import Builder
from .dealing import Dealer
from .director import Director, Pause
from .stories import Delivery, State, Story
from .trials import Overlap, Piece, Repeat, Trial
from .waiting import is_running, watch
from .work import Effect, Updates, Work, Workload

_FIRST_GLANCE_SECONDS = 1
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
        cloud, works = self._cloud, {piece.number: self._work(piece) for piece in trial.pieces}
        first, start = len(cloud.trace), cloud.clock.now
        director = Director(cloud, self.built, self.queue.arn, self._effects, trial, works)
        cloud.interference.director = director
        deliveries = self._send(trial, works, director)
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
        story.deliveries, story.states = deliveries, self._states(trial, works)
        self._clear_away()
        return story

    def go_cold(self) -> None:
        """Lambda may retire an idle environment at any time, and with it all that it remembers."""
        for function in self._cloud.lambda_.functions.values():
            if function.name not in self._cloud.interference.spared:
                for version in function.versions.values():
                    version.idle.clear()

    def _work(self, piece: Piece) -> Work:
        if piece.is_foreign and isinstance(self.workload, Updates):
            return Work(self.workload.foreign, is_foreign=True)
        name = self.workload.name(next(self._numbers), piece.group)
        return Work(name, piece.is_poison, piece.group)

    def _send(self, trial: Trial, works: dict[int, Work], director: Director) -> list[Delivery]:
        workload = self.workload
        if not (trial.batches and isinstance(workload, Updates)):
            for work in works.values():
                workload.send(self.builder, work)
            return []
        dealer = Dealer(self.builder, workload, self._cloud.sqs.queues[self.queue.arn], works)
        overlap = next((move for move in trial.moves if isinstance(move, Overlap)), None)

        def may_go_on() -> bool:
            return dealer.has_been_tried or bool(director.pause and director.pause.has_begun)

        *earlier, last = trial.batches
        for place, batch in enumerate(earlier, 1):
            if overlap and place == len(earlier):
                director.pause = Pause(overlap.call)
            dealer.deal(batch)
            dealer.wait_until(may_go_on, workload.patience)
            self.go_cold()
        dealer.deal(last)
        if pause := director.pause:
            dealer.wait_until(
                lambda: dealer.has_gone or pause.over.fired,
                workload.patience if pause.has_begun else 0,
            )
            self._cloud.engine.run(pause.over.fire)
        return dealer.deliveries

    def _states(self, trial: Trial, works: dict[int, Work]) -> dict[str, State]:
        workload, newest = self.workload, dict(sorted(trial.arrivals))
        if not isinstance(workload, Updates):
            return {}
        return {
            work.id: State(
                workload.state(self.builder, work),
                workload.model(workload.history[: newest.get(piece, len(workload.history)) + 1]),
            )
            for piece, work in works.items()
            if not work.is_foreign
        }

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
        watch(self._cloud, self._is_quiet, self.workload.patience, _FIRST_GLANCE_SECONDS)

    def _is_quiet(self) -> bool:
        return not (is_running(self._cloud) or self._holding())

    def _holding(self) -> list[str]:
        """Read directly, since a search looks thousands of times."""
        return [q.url for q in self._queues if self._cloud.sqs.queues[q.arn].messages]

    def _clear_away(self) -> None:
        """So that nothing strays into the next story."""
        if urls := self._holding():
            for url in urls:
                self.builder.sqs.purge_queue(QueueUrl=url)
            self._cloud.wait(_BETWEEN_PURGES_SECONDS)
