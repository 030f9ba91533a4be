"""Each worker keeps its open tables in memory. Whoever else writes, it must never be wrong."""

import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import cycle

import httpx
import psycopg
import pytest

from tests.support.commands import run
from tests.support.direct_play import next_move, open_table, play, transacted
from tests.support.plays import PlayTable
from tests.support.sql import sql
from tests.support.tables import answer, eventually, problem
from threecard import CheckFailed, Conflict, House
from threecard.games import commands
from threecard.games.views import SeatView
from threecard.house.plans import TableTerms, plan_games
from threecard.house.tables.live_house import LiveHouse
from threecard.house.tables.requests import MakeMove, OpenTable, Retry, StoreGame
from threecard.house.tables.transact import Draft
from threecard.ledger.texts import SaltedText
from threecard.store.database import Database

TO_THE_FIRST_TURN = "sit sit commit commit reveal reveal"


@pytest.fixture
def worker(db):
    with LiveHouse(db) as house:
        house.upgrade()
        yield house


def a_retry():
    return Retry(secrets.token_bytes(16), b"{}")


def is_as_the_log_says(worker, db, game_id):
    with House(db) as fresh:
        assert fresh.audit(jobs=1).findings == []
        return worker.game(game_id) == fresh.game(game_id)


def test_workers_servers_and_the_command_line_share_one_table(server, serve):
    db, env = server.db, server.key_env
    servers = [serve(db, "--workers", 2, "--rate-limit", 0, env=env), server]
    table = PlayTable(servers[0].http, "brag", "Ann", "Bob", rounds=300, chips=10**6)
    # A new connection may reach either worker.
    once = httpx.Limits(max_keepalive_connections=0)
    with (
        httpx.Client(base_url=servers[0].url, limits=once, timeout=30, trust_env=False) as either,
        ThreadPoolExecutor(4) as threads,
    ):
        clients, accepted, closing = [either, either, servers[1].http], 0, None
        for table.http in cycle(clients):
            if (game := table.game())["status"] != "open":
                break
            if game["phase"] == "act" and not closing:
                closing = threads.submit(run, "close", table.id, "--db", db, env=env)
            seat, route = table.seats[game["waiting_for"][0] - 1], game["phase"]
            action = {"action": "show" if (game["turn"] or 0) > 2 else "bet"}
            if game["round"] == 2:
                closing.result()
            body = seat.request(route, **action if route == "act" else {})
            headers = {"Authorization": f"Bearer {seat.token}"}
            racing = [
                threads.submit(http.post, f"{table.path}/{route}", json=body, headers=headers)
                for http in clients
            ]
            statuses = sorted(each.result().status_code for each in racing)
            accepted += statuses[0] == 200
            assert statuses[1:] == [409, 409]
            assert statuses[0] == 200 or table.game()["status"] == "ended"
        closing.result()

    assert (game["ending"], sum(game["chips"])) == ("closed", 2 * 10**6)
    table.http = servers[1].http
    assert sum("signature" in event["data"] for event in table.events()) == 2 + accepted
    assert [answer(each.http.get(table.path)) for each in servers] == [game, game]
    assert answer(server.http.get(f"{table.path}/replay"))["findings"] == []


def test_a_move_that_is_overtaken_between_deciding_and_storing_is_decided_again(
    db, worker, monkeypatch
):
    table = open_table(worker, play="brag")
    play(worker, table, TO_THE_FIRST_TURN)
    writing = worker._database.writing

    def after_another_worker():
        with LiveHouse(db) as other:
            play(other, table, "raise")
        return writing()

    monkeypatch.setattr(worker._database, "writing", after_another_worker)
    [outcome] = worker.transact([next_move(worker, table, "fold")])
    assert isinstance(outcome, Conflict)
    assert worker.game(table).pots == [40] and is_as_the_log_says(worker, db, table)


