"""The triggers with which the database itself refuses changes to the log.

The audit compares each trigger's whole definition with the one here, since a trigger of the right
name that does nothing guards nothing. So changing a definition takes a migration.
"""

_KEYS = {
    "log": "1",
    "events": "game_id = NEW.game_id AND seq = NEW.seq",
    "leaves": "leaf = NEW.leaf",
    "nodes": "tier = NEW.tier AND position = NEW.position",
}
GUARDED_TABLES = tuple(_KEYS)


def _sqlite_triggers(table: str) -> dict[str, str]:
    conditions = {
        # An import gives an empty store the origin of the log that it brings.
        "update": " WHEN EXISTS (SELECT 1 FROM leaves)" if table == "log" else "",
        "delete": "",
        # REPLACE removes a row without running the delete trigger.
        "insert": f" WHEN EXISTS (SELECT 1 FROM {table} WHERE {_KEYS[table]})",
    }
    return {
        f"{table}_guard_{action}": (
            f"CREATE TRIGGER {table}_guard_{action} BEFORE {action.upper()} ON {table}{condition} "
            "BEGIN SELECT RAISE(ROLLBACK, 'the threecard log is append-only'); END"
        )
        for action, condition in conditions.items()
    }


SQLITE_TRIGGERS = {
    name: sql for table in GUARDED_TABLES for name, sql in _sqlite_triggers(table).items()
}

# `leaves` is named with its schema, or an empty temporary table could stand in for it.
POSTGRES_FUNCTION = (
    "DECLARE begun boolean; BEGIN IF TG_TABLE_NAME = 'log' AND TG_OP = 'UPDATE' THEN "
    "EXECUTE 'SELECT EXISTS (SELECT FROM ' || pg_catalog.quote_ident(TG_TABLE_SCHEMA) "
    "|| '.leaves)' INTO begun; IF NOT begun THEN RETURN NULL; END IF; END IF; "
    "RAISE EXCEPTION 'the threecard log is append-only' USING ERRCODE = 'restrict_violation'; END"
)


def statements_for(dialect: str) -> list[str]:
    if dialect == "sqlite":
        return list(SQLITE_TRIGGERS.values())
    statements = [
        "CREATE OR REPLACE FUNCTION threecard_guard() RETURNS trigger LANGUAGE plpgsql "
        f"AS $${POSTGRES_FUNCTION}$$"
    ]
    for table in GUARDED_TABLES:
        refused = "INSERT OR " * (table == "log") + "UPDATE OR DELETE OR TRUNCATE"
        statements += (
            f"CREATE TRIGGER {table}_guard BEFORE {refused} ON {table} "
            "FOR EACH STATEMENT EXECUTE FUNCTION threecard_guard()",
            # Otherwise `SET session_replication_role = replica` would switch it off.
            f"ALTER TABLE {table} ENABLE ALWAYS TRIGGER {table}_guard",
        )
    return statements
