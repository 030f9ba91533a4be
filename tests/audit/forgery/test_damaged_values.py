"""Values that no honest writer stores, and changes to the schema itself."""

from contextlib import suppress
from io import BytesIO

import pytest

from tests.support.forger import places
from tests.support.outcomes import export_of
from tests.support.sql import is_postgres, sql
from tests.support.tampering import GUARDED, TABLES
from threecard import ThreecardError, verify

ROWS = {
    "log": "1 = 1",
    "events": "game_id = 5 AND seq = 10",
    "leaves": "leaf = 17",
    "nodes": "tier = 1",
    "games": "game_id = 4",
    "seats": "game_id = 4 AND player = 2",
    "scores": "name = 'Zoë'",
}
OTHER_ROWS = [
    ("events", "game_id = 1 AND seq = 1"),
    ("events", "game_id = 3 AND seq = 4"),
    ("leaves", "leaf = 4"),
]
SQLITE_VALUES = [
    "'seven'",
    "''",
    "x'00ff'",
    "CAST(x'c328ff' AS TEXT)",
    "'a' || char(0, 27) || '[2J'",
    "2.5",
    "1e999",
    "-1e999",
    "-1",
    "9223372036854775807",
    "9007199254740991",
]
POSTGRES_VALUES = {
    "bigint": ["-1", "9223372036854775807", "9007199254740991", "NULL"],
    "integer": ["-1", "2147483647", "NULL"],
    "text": ["''", "chr(27) || '[2J'", "repeat('[', 5000)", "NULL"],
    "bytea": ["''", "'short'", "NULL"],
}
ROW_ADDRESSES = {("leaves", "leaf"), ("games", "game_id")}  # SQLite allows only integers there.


def nothing_crashes(house):
    """Whatever reads a damaged store gives an answer or a worded refusal."""
    for game in (1, 3, 5):
        for read in (house.replay, house.game, house.events):
            with suppress(ThreecardError):
                read(game)
    for read in (house.games, house.scoreboard, house.stats):
        with suppress(ThreecardError):
            read()
    with suppress(ThreecardError):
        verify(BytesIO(export_of(house)))


def assert_found(store, statement):
    verdict = store.forge(statement).audit()
    assert verdict.findings, statement
    assert all(each.message.isprintable() for each in verdict.findings), statement
    nothing_crashes(store.house)


@pytest.mark.parametrize(("table", "row"), [*ROWS.items(), *OTHER_ROWS])
def test_a_value_of_any_storage_class_in_any_column_of_sqlite_is_found(shared_sqlite, table, row):
    for (column,) in shared_sqlite.sql("SELECT name FROM pragma_table_info(?)", table):
        for value in SQLITE_VALUES:
            if (column, value) == ("key", "''"):
                continue  # That is what it holds.
            if (table, column) not in ROW_ADDRESSES or value.lstrip("-").isdigit():
                assert_found(shared_sqlite, f"UPDATE {table} SET {column} = {value} WHERE {row}")


@pytest.mark.parametrize("column", ["type", "data", "hash"])
def test_the_right_bytes_in_the_wrong_storage_class_are_found(shared_sqlite, column):
    kind = "TEXT" if column == "hash" else "BLOB"
    shared_sqlite.forge(f"UPDATE events SET {column} = CAST({column} AS {kind}) WHERE seq = 31")
    assert ("hash-mismatch", 1, 31) in places(shared_sqlite.audit())


@pytest.mark.parametrize("value", ["'x'", "-1e999", "1e999"])
def test_a_whole_column_of_nonsense_is_found(shared_sqlite, value):
    assert_found(shared_sqlite, f"UPDATE leaves SET game_id = {value}")