def test_a_group_that_is_rolled_back_leaves_nothing_in_memory(db, worker, monkeypatch):
    table = open_table(worker, play="brag")
    play(worker, table, TO_THE_FIRST_TURN)
    before, store = worker.game(table), Draft.store

    def store_and_fail(draft, writer):
        store(draft, writer)
        writer.transaction.flush()
        raise OSError("The disk is full.")

    with monkeypatch.context() as patched:
        patched.setattr(Draft, "store", store_and_fail)
        outcomes = worker.transact([next_move(worker, table, word) for word in ("look", "fold")])
    assert list(map(type, outcomes)) == [OSError] * 2 and worker.game(table) == before

    # The database refuses this group; then the fold goes in alone, and opens round 2 only once.
    twice = [SaltedText(1, "name", bytes(16), "Ann")] * 2
    unstorable = StoreGame(plan_games().play()._replace(texts=twice))
    _, refused = worker.transact([next_move(worker, table, "fold"), unstorable])
    assert isinstance(refused, CheckFailed)
    play(worker, table, "commit commit reveal reveal raise fold")
    assert worker.game(table).chips == [980, 1020] and is_as_the_log_says(worker, db, table)


def test_stale_and_hopeless_moves_are_refused_while_another_holds_the_write_lock(server, http):
    table = PlayTable(http, "brag", "Ann", "Bob")
    table.deal()
    ann, bob = table.seats
    full = {"name": "cy", "play": "brag"}
    with closing(Database(server.db)) as other, ThreadPoolExecutor(5) as threads:
        with other.writing():
            legal = threads.submit(ann.act, "bet")
            eventually(lambda: "threecard_waiting_writes 1" in http.get("/metrics").text)
            hopeless = [
                (409, threads.submit(ann.act, "bet", turn=7)),
                (409, threads.submit(bob.commit)),
                (409, threads.submit(table.ask_for_seat, full)),
                (422, threads.submit(bob.act, "look", signature="0" * 128)),
            ]
            for status, refusal in hopeless:
                problem(refusal.result(timeout=20), status)
            assert not legal.done()
        assert answer(legal.result())["pots"] == [30]
    assert len(table.data_of("PlayerActed")) == 1


def test_a_group_takes_no_more_queries_for_being_larger(postgres, monkeypatch):
    db, queries = postgres.new_schema(), []

    def counting(method):
        def counted(*arguments, **options):
            queries.append(method)
            return method(*arguments, **options)

        return counted

    def queries_for(house, tables, word):
        group = [next_move(worker, table, word, a_retry()) for table in tables]
        queries.clear()
        transacted(house, *group)
        return len(queries)

    for name in ("execute", "copy"):
        monkeypatch.setattr(psycopg.Cursor, name, counting(getattr(psycopg.Cursor, name)))
    with LiveHouse(db) as worker, LiveHouse(db) as other:
        worker.upgrade()
        open_table(other)
        # From 40 rows on, each of the store's tables gets a statement of its own.
        opening = OpenTable(plan_games(1, TableTerms(120, 600), play="brag").plan, "here", 999, 999)
        tables = [each.game_id for each in transacted(worker, *[opening] * 120)]
        # One of the two has always to catch up, and at first to read each game afresh.
        for house, word in zip(cycle([other, worker]), [*TO_THE_FIRST_TURN.split(), "fold"]):
            few, many = (queries_for(house, some, word) for some in (tables[:40], tables[40:]))
            # The tree's nodes are read only when a group completes one.
            assert 0 < few < 30 and many <= few + 2, word


def test_a_seat_is_shown_its_cards_from_its_look_until_the_game_is_over(db, worker):
    table = open_table(worker, play="teen-patti", rounds=1)
    play(worker, table, TO_THE_FIRST_TURN)
    with LiveHouse(db) as other:
        before = other.seat_view(table, 1)
        play(worker, table, "look")
        after = other.seat_view(table, 1)
        play(worker, table, "fold")
        assert other.seat_view(table, 1) == worker.seat_view(table, 1) == SeatView(player=1)
    assert (before.hand, after.hand) == (None, worker.game(table).rounds[0].hands[0])


def test_a_retry_record_stays_small_and_still_gives_the_first_answer(db, worker):
    table = open_table(worker, play="brag")
    play(worker, table, TO_THE_FIRST_TURN)
    first = next_move(worker, table, "raise", a_retry())
    [answered] = transacted(worker, first)
    for word in ("fold commit commit reveal reveal " * 12).split():
        transacted(worker, next_move(worker, table, word, a_retry()))
    [(records, largest)] = sql(db, "SELECT count(*), max(length(answer)) FROM answers")
    assert records == 61 and largest < 80

    [again] = transacted(worker, MakeMove(table, commands.Close(), 0, retry=first.retry))
    assert worker.game_as_answered(again).view() == answered.game.view()
    assert not worker.game(table).closing
