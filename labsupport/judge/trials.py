"""A trial as plain data: some pieces of work sent together, and the moves made against them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from ..cloud.runtime.interference import CallFault
from .mishaps import Mishap
from .work import Sample


@dataclass(frozen=True)
class Piece:
    number: int
    """Moves refer to it by this, so that others can be taken away."""
    is_poison: bool = False
    group: str | None = None
    is_foreign: bool = False
    sample: Sample | None = None
    after: float = 0
    """How many seconds into the story it is sent."""

    @property
    def is_good(self) -> bool:
        return not self.is_poison and (self.sample is None or self.sample.is_wanted)


class Arrival(NamedTuple):
    """The message of one of a piece's updates."""

    piece: int
    update: int


class Spot(NamedTuple):
    """One of an attempt's calls about a piece of work."""

    operation: str
    target: str
    earlier: int
    """How many like it come before."""


@dataclass(frozen=True)
class Fault:
    """At one outside call. It holds through the SDK's own retries of a call that fails."""

    kind: CallFault
    spot: Spot
    is_second: bool = False
    """It strikes the first later run to come to the spot, after another fault has struck."""
    piece: int = 0
    after_runs: int | None = 0
    """How many runs come to the piece before the one that it strikes. With None, it strikes the
    first to come to the spot, of whichever function."""
    item: int = 0
    """For a conflict: the place in the transaction of the item that is in use."""
    function: str | None = None
    """The name of the only one that it strikes, where several may make the same call."""


@dataclass(frozen=True)
class SlowAnswer:
    """The answer to this call comes at `until` seconds into the run."""

    spot: Spot
    until: float
    piece: int = 0


@dataclass(frozen=True)
class Repeat:
    how: Literal["redelivery", "resend", "rewind"]
    """A rewind is of a stream's mapping, to before the piece."""
    after: float | None = None
    """Seconds from the start of the first attempt. None is once all is quiet."""
    piece: int = 0
    function: str | None = None
    """The name of the one that a redelivery is to, if not the first to have the piece."""


@dataclass(frozen=True)
class Midnight:
    """The story begins so late in the day, by UTC, that the date changes in it."""

    after: float
    """Seconds from its start."""


@dataclass(frozen=True)
class Race:
    """Two copies at once. The first makes `call` calls, and then waits for the second."""

    call: int
    other_calls: int | None
    """How many the second makes before the first goes on. None is all."""
    after_runs: int = 0
    """How many runs come before the two."""
    piece: int = 0


@dataclass(frozen=True)
class Overlap:
    """The run for the last batch but one makes `call` calls, and then waits for the last."""

    call: int


@dataclass(frozen=True)
class Outage:
    system: str
    seconds: float
    kind: CallFault


@dataclass(frozen=True)
class Balk:
    """An outside system fails one piece for so long, and takes the others."""

    system: str
    seconds: float
    piece: int = 0
    from_first_call: bool = False
    """If not, from the start of the story."""


@dataclass(frozen=True)
class Slowdown:
    """Every call to it takes so many seconds more."""

    system: str
    seconds: float


@dataclass(frozen=True)
class ShortReceives:
    """SQS gives the design's own code no more than so many messages at a time."""

    most: int


@dataclass(frozen=True)
class ShortReads:
    """A shard gives the design's own code no more than so many records at a time."""

    most: int
    has_empty_reads: bool = False
    """Every other read, from the first, gives none."""


TaskTrouble = Literal["failure", "lost answer", "slow call", "slow answer"]


@dataclass(frozen=True)
class TaskFault:
    """At the first try of a workflow's Task state."""

    kind: TaskTrouble
    state: str
    seconds: float = 0


Aimed = Fault | SlowAnswer | Repeat | Race | Balk
Move = (
    Aimed | Overlap | Outage | Slowdown | ShortReceives | ShortReads | TaskFault | Mishap | Midnight
)


@dataclass(frozen=True)
class Trial:
    pieces: tuple[Piece, ...]
    moves: tuple[Move, ...] = ()
    batches: tuple[tuple[Arrival, ...], ...] = ()
    """If the pieces are updates: how their messages are dealt. One that is here twice repeats."""

    @classmethod
    def one_by_one(cls, updates: Iterable[int]) -> "Trial":
        return cls((Piece(0),), batches=tuple((Arrival(0, update),) for update in updates))

    @property
    def arrivals(self) -> list[Arrival]:
        return [arrival for batch in self.batches for arrival in batch]

    @property
    def good(self) -> list[int]:
        return [piece.number for piece in self.pieces if piece.is_good]

    def plus(self, move: Move, piece: int) -> "Trial":
        aimed = replace(move, piece=piece) if isinstance(move, Aimed) else move
        return replace(self, moves=(*self.moves, aimed))

    def smaller(self) -> Iterator["Trial"]:
        """The biggest steps first."""
        for place in range(len(self.moves)):
            yield replace(self, moves=self.moves[:place] + self.moves[place + 1 :])
        aimed_at = {move.piece for move in self.moves if isinstance(move, Aimed)}
        size = len(self.pieces) // 2
        while size:
            for start in reversed(range(0, len(self.pieces), size)):
                kept = self.pieces[:start] + self.pieces[start + size :]
                if aimed_at <= (numbers := {piece.number for piece in kept}):
                    gone = {arrival for arrival in self.arrivals if arrival.piece not in numbers}
                    yield replace(self._without(gone), pieces=kept)
            size //= 2
        # A later piece's sample says when it came, which is part of the story.
        plain = tuple(p if p.after else replace(p, sample=None) for p in self.pieces)
        if plain != self.pieces:
            yield replace(self, pieces=plain)
        yield from self._dealt_more_simply()

    def _dealt_more_simply(self) -> Iterator["Trial"]:
        """With a shorter history, one by one, or in order and once each."""
        arrivals = self.arrivals
        if later := {arrival for arrival in arrivals if arrival.update}:
            yield self._without(later)
        for newest in dict(sorted(arrivals)).items():
            if Arrival(*newest).update:
                yield self._without({Arrival(*newest)})
        for order in (arrivals, sorted(set(arrivals))):
            if (batches := tuple((arrival,) for arrival in order)) != self.batches:
                yield replace(self, batches=batches)

    def _without(self, gone: set[Arrival]) -> "Trial":
        batches = (tuple(a for a in batch if a not in gone) for batch in self.batches)
        return replace(self, batches=tuple(filter(None, batches)))
