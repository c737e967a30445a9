import pytest

from labsupport.server.server import Server


@pytest.fixture
def server(cloud):
    with Server() as opened:
        yield opened
