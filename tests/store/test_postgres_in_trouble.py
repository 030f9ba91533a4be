"""Postgres as operators have it: behind a pooler, with timeouts, failing over, or frozen."""

import io
import os
import signal
import socket
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from threading import Event

import psycopg
import pytest
from sqlalchemy import text

from tests.support.pgbouncer import pgbouncer
from tests.support.postgres import Postgres
from tests.support.sql import sql
from tests.support.tables import OPERATOR, answer
from threecard import House, Unavailable, verify
from threecard.errors import CommitInDoubt
from threecard.store import schema
from threecard.store.database import Database

BACKENDS = "SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()"
OURS = f"{BACKENDS} AND application_name = 'threecard' AND datname = current_database()"


@contextmanager
def frozen(processes):
    def send(number):
        for process in processes:
            with suppress(ProcessLookupError):
                os.kill(process, number)

    send(signal.SIGSTOP)
    try:
        yield
    finally:
        send(signal.SIGCONT)


@contextmanager
def all_frozen(postgres):
    postmaster = int((postgres.folder / "data" / "postmaster.pid").read_text().split()[0])
    # The postmaster comes first, so that it starts no process after they are listed.
    with (
        psycopg.connect(postgres.url("postgres"), autocommit=True) as connection,
        frozen([postmaster]),
        frozen([pid for (pid,) in connection.execute(BACKENDS)]),
    ):
        yield


def eventually(action):
    give_up = time.monotonic() + 30
    while time.monotonic() < give_up:
        with suppress(Unavailable):
            if result := action():
                return result
        time.sleep(0.05)
    pytest.fail("It never came right.")


def test_connecting_to_a_frozen_postgres_fails_soon_and_it_recovers(postgres):
    with House(postgres.new_schema() + "&connect_timeout=2") as house:
        with all_frozen(postgres), pytest.raises(Unavailable, match="timeout"):
            house.new_game()
        assert house.new_game().game == 1


@pytest.mark.skipif(sys.platform != "linux", reason="These are Linux's names for the options.")
def test_a_host_that_has_gone_is_given_up_within_seconds(postgres):
    with closing(Database(postgres.new_schema())) as database, database.writing() as writer:
        line = socket.socket(fileno=os.dup(writer.transaction._connection.fileno()))
    with line:
        assert line.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
        options = socket.TCP_KEEPIDLE, socket.TCP_USER_TIMEOUT
        assert [line.getsockopt(socket.IPPROTO_TCP, each) for each in options] == [5, 15_000]


def test_a_commit_whose_connection_is_lost_is_in_doubt(postgres, caplog):
    with (
        closing(Database(url := postgres.new_database())) as database,
        pytest.raises(CommitInDoubt, match="may or may not"),
        database.writing() as writer,
    ):
        writer.transaction.insert(schema.house_seeds, [(7, "seed")])
        sql(url, f"SELECT pg_terminate_backend(pid, 5000) FROM ({OURS}) AS ours")
    assert caplog.text == ""


def test_a_failover_under_load_loses_no_acknowledged_game(own_postgres, serve):
    primary, standby = own_postgres, Postgres(own_postgres.programs, standby_of=own_postgres)
    url = f"postgresql://postgres@127.0.0.1:{standby.port},127.0.0.1:{primary.port}/postgres"
    acknowledged, stop = [], Event()

    def keep_playing(play):
        while not stop.is_set():
            try:
                acknowledged.append(play())
            except Unavailable:
                time.sleep(0.02)

    def by_library():
        game = house.new_game()
        return "library", game.game, game.head

    def by_server():
        response = http.post("/api/games", headers=OPERATOR)
        if response.status_code == 503:
            raise Unavailable(response.text)
        return "server", answer(response, 201)["game"], response.json()["head"]

    def each_has_played_on():
        start = len(acknowledged)
        ways = lambda: Counter(way for way, _, _ in acknowledged[start:])  # noqa: E731
        eventually(lambda: ways()["library"] > 10 and ways()["server"] > 10)

    with ExitStack() as stack:
        stack.callback(standby.destroy)
        sql(primary.url("postgres"), "ALTER SYSTEM SET synchronous_standby_names = '*'")
        sql(primary.url("postgres"), "SELECT pg_reload_conf()")
        in_step = "SELECT 1 FROM pg_stat_replication WHERE sync_state = 'sync'"
        eventually(lambda: sql(primary.url("postgres"), in_step))
        house, server = stack.enter_context(House(url)), serve(url, "--rate-limit", 0)
        stack.callback(server.close)
        http, threads = server.http, stack.enter_context(ThreadPoolExecutor())
        stack.callback(stop.set)
        players = [threads.submit(keep_playing, play) for play in [by_library, by_server] * 2]
        each_has_played_on()
        with House(standby.url("postgres")) as reader:
            assert eventually(reader.games)
            with pytest.raises(Unavailable, match="Only the primary"):
                reader.new_game()
        primary.stop()
        standby.promote()
        each_has_played_on()
        stop.set()
        assert [player.result() for player in players] == [None] * 4
        stored = sql(standby.url("postgres"), "SELECT game_id, encode(hash, 'hex') FROM leaves")
        assert {(game, head) for _, game, head in acknowledged} <= set(stored)
        assert house.audit().findings == []


