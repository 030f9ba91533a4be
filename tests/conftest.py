import gc
import os
import signal
from contextlib import closing
from itertools import count
from multiprocessing import forkserver
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.commands import Server
from tests.support.forger import honest_log
from tests.support.needs import lacking
from tests.support.postgres import Postgres, find_programs
from tests.support.tampering import Tampered
from threecard import House

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    gc.freeze()  # Or each full collection would go through thousands of tests and their modules.


@pytest.fixture(scope="session", autouse=True)
def away_from_the_users_data(tmp_path_factory):
    """Covers fixtures that outlive a test."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        for name in ("THREECARD_KEY", "THREECARD_PLAYERS", "THREECARD_DB"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(scope="session", autouse=True)
def fork_server(away_from_the_users_data):
    """Started by the first test to need it, it would import from that test's working folder."""
    forkserver.ensure_running()


@pytest.fixture(autouse=True)
def own_surroundings(tmp_path, monkeypatch):
    """Each test has its own working folder, data folder, signing key and players' keys."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("THREECARD_KEY", str(tmp_path / "keys" / "signing-key.pem"))
    monkeypatch.setenv("THREECARD_PLAYERS", f"{tmp_path}-players")
    monkeypatch.setenv("THREECARD_DEBUG", "1")
    monkeypatch.setenv("XDG_DATA_HOME", f"{tmp_path}-data")


@pytest.fixture(scope="session")
def postgres_programs():
    return find_programs() or lacking("Postgres is not installed: initdb was not found")


@pytest.fixture(scope="session")
def postgres(postgres_programs):
    cluster = Postgres(postgres_programs, syncs=False)
    yield cluster
    cluster.destroy()


@pytest.fixture
def own_postgres(postgres_programs):
    """A cluster that the test may stop and start."""
    cluster = Postgres(postgres_programs)
    yield cluster
    cluster.destroy()


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, tmp_path):
    """Where no store is yet, on each database."""
    if request.param == "sqlite":
        return str(tmp_path / "store.db")
    return request.getfixturevalue("postgres").new_schema()


@pytest.fixture
def house(db):
    with House(db) as opened:
        yield opened


@pytest.fixture
def log():
    return honest_log()


@pytest.fixture
def key_file():
    return Path(os.environ["THREECARD_KEY"])


@pytest.fixture
def store(db, key_file, log):
    """The honest log, in a store that can be tampered with."""
    with closing(Tampered(db, key_file, log)) as opened:
        yield opened


@pytest.fixture
def serve(tmp_path):
    """Starts real servers: `serve(db, *flags)`."""
    servers, numbers = [], count(1)

    def start(db, *flags, env=None):
        servers.append(Server(db, tmp_path / f"server-{next(numbers)}.log", *flags, env=env))
        return servers[-1]

    yield start
    for server in servers:
        server.close()
    for server in servers:
        assert "Traceback" not in server.output, server.output
