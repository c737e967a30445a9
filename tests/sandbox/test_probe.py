"""`eventlab probe`, against the served stand-in alone."""

import io

import botocore.handlers
import pytest
from botocore.exceptions import ClientError

from labsupport import cli
from labsupport.sandbox.ledger import Ledger
from labsupport.sandbox.probes import run
from labsupport.sandbox.probes.bench import Probe
from labsupport.sandbox.probes.catalogue import PROBES
from labsupport.sandbox.probes.report import redacted
from tests.sandbox import neighbours, permissions, served
from tests.sandbox.served import ACCOUNT, REGION, outsider

COMMAND = ["probe", "--sandbox", ACCOUNT, "--region", REGION]


@pytest.fixture(scope="module")
def stand_in():
    with served.serving("--speed", "50", "--lag", "10", "--refuse", "firehose=scp") as url:
        yield url


@pytest.fixture(autouse=True)
def account(stand_in, point_at, tmp_path, monkeypatch):
    point_at(stand_in)
    monkeypatch.chdir(tmp_path)


def what_exists(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(neighbours, "KINDS", [k for k in neighbours.KINDS if k.service != "firehose"])
        return neighbours.everything()


@pytest.mark.thorough
def test_it_reports_cleans_up_and_stays_within_its_price(tmp_path, monkeypatch):
    outsider("sqs").create_queue(QueueName="evlab-solo-abcdefgh-a-labs-work")
    before, calls = what_exists(monkeypatch), tmp_path / "calls.jsonl"
    with monkeypatch.context() as patch:
        hooks = [*botocore.handlers.BUILTIN_HANDLERS, permissions.noter(calls)]
        patch.setattr(botocore.handlers, "BUILTIN_HANDLERS", hooks)
        status = cli.main([*COMMAND, "--yes"])
    report = (tmp_path / "probe-report.txt").read_text(encoding="utf-8")
    assert status == 0, report
    assert "Against a stand-in, not AWS" in report
    assert f"{len(PROBES)} probes: agrees 7, not run 1, measured 3." in report
    for words in ("waited out", "control policy", "left nothing"):
        assert words in report
    assert ACCOUNT not in report
    assert "learner " not in report.partition("stopped by")[2]
    assert (what_exists(monkeypatch), Ledger.all()[0].items) == (before, [])
    assert [call for call in permissions.noted(calls) if not permissions.is_allowed(*call)] == []
    billed = [line for line in calls.read_text().splitlines() if "sts:" not in line]
    assert len(billed) < run.MOST_BILLED_REQUESTS / 2  # the rest is for the mappings' own polls


def test_a_difference_is_marked_and_ctrl_c_still_cleans_up(tmp_path, monkeypatch):
    made = []

    def interrupted(bench):
        made.append(bench.queue("orders"))
        raise KeyboardInterrupt

    where = Probe("where", "Which Region?", lambda bench: bench.place.region)
    monkeypatch.setattr(run, "PROBES", [where, Probe("slow", "?", interrupted, is_compared=False)])
    monkeypatch.setattr("sys.stdin", io.StringIO(" Y\n"))
    assert cli.main([*COMMAND, "--out", "mine.txt"]) == 130
    report = (tmp_path / "mine.txt").read_text(encoding="utf-8")
    assert "where: DIFFERS" in report
    assert report.endswith("Stopped early by KeyboardInterrupt.\nThe clean-up left nothing.\n")
    with pytest.raises(ClientError, match="does not exist"):
        outsider("sqs").get_queue_attributes(QueueUrl=made[0].url)


def test_it_asks_first_and_overwrites_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO(""))
    assert cli.main(COMMAND) == 1
    assert "US$0.01" in capsys.readouterr().out
    (old := tmp_path / "probe-report.txt").write_text("last week's")
    assert cli.main([*COMMAND, "--yes"]) == 2
    assert "Name a new file with --out" in capsys.readouterr().err
    assert (old.read_text(), Ledger.all()) == ("last week's", [])


def test_nothing_in_a_report_says_whose_it_is():
    private = {
        "123456789012": "queue arn:aws:sqs:eu-west-2:123456789012:orders",
        "1234-5678-9012": "account 1234-5678-9012",
        "j.doe": "User: arn:aws:sts::123456789012:assumed-role/Admin/j.doe@example.org is not",
        "staff": "as arn:aws:iam::123456789012:user/staff/someone.",
        "o-a1b2c3": "policy: arn:aws:organizations::123456789012:policy/o-a1b2c3/scp/p-1",
        "IOSFODNN7": "key AKIAIOSFODNN7EXAMPLE",
        "1234abcd": "key/1234abcd-12ab-34cd-56ef-1234567890ab",
        "LabRole": "everything will run under LabRole.",
        "c2VjcmV0": "Encoded authorization failure message: c2VjcmV0",
    }
    text = redacted("\n".join(private.values()), ["LabRole", ""])
    assert [secret for secret in private if secret in text] == []
    assert "arn:aws:sqs:eu-west-2:ACCOUNT:orders" in text
