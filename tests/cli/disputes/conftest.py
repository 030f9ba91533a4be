from random import Random

import pytest
from click.testing import CliRunner

from tests.support.random_tables import RandomTable
from threecard.cli.main import threecard
from threecard.house.tables.live_house import LiveHouse


@pytest.fixture
def command():
    """Runs `threecard` in this process."""

    def run(*arguments, expect=0):
        done = CliRunner().invoke(threecard, list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == expect, done.output
        return done

    return run


@pytest.fixture
def live():
    """The store that the commands use."""
    with LiveHouse("threecard.db") as house:
        house.upgrade()
        yield house


@pytest.fixture
def table(live):
    """Opens a table. Those whose names begin with a capital sign their moves."""

    def open_table(*names, play="teen-patti", **settings):
        opened = RandomTable(live, Random(1), play=play, players=len(names), **settings)
        for name in names:
            opened.join(name, signs=not name[0].islower())
        return opened

    return open_table


@pytest.fixture
def quarrel(table):
    """Ann folds, round 2 is called off, cy is timed out in round 3, and the table is closed."""
    at = table("Ann", "Bob", "cy", rounds=5)

    def deal(*revealing):
        for seat in (3, 2, 1):
            at.commit(seat)
        for seat in revealing:
            at.reveal(seat)

    deal(1, 2, 3)
    at.act(1, "fold")
    at.act(2, "bet")
    at.act(3, "fold")
    deal(1, 2)
    at.dawdle()
    deal(1, 2, 3)
    at.dawdle()
    at.act(1, "raise")
    at.act(2, "fold")
    at.house.close_table(at.view.game)
    return at
