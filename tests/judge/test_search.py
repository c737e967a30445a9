"""The search, on a design and a workload that no lab has."""

import ast
import json
import random
import re
import textwrap
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import labsupport
from labsupport import blueprint, judge, plots
from labsupport.judge import telling
from labsupport.judge.causes import words
from labsupport.judge.causes.family import FAMILIES
from labsupport.judge.findings import Outcome
from labsupport.judge.guarantees import findings_in
from labsupport.judge.playing import Player
from labsupport.judge.trials import Fault, Piece, Repeat, Spot, Trial
from labsupport.places import PACKAGE
from labsupport.stack.drilling import causes as drills_causes
from labsupport.staging import OUTSIDE_TAG, Builder
from labsupport.staging.packing import Source

CODES = {code for family in FAMILIES.values() for code in family}
PRINTED = judge.Effect("printer", "print_label", "printing {}", "printed")
GUARANTEES = (judge.exactly_once(PRINTED), judge.set_aside(within=600), judge.cleared())
CONDITIONS = (judge.batches(of=6), judge.poison(among=6), judge.failures(PRINTED))
PRINTER = "def handler(parcel, context): assert parcel['weight'] > 0"
CONSUMER = """
import json, boto3
def print_label(record):
    answer = boto3.client("lambda").invoke(FunctionName="printer", Payload=record["body"])
    assert "FunctionError" not in answer
def handler(event, context):
    failed = []
    for record in event["Records"]:
        try:
            print_label(record)
        except AssertionError:
{}
    return {{"batchItemFailures": failed}}
"""
LISTS = 'failed.append({"itemIdentifier": record["messageId"]})'
ON_FAILURE = {"lists": LISTS, "swallows": "pass", "raises": "raise", "stops": f"{LISTS}; break"}


class Parcels(judge.Workload):
    noun, queue, patience = "parcel", "parcels", 600

    def prepare(self, builder):
        builder.function("printer", Source.of(PRINTER), tags={OUTSIDE_TAG: "true"})

    def send(self, builder, work):
        body = json.dumps({"id": work.id, "weight": 0 if work.is_poison else 2})
        builder.sqs.send_message(QueueUrl=builder.find_queue("parcels").url, MessageBody=body)


def build(cloud, on_failure, reports=True, receives=3):
    builder = Builder(cloud, {})
    dlq = builder.queue("parcels-dlq") if receives else None
    code = CONSUMER.format(textwrap.indent(ON_FAILURE[on_failure], " " * 12))
    types = ["ReportBatchItemFailures"] if reports else []
    queue, function = (
        builder.queue("parcels", dlq, receives),
        builder.function("ship", Source.of(code)),
    )
    builder.mapping(queue, function, FunctionResponseTypes=types)
    return builder, blueprint.read_local(cloud)


def search(*design, conditions=CONDITIONS, seed=0, **options):
    with labsupport.simulate() as cloud:
        builder, built = build(cloud, *design, **options)
        return judge.search(builder, built, Parcels(), GUARANTEES, conditions, random.Random(seed))


def test_a_pass_says_what_was_tried():
    report = search("lists")
    assert report.cause is None
    expected = {"plain run": 2, "full load": 1, "poison pill": 7, "failure": 1, "pair": 18}
    assert report.tried == Counter(expected)


def test_nothing_unstated_is_tried():
    assert search("lists", conditions=[judge.repeats(within=60)]).cause.code == "no-deduplication"
    assert search("swallows", conditions=[judge.batches(of=6)]).cause is None


def test_a_failure_is_shrunk_to_the_smallest_story_that_hurts():
    report = search("stops")
    assert [piece.is_poison for piece in report.shown.story.trial.pieces] == [True, False]
    assert (report.shown.harm.fate, report.cause.code) == ("lost", "unlisted")


def test_a_setting_is_blamed_only_if_repairing_it_helps():
    assert search("lists", reports=False).cause.code == "setting-off"
    only_this = [judge.failures(PRINTED)]
    cause = search("lists", conditions=only_this, receives=1).cause
    assert (cause.code, list(cause.mended_by)) == ("too-few-receives", ["maxReceiveCount"])
    assert search("swallows", conditions=only_this, receives=1).cause.code == "swallowed"


def test_one_seed_gives_one_report():
    first, second = (search("lists", seed=5) for _ in range(2))
    assert (first.tried, first.shown.story.events) == (second.tried, second.shown.story.events)


def test_every_cause_has_words_and_all_words_a_cause():
    named = set()
    for file in [*(PACKAGE / "judge").rglob("*.py"), Path(drills_causes.__file__)]:
        tree = ast.parse(file.read_text(encoding="utf-8"))
        worded = [
            key
            for node in ast.walk(tree)
            if isinstance(node, ast.Dict)
            for key, value in zip(node.keys, node.values, strict=True)
            if isinstance(value, ast.Lambda | ast.Name)
        ]
        texts = (n for n in ast.walk(tree) if isinstance(n, ast.Constant) and n not in worded)
        named |= {text.value for text in texts}
        raised = re.findall(
            r'cause\(\s*(?:case,\s*)?"([a-z-]+)"', ast.unparse(tree).replace("'", '"')
        )
        assert set(raised) <= CODES, file
    assert named >= CODES


class Shelves(judge.Updates):
    """Each update sends a numbered count straight to the queue."""

    noun, queue, patience = "shelf", "counts", 300
    history, foreign = ("delivery", "sale", "recount"), "ping"

    def update(self, builder, work, number):
        self._send(builder, id=work.id, version=number, last=self.history[number])

    def send_foreign(self, builder):
        self._send(builder, id="ping")

    def state(self, builder, work):
        table = builder.cloud.client("dynamodb")
        item = table.get_item(TableName="shelves", Key={"id": {"S": work.id}}).get("Item")
        return item["last"]["S"] if item else "unknown"

    def model(self, updates):
        return updates[-1]

    def _send(self, builder, **body):
        url = builder.find_queue("counts").url
        builder.sqs.send_message(QueueUrl=url, MessageBody=json.dumps(body))


