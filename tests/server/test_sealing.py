"""Sealed rounds and open ones, through kills, restores, copies and the house's own trouble."""

import shutil
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

from tests.support.commands import run
from tests.support.direct_play import next_move, open_table, play, transacted
from tests.support.plays import PlayTable
from tests.support.sql import sql
from tests.support.tables import answer, bearer, eventually, problem
from threecard import House
from threecard.errors import SeedUnreadable
from threecard.games import commands
from threecard.house import clock
from threecard.house.tables import transact
from threecard.house.tables.live_house import LiveHouse
from threecard.house.tables.requests import MakeMove

A_ROUND = "commit commit reveal reveal fold "
A_YEAR = 365 * 86_400_000


def is_sound(db):
    with House(db) as house:
        return house.audit(jobs=1).findings == []


def table_in_its_second_round(http):
    """Round 1 is sealed, with 10 chips to Bob, and in round 2 he has raised."""
    table = PlayTable(http, "brag", "Ann", "Bob", timeout=60)
    table.deal()
    table.run("1 fold")
    table.deal()
    assert table.run("2 raise")["sealed"] == 1
    return table


def gave_up_only_the_open_round(table):
    eventually(lambda: table.game()["status"] != "open")
    game = table.game()
    assert (game["ending"], game["chips"], game["sealed"]) == ("lost-seed", [990, 1010], 0)
    assert [each["round"] for each in table.data_of("RoundScored")] == [1]
    return answer(table.http.get(f"{table.path}/replay"))["ok"]


def back_up(source, target):
    with closing(sqlite3.connect(source)) as one, closing(sqlite3.connect(target)) as other:
        one.backup(other)


def test_a_short_table_is_disclosed_with_the_move_that_ends_it_and_keeps_no_seed(server, http):
    table = PlayTable(http, "brag", "Ann", "Bob", rounds=2)
    table.deal()
    assert table.run("1 fold")["rounds"][0]["hands"] == [None, None]
    table.deal()
    game = table.run("2 fold")
    assert (game["status"], game["sealed"]) == ("ended", 0)
    assert all(all(each["hands"]) for each in table.game()["rounds"])
    for kept in ("house_seeds", "sealed_seeds"):
        assert sql(server.db, f"SELECT * FROM {kept} WHERE game_id = ?", table.id) == []
    for kept in ("table_hosts", "seat_tokens"):
        rows = sql(server.db, f"SELECT address_hash FROM {kept} WHERE game_id = ?", table.id)
        assert set(rows) == {(b"",)}


def test_a_kill_after_any_commit_loses_no_sealed_round(db, monkeypatch):
    """Each commit is made by a house that has just started, and so remembers nothing."""
    monkeypatch.setattr(transact, "_EVENTS_DISCLOSED_AT_ONCE", 1)
    with LiveHouse(db) as house:
        house.prepare_to_serve()
        table, other = (open_table(house, play="brag", rounds=3) for _ in range(2))
        play(house, other, "sit sit")
    for word in f"sit sit {A_ROUND * 3}".split():
        with LiveHouse(db) as house:
            play(house, table, word)
    for sealed, word in zip((2, 1), A_ROUND.split(), strict=False):
        with LiveHouse(db) as house:
            assert (house.game(table).phase, house.game(table).sealed) == ("disclose", sealed)
            transacted(house, *house.chores(), next_move(house, other, word))
    with House(db) as house:
        assert (house.game(table).ending, house.game(table).sealed) == ("rounds", 0)
    assert is_sound(db)