@pytest.mark.parametrize("db", ["postgres"], indirect=True)
def test_an_extreme_or_missing_value_in_any_column_of_postgres_is_found(own_store):
    for table, row in ROWS.items():
        columns = own_store.sql(
            "SELECT attname::text, atttypid::regtype::text FROM pg_attribute "
            f"WHERE attrelid = '{table}'::regclass AND attnum > 0"
        )
        own_store.forge()
        [(key,)] = own_store.sql(
            "SELECT conname::text FROM pg_constraint "
            f"WHERE conrelid = '{table}'::regclass AND contype = 'p'"
        )
        own_store.sql(f"ALTER TABLE {table} DROP CONSTRAINT {key}")
        for column, _ in columns:
            own_store.sql(f"ALTER TABLE {table} ALTER {column} DROP NOT NULL")
        twice = f"INSERT INTO {table} SELECT * FROM {table} WHERE {row}"
        assert_found(own_store, twice)
        for column, kind in columns:
            for value in POSTGRES_VALUES[kind]:
                if (column, value) not in [("deadline", "NULL"), ("key", "''")]:
                    verdict = own_store.forge(f"UPDATE {table} SET {column} = {value} WHERE {row}")
                    assert verdict.audit().findings, (table, column, value)


@pytest.mark.parametrize("db", ["postgres"], indirect=True)
def test_data_turned_into_jsonb_is_found(own_store):
    sql(own_store.db, "ALTER TABLE events ALTER data TYPE jsonb USING data::jsonb")
    assert ("hash-mismatch", 1, 1) in places(own_store.audit())


def test_a_time_that_no_calendar_holds_is_named(store):
    store.forge("UPDATE events SET recorded_at = 9007199254740991 WHERE game_id = 3 AND seq = 4")
    assert places(store.audit()) == [("bad-time", 3, 4)]


def test_a_row_outside_every_game_is_named(store):
    store.forge("INSERT INTO events SELECT 0, seq, type, data, 0, hash FROM events WHERE seq = 31")
    assert places(store.audit()) == [("stray-row", None, None)]


def test_each_dropped_table_is_named(own_store):
    for table in TABLES:
        sql(own_store.db, f"ALTER TABLE {table} RENAME TO elsewhere")
        [finding] = own_store.audit().findings
        assert (finding.problem, f"`{table}`" in finding.message) == ("table-missing", True)
        sql(own_store.db, f"ALTER TABLE elsewhere RENAME TO {table}")


def guards_reported(store):
    [finding] = store.audit().findings
    assert finding.problem == "guard-missing"
    return finding.message


def test_each_removed_guard_is_named(own_store):
    for table in GUARDED:
        for suffix in [""] if is_postgres(own_store.db) else ["_update", "_delete", "_insert"]:
            name = f"{table}_guard{suffix}"
            sql(own_store.db, f"DROP TRIGGER {name}" + ("" if suffix else f" ON {table}"))
            assert name in guards_reported(own_store)


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
def test_a_sqlite_guard_replaced_by_one_that_does_nothing_is_named(own_store):
    own_store.sql("DROP TRIGGER events_guard_update")
    own_store.sql("CREATE TRIGGER events_guard_update BEFORE UPDATE ON events BEGIN SELECT 1; END")
    assert "events_guard_update" in guards_reported(own_store)


IDLE = "RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'"
REPLACE = "CREATE OR REPLACE TRIGGER events_guard BEFORE {} ON events {} EXECUTE FUNCTION {}()"
ALWAYS = "ALTER TABLE events ENABLE ALWAYS TRIGGER events_guard"
EVERY_CHANGE = "UPDATE OR DELETE OR TRUNCATE"


@pytest.mark.parametrize("db", ["postgres"], indirect=True)
@pytest.mark.parametrize(
    "statements",
    [
        ["ALTER TABLE events DISABLE TRIGGER events_guard"],
        ["ALTER TABLE events ENABLE TRIGGER events_guard"],
        [f"CREATE OR REPLACE FUNCTION threecard_guard() {IDLE}"],
        [f"CREATE FUNCTION idle() {IDLE}", REPLACE.format(EVERY_CHANGE, "", "idle"), ALWAYS],
        [REPLACE.format(EVERY_CHANGE, "WHEN (false)", "threecard_guard"), ALWAYS],
        [REPLACE.format("DELETE OR TRUNCATE", "", "threecard_guard"), ALWAYS],
        [REPLACE.format("UPDATE OF seq OR DELETE OR TRUNCATE", "", "threecard_guard"), ALWAYS],
    ],
    ids=["off", "not always", "emptied", "idle", "never", "no update", "one column"],
)
def test_a_postgres_guard_that_no_longer_guards_is_named(own_store, statements):
    for statement in statements:
        own_store.sql(statement)
    assert "events_guard" in guards_reported(own_store)
