import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from itertools import chain
from threading import Barrier

import pytest

from tests.support.commands import THREECARD
from tests.support.sql import DatabaseError, is_postgres, sql
from threecard import BadInput, CheckFailed, Conflict, House, Unavailable
from threecard.ledger import records
from threecard.store import postgres as postgres_backend
from threecard.store.changes import Changes

VOID = [("GameVoided", '{"by":"Floor","reason":"Misdeal"}')]
LOG_TABLES = ("log", "events", "leaves", "nodes")


def contents(db, tables=LOG_TABLES):
    return {table: sorted(sql(db, f"SELECT * FROM {table}")) for table in tables}


def test_each_event_is_a_row_chained_to_the_one_before(house, db):
    house.new_game(seed=7)
    columns = "game_id, seq, type, data, recorded_at, hash"
    rows = sql(db, f"SELECT {columns} FROM events ORDER BY seq")
    types = ["GameStarted", "DeckShuffled", *["CardDealt"] * 6, "RoundScored", "GameEnded"]
    assert [row[2] for row in rows] == types
    assert rows[2][3] == '{"card":"6D","player":1}'
    head = bytes(32)
    for (game, seq, kind, data, _, digest), line in zip(rows, house.events(1), strict=True):
        record = {"at": line.at, "data": json.loads(data), "game": game, "seq": seq, "type": kind}
        head = sha256(
            head + json.dumps(record, sort_keys=True, separators=(",", ":")).encode()
        ).digest()
        assert digest == head
    assert sql(db, "SELECT leaf, game_id, seq, hash FROM leaves") == [(0, 1, 10, head)]


def test_of_two_racing_appends_exactly_one_wins(house, db):
    house.new_game()
    start = Barrier(2)

    def append():
        with House(db) as racer:
            start.wait()
            try:
                return racer.void(1, by="Floor", reason="Misdeal").status
            except Conflict as conflict:
                return str(conflict)

    with ThreadPoolExecutor(2) as pool:
        outcomes = sorted(each.result() for each in [pool.submit(append), pool.submit(append)])
    assert outcomes == ["The game has already been voided.", "voided"]
    assert sql(db, "SELECT leaf, seq FROM leaves ORDER BY leaf") == [(0, 10), (1, 11)]


@pytest.mark.parametrize("version", [0, 9])
def test_an_append_at_an_earlier_version_stores_nothing(house, db, version):
    house.new_game()
    before = contents(db)
    changes = Changes()
    changes.add_events(records.chain(1, version, bytes(32), VOID, [0]))
    with pytest.raises(CheckFailed, match="refused a row"), house._database.writing() as writer:
        writer.store(changes)
    assert contents(db) == before


def test_the_database_itself_refuses_to_change_the_log(house, db):
    house.new_games(16)
    before = contents(db)
    statements = ["UPDATE log SET origin = 'other'", "INSERT INTO log VALUES ('other')"]
    statements += (f"UPDATE {table} SET hash = hash" for table in LOG_TABLES[1:])
    statements += (f"DELETE FROM {table}" for table in LOG_TABLES)
    upsert = "ON CONFLICT (game_id, seq) DO UPDATE SET data = '{}'"
    statements.append(f"INSERT INTO events SELECT * FROM events WHERE seq = 1 {upsert}")
    if is_postgres(db):
        statements += (f"TRUNCATE {table}" for table in LOG_TABLES)
        statements.append("SET session_replication_role = replica; DELETE FROM events")
        statements.append("CREATE TEMP TABLE leaves (x int); UPDATE log SET origin = 'other'")
    else:
        statements += (f"REPLACE INTO {table} SELECT * FROM {table}" for table in LOG_TABLES)
    for statement in statements:
        with pytest.raises(DatabaseError, match="append-only"):
            sql(db, statement)
    assert contents(db) == before


def test_a_game_is_stored_whole_or_not_at_all(house, db):
    house.new_game()
    # Its read model's row is taken, so the write fails after the events have gone in.
    sql(db, "INSERT INTO seats VALUES (2, 1, 'In the way')")
    before = contents(db, (*LOG_TABLES, "games", "scores"))
    with pytest.raises(Exception, match="refused a row"):
        house.new_game(players=["Ann", "Bob"])
    assert contents(db, before) == before
    house.rebuild()
    assert house.new_game(players=["Ann", "Bob"]).game == 2


