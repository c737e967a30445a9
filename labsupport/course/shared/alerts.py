"""Judging alerts on API calls: make one call at a time, and see whether anybody is told."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from ...cloud import trace
from ...cloud.iam.access import ADMINISTRATOR
from ...cloud.iam.causes import Grounds
from ...cloud.runtime.arns import name_of, parse
from ...cloud.runtime.cause import NO_CAUSE
from ...cloud.runtime.causes import NoNet, why_given_up
from ...cloud.runtime.journeys import Journey, label_of
from ...cloud.runtime.origin import Origin
from ...cloud.runtime.service import Json
from ...cloud.runtime.spec import spec_of
from ...cloud.services.cloudtrail.activity import Activity
from ...cloud.services.cloudtrail.history_api import Noted
from ...cloud.services.cloudtrail.records import identity
from ...cloud.services.cloudtrail.service import API_CALL
from ...cloud.services.eventbridge.causes import ValueMismatch
from ...grading import Drill, Evidence, MistakeError
from ...judge.strangers import Operation, operations_like
from ...wording import listing
from .call_names import call_name

PATIENCE_SECONDS = 300

# The nearer a rule came to firing, the more it tells.
_MISMATCHES: dict[trace.Mismatch, str] = {
    "read-only": "read-only",
    "disabled": "disabled",
    "elsewhere": "rule-elsewhere",
    "pattern": "pattern",
    "no rules": "no-rule",
}
_GAPS: dict[trace.Gap, str] = {
    "no trail": "no-trail",
    "stopped": "not-logging",
    "region": "trail-region",
    "global": "trail-global",
    "selectors": "trail-selectors",
}


@dataclass(frozen=True)
class Probe:
    event_name: str
    what: str
    """As a verdict tells it: "deleting a table in eu-west-1"."""
    at: float
    alerts: int


def probe(drill: Drill, event_name: str, what: str, act: Callable[[], object]) -> Probe:
    """Whatever reaches an inbox while nothing else happens is about this call, by any route."""
    cloud = drill.cloud
    at, before = cloud.clock.now, len(cloud.inbox)
    act()
    drill.wait(PATIENCE_SECONDS)
    return Probe(event_name, what, at, len(cloud.inbox) - before)


def announce(drill: Drill, region: str, operation: Operation, who: Json) -> None:
    """As CloudTrail would, if a trail logs it, for a call that the local cloud need not model."""
    cloud, (service, name) = drill.cloud, operation
    activity = Activity(cloud.account, region, service, name, service == "iam", operation.is_read)
    if not any(trail.logs(activity) for trail in cloud.cloudtrail.trails.values()):
        return
    particulars = {"userIdentity": who, "requestParameters": {}, "eventType": "AwsApiCall"}
    emit = partial(
        cloud.eventbridge.emit,
        source=f"aws.{service}",
        detail_type=API_CALL,
        detail=Noted(cloud.clock.now, cloud.ids.uuid(), activity, lambda: particulars).record(),
        origin=Origin("trail"),
    )
    cloud.engine.run(lambda: emit(cloud.account, region))


def calls_like(
    drill: Drill, region: str, service: str, *wanted: str, but_not: Collection[str] = ()
) -> Iterator[tuple[str, str, Callable[[], object]]]:
    """For `probe`: the calls that a loose pattern for the wanted ones would match as well."""
    for other in operations_like(service, wanted, {*but_not, *spec_of(service).data_events}):
        act = partial(announce, drill, region, other, identity(ADMINISTRATOR))
        yield other.name, f"{other.name} (source aws.{other.service}) in {region}", act


def probe_look_alikes(drill: Drill, region: str, service: str, *wanted: str) -> list[Probe]:
    return [probe(drill, *call) for call in calls_like(drill, region, service, *wanted)]


def require_alerts(
    seen: Evidence, wanted: Sequence[Probe], unwanted: Sequence[Probe], *, busy_bus: bool = False
) -> None:
    """A `busy_bus` has rules for many sources, whose silence tells nothing."""
    if missed := [call for call in wanted if not call.alerts]:
        mistake = why_unheard(seen, missed[0], f"{missed[0].what} raised no alert.", busy_bus)
        if missed[1:]:
            mistake.also = f"{listing(call.what for call in missed[1:])} raised none either."
        raise mistake
    for call in unwanted:
        if call.alerts:
            fired = [
                hop for path in paths_of(seen, call) if path.fate == "done" for hop in _rules(path)
            ]
            rule = f"the rule {name_of(fired[-1].where)}" if fired else "a rule"
            raise MistakeError(
                "too-broad",
                f"{call.what} raised an alert too.",
                f"{rule} matched this {call.event_name}. A pattern matches any event that has "
                "what it names, so whatever it leaves out can be anything. Name the source, and "
                "the whole of each eventName.",
            )


def why_unheard(seen: Evidence, call: Probe, headline: str, busy_bus: bool = False) -> MistakeError:
    """The first link that failed, of trail, rule, and delivery to the target."""

    def mistake(diagnosis: str, saw: str) -> MistakeError:
        return MistakeError(diagnosis, headline, f"{saw}.")

    paths = paths_of(seen, call)
    if not seen.blueprint.rules:
        return mistake("no-rule", "there is no rule in any Region")
    if not paths:
        return mistake(
            "not-about-calls",
            "no trail logged the call, and no rule's pattern is about API calls either",
        )
    for path in paths:
        match path.ending:
            case trace.NotLogged(cause=cause, reason=reason):
                return mistake(_GAPS[cause], f"the call never reached EventBridge: {reason}")
            case trace.NotMatched():
                continue
            case trace.Dropped() | trace.DeadLettered() if (
                parse(path.ending.where).service == "events"
            ):
                return mistake(*_why_undelivered(path.ending, _rules(path)[-1]))
    for path in paths:
        if not isinstance(path.ending, trace.NotMatched):
            last = _rules(path)[-1]
            because = path.ending.because if isinstance(path.ending, trace.Dropped) else NO_CAUSE
            end = f": {because}" if because else ""
            rule, target = name_of(last.where), name_of(last.to or "")
            saw = f"the rule {rule} delivered it to {target}, and it went no further{end}."
            return MistakeError("dead-end", headline, saw, because=because)
    return mistake(*_why_unmatched(paths, busy_bus))


def _why_undelivered(
    ending: trace.Dropped | trace.DeadLettered, copy: trace.Sent
) -> tuple[str, str]:
    if copy.to == copy.where:
        return "no-target", ending.reason
    cause = why_given_up(ending.because)
    reason = str(cause if isinstance(ending.because, NoNet) else ending.because)
    grounds = cause.find(Grounds)
    if parse(copy.to or "").service == "lambda" and grounds and grounds.basis == "resource":
        reason += f". Who may invoke a function is set with {call_name('AddPermission')}"
    return "not-delivered", f"the rule {name_of(copy.where)} matched, but {reason}"


def paths_of(seen: Evidence, call: Probe) -> list[Journey]:
    label = label_of(call.event_name)  # a long name is cut short
    return [j for j in seen.journeys if (j.label, j.sent.at) == (label, call.at)]


def _rules(path: Journey) -> list[trace.Sent]:
    return [hop for hop in path.hops if parse(hop.where).resource.startswith("rule/")]


def _wants_another_source(miss: trace.NotMatched) -> bool:
    return any(isinstance(c, ValueMismatch) and c.path == "source" for c in miss.because.walk())


def _why_unmatched(paths: list[Journey], busy_bus: bool) -> tuple[str, str]:
    forwarded = [path for path in paths if any(h.message.endswith("/forwarded") for h in path.hops)]
    misses = [p.ending for p in forwarded or paths if isinstance(p.ending, trace.NotMatched)]
    # A rule for another source altogether was probably never meant for this call.
    misses.sort(key=lambda miss: (list(_MISMATCHES).index(miss.cause), _wants_another_source(miss)))
    nearest = misses[0]
    told = [nearest]
    if nearest.cause in ("elsewhere", "pattern"):
        told += [miss for miss in misses[1:] if miss.cause == "pattern"][:1]
    if busy_bus and told[1:] and _wants_another_source(told[1]):
        del told[1]
    clauses = [
        miss.reason
        if miss.cause == "no rules"
        else f"the rule {name_of(miss.where)} in {parse(miss.where).region} did not fire: "
        f"{miss.reason}"
        for miss in told
    ]
    opening = (
        "the event was forwarded, but it needs a rule at the other end too. There, "
        if forwarded
        else ""
    )
    return _MISMATCHES[nearest.cause], opening + "; and ".join(clauses)
