"""A table that lasts: seats come and go, servers die, and the operator closes it."""

import time
from contextlib import ExitStack
from datetime import datetime

import pytest

from tests.support.direct_play import let_deadline_pass, next_move, open_table, play, transacted
from tests.support.plays import PlayTable
from tests.support.shared_servers import shared_server
from tests.support.sql import sql
from tests.support.tables import OPERATOR, Table, answer, bearer, eventually, problem, streamed
from threecard.games import commands
from threecard.house import clock
from threecard.house.tables.live_house import LiveHouse
from threecard.house.tables.requests import MakeMove

A_YEAR = 365 * 86_400_000


@pytest.fixture(scope="module")
def small_server(tmp_path_factory):
    limits = "--max-tables", 15, "--max-streams", 15
    with shared_server(tmp_path_factory.mktemp("small"), *limits) as server:
        yield server


def states(game):
    return [seat["state"] for seat in game["seats"]]


def close(table):
    return table.http.post(f"{table.path}/close", headers=OPERATOR)


def is_sound(table):
    return answer(table.http.get(f"{table.path}/replay"))["ok"]


def test_a_table_starts_short_and_a_late_seat_plays_from_the_next_round(http):
    table = PlayTable(http, "brag", "Ann", "Bob", players=3)
    assert table.deal()["phase"] == "act"
    cy = table.sit("Cy")
    assert (table.seen_by(cy)["options"], states(table.game())[2]) == ({}, "waiting")
    problem(cy.act("look"), 409)
    assert "Every seat" in problem(table.ask_for_seat({"name": "D", "play": "brag"}), 409)["detail"]
    game = table.run("1 fold")
    assert (game["waiting_for"], game["rounds"][0]["hands"][2]) == ([1, 2, 3], [])

    # Round 2 begins with seat 2. Its number is not given to the seat that takes its place.
    table.deal()
    game = table.run("2 raise, 2 leave")
    assert (game["waiting_for"], game["pots"]) == ([3], [50])
    assert table.sit("Dee").number == 4
    game = table.run("3 fold")
    assert (game["chips"], game["waiting_for"]) == ([1030, 980, 990, 1000], [1, 3, 4])
    assert is_sound(table)


def test_a_seat_sits_out_comes_back_and_is_removed_at_its_third_miss(server, http):
    table = PlayTable(http, "brag", "Ann", "Bob", "Cy")
    table.run("1 commit, 2 commit")
    let_deadline_pass(server, table.id)
    assert states(table.game()) == ["committed", "committed", "sitting-out"]
    assert table.run("1 reveal, 2 reveal, 1 fold")["waiting_for"] == [1, 2]

    for now in ("sitting-out", "removed"):
        assert states(table.run("3 commit"))[2] == "committed"
        table.run("1 commit, 2 commit, 1 reveal, 2 reveal")
        let_deadline_pass(server, table.id)
        assert states(table.game())[2] == now
    game = table.game()
    assert (game["called_off"], game["round"], game["chips"]) == ([2, 3], 4, [990, 1010, 1000])
    assert "removed" in problem(table.seats[2].commit(), 409)["detail"]
    assert is_sound(table)


def test_the_server_keeps_deadlines_by_itself(http):
    table = PlayTable(http, "showdown", "Ann", "Bob", timeout=1)
    table.run("1 commit, 2 commit")
    eventually(lambda: table.data_of("RoundCalledOff"))
    assert table.data_of("DeadlineMissed") == [{"round": 1, "waiting_for": [1, 2]}]
    assert (table.game()["status"], states(table.game())) == ("open", ["sitting-out"] * 2)


