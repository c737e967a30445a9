"""Causes on the way through EventBridge: a trail, a bucket's switch, a bus, a rule, its target."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ...blueprint.hop import Hop
from ...blueprint.kinds.rule import Rule
from ...cloud import trace
from ...cloud.iam.causes import Denial, RoleNotAssumed
from ...cloud.runtime.arns import name_of, parse
from ...cloud.runtime.causes import NetRefused, NoNet, why_given_up
from ...cloud.runtime.journeys import Journey
from ...cloud.services.eventbridge.causes import PatternMismatch, ValueMismatch
from ...cloud.services.sqs.causes import NoDeduplicationId
from ..alerts import Told
from ..api_calls import CLOUDTRAIL
from ..effects import Reaching
from ..findings import Cause
from ..mishaps import Mishap
from . import rule_words
from .case import Case
from .family import Family

cause = Family("rules", rule_words.WORDS)

# The nearer a rule came to firing, the more it tells.
_MISMATCHES: dict[trace.Mismatch, str] = {
    "read-only": "read-only",
    "disabled": "disabled",
    "elsewhere": "rule-elsewhere",
    "pattern": "pattern",
    "no rules": "no-rule",
    "not chosen": "other-rule",
}
_HEADINGS = {"detail-type": 1, "source": 2}


def suspects(case: Case) -> Iterator[Cause]:
    routes, fate = case.story.routes(case.work), case.harm.fate
    rules = _rules_towards_the_effect(case)
    meant = [r for r in routes if any(hop.where in rules for hop in r.hops)]
    if fate in ("let in", "repeated"):
        yield from _why_too_often(case, meant)
    elif any(isinstance(move, Mishap) for move in case.story.trial.moves):
        yield from _why_not_kept(case, meant)
    elif case.harm.breach is None:
        if case.story.entrance == CLOUDTRAIL:
            yield from _why_never_on_a_bus(case, routes)
        yield from _why_no_rule_heard(case, list(rules.values()))
        yield from _why_stopped(case, meant)
        yield from _why_bare(case, routes)


def _rules_towards_the_effect(case: Case) -> dict[str, Rule]:
    """Those that name its place; failing that, those whose targets might pass it on."""
    effect, rules = case.harm.effect, {rule.arn: rule for rule in case.built.rules}
    polled = {mapping.queue for mapping in case.built.mappings}

    def may_pass_on(arn: str) -> bool:
        return parse(arn).service in ("lambda", "sns", "events") or arn in polled

    if effect is None:  # only code can leave a state
        return {
            a: r for a, r in rules.items() if any(may_pass_on(t.arn) for t in r.targets)
        } or rules
    if not isinstance(effect, Reaching) or isinstance(effect, Told):
        return rules
    bucket = case.built.bucket(case.story.entrance)
    has_own = bucket and any(effect.is_place(rule.destination) for rule in bucket.rules)
    for leads_there in (effect.is_place,) if has_own else (effect.is_place, may_pass_on):
        if found := {a: r for a, r in rules.items() if any(leads_there(t.arn) for t in r.targets)}:
            return found
    return {}


def _copies(route: Journey) -> list[trace.Sent]:
    """One for each rule that was shown the event along it."""
    return [hop for hop in route.hops if parse(hop.where).resource.startswith("rule/")]


def _why_too_often(case: Case, meant: Sequence[Journey]) -> Iterator[Cause]:
    fired = [route for route in meant if not isinstance(route.ending, trace.Dropped)]
    if not fired or any(route.attempts for route in fired):
        return  # a handler chose, or no rule had a part in it
    fired.sort(key=lambda route: route.fate == "done")
    rule = next(rule for rule in case.built.rules if rule.arn == _copies(fired[-1])[-1].where)
    if case.harm.fate == "let in":
        is_call = case.story.entrance == CLOUDTRAIL
        facts = {"rule": rule.name, "region": rule.region, "is_call": is_call}
        yield cause(case, "too-broad", **facts, hop=Hop(rule.arn))
    elif fired[1:]:
        names = [name_of(_copies(route)[-1].where) for route in fired]
        yield cause(case, "repeated", rules=names, hop=Hop(rule.arn))


def _why_never_on_a_bus(case: Case, routes: Sequence[Journey]) -> Iterator[Cause]:
    trails = case.built.trails
    hop = Hop(trails[0].arn) if trails else Hop(lacks="a trail")
    if not case.built.rules:
        yield cause(case, "no-rule", hop=Hop(lacks="a rule"))
    if any(route.attempts for route in routes):
        return  # a service's own event may do as well
    for route in routes:
        if isinstance(route.ending, trace.NotLogged):
            yield cause(case, rule_words.GAPS[route.ending.cause], end=route.ending, hop=hop)
    if not routes:
        yield cause(case, "not-about-calls", hop=hop)


def _why_no_rule_heard(case: Case, rules: list[Rule]) -> Iterator[Cause]:
    bucket, effect = case.built.bucket(case.story.entrance), case.harm.effect
    if bucket is None or not isinstance(effect, Reaching):
        return
    could_be_own = effect.service != "states" and not effect.system.endswith(".fifo")
    if case.attempts or (bucket.rules and could_be_own and not rules):
        return  # the bucket's own rules may be its way
    if rules and not bucket.sends_to_eventbridge:
        hop = Hop(bucket.arn, lacks="the EventBridge switch")
        yield cause(case, "switch-off", bucket=bucket.name, hop=hop)
    if not bucket.sends_to_eventbridge:
        return
    hop = Hop(bucket.arn, lacks=f"a way to {effect.system}")
    if not case.built.rules:
        yield cause(case, "no-rule", hop=hop)
    elif not rules:
        yield cause(case, "not-a-target", place=effect.system, hop=hop)
    elif all((name_of(r.bus), r.region) != ("default", bucket.region) for r in rules) and not any(
        map(_was_forwarded, case.story.routes(case.work))
    ):
        facts = {"region": bucket.region, "rule": rules[0].name}
        yield cause(case, "wrong-bus", **facts, hop=Hop(rules[0].arn))


def _why_stopped(case: Case, meant: Sequence[Journey]) -> Iterator[Cause]:
    """The route that got furthest tells most."""
    if any(route.attempts for route in meant):
        return
    missed = [route for route in meant if isinstance(route.ending, trace.NotMatched)]
    matched = [route for route in meant if route not in missed]
    for route in matched:
        copy, end = _copies(route)[-1], route.ending
        if isinstance(end, trace.Deduplicated):
            yield cause(case, "same-body", place=name_of(end.where), hop=Hop(end.where))
        elif isinstance(end, trace.Dropped | trace.DeadLettered) and end.message == copy.message:
            yield _undelivered(case, copy, end)
    for route in matched:
        copy = _copies(route)[-1]
        facts = {"rule": name_of(copy.where), "target": name_of(copy.to or "")}
        because = route.ending.because if route.ending else None
        hop = Hop(copy.where, copy.to)
        if isinstance(case.harm.effect, Reaching) and case.harm.effect.is_place(copy.to or ""):
            yield cause(case, "no-key", **facts, hop=hop)
        yield cause(case, "dead-end", **facts, because=because, hop=hop)
    if case.story.entrance == CLOUDTRAIL:  # a bus with no rule is on none of the rules' routes
        missed = [r for r in case.story.routes(case.work) if isinstance(r.ending, trace.NotMatched)]
    if missed:
        yield _unmatched(case, missed)


def _why_bare(case: Case, routes: Sequence[Journey]) -> Iterator[Cause]:
    """A rule with no target matched it, and the functions that ran never called its place."""
    effect = case.harm.effect
    if not isinstance(effect, Reaching) or any(run.outcome != "success" for run in case.attempts):
        return
    if any(step.target == effect.system for step in case.steps):
        return
    bare = {rule.arn for rule in case.built.rules if not rule.targets}
    for route in routes:
        end = route.ending
        if type(end) is trace.Dropped and end.where in bare:
            yield _undelivered(case, _copies(route)[-1], end)


def _undelivered(case: Case, copy: trace.Sent, end: trace.Dropped | trace.DeadLettered) -> Cause:
    if copy.to == copy.where:
        hop = Hop(copy.where, lacks="a target")
        return cause(case, "no-target", because=end.because, hop=hop)
    why = why_given_up(end.because)
    codes = ((NoDeduplicationId, "no-deduplication"), (RoleNotAssumed, "untrusted"))
    code = next((code for kind, code in codes if why.find(kind)), None)
    return cause(
        case,
        code or ("target-denied" if why.find(Denial) else "not-delivered"),
        rule=copy.where,
        target=copy.to,
        because=why,
        hop=Hop(copy.where, copy.to),
    )


def _was_forwarded(route: Journey) -> bool:
    return any(hop.message.endswith("/forwarded") for hop in route.hops)


def _distance(miss: trace.NotMatched) -> int:
    """A rule for another source altogether was probably never meant for this event."""
    paths = {found.path for found in miss.because.walk() if isinstance(found, ValueMismatch)}
    return min((_HEADINGS.get(path, 0) for path in paths), default=0)


def _unmatched(case: Case, missed: Sequence[Journey]) -> Cause:
    forwarded = [route for route in missed if _was_forwarded(route)]
    ends = [(r.ending, r) for r in forwarded or missed if isinstance(r.ending, trace.NotMatched)]
    ends.sort(key=lambda end: (list(_MISMATCHES).index(end[0].cause), _distance(end[0])))
    (nearest, route), *others = ends
    code, hop = _MISMATCHES[nearest.cause], Hop(nearest.where)
    if case.story.entrance == CLOUDTRAIL:
        buses = [h for h in route.hops if parse(h.where).resource.startswith("event-bus/")]
        hop = _rule_or_gap(case, buses[-1], [miss for miss, _ in ends])
    mismatch = nearest.because.find(PatternMismatch)
    if mismatch and any("ObjectCreated" in miss.wanted for miss in mismatch.misses):
        code = "native-name"
    rivals = [miss for miss, _ in others if miss.cause == "pattern" and miss.where != nearest.where]
    rivals = [miss for miss in rivals if _distance(miss) < _HEADINGS["source"]]
    rivals = rivals[:1] if nearest.cause in ("elsewhere", "pattern") else []
    return cause(case, code, misses=[nearest, *rivals], forwarded=bool(forwarded), hop=hop)


def _rule_or_gap(case: Case, on_bus: trace.Sent, misses: Sequence[trace.NotMatched]) -> Hop:
    """A rule on the bus that is about the call's service, or else the place for one."""
    bus, source = on_bus.where, json.loads(on_bus.body)["source"]
    rules = {rule.arn: rule for rule in case.built.rules if rule.bus == bus}
    here = [miss for miss in misses if miss.where in rules and miss.cause != "elsewhere"]
    for miss in here:
        if miss.cause != "pattern" or source in rules[miss.where].pattern.get("source", ()):
            return Hop(miss.where)
    return Hop(bus, lacks="a matching rule" if here else "a rule", note=f"for {case.work}")


