"""One table for the scoreboard, and what format 3 keeps beside the log.

On Postgres each new table gets the owner and the grants of an old one, so every role works on.
"""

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


def _table(name: str, key: int, rights_of: str, /, **columns: sa.types.TypeEngine) -> None:  # type: ignore[type-arg]
    """A table whose first `key` columns are its primary key."""
    made = (
        sa.Column(column, kind, primary_key=at < key, nullable=False, autoincrement=False)
        for at, (column, kind) in enumerate(columns.items())
    )
    op.create_table(name, *made, sqlite_with_rowid=key == 1)
    if op.get_context().dialect.name == "postgresql":
        op.execute(COPY_RIGHTS.format(new=name, old=rights_of))


def upgrade() -> None:
    pass
