import os
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.forger import honest_log
from tests.support.tampering import Tampered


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
