"""Stores as SQL dumps, and what the releases stored."""

import sqlite3
import subprocess
from contextlib import closing

import psycopg
from cryptography.hazmat.primitives import serialization

from tests.support.forger import Key
from tests.support.needs import FIXTURES
from tests.support.sql import is_postgres

# For each release and database: a dump with tables in mid-round, and what its commands printed.
RECORDED = FIXTURES / "release"


def write_signing_key(path):
    """The key of the recordings, which is no secret."""
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(Key("").private.private_bytes(*form, serialization.NoEncryption()))
    path.chmod(0o600)


def dump(db, postgres=None):
    """A store's schema and rows, as SQL."""
    if not is_postgres(db):
        with closing(sqlite3.connect(db)) as connection:
            return "\n".join(connection.iterdump()) + "\n"
    command = [postgres.programs / "pg_dump", "--no-owner", "--rows-per-insert=1000", db]
    text = subprocess.run(command, check=True, capture_output=True, text=True, timeout=60).stdout
    # Lines that begin with a backslash are for psql alone.
    kept = (line for line in text.splitlines() if line and not line.startswith(("--", "\\")))
    return "\n".join(kept) + "\n"


def restore(db, script):
    if is_postgres(db):
        with psycopg.connect(db) as connection:
            connection.execute(script)
    else:
        with closing(sqlite3.connect(db)) as connection:
            connection.executescript(f"{script}PRAGMA journal_mode = WAL;")