def test_only_the_invited_sit_and_the_invitation_is_told_once(server, http):
    table, other = (PlayTable(http, "brag", invite_only=True) for _ in range(2))
    invitation, body = table.opened["invitation"], {"name": "ann", "play": "brag"}
    for wrong in (None, "", "\U0001f0a1", other.opened["invitation"]):
        problem(table.ask_for_seat(body | {"invitation": wrong}), 403)
    assert [table.sit(name, invitation=invitation).number for name in ("Ann", "bob")] == [1, 2]
    listed = answer(http.get("/api/games", params={"status": "open", "play": "brag"}))
    assert next(it for it in listed if it["game"] == table.id)["invite_only"]
    stored = sql(server.db, "SELECT * FROM table_hosts")
    assert invitation not in repr([table.game(), table.events(), listed, stored])


def test_closing_waits_for_the_round_in_play_and_for_nothing_else(http):
    playing, between = (PlayTable(http, "brag", "Ann", "Bob") for _ in range(2))
    playing.deal()
    problem(http.post(f"{playing.path}/close", headers=bearer(playing.seats[0].token)), 401)
    game = answer(close(playing))
    assert (game["status"], game["closing"]) == ("open", True)
    problem(close(playing), 409)
    game = playing.run("1 fold")
    assert (game["status"], game["ending"], game["winners"]) == ("ended", "closed", [2])

    between.run("1 commit")
    game = answer(close(between))
    assert (game["status"], game["ending"], game["winners"]) == ("ended", "closed", [])
    assert "over" in problem(between.seats[1].commit(), 409)["detail"]

    plain = Table(http, "Ann", "Bob")
    assert answer(close(plain))["status"] == "abandoned"
    assert all(map(is_sound, (playing, between, plain)))


