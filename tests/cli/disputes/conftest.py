from io import BytesIO

import pytest
from click.testing import CliRunner

from tests.support.plays import MemoryTable, log_of
from threecard import House
from threecard.cli.main import threecard


@pytest.fixture
def command():
    """Runs `threecard` in this process."""

    def run(*arguments, expect=0):
        done = CliRunner().invoke(threecard, list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == expect, done.output
        return done

    return run


@pytest.fixture
def store():
    """Puts tables that were played in memory into the store that the commands use."""
    with House("threecard.db") as house:

        def keep(*tables):
            house.import_log(BytesIO(log_of(*tables).export()))
            return house

        yield keep


@pytest.fixture
def quarrel(store):
    """Ann folds; cy withholds a reveal, and is then timed out; and the table is closed."""
    table = MemoryTable("teen-patti", "Ann", "Bob", "cy", rounds=5)

    def deal(*revealing):
        for seat in reversed(table.seats):
            seat.commit()
        table.run(", ".join(f"{seat} reveal" for seat in revealing))

    deal(1, 2, 3)
    table.run("1 fold, 2 bet, 3 fold")
    deal(1, 2)
    table.wait_out()
    table.run("2 fold")
    deal(1, 2, 3)
    table.wait_out()
    table.run("1 raise, 2 fold")
    table.end()
    return store(table)
