"""The whole wallet: its game day, and what each of its safety nets is worth."""

import io
import json
from collections.abc import Callable
from contextlib import closing, contextmanager, redirect_stdout
from dataclasses import dataclass, replace

import pytest

from labsupport import blueprint, course, plots, start
from labsupport.course.source import LabSource
from labsupport.dev.cells import run_cell
from labsupport.grading import progress
from labsupport.grading.judging import judge
from labsupport.grading.scorecard import Scorecard
from labsupport.grading.submission import Architecture
from labsupport.plots.diagrams.building import graph_of, outside_names
from labsupport.plots.drawing import style
from tests.course.attempts import solution
from tests.course.lab14_wallet import other_wallet
from tests.kernel.notebooks import marks_of
from tests.plots.geometry import faults, written

LESSON = course.lesson("14")
REQUIREMENTS = {requirement.id: requirement for requirement in LESSON.exercises}
MODEL = {r.part.name: solution(r.id) for r in LESSON.exercises}


@contextmanager
def wallet(*cells):
    names = {"__name__": "__main__"}
    try:
        with redirect_stdout(io.StringIO()):
            for cell in (LabSource(LESSON).setup(), 'given = lab.stage("wallet")', *cells):
                run_cell(cell, names)
        yield names["lab"]
    finally:
        names["lab"].close()


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EVENTLAB_WORKSPACE", str(tmp_path_factory.mktemp("workspace")))
        with wallet(*MODEL.values()) as lab:
            return blueprint.read_local(lab.cloud)


def verdict_on(built, requirement_id):
    return judge(REQUIREMENTS[requirement_id], Architecture(built))


def without(settings, name):
    return {key: value for key, value in settings.items() if key != name}


def changing(kind, is_it, change):
    """Of a blueprint's resources of this kind, exactly one is changed, or removed for None."""

    def remove(built):
        [old] = filter(is_it, getattr(built, kind))
        kept = (change(old) if found is old else found for found in getattr(built, kind))
        return replace(built, **{kind: list(filter(None, kept))})

    return remove


def named(name, region="ap-southeast-1"):
    return lambda resource: (resource.name, resource.region) == (name, region)


def unset(kind, is_it, attribute):
    return changing(kind, is_it, lambda r: replace(r, attributes=without(r.attributes, attribute)))


def no_target_dlq(rule):
    targets = [replace(t, settings=without(t.settings, "DeadLetterConfig")) for t in rule.targets]
    return replace(rule, targets=targets)


def no_error_mapping(api):
    [stage], [method] = api.stages, api.methods
    responses = [r for r in method.integration.responses if r["statusCode"] == "200"]
    methods = [replace(method, integration=replace(method.integration, responses=responses))]
    return replace(api, methods=methods, stages=[replace(stage, methods=methods)])


@dataclass
class Net:
    name: str
    protects: set[str]
    diagnosis: str
    says: str
    remove: Callable