def test_a_table_from_when_the_clock_was_a_year_ahead_can_be_closed(small_server, monkeypatch):
    http, key_file = small_server.http, small_server.key_env["THREECARD_KEY"]
    with monkeypatch.context() as patched, LiveHouse(small_server.db, key_file=key_file) as house:
        patched.setattr(clock, "now", lambda: time.time_ns() // 1_000_000 + A_YEAR)
        plain, waiting = open_table(house), open_table(house, play="brag")
        playing = open_table(house, play="brag", timeout=1)
        play(house, playing, "sit sit commit commit reveal reveal")
        transacted(house, house.chores()[0])  # A heartbeat from next year.
    for game_id, ends_as in ((plain, "abandoned"), (waiting, "ended"), (playing, "ended")):
        path = f"/api/games/{game_id}"
        answer(http.post(f"{path}/close", headers=OPERATOR))
        eventually(lambda: answer(http.get(path))["status"] == ends_as)  # noqa: B023
        assert answer(http.get(f"{path}/replay"))["ok"]


def test_a_killed_server_loses_nothing_and_its_absence_does_not_count(db, serve):
    server = serve(db)
    table = PlayTable(server.http, "teen-patti", "Ann", "Bob")
    ann, _ = table.seats
    table.deal()
    table.run("1 look, 1 raise")
    eventually(lambda: sql(db, "SELECT id FROM server_uptimes"))
    before, told = table.game(), table.seen_by(ann)
    server.kill()
    time.sleep(0.5)

    server.start()
    after = table.game()
    later, earlier = (datetime.fromisoformat(game.pop("deadline")) for game in (after, before))
    assert (after, table.seen_by(ann)) == (before, told)
    assert (later - earlier).total_seconds() >= 0.5
    game = table.run("2 fold")
    assert (game["chips"], game["rounds"][0]["hands"][0]) == ([1010, 990], told["hand"])
    assert is_sound(table)


def test_an_hour_with_no_server_costs_no_one_a_turn(db, monkeypatch):
    now = clock.now()
    monkeypatch.setattr(clock, "now", lambda: now)

    def serve_for(house, seconds):
        nonlocal now
        for _ in range(seconds):
            transacted(house, *house.chores())
            house.timekeeper.served()
            now += 1000

    with LiveHouse(db) as house:
        house.upgrade()
        table = open_table(house, play="brag", timeout=10)
        play(house, table, "sit sit commit commit reveal reveal")
        serve_for(house, 5)  # Its last heartbeat is 4 seconds into the turn.
    now += 3_600_000
    with LiveHouse(db) as house:
        serve_for(house, 6)
        assert house.game(table).round == 1
        serve_for(house, 1)
        assert house.game(table).rounds[0].actions[-1].action == "timeout"


def test_no_worker_calls_a_timeout_while_the_move_may_be_in_another_s_queue(db, monkeypatch):
    now = clock.now()
    monkeypatch.setattr(clock, "now", lambda: now)

    def a_second_passes(*workers):
        nonlocal now
        now += 1000
        for worker in workers:
            transacted(worker, *worker.chores())
            worker.timekeeper.served()

    with LiveHouse(db) as busy, LiveHouse(db) as idle:
        busy.upgrade()
        table = open_table(busy, play="brag", timeout=2)
        play(busy, table, "sit sit commit commit reveal reveal")
        a_second_passes(busy, idle)
        queued = next_move(busy, table, "bet")
        for _ in range(4):
            a_second_passes(idle)
        transacted(busy, queued)
        assert idle.game(table).actions[-1].action == "bet"


def test_a_server_with_another_key_tells_no_cards_and_scores_no_round(sqlite_server, serve):
    table = PlayTable(sqlite_server.http, "brag", "Ann", "Bob")
    ann, _ = table.seats
    table.deal()
    table.run("1 look")
    stranger = serve(sqlite_server.db, env={"THREECARD_KEY": "another-key.pem"})
    table.http = stranger.http
    assert "another-key.pem is not the one that sealed the seeds of" in stranger.output
    for refused in table.http.get(f"{table.path}/seat", headers=bearer(ann.token)), ann.act("fold"):
        assert "started with another signing key" in problem(refused, 503)["detail"]
    assert "cannot read the house's seed" in stranger.output
    table.http = sqlite_server.http
    assert table.run("1 fold")["chips"] == [990, 1010]


def test_a_seed_under_another_key_ends_the_table_at_the_deadline_and_not_before(db):
    with LiveHouse(db) as house, LiveHouse(db, key_file="another-key.pem") as stranger:
        house.upgrade()
        table = open_table(house, play="brag")
        play(house, table, "sit sit commit commit reveal reveal raise")
        for later, status in ((0, "open"), (A_YEAR, "abandoned")):
            transacted(stranger, MakeMove(table, commands.Expire(), clock.now() + later))
            assert house.game(table).status == status
        assert house.game(table).chips == [1000, 1000]
        verdict = house.audit(jobs=1)
    assert (verdict.findings, verdict.abandoned_after_commitments) == ([], 1)


def test_a_lost_seed_gives_the_stakes_back_at_once(server, http):
    table = PlayTable(http, "brag", "Ann", "Bob")
    table.deal()
    table.run("1 raise")
    sql(server.db, "DELETE FROM house_seeds WHERE game_id = ?", table.id)
    assert table.abandonment() == {"waiting_for": [2], "seed": None}
    assert (table.game()["chips"], table.game()["ending"]) == ([1000, 1000], "lost-seed")
    assert is_sound(table)


def test_one_address_holds_a_fifth_of_the_tables_and_streams(small_server):
    http = small_server.http
    greedy, other = {"X-Forwarded-For": "192.0.2.1"}, {"X-Forwarded-For": "192.0.2.2"}

    def opened(visitor, **settings):
        return http.post("/api/tables", json=settings, headers=visitor)

    for settings in ({}, {"play": "brag"}, {"play": "showdown"}):
        game_id = answer(opened(greedy, **settings), 201)["game"]
    assert "one address 3 open tables" in problem(opened(greedy), 429)["detail"]
    answer(opened(other), 201)
    answer(http.post(f"/api/games/{game_id}/close", headers=OPERATOR))
    answer(opened(greedy), 201)

    with ExitStack() as stack:
        for visitor in (greedy, greedy, greedy, other):
            stack.enter_context(streamed(http, 1, headers=visitor))
        problem(http.get("/api/games/1/stream", headers=greedy), 429)
