"""The checks, as a candidate meets them."""

import json
import re
from random import Random

import boto3
import pytest

import labsupport
from labsupport import cli, places
from labsupport.course.source import worked
from labsupport.exam import ExamError
from labsupport.exam.paper import Paper
from labsupport.examiner import setting
from labsupport.grading.cards import verdict_card
from tests.exam.hall import attempt, new_exam, run_all, seated


@pytest.fixture
def exam(tmp_path):
    return new_exam(tmp_path / "exam", 1)


def verdict_on(one, *edits):
    code = worked(one.code)
    for old, new in edits:
        code, changes = re.subn(old, new, code)
        assert changes, old
    lab = labsupport.sit(Paper("Exam", "Ana", "s1", [one.task], []).packed())

    clients = {name: boto3.client(name.strip("_")) for name in ("sqs", "sns", "lambda_", "iam")}
    try:
        return attempt({"lab": lab, "json": json, **clients}, one.task.id, code)
    finally:
        lab.close()


def with_fault(setter, words):
    sets = (setter(Random(seed)) for seed in range(99))
    return next(one for one in sets if words in " ".join(one.faults))


_RECORDS = r"ledger.record\((.*)\)"
_PUSHES = """
def handler(event, context):
    import json, phones
    update = json.loads(event["Records"][0]["Sns"]["Message"])
    {}
lab.deploy(given.function, handler)
""".format
_ROUNDS = r'r = \1; ledger.record(r | {{"amount": int(float(a))}} if {} else r)'.format
_BATCHED = "UUID=given.mapping_uuid, BatchSize=10, MaximumBatchingWindowInSeconds=1"


@pytest.mark.parametrize(
    ("setter", "old", "new"),
    [
        (setting.routing, r'"(>=?)"', lambda sign: '">"' if sign[1] == ">=" else '">="'),
        (setting.routing, r'\[("\w{3}-\d+")\]', r'[{"prefix": \1}]'),
        (setting.routing, r'"ArnEquals": \{(.*)topic.arn', r'"ArnLike": {\1topic.arn + "*"'),
        (setting.routing, '"RawMessageDelivery": "true",', ""),
        (setting.routing, r'("status": \["\w+", )("\w+")', r'\1{"suffix": \2}'),
        (setting.refunds, r'Count": (\d+)', r'Count": \1 - 2'),
        (setting.refunds, _RECORDS, r'if (r := \1)["amount"] != 0: ledger.record(r)'),
        (setting.refunds, _RECORDS, 'ledger.record(json.loads(record["body"], parse_float=len))'),
        (setting.refunds, r'Count": (\d+)', r'Count": \1 + 3'),
        (setting.refunds, _RECORDS, _ROUNDS('type(a := r["amount"]) is int')),
        (setting.refunds, _RECORDS, _ROUNDS('type(a := r["amount"]) is float and a % 1 == 0')),
        (setting.refunds, ", Attributes=retention", ""),
        (setting.refunds, r"FunctionResponseTypes=.*", "BatchSize=1, \\g<0>"),
        (setting.refunds, r"failures.append\(.*", "pass"),
        (setting.stock, r'"ConditionExpression".*', ""),
        (setting.stock, r"if error.response.*", "if False:"),
        (setting.stock, r'moved\["id"\]', 'record["messageId"]'),
        (setting.stock, r'moved\["id"\]', r"\g<0>.lower()"),
        (setting.stock, r'moved\["id"\]', r"\g<0>[:50]"),
        (setting.stock, r'moved\["id"\]', r"\g<0>[-60:]"),
        (setting.stock, r'moved\["(sku|product|article)"\]', '"crate-7"'),
        (setting.fees, r"\]\}\)\)", '], "amount": [{"numeric": [">", 0]}]}))'),
        (setting.fees, r"\Z", f"\nlambda_.update_event_source_mapping({_BATCHED})"),
        (setting.updates, r"\Z", _PUSHES('if update["minutes_away"] != 0: phones.push(update)')),
        (setting.updates, r"\Z", _PUSHES("phones.push(update); phones.push(update)")),
    ],
)
def test_a_near_miss_fails(setter, old, new):
    assert verdict_on(setter(Random(1)), (old, new)).status == "failed"


@pytest.mark.parametrize("date", ['moved["sent_at"][:10]', "str(int(time.time() // 86_400))"])
def test_a_marker_for_each_date_fails_though_repeats_come_within_hours(date):
    one = next(s for seed in range(99) if (s := setting.stock(Random(seed))).task.terms.hours < 5)
    edits = ("import os", "import os, time"), (r'moved\["id"\]', rf"\g<0> + {date}")
    verdict = verdict_on(one, *edits)
    assert verdict.status == "failed"
    assert "counted twice" in repr(verdict)
    assert "midnight" in repr(verdict)


