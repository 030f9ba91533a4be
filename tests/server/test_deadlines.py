"""A table that lasts: seats come and go, deadlines pass, and servers die."""

import time
from datetime import datetime

from tests.support.direct_play import let_deadline_pass, next_move, open_table, play, transacted
from tests.support.plays import PlayTable
from tests.support.sql import sql
from tests.support.tables import OPERATOR, answer, bearer, eventually, problem
from threecard.house import clock
from threecard.house.tables.live_house import LiveHouse

A_YEAR = 365 * 86_400_000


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
        game = table.run(f"{table.game()['waiting_for'][0]} fold")
        assert states(game)[2] == now
    assert (game["withheld"], game["chips"]) == ({"2": [3], "3": [3]}, [1000, 1020, 980])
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
    assert [table.sit(name).number for name in ("Ann", "bob")] == [1, 2]
    listed = answer(http.get("/api/games?status=open&limit=200", headers=OPERATOR))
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

    assert is_sound(playing) and is_sound(between)


def test_a_table_from_when_the_clock_was_a_year_ahead_can_be_closed(serve, monkeypatch):
    http = serve("store.db").http
    with monkeypatch.context() as patched, LiveHouse("store.db") as house:
        patched.setattr(clock, "now", lambda: time.time_ns() // 1_000_000 + A_YEAR)
        waiting = open_table(house, play="brag")
        playing = open_table(house, play="brag", timeout=1)
        play(house, playing, "sit sit commit commit reveal reveal")
        transacted(house, house.chores()[0])  # A heartbeat from next year.
    for game_id in (waiting, playing):
        path = f"/api/games/{game_id}"
        answer(http.post(f"{path}/close", headers=OPERATOR))
        eventually(lambda: answer(http.get(path))["status"] == "ended")  # noqa: B023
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
    table.run("2 fold")
    game = answer(close(table))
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


def test_a_spoiler_who_withholds_every_reveal_only_gives_chips_away(http):
    table = PlayTable(http, "teen-patti", "Ann", "Bob", "eve", rounds=6)
    for _ in range(6):
        game = table.run("3 commit, 1 commit, 2 commit, 1 reveal, 2 reveal, 3 leave")
        game = table.run(f"{game['waiting_for'][0]} fold")
        if game["status"] == "open":
            table.run("3 return")
    assert (game["ending"], game["rounds_played"], game["called_off"]) == ("rounds", 6, [])
    assert (game["chips"][2], sum(game["chips"]), game["wins"][2]) == (940, 3000, 0)
    assert is_sound(table)