def nets():
    def net(name, protects, diagnosis, says, remove):
        return Net(name, {f"wallet-{word}" for word in protects.split()}, diagnosis, says, remove)

    def retention(queue, protects):
        four_days = {"MessageRetentionPeriod": "345600"}
        shorten = changing(
            "queues", named(queue), lambda q: replace(q, attributes=q.attributes | four_days)
        )
        return net(f"retention of {queue}", protects, "short-retention", queue, shorten)

    remove = changing("apis", named("telemetry"), no_error_mapping)
    yield net("error mapping", "answers", "throttled-as-200", "error mapping", remove)
    for queue in ("ledger.fifo", "sms", "fraud"):
        word, dot, fifo = queue.partition(".")
        remove = unset("queues", named(queue), "RedrivePolicy")
        yield net(f"DLQ of {queue}", word, "no-dlq", f"{queue} has no redrive policy", remove)
        remove = unset("subscriptions", lambda s, q=queue: s.endpoint.endswith(q), "RedrivePolicy")
        says = f"payments.fifo to {queue} has no DLQ"
        yield net(f"subscription DLQ of {queue}", word, "no-subscription-dlq", says, remove)
        yield retention(f"{word}-dlq{dot}{fifo}", word)
    for queue, words in (("ledger.fifo", "ledger order"), ("sms", "sms"), ("fraud", "fraud")):
        remove = changing(
            "mappings",
            lambda mapping, queue=queue: mapping.queue.endswith(queue),
            lambda mapping: replace(
                mapping, settings=without(mapping.settings, "FunctionResponseTypes")
            ),
        )
        yield net(f"partial responses of {queue}", words, "setting-off", "ReportBatchItem", remove)
    yield retention("refused-dlq.fifo", "ledger sms fraud")
    for rule, word in (("large-uploads", "review"), ("all-uploads", "audit")):
        remove = changing("rules", named(rule), no_target_dlq)
        yield net(f"target DLQ of {rule}", word, "no-target-dlq", f"leads from {rule}", remove)
    yield retention("uploads-dlq", "review audit")
    for rule, word, abroad in (
        ("table-deleted", "tables", ["eu-west-1"]),
        ("group-changed", "groups", ["eu-west-1"]),
        ("root-signed-in", "root", ["us-east-1", "us-east-2", "us-west-2"]),
    ):
        for region in abroad:
            remove = changing("rules", named(rule, region), lambda rule: None)
            yield net(
                f"{rule} in {region}", word, "rule-elsewhere", f"event is in {region}", remove
            )
        remove = changing("rules", named(rule), lambda rule: None)
        diagnosis = "pattern" if word == "root" else "rule-elsewhere"
        says = "a rule at the other end" if word == "root" else "event is in ap-southeast-1"
        yield net(f"{rule} at home", word, diagnosis, says, remove)
    for function in ("welcome-customer", "send-statement"):
        remove = changing("functions", named(function), lambda f: replace(f, async_settings={}))
        says = f"{function} has no on-failure destination"
        yield net(f"destination of {function}", "async", "no-destination", says, remove)
    yield retention("functions-dlq", "async")
    dlqs = (
        "ledger-dlq.fifo sms-dlq fraud-dlq refused-dlq.fifo uploads-dlq functions-dlq refunds-dlq"
    )
    others = "ledger.fifo sms fraud identity-audit.fifo refunds"
    for word, trouble, queues in (("dlq-alarms", "filling", dlqs), ("age-alarms", "stuck", others)):
        for queue in queues.split():
            alarm = f"{queue.removesuffix('.fifo')}-{trouble}"
            remove = changing("alarms", named(alarm), lambda alarm: None)
            yield net(f"alarm on {queue}", word, "no-alarm", f"QueueName={queue}.", remove)


NETS = list(nets())


def net_named(name):
    return next(net for net in NETS if net.name == name)


@pytest.mark.parametrize("net", NETS, ids=lambda net: net.name)
@pytest.mark.thorough
def test_removing_a_net_costs_what_it_protects_and_the_verdict_names_it(model, net):
    for requirement_id in sorted(net.protects):
        verdict = verdict_on(net.remove(model), requirement_id)
        print(verdict)
        assert (verdict.status, verdict.diagnosis) == ("failed", net.diagnosis), verdict
        assert net.says in " ".join(repr(verdict).split())
        assert verdict.hop.source


def test_the_list_of_nets_has_every_alarm_and_every_rule_that_alerts(model):
    bare = model
    for net in NETS:
        bare = net.remove(bare)
    assert bare.alarms == []
    assert [rule.name for rule in bare.rules] == ["all-uploads", "large-uploads"]
    assert [queue.name for queue in bare.queues if queue.dead_letter_queue] == ["refunds"]


@pytest.mark.parametrize("half", [0, 1])
@pytest.mark.parametrize("requirement_id", REQUIREMENTS)
@pytest.mark.thorough
def test_removing_other_nets_costs_a_requirement_nothing(model, requirement_id, half):
    """Many at once, since each pair alone would take over 600 drills."""
    built = model
    for net in NETS[half::2]:
        if requirement_id not in net.protects:
            built = net.remove(built)
    verdict = verdict_on(built, requirement_id)
    assert verdict.passed, verdict


def test_a_wallet_that_is_built_another_way_meets_every_requirement():
    with wallet(*other_wallet.PARTS) as lab:
        day = lab.game_day()
    assert day.score == len(REQUIREMENTS), [v for v in day.verdicts if not v.passed]


def test_one_part_earns_its_own_marks_and_the_rest_cost_no_attempt(workspace):
    with wallet(MODEL["identity"]) as lab:
        day = lab.game_day()
    saved = workspace / "progress.json"
    assert progress.load(saved).exercises.keys() == {"wallet-review", "wallet-audit"}
    assert marks_of(saved, seed=5).score == day.score == 2
    assert day["wallet-sms"].status == "not_attempted"
    assert "○ payments: not attempted." in repr(day)


