"""A store: opening it, keeping its schema current, and its transactions."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from threading import BoundedSemaphore, Lock
from typing import NoReturn, TypeVar

import sqlalchemy
from sqlalchemy import Engine, PoolProxiedConnection, exc, select, text

from threecard.errors import BadInput, Conflict, NotFound, Unavailable
from threecard.results import Progress, no_progress
from threecard.store import schema
from threecard.store.backend import MOST_READERS, Connection
from threecard.store.location import backend_for
from threecard.store.log_reader import LogReader
from threecard.store.transaction import Transaction
from threecard.store.writer import ENDS, HeadKeeper, Writer
from threecard.text import quoted

Answer = TypeVar("Answer")

_REVISION = select(schema.alembic_version)
_READ_WAIT_SECONDS = 30
_OWN_SCHEMA = (
    " Or give threecard a schema of its own: run CREATE SCHEMA threecard, and add "
    "?options=-csearch_path%3Dthreecard to the URL."
)
# Alembic keeps its state in module globals.
_ALEMBIC = Lock()


def default_location() -> str:
    return os.environ.get("THREECARD_DB") or "threecard.db"


class Database:
    """Connects on first use. Reading never creates or changes a store; writing does both."""

    def __init__(self, location: str) -> None:
        self._backend = backend_for(location)
        self.label, self.location = self._backend.label, self._backend.location
        self.dialect = self._backend.reader.dialect.name
        self.keeper: HeadKeeper | None = None
        self._readable = self._writable = False
        # Readers queue here, since the pool does not wake its own queue when connecting fails.
        self._read_turns = BoundedSemaphore(MOST_READERS)
        # Writers take turns anyway, so they share one connection, which stays out of the pool.
        self._write_turn = Lock()
        self._write_connection: PoolProxiedConnection | None = None

    def close(self) -> None:
        with self._write_turn:
            if self._write_connection is not None:
                self._write_connection.close()
                self._write_connection = None
            if self.keeper:
                self.keeper.close()
        self._backend.close()

    @cached_property
    def place(self) -> str:
        """Where the store is, or would be made, however it was named.

        That is a SQLite file's real path, or a Postgres cluster, database and schema, whichever
        host serves them. It outlasts a failover, and a restore under the same name.
        """
        if self._backend.place_query is None:
            return self.location
        with self._snapshot() as transaction:
            return str(transaction.value(text(self._backend.place_query)))

    def not_found(self) -> NotFound:
        return NotFound(
            f"There is no store at {self.label}. "
            "`threecard new-game` makes one, and --db names another."
        ).private()

    @contextmanager
    def reading(self) -> Iterator[LogReader]:
        """One snapshot. A store of an earlier revision is read as it is: it may be evidence."""
        if not (self._readable or self._backend.exists()):
            raise self.not_found()
        with self._snapshot() as transaction:
            if not self._readable:
                if (revision := self._revision_in(transaction)) is None:
                    raise self.not_found()
                transaction.absent = schema.EARLIER_REVISIONS.get(revision, ())
                self._readable = revision == schema.REVISION
            yield LogReader(transaction)

    def prepare_to_write(self) -> None:
        if not self._writable:
            self.upgrade()

    def writing(self) -> AbstractContextManager[Writer]:
        """The log's one write lock. Everything is durable on leaving, or nothing is stored."""
        self.prepare_to_write()
        return self._writing()

    @contextmanager
    def _writing(self) -> Iterator[Writer]:
        backend = self._backend
        with self._write_turn, backend.write_lock():
            pooled, self._write_connection = self._write_connection, None
            try:
                begin = partial(backend.begin_write, query=ENDS)
                pooled, ends = self._begin(backend.writer, begin, pooled)
                writer = Writer(Transaction(backend, pooled.driver_connection), ends, self.keeper)
                yield writer
                writer.commit()
            except BaseException as error:
                self._fail(pooled, error)
            finally:
                if pooled is not None and pooled.is_valid:
                    self._write_connection = pooled

    def checking_files(self) -> AbstractContextManager[Callable[[], list[str]]]:
        """Has SQLite check its pages and indexes on another thread while the block runs.

        It gives a function that waits for the end, and returns a sentence for each fault.
        """
        if not self._readable and self.revision() is None:
            raise self.not_found()
        return self._backend.checking_files()

    def scrub(self, tables: Sequence[str]) -> None:
        """Clear the database's files of what has been deleted from these tables.

        Call it outside `reading` and `writing`. It raises `Unavailable` if traces may be left,
        as when a long reader is in the way, and can then be called again.
        """
        self.prepare_to_write()
        pooled = None
        try:
            pooled, _ = self._begin(self._backend.writer, self._backend.begin_read)
            pooled.rollback()  # That only proved the connection alive.
            self._backend.scrub(pooled.driver_connection, tables)
        except BaseException as error:
            self._fail(pooled, error)
        finally:
            if pooled is not None and pooled.is_valid:
                pooled.invalidate()  # Its settings are no longer a writer's.

    @contextmanager
    def _snapshot(self) -> Iterator[Transaction]:
        backend, pooled = self._backend, None
        if not self._read_turns.acquire(timeout=_READ_WAIT_SECONDS):
            raise self._busy()
        try:
            pooled, _ = self._begin(backend.reader, backend.begin_read)
            yield Transaction(backend, pooled.driver_connection)
            backend.end_read(pooled.driver_connection)
        except BaseException as error:
            self._fail(pooled, error)
        finally:
            if pooled is not None and pooled.is_valid:
                if not backend.is_reusable(pooled.driver_connection):
                    pooled.invalidate()
                pooled.close()
            self._read_turns.release()

    def _begin(
        self,
        engine: Engine,
        begin: Callable[[Connection], Answer],
        pooled: PoolProxiedConnection | None = None,
        may_retry: bool = True,
    ) -> tuple[PoolProxiedConnection, Answer]:
        pooled = pooled or engine.raw_connection()
        try:
            return pooled, begin(pooled.driver_connection)
        except BaseException:
            was_cut_off = getattr(pooled.driver_connection, "closed", False)
            pooled.invalidate()
            if not (was_cut_off and may_retry):
                raise
            # The server has restarted since the pool's connections were made.
            engine.dispose()
            return self._begin(engine, begin, may_retry=False)

    def _fail(self, pooled: PoolProxiedConnection | None, error: BaseException) -> NoReturn:
        """Roll back, and raise the error in words for a user."""
        if pooled is not None and pooled.is_valid:
            # After more than a plain refusal, a half-read cursor may still hold the old snapshot.
            is_clean = False
            with suppress(self._backend.driver_error):
                pooled.rollback()
                is_clean = isinstance(error, NotFound | Conflict | BadInput)
            if not is_clean:
                pooled.invalidate()
        cause = error.orig if isinstance(error, exc.DBAPIError) else error
        if isinstance(cause, self._backend.driver_error):
            raise self._backend.explain(cause) from None
        if isinstance(error, exc.TimeoutError):
            raise self._busy() from None
        raise error

    def _busy(self) -> Unavailable:
        return Unavailable(f"Every connection to {self.label} is busy. Try again.")

    def revision(self) -> str | None:
        """The schema's revision, or None where a store could be made. Others are refused."""
        if not self._backend.exists():
            return None
        with self._snapshot() as transaction:
            return self._revision_in(transaction)

    def _revision_in(self, transaction: Transaction) -> str | None:
        tables = transaction.tables()
        if self._backend.shares_database:
            tables &= {schema.alembic_version.name, *schema.metadata.tables}
        if not tables:
            return None
        revision = transaction.value(_REVISION) if "alembic_version" in tables else None
        if revision in (schema.REVISION, *schema.EARLIER_REVISIONS):
            return str(revision)
        if revision is None or not (str(revision).startswith("threecard") or "leaves" in tables):
            raise BadInput(
                f"{self.label} is not a threecard store: it holds other tables. "
                f"Name another with --db.{_OWN_SCHEMA if self._backend.shares_database else ''}"
            ).private()
        raise Conflict(
            f"The store {self.label} is from a newer release (schema {quoted(revision)}), "
            "and was left untouched. Upgrade threecard."
        ).private()

    def upgrade(self, progress: Progress = no_progress) -> bool:
        """Create the store or bring its schema up to date, and say whether that was needed."""
        if behind := self.revision() != schema.REVISION:
            with _ALEMBIC, self.migrating() as connection:
                # Another process may have got here first.
                transaction = Transaction(self._backend, connection.connection.driver_connection)
                if behind := self._revision_in(transaction) != schema.REVISION:
                    _migrate(connection)
        else:
            with self._connected_to_write():
                pass  # A restored SQLite file may not be in WAL mode yet.
        behind |= self.rebuild_if_stale(progress)
        self._readable = self._writable = True
        return behind

    def rebuild_if_stale(self, progress: Progress = no_progress) -> bool:
        """Fill the read models that a migration left empty, and say whether that was needed."""
        with self._snapshot() as transaction:
            if LogReader(transaction).has_scoreboard:
                return False
        with self._writing() as writer:
            if not writer.reader().has_scoreboard:
                writer.rebuild_read_models(progress)
        return True

    @contextmanager
    def migrating(self) -> Iterator[sqlalchemy.Connection]:
        """A locked transaction for Alembic, which takes no lock of its own."""
        with self._connected_to_write() as connection, connection.begin():
            self._backend.begin_migration(connection.connection.driver_connection)
            yield connection

    @contextmanager
    def _connected_to_write(self) -> Iterator[sqlalchemy.Connection]:
        try:
            with self._backend.writer.connect() as connection, self._backend.write_lock():
                self._backend.prepare_for_writes(connection.connection.driver_connection)
                yield connection
        except Exception as error:
            self._fail(None, error)


def _migrate(connection: sqlalchemy.Connection) -> None:
    # Alembic takes a quarter of a second to import, and is rarely needed.
    from alembic import command, config

    here = Path(__file__).parent
    in_wheel, in_checkout = here / "migrations", here.parents[1] / "migrations"
    folder = in_wheel if in_wheel.is_dir() else in_checkout
    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(folder).replace("%", "%%"))
    command.upgrade(settings, schema.REVISION)
