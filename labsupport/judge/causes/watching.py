"""Why a person did not hear of trouble in a queue, or was disturbed for none."""

from collections.abc import Iterator
from typing import Any

from ...blueprint.hop import Hop
from ...blueprint.kinds.alarm import Alarm
from ...cloud import trace
from ...cloud.iam.causes import Denial
from ...cloud.runtime.arns import name_of
from ...cloud.runtime.journeys import journeys
from ...cloud.services.sns.causes import Unconfirmed
from ...wording import count, duration, exact_duration, listing
from ..alarms import AGE, DEPTH, FalseAlarm, News, Watch
from ..findings import Cause
from ..watched import alarms_on
from .case import Case
from .family import Family

_UNITS = {DEPTH: "Count", AGE: "Seconds"}


def _waits_for(alarm: Alarm) -> str:
    own = alarm.settings
    periods = count(own["EvaluationPeriods"], "period")
    if (some := own.get("DatapointsToAlarm")) not in (None, own["EvaluationPeriods"]):
        periods = f"{some} of {periods}"
    return (
        f"the alarm {alarm.name} waits for {alarm.measure} {own['ComparisonOperator']} "
        f"{own['Threshold']:g}, for {periods} of {duration(alarm.period)}"
    )


def _dimensions(alarm: Alarm) -> str:
    pairs = dict.fromkeys(f"{one['Name']}={one['Value']}" for one in alarm.dimensions)
    return listing(pairs) or "no dimension"


def _false_alarm(place: str, calm: str, alarm: Alarm | None, change: Any, **_: Any) -> str:
    if alarm is None:
        return f"a message was sent to them while {place} {calm}."
    names = listing(dict.fromkeys(metric["MetricName"] for metric in alarm.metrics)) or "no metric"
    watches = f"It watches {names} of {_dimensions(alarm)}"
    went = f"the alarm {alarm.name} went into {change.new} while {place} {calm}"
    return f"{went}. {watches}. {change.reason}"


cause = Family(
    "watching",
    {
        "false-alarm": _false_alarm,
        "no-alarm": lambda place, region, **_: (
            f"no CloudWatch alarm in {region} has the dimension QueueName={place}."
        ),
        "wrong-dimension": lambda alarm, place, **_: (
            f"the alarm {alarm.name} watches {_dimensions(alarm)}. The metrics of {place} are "
            f"under QueueName={place}, and nothing else."
        ),
        "sent-metric": lambda alarm, place, **_: (
            f"the alarm {alarm.name} watches NumberOfMessagesSent of {place}. That counts "
            "sends, and leaves out what a redrive policy moves."
        ),
        "wrong-metric": lambda alarm, metric, **_: (
            f"the alarm {alarm.name} watches {metric['MetricName']} in {metric['Namespace']}"
            ", which did not show it. CloudWatch accepts any name, spelt right or not."
        ),
        "wrong-unit": lambda alarm, metric, unit, **_: (
            f"the alarm {alarm.name} has the Unit {metric['Unit']}, and its metric is in {unit}, "
            "so it sees no data."
        ),
        "expired": lambda place, retention, **_: (
            f"{place} deleted it first, when its retention period of {exact_duration(retention)} "
            "ended."
        ),
        "threshold": lambda alarm, watched, unit, **_: (
            f"{_waits_for(alarm)}, and had not gone off. The unit of {watched} is {unit}."
        ),
        "too-slow": lambda alarm, **_: (
            f"{_waits_for(alarm)}." if alarm else "it was held up on its way to them."
        ),
        "no-action": lambda alarm, **_: (
            f"the alarm {alarm.name} went off, but it has no AlarmActions, or they are disabled."
        ),
        "action-failed": lambda alarm, because, **_: (
            f"the alarm {alarm.name} went off, but could not publish: {because.clause}."
            + " A policy that you set replaces the default one, which admitted alarms."
            * bool(because.find(Denial))
        ),
        "unconfirmed": lambda alarm, address, **_: (
            f"the alarm {alarm.name} went off, but {address} never confirmed its subscription, "
            "so SNS sends it nothing."
        ),
        "filtered-out": lambda alarm, because, **_: (
            f"the alarm {alarm.name} went off, but {because.clause}."
        ),
        "no-subscriber": lambda alarm, topic, whom, **_: (
            f"the alarm {alarm.name} went off, but no subscription leads from {topic} to {whom}."
        ),
    },
)