@pytest.mark.parametrize(
    ("net", "marked"),
    [
        ("error mapping", "  → pings (POST /pings) ✗"),
        ("DLQ of sms", "missing a DLQ ✗"),
        (
            "retention of uploads-dlq",
            "queue uploads-dlq (hides for 30 seconds, keeps for 4 days) ✗",
        ),
        ("root-signed-in in us-east-2", "bus default (in us-east-2)\n  → a rule"),
        ("alarm on refunds", "missing an alarm ✗"),
    ],
)
def test_the_failing_hop_is_marked_on_a_picture_that_fits_the_page(model, net, marked):
    net = net_named(net)
    built, requirement = net.remove(model), REQUIREMENTS[min(net.protects)]
    day = Scorecard(built, [(requirement, verdict_on(built, requirement.id))])
    picture = day.diagram(requirement.part.name)
    assert marked in picture.text
    assert picture.text.count("✗") == 1
    assert picture.figure.get_figwidth() <= style.WIDTH


def marks(built, requirement_id):
    requirement = REQUIREMENTS[requirement_id]
    day = Scorecard(built, [(requirement, verdict_on(built, requirement_id))])
    picture = day.diagram(requirement.part.name)
    return [line.strip() for line in picture.text.splitlines() if "✗" in line]


def test_too_few_receives_are_marked_on_the_redrive_policy(model):
    def one_receive(queue):
        policy = json.dumps({"deadLetterTargetArn": queue.dead_letter_queue, "maxReceiveCount": 1})
        return replace(queue, attributes=queue.attributes | {"RedrivePolicy": policy})

    [mark] = marks(changing("queues", named("sms"), one_receive)(model), "wallet-sms")
    assert "sms-dlq" in mark
    assert "maxReceiveCount 1" in mark


def test_a_rule_with_a_wrong_pattern_is_marked_and_not_called_missing(model):
    def misspelt(rule):
        pattern = rule.settings["EventPattern"].replace("Root", "root")
        return replace(rule, settings=rule.settings | {"EventPattern": pattern})

    built = changing("rules", named("root-signed-in", "us-east-2"), misspelt)(model)
    [mark] = marks(built, "wallet-root")
    assert mark.startswith("rule root-signed-in")
    assert "us-east-2" in mark


def test_the_whole_wallet_fits_a_screen_and_loses_no_name(model):
    picture = plots.diagram(model, hide=outside_names(model))
    assert picture.figure.get_figheight() < 10
    assert faults(picture) == []
    nodes = graph_of(model, outside_names(model)).nodes.values()
    assert {node.name for node in nodes if node.kind != "alarm"} <= set(written(picture))
    assert "▲ An alarm watches this box, and notifies on-call." in written(picture)
    assert "hides for 1 minute" in written(plots.diagram(model, around="sms"))


def test_an_alarm_that_tells_nobody_keeps_its_box_in_the_overview(model):
    first, *others = model.alarms
    mute = replace(first, settings=first.settings | {"AlarmActions": []})
    picture = plots.diagram(replace(model, alarms=(mute, *others)))
    assert [text for text in written(picture) if text == "ALARM"] == ["ALARM"]


def test_a_replay_of_one_partner_shows_its_boxes_and_no_other_part(model):
    story, _, text = verdict_on(model, "wallet-sms").replay().text.partition("at the end")
    assert "dead-lettered to sms-dlq after 8 minutes" in story
    assert "went off" not in story  # for the poison of the story before
    assert "function sms-worker" in text
    assert "bus " not in text


def test_a_game_day_that_cannot_be_held_says_what_to_do():
    with wallet() as lab:
        with pytest.raises(ValueError, match="Did you mean 'payments'"):
            lab.game_day("payment")
        with pytest.raises(ValueError, match=r'Use lab.check\("wallet-sms"\)'):
            lab.game_day("wallet-sms")
        day = lab.game_day("alerts")
        with pytest.raises(ValueError, match="did not judge 'wallet-sms'"):
            day["wallet-sms"]
        with pytest.raises(ValueError, match="did not judge a part 'identity'"):
            day.diagram("identity")
    with closing(start("14")) as lab:
        assert 'lab.stage("wallet")' in repr(lab.game_day())
    with closing(start("01")) as lab, pytest.raises(ValueError, match="no game day"):
        lab.game_day()
