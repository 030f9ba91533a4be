"""What differs between SQLite and Postgres."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property, lru_cache
from typing import Any

from sqlalchemy import ClauseElement, Engine, TableClause
from sqlalchemy.sql.compiler import SQLCompiler

from threecard.errors import CheckFailed, CommitInDoubt, ThreecardError, Unavailable
from threecard.text import printable

Row = tuple[Any, ...]
Inserts = dict[TableClause, list[Row]]
Connection = Any  # The driver's own, in autocommit mode: transactions are begun by hand.

LOCK_WAIT_SECONDS = 60
SCRUB_WAIT_SECONDS = 10.0
MOST_READERS = 16
POOL: dict[str, Any] = {
    "pool_size": 8,
    "max_overflow": MOST_READERS - 8,
    "pool_reset_on_return": None,
}


class Backend(ABC):
    label: str  # Where the store is, fit to print: it holds no password.
    location: str  # How another process finds it, from any working folder.
    place_query: str | None = None  # Finds `Database.place`, if `location` is not that already.
    reader: Engine
    writer: Engine
    driver_error: type[Exception]
    shares_database: bool  # Whether other programs' tables may stand beside ours.

    @abstractmethod
    def exists(self) -> bool: ...

    @cached_property
    def compiled(self) -> Callable[[ClauseElement], tuple[str, dict[str, Any]]]:
        """A statement's SQL and constants. A shared cache would keep dropped stores open."""

        @lru_cache(maxsize=256)
        def compiled(statement: ClauseElement) -> tuple[str, dict[str, Any]]:
            sql = statement.compile(self.reader, compile_kwargs={"render_postcompile": True})
            assert isinstance(sql, SQLCompiler)
            return sql.string, sql.params

        return compiled

    def close(self) -> None:
        # Readers first: SQLite folds its -wal file back in when the last writer closes.
        self.reader.dispose()
        self.writer.dispose()

    @abstractmethod
    def begin_read(self, connection: Connection) -> None:
        """Begin a transaction that sees one snapshot and can change nothing."""

    def end_read(self, connection: Connection) -> None:
        connection.commit()

    def is_reusable(self, connection: Connection) -> bool:
        return True

    def write_lock(self) -> AbstractContextManager[None]:
        """Held round every write transaction, where the database's own locks are not enough."""
        return nullcontext()

    def prepare_for_writes(self, connection: Connection) -> None:  # noqa: B027
        """Make the settings that belong to the database, once it is known to be ours."""

    @abstractmethod
    def begin_migration(self, connection: Connection) -> None:
        """Begin a transaction that keeps other migrations out. There may be no tables yet."""

    @abstractmethod
    def begin_write(self, connection: Connection, query: str) -> Row:
        """Begin a durable transaction that holds the log's one write lock, and ask for one row.

        This and `commit` do two things each, because a round trip costs more than most statements.
        """

    @abstractmethod
    def commit(self, connection: Connection, inserts: Inserts) -> None:
        """Insert these last rows, and commit. Raises `CommitInDoubt` if the outcome is unknown."""

    @abstractmethod
    def fetch(self, connection: Connection, sql: str, values: Mapping[str, Any]) -> list[Row]: ...

    @abstractmethod
    def stream(self, connection: Connection, sql: str, values: Mapping[str, Any]) -> Iterator[Row]:
        """As `fetch`, holding only a few rows at a time."""

    @abstractmethod
    def insert(self, connection: Connection, inserts: Inserts) -> None: ...

    @abstractmethod
    def tables(self, connection: Connection) -> set[str]: ...

    @abstractmethod
    def missing_guards(self, connection: Connection) -> list[str]: ...

    @contextmanager
    def checking_files(self) -> Iterator[Callable[[], list[str]]]:
        """See `Database.checking_files`. Postgres keeps its files to itself."""
        yield list

    def may_scrub(self, connection: Connection, tables: Sequence[str]) -> bool:
        return True

    @abstractmethod
    def scrub(self, connection: Connection, tables: Sequence[str]) -> None:
        """Rewrite the files that may hold rows deleted from these tables. Needs no transaction."""

    def outwait_readers(self, attempt: Callable[[], bool]) -> None:
        """Repeat a step of `scrub` until no reader is in its way."""
        give_up = time.monotonic() + SCRUB_WAIT_SECONDS
        while not attempt():
            if time.monotonic() > give_up:
                raise Unavailable(
                    f"What was deleted is still in the files of {self.label}, because a reader "
                    "such as an audit, an export or a backup is using them. "
                    "Run this again when it has finished."
                )
            time.sleep(0.02)

    @abstractmethod
    def explain(self, error: Exception) -> ThreecardError:
        """The driver's error, in words for a user."""

    def table_missing(self, cause: str) -> CheckFailed:
        return CheckFailed(
            f"The store {self.label} has lost a table ({printable(cause)}). If the log's own are "
            "whole, `threecard export` it and `threecard import` that into a new store."
        ).private()

    def commit_in_doubt(self, cause: str) -> CommitInDoubt:
        return CommitInDoubt(
            f"The store {self.label} failed during a commit: {cause}. The write may or may not "
            "have been stored, so look before you repeat it."
        )
