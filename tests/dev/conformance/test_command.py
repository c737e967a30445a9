"""Each run is a process of its own, since the command itself runs pytest."""

import json
import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest

from labsupport import cli, places
from labsupport.dev.conformance import plain_moto
from tests.sandbox import served

DEFAULTS = "test_a_new_queue_has_the_documented_defaults"
HANDLER_RUNS = "test_only_the_listed_messages_stay"
INSIDES = "test_duplicates_come_when_injected"
UNFIT = {
    INSIDES: "the simulator's own insides",
    "test_old_metrics_are_kept_only_in_longer_periods": "over ten minutes",
    "test_seventeen_regions_need_no_opting_in": "EC2",
    "test_log_groups_come_fifty_at_a_time": "much traffic",
    "test_the_request_to_confirm_needs_the_queue_policy": "a second account",
    "test_a_deleted_queue_is_gone_and_its_name_is_held": "would wait out",
    "test_changing_one_setting_keeps_the_others": "shut its owner out",
    "test_lambda_stops_a_function_that_writes_into_its_trigger": "rests on names",
}


def conformance(*options, tests, answer=""):
    command = [sys.executable, "-m", "labsupport", "dev", "conformance", "-k", " or ".join(tests)]
    return subprocess.run(
        [*command, *options], cwd=places.COURSE, input=answer, capture_output=True, text=True
    )


def outcomes_of(finished, test):
    found = json.loads(finished.stdout)["tests"]
    return [(one["verdict"], one["detail"]) for one in found if test in one["test"]]


def test_the_local_cloud_is_the_default_and_skips_nothing():
    finished = conformance("--json", tests=[HANDLER_RUNS, INSIDES])
    totals = json.loads(finished.stdout)
    assert (totals["agreed"], totals["differed"], totals["skipped"]) == (2, 0, 0)
    assert finished.returncode == 0


def test_moto_runs_no_handler_and_the_report_says_where_that_shows():
    long_poll = "test_sqs.py and long_poll"
    finished = conformance("--moto", tests=[DEFAULTS, HANDLER_RUNS, INSIDES, long_poll])
    lines = [" ".join(line.split()) for line in finished.stdout.splitlines()]
    assert "test_partial_batches.py 0 1 0" in lines
    assert lines[lines.index("test_eventbridge.py 0 0 1") + 1].endswith("own insides")
    difference = lines.index(f"test_partial_batches.py::{HANDLER_RUNS}")
    assert lines[difference + 1].startswith("test_partial_batches.py:")
    assert "assert [] == [['a', 'b', 'c']]" in lines[difference + 1]
    assert "test_sqs.py 2 0 0" in lines
    assert finished.returncode == 1


def test_moto_cannot_connect_even_to_loopback():
    with socket.create_server(("127.0.0.1", 0)) as ours, ExitStack() as undo:
        plain_moto._cut_off_the_network(undo)
        with socket.socket() as client, pytest.raises(OSError, match="no network"):
            client.connect(ours.getsockname())


@pytest.mark.thorough
def test_an_account_gets_only_the_tests_that_fit_and_only_after_a_yes(point_at):
    with served.serving("--speed", "50") as url:
        point_at(url)
        sqs = served.outsider("sqs")
        theirs = sqs.create_queue(QueueName="orders")["QueueUrl"]

        declined = conformance(*served.FLAGS, tests=[DEFAULTS], answer="\n")
        assert "up to 1 queue\n" in declined.stderr
        assert "Nothing was created or deleted" in declined.stderr
        assert (declined.returncode, declined.stdout) == (2, "")

        fit = [DEFAULTS, "test_an_update_replaces_all_variables", "test_tags_are_given_at_creation"]
        finished = conformance(*served.FLAGS, "--json", tests=[*fit, *UNFIT], answer="y\n")
        assert {outcome for test in fit for outcome in outcomes_of(finished, test)} == {
            ("agreed", "")
        }
        for test, reason in UNFIT.items():
            verdict, detail = outcomes_of(finished, test)[0]
            assert (verdict, reason in detail) == ("skipped", True), (test, detail)
        assert sqs.list_queues()["QueueUrls"] == [theirs]
        assert served.outsider("iam").list_roles()["Roles"] == []


@pytest.mark.parametrize(
    ("tests", "saying"), [(["no_such_rule"], "No test matches"), (["a and"], "Wrong expression")]
)
def test_a_bad_choice_of_tests_is_named(tests, saying):
    finished = conformance(tests=tests)
    assert (finished.returncode, saying in finished.stderr) == (2, True)


def test_there_is_one_target_at_a_time(capsys):
    assert cli.main(["conformance", "--moto", *served.FLAGS]) == 2
    assert "one at a time" in capsys.readouterr().err
