import pytest

from labsupport.dev.conformance.audit import TARGET
from tests.account import Account


@pytest.fixture
def aws(request):
    """The local cloud, unless `eventlab dev conformance` has another target."""
    target = request.config.stash.get(TARGET, None)
    if target is None:
        yield Account.of(request.getfixturevalue("cloud"))
    else:
        with target(request.node) as access:
            yield Account(*access)
