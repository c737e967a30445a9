"""Work that passes through a stream's mapping, whether it enters there or by way of a table.

Any workload may meet one: the search follows a piece through each mapping that reads it. `Records`
is for work that is put straight to Kinesis.
"""

import itertools
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from ..blueprint import Blueprint
from ..blueprint.kinds.mapping import Mapping
from ..cloud.services.lambda_ import TakenIn
from ..staging import Builder
from ..wording import duration
from .alerts import Late
from .asynchronous import Broken
from .backlogs import Paused, paused
from .conditions import Condition, Design
from .effects import Effect
from .findings import Finding
from .gauges import Gauge
from .guarantees import Guarantee, good_work, set_aside
from .mishaps import Mishap
from .stories import Story
from .trials import Balk, Move, Piece, Repeat, ShortReads, Trial
from .work import Sample, Work, Workload


class Records(Workload):
    """Each piece is one record, and its group is its partition key."""

    stream: str

    def __init__(self, stream: str) -> None:
        self.stream = self.entrance = stream

    @abstractmethod
    def body(self, work: Work) -> str | bytes: ...

    def send(self, builder: Builder, work: Work) -> None:
        builder.cloud.client("kinesis").put_record(
            StreamName=self.stream, Data=self.body(work), PartitionKey=work.group or work.id
        )


class _Behind(Late):
    def told(self, several: bool) -> str:
        if duration(self.seconds) != duration(self.limit):
            return super().told(several)
        return f"{'were' if several else 'was'} {self.done} after more than {duration(self.limit)}"


def keeps_up(effect: Effect, within: float) -> Guarantee:
    """From each piece's own send to its effect."""

    def lags(story: Story) -> dict[Work, tuple[float, float]]:
        done = {found.work: found.at for found in reversed(effect.occurrences(story))}
        sent = {w: story.routes(w.id)[0].sent.at for w in good_work(story) if story.routes(w.id)}
        return {work: (at, done[work.id] - at) for work, at in sent.items() if work.id in done}

    def breaches(story: Story) -> Iterator[Finding]:
        late = {work: lag for work, (_, lag) in lags(story).items() if lag > within}
        for work in sorted(late, key=late.__getitem__, reverse=True):
            yield Finding(
                work, "done", effect=effect, breach=_Behind(effect.done, late[work], within)
            )

    def gauge(story: Story) -> Gauge | None:
        if len(readings := tuple(sorted(lags(story).values()))) < 2:
            return None
        summary = f"the longest lag was {duration(max(lag for _, lag in readings))}"
        return Gauge("seconds behind", readings, within, summary, is_level=False)

    def words(work: Workload) -> str:
        return f"each good {work.noun} {effect.done} within {duration(within)} of being sent"

    return Guarantee(words, breaches, effect, gauge=gauge)


def _lanes(story: Story) -> dict[Work, str | None]:
    """Each is named with its shard."""
    return {
        work: copy.group
        for work in good_work(story)
        for route in story.routes(work.id)
        for copy in route.of(TakenIn)
    }


@dataclass(frozen=True)
class _Apart:
    other: str

    def told(self, several: bool) -> str:
        return f"could have overtaken {self.other}, from another lane"

    @property
    def briefly(self) -> str:
        return "in another lane"


def one_lane_each() -> Guarantee:
    """A group that is spread over lanes stays in order only by luck."""

    def breaches(story: Story) -> Iterator[Finding]:
        lanes, firsts = _lanes(story), dict[str | None, Work]()
        for work, lane in lanes.items():
            if lanes[first := firsts.setdefault(work.group, work)] != lane:
                yield Finding(work, "out of order", overtook=first.id, breach=_Apart(first.id))

    return Guarantee(lambda _: "each group in one lane of one shard", breaches)


class _Overloaded(Late):
    def told(self, several: bool) -> str:
        return (
            f"ended a load that gave one lane {duration(self.seconds)} of work in "
            f"{duration(self.limit)}, so that it would fall ever further behind"
        )

    @property
    def briefly(self) -> str:
        return "in an overloaded lane"


