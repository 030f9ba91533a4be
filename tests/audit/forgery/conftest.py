"""THREECARD_TEST_JOBS=2 runs every audit here on worker processes."""

from contextlib import closing

import pytest

from tests.support.forger import honest_log
from tests.support.tampering import Tampered


@pytest.fixture(scope="session")
def shared_sqlite(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forgery")
    with closing(Tampered(str(folder / "store.db"), folder / "no-key", honest_log())) as store:
        yield store


@pytest.fixture(scope="session")
def shared_postgres(postgres, tmp_path_factory):
    key_file = tmp_path_factory.mktemp("forgery") / "no-key"
    with closing(Tampered(postgres.new_schema(), key_file, honest_log())) as store:
        yield store


@pytest.fixture(params=["sqlite", "postgres"])
def store(request):
    """The honest log in a store that tests share. Each forgery starts from the honest rows."""
    return request.getfixturevalue(f"shared_{request.param}").forge()


@pytest.fixture
def own_store(db, tmp_path):
    """The same in a store of its own, for changes to the schema."""
    with closing(Tampered(db, tmp_path / "no-key", honest_log())) as store:
        yield store


@pytest.fixture
def log():
    return honest_log()
