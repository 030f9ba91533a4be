"""Standings by member. Each loser folds at once, and so loses exactly the boot."""

import csv
import io
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.club.clubs import lose_a_boot, play, sit
from tests.support.commands import run
from tests.support.tables import Table, answer, bearer, eventually, problem


def close(club, table):
    answer(club.host.post(f"{table.path}/close", json={}))


def test_they_add_up_across_devices_tables_and_purchases(any_club):
    club = any_club
    ann, bob = club.member("Ann"), club.member("Bob")
    table = play(club, bob, ann)
    assert club.standings() == [("Bob", 1, 100, 10), ("Ann", 1, 100, -10)]
    on_her_phone = table.seats.pop(0)
    answer(ann.post(f"{table.path}/buy", json={"round": 2}, headers=bearer(on_her_phone.token)))
    sit(table, club.second_device(ann), "Ann")
    lose_a_boot(table, table.seats[0], 2)
    lose_a_boot(table, table.seats[1], 3)
    close(club, table)
    close(club, play(club, ann, bob, boot=25))
    assert club.standings() == [("Ann", 2, 310, 15), ("Bob", 2, 200, -15)]

    answer(club.host.post(f"{table.path}/void", json={"by": "Host", "reason": "A misdeal"}))
    assert club.standings() == [("Ann", 1, 100, 25), ("Bob", 1, 100, -25)]


def test_practice_and_games_that_only_bear_a_members_name_do_not_count(found_club, serve):
    public = serve("club.db")
    before = Table(public.http, "Ann", "Bob", play="teen-patti")
    lose_a_boot(before, before.seats[0], 1)
    public.kill()
    run("new-game", "--players", "Ann,Bob", "--play", "teen-patti", "--db", "club.db")

    club = found_club("club.db")
    ann, table = club.member("Ann"), Table(club.host, rounds=5)
    club.member("Bob")
    answer(club.host.post(f"{table.path}/bots", json={"count": 1}))
    for round, device in enumerate((ann, club.second_device(ann)), 1):
        table.seats = [sit(table, device, "Ann")]
        table.play_round(round)
    assert len(table.game()["rounds"]) == 2
    assert club.standings() == []


def test_periods_and_csv(club):
    formula = '=HYPERLINK("x"),1'
    ann, bob = club.member(formula), club.member("Bob")
    close(club, play(club, ann, bob))
    club.server.skip(timedelta(days=7).total_seconds())
    close(club, play(club, bob, ann, boot=30))
    midweek = (datetime.now(UTC) + timedelta(days=3)).date().isoformat()
    assert club.standings(until=midweek) == [(formula, 1, 100, 10), ("Bob", 1, 100, -10)]
    assert club.standings(since=midweek) == [("Bob", 1, 100, 30), (formula, 1, 100, -30)]
    assert problem(bob.get("/api/standings?since=soonish"), 422)["field"] == "since"

    expected = [
        ["name", "tables", "rounds", "bought", "net", "undisclosed"],
        ["Bob", "2", "2", "200", "20", ""],
        [f"'{formula}", "2", "2", "200", "-20", ""],
    ]
    for text in (bob.get("/api/standings.csv").text, club.command("standings", "--csv").stdout):
        assert list(csv.reader(io.StringIO(text))) == expected


def test_forget_erases_a_member_and_leaves_the_others_results(any_club):
    club = any_club
    priya, bob = club.member("Priya Shah"), club.member("Bob")
    close(club, play(club, priya, bob))
    never_sat = club.member("Quentin")
    for name, device in (("priya shah", priya), ("Quentin", never_sat)):
        assert "Erased" in run("forget", name, "--db", club.server.db).stdout
        problem(device.get("/api/club"), 401)
    assert club.standings() == [("Bob", 1, 100, -10)]
    for file in Path().glob("store.db*"):
        assert b"Priya" not in file.read_bytes() and b"Quentin" not in file.read_bytes()
    club.member("Priya Shah")
    assert club.standings() == [("Bob", 1, 100, -10)]


def test_at_a_public_house_a_typed_name_changes_no_other_row(serve):
    server = serve("public.db")
    for _ in range(2):
        table = Table(server.http, "Ann", "Bob", play="teen-patti", boot=10)
        lose_a_boot(table, table.seats[0], 1)
    rows = answer(server.http.get("/api/scoreboard"))
    assert [row["chips"] for row in rows if row["player"] == "Ann"] == [-10, -10]


def test_a_table_that_ends_undisclosed_is_listed_apart(club):
    ann, bob = club.member("Ann"), club.member("Bob")
    close(club, play(club, ann, bob))
    table = play(club, bob, ann, boot=30)
    club.server.kill()
    with closing(sqlite3.connect(club.server.db)) as store, store:
        store.execute("DELETE FROM sealed_seeds")
    club.server.start()
    club.host.post(f"{table.path}/close", json={})
    eventually(lambda: table.game()["ending"] == "undisclosed")
    rows = [(r["name"], r["net"], r["undisclosed"]) for r in answer(ann.get("/api/standings"))]
    assert rows == [("Ann", 10, None), ("Bob", -10, None), ("Bob", 30, 2), ("Ann", -30, 2)]
