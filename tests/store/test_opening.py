import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import run
from tests.support.postgres import refusing_port
from tests.support.sql import is_postgres, sql
from threecard import BadInput, Conflict, House, NotFound

READS = [
    lambda house: house.replay(1),
    lambda house: house.events(1),
    lambda house: house.export("export.jsonl"),
    House.audit,
    House.games,
    House.scoreboard,
    House.stats,
]
# The first of these notes the key in the store.
SIGNINGS = [lambda house: house.receipt(1), House.checkpoint, House.key]
WRITES = [House.new_game, House.upgrade, House.rebuild]


def test_reading_never_creates_a_store(house, db):
    for read in READS + SIGNINGS:
        with pytest.raises(NotFound, match="There is no store"):
            read(house)
    assert os.listdir() == []
    if is_postgres(db):
        assert sql(db, "SELECT to_regclass('events')") == [(None,)]


def test_reading_leaves_a_sqlite_file_and_its_folder_as_they_were(tmp_path):
    (folder := tmp_path / "store").mkdir()
    with House(path := folder / "a b?c#%41.db") as house:
        house.new_game()
    before = path.read_bytes()
    with House(path) as house:
        for read in READS:
            read(house)
    assert (path.read_bytes(), os.listdir(folder)) == (before, [path.name])


def test_a_store_from_a_newer_release_is_refused_untouched(db):
    with House(db) as house:
        house.new_game()
    sql(db, "UPDATE alembic_version SET version_num = 'threecard_9999'")
    for action in READS + SIGNINGS + WRITES:
        with House(db) as house, pytest.raises(Conflict, match="newer release"):
            action(house)
    assert sql(db, "SELECT version_num FROM alembic_version") == [("threecard_9999",)]
    assert sql(db, "SELECT count(*) FROM events") == [(10,)]


def test_another_programs_database_is_refused_untouched(db):
    sql(db, "CREATE TABLE events (title TEXT)")
    before = is_postgres(db) or Path(db).read_bytes()
    for action in READS + SIGNINGS + WRITES:
        with House(db) as house, pytest.raises(BadInput, match="not a threecard store"):
            action(house)
    assert before == (is_postgres(db) or Path(db).read_bytes())
    assert sql(db, "SELECT * FROM events") == []


def test_upgrading_says_whether_it_was_needed_and_an_empty_store_is_not_audited(db):
    assert run("db", "upgrade", "--db", db, "--json").json == {"upgraded": True}
    assert run("db", "--db", db, "upgrade", "--json").json == {"upgraded": False}
    assert "no games" in run("audit", "--db", db, expect=2).stderr


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://ann:s3cret@127.0.0.1:{}/games",
        "postgres://ann:s3cret%40x@127.0.0.1:{}/games",
        "postgresql://ann:x@s3cret@127.0.0.1:{}/games",
        "postgresql://ann@127.0.0.1:{}/games?password=s3cret",
        "postgresql:/ann:s3cret@127.0.0.1:{}/games",
        "mysql://ann:s3cret@127.0.0.1:{}/games",
        "host=127.0.0.1 port={} password=s3cret",
    ],
)
def test_a_database_that_is_down_or_misnamed_is_an_error_without_the_password(form):
    with refusing_port() as port:
        result = run("new-game", "--db", form.format(port), expect=2)
    assert "postgresql://" in result.stderr
    assert "s3cret" not in result.stderr
    assert os.listdir() == []


def test_a_database_that_cannot_hold_a_name_says_so(postgres):
    latin = "CREATE DATABASE latin ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0"
    sql(postgres.url("postgres"), latin)
    with House(postgres.url("latin")) as house, pytest.raises(BadInput, match="encoding is UTF8"):
        house.new_game(players=["李", "Bob"])


def test_a_password_with_escapes_survives_the_migration(postgres):
    url = postgres.new_database().replace("postgresql://postgres@", "postgres://postgres:a%40b%25@")
    with House(url) as house:
        assert house.new_game().game == 1
        assert "a%40b" not in repr(house)


def test_a_house_that_is_dropped_unclosed_gives_its_files_back(db):
    program = f"""
import gc, os, threecard
for _ in range(5):
    house = threecard.House({db!r})
    house.replay(house.new_game().game)
    del house
    gc.collect()
    print(len(os.listdir("/dev/fd")))
"""
    counts = subprocess.check_output([sys.executable, "-c", program]).split()
    assert counts == counts[:1] * 5
