"""Honest copies of a store pass the audit, and an auditor needs no right to write."""

import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from io import BytesIO
from pathlib import Path

import pytest

from tests.support.commands import THREECARD
from tests.support.forger import honest_log, places
from tests.support.needs import lacking
from tests.support.outcomes import export_of
from tests.support.sql import DatabaseError, sql
from threecard import House, Unavailable

LOG = honest_log()


def filled(db):
    with House(db) as house:
        assert house.import_log(BytesIO(LOG.export())).ok
    return db


def assert_is_the_honest_log(db):
    with House(db) as house:
        assert places(house.audit(checkpoint=LOG.checkpoint(), key=LOG.key.verifier)) == []
        assert export_of(house) == LOG.export()


def assert_goes_on_guarded(db):
    with pytest.raises(DatabaseError, match="append-only"):
        sql(db, "DELETE FROM events")
    with House(db) as house:
        assert house.new_game().game == 6 and house.audit(checkpoint=LOG.checkpoint()).ok


@pytest.mark.parametrize(
    "copy",
    [
        lambda source, target: target.executescript("\n".join(source.iterdump())),
        lambda source, target: source.backup(target),
        lambda source, _: source.execute("VACUUM INTO 'copy.db'"),
    ],
    ids=["dump", "backup", "vacuum"],
)
def test_sqlite_is_dumped_and_restored(copy):
    source, target = sqlite3.connect(filled("store.db")), sqlite3.connect("copy.db")
    with closing(source), closing(target):
        copy(source, target)
    assert_is_the_honest_log("copy.db")
    assert_goes_on_guarded("copy.db")


def test_postgres_is_dumped_and_restored(postgres):
    source, target = filled(postgres.new_database()), postgres.new_database()
    subprocess.run([postgres.programs / "pg_dump", "-Fc", "-f", "dump", source], check=True)
    subprocess.run([postgres.programs / "pg_restore", "-d", target, "dump"], check=True)
    assert_is_the_honest_log(target)
    assert_goes_on_guarded(target)


def test_a_role_that_may_only_select_audits_postgres(postgres):
    db = filled(postgres.new_database())
    sql(db, "CREATE ROLE outside_auditor LOGIN")
    tables = "alembic_version, log, events, leaves, nodes, games, seats, scores, event_texts"
    tables += ", text_erasures, game_plays, seat_results, stale_read_models"
    sql(db, f"GRANT SELECT ON {tables} TO outside_auditor")
    as_auditor = db.replace("postgres@", "outside_auditor@")
    assert_is_the_honest_log(as_auditor)
    with House(as_auditor) as house:
        assert house.replay(1).ok and house.stats().games == 2
        with pytest.raises(Unavailable, match="permission denied"):
            house.new_game()


def without_privilege(*arguments):
    """Root ignores permissions, unless it gives up the capability to."""
    prefix = []
    if os.geteuid() == 0:
        setpriv = shutil.which("setpriv") or lacking("setpriv was not found")
        prefix = [
            setpriv,
            "--bounding-set=-dac_override,-dac_read_search",
            "--inh-caps=-dac_override,-dac_read_search",
        ]
    return subprocess.run([*prefix, THREECARD, *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("suffixes", [[""], ["", "-wal"], ["", "-wal", "-shm"]], ids=str)
def test_a_read_only_copy_of_sqlite_is_audited_whole_and_left_as_it_was(suffixes):
    folder = Path("copy")
    folder.mkdir()
    with House(filled("store.db")) as house:
        # While the store is open, this game is only in the -wal file.
        house.new_game()
        for suffix in suffixes:
            Path(shutil.copy(f"store.db{suffix}", folder)).chmod(0o444)
    folder.chmod(0o555)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    try:
        audit = without_privilege("audit", "--db", "copy/store.db", "--json")
        assert audit.returncode == 0, audit.stderr
        assert json.loads(audit.stdout)["games"] == (6 if "-wal" in suffixes else 5)
        assert without_privilege("new-game", "--db", "copy/store.db").returncode == 2
        assert {path: path.read_bytes() for path in folder.iterdir()} == before
    finally:
        folder.chmod(0o755)


def test_a_key_that_may_not_be_read_gets_a_clear_message_and_is_kept():
    with House(filled("store.db")) as house:
        house.key()
    key_file = Path(os.environ["THREECARD_KEY"])
    key_file.chmod(0)
    refusal = without_privilege("checkpoint", "--db", "store.db")
    assert refusal.returncode == 2
    assert f"{key_file} cannot be used: Permission denied" in refusal.stderr
    assert key_file.stat().st_mode & 0o777 == 0
