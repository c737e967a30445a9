import json

import pytest

import labsupport
from labsupport import cli, course
from labsupport.grading import Choice, progress


@pytest.fixture
def lab():
    running = labsupport.start("01-sqs-lambda")
    yield running
    running.close()


def saved(workspace):
    return progress.load(workspace / "progress.json").exercises


@pytest.mark.parametrize(
    ("slip", "says"),
    [
        (lambda lab: labsupport.start("01-sqs"), "Did you mean '01-sqs-lambda'"),
        (lambda lab: lab.check("partial_batch"), "Did you mean 'partial-batch'"),
        (lambda lab: lab.hint("Mapping"), "Did you mean 'mapping'"),
        (lambda lab: lab.stage("timeout"), "Did you mean 'timeouts'"),
        (lambda lab: lab.check("fifo-dlq"), "belongs to the lab 02-fifo-lambda"),
        (lambda lab: lab.check("empty-dlq"), "is a question"),
        (lambda lab: lab.answer("mapping", "a"), "is an exercise"),
        (lambda lab: lab.why("pay-1"), "Nothing has been sent yet"),
        (lambda lab: lab.wait(-1), "between 0 seconds and ten years"),
    ],
)
def test_a_slip_names_its_cause(lab, slip, says):
    with pytest.raises(ValueError, match=says):
        slip(lab)


def test_a_check_of_another_scene_costs_no_attempt(lab, workspace):
    lab.stage("burst")
    assert 'lab.stage("mapping")' in repr(lab.check("mapping"))
    assert saved(workspace) == {}


def test_a_check_leaves_the_learners_cloud_alone(lab):
    given = lab.stage("mapping")
    lab.cloud.client("lambda").create_event_source_mapping(
        EventSourceArn=given.queue.arn, FunctionName=given.function.name
    )
    before = lab.now, list(lab.cloud.trace)
    assert lab.check("mapping").trace
    assert (lab.now, lab.cloud.trace) == before


def test_hints_come_one_at_a_time_and_are_remembered(lab, workspace):
    first, second = repr(lab.hint("mapping")), repr(lab.hint("mapping"))
    assert ("Hint 2" in first, "Hint 2" in second, "Hint 3" in second) == (False, True, False)
    assert "BatchSize=50" in repr(lab.solution("mapping"))
    record = saved(workspace)["mapping"]
    assert (record.hints_seen, record.solution_seen, record.status) == (2, True, "not_attempted")


@pytest.mark.parametrize("answer", ["a, d", "AD", " d) a) ", ["d", "a"], "a and d", "1,4"])
def test_an_answer_is_read_as_it_was_meant(lab, answer):
    assert lab.answer("healthy-dead-letters", answer).passed


@pytest.mark.parametrize(
    ("question", "answer"),
    [("empty-dlq", "z"), ("empty-dlq", "a, b"), ("empty-dlq", ...), ("count-the-repeats", "1.5")],
)
def test_what_is_no_answer_costs_no_attempt(lab, workspace, question, answer):
    assert lab.answer(question, answer).status == "not_attempted"
    assert saved(workspace) == {}


def test_every_wrong_option_has_an_explanation_of_its_own():
    questions = [q for lesson in course.LESSONS for q in lesson.questions if isinstance(q, Choice)]
    for question in questions:
        wrong = [
            letter for letter in "abcde"[: len(question.options)] if letter not in question.key
        ]
        verdicts = [question.judge(letter) for letter in wrong]
        assert {verdict.status for verdict in verdicts} == {"failed"}
        assert len({verdict.details[0][1] for verdict in verdicts}) == len(wrong)


def test_a_pass_is_kept_and_shown_by_the_command(lab, capsys):
    for answer in "abc":
        lab.answer("empty-dlq", answer)
    assert cli.main(["progress", "1"]) == 0
    shown = " ".join(capsys.readouterr().out.split())
    assert "01-sqs-lambda: 1 of 8 passed" in shown
    assert "✓ empty-dlq 3 attempts" in shown


HEAD = {"format": "eventlab-progress", "version": 1, "scenario_seed": 1}


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (b"", "not JSON"),
        (b'{"format": "eventlab-progress", "vers', "not JSON"),
        (b"\xff\x00\xfe", "not JSON"),
        (b"[]", 'lacks "format"'),
        (json.dumps(HEAD | {"version": 99}).encode(), "Update the course"),
        (json.dumps(HEAD | {"exercises": {"x": {"verdicts": ["?"]}}}).encode(), "exercises.x"),
    ],
)
def test_a_damaged_progress_file_is_kept_and_reported(lab, workspace, capsys, content, says):
    workspace.mkdir()
    (workspace / "progress.json").write_bytes(content)
    assert lab.answer("empty-dlq", "b").passed
    assert says in capsys.readouterr().err
    assert "1 of 8 passed" in repr(lab.progress())
    assert cli.main(["progress"]) == 2
    assert (workspace / "progress.json").read_bytes() == content