@pytest.mark.parametrize(("marker", "status"), [('{"Put": marker}, ', "passed"), ("", "failed")])
def test_a_client_request_token_is_allowed_and_is_not_enough(marker, status):
    token = 'ClientRequestToken=hashlib.md5(moved["id"].encode()).hexdigest()'
    call = r'\{"Put": marker\}, (.*\])', rf"{marker}\1, {token}"
    verdict = verdict_on(setting.stock(Random(1)), ("import os", "import hashlib, os"), call)
    assert verdict.status == status


@pytest.mark.parametrize(
    ("old", "new", "saw"),
    [
        ("86_400", "86_400 - 3_600", r"keeps a message for \d+ hours"),
        (
            r'record\["body"\]',
            r"""\g<0>.replace('"500"', "500")""",
            'was `"500"`, and became `500`',
        ),
    ],
)
def test_a_small_difference_is_shown(old, new, saw):
    verdict = verdict_on(setting.refunds(Random(1)), (old, new))
    assert re.search(saw, dict(verdict.details)["Saw"])


_KEEPS_SETTINGS = ("put_function_event", "update_function_event")


@pytest.mark.parametrize(
    ("setter", "fault", "old", "new"),
    [
        *(
            (setting.fees, fault, r'set_subscription\("FilterPolicy",.*', "")
            for fault in ("small letters", "next depot", "no fee has", "prefix")
        ),
        (setting.fees, "attributes", r'set_subscription\("FilterPolicyScope.*', ""),
        (setting.fees, "Raw", r'set_subscription\("Raw.*', ""),
        (setting.fees, "staging", "sqs.set_queue_attributes", "dict"),
        (setting.fees, "disabled", "Enabled=True", "BatchSize=1"),
        (setting.updates, "never retried", *_KEEPS_SETTINGS),
        (setting.updates, "maximum event age", *_KEEPS_SETTINGS),
        (setting.updates, "five minutes", "sqs.set_queue_attributes", "dict"),
        (setting.updates, "another depot", "DestinationConfig=.*", "MaximumRetryAttempts=2"),
    ],
)
def test_each_fault_of_an_incident_must_be_repaired_and_is_not_named(setter, fault, old, new):
    verdict = verdict_on(with_fault(setter, fault), (old, new))
    assert verdict.status == "failed"
    assert [label for label, _ in verdict.details] == ["Expected", "Next"]
    assert not verdict.trace


def test_a_blank_paper_runs_to_its_end_and_writes_nothing(exam, tmp_path):
    assert cli.main(["exam", "papers", str(exam.folder)]) == 0
    [paper] = (exam.folder / "papers").iterdir()
    lab = run_all(paper, tmp_path / "desk")
    assert lab.progress().text.count("not attempted") == 10
    assert list((tmp_path / "desk").iterdir()) == []


def test_a_pass_is_kept_and_an_answer_gets_no_verdict(exam):
    [(candidate, variant)] = exam.variants.items()
    with seated(exam, candidate) as names:
        lab, code = names["lab"], worked(variant.sets[0].code)
        assert attempt(names, "routing", code).passed
        passing = lab._keeper.read().record("routing").submission
        later = attempt(names, "routing", code.replace("MessageBody", "MessageAttributes"))
        assert [label for label, _ in later.details][-1] == "Mark"
        assert "lab.hint" not in repr(later)
        for verdict in (later, lab.verdict("routing")):
            assert "attempt" not in verdict_card(verdict)
        assert lab._keeper.read().record("routing").submission == passing
        question = next(q for q in variant.questions if isinstance(q.key, int))
        for answer in (question.key, 1):
            said = lab.answer(question.id, answer).text
            assert said == f"{question.id}: {answer} is saved, and will be marked later."
        assert "not saved" in lab.answer(question.id, "many").text
        assert "no solutions" in lab.solution(question.id).text
    with seated(exam, candidate) as names:
        assert "answered 1" in names["lab"].progress().text


def test_a_paper_of_the_first_version_still_opens():
    stored = (places.COURSE / "tests/stored/exam-paper-1.txt").read_text(encoding="utf-8")
    assert Paper.unpacked(stored).number == 0xE6FDA2885CA3


def test_a_damaged_first_cell_is_explained():
    with pytest.raises(ExamError, match="has been changed"):
        labsupport.sit("eJyrVipLLSrOzM9TsjKsBQAg")