@pytest.mark.parametrize("who", ["a server", "the command"])
def test_a_long_disclosure_goes_in_pieces_and_is_seen_through(serve, who):
    with LiveHouse("store.db") as house:
        house.prepare_to_serve()
        table = open_table(house, play="brag", players=10, hand_size=5, chips=10**6)
        play(house, table, "sit " * 10)
        for number in range(1, 81):
            seats = [{"player": player, "round": number} for player in range(1, 11)]
            transacted(house, *(next_move(house, table, "commit", seat=seat) for seat in seats))
            transacted(house, *(next_move(house, table, "reveal", seat=seat) for seat in seats))
            turns = (((number - 1 + turn) % 10 + 1, turn + 1) for turn in range(9))
            folds = (commands.Act(player=p, round=number, turn=t, action="fold") for p, t in turns)
            transacted(house, *(MakeMove(table, fold, 0) for fold in folds))
        if who == "a server":
            [closed] = transacted(house, MakeMove(table, commands.Close(), 0))
            assert 40 < closed.game.sealed_rounds < 80
    if who == "a server":
        http = serve("store.db").http
        eventually(lambda: answer(http.get(f"/api/games/{table}?from_round=99"))["sealed"] == 0)
    else:
        run("close", table, "--db", "store.db")
    with House("store.db") as house:
        assert (house.game(table).ending, house.game(table).sealed) == ("closed", 0)


def test_a_lost_seed_gives_the_stakes_back_at_once(server, http):
    table = table_in_its_second_round(http)
    sql(server.db, "DELETE FROM house_seeds WHERE game_id = ?", table.id)
    assert gave_up_only_the_open_round(table)


def test_a_restored_round_is_not_played_again(serve):
    server = serve("store.db")
    table = table_in_its_second_round(server.http)
    back_up("store.db", "backup.db")
    table.run("1 fold")
    answer(table.host("close"))

    back_up("backup.db", "store.db")
    problem(server.http.get("/healthz"), 503)
    problem(table.seats[0].act("look"), 503)
    server.kill()
    assert "--start-over" in run("serve", "--db", "store.db", "--port", 0, expect=1).stderr
    run("checkpoint", "--db", "store.db", "--start-over")
    server.start()
    assert gave_up_only_the_open_round(table)


def test_a_copy_in_another_place_does_not_play_the_round_either(serve):
    server = serve("store.db")
    table = table_in_its_second_round(server.http)
    server.kill()
    back_up("store.db", "copy.db")
    table.http = serve("copy.db").http
    assert gave_up_only_the_open_round(table)


def test_a_house_with_another_key_plays_no_round_and_waits_for_the_right_one(db):
    with LiveHouse(db) as house, LiveHouse(db, key_file="another-key.pem") as stranger:
        house.prepare_to_serve()
        table = open_table(house, play="brag")
        play(house, table, f"sit sit {A_ROUND} commit commit reveal reveal raise")
        [refusal] = stranger.transact([next_move(house, table, "fold")])
        assert isinstance(refusal, SeedUnreadable)
        for later, phase in ((0, "act"), (A_YEAR, "disclose")):
            transacted(stranger, MakeMove(table, commands.Expire(), clock.now() + later))
            assert house.game(table).phase == phase
        transacted(house, *house.chores())
        game = house.game(table)
    assert (game.ending, game.chips, game.sealed) == ("lost-seed", [990, 1010], 0)
    assert is_sound(db)


def test_while_the_log_cannot_be_signed_the_clocks_stop_and_no_hand_is_lost(serve):
    server = serve("store.db", env={"THREECARD_KEY": "keys/key.pem"})
    http, table = server.http, table_in_its_second_round(server.http)
    ann, _ = table.seats
    eventually(lambda: sql("store.db", "SELECT id FROM server_uptimes"))
    # Like a full disk, this stops even root from writing there.
    [memory] = [each for each in Path("keys/key.pem.checkpoints").iterdir() if not each.suffix]
    memory.rename("aside")
    memory.mkdir()

    assert "keys" not in problem(http.get("/healthz"), 503)["detail"]
    problem(ann.act("look"), 503)
    problem(http.get(f"{table.path}/updates", headers=bearer(ann.token)), 503)
    eventually(lambda: "Play and its clocks have stopped" in server.output)
    server.skip(600, is_serving=False)

    memory.rmdir()
    shutil.move("aside", memory)
    updates = (answer(http.get(f"{table.path}/updates")) for _ in count())
    update = eventually(lambda: (each := next(updates))["deadline"] > each["now"] and each)
    assert update["deadline"] - update["now"] > 20_000 and not table.data_of("DeadlineMissed")
    assert answer(http.get("/healthz")) == {"status": "ok"}
    assert table.run("1 fold")["chips"] == [980, 1020]
