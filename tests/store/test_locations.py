"""What `--db` is taken to mean."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path, PureWindowsPath
from urllib.parse import quote

import psycopg
import pytest

from tests.support.postgres import refusing_port
from tests.support.sql import sql
from threecard import BadInput, House, ThreecardError, Unavailable
from threecard.store.database import Database
from threecard.store.sqlite import file_uri

LOOK_LIKE_ADDRESSES = [
    "sqlite:club.db",
    "SQLite3:club.db",
    "file:club.db",
    "file:club.db?mode=rwc",
    "postgres:club",
    "pgsql:host=127.0.0.1;dbname=club",
    "ann:secret@127.0.0.1",
    *("localhost:5432", "10.0.0.7:5432", "Data Source=club.db", "$OWNER", "%DB%", "-"),
]


@pytest.mark.parametrize(
    ("location", "file"),
    [
        ("backup 09:30 @club.db", "backup 09:30 @club.db"),
        ("09:30@club.db", "09:30@club.db"),
        ("backup:monday.db", "backup:monday.db"),
        ("year=2026.db", "year=2026.db"),
        ("ann@club.db", "ann@club.db"),
        ("./file:club.db", "file:club.db"),
        ("./host=a dbname=b", "host=a dbname=b"),
        ("why?/100% #1.db", "why?/100% #1.db"),
        ("sqlite:///why?/club.db", "why?/club.db"),
        ("sqlite+pysqlite:///club.db", "club.db"),
    ],
)
def test_an_odd_name_is_still_a_file(location, file):
    Path(file).parent.mkdir(exist_ok=True)
    with House(location) as house:
        house.new_game()
    made = [path for path in Path().rglob("*") if path.is_file() and path.parts[0] != "keys"]
    assert made == [Path(file)]


@pytest.mark.parametrize("location", LOOK_LIKE_ADDRESSES)
def test_an_address_in_an_unknown_form_makes_no_file(location):
    with pytest.raises(BadInput, match=r"put \./ before it"):
        House(location)
    assert os.listdir() == []


def test_a_line_of_an_environment_file_is_refused_without_its_password():
    with pytest.raises(BadInput, match="not one that threecard knows") as refusal:
        House("DATABASE_URL=postgresql://ann:secret@db/club")
    assert "secret" not in str(refusal.value)


def test_a_file_that_already_has_such_a_name_opens():
    with House(name := "club.db") as house:
        house.new_game()
    for location in [*LOOK_LIKE_ADDRESSES, "host=127.0.0.1 dbname=club"]:
        os.rename(name, name := location)
        with House(location) as house:
            assert house.replay(1).ok


def test_workers_find_a_store_in_a_folder_with_an_odd_name(monkeypatch):
    os.mkdir(folder := "why? a:b@c password=d")
    monkeypatch.chdir(folder)
    with House("club.db") as house:
        house.new_games(4)
        verdict = house.audit(jobs=2)
    assert (verdict.findings, verdict.games) == ([], 4)


def test_windows_paths_become_uris_that_sqlite_takes(tmp_path):
    assert file_uri(PureWindowsPath(r"C:\My club\a#1.db")) == "file:///C:/My%20club/a%231.db"
    assert file_uri(PureWindowsPath(r"\\nas\games\club.db")) == "file:////nas/games/club.db"
    # Here two slashes mean the root, so SQLite can really open this UNC path.
    share = PureWindowsPath(f"/{tmp_path}/club.db".replace("/", "\\"))
    with closing(sqlite3.connect(file_uri(share), uri=True)) as connection:
        connection.execute("CREATE TABLE t (c)")
    assert os.listdir() == ["club.db"]


@pytest.fixture(scope="module")
def club(postgres):
    """The parts of the address of a store that has one game."""
    sql(postgres.url("postgres"), 'CREATE DATABASE "the club"')
    with House(postgres.url("the%20club")) as house:
        house.new_game()
    socket = str(postgres.folder)
    return {"port": postgres.port, "socket": socket, "escaped": quote(socket, safe="")}


@pytest.mark.parametrize(
    "form",
    [
        "host=127.0.0.1 port={port} user=postgres dbname='the club'",
        " dbname = the\\ club host={socket} port={port} user=postgres prepare_threshold='none'",
        "host=127.0.0.1 port={port} user=postgres dbname='the club' password='a://b s3cret'",
        "service=club",
        "postgresql://?service=club",
        "postgresql://postgres@127.0.0.1:{closed},127.0.0.1:{port}/the%20club",
        "postgresql://postgres@{escaped}:{port}/the%20club",
        "postgresql:///the%20club?host={socket}&prepare_threshold=0&port={port}&user=postgres",
        "postgres://postgres:s3cret?#@127.0.0.1:{port}/the%20club?target_session_attrs=primary",
        # libpq does not take the rest, but SQLAlchemy does.
        "POSTGRESQL+psycopg2://postgres@127.0.0.1:{port}/the%20club",
        "postgresql://postgres:100%s3cret@127.0.0.1:{port}/the%20club",
        "postgresql://postgres:12/s3cret@127.0.0.1:{port}/the%20club",
        "postgresql://postgres@/the%20club?host=127.0.0.1:{closed}&host=127.0.0.1:{port}",
        "postgresql://postgres@127.0.0.1:{port}/the%20club?options=-csearch_path=public",
        "postgresql://postgres@127.0.0.1:{port}/the%20club?options=-c+search_path%3Dpublic",
    ],
)
def test_every_form_of_a_postgres_address_reaches_the_store(club, form, monkeypatch):
    service = "[club]\nhost=127.0.0.1\nport={port}\nuser=postgres\ndbname=the club\n"
    Path("services").write_text(service.format(**club))
    monkeypatch.setenv("PGSERVICEFILE", "services")
    with refusing_port() as closed, House(form.format(**club, closed=closed)) as house:
        assert house.replay(1).ok
        assert "s3cret" not in repr(house)
    assert os.listdir() == ["services"]


@pytest.mark.parametrize(
    "form",
    [
        "host=127.0.0.1 port={} password=my s3cret",
        "host=127.0.0.1 port={} password='s3cret",
        "host=127.0.0.1 port={} sslpassword=s3cret",
        "host=127.0.0.1 port={} user= password=s3cret",
        "host=127.0.0.1 port={} dbname=postgresql://ann:s3cret@127.0.0.1/club",
        "host=127.0.0.1,port={},password=s3cret",
        "Host=127.0.0.1;Port={};Pwd=s3cret",
        "postgresql://127.0.0.1:{}?password=s3cret@x",
        "postgresql://ann:s3cret%zz@127.0.0.1:{}/club?nonsense=1",
        "postgresql://ann:s3cret/x@127.0.0.1:{}/club",
        "postgresql://ann:x@y/s3cret@127.0.0.1:{}/club",
        "postgresql://ann:s3cret@[::1:{}/club",
        "postgresql://ann:s3cret%ff@127.0.0.1:{}/club",
        "jdbc:postgresql://127.0.0.1:{}/club?password=s3cret",
        "ann:s3cret@127.0.0.1:{}/club",
    ],
)
def test_no_error_shows_the_password(form, monkeypatch):
    def refuse(settings, **_):
        """Part of a password may be taken for a host, which is not ours to look up."""
        raise psycopg.OperationalError(f"no answer from {settings}")

    monkeypatch.setattr(psycopg, "connect", refuse)
    with pytest.raises(ThreecardError) as caught, House(form.format(5432)) as house:
        house.new_game()
    assert "s3cret" not in str(caught.value)
    assert os.listdir() == []


@pytest.mark.parametrize(
    ("location", "cause"),
    [
        ("host=127.0.0.1 database=club", 'invalid connection option "database"'),
        ("postgresql://127.0.0.1/club?ssl_mode=require", '"ssl_mode"'),
        ("postgresql://127.0.0.1/club?prepare_threshold=off", "a whole number, or none"),
    ],
)
def test_a_misspelt_setting_is_named(location, cause):
    with pytest.raises(BadInput, match=cause):
        House(location)


def test_a_sqlite_stores_place_is_its_real_path(tmp_path):
    os.symlink("club.db", "link.db")
    names = ["club.db", "./link.db", f"sqlite:///{tmp_path}/club.db"]
    assert {Database(name).place for name in names} == {str(tmp_path.resolve() / "club.db")}


def test_a_postgres_stores_place_is_its_cluster_database_and_schema(postgres, own_postgres):
    def place(url):
        with closing(Database(url)) as database:
            return database.place

    for cluster in (postgres, own_postgres):
        sql(cluster.url("postgres"), "CREATE DATABASE placed")
    first = place(url := own_postgres.url("placed"))
    with House(url) as house:
        house.new_game()
    # A role with no rights, whose own schema comes first in its path, by another route.
    sql(url, "CREATE ROLE ann LOGIN; CREATE SCHEMA ann AUTHORIZATION ann")
    by_socket = f"host={own_postgres.folder} port={own_postgres.port} user=ann dbname=placed"
    assert place(url) == place(by_socket) == first
    others = [f"{url}?options=-csearch_path%3Dann", own_postgres.url("postgres")]
    assert first not in map(place, [*others, postgres.url("placed")])
    sql(own_postgres.url("postgres"), "DROP DATABASE placed WITH (FORCE)")
    sql(own_postgres.url("postgres"), "CREATE DATABASE placed")
    assert place(url) == first


def test_another_programs_alembic_table_leads_to_a_schema_of_our_own(postgres):
    url = postgres.new_database()
    sql(url, "CREATE TABLE alembic_version AS SELECT '1975ea83b712' AS version_num")
    with House(url) as house, pytest.raises(BadInput) as caught:
        house.new_game()
    statement, option = "CREATE SCHEMA threecard", "?options=-csearch_path%3Dthreecard"
    assert statement in str(caught.value) and option in str(caught.value)
    with House(url + option) as house:
        with pytest.raises(Unavailable, match="CREATE SCHEMA"):
            house.new_game()
        sql(url, statement)
        house.new_game()
        assert house.audit().ok
    assert sql(url, "SELECT * FROM public.alembic_version") == [("1975ea83b712",)]
