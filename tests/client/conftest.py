import os
from itertools import count

import pytest

from tests.support.forking import Forked
from tests.support.shared_servers import shared_server
from threecard import Client


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with shared_server(tmp_path_factory.mktemp("server"), "--rate-limit", 0) as shared:
        yield shared


@pytest.fixture
def join(tmp_path_factory):
    """Starts `threecard join` and leaves it running. `printed()` gives its stdout and stderr."""
    processes, folder, numbers = [], tmp_path_factory.mktemp("printed"), count()

    def start(*arguments, terminal=None):
        files = [folder / str(next(numbers)) for _ in range(2)]
        streams = [terminal] * 3 if terminal else [os.devnull, *files]
        processes.append(Forked(["join", *arguments], os.environ | {"NO_COLOR": "1"}, streams))
        processes[-1].printed = lambda: [each.read_text() for each in files]
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def client(server):
    with Client(server.url) as opened:
        yield opened
