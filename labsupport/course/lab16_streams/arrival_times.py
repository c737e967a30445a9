"""Lab 16's last exercise: a stream whose records go stale, from a goal."""

import json

from ...grading.searched import SearchedExercise
from ...judge import Sample, Work, batches, exactly_once, failures, in_order, poison, samples
from ...judge.pipelines import unpaired, worded
from ...judge.streams import (
    Records,
    keeps_up,
    pauses,
    set_aside_once_resumed,
    two_poisons,
    unless_outdated,
)
from ...staging import Builder, Given
from ...staging.packing import Source
from ..shared.outside import PHONES, OutsideExercise
from ..shared.pushed import PUSHED
from .scenes import DAY

STREAM, FUNCTION, BUCKET = "rides", "push-arrival", "failed-arrivals"
_MAY_DROP_AFTER, _STALE_AFTER, _GRACE = 60, 180, 5

_DOES_NOTHING = Source.of("""
def handler(event, context):
    pass
""")

_ODD = (
    Sample("0 minutes away", {"minutes_away": 0}),
    Sample("of the type position", {"type": "position"}, is_wanted=False),
    Sample("of the type eta-draft", {"type": "eta-draft"}, is_wanted=False),
    Sample("of the type old-eta", {"type": "old-eta"}, is_wanted=False),
    Sample("a fare", {"type": "fare", "minutes_away": ...}, is_wanted=False),
    Sample("of no type", {"type": ...}, is_wanted=False),
    Sample("a heartbeat", {"text": "ping"}, is_wanted=False),
    Sample("150 minutes away", {"minutes_away": 150}),
)


class _Updates(Records):
    noun, groups, patience = "update", ("R1", "R1", "R2"), 600

    def prepare(self, builder: Builder) -> None:
        PHONES.deploy(builder)

    def body(self, work: Work) -> str:
        if "text" in work.values:
            return str(work.values["text"])
        update: dict[str, object] = {"id": work.id, "type": "eta", "ride": work.group}
        update |= {"minutes_away": None if work.is_poison else 3, **work.values}
        return json.dumps({name: value for name, value in update.items() if value is not ...})


class ArrivalTimes(SearchedExercise, OutsideExercise):
    id = "arrival-times"
    title = "Arrival times, from a goal"
    needs = (("stream", STREAM), ("function", FUNCTION))
    provoked_errors = (*OutsideExercise.provoked_errors, "JSONDecodeError")
    work = _Updates(STREAM)
    guarantees = (
        worded(
            "each good `eta` update pushed once, unless a pause has kept it waiting for more than "
            "a minute, and no other record pushed",
            unless_outdated(exactly_once(PUSHED), _MAY_DROP_AFTER),
        ),
        worded("each ride's updates pushed in order", in_order(PUSHED)),
        worded(
            f"no update pushed more than 3 minutes after it was sent, with {_GRACE} seconds' grace "
            "for a run that is under way",
            keeps_up(PUSHED, _STALE_AFTER + _GRACE),
        ),
        worded(
            "each poison `eta` update set aside within 10 minutes of being sent, or of the end of "
            "a pause, and its data still to be had 7 days after it was sent",
            set_aside_once_resumed(within=600, kept_for=7 * DAY),
        ),
    )
    under = (
        samples(
            "a driver who is 0 minutes away; records of other types or of none, with or without a "
            "`minutes_away`; and a heartbeat that is not JSON",
            "odd record",
            *_ODD,
        ),
        poison(among=4),
        two_poisons("two poison updates among 5 that come at once, of one ride or two"),
        failures(PUSHED),
        unpaired(batches(of=25)),
        pauses(
            "the mapping paused for 3 minutes, or for 20, while updates keep coming, "
            "poison and all those odd records among them",
            _STALE_AFTER,
            20 * 60,
            waits=(_STALE_AFTER + _GRACE, 170, 90, _MAY_DROP_AFTER - 2, 1),
            nearly_stale=_STALE_AFTER - _GRACE,
            odd=_ODD,
        ),
    )
    untried = "a crash or a lost checkpoint, which repeat a batch."
    hints = (
        "Lambda checks the role when you create the mapping, and its refusal names the Kinesis "
        "actions. A bucket as the destination needs `s3:ListBucket` on it, and `s3:PutObject` on "
        "its objects.",
        "A limit on retries never discards a record that has not failed. Only "
        "`MaximumRecordAgeInSeconds` does.",
        "You need both limits. If only the age ends a poison record's retries, those that came "
        "with it are by then as old as it is.",
    )

    def stage(self, builder: Builder) -> Given:
        return Given(
            stream=builder.stream(STREAM, shards=1),
            function=builder.function(FUNCTION, _DOES_NOTHING, timeout=30),
            bucket=builder.bucket(BUCKET),
            phones=PHONES.deploy(builder),
        )