def no_lane_overloaded(words: str, effect: Effect, seconds_each: float, over: float) -> Guarantee:
    """For a load that lasts `over` seconds: too short for a slight excess to show as lag."""

    def breaches(story: Story) -> Iterator[Finding]:
        dealt = defaultdict(list)
        for work, lane in _lanes(story).items():
            dealt[lane].append(work)
        for works in dealt.values():
            if (seconds := len(works) * seconds_each) >= over:
                breach = _Overloaded(effect.done, seconds, over)
                yield Finding(works[-1], "done", effect=effect, breach=breach)

    return Guarantee(lambda _: words, breaches, effect)


def _end_of_mishaps(story: Story) -> float:
    mishaps = (move for move in story.trial.moves if isinstance(move, Mishap))
    return max((mishap.after + mishap.seconds for mishap in mishaps), default=0)


def set_aside_once_resumed(within: float, kept_for: float) -> Guarantee:
    """The time is counted from the end of any pause."""

    def breaches(story: Story) -> Iterator[Finding]:
        return set_aside(within + _end_of_mishaps(story), kept_for).breaches(story)

    return replace(set_aside(within, kept_for), breaches=breaches)


def unless_outdated(guarantee: Guarantee, after: float) -> Guarantee:
    """A piece that a mishap has kept waiting for longer may be dropped."""

    def breaches(story: Story) -> Iterator[Finding]:
        end = _end_of_mishaps(story)
        old = {
            story.works[p.number] for p in story.trial.pieces if p.is_good and p.after + after < end
        }
        for finding in guarantee.breaches(story):
            is_excused = finding.work in old and finding.fate in ("lost", "set aside")
            yield replace(finding, is_harm=finding.is_harm and not is_excused)

    return replace(guarantee, breaches=breaches)


def _sent_at(design: Design, times: Sequence[float], *moves: Move) -> Trial:
    pieces = design.company(len(times)).pieces
    return Trial(tuple(replace(p, after=at) for p, at in zip(pieces, times, strict=True)), moves)


def pauses(
    words: str,
    *lengths: float,
    waits: Sequence[float],
    nearly_stale: float,
    odd: Sequence[Sample] = (),
) -> Condition:
    """For `Records`. Pieces come as it begins, so long before its end as to have the `waits`, and
    afterwards. Then poison comes in the longest: at its start, and just ahead of a good piece.
    The `odd` ones wait through the longest too, since code for old pieces may misread them."""

    def alone(design: Design) -> Iterator[Trial]:
        stream, longest = design.workload.stream or "", max(lengths)
        for seconds in lengths:
            during = sorted(seconds - wait for wait in waits if wait < seconds)
            yield _sent_at(design, [0, 0, *during, seconds + 5], Paused(stream, seconds))
        times = 0, 0, 0, longest - nearly_stale, longest - nearly_stale
        yield _poisoned(
            _sent_at(design, times, Paused(stream, longest)), {0: None, 1: None, 3: None}
        )
        if odd:
            pieces = zip(design.company(len(odd)).pieces, odd, strict=True)
            yield Trial(tuple(replace(p, sample=s) for p, s in pieces), (Paused(stream, longest),))

    return Condition(lambda _: words, "pause", alone)


def _poisoned(trial: Trial, kinds: dict[int, Sample | None]) -> Trial:
    pieces = (
        replace(piece, is_poison=True, sample=kinds[piece.number])
        if piece.number in kinds
        else piece
        for piece in trial.pieces
    )
    return replace(trial, pieces=tuple(pieces))


def two_poisons(words: str, *odd: Sample) -> Condition:
    """Among five, in a row and apart. Each is of the ordinary kind, or of an `odd` one."""

    def alone(design: Design) -> Iterator[Trial]:
        yield from (_poisoned(design.company(1), {0: sample}) for sample in odd)
        for places in (0, 1), (1, 2), (1, 4):
            for kinds in itertools.product((*odd, None), repeat=2):
                yield _poisoned(design.company(5), dict(zip(places, kinds, strict=True)))

    return Condition(lambda _: words, "double poison", alone)


