"""The command's contract, and the drills that can give no verdict."""

import json
import pickle

import pytest

from labsupport.cli import main
from labsupport.cloud.runtime import engine
from labsupport.plots.retries.rows import rows_of
from labsupport.stack import drill

from .parts import CHARGES, KEYED, ORDER, function, on, queue, ref, resource, write
from .planted import REST, behind, consumer, on_a_bus, subscriber

QUIETLY = "try:\n    {}\nexcept Exception:\n    pass"
MAIL = "charge(order, url='https://mail.example.com/send')"
READS_THE_REPLY = """
    headers = {'Idempotency-Key': order['ref']}
    request = urllib.request.Request('https://pay.example.com/charges', b'5', headers)
    json.load(urllib.request.urlopen(request))['receipt']
"""
LOOK_THEN_ADD = """
    name = os.environ['Table']
    if 'Item' not in table().get_item(Key={'ref': order['ref']}, ConsistentRead=True):
        boto3.client('dynamodb').transact_write_items(TransactItems=[
            {'Put': {'TableName': name, 'Item': {'ref': {'S': order['ref']}}}},
            {'Update': {'TableName': name, 'Key': {'ref': {'S': 'total'}},
                        'UpdateExpression': 'ADD spent :n',
                        'ExpressionAttributeValues': {':n': {'N': '5'}}}}])
"""
TWO_ROUTES = behind("Api", KEYED) | {"Other": function("pass", on("Api", Path="/x", Method="put"))}
REFUNDS = on("EventBridgeRule", EventBusName=ref("In"), Pattern={"source": ["refunds"]})
TWO_SOURCES = on_a_bus(KEYED) | {"Other": function("pass", REFUNDS)}
TO_THE_API = {"send": {REST: ORDER}}


def drilled(folder, resources, **more):
    asked = {"send": {"In": ORDER}, "id": "$.ref", "once": CHARGES} | more
    return drill(write(folder, resources), **asked)


@pytest.fixture
def command(tmp_path, capfd):
    def run(resources, *more):
        (event := tmp_path / "event.json").write_text(json.dumps(ORDER), encoding="utf-8")
        asked = ["--send", f"In={event}", "--id", "$.ref", "--once", CHARGES, "--json", *more]
        try:
            status = main(["stack", "drill", str(write(tmp_path, resources)), *asked])
        except SystemExit as leaving:
            status = leaving.code
        return status, json.loads(capfd.readouterr().out)

    return run


def test_what_a_handler_prints_does_not_spoil_the_json(command, tmp_path):
    noisy = subscriber(f"print('a'); os.write(1, b'b'); {KEYED}")
    status, said = command(noisy, "--junit", str(junit := tmp_path / "out" / "drill.xml"))
    assert (status, said["verdict"], said["findings"]) == (0, "passed", [])
    assert "<testsuite" in junit.read_text(encoding="utf-8")


def test_a_replay_tells_the_same_story_and_passes_after_the_repair(command):
    swallowing = subscriber(QUIETLY.format(KEYED))
    status, said = command(swallowing)
    [finding] = said["findings"]
    assert (status, said["verdict"], finding["kind"]) == (1, "failed", "lost")
    status, again = command(swallowing, "--replay", finding["replay_token"])
    assert (status, again["tried"]) == (1, {"replay": 1})
    assert again["findings"][0]["story"] == finding["story"]
    assert command(subscriber(KEYED), "--replay", finding["replay_token"])[0] == 0


@pytest.mark.parametrize(
    "more", [["--seed", "x"], ["--send", "In"], ["--replay", "dAAAA"], ["--also", "storms"]]
)
def test_a_bad_command_line_is_inconclusive_in_json(command, more):
    status, said = command(subscriber(KEYED), *more)
    assert (status, said["verdict"], said["doubts"][0]["kind"]) == (2, "inconclusive", "bad input")


