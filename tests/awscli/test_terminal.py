"""%%aws cells. The tests that run the real CLI are few, since each start costs a second."""

import os

import pytest

import labsupport
from labsupport.awscli import program
from labsupport.awscli.terminal import Terminal
from labsupport.staging import Given


@pytest.fixture
def run(capsys):
    terminal = Terminal()

    def run_cell(cell, **notebook):
        terminal.run(cell, notebook)
        return capsys.readouterr()

    return run_cell


@pytest.fixture
def no_cli(monkeypatch, tmp_path):
    monkeypatch.delenv(program.CHOICE_VARIABLE, raising=False)
    monkeypatch.setattr(program, "beside_the_course", lambda: None)
    monkeypatch.setenv("PATH", str(tmp_path))


def test_the_cli_acts_on_this_cloud_whatever_the_user_has_set_and_a_failure_stops_the_cell(
    cloud, run
):
    sqs = cloud.client("sqs")
    os.environ.update(AWS_PROFILE="absent", AWS_DEFAULT_REGION="eu-west-1")  # the cloud undoes it
    shown = run(
        "URL=$(aws sqs create-queue --queue-name $NAME \\\n --query QueueUrl --output text)\n"
        "aws sqs send-message --queue-url $URL --message-body $URL --query 'length(MessageId)'\n"
        "aws sqs get-queue-url --queue-name absent\n"
        "aws sqs delete-queue --queue-url $URL",
        NAME="orders",
    )
    assert shown.out == "36\n"
    assert shown.err == (
        "✗ Line 5: aws sqs get-queue-url failed.\n"
        "An error occurred (AWS.SimpleQueueService.NonExistentQueue) when calling the GetQueueUrl "
        "operation: The specified queue does not exist.\n"
        "  Not run: 1 command after it.\n"
    )
    [message] = sqs.receive_message(QueueUrl="orders")["Messages"]
    assert message["Body"].startswith("http://127.0.0.1:")


def test_a_slip_that_the_cli_finds_is_not_buried_in_its_usage_text(cloud, run):
    assert run("aws sqs create-queue").err == (
        "✗ Line 2: aws sqs create-queue failed.\n"
        "the following arguments are required: --queue-name\n"
    )


def test_a_missing_cli_says_how_to_get_it_and_an_untouched_gap_does_not_need_it(cloud, run, no_cli):
    assert run("# Your commands here.\n") == ("", "")
    assert "python eventlab.py install-cli" in run("aws sqs list-queues").err


@pytest.mark.parametrize(
    ("cell", "says"),
    [
        ("aws sqs list-queues --endpoint-url http://127.0.0.1:1", "leave out --endpoint-url"),
        ("aws --end=http://127.0.0.1:1 sqs list-queues", "leave out --end."),
        ("aws sns subscribe --endpoint x", "--notification-endpoint"),
        ("aws sqs list-queues --profile work", "ignores your AWS profiles"),
        ("aws configure", "your own AWS settings"),
        ("aws --debug --region eu-west-1 configure set a b", "your own AWS settings"),
        ("ls", "only aws and echo"),
        ("--queue-name orders", "End the line above"),
        ("URL=aws sqs list-queues", "URL=$(aws …)"),
        ("QUEUE_URL=x\necho $QUEUE_ULR", "Line 3: $QUEUE_ULR is not set. Did you mean $QUEUE_URL?"),
        ("aws sqs list-queues\necho 'x", "Line 3: A ' is opened and never closed. Nothing was run"),
    ],
)
def test_a_slip_is_explained_before_the_cli_starts(cloud, run, no_cli, cell, says):
    assert says in run(cell).err


def test_variables_come_from_cells_then_the_scene_then_the_notebook_and_end_with_the_cloud(run):
    with labsupport.simulate():
        run("A=cell")
        given = Given(A="scene", B="scene")
        assert run("echo $A $B $C", given=given, B="python", C=3).out == "cell scene 3\n"
    with labsupport.simulate():
        assert "$A is not set" in run("echo $A").err
