import gc

import pytest

import labsupport
from tests.account import Account
from tests.sentences import without_their_cause


def pytest_collection_finish():
    """Each full collection would walk the imports and thousands of tests, which all stay."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    """No test may touch the progress of whoever runs it."""
    monkeypatch.setenv("EVENTLAB_WORKSPACE", str(tmp_path / "workspace"))
    monkeypatch.delenv("EVENTLAB_PROGRESS", raising=False)
    return tmp_path / "workspace"


@pytest.fixture
def cloud():
    with labsupport.simulate() as running:
        yield running
    assert without_their_cause(running.trace) == [], "every reason comes from a cause"


@pytest.fixture
def aws(cloud):
    return Account.of(cloud)
