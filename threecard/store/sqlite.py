"""SQLite: one file in WAL mode, synced at every commit."""

import os
import sqlite3
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, closing, contextmanager
from functools import cache, cached_property, partial
from itertools import chain
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from sqlalchemy import QueuePool, TableClause, create_engine

from threecard import live_files
from threecard.errors import BadInput, CheckFailed, ThreecardError, Unavailable
from threecard.store.backend import LOCK_WAIT_SECONDS, POOL, Backend, Connection, Inserts, Row
from threecard.store.schema import ON_CONFLICT, SQLITE_TRIGGERS, events, leaves, metadata
from threecard.text import excerpt, printable

if TYPE_CHECKING:
    from threecard.store.write_lock import WriteLock

# Rows in one INSERT. More are no faster, and older builds allow only 999 values in a statement.
_ROWS_AT_ONCE = 90
_MOST_FAULTS = 5
_VFS_WITHOUT_LOCKS = "win32-none" if sys.platform == "win32" else "unix-none"


class _Connection(sqlite3.Connection):
    # Set where the file is read without locks: how it looked when it was opened.
    unlocked_stamp: object = None

    def execute(self, sql: str, values: Any = (), /) -> sqlite3.Cursor:
        try:
            return super().execute(sql, values)
        except UnicodeDecodeError as error:
            # SQLite's message quotes a damaged schema, and the driver cannot decode it.
            raise sqlite3.DatabaseError(error.object.decode(errors="backslashreplace")) from None


def file_uri(path: PurePath) -> str:
    """`as_uri` would make a host of a UNC path's server, and SQLite takes no host."""
    text = path.as_posix()
    return f"file://{'' if text.startswith('/') else '/'}{quote(os.fsencode(text), safe='/:')}"


