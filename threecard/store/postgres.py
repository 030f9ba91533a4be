"""Postgres.

Only prepared statements outlive a transaction, and behind a pooler those are left off.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import chain, count
from typing import Any

import psycopg
from psycopg import errors
from psycopg.conninfo import make_conninfo
from psycopg.sql import SQL, Identifier
from sqlalchemy import TableClause, create_engine

from threecard.errors import BadInput, CheckFailed, ThreecardError, Unavailable
from threecard.store.backend import LOCK_WAIT_SECONDS, POOL, Backend, Connection, Inserts, Row
from threecard.store.postgres_address import label_of, read_address
from threecard.store.schema import GUARDED_TABLES, ON_CONFLICT, POSTGRES_FUNCTION
from threecard.text import printable

# A host that has gone is given up after 15 s, but a slow statement is waited for.
_DEFAULTS = {
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "5",
    "tcp_user_timeout": "15000",
    "application_name": "threecard",
}
# As pg_dump does: timeouts meant for stray queries would end an honest audit, export or rebuild.
# The last one came with Postgres 17.
_SET_TIMEOUTS = """
    SELECT set_config('statement_timeout', '0', true),
        set_config('lock_timeout', '{lock}', true),
        set_config('idle_in_transaction_session_timeout', '{idle}', true),
        CASE WHEN current_setting('transaction_timeout', true) IS NOT NULL
            THEN set_config('transaction_timeout', '0', true) END
"""
_BEGIN_READ = (
    "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;" + _SET_TIMEOUTS.format(lock=0, idle=0)
).encode()
# Every writer waits for the lock, so its holder may not stall. A commit waits for the disk, and for
# a synchronous standby if there is one.
_BEGIN_WRITE = f"""
    BEGIN ISOLATION LEVEL READ COMMITTED;
    {_SET_TIMEOUTS.format(lock=f"{LOCK_WAIT_SECONDS}s", idle="30s")},
        CASE WHEN current_setting('synchronous_commit') IN ('off', 'local')
            THEN set_config('synchronous_commit', 'on', true) END;
""".encode()
# Sequences leave gaps and commit out of order, so games and leaves are numbered under one lock.
# Any role could take an advisory lock, but this needs the right to change the table. The mode
# excludes only itself and VACUUM, which a table that hardly ever changes does not need.
_TAKE_LOCK = _BEGIN_WRITE + b"LOCK TABLE server_keys IN SHARE UPDATE EXCLUSIVE MODE;"
# There may be no table to lock yet. Whoever else creates this one waits for our transaction to end.
_TAKE_MIGRATION_LOCK = b"CREATE TABLE threecard_migrating (); DROP TABLE threecard_migrating"
# A standby has its primary's system identifier. Roles may differ in their search paths.
_PLACE = """
    SELECT concat_ws('/', 'postgres', system_identifier, quote_ident(current_database()), coalesce(
        (SELECT relnamespace::regnamespace::text FROM pg_class WHERE oid = to_regclass('leaves')),
        quote_ident(current_schema())
    )) FROM pg_control_system()
"""
# tgtype 58 is BEFORE, for each statement, on DELETE, UPDATE and TRUNCATE; 62 adds INSERT.
_GUARDED = """
    SELECT c.relname::text FROM pg_trigger t
    JOIN pg_class c ON c.oid = t.tgrelid JOIN pg_proc p ON p.oid = t.tgfoid
    WHERE pg_table_is_visible(c.oid) AND t.tgenabled = 'A'
        AND t.tgtype = CASE c.relname WHEN 'log' THEN 62 ELSE 58 END
        AND t.tgqual IS NULL AND t.tgattr::text = '' AND p.prosrc = %(source)s
"""
_TABLES = """
    SELECT relname::text FROM pg_class WHERE relkind IN ('r', 'p') AND pg_table_is_visible(oid)
"""
# Those that VACUUM has regard for: writers anywhere, and readers here or on a replica.
_OLDER_TRANSACTIONS = """
    SELECT pid FROM pg_stat_activity
    WHERE usesysid IS NOT NULL AND pid <> pg_backend_pid() AND age(%(now)s::text::xid) <= greatest(
        age(backend_xid),
        CASE WHEN datname IS NULL OR datname = current_database() THEN age(backend_xmin) END
    )
"""
_FILE_AND_OWNERSHIP = """
    SELECT relfilenode, pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = %(table)s::regclass
