"""Shift+Tab, Tab, and what the methods of `lab` take."""

import ast
import doctest
import inspect

import pytest
from IPython.core.completer import provisionalcompleter

import labsupport
from labsupport import course
from labsupport.lab import Lab
from tests.notebook.shell import shell

PUBLIC = [name for name in dir(Lab) if not name.startswith("_")]
IDS = {task.id for lesson in course.LESSONS for task in lesson.tasks}


@pytest.fixture
def lab():
    running = labsupport.start("01-sqs-lambda")
    yield running
    running.close()


@pytest.mark.parametrize("name", PUBLIC)
def test_every_public_method_has_help_with_an_example_that_fits_it(name):
    member = getattr(Lab, name)
    summary, *_ = parts = doctest.DocTestParser().parse(inspect.getdoc(member) or "")
    assert summary.strip().endswith(".")
    examples = [ast.parse(part.source) for part in parts if isinstance(part, doctest.Example)]
    nodes = [node for example in examples for node in ast.walk(example)]
    assert f"lab.{name}" in map(ast.unparse, nodes)
    for call in nodes:
        if isinstance(call, ast.Call) and ast.unparse(call.func) == f"lab.{name}":
            keywords = {keyword.arg: keyword.value for keyword in call.keywords}
            bound = inspect.signature(member).bind(Lab, *call.args, **keywords).arguments
            named = [bound[key].value for key in ("exercise_id", "question_id") if key in bound]
            assert set(named) <= IDS


def completions(opened, text):
    with provisionalcompleter():
        found = opened.Completer.completions(text, len(text))
        return [text[: one.start] + one.text for one in found]


def test_tab_offers_the_ids_that_a_call_takes_in_the_lab_that_is_running():
    with shell() as opened:
        opened.run('import labsupport; lab = labsupport.start("14")')
        assert completions(opened, 'lab.game_day("pay') == ['lab.game_day("payments']
        opened.run('lab = labsupport.start("01")')
        exercises = [f'lab.check("{exercise.id}' for exercise in course.lesson("01").exercises]
        assert completions(opened, 'lab.check("') == exercises
        assert completions(opened, "x = 1\nlab.hint('partial-b") == [
            "x = 1\nlab.hint('partial-batch"
        ]
        assert completions(opened, 'given = lab.stage("bu') == ['given = lab.stage("burst']
        assert completions(opened, 'lab.answer("em') == ['lab.answer("empty-dlq']
        assert 'lab.game_day("payments' not in completions(opened, 'lab.game_day("pay')


def test_several_letters_may_be_several_arguments(lab):
    assert lab.answer("healthy-dead-letters", "a", "d").passed
    assert lab.answer("count-the-repeats", 1, 2).status == "not_attempted"


@pytest.mark.parametrize(
    ("thing", "call"),
    [
        ("function", lambda lab, it: lab.logs(it)),
        ("ledger", lambda lab, it: lab.logs(it)),
        ("queue", lambda lab, it: lab.timeline(it)),
        ("queue", lambda lab, it: lab.timeline(only=["pay-1", it])),
        ("queue", lambda lab, it: lab.depth(it)),
        ("queue", lambda lab, it: lab.name(it)),
        ("function", lambda lab, it: lab.deploy(it, "def handler(event, context): pass")),
        ("ledger", lambda lab, it: lab.crash(before=it)),
        ("ledger", lambda lab, it: lab.crash(after=it)),
        ("ledger", lambda lab, it: lab.lose_answer(it)),
        ("ledger", lambda lab, it: lab.disrupt(it, minutes=1)),
    ],
)
def test_what_takes_a_name_takes_the_given_thing_too(lab, thing, call):
    def outcome(spelt):
        given = lab.stage("batches-of-ten")
        for number in (1, 2):
            body = f'{{"id": "pay-{number}", "amount": 5}}'
            lab.cloud.client("sqs").send_message(QueueUrl=given.queue.url, MessageBody=body)
            lab.wait(minutes=1)
            shown = call(lab, spelt(getattr(given, thing)))
        return repr(shown), lab.timeline().text

    assert outcome(lambda it: it) == outcome(lambda it: it.name)


def test_a_queue_gives_its_arn_and_what_has_no_name_is_refused(lab):
    given = lab.stage("batches-of-ten")
    assert lab.arn(given.queue) == lab.arn(given.queue.url)
    with pytest.raises(TypeError, match="name is needed here"):
        lab.logs(3)


def test_another_log_is_suggested_only_for_a_name_that_no_function_has(lab):
    for name in ("pack-order", "pack-orders"):
        lab.deploy(name, "def handler(event, context): pass")
    lab.cloud.client("lambda").invoke(FunctionName="pack-order")
    assert "Did you mean 'pack-order'?" in repr(lab.logs("pak-order"))
    assert repr(lab.logs("pack-orders")).endswith("may not write one.")