def _code_of(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _text_or_bytes(value: bytes) -> str | bytes:
    try:
        return value.decode()
    except UnicodeDecodeError:
        # Marked, so that it cannot pass for a hash either.
        return b"text:" + value


def _tolerate_damaged_text(connection: Connection, error: sqlite3.OperationalError) -> None:
    """Damaged text is for the audit to report. Gentle decoding is slow, so it starts here."""
    if "decode to UTF-8" not in str(error):
        raise error
    connection.text_factory = _text_or_bytes


def _when_free(connection: Connection, statement: str) -> None:
    """Wait for a lock that another program holds, such as SQLite's shell.

    SQLite's own `busy_timeout` does not apply to a change of journal mode.
    """
    give_up = time.monotonic() + LOCK_WAIT_SECONDS
    while True:
        try:
            connection.execute(statement)
            return
        except sqlite3.OperationalError as error:
            if _code_of(error) != sqlite3.SQLITE_BUSY or time.monotonic() > give_up:
                raise
            time.sleep(0.001)


@cache
def _insert_sql(table: TableClause, rows: int) -> str:
    values = ",".join([f"({','.join('?' * len(table.c))})"] * rows)
    columns = ",".join(table.c.keys())
    # Any failure undoes the whole transaction anyway. Saying so spares a journal for the statement.
    into = f"INSERT OR ROLLBACK INTO {table.name} ({columns})"
    return f"{into} VALUES {values}{ON_CONFLICT.get(table, '')}"


class SQLite(Backend):
    driver_error = sqlite3.Error
    shares_database = False

    def __init__(self, path: str) -> None:
        self.label = printable(path)
        self._path = Path(os.path.realpath(os.path.expanduser(path)))
        self.location = str(self._path)
        self._wal = Path(f"{self._path}-wal")
        self.reader, self.writer = (
            create_engine(
                "sqlite://", creator=opener, poolclass=QueuePool, paramstyle="named", **POOL
            )
            for opener in (self._open_to_read, self._open_to_write)
        )

    def exists(self) -> bool:
        try:
            os.stat(self._path)
        except (FileNotFoundError, NotADirectoryError):
            return False
        except OSError as error:
            raise Unavailable(
                f"The store {self.label} cannot be opened: {error.strerror}."
            ) from None
        return True

    def close(self) -> None:
        super().close()
        live_files.release(self)
        if "_lock" in vars(self):
            self._lock.close()

    @cached_property
    def _lock(self) -> "WriteLock":
        from threecard.store.write_lock import WriteLock  # Slow to import, and readers need none.

        return WriteLock(self._path, self.label)

    def write_lock(self) -> AbstractContextManager[None]:
        return self._lock

    def _open(self, options: str) -> _Connection:
        live_files.hold(self, self._path)
        return sqlite3.connect(
            f"{file_uri(self._path)}?{options}",
            uri=True,
            timeout=LOCK_WAIT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            factory=_Connection,
        )

    def _open_to_write(self) -> _Connection:
        connection = self._open("mode=rwc")
        connection.execute("PRAGMA synchronous = FULL")
        # On macOS a plain fsync stops at the drive's cache.
        connection.execute("PRAGMA fullfsync = ON")
        connection.execute("PRAGMA temp_store = MEMORY")
        connection.execute("PRAGMA journal_size_limit = 67108864")
        connection.execute("PRAGMA busy_timeout = 0")  # `_when_free` does the waiting.
        return connection

    def _open_to_read(self) -> _Connection:
        has_wal = self._wal.exists()
        writable = os.access(self._path, os.W_OK) and os.access(self._path.parent, os.W_OK)
        if writable or (has_wal and os.path.exists(f"{self._path}-shm")):
            # Read-only mode would leave a new -wal file behind, and the other would fold an old
            # one into the database on closing.
            connection = self._open("mode=ro" if has_wal else "mode=rw")
        else:
            # No lock can be had here. `immutable` would miss the rows in a -wal file.
            stamp = self._stamp()
            options = f"mode=ro&vfs={_VFS_WITHOUT_LOCKS}" if has_wal else "immutable=1"
            connection = self._open(options)
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            connection.unlocked_stamp = stamp
        connection.execute("PRAGMA query_only = ON")
        return connection

    def _stamp(self) -> object:
        stats = [path.stat() for path in (self._path, self._wal) if path.exists()]
        return [(stat.st_size, stat.st_mtime_ns) for stat in stats]

    def begin_read(self, connection: Connection) -> None:
        connection.execute("BEGIN")

    def end_read(self, connection: Connection) -> None:
        connection.commit()
        if connection.unlocked_stamp and connection.unlocked_stamp != self._stamp():
            raise Unavailable(
                f"The store {self.label} changed while it was read, and without the right to write "
                "beside it no lock can be taken. Work on a copy or an export."
            )

    def is_reusable(self, connection: Connection) -> bool:
        return connection.unlocked_stamp is None

    def prepare_for_writes(self, connection: Connection) -> None:
        _when_free(connection, "PRAGMA journal_mode = WAL")

    def begin_migration(self, connection: Connection) -> None:
        _when_free(connection, "BEGIN IMMEDIATE")

    def begin_write(self, connection: Connection, query: str) -> Row:
        # A read that later turns into a write would fail as locked instead of waiting.
        _when_free(connection, "BEGIN IMMEDIATE")
        return self.fetch(connection, query, {})[0]

    def commit(self, connection: Connection, inserts: Inserts) -> None:
        self.insert(connection, inserts)
        try:
            connection.execute("COMMIT")
        except sqlite3.OperationalError as error:
            # The commit is in the -wal file by then, where the next to open the store may find it.
            if error.sqlite_errorcode == sqlite3.SQLITE_IOERR_FSYNC:
                raise self.commit_in_doubt(str(error)) from None
            raise

    def fetch(self, connection: Connection, sql: str, values: Mapping[str, Any]) -> list[Row]:
        try:
            rows: list[Row] = connection.execute(sql, values).fetchall()
        except sqlite3.OperationalError as error:
            _tolerate_damaged_text(connection, error)
            return self.fetch(connection, sql, values)
        return rows

    def stream(self, connection: Connection, sql: str, values: Mapping[str, Any]) -> Iterator[Row]:
        return chain.from_iterable(self._batches(connection, sql, values))

    def _batches(
        self, connection: Connection, sql: str, values: Mapping[str, Any]
    ) -> Iterator[list[Row]]:
        cursor, done = connection.execute(sql, values), 0
        try:
            while batch := cursor.fetchmany(1000):
                done += len(batch)
                yield batch
        except sqlite3.OperationalError as error:
            _tolerate_damaged_text(connection, error)
            yield from self._batches(
                connection, f"SELECT * FROM ({sql}) LIMIT -1 OFFSET {done}", values
            )

    def insert(self, connection: Connection, inserts: Inserts) -> None:
        for table, rows in inserts.items():
            width, values = len(rows[0]), list(chain.from_iterable(rows))
            if table is events or table is leaves:
                # The driver binds a hash faster as a bytearray: for bytes it seeks an adapter.
                values[width - 1 :: width] = map(bytearray, values[width - 1 :: width])
            start = 0
            # A few sizes of statement serve any number of rows, and stay prepared.
            while left := len(rows) - start:
                count = _ROWS_AT_ONCE if left >= _ROWS_AT_ONCE else min(left, 30)
                end = start + count
                connection.execute(_insert_sql(table, count), values[start * width : end * width])
                start = end

    def _catalogue(self, connection: Connection, kind: str) -> dict[str, str]:
        sql = "SELECT name, sql FROM sqlite_master WHERE type = :kind AND name NOT LIKE 'sqlite%'"
        return dict(self.fetch(connection, sql, {"kind": kind}))

    def tables(self, connection: Connection) -> set[str]:
        return set(self._catalogue(connection, "table"))

    def missing_guards(self, connection: Connection) -> list[str]:
        present = self._catalogue(connection, "trigger")
        return [name for name, sql in SQLITE_TRIGGERS.items() if present.get(name) != sql]

    @contextmanager
    def checking_files(self) -> Iterator[Callable[[], list[str]]]:
        try:
            connection = self._open_to_read()
        except sqlite3.Error as error:
            raise self.explain(error) from None
        with closing(connection), ThreadPoolExecutor(1) as thread:
            check = thread.submit(self._faults, connection)
            try:
                yield check.result
            finally:
                # An interruption is lost if it comes before the statement has begun.
                while not check.done():
                    connection.interrupt()
                    wait([check], 0.01)

    def _faults(self, connection: Connection) -> list[str]:
        try:
            connection.execute("PRAGMA cache_size = -16384")
            lines = self._integrity_report(connection)
            if lines is None:
                reports = (self._integrity_report(connection, each) for each in metadata.tables)
                lines = list(chain.from_iterable(filter(None, reports)))
        except sqlite3.Error as error:
            if _code_of(error) != sqlite3.SQLITE_CORRUPT:
                raise self.explain(error) from None
            lines = [str(error)]
        self.end_read(connection)
        return [
            f"SQLite finds its file damaged: {excerpt(line, 300)}. Restore a backup, or "
            "`threecard export` the log and `threecard import` that into a new store."
            for line in lines
            if line != "ok"
        ]

    def _integrity_report(self, connection: Connection, table: str = "") -> list[str] | None:
        """None if it cannot be had, as where an added index needs another program's function."""
        # `quick_check` would not compare the indexes with their tables.
        sql = f"PRAGMA integrity_check({table or _MOST_FAULTS})"
        try:
            return [line for (line,) in self.fetch(connection, sql, {})[:_MOST_FAULTS]]
        except sqlite3.OperationalError as error:
            if _code_of(error) != sqlite3.SQLITE_ERROR:
                raise
            return None

    def scrub(self, connection: Connection, tables: Sequence[str]) -> None:
        """Rewrites the whole file: any page may once have belonged to one of the tables."""
        # Behind a reader, every try would only add a copy of the store to the -wal file.
        self.outwait_readers(partial(self._empty_wal, connection))
        connection.execute("PRAGMA temp_store = FILE")  # The new copy may not fit in memory.
        with self._lock:
            if self.fetch(
                connection, "SELECT 1 FROM sqlite_master WHERE name = 'sqlite_stat4'", {}
            ):
                _when_free(connection, "DELETE FROM sqlite_stat4")  # ANALYZE's samples of indexes.
            _when_free(connection, "VACUUM")
        self.outwait_readers(partial(self._empty_wal, connection))

    def _empty_wal(self, connection: Connection) -> bool:
        # While it waits here it keeps writers out, so that the readers can catch up.
        connection.execute("PRAGMA busy_timeout = 200")
        with self._lock:
            is_blocked, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        connection.execute("PRAGMA busy_timeout = 0")
        return not is_blocked

    def explain(self, error: Exception) -> ThreecardError:
        code = _code_of(error)
        if code == sqlite3.SQLITE_NOTADB or self._path.is_dir():
            refusal = f"{self.label} is not a threecard store. Name another with --db."
            return BadInput(refusal).private()
        if str(error).startswith("no such table"):
            return self.table_missing(str(error))
        if code == sqlite3.SQLITE_CONSTRAINT:
            return CheckFailed(f"The store refused a row ({error}). Run `threecard audit`.")
        advice = {
            sqlite3.SQLITE_BUSY: "Another process is writing to it; try again.",
            sqlite3.SQLITE_CANTOPEN: "Check that its folder exists and may be used.",
            sqlite3.SQLITE_READONLY: "Check the permissions of the file and its folder.",
            sqlite3.SQLITE_FULL: "Free some disk space and try again.",
            sqlite3.SQLITE_IOERR: "Check that the disk is sound and has space.",
        }.get(code, "If the file is damaged, restore it from a backup.")
        return Unavailable(
            f"The store {self.label} cannot be used: {printable(str(error))}. {advice}"
        )
