"""A store whose owner takes the guards off, changes it in SQL, and puts the guards back."""

import os
import sqlite3
from contextlib import contextmanager
from io import BytesIO
from tempfile import TemporaryDirectory

import psycopg

from tests.support.sql import is_postgres
from threecard import House

JOBS = int(os.environ.get("THREECARD_TEST_JOBS", "1"))
GUARDED = ("log", "events", "leaves", "nodes")
TABLES = (
    *GUARDED,
    "games",
    "seats",
    "scores",
    "event_texts",
    "game_plays",
    "seat_results",
)


class Tampered:
    def __init__(self, db, key_file, log=None):
        """`log` is put there by another machine, so `house` begins with no memory of it."""
        self.db, self.house = db, House(db, key_file=key_file)
        if log:
            with TemporaryDirectory() as folder, House(db, key_file=f"{folder}/key") as other:
                assert other.import_log(BytesIO(log.export())).ok
        if is_postgres(db):
            self._connection = psycopg.connect(db, autocommit=True)
            self.sql("SET synchronous_commit = off")
            self._off = [f"ALTER TABLE {t} DISABLE TRIGGER {t}_guard" for t in GUARDED]
            self._on = [f"ALTER TABLE {t} ENABLE ALWAYS TRIGGER {t}_guard" for t in GUARDED]
        else:
            self._connection = sqlite3.connect(db, isolation_level=None)
            self.sql("PRAGMA synchronous = OFF")
            triggers = self.sql("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'")
            self._off = [f"DROP TRIGGER {name}" for name, _ in triggers]
            self._on = [definition for _, definition in triggers]
        self._restore = []
        for table in TABLES:
            self.sql(f"CREATE TEMP TABLE kept_{table} AS SELECT * FROM {table}")
            self._restore += (f"DELETE FROM {table}", f"INSERT INTO {table} {_kept(table)}")

    def close(self):
        self._connection.close()
        self.house.close()

    def sql(self, statement, *values):
        if is_postgres(self.db):
            cursor = self._connection.execute(statement.replace("?", "%s"), values or None)
        else:
            cursor = self._connection.execute(statement, values)
        return cursor.fetchall() if cursor.description else []

    def _script(self, statements):
        for statement in [";".join(statements)] if is_postgres(self.db) else statements:
            self.sql(statement)

    @contextmanager
    def _from_honest_state(self):
        try:
            self._script(["BEGIN", *self._off, *self._restore])
            yield
            self._script([*self._on, "COMMIT"])
        except BaseException:
            self.sql("ROLLBACK")
            raise

    def forge(self, *statements):
        """Make these the only changes to the honest store. Each is SQL, or (SQL, *values)."""
        with self._from_honest_state():
            for statement in statements:
                self.sql(*([statement] if isinstance(statement, str) else statement))
        return self

    def rewrite(self, log):
        """Put this log in the honest one's place, with every hash made again."""
        with self._from_honest_state():
            self.sql("UPDATE log SET origin = ?", log.origin)
            for table, rows in log.tables().items():
                self.sql(f"DELETE FROM {table}")
                if rows:
                    marks = ",".join([f"({','.join('?' * len(rows[0]))})"] * len(rows))
                    self.sql(f"INSERT INTO {table} VALUES {marks}", *(v for r in rows for v in r))
        return self

    def audit(self, jobs=JOBS, **anchors):
        verdict = self.house.audit(jobs=jobs, **anchors)
        assert bool(verdict) == verdict.ok == (not verdict.findings)
        return verdict


def _kept(table):
    return f"SELECT * FROM kept_{table}"
