import pytest

from tests.support.shared_servers import shared_server


@pytest.fixture(scope="session")
def sqlite_server(tmp_path_factory):
    with shared_server(tmp_path_factory.mktemp("server"), "--rate-limit", 0) as server:
        yield server


@pytest.fixture(scope="session")
def postgres_server(tmp_path_factory, postgres):
    folder = tmp_path_factory.mktemp("server")
    with shared_server(folder, "--rate-limit", 0, db=postgres.new_schema()) as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def server(request):
    """A server on each database, with other tests' games in its store."""
    return request.getfixturevalue(f"{request.param}_server")


@pytest.fixture
def http(server):
    return server.http
