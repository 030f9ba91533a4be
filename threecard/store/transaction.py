"""A transaction: SQLAlchemy writes the SQL, once, and the driver runs it.

Values come back just as the database holds them, so that the audit sees damage instead of a
conversion error, and a statement costs microseconds.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import repeat
from typing import Any, TypeVar

from sqlalchemy import ClauseElement, TableClause, cast, false, null, select

from threecard.store.backend import Backend, Connection, Inserts, Row

Named = TypeVar("Named", bound=Row)


def named(kind: type[Named], rows: Iterable[Row]) -> Iterator[Named]:
    """The driver's plain rows, with names for their columns."""
    return map(tuple.__new__, repeat(kind), rows)


@cache
def _no_rows(table: TableClause) -> ClauseElement:
    return select(*(cast(null(), each.type).label(each.name) for each in table.c)).where(false())


@lru_cache(maxsize=32)
def _for_each_of_arrays(sql: str, keys: tuple[str, ...], types: tuple[str, ...]) -> str:
    """Postgres: the query once for each place in some arrays, in one round trip."""
    for key in keys:
        sql = sql.replace(f"%({key})s", f"wanted.{key}")
    arrays = ", ".join(f"%({key})b::{kind}[]" for key, kind in zip(keys, types, strict=True))
    # OFFSET keeps the planner from making one join of it, which it might do by scanning a table.
    return (
        f"SELECT found.* FROM unnest({arrays}) AS wanted({', '.join(keys)}), "
        f"LATERAL (SELECT * FROM ({sql}) AS one OFFSET 0) AS found"
    )


class Transaction:
    # In a store of an earlier revision, the tables that it lacks. They read as empty.
    absent: tuple[TableClause, ...] = ()

    def __init__(self, backend: Backend, connection: Connection) -> None:
        self._backend, self._connection = backend, connection
        self._inserts: Inserts = {}
        self.runs_each_at_once = backend.reader.dialect.name != "sqlite"

    def _prepared(
        self, statement: ClauseElement, values: dict[str, Any]
    ) -> tuple[str, dict[str, Any]]:
        self.flush()
        compiled = self._backend.compiled
        sql, constants = compiled(statement)
        if self.absent:
            empty = (f"{table.name} AS ({compiled(_no_rows(table))[0]})" for table in self.absent)
            sql = f"WITH {', '.join(empty)} SELECT * FROM ({sql}) AS asked"
        return sql, constants | values

    def run_each(self, statement: ClauseElement, **columns: Sequence[int | bytes]) -> list[Row]:
        """The rows of a query for the first of each of these values, then the second, and so on."""
        keys, places = tuple(columns), list(zip(*columns.values(), strict=True))
        if not self.runs_each_at_once or len(places) < 2:
            each = (self.run(statement, **dict(zip(keys, at, strict=True))) for at in places)
            return [row for rows in each for row in rows]
        sql, values = self._prepared(statement, {key: list(columns[key]) for key in keys})
        types = tuple("bytea" if type(value) is bytes else "bigint" for value in places[0])
        return self._backend.fetch(self._connection, _for_each_of_arrays(sql, keys, types), values)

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

    def may_scrub(self, tables: Sequence[str]) -> bool:
        return self._backend.may_scrub(self._connection, tables)

    def missing_guards(self) -> list[str]:
        return self._backend.missing_guards(self._connection)
