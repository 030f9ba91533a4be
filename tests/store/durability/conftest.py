import pytest

from tests.support.writers import Writer


@pytest.fixture
def start_writer():
    writers = []

    def start(*arguments, **options):
        writers.append(Writer(*arguments, **options))
        return writers[-1]

    yield start
    for writer in writers:
        writer.kill()
