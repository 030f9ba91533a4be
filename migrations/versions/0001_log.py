"""The log with its guards, the read models, and what a table keeps outside the log."""

import secrets

import sqlalchemy as sa
from alembic import op

from threecard.store.guards import statements_for

revision = "threecard_0001"
down_revision = None

# SQLite makes a key the row's own address only if it is declared INTEGER.
NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def _table(name: str, key: int, /, **columns: sa.types.TypeEngine) -> sa.Table:  # type: ignore[type-arg]
    """A table whose first `key` columns are its primary key."""
    return op.create_table(
        name,
        *(
            sa.Column(
                column,
                kind,
                primary_key=at < key,
                nullable=column == "deadline",
                autoincrement=False,
            )
            for at, (column, kind) in enumerate(columns.items())
        ),
        sqlite_with_rowid=key == 1 and next(iter(columns.values())) is NUMBER,
    )


def upgrade() -> None:
    small, text, binary = sa.Integer(), sa.Text(), sa.LargeBinary()

    log = _table("log", 1, origin=text)
    op.bulk_insert(log, [{"origin": f"threecard/{secrets.token_hex(16)}"}])
    _table(
        "events",
        2,
        game_id=NUMBER,
        seq=small,
        type=text,
        data=text,
        recorded_at=NUMBER,
        hash=binary,
    )
    _table("leaves", 1, leaf=NUMBER, game_id=NUMBER, seq=small, hash=binary)
    op.create_index("leaves_by_game", "leaves", ["game_id", "seq"])
    _table("nodes", 2, tier=small, position=NUMBER, hash=binary)
    for statement in statements_for(op.get_bind().dialect.name):
        op.execute(statement)

    _table(
        "games",
        1,
        game_id=NUMBER,
        status=text,
        started_at=NUMBER,
        rules=text,
        deck=text,
        players=small,
        rounds=small,
        wins=text,
        winners=text,
        deadline=NUMBER,
    )
    op.create_index("games_by_time", "games", ["started_at"])
    waiting = sa.text("deadline IS NOT NULL")
    op.create_index(
        "open_tables", "games", ["deadline"], sqlite_where=waiting, postgresql_where=waiting
    )
    rare = sa.text("status <> 'ended'")
    op.create_index(
        "games_by_status", "games", ["status", "game_id"], sqlite_where=rare, postgresql_where=rare
    )
    _table("seats", 2, game_id=NUMBER, player=small, name=NAME)
    op.create_index("seats_by_name", "seats", ["name", "game_id"])
    _table("scores", 1, name=NAME, wins=NUMBER, ties=NUMBER, losses=NUMBER)

    _table("house_seeds", 1, game_id=NUMBER, seed=text)
    _table("seat_tokens", 2, game_id=NUMBER, player=small, token_hash=binary)
    _table("answers", 1, key_hash=binary, request_hash=binary, answer=binary, created_at=NUMBER)
    op.create_index("answers_by_age", "answers", ["created_at"])
