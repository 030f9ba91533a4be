"""A transaction: SQLAlchemy writes the SQL, once, and the driver runs it.

Values come back just as the database holds them, so that the audit sees damage instead of a
conversion error, and a statement costs microseconds.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import ClauseElement, Dialect, TableClause
from sqlalchemy.sql.compiler import SQLCompiler

from threecard.store.backend import Backend, Connection, Inserts, Row


@lru_cache(maxsize=256)
def _compile(statement: ClauseElement, dialect: Dialect) -> tuple[str, dict[str, Any]]:
    compiled = statement.compile(dialect=dialect)
    assert isinstance(compiled, SQLCompiler)
    return compiled.string, compiled.params


class Transaction:
    def __init__(self, backend: Backend, connection: Connection) -> None:
        self._backend, self._connection = backend, connection
        self._inserts: Inserts = {}

    def _prepared(
        self, statement: ClauseElement, values: dict[str, Any]
    ) -> tuple[str, dict[str, Any]]:
        self.flush()
        sql, constants = _compile(statement, self._backend.reader.dialect)
        return sql, constants | values

    def run(self, statement: ClauseElement, **values: object) -> list[Row]:
        return self._backend.fetch(self._connection, *self._prepared(statement, values))

    def stream(self, statement: ClauseElement, **values: object) -> Iterator[Row]:
        return self._backend.stream(self._connection, *self._prepared(statement, values))

    def value(self, statement: ClauseElement, **values: object) -> Any:
        """The first row's first column, or None."""
        rows = self.run(statement, **values)
        return rows[0][0] if rows else None

    def insert(self, table: TableClause, rows: Sequence[Row]) -> None:
        """Queue rows. They go to the database together, before the next statement or the commit."""
        if rows:
            self._inserts.setdefault(table, []).extend(rows)

    def flush(self) -> None:
        if self._inserts:
            inserts, self._inserts = self._inserts, {}
            self._backend.insert(self._connection, inserts)

    def commit(self) -> None:
        self._backend.commit(self._connection, self._inserts)

    def tables(self) -> set[str]:
        return self._backend.tables(self._connection)

    def missing_guards(self) -> list[str]:
        return self._backend.missing_guards(self._connection)