"""
_COPY_FROM_ROWS = 40
_ROWS_AT_ONCE = 1000
_ROWS_A_FETCH = 2000
_TYPES = {"big_integer": "int8", "integer": "int4", "text": "text", "large_binary": "bytea"}


def _types_of(table: TableClause) -> list[str]:
    return [_TYPES[column.type.__visit_name__] for column in table.c]


@lru_cache(maxsize=256)
def _insert_sql(shapes: tuple[tuple[TableClause, int], ...]) -> bytes:
    """One statement that inserts so many rows into each table, to save round trips."""
    numbers = count(1)
    parts = []
    for index, (table, rows) in enumerate(shapes):
        values = ",".join(
            f"({','.join(f'${next(numbers)}' for _ in table.c)})" for _ in range(rows)
        )
        parts.append(
            f"t{index} AS (INSERT INTO {table.name} ({','.join(table.c.keys())}) "
            f"VALUES {values}{ON_CONFLICT.get(table, '')})"
        )
    return f"WITH {', '.join(parts)} SELECT".encode()


@contextmanager
def _one_round_trip(connection: Connection) -> Iterator[None]:
    """Raises the first error. By itself psycopg would also log those that follow from it."""
    failures = []
    try:
        with connection.pipeline():
            try:
                yield
            except psycopg.Error as error:
                failures.append(error)
    except psycopg.Error as error:
        failures.append(error)
    if failures:
        raise failures[0]


def _is_pooled(connection: Connection) -> bool:
    """A pooler greets its client with a process number that it made up."""
    [process] = connection.execute("SELECT pg_backend_pid()").fetchone()
    return bool(process != connection.info.backend_pid)


class Postgres(Backend):
    driver_error = psycopg.Error
    shares_database = True
    place_query = _PLACE

    def __init__(self, location: str) -> None:
        self._settings = _DEFAULTS | read_address(location) | {"client_encoding": "utf8"}
        self._threshold = self._settings.pop("prepare_threshold", None)
        self.label, self.location = label_of(self._settings), location
        hosts = (
            self._settings.get("host") or self._settings.get("hostaddr") or os.getenv("PGHOST", "")
        )
        # A standby may lag, so it is read only if no other host is named.
        readers_host = "primary" if "," in hosts else "any"
        self._cursor_numbers = count()
        self.reader, self.writer = (
            create_engine(
                "postgresql+psycopg://",
                creator=partial(self._connect, host),
                isolation_level="AUTOCOMMIT",
                use_native_hstore=False,
                **POOL,
            )
            for host in (readers_host, "primary")
        )

    def _connect(self, host: str) -> Connection:
        settings = {"target_session_attrs": host} | self._settings
        connection = psycopg.connect(make_conninfo(**settings), autocommit=True)
        if self._threshold is not None:
            connection.prepare_threshold = (
                None if self._threshold == "none" else int(self._threshold)
            )
        elif _is_pooled(connection):
            # Otherwise a statement's name could lead to one that another client prepared.
            connection.prepare_threshold = None
        return connection

    def exists(self) -> bool:
        return True

    def begin_read(self, connection: Connection) -> None:
        connection.execute(_BEGIN_READ, prepare=False)

    def begin_migration(self, connection: Connection) -> None:
        connection.execute(_BEGIN_WRITE + _TAKE_MIGRATION_LOCK, prepare=False)

    def begin_write(self, connection: Connection, query: str) -> Row:
        # As a statement of its own, the query sees all that the lock's last holder wrote.
        answer = connection.execute(_TAKE_LOCK + query.encode(), prepare=False).set_result(-1)
        row: Row = answer.fetchone()
        return row

    def commit(self, connection: Connection, inserts: Inserts) -> None:
        few = self._insert_the_many(connection, inserts)
        try:
            with _one_round_trip(connection):
                self._insert_values(connection, few)
                connection.execute(b"COMMIT")
        except psycopg.OperationalError as error:
            # Class 08 is a pooler's word that it lost the server, and 57P a server's as it stops.
            if error.sqlstate is None or error.sqlstate.startswith(("08", "57P")):
                raise self.commit_in_doubt(self._cause(error)) from None
            raise

    def fetch(self, connection: Connection, sql: str, values: Mapping[str, Any]) -> list[Row]:
        cursor = connection.execute(sql, values, binary=True)
        return cursor.fetchall() if cursor.pgresult.nfields else []

    def stream(self, connection: Connection, sql: str, values: Mapping[str, Any]) -> Iterator[Row]:
        return chain.from_iterable(self._batches(connection, sql, values))

    def _batches(
        self, connection: Connection, sql: str, values: Mapping[str, Any]
    ) -> Iterator[list[Row]]:
        name = f"threecard_{next(self._cursor_numbers)}"
        connection.execute(f"DECLARE {name} NO SCROLL CURSOR FOR {sql}", values, prepare=False)
        more, last_size = f"FETCH {_ROWS_A_FETCH} FROM {name}", _ROWS_A_FETCH
        while last_size == _ROWS_A_FETCH:
            batch = connection.execute(more, binary=True, prepare=False).fetchall()
            last_size = len(batch)
            yield batch
        # Otherwise it would last as long as the transaction, and an audit opens thousands.
        connection.execute(f"CLOSE {name}", prepare=False)

    def insert(self, connection: Connection, inserts: Inserts) -> None:
        self._insert_values(connection, self._insert_the_many(connection, inserts))

    def _insert_the_many(self, connection: Connection, inserts: Inserts) -> Inserts:
        """Fill the tables that get many rows, and return what is left."""
        few = {}
        for table, rows in inserts.items():
            if len(rows) < _COPY_FROM_ROWS:
                few[table] = rows
            elif table in ON_CONFLICT:
                for start in range(0, len(rows), _ROWS_AT_ONCE):
                    self._insert_values(connection, {table: rows[start : start + _ROWS_AT_ONCE]})
            else:
                self._copy(connection, table, rows)
        return few

    def _insert_values(self, connection: Connection, inserts: Inserts) -> None:
        if not inserts:
            return
        sql = _insert_sql(tuple((table, len(rows)) for table, rows in inserts.items()))
        values = list(chain.from_iterable(chain.from_iterable(inserts.values())))
        psycopg.RawCursor(connection).execute(sql, values)

    def _copy(self, connection: Connection, table: TableClause, rows: list[Row]) -> None:
        sql = f"COPY {table.name} ({','.join(table.c.keys())}) FROM STDIN (FORMAT BINARY)"
        with connection.cursor().copy(sql) as copy:
            copy.set_types(_types_of(table))
            for row in rows:
                copy.write_row(row)

    def tables(self, connection: Connection) -> set[str]:
        return {name for (name,) in self.fetch(connection, _TABLES, {})}

    def missing_guards(self, connection: Connection) -> list[str]:
        guarded = self.fetch(connection, _GUARDED, {"source": POSTGRES_FUNCTION})
        return [f"{table}_guard" for table in GUARDED_TABLES if (table,) not in guarded]

    def may_scrub(self, connection: Connection, tables: Sequence[str]) -> bool:
        rows = (self.fetch(connection, _FILE_AND_OWNERSHIP, {"table": each}) for each in tables)
        return all(is_owner for [(_, is_owner)] in rows)

    def scrub(self, connection: Connection, tables: Sequence[str]) -> None:
        """Postgres's own write-ahead log, its replicas and its backups are out of reach."""
        # A deleted row is kept for as long as an older transaction might ask for it.
        [(now,)] = self.fetch(connection, "SELECT pg_current_xact_id()::xid::text", {})
        self.outwait_readers(lambda: not self.fetch(connection, _OLDER_TRANSACTIONS, {"now": now}))
        for table in tables:
            self.outwait_readers(partial(self._rewrite, connection, table))

    def _rewrite(self, connection: Connection, table: str) -> bool:
        """Says whether the table was free. Queueing for its lock would hold up everyone else."""
        file_of = partial(self.fetch, connection, _FILE_AND_OWNERSHIP, {"table": table})
        [(old_file, is_owner)] = file_of()
        if not is_owner:
            raise Unavailable(
                f"What was deleted is still in the files of {self.label}, because only the owner "
                f"of the table `{table}` may rewrite it. Run this again as that role."
            )
        # Plain VACUUM leaves the bytes where they are. ANALYZE replaces the planner's samples.
        connection.execute(SQL("VACUUM (FULL, ANALYZE, SKIP_LOCKED) {}").format(Identifier(table)))
        [(new_file, _)] = file_of()
        return bool(new_file != old_file)

    def _cause(self, error: Exception) -> str:
        first_line = str(error).split("\n")[0]
        for secret in (value for key, value in self._settings.items() if "password" in key):
            first_line = first_line.replace(secret, "***") if secret else first_line
        return printable(" ".join(first_line.split()).rstrip("."))

    def explain(self, error: Exception) -> ThreecardError:
        cause = self._cause(error)
        if isinstance(error, errors.UntranslatableCharacter):
            refusal = BadInput("The text has a character that cannot be stored here.")
            # The command line prints notes, and the server does not send them.
            refusal.add_note(f"{self.label} says: {cause}. Use a database whose encoding is UTF8.")
            return refusal
        if isinstance(error, errors.UndefinedTable):
            return self.table_missing(cause)
        if isinstance(error, psycopg.IntegrityError | psycopg.DataError):
            return CheckFailed(f"The store refused a row ({cause}). Run `threecard audit`.")
        return Unavailable(f"The database {self.label} cannot be used: {cause}. {_advice(error)}")


def _advice(error: Exception) -> str:
    match error:
        case errors.InsufficientPrivilege():
            return (
                "Connect as a role that may do this. If the store or this release is new, run "
                "`threecard db upgrade` as the owner. The owner also gives a new role its rights, "
                "with the GRANT statements in docs/databases.md."
            )
        case errors.DiskFull():
            return "Free some disk space and try again."
        case errors.DuplicatePreparedStatement() | errors.InvalidSqlStatementName():
            return "Behind a pooler such as PgBouncer, add ?prepare_threshold=none to the URL."
        case errors.InvalidSchemaName():
            return "Make the schema that search_path names, with CREATE SCHEMA."
        case errors.QueryCanceled():
            return "If statement_timeout ended it, lift that for this role and try again."
        case errors.LockNotAvailable():
            return "Another process is writing to it; try again."
        case errors.ReadOnlySqlTransaction():
            return "Connect to the primary, as a role that may write."
    if "hot standby" in str(error):
        return "Name the primary too, or promote this standby. Only the primary can be written to."
    return "Check that Postgres is running and that the URL is right."
