import ast
import io
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from alembic import command, config
from sqlalchemy import NullPool, create_engine

from tests.support import release
from tests.support.needs import FIXTURES, ROOT
from tests.support.sql import is_postgres, sql
from threecard import House
from threecard.store import schema

MIGRATIONS = ROOT / "migrations"
RELEASES = sorted(folder.name for folder in (FIXTURES / "stores").iterdir())


def migrate(url, revision):
    with create_engine(url, poolclass=NullPool).begin() as connection:
        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(settings, revision)


@pytest.mark.parametrize("revision", RELEASES)
def test_a_migration_makes_the_sqlite_schema_that_was_released(revision):
    with closing(sqlite3.connect("released.db")) as connection:
        connection.executescript((FIXTURES / "stores" / revision / "sqlite.sql").read_text())
    migrate("sqlite:///migrated.db", revision)
    catalogue = "SELECT type, name, tbl_name, sql FROM sqlite_master ORDER BY name"
    released = sql("released.db", catalogue)
    assert sql("migrated.db", catalogue) == released
    assert "events_guard_update" in [name for _, name, _, _ in released]


@pytest.mark.parametrize("revision", RELEASES)
def test_a_migration_makes_the_postgres_schema_that_was_released(postgres, revision):
    def schema_of(url):
        dump = [postgres.programs / "pg_dump", "--schema-only", url]
        lines = subprocess.run(dump, check=True, capture_output=True, text=True).stdout.splitlines()
        # Lines for psql hold a random key.
        return [line for line in lines if not line.startswith("\\")]

    with psycopg.connect(released := postgres.new_database()) as connection:
        connection.execute((FIXTURES / "stores" / revision / "postgres.sql").read_text())
    migrated = postgres.new_database()
    migrate(migrated.replace("postgresql:", "postgresql+psycopg:"), revision)
    assert schema_of(migrated) == (expected := schema_of(released))
    assert "ALTER TABLE public.events ENABLE ALWAYS TRIGGER events_guard;" in expected


def test_every_role_has_the_manuals_rights_after_an_upgrade_by_a_superuser(postgres):
    roles = {role: f'"{role} 100%s :x"' for role in ("owner", "server", "auditor")}
    first_grants = """
        GRANT SELECT ON alembic_version, log, events, leaves, nodes, games, seats, scores
            TO threecard_server, threecard_auditor;
        GRANT INSERT ON events, leaves, nodes TO threecard_server;
        GRANT INSERT, UPDATE, DELETE ON games, seats, scores TO threecard_server;
        GRANT SELECT, INSERT, UPDATE, DELETE ON house_seeds, seat_tokens, answers
            TO threecard_server;
    """
    manual = (ROOT / "docs" / "databases.md").read_text()
    [todays_grants] = re.findall(r"```sql\n(GRANT.*?)```", manual, re.DOTALL)
    rights = """
        SELECT relname, relowner, grantee, privilege_type FROM pg_class, aclexplode(relacl)
        WHERE relnamespace = current_schema()::regnamespace ORDER BY 1, 2, 3, 4
    """

    def store(revision, grants):
        url = postgres.new_schema()
        migrate(url.replace("postgresql:", "postgresql+psycopg:"), revision)
        with psycopg.connect(url) as admin:
            [(schema,)] = admin.execute("SELECT current_schema()")
            admin.execute(f"ALTER SCHEMA {schema} OWNER TO {roles['owner']}")
            tables = admin.execute(f"SELECT tablename FROM pg_tables WHERE schemaname = '{schema}'")
            for (table,) in tables.fetchall():
                admin.execute(f"ALTER TABLE {table} OWNER TO {roles['owner']}")
            admin.execute(re.sub(r"threecard_(\w+)", lambda name: roles[name[1]], grants))
        return url

    with psycopg.connect(postgres.url("postgres")) as admin:
        admin.execute(";".join(f"CREATE ROLE {role}" for role in roles.values()))
    with House(upgraded := store("threecard_0001", first_grants)) as house:
        assert house.upgrade()
    assert sql(upgraded, rights) == sql(store("head", todays_grants), rights) != []


def test_the_first_migration_depends_on_no_code_that_may_change():
    source = ast.parse((MIGRATIONS / "versions" / "0001_log.py").read_text())
    imports = [node for node in ast.walk(source) if isinstance(node, ast.Import | ast.ImportFrom)]
    assert imports
    assert not any("threecard" in ast.unparse(node) for node in imports)


@pytest.fixture
def alembic(db, monkeypatch):
    """The checkout's settings, with a copy of the migrations for new revisions to go in."""
    monkeypatch.setenv("THREECARD_DB", db)
    shutil.copytree(MIGRATIONS, "migrations")
    return config.Config(shutil.copy(ROOT / "alembic.ini", Path.cwd()), output_buffer=io.StringIO())


def test_alembic_upgrades_checks_and_generates_a_revision(alembic, db):
    command.upgrade(alembic, "head")
    sql(db, "CREATE TABLE another_programs (title TEXT)")
    command.check(alembic)
    with House() as house:
        assert not house.upgrade()
        house.new_game()
    sql(db, "ALTER TABLE server_keys DROP COLUMN verifier_key")
    made = command.revision(alembic, "Mend it", autogenerate=True)
    assert "op.add_column('server_keys', sa.Column('verifier_key'" in Path(made.path).read_text()
    assert made.down_revision == schema.REVISION


def test_alembics_script_makes_a_store(alembic, db):
    command.upgrade(alembic, "head", sql=True)
    release.restore(db, alembic.output_buffer.getvalue())
    command.check(alembic)
    with House() as house:
        house.new_game()
        assert house.audit().findings == []


@pytest.mark.parametrize("as_script", [False, True])
def test_a_store_that_alembic_migrated_has_the_right_scoreboard(request, alembic, db, as_script):
    kind = "postgres" if is_postgres(db) else "sqlite"
    if kind == "postgres":
        db = request.getfixturevalue("postgres").new_database()
        request.getfixturevalue("monkeypatch").setenv("THREECARD_DB", db)
    release.restore(db, (FIXTURES / "stores" / "threecard_0002" / f"{kind}.sql").read_text())
    with House() as house:
        before = house.scoreboard()
    command.upgrade(alembic, "threecard_0002:head" if as_script else "head", sql=as_script)
    release.restore(db, alembic.output_buffer.getvalue() or "SELECT 1;")
    assert bool(sql(db, "SELECT * FROM scores")) != as_script
    with House() as house:
        assert (house.scoreboard(), house.audit().findings) == (before, [])
        house.void(house.new_game().game, by="Floor", reason="Misdeal")
        assert (house.scoreboard(), house.audit().findings) == (before, [])
    assert sql(db, "SELECT * FROM scores") != sql(db, "SELECT * FROM stale_read_models") == []