@pytest.mark.parametrize(
    ("resources", "more", "kind", "naming"),
    [
        ({"In": resource("RDS::DBInstance")}, {}, "not deployed", "AWS::RDS::DBInstance"),
        (consumer(KEYED), {"send": {"Inn": ORDER}}, "bad input", "no logical id"),
        (consumer(KEYED), {"id": "$.id"}, "bad input", "Give --id '$.ref'"),
        (consumer(KEYED), {"once": "Work"}, "bad input", "Give --once a table"),
        (TWO_ROUTES, TO_THE_API, "bad input", "--route 'POST /orders' or 'PUT /x'"),
        (TWO_SOURCES, {}, "bad input", "more than one source"),
        (consumer(READS_THE_REPLY), {}, "bad input", "reads 'receipt' from the reply"),
        (consumer(KEYED), {"once": CHARGES[:-1]}, "never done", f"but '{CHARGES}' did"),
        (consumer(KEYED), {"send": {"In": {"ref": "A-1"}}}, "never done", "looked for 'amount'"),
        (behind("Api", "return {'statusCode': 422}"), TO_THE_API, "never done", "answered 422"),
        (consumer(QUIETLY.format(MAIL)), {}, "unknown host", "--host mail.example.com"),
        (consumer(QUIETLY.format("import absent")), {}, "missing dependency", "imports absent"),
        (
            consumer(QUIETLY.format("boto3.client('textract').list_adapters()")),
            {},
            "not modelled",
            "textract",
        ),
    ],
)
def test_a_doubt_names_its_cause(resources, more, kind, naming, tmp_path):
    result = drilled(tmp_path, resources, **more)
    assert (result.verdict, result.status, result.doubts[0].kind) == ("inconclusive", 2, kind)
    assert naming in result.doubts[0].message


def test_a_handler_that_spins_ends_the_drill(tmp_path, monkeypatch):
    monkeypatch.setattr(engine, "SPIN_CPU_SECONDS", 0.3)
    assert drilled(tmp_path, consumer("while True: pass")).doubts[0].kind == "runaway"


@pytest.mark.parametrize(
    ("resources", "more"),
    [
        (subscriber(f"{MAIL}\n{KEYED}"), {"hosts": "mail.example.com"}),
        (subscriber(READS_THE_REPLY), {"replies": {CHARGES: {"receipt": 1}}}),
        (TWO_ROUTES, TO_THE_API | {"route": "POST /orders"}),
        (TWO_SOURCES, {"send": {"WorkIn": ORDER}}),
        (subscriber(KEYED), {"id": None, "also": ["outage", "slow", "races", "late"]}),
    ],
)
def test_the_advised_option_settles_it(resources, more, tmp_path):
    assert drilled(tmp_path, resources, **more).verdict == "passed"


def test_an_event_of_aws_own_reaches_the_default_bus(tmp_path):
    rule = on("EventBridgeRule", Pattern={"source": ["aws.ec2"]})
    result = drilled(tmp_path, {"Work": function(KEYED, rule)}, send={"WorkIn": ORDER})
    assert result.verdict == "passed"


def test_races_find_a_look_before_a_write(tmp_path):
    resources = consumer(LOOK_THEN_ADD, "Table")
    result = pickle.loads(pickle.dumps(drilled(tmp_path, resources, once="Table", also="races")))
    assert [finding.kind for finding in result.findings] == ["repeated"]
    assert "a second copy ran" in result.findings[0].story


def test_a_key_that_holds_the_date_is_tried_across_midnight_and_replayed_there(command):
    dated = subscriber("charge(order, order['ref'] + time.strftime(' %Y-%m-%d'))")
    status, said = command(dated)
    [finding] = said["findings"]
    assert (status, finding["cause"]) == (1, "unstable-key")
    assert "the date changed at midnight" in finding["story"].lower()
    _, again = command(dated, "--replay", finding["replay_token"])
    assert again["findings"][0]["story"] == finding["story"]


def test_a_stack_with_a_schedule_is_not_run_until_midnight(tmp_path):
    ticking = {"Tick": resource("Events::Rule", ScheduleExpression="rate(1 minute)")}
    result = drilled(tmp_path, subscriber(KEYED) | ticking)
    assert result.verdict == "passed"
    assert result.shown.story.end < 3_600


def test_a_story_calls_each_event_by_its_id_whatever_other_fields_it_has(tmp_path):
    sent = {"In": {"customer_id": "c-17"} | ORDER}
    result = drilled(tmp_path, consumer("charge(order)"), send=sent)
    poisoned = drilled(tmp_path, consumer(KEYED, source=queue(None)), send=sent, also=["poison"])
    for outcome in [finding.outcome for one in (result, poisoned) for finding in one.findings]:
        names = [row.name for row in rows_of(outcome.story.events, outcome.story.end, outcome)]
        assert {name.split()[0] for name in names} == {w.id for w in outcome.story.works.values()}
    assert result.findings
    assert any(finding.outcome.findings[0].work.is_poison for finding in poisoned.findings)
