"""Plain SQL on either database, as an operator or a forger would run it."""

import sqlite3
from contextlib import closing

import psycopg

DatabaseError = (sqlite3.Error, psycopg.Error)


def is_postgres(db):
    return db.startswith("postgres")


def sql(db, statement, *values):
    """Run one statement, with `?` for each value, and return its rows."""
    if is_postgres(db):
        with psycopg.connect(db, autocommit=True) as connection:
            cursor = connection.execute(statement.replace("?", "%s"), values or None)
            return cursor.fetchall() if cursor.description else []
    with closing(sqlite3.connect(db, isolation_level=None, timeout=30)) as connection:
        return connection.execute(statement, values).fetchall()
