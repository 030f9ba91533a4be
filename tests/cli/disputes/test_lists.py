"""`games` and `hands`."""

import csv
import json

import pytest

from tests.support.plays import MemoryTable
from tests.support.sql import sql
from threecard.house import hands


def rows_of(done):
    return list(csv.DictReader(done.stdout.splitlines()))


def test_hands_has_a_row_for_each_hand_with_what_became_of_it(command, quarrel):
    command("new-game", "--seed", 7, "--players", "=Dee,Ann")
    rows = rows_of(command("hands", "--csv"))
    assert ",".join(rows[0]).startswith("time,game,round,player,cards,category,outcome,chips")
    assert [list(row.values())[1:8] for row in rows[:2]] == [
        ["2", "1", "'=Dee", "6D 7H 3S", "high card", "lost", ""],
        ["2", "1", "Ann", "2S QC KC", "high card", "won", ""],
    ]
    assert [(row["round"], row["player"], row["outcome"], row["chips"]) for row in rows[2:]] == [
        ("3", "Ann", "won", "20"),
        ("3", "Bob", "folded", "-10"),
        ("3", "cy", "timed out", "-10"),
        ("2", "Ann", "won", "20"),
        ("2", "Bob", "folded", "-10"),
        ("2", "cy", "withheld", "-10"),
        ("1", "Ann", "folded", "-10"),
        ("1", "Bob", "won", "20"),
        ("1", "cy", "folded", "-10"),
    ]
    only = json.loads(command("hands", "--search", "CY", "--json").stdout)
    assert [(hand["player"], hand["chips"]) for hand in only] == [("cy", -10)] * 3
    assert json.loads(command("hands", "--play", "brag", "--json").stdout) == []


def test_hands_come_in_pages_with_none_lost_or_repeated(house, monkeypatch):
    monkeypatch.setattr(hands, "_GAMES_AT_ONCE", 3)
    monkeypatch.setattr(hands, "_HANDS_AT_ONCE", 5)
    house.new_games(7, players=["Ann", "Bob"], rounds=2)
    due = [(game, round_) for game in range(7, 0, -1) for round_ in (2, 1)]
    for filters in ({"player": "Ann"}, {"search": "bo", "since": "2020-01-01"}):
        assert [(hand.game, hand.round) for hand in house.hands(**filters)] == due


def test_a_hand_is_found_by_its_own_time_at_a_table_that_opened_earlier(store):
    other, table = (MemoryTable("brag", "Ann", "Bob", id=number) for number in (1, 2))
    for each, script in ((other, "1 fold"), (table, "1 fold"), (table, "2 fold")):
        each.deal()  # The tables opened at 08:00:00.
        each.run(script)
        each.now += 20_000
    table.end()
    house = store(other, table)

    def found(**times):
        return [(hand.game, hand.round) for hand in house.hands(**times)][::2]

    assert found(since="2027-01-15 08:00:10Z") == [(2, 2)]
    assert found(until="2027-01-15 08:00:10Z") == [(2, 1), (1, 1)]


@pytest.mark.parametrize("form", [[], ["--csv"], ["--json"]])
def test_a_list_says_when_it_was_cut_short_and_only_then(command, form):
    command("new-game", "--players", "Cy,Dee")
    command("new-game", "--count", 3, "--players", "Ann,Bob")
    for listing in ("games", "hands"):
        ask = (listing, "--search", "ann", *form, "--limit")
        assert "There are more" in command(*ask, 2).stderr
        assert command(*ask, 3).stderr == ""


def test_a_near_name_is_suggested(command):
    command("new-game", "--players", "Priya,Bob")
    done = command("games", "--player", "priya")
    assert done.stdout == "No game matches.\n" and 'Did you mean "Priya"?' in done.stderr


def test_a_sealed_hand_is_listed_without_its_cards(command, store):
    table = MemoryTable("brag", "Ann", "Bob")
    table.deal()
    table.run("1 fold")
    store(table)
    rows = [
        (row["cards"], row["words"], row["outcome"]) for row in rows_of(command("hands", "--csv"))
    ]
    assert rows == [("", "sealed", "folded"), ("", "sealed", "won")]


def test_an_empty_table_is_listed_as_empty_with_its_play(command, store):
    store(MemoryTable("brag"))
    assert "no one (0 of 2 seats)" in command("games").stdout
    [empty] = rows_of(command("games", "--csv"))
    assert ",".join(empty) == "game,started,status,rules,deck,players,rounds,winners,play"
    assert (empty["players"], empty["play"]) == ("0", "brag")


def test_a_damaged_game_says_how_to_list_the_hands_before_it(command):
    command("new-game", "--count", 2, "--seed", 7)
    sql("threecard.db", "DROP TRIGGER events_guard_update")
    sql("threecard.db", "UPDATE events SET data = '[' WHERE game_id = 2 AND seq = 5")
    assert "add --before 2" in command("hands", expect=1).stderr
    assert "6D 7H 3S" in command("hands", "--before", 2).stdout
