"""On SQLite, no commit may overlap another process's checkpoint, and no writer may starve."""

import os
import sqlite3
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from filelock import lock_descriptor

from threecard import House, Unavailable
from threecard.store import write_lock
from threecard.store.database import Database

DB = "store.db"
CHANGES = ("INSERT", "UPDATE", "DELETE", "CREATE", "VACUUM", "PRAGMA wal_checkpoint")


def is_held(suffix="-lock"):
    with open(DB + suffix) as file:
        return not lock_descriptor(file.fileno(), blocking=False)


def test_every_change_commit_and_checkpoint_is_made_under_the_lock(monkeypatch):
    seen, connect = set(), sqlite3.connect

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        has_changes = False

        def trace(statement):
            nonlocal has_changes
            kinds = [kind for kind in CHANGES if statement.lstrip().startswith(kind)]
            if statement == "COMMIT" and has_changes:
                kinds = ["COMMIT"]  # SQLite's own checkpoints are part of this statement.
            has_changes = has_changes or bool(kinds)
            seen.update((kind, os.path.exists(f"{DB}-lock") and is_held()) for kind in kinds)

        connection.set_trace_callback(trace)
        return connection

    monkeypatch.setattr(sqlite3, "connect", traced)
    with House(DB) as house:
        house.new_game(play="brag", players=["Ann", "Bob"])
        house.new_games(3)
        house.void(2, by="Floor", reason="Misdeal")
        house.forget("Ann")
        house.rebuild()
        assert not is_held()
    assert seen == {(kind, True) for kind in (*CHANGES, "COMMIT")}


def test_a_writer_that_never_pauses_lets_a_waiting_one_go_next():
    def write(name):
        with databases[name].writing():
            order.append(name)

    order, databases = [], {"busy": Database(DB), "waiting": Database(DB)}
    with closing(databases["busy"]), closing(databases["waiting"]), ThreadPoolExecutor() as threads:
        databases["waiting"].upgrade()
        for _ in range(5):
            with databases["busy"].writing():
                waiting = threads.submit(write, "waiting")
                while not is_held("-next"):
                    time.sleep(0.001)
            write("busy")
            waiting.result()
    assert order == ["waiting", "busy"] * 5


def test_writers_exclude_each_other_while_others_close_and_remove_the_files():
    inside, overlaps = [], []

    def write(stays_open):
        lock = write_lock.WriteLock(Path(DB), DB)
        for _ in range(100):
            with lock:
                inside.append(lock)
                time.sleep(0.0001)
                overlaps.append(len(inside) > 1)
                inside.remove(lock)
            if not stays_open:
                lock.close()
        lock.close()

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(write, [True, False, False, True]))
    assert overlaps == [False] * 400


def test_a_writer_gives_up_on_a_lock_that_is_held_too_long(monkeypatch):
    monkeypatch.setattr(write_lock, "LOCK_WAIT_SECONDS", 0.05)
    with closing(Database(DB)) as holder, House(DB) as waiter:
        with holder.writing(), pytest.raises(Unavailable, match="Another process is writing"):
            waiter.new_game()
        assert waiter.new_game().game == 1


def test_the_files_have_the_stores_permissions_and_go_when_it_is_closed():
    Path(DB).touch()
    Path(DB).chmod(0o660)
    with House(DB) as house:
        house.new_game()
        assert {stat.S_IMODE(path.stat().st_mode) for path in Path().glob(f"{DB}-*")} == {0o660}
    assert [path.name for path in Path().glob(f"{DB}*")] == [DB]