def test_commits_are_synchronous_whatever_the_default(db):
    lax = f"{db}%20-csynchronous_commit%3Doff" if is_postgres(db) else db
    with House(lax) as house, house._database.writing() as writer:
        connection = writer.transaction._connection
        if is_postgres(db):
            assert sql(lax, "SHOW synchronous_commit") == [("off",)]
            assert connection.execute("SHOW synchronous_commit").fetchall() == [("on",)]
        else:
            assert connection.execute("PRAGMA synchronous").fetchall() == [(2,)]
            assert connection.execute("PRAGMA journal_mode").fetchall() == [("wal",)]


def test_many_games_take_consecutive_seeds_across_commits(house, db):
    batch = house.new_games(4100, seed=5, rounds=2, reshuffle=True)
    assert (batch.games, batch.first, batch.last) == (4100, 1, 4100)
    rows = sql(db, "SELECT data FROM events WHERE type = 'DeckShuffled' ORDER BY game_id, seq")
    assert [int(json.loads(data)["seed"]) for (data,) in rows] == list(range(5, 8205))
    assert house.audit().ok


def test_games_dealt_ahead_are_renumbered_when_another_writer_gets_in(house):
    def interrupt(done, total):
        house.new_game(seed=7)

    batch = house.new_games(2005, players=["Ann", "Bob"], progress=interrupt)
    assert (batch.games, batch.first, batch.last) == (2005, 1, 2006)
    assert [game.game for game in house.games(player="Ann", limit=6)] == [
        *range(2006, 2001, -1),
        2000,
    ]
    assert house.audit().findings == []


def test_threads_may_share_a_house(house):
    with ThreadPoolExecutor(6) as pool:
        games = list(pool.map(lambda seed: house.new_game(seed=seed).game, range(30)))
    assert sorted(games) == list(range(1, 31))
    assert house.audit().ok


@pytest.mark.parametrize(
    "setting", [{"hand_size": 3.0}, {"decks": True}, {"rounds": True}, {"reshuffle": "no"}], ids=str
)
def test_a_value_of_the_wrong_type_is_refused_even_after_the_right_one(setting):
    with House("store.db") as house:
        house.new_game()
        with pytest.raises(BadInput, match=f"{next(iter(setting))} must be"):
            house.new_game(**setting)


@pytest.mark.parametrize("keyword", ["games", "timeout", "player"])
def test_only_the_documented_settings_are_taken(keyword):
    with House("store.db") as house, pytest.raises(TypeError, match=keyword):
        house.new_game(**{keyword: 5})


def test_a_long_run_of_games_lets_other_writers_in(house, db):
    house.new_game()
    bulk = subprocess.Popen([THREECARD, "new-game", "--count", "100000000", "--db", db])
    try:
        while house.games(limit=1)[0].game == 1:
            assert bulk.poll() is None
        waits = []
        for pause in range(5):
            time.sleep(0.1 + pause / 100)  # So as to come at different moments of a commit.
            last = house.games(limit=1)[0].game
            waits.append(house.new_game().game - last)
    finally:
        bulk.kill()
        bulk.wait()
    # Counted in the other's games, of which a commit holds two thousand.
    assert sorted(waits)[2] < 5000, waits


def test_a_writer_gives_up_on_a_lock_that_is_held_too_long(postgres, monkeypatch):
    impatient = postgres_backend._TAKE_LOCK.replace(b"'60s'", b"'100ms'")
    monkeypatch.setattr(postgres_backend, "_TAKE_LOCK", impatient)
    with House(db := postgres.new_database()) as holder, House(db) as waiter:
        waiter.new_game()
        with holder._database.writing(), pytest.raises(Unavailable, match="lock timeout"):
            waiter.new_game()
        assert waiter.new_game().game == 2


def test_writers_take_turns_whatever_the_default_isolation(postgres):
    db = f"{postgres.new_schema()}%20-cdefault_transaction_isolation%3Dserializable"

    def play(_):
        with House(db) as house:
            return [house.new_game().game for _ in range(20)]

    with ThreadPoolExecutor(3) as pool:
        assert sorted(chain(*pool.map(play, range(3)))) == list(range(1, 61))