def _why_not_kept(case: Case, meant: Sequence[Journey]) -> Iterator[Cause]:
    """Of an event that a rule could not deliver, for a mishap."""
    for route in meant:
        copy, end = _copies(route)[-1], route.ending
        facts = {"rule": name_of(copy.where), "target": name_of(copy.to or "")}
        net = Hop(copy.where, note=f"for {facts['target']}", on_failure=True)
        if type(end) is trace.Dropped and (refusal := end.because.find(NetRefused)):
            hop = replace(net, lacks="a way into its DLQ")
            yield cause(case, "target-dlq-failed", **facts, because=refusal.cause, hop=hop)
        elif end and end.message == copy.message and isinstance(end.because, NoNet):
            yield _no_net(case, copy, **facts, hop=replace(net, lacks="a target DLQ"))
        elif failures := route.of(trace.DeliveryFailed):
            hop = replace(net, lacks="a shorter RetryPolicy")
            seconds = failures[-1].at - failures[0].at
            yield cause(case, "still-retrying", **facts, seconds=seconds, hop=hop)


def _no_net(case: Case, copy: trace.Sent, **facts: Any) -> Cause:
    rule = next(rule for rule in case.built.rules if rule.arn == copy.where)
    beside = {name_of(target.arn) for target in rule.targets if target.arn != copy.to}
    if spare := sorted(beside.intersection(case.story.queues_holding(case.work))):
        return cause(case, "second-target", spare=spare[0], **facts)
    queue = case.built.queue(copy.to or "")
    code = "net-on-queue" if queue and queue.dead_letter_queue else "no-target-dlq"
    return cause(case, code, **facts)
