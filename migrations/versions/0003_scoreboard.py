"""One read model for the scoreboard, what format 3 keeps beside the log, and a club's members.

The read model is made empty and marked as stale, for the next writer to fill from the events.
On Postgres each new table gets the owner and the grants of an old one, so every role works on.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "threecard_0003"
down_revision = "threecard_0002"

NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")

# A superuser may be the one who migrates. The owner of a table must be able to create it.
COPY_RIGHTS = """
DO $$ DECLARE statement text; BEGIN FOR statement IN
    SELECT 'ALTER TABLE {new} OWNER TO ' || relowner::regrole::text
    FROM pg_class WHERE oid = '{old}'::regclass AND pg_has_role(relowner, 'USAGE')
        AND has_schema_privilege(relowner, current_schema(), 'CREATE')
    UNION ALL
    SELECT 'GRANT ' || privilege_type || ' ON {new} TO '
        || CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
    FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner)))
    WHERE oid = '{old}'::regclass AND privilege_type IN ('SELECT', 'INSERT', 'UPDATE', 'DELETE')
LOOP EXECUTE statement; END LOOP; END $$
"""


def _table(name: str, key: int, rights_of: str, /, **columns: Any) -> None:
    """A table whose first `key` columns are its primary key."""
    made = (
        sa.Column(column, kind, primary_key=at < key, nullable=False, autoincrement=False)
        for at, (column, kind) in enumerate(columns.items())
    )
    op.create_table(name, *made, sqlite_with_rowid=False)
    if op.get_context().dialect.name == "postgresql":
        op.execute(COPY_RIGHTS.format(new=name, old=rights_of))


def upgrade() -> None:
    small, text, binary = sa.Integer(), sa.Text(), sa.LargeBinary()
    counts = {"wins": NUMBER, "ties": NUMBER, "losses": NUMBER, "chips": NUMBER}

    for table in ("scores", "key_standings", "seat_results"):
        op.drop_table(table)
    seat = {"game_id": NUMBER, "player": small, "key": NAME, "bot": small}
    _table("seat_results", 2, "seats", **seat, **counts, name=NAME, bought=NUMBER, counted=text)
    rank: list[Any] = [
        "counted",
        "bot",
        *map(sa.text, ("wins DESC", "ties DESC")),
        "name",
        "game_id",
        "player",
    ]
    rare = sa.text("counted <> 'together'")
    op.create_index(
        "results_by_rank", "seat_results", rank, sqlite_where=rare, postgresql_where=rare
    )
    group = {"play": NAME, "bot": small, "chosen": small, "invite_only": small}
    _table("scores", 6, "seats", name=NAME, key=NAME, **group, **counts)
    _table("stale_read_models", 1, "seats", revision=NAME)
    op.execute(
        f"INSERT INTO stale_read_models SELECT '{revision}' WHERE EXISTS (SELECT 1 FROM events)"
    )

    _table("sealed_seeds", 2, "house_seeds", game_id=NUMBER, commitment=NAME, seed=text)
    op.add_column("table_hosts", sa.Column("host_token_hash", binary))
    op.add_column("table_hosts", sa.Column("rematch_of", NUMBER))
    op.add_column("table_hosts", sa.Column("place_hash", binary))
    op.create_index("hosts_by_rematch", "table_hosts", ["rematch_of"])
    op.add_column("seat_tokens", sa.Column("address_hash", binary))

    member = {"member_id": NUMBER}
    _table("club_members", 1, "house_seeds", **member, name=NAME, is_host=small, is_removed=small)
    secret = {"secret_hash": binary, "kind": text, **member, "salt": binary}
    _table("club_passes", 1, "house_seeds", pass_id=NAME, **secret, created_at=NUMBER)
    _table("club_keys", 1, "house_seeds", key=NAME, **member)
    _table("club_seats", 2, "house_seeds", game_id=NUMBER, player=small, **member)
    _table("club_address", 1, "house_seeds", url=NAME)