def sent_at(words: str, counted_as: str, times: Sequence[float]) -> Condition:
    return Condition(lambda _: words, counted_as, lambda design: [_sent_at(design, times)])


def dealt_among(groups: Sequence[str], condition: Condition) -> Condition:
    """Its pieces take these groups in turn, in place of the workload's."""

    def alone(design: Design) -> Iterator[Trial]:
        for trial in condition.alone(design):
            pieces = (replace(p, group=groups[p.number % len(groups)]) for p in trial.pieces)
            yield replace(trial, pieces=tuple(pieces))

    return Condition(condition.words, condition.counted_as, alone)


def overtaking(words: str, effect: Effect, a_second: int, seconds: float) -> Condition:
    """Pieces come steadily while one fails, so that any which can get past it do."""

    def alone(design: Design) -> Iterator[Trial]:
        times = [number / a_second for number in range(round(seconds * a_second))]
        balk = Balk(effect.system, seconds, from_first_call=True)
        yield from design.lone([balk])  # with no batch to split, it has only its retries
        yield from (_sent_at(design, times).plus(balk, piece) for piece in range(3))

    return Condition(lambda _: words, "passing failure", alone)


class _BrokenLater(Broken):
    after = 10


def bad_deploy(words: str, function: str) -> Condition:
    """For `Records`. The function handles the pieces before and after it, which lie beside those
    that it fails."""

    def alone(design: Design) -> Iterator[Trial]:
        described = design.built.function(function)
        assert described is not None
        broken = _BrokenLater(described.arn, 10)
        between_others = (0, 0, *[11] * 6, 15, 15, 15, 25, 25, 25)
        yield _sent_at(design, [11], broken)
        yield _sent_at(design, [*[11] * 14, 25, 25], broken, ShortReads(3))
        yield _sent_at(design, [*[11] * 8, 25, 25], broken, ShortReads(3, has_empty_reads=True))
        yield _sent_at(design, between_others, broken)

    return Condition(lambda _: words, "bad deploy", alone)


def lost_checkpoints() -> Condition:
    def alone(design: Design) -> Iterator[Trial]:
        yield from design.lone([Repeat("rewind")])
        if design.workload.can_be_told_apart:
            yield from (design.company(3).plus(Repeat("rewind"), piece) for piece in (0, 1))

    words = "a checkpoint that is lost, so that a record and all after it in its shard come again"
    return Condition(lambda _: words, "repeat", alone)


class NotYetMapped(Mishap):
    """A stream's mappings are made only later. `place` is its name."""

    @property
    def words(self) -> str:
        return f"the mapping on {self.place} was made {duration(self.seconds)} after the sending"

    @contextmanager
    def lasting(self, builder: Builder, built: Blueprint) -> Iterator[None]:
        with paused(builder, built, self.place):
            yield
            late = {m.uuid for m in built.mappings_from(self.place) if self.is_missed_by(m)}
            for poller in builder.cloud.lambda_.stream_pollers:
                if poller.settings["UUID"] in late:
                    poller.skip_to_the_end()

    def is_missed_by(self, mapping: Mapping) -> bool:
        is_whole = mapping.settings["StartingPosition"] == "TRIM_HORIZON"
        return not is_whole and mapping.reaches_back < self.seconds


def backlog(seconds: float, *each: Sample) -> Condition:
    """For `Records`. It has ordinary pieces, and the samples."""

    def alone(design: Design) -> Iterator[Trial]:
        move = NotYetMapped(design.workload.stream or "", seconds)
        odd = (Piece(number, sample=sample) for number, sample in enumerate(each, 3))
        yield Trial((*design.company(3).pieces, *odd), (move,))

    def words(work: Workload) -> str:
        return f"{work.nouns} that were put {duration(seconds)} before the mapping was made"

    return Condition(words, "backlog", alone)
