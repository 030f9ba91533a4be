import pytest

from tests.support.forger import honest_log
from tests.support.shared_servers import shared_server
from tests.support.shown_log import showing
from threecard import Client, House


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Its store has other tests' games in it."""
    with shared_server(tmp_path_factory.mktemp("server"), "--rate-limit", 0) as shared:
        yield shared


@pytest.fixture
def shown():
    with showing(honest_log()) as server, Client(server.url, patience=0) as client:
        server.mirror = lambda copy, **more: copy.mirror(
            client, key=server.log.key.verifier, **more
        )
        yield server


@pytest.fixture
def copy():
    with House("copy.db") as house:
        yield house