def test_a_role_that_may_only_read_cannot_stop_writes(postgres):
    url = postgres.new_database()
    sql(url, "CREATE ROLE onlooker LOGIN")
    with psycopg.connect(url.replace("postgres@", "onlooker@")) as onlooker, House(url) as house:
        # The last release's lock, which any role may take.
        onlooker.execute("SELECT pg_advisory_lock(%s)", [int.from_bytes(b"3cardlog")])
        onlooker.commit()
        house.new_game()
        sql(url, "GRANT SELECT ON ALL TABLES IN SCHEMA public TO onlooker")
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            onlooker.execute("LOCK TABLE server_keys IN SHARE UPDATE EXCLUSIVE MODE")
        onlooker.rollback()
        onlooker.execute(f"LOCK TABLE {', '.join(schema.metadata.tables)} IN ACCESS SHARE MODE")
        assert house.new_game().game == 2


@pytest.fixture
def impatient(postgres):
    """A store whose database ends whatever takes half a second."""
    with House(url := postgres.new_database()) as house:
        house.new_games(3)
    for timeout in ("statement", "lock", "idle_in_transaction_session", "idle_session"):
        sql(url, f"ALTER DATABASE {url.rpartition('/')[2]} SET {timeout}_timeout = 500")
    return url


def test_an_export_to_a_slow_reader_outlasts_the_databases_timeouts(impatient):
    class SlowPipe(io.BytesIO):
        def write(self, data):
            time.sleep(0.8 if b'"GameEnded"' in data and b"GameEnded" not in self.getvalue() else 0)
            return super().write(data)

    pipe = SlowPipe()
    with House(impatient) as house:
        assert house.export(pipe) == 30
        time.sleep(0.7)  # The pool's connection is ended, and replaced without a word.
        assert len(house.games()) == 3
    pipe.seek(0)
    assert verify(pipe).games == 3


def test_a_long_wait_for_a_lock_is_no_timeout(impatient):
    waiting = f"{OURS} AND wait_event_type = 'Lock'"
    with House(impatient) as house, ThreadPoolExecutor() as threads:
        house.upgrade()
        with closing(Database(impatient)) as other, other.writing() as writer:
            writer.transaction.run(text("LOCK TABLE games"))
            write, read = threads.submit(house.new_game), threads.submit(house.games)
            eventually(lambda: len(sql(impatient, waiting)) == 2)
            time.sleep(0.8)
        assert (write.result().game, read.result()[-1].game) == (4, 1)


@pytest.fixture(scope="module")
def pooled(postgres):
    with pgbouncer(postgres, pool_size=4) as through_pooler:
        yield through_pooler


@pytest.mark.parametrize("switch", ["", "?prepare_threshold=none"])
def test_everything_works_through_pgbouncer(postgres, pooled, switch):
    url = pooled(postgres.new_database()) + switch
    with House(url) as house, ThreadPoolExecutor(6) as threads:
        games = threads.map(lambda _: house.replay(house.new_game().game), range(24))
        assert sorted(each.game_id for each in games if each.ok) == list(range(1, 25))
        house.new_games(60)
        assert house.rebuild() == 84
        assert house.export("log.jsonl") == 840
        verdict = house.audit(jobs=2)
    assert (verdict.findings, verdict.games) == ([], 84)
    with closing(Database(url)) as database:
        database.scrub(["seats"])
    # No server connection is left holding anything.
    with ExitStack() as stack:
        for _ in range(4):
            connection = stack.enter_context(psycopg.connect(url.partition("?")[0]))
            assert connection.execute("SELECT name FROM pg_prepared_statements").fetchall() == []


@pytest.mark.parametrize(("switch", "prepares"), [("", True), ("&prepare_threshold=none", False)])
def test_without_a_pooler_statements_are_prepared_unless_switched_off(postgres, switch, prepares):
    with closing(Database(postgres.new_schema() + switch)) as database:
        database.upgrade()
        with database.reading() as log:
            for _ in range(10):
                log.size()
            prepared = log.transaction.run(text("SELECT name FROM pg_prepared_statements"))
    assert bool(prepared) == prepares


def test_a_lost_prepared_statement_leads_to_the_switch(postgres):
    with House(url := postgres.new_database()) as house:
        house.new_game()
    with closing(Database(url + "?prepare_threshold=0")) as database:
        with database.reading() as log:
            log.size()
            # To its client, this is what a pooler's change of server connection looks like.
            log.transaction.run(text("DO 'BEGIN EXECUTE ''DEALLOCATE ALL''; END'"))
        with pytest.raises(Unavailable, match="prepare_threshold=none"), database.reading() as log:
            log.size()