STOCKTAKER = """
import json, boto3
table = boto3.resource("dynamodb").Table("shelves")
Stale = table.meta.client.exceptions.ConditionalCheckFailedException
def if_newer(item):
    values = {{":new": item["version"]}}
    test = "attribute_not_exists(id) OR version < :new"
    table.put_item(Item=item, ConditionExpression=test, ExpressionAttributeValues=values)
def blindly(item):
    table.put_item(Item=item)
def after_a_look(item):
    stored = table.get_item(Key={{"id": item["id"]}}).get("Item", {{}})
    if stored.get("version", -1) < item["version"]:
        blindly(item)
def handler(event, context):
    for item in (json.loads(record["body"]) for record in event["Records"]):
        if item["id"] == "ping":
            {on_ping}
        try:
            {write}(item)
        except {caught}:
            pass
"""
DISORDER = {
    "foreign": judge.foreign_records(),
    "order": judge.any_order(),
    "echoes": judge.echoes(),
    "refusals": judge.refusals(),
    "overlaps": judge.overlaps(),
}


def search_shelves(conditions, **slips):
    code = STOCKTAKER.format(
        **{"on_ping": "continue", "write": "if_newer", "caught": "Stale"} | slips
    )
    with labsupport.simulate() as cloud:
        builder = Builder(cloud, {})
        table, function = builder.table("shelves", "id"), builder.function("count", Source.of(code))
        builder.allow(function.role_name, ["dynamodb:*Item"], table.arn)
        builder.mapping(builder.queue("counts"), function)
        guarantees = judge.ends_as_modelled("the last count"), judge.cleared()
        declared = Shelves(), guarantees, [DISORDER[name] for name in conditions]
        return judge.search(builder, blueprint.read_local(cloud), *declared, random.Random(0))


def test_a_conditional_write_survives_every_disorder():
    report = search_shelves(DISORDER)
    assert report.cause is None
    assert {"foreign record", "ordering", "repeat", "failure", "race", "pair"} < set(report.tried)


@pytest.mark.parametrize(
    ("condition", "slip", "code", "batches"),
    [
        ("foreign", {"on_ping": "return"}, "batch-cut-short", [["ping", "delivery"]]),
        ("foreign", {"on_ping": "raise ValueError"}, "foreign-fails", [["ping"]]),
        ("order", {"write": "blindly"}, "last-to-arrive", [["sale"], ["delivery"]]),
        ("echoes", {"caught": "()"}, "old-news-fails", [["delivery"], ["delivery"]]),
        ("refusals", {"caught": "Exception"}, "swallowed", [["delivery"]]),
        ("overlaps", {"write": "after_a_look"}, "look-then-write", [["delivery"], ["sale"]]),
    ],
)
def test_each_disorder_finds_its_slip_in_the_smallest_story(condition, slip, code, batches):
    report = search_shelves([condition], **slip)
    story = report.shown.story
    given_to_runs = [[d.name for d in story.given_to(attempt)] for attempt in story.attempts]
    assert (report.cause.code, given_to_runs[: len(batches)]) == (code, batches)
    assert len(story.deliveries) == sum(map(len, batches))
    assert words.said(report.cause)


def test_a_race_that_is_not_stated_is_not_tried():
    assert search_shelves(["order", "echoes"], write="after_a_look").cause is None


FAULTS = st.builds(
    Fault,
    st.sampled_from(["crash before", "crash after", "function error", "lost answer"]),
    st.just(Spot("Invoke", "printer", 0)),
    st.booleans(),
)
REPEATS = st.builds(Repeat, st.sampled_from(["redelivery", "resend"]), st.sampled_from([None, 5]))


@pytest.mark.parametrize("design", [("lists",), ("swallows",), ("raises", True, 0), ("stops",)])
def test_title_why_and_verdict_agree_on_the_fate_of_every_piece(cloud, design):
    builder, built = build(cloud, *design)
    Parcels().prepare(builder)
    player = Player(builder, built, Parcels(), [PRINTED])
    clean = player.play(Trial((Piece(0),)))

    @settings(derandomize=True, max_examples=12, deadline=None, database=None)
    @given(st.lists(st.booleans(), min_size=1, max_size=3), st.lists(FAULTS | REPEATS, max_size=2))
    def holds(poisons, moves):
        story = player.play(Trial(tuple(map(Piece, range(3), poisons)), tuple(moves)))
        outcome = Outcome(story, findings_in(story, GUARANTEES), clean, (PRINTED,))
        printed = Counter(found.work for found in PRINTED.occurrences(story))
        title = repr(plots.timeline(story.events, now=story.end, outcome=outcome)).splitlines()[0]
        assert len(outcome.findings) == len(poisons)
        for finding in outcome.findings:
            work = finding.work.id
            assert (finding.fate == "repeated") == (printed[work] > 1)
            assert finding.fate != "done" or printed[work] == 1
            clause = next(part for part in title.split("; ") if re.search(rf"{work}\b", part))
            assert clause.endswith((telling.fate(finding), telling.fate(finding, several=True)))
            why = repr(plots.why(story.events, work, outcome))
            assert why.startswith(f"{telling.name(finding)} {telling.fate(finding)}.")
        if outcome.harm:
            first = title.removeprefix("From parcels: ").split("; ")[0]
            assert telling.headline(outcome).endswith(f"{first}.")

    holds()
