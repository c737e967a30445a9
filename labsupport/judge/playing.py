"""Playing trials one after another in one cloud, each on pieces of work with new ids."""

import itertools
from collections.abc import Callable, Sequence
from contextlib import ExitStack, nullcontext
from functools import partial
from operator import itemgetter

from ..blueprint import Blueprint
from ..cloud import trace
from ..cloud.iam import accounts
from ..cloud.runtime.arns import name_of, parse
from ..staging import Builder
from .backlogs import ReadByHand
from .dealing import Dealer
from .director import Director, Pause
from .effects import Effect
from .mishaps import Mishap
from .ownership import Owners
from .requests.workload import Requests
from .stories import Delivery, State, Story
from .trials import Midnight, Overlap, Piece, Repeat, Trial
from .waiting import is_running, watch
from .work import Modelled, Settling, Updates, Work, Workload
from .workflows.hindering import TaskDirector

_FIRST_GLANCE_SECONDS, _MOST_GLANCES = 1, 500
_BETWEEN_PURGES_SECONDS = 61
_LAST_RETRY_SECONDS = 600
_HOUR, _DAY = 3_600, 86_400


class Player:
    def __init__(
        self,
        builder: Builder,
        built: Blueprint,
        workload: Workload,
        effects: Sequence[Effect],
        kept_for: float = 0,
    ) -> None:
        """`kept_for` is how long to go on watching work that has been set aside."""
        self._kept_for = kept_for
        self.builder, self.built, self.workload = builder, built, workload
        self.queue = builder.find_queue(workload.queue) if workload.queue else None
        self._cloud, self._effects = builder.cloud, effects
        self._queues = [mapping.queue for mapping in built.mappings if not mapping.is_on_stream]
        self._streams = {name_of(m.queue) for m in built.mappings if m.is_on_stream}
        self._streams |= {workload.stream} if workload.stream else set()
        if self.queue:
            self._queues = [
                self.queue.arn,
                *(builder.find_queue(q).arn for q in workload.other_queues),
            ]
        own = built.queue(workload.queue or "")
        dlq = own.dead_letter_queue if own else None
        self._polled_dlqs = [m.queue for m in built.mappings if m.enabled and m.queue == dlq]
        self._queues += self._polled_dlqs
        self._numbers, self._stories = itertools.count(1), 0

    def play(self, trial: Trial) -> Story:
        self._stories += 1
        cloud, works = self._cloud, {piece.number: self._work(piece) for piece in trial.pieces}
        workload, ids = self.workload, [work.id for work in works.values()]
        if midnight := next((m for m in trial.moves if isinstance(m, Midnight)), None):
            self._wait_for(midnight)
        for work in works.values():
            workload.precede(self.builder, work)
        mishaps = sorted((m for m in trial.moves if isinstance(m, Mishap)), key=lambda m: m.seconds)
        self._agenda = [moment for mishap in mishaps for moment in self._begin(mishap)]
        self._agenda.sort(key=itemgetter(0))
        first, start = len(cloud.trace), cloud.clock.now
        owners = Owners(cloud.trace, ids, is_lone=len(ids) == 1 and not self.queue)
        queue_arn = self.queue.arn if self.queue else None
        director = Director(cloud, self.built, queue_arn, self._effects, trial, works, owners)
        director.runs_left = workload.most_runs * len(works)
        cloud.interference.director = director
        cloud.interference.task_director = TaskDirector(cloud.clock, trial.moves)
        deliveries = self._send(trial, works, director, owners)
        if isinstance(workload, ReadByHand):  # its script may well outlast a mishap
            for moment in self._agenda:
                cloud.engine.run(partial(cloud.clock.after, moment[0], self._act_on, moment))
        workload.set_going(self.builder, is_struck=bool(mishaps))
        self._keep_to_agenda(start, until=float("inf"))
        if mishaps:
            workload.resume(self.builder)
        for mishap in mishaps:
            mishap.recover(self.builder, self.built, start)
        for move in trial.moves:
            if isinstance(move, Repeat):
                self._repeat(move, works[move.piece], director)
        self._settle(director)
        if isinstance(workload, Settling) and not director.overrun.fired and workload.aftermath:
            cloud.wait(workload.aftermath)
            self._settle(director)
        if (mishaps or any(work.is_poison for work in works.values())) and not self._is_behind():
            cloud.wait(self._kept_for)
        cloud.interference.director = cloud.interference.task_director = None
        events, attempts = cloud.trace[first:], director.attempts
        for event in events:
            if isinstance(event, trace.Finished) and event.run in attempts:
                attempts[event.run].ending = event
        told = list(attempts.values())
        polled = frozenset([workload.queue] if workload.queue else map(name_of, self._queues))
        polled |= frozenset(map(name_of, self._polled_dlqs)) | self._streams
        setting = workload.entrance or workload.queue or "", owners.so_far(), polled
        story = Story(trial, works, workload.queue, events, told, start, cloud.clock.now, *setting)
        story.deliveries, story.states = deliveries, self._states(trial, works)
        story.sightings = {w.id: workload.sighting(self.builder, w) for w in works.values()}
        if director.overrun.fired:
            story.was_cut_short, cloud.interference.director = True, director
            cloud.wait(_LAST_RETRY_SECONDS)
            cloud.interference.director = None
        story.kept_for, story.noun, story.plural = self._kept_for, workload.noun, workload.plural
        if isinstance(workload, Requests):
            story.exchanges, story.files = workload.exchanges(story), workload.take_files(cloud)
        if midnight:  # or it could fall in the next story, which would not tell of it
            cloud.wait(max(0, start + midnight.after - cloud.clock.now))
        self._clear_away()
        return workload.narrowed(story)

    def go_cold(self) -> None:
        """Lambda may retire an idle environment at any time, and with it all that it remembers."""
        for function in self._cloud.lambda_.functions.values():
            if function.name not in self._cloud.interference.spared:
                for version in function.versions.values():
                    version.idle.clear()

    def _wait_for(self, midnight: Midnight) -> None:
        """What expires meanwhile may set a handler going, and clearing that away takes time."""
        cloud = self._cloud
        cloud.wait((-cloud.now.timestamp() - midnight.after - _HOUR) % _DAY)
        self._clear_away()
        cloud.wait((-cloud.now.timestamp() - midnight.after) % _DAY)

    def _work(self, piece: Piece) -> Work:
        if piece.is_foreign and isinstance(self.workload, Updates):
            return Work(self.workload.foreign, is_foreign=True)
        number, sample = next(self._numbers), piece.sample
        name = sample and sample.name and sample.name.format(number, story=self._stories)
        name = name or self.workload.name(number, piece.group)
        return Work(name, piece.is_poison, piece.group, sample=sample)

    def _begin(self, mishap: Mishap) -> list[tuple[float, Callable[[], object]]]:
        """Returns what is left to do, and how many seconds into the story."""
        ending = ExitStack()
        begin = partial(ending.enter_context, mishap.lasting(self.builder, self.built))
        if mishap.after:
            return [(mishap.after, begin), (mishap.after + mishap.seconds, ending.close)]
        begin()
        return [(mishap.seconds, ending.close)]

    def _act_on(self, moment: tuple[float, Callable[[], object]]) -> None:
        if moment in self._agenda:
            self._agenda.remove(moment)
            moment[1]()

    def _keep_to_agenda(self, start: float, until: float) -> None:
        while self._agenda and self._agenda[0][0] <= until:
            seconds, act = self._agenda.pop(0)
            self._cloud.wait(max(0, start + seconds - self._cloud.clock.now))
            act()

    def _send(
        self, trial: Trial, works: dict[int, Work], director: Director, owners: Owners
    ) -> list[Delivery]:
        workload = self.workload
        if isinstance(workload, Requests):
            workload.post(self._cloud, list(works.values()))
            return []
        if not (trial.batches and isinstance(workload, Updates) and self.queue):
            self._send_pieces(trial, works, owners)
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

    def _send_pieces(self, trial: Trial, works: dict[int, Work], owners: Owners) -> None:
        workload, clock = self.workload, self._cloud.clock
        start = clock.now
        for after, group in itertools.groupby(trial.pieces, key=lambda piece: piece.after):
            pieces = list(group)
            if after:
                self._keep_to_agenda(start, until=after)
                self._cloud.wait(max(0, start + after - clock.now))
                owners.so_far()
            with workload.at_once(self.builder) if pieces[1:] else nullcontext():
                for piece in pieces:
                    workload.send(self.builder, works[piece.number])
                    owners.so_far(sending=works[piece.number].id)

    def _states(self, trial: Trial, works: dict[int, Work]) -> dict[str, State]:
        workload, newest = self.workload, dict(sorted(trial.arrivals))
        if not isinstance(workload, Modelled):
            return {}

        def modelled(piece: int) -> str:
            if not isinstance(workload, Updates):
                return workload.wanted_state(works[piece])
            return workload.model(workload.history[: newest.get(piece, len(workload.history)) + 1])

        return {
            work.id: State(workload.state(self.builder, work), modelled(piece))
            for piece, work in works.items()
            if not work.is_foreign
        }

    def _repeat(self, move: Repeat, work: Work, director: Director) -> None:
        cloud = self._cloud
        if move.after is None:
            self._settle(director)
        else:
            begun = director.begun[move.piece]
            cloud.engine.run(lambda: cloud.clock.wait(self.workload.patience, begun))
            cloud.wait(move.after)
        self.go_cold()
        if move.how == "resend":
            self.workload.send(self.builder, work)
        elif copy := (director.rewinds if move.how == "rewind" else director.copies).get(
            move.piece
        ):
            cloud.engine.run(copy)

    def _settle(self, director: Director) -> None:
        if isinstance(self.workload, Settling):
            self.workload.come_to_rest(self.builder, director.overrun)
        elif self.queue:
            patience = self.workload.patience
            longest = max(60, patience / _MOST_GLANCES)
            watch(self._cloud, self._is_quiet, patience, _FIRST_GLANCE_SECONDS, longest)
            if self.workload.aftermath:
                self._cloud.wait(self.workload.aftermath)
        else:  # a retry or an alarm may yet come, and an idle wait costs nothing
            clock, patience = self._cloud.clock, self.workload.patience
            self._cloud.engine.run(lambda: clock.wait(patience, director.overrun))

    def _is_quiet(self) -> bool:
        return not (is_running(self._cloud) or self._is_behind())

    def _is_behind(self) -> bool:
        pollers = self._cloud.lambda_.stream_pollers
        return bool(self._holding()) or any(poller.is_behind for poller in pollers)

    def _holding(self) -> list[str]:
        """Read directly, since a search looks thousands of times."""
        queues = self._cloud.sqs.queues
        return [arn for arn in self._queues if arn in queues and queues[arn].messages]

    def _clear_away(self) -> None:
        """So that nothing strays into the next story."""
        if arns := self._holding():
            for arn in map(parse, dict.fromkeys(arns)):
                sqs = accounts.client(self._cloud, "sqs", arn.account, arn.region)
                sqs.purge_queue(QueueUrl=sqs.get_queue_url(QueueName=arn.resource)["QueueUrl"])
            self._cloud.wait(_BETWEEN_PURGES_SECONDS)
        self.workload.tidy(self.builder)
        for poller in self._cloud.lambda_.stream_pollers:
            poller.skip_to_the_end()
