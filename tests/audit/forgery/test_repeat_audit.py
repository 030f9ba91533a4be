"""An audit that takes old games as audited still finds every change to the log."""

from io import BytesIO

import pytest
from click.testing import CliRunner

from tests.audit.forgery import test_damaged_values as damaged
from tests.audit.forgery import test_edited_rows as edited
from tests.support.forger import honest_log, places
from tests.support.sql import sql
from threecard import BadInput, House
from threecard.cli.main import threecard

EVERYTHING = honest_log().checkpoint()


class AuditedBefore:
    """A tampered store, whose every game the auditor has been through once."""

    def __init__(self, store):
        self._store = store

    def forge(self, *statements):
        self._store.forge(*statements)
        return self

    def audit(self):
        return self._store.audit(already_audited=EVERYTHING)


@pytest.fixture
def store(shared_sqlite):
    return AuditedBefore(shared_sqlite.forge())


# The same forgeries must give the same findings.
test_columns = edited.test_a_changed_column_of_any_event_breaks_the_chain_there
test_moved_events = edited.test_any_event_that_is_renumbered_moved_or_deleted_is_missed_in_its_place
test_duplicated_events = edited.test_any_duplicated_event_is_found
test_swapped_events = edited.test_any_two_neighbours_that_change_places_are_found
test_inserted_cards = edited.test_an_inserted_card_is_found
test_data_that_is_not_canonical = (
    edited.test_data_that_means_the_same_but_is_not_canonical_is_a_finding
)
test_deleted_games = edited.test_a_game_whose_events_are_deleted_is_missed
test_renumbered_leaves = edited.test_any_renumbered_leaf_is_found
test_a_second_leaf = edited.test_a_second_leaf_for_one_append_is_found
test_tree_nodes = edited.test_a_damaged_tree_node_is_found


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE leaves SET hash = (SELECT hash FROM events WHERE game_id = 1 AND seq = 1)",
        "UPDATE leaves SET seq = seq - 1",
        "UPDATE leaves SET game_id = game_id + 1",
        "DELETE FROM leaves",
    ],
)
def test_any_damaged_leaf_is_found(store, change):
    for leaf, *_ in edited.LEAVES:
        assert store.forge((f"{change} WHERE leaf = ?", leaf)).audit().findings, leaf


@pytest.mark.parametrize("table", ["events", "leaves"])
def test_a_value_of_any_storage_class_is_found(shared_sqlite, store, table):
    for (column,) in shared_sqlite.sql("SELECT name FROM pragma_table_info(?)", table):
        for value in damaged.SQLITE_VALUES if column != "leaf" else ["-1"]:
            change = f"UPDATE {table} SET {column} = {value} WHERE {damaged.ROWS[table]}"
            assert store.forge(change).audit().findings, change


@pytest.mark.parametrize(
    "addition",
    [
        "INSERT INTO events SELECT 2.5, seq, type, data, recorded_at, hash FROM events LIMIT 1",
        "INSERT INTO event_texts VALUES (2.5, 1, 'name', x'00', 'Eve')",
        "INSERT INTO event_texts VALUES (4, 2, 'name', zeroblob(16), 'Eve')",
        "INSERT INTO leaves SELECT 18, 3, seq, hash FROM events WHERE game_id = 3 AND seq = 2",
    ],
)
def test_a_row_added_among_the_old_ones_is_found(store, addition):
    assert store.forge(addition).audit().findings


def test_an_old_game_rewritten_with_every_hash_made_again_is_found(shared_sqlite, log):
    log.change(3, 3, card="AS")
    verdict = shared_sqlite.rewrite(log).audit(already_audited=EVERYTHING)
    assert places(verdict) == [("checkpoint-mismatch", None, None)]


@pytest.mark.parametrize("size", range(18))
def test_whatever_follows_the_checkpoint_is_replayed(shared_sqlite, log, size):
    audited, later_games = log.checkpoint(size), {game for _, game, *_ in edited.LEAVES[size:]}
    verdict = shared_sqlite.forge().audit(already_audited=audited)
    assert (verdict.ok, verdict.games, verdict.events) == (True, 5, 67)
    assert verdict.not_replayed == 5 - len(later_games)
    log.change(5, 3, card="JOKER")
    verdict = shared_sqlite.rewrite(log).audit(already_audited=audited)
    assert {each.game for each in verdict.findings} == {5}


def test_names_are_still_held_to_their_hashes_and_may_be_erased(db, house):
    house.new_games(3, play="brag", players=["Ann", "Bob"])
    house.void(2, by="Floor", reason="Misdeal")
    audited = house.checkpoint()
    house.void(3, by="Floor", reason="Misdeal")
    house.new_game()
    house.forget("Bob")
    verdict = house.audit(already_audited=audited, jobs=2)
    assert (verdict.ok, verdict.games, verdict.not_replayed) == (True, 4, 2)
    assert verdict.events == house.audit().events

    sql(db, "UPDATE event_texts SET text = 'Eve' WHERE game_id = 1 OR field = 'reason'")
    findings = house.audit(already_audited=audited).findings
    assert [(f.problem, f.game) for f in findings] == [("wrong-text", game) for game in (1, 2, 3)]


def test_the_verdict_says_what_it_took_on_trust():
    with House() as house:
        house.new_games(3)
        with open("monday", "w") as file:
            file.write(house.checkpoint())
        house.new_game()
    sql("threecard.db", "UPDATE scores SET wins = 99")
    command = ["audit", "--already-audited", "monday"]
    assert "not replayed: 3 games" in CliRunner().invoke(threecard, command).output
    said = CliRunner().invoke(threecard, [*command, "--verbose"]).output
    assert said.startswith("OK: 4 games, 40 events.")
    assert "follows from the cards, in the 1 game replayed\n" in said
    assert "the log extends the checkpoint already audited, of size 3" in said
    assert "not replayed: 3 games" in said and "the scoreboard, were not checked" in said


def test_a_checkpoint_of_another_log_or_a_longer_one_excuses_nothing(log):
    with House() as house, House("copy.db") as copy:
        house.new_games(20)
        assert places(house.audit(already_audited=EVERYTHING)) == [("wrong-origin", None, None)]
        with pytest.raises(BadInput, match="not a signed checkpoint"):
            house.audit(already_audited="no\ncheckpoint")
        log.drop_game(5)
        copy.import_log(BytesIO(log.export()))
        assert places(copy.audit(already_audited=EVERYTHING)) == [("behind-checkpoint", None, None)]
