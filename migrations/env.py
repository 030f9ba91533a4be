"""Alembic's entry point, for the `alembic` command and for threecard, which passes a connection."""

from contextlib import closing
from types import SimpleNamespace
from typing import Any

from alembic import context
from sqlalchemy import ARRAY, Connection, Text, TextClause, bindparam

from threecard.store.database import Database, default_location
from threecard.store.schema import REVISION, metadata


def is_ours(name: str | None, kind: str, _: object) -> bool:
    """Other programs' tables may stand beside ours."""
    return kind != "table" or name in metadata.tables


def migrate(connection: Connection) -> None:
    context.configure(connection=connection, target_metadata=metadata, include_name=is_ours)
    context.run_migrations()


def print_script(dialect: str) -> None:
    context.configure(
        dialect_name=dialect,
        dialect_opts={"paramstyle": "named"},
        literal_binds=True,
        transactional_ddl=True,
    )
    context.get_bind().scalars = run_in_script  # type: ignore[method-assign, assignment]
    with context.begin_transaction():
        context.run_migrations()


def run_in_script(query: TextClause, values: dict[str, Any]) -> SimpleNamespace:
    """Revision 0002 runs statements that a query returns. In a script, Postgres has to do that."""
    typed = (
        bindparam(name, value, ARRAY(Text) if isinstance(value, list) else Text)
        for name, value in values.items()
        if f":{name}" in query.text
    )
    sql = query.bindparams(*typed).compile(
        context.get_bind(), compile_kwargs={"literal_binds": True}
    )
    context.execute(
        f"DO $$ DECLARE each text; BEGIN FOR each IN {sql} LOOP EXECUTE each; END LOOP; END $$"
    )
    return SimpleNamespace(all=list)


if given := context.config.attributes.get("connection"):
    migrate(given)
elif context.is_offline_mode():
    print_script(Database(default_location()).dialect)
else:
    with closing(Database(default_location())) as database:
        with database.migrating() as locked:
            migrate(locked)
            is_current = context.get_context().get_current_revision() == REVISION
        if is_current:
            database.rebuild_if_stale()
