from tests.course.attempts import attempt, handler


def test_work_that_cannot_be_judged_costs_no_attempt(workspace):
    swallowed = "try:\n    boto3.client('ses').list_identities()\nexcept Exception:\n    pass"
    verdict = attempt("partial-batch", handler(swallowed, "import boto3"))
    assert (verdict.status, verdict.is_inconclusive) == ("error", True)
    assert not (workspace / "progress.json").exists()