def suspects(case: Case) -> Iterator[Cause]:
    alarms = {alarm.arn: alarm for alarm in case.built.alarms}
    match case.harm.breach:
        case FalseAlarm(watch, change):
            alarm, hop = (alarms.get(change.alarm), Hop(change.alarm)) if change else (None, None)
            facts: dict[str, Any] = {"place": watch.queue, "calm": watch.trouble.calm}
            yield cause(case, "false-alarm", alarm=alarm, change=change, hop=hop, **facts)
        case News(watch, None):
            raised = [alarms[change.alarm] for change in watch.raised(case.story)]
            yield _why_unheard(case, watch, raised[0]) if raised else _why_quiet(case, watch)
        case News(watch):
            change = next(watch.notices(case.story)).change
            alarm, hop = (alarms[change.alarm], Hop(change.alarm)) if change else (None, None)
            yield cause(case, "too-slow", alarm=alarm, hop=hop)


def _why_quiet(case: Case, watch: Watch) -> Cause:
    queue, metric = case.built.queue(watch.queue), watch.trouble.metric
    assert queue is not None
    on_it = [alarm for alarm in case.built.alarms if alarm.arn in alarms_on(case.built, queue)]
    alone = [{"Name": "QueueName", "Value": queue.name}]
    own = [(alarm, one) for alarm in on_it for one in alarm.metrics if one["Dimensions"] == alone]
    if not own:
        local = [alarm for alarm in case.built.alarms if alarm.region == queue.region]
        ends = (f":{queue.name}", f"/{queue.name}")
        near = [a for a in local if any(d["Value"].endswith(ends) for d in a.dimensions)]
        if strays := on_it or near or (local if watch.alarms is None else []):
            hop = Hop(strays[0].arn)
            return cause(case, "wrong-dimension", alarm=strays[0], place=queue.name, hop=hop)
        hop = Hop(queue.arn, lacks="an alarm")
        return cause(case, "no-alarm", place=queue.name, region=queue.region, hop=hop)
    alarm, chosen = max(own, key=lambda pair: pair[1]["MetricName"] == metric)
    watched, unit = chosen["MetricName"], _UNITS.get(chosen["MetricName"])
    about: dict[str, Any] = {"alarm": alarm, "place": queue.name, "hop": Hop(alarm.arn)}
    was_moved = isinstance(watch.onset(case.story), trace.DeadLettered)
    if watched == "NumberOfMessagesSent" and was_moved:
        return cause(case, "sent-metric", **about)
    if chosen["Namespace"] != "AWS/SQS" or watched not in (metric, AGE):
        return cause(case, "wrong-metric", metric=chosen, **about)
    if chosen.get("Unit", unit) != unit:
        return cause(case, "wrong-unit", metric=chosen, unit=unit, **about)
    if queue.retention < watch.within:
        return cause(case, "expired", retention=queue.retention, **about)
    return cause(case, "threshold", watched=watched, unit=unit, **about)


def _why_unheard(case: Case, watch: Watch, alarm: Alarm) -> Cause:
    events, actions = case.story.events, alarm.settings.get("AlarmActions")
    if not (actions and alarm.settings.get("ActionsEnabled", True)):
        return cause(case, "no-action", alarm=alarm, hop=Hop(alarm.arn, lacks="an action"))
    for failure in events:
        if isinstance(failure, trace.AlarmActionFailed) and failure.alarm == alarm.arn:
            hop = Hop(alarm.arn, failure.target)
            return cause(case, "action-failed", alarm=alarm, because=failure.because, hop=hop)
    hop = Hop(actions[0], lacks=watch.who.system)
    for path in journeys(events):
        if path.ending and path.sent.via == "alarm" and watch.who.is_for_them(path.hops[-1]):
            if pending := path.ending.because.find(Unconfirmed):
                return cause(case, "unconfirmed", alarm=alarm, address=pending.endpoint, hop=hop)
            if isinstance(path.ending, trace.FilteredOut):
                because = path.ending.because
                return cause(case, "filtered-out", alarm=alarm, because=because, hop=hop)
    whom = watch.who.address or "an email address or a phone"
    return cause(case, "no-subscriber", alarm=alarm, topic=name_of(actions[0]), whom=whom, hop=hop)
