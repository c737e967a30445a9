"""What each shard of a stream was offered, second by second, against its limit."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from ...cloud import trace
from ...cloud.runtime.arns import name_of
from ...cloud.services.kinesis import PutThrottled, ShardsChanged, ShardWrite
from ...cloud.services.kinesis.shard import WRITE_BYTES_PER_SECOND, WRITES_PER_SECOND
from ...wording import count, near_matches
from ..drawing import style
from ..drawing.picture import Picture

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NOTHING = "No record has been put in a stream yet, so there is nothing to draw"
_MOST_SHARDS, _MOST_BARS = 8, 40
_HOT_SHARE = 0.5
_LEFT, _PANEL, _GAP, _TICK = style.COUNT_MARGIN, 1.9, 0.18, 0.4  # inches


@dataclass
class Load:
    """Of one shard, by the second, in records or in KiB."""

    stored: Counter[int] = field(default_factory=Counter)
    throttled: Counter[int] = field(default_factory=Counter)

    @property
    def peak(self) -> int:
        return max((self.stored + self.throttled).values(), default=0)


def shards(events: Sequence[trace.Event], stream: str | None = None) -> Picture:
    """Of the busiest stream, unless one is named."""
    writes = [event for event in events if isinstance(event, ShardWrite)]
    names = Counter(name_of(write.stream) for write in writes)
    if stream is not None and stream not in names:
        suggestion = near_matches(str(stream), names)
        raise ValueError(f"No stream called {stream!r} has been offered a record. {suggestion}")
    if not writes:
        return Picture(_NOTHING, partial(style.draw_words, text=_NOTHING))
    name = stream or names.most_common(1)[0][0]
    writes = [write for write in writes if name_of(write.stream) == name]
    changes = [e for e in events if isinstance(e, ShardsChanged) and name_of(e.stream) == name]
    idle = next((change.open for change in reversed(changes) if change.at <= writes[-1].at), ())
    loads, scale, unit = _in_the_tighter_unit(writes, idle)
    limit = (WRITES_PER_SECOND if unit == "records" else WRITE_BYTES_PER_SECOND) // scale
    title = _finding(name, writes, loads, unit, limit, scale)
    busiest = sorted(loads, key=lambda shard: -loads[shard].peak)[:_MOST_SHARDS]
    shown = {shard: loads[shard] for shard in sorted(busiest)}
    if len(loads) > len(shown):
        title += f" ({count(len(loads) - len(shown), 'other shard')} not shown)"
    refused = Counter(write.shard for write in writes if isinstance(write, PutThrottled))
    lines = [
        f"{_short(shard)}: peak {_rate(load.peak // scale, unit)}, {refused[shard]:,} throttled"
        for shard, load in shown.items()
    ]
    draw = partial(_draw, title=title, shown=shown, unit=unit, limit=limit, scale=scale)
    return Picture("\n".join([title, *lines]), draw)


def _in_the_tighter_unit(
    writes: list[ShardWrite], idle: Sequence[str]
) -> tuple[dict[str, Load], int, str]:
    """The loads, how many of them make one unit, and the unit's name."""
    records, sizes = (defaultdict(Load, {shard: Load() for shard in idle}) for _ in range(2))
    for write in writes:
        for load, amount in ((records[write.shard], 1), (sizes[write.shard], write.size)):
            part = load.throttled if isinstance(write, PutThrottled) else load.stored
            part[int(write.at)] += amount
    by_count = max(load.peak for load in records.values()) / WRITES_PER_SECOND
    by_size = max(load.peak for load in sizes.values()) / WRITE_BYTES_PER_SECOND
    return (records, 1, "records") if by_count >= by_size else (sizes, 1_024, "KiB")


def _finding(
    name: str, writes: list[ShardWrite], loads: dict[str, Load], unit: str, limit: int, scale: int
) -> str:
    busiest = max(loads, key=lambda shard: loads[shard].peak)
    peak = _rate(loads[busiest].peak // scale, unit)
    throttled = sum(isinstance(write, PutThrottled) for write in writes)
    if not throttled:
        return (
            f"The stream {name} throttled nothing: its busiest shard peaked at {peak}, of {limit:,}"
        )
    finding = (
        f"The stream {name} throttled {count(throttled, 'put')}: {_short(busiest)} was offered "
        f"{peak}"
    )
    keys = Counter(write.key for write in writes if write.shard == busiest)
    [(key, times)] = keys.most_common(1)
    if times / keys.total() > _HOT_SHARE:  # rounded down, so that 100% means all
        return f"{finding}, {100 * times // keys.total()}% of them with the key {key[:40]}"
    return f"{finding}, and takes {limit:,}"


def _rate(amount: int, unit: str) -> str:
    return f"{count(amount, unit.removesuffix('s'), unit)} a second"


def _short(shard_id: str) -> str:
    return f"shard {int(shard_id.rpartition('-')[2])}"


def _draw(
    figure: "Figure", title: str, shown: dict[str, Load], unit: str, limit: int, scale: int
) -> None:
    lines = style.title_lines(title)
    top = 0.65 + style.TITLE_LINE * len(lines)
    figure.set_size_inches(style.WIDTH, top + _PANEL + style.AXIS)
    style.write_title(figure, lines)
    seconds = [second for load in shown.values() for second in load.stored + load.throttled]
    start, span = min(seconds), max(seconds) - min(seconds) + 1
    step = style.bar_seconds(span, _MOST_BARS)
    ceiling = 1.08 * max(limit, *(load.peak / scale for load in shown.values()))
    width = (style.WIDTH - _LEFT - 0.1) / len(shown) - _GAP
    for number, (shard, load) in enumerate(shown.items()):
        axes = style.add_axes(figure, _LEFT + number * (width + _GAP), top, width, _PANEL)
        # Where a bar covers several seconds, it shows the busiest.
        rising = reversed((load.stored + load.throttled).most_common())
        bars = {(second - start) // step * step: second for second, _ in rising}
        stored = [load.stored[second] / scale for second in bars.values()]
        throttled = [load.throttled[second] / scale for second in bars.values()]
        bar = partial(axes.bar, list(bars), width=0.92 * step, align="edge", lw=0)
        hatched: dict[str, Any] = {"fc": style.PALE_ORANGE, "ec": style.VERMILION, "hatch": "////"}
        drawn = [
            bar(stored, color=style.BLUE, label="stored"),
            bar(throttled, bottom=stored, label="throttled", **hatched),
            axes.axhline(limit, color=style.INK, ls="--", lw=1, label="one shard's limit"),
        ]
        if load.peak >= max(other.peak for other in shown.values()):
            legend = drawn
        ticks = min(10, int(width / _TICK))
        axes.set(xlabel=style.time_across(axes, -(-span // step) * step, ticks), ylim=(0, ceiling))
        # In figures too, since a light load is too low a bar to see.
        axes.set_title(f"{_short(shard)}\npeak {load.peak // scale:,}", loc="left", size=9, pad=4)
        style.count_up(axes)
        axes.tick_params(labelleft=number == 0)
        axes.set_ylabel(f"{unit} a second" if number == 0 else "")
    style.add_legend(figure, legend)
