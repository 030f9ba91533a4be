"""Seats, clocks and reports of format 2, in cases worked out from docs/log-format.md."""

import pytest

from tests.support.plays import MemoryTable, log_of
from threecard import Conflict, verify
from threecard.games import commands

SECOND = 1000


def steps(table):
    """The latest report, less its cards, its hands, and what the cards decided."""
    lines = table.data_of("RoundScored")[-1]["report"].split("\n")
    return ", ".join(line for line in lines if line[1].isdigit() and "<-" not in line)


def last_append(table):
    start = max(n for n, event in enumerate(table.events[:-1], 1) if event.ends_append)
    assert verify(log_of(table).export()).findings == []
    return [event.type for event in table.events[start:] if event.type != "CardDealt"]


def states(table):
    return [seat["state"] for seat in table.game()["seats"]]


def at_a_sideshow(*more):
    """Seat 3 has asked seat 2, in turn 3."""
    table = MemoryTable("teen-patti", "Ann", "Bob", "Cy", *more)
    table.deal()
    table.run(", ".join(f"{seat.number} look" for seat in table.seats))
    game = table.run("1 bet, 2 bet, 3 sideshow")
    assert (game["turn"], game["waiting_for"]) == (4, [2])
    assert game["options"] == {"accept": 0, "refuse": 0}
    return table


@pytest.mark.parametrize(
    ("step", "next_up", "now"),
    [
        ("2 refuse", 4, ["playing"] * 4),
        ("2 leave", 4, ["playing", "left", "playing", "playing"]),
        ("3 leave", 4, ["playing", "playing", "left", "playing"]),
        ("4 leave", 2, ["playing", "playing", "playing", "left"]),
        (None, 4, ["playing"] * 4),
    ],
)
def test_a_sideshow_is_refused_by_a_word_a_leaving_of_its_own_seats_or_silence(step, next_up, now):
    table = at_a_sideshow("Dee")
    game = table.run(step) if step else table.wait_out()
    assert (game["waiting_for"], game["turn"]) == ([next_up], 4 if next_up == 2 else 5)
    assert (states(table), game["pots"]) == (now, [100])
    assert "SideshowSettled" not in last_append(table)


def test_a_seat_that_leaves_after_its_reveal_pays_and_folds():
    table = MemoryTable("brag", "Ann", "Bob")
    game = table.run("1 commit, 2 commit, 1 reveal, 1 leave, 2 reveal")
    assert steps(table) == "P1 boot 10, P2 boot 10, P1 leave"
    assert (game["chips"], game["winners"], game["ending"]) == ([990, 1010], [2], "too-few")


def test_a_seat_that_leaves_before_its_reveal_calls_the_round_off_and_it_counts():
    table = MemoryTable("brag", "Ann", "Bob", "Cy", rounds=1)
    game = table.run("1 commit, 2 commit, 3 commit, 1 reveal, 2 leave")
    assert last_append(table) == ["PlayerLeft", "RoundCalledOff", "GameEnded"]
    assert table.data_of("RoundCalledOff") == [{"round": 1, "seed": table.house_seed(1)}]
    assert (game["chips"], game["winners"], game["ending"]) == ([1000] * 3, [], "rounds")


def test_a_leaving_withdraws_a_commitment_and_may_start_the_round_for_the_others():
    table = MemoryTable("showdown", "Ann", "Bob", "Cy", "Dee")
    table.run("1 commit, 2 commit, 3 commit, 2 leave, 4 leave")
    assert last_append(table) == ["PlayerLeft", "RoundStarted"]
    assert table.data_of("RoundStarted") == [{"round": 1, "players": [1, 3]}]


def test_a_seat_that_has_played_against_the_dealer_and_leaves_loses_all_three_wagers():
    table = MemoryTable("three-card-poker", "Ann", "Bob")
    table.seats[0].commit(ante=10, pair_plus=5)
    game = table.run("2 commit, 1 reveal, 2 reveal, 1 play, 1 leave, 2 fold")
    assert steps(table) == "P1 ante 10, P1 pair-plus 5, P2 ante 1, P1 play 10, P1 leave, P2 fold"
    assert game["chips"] == [975, 999]


def test_the_first_turn_moves_round_the_seats_of_each_round():
    table, first = MemoryTable("brag", "Ann", "Bob", "Cy"), []
    for _ in range(4):
        [seat] = table.deal()["waiting_for"]
        first.append(seat)
        table.run(f"{seat} fold, {seat % 3 + 1} fold")
    assert first == [1, 2, 3, 1]


def miss_a_reveal(table):
    table.run("3 commit, 1 commit, 2 commit, 1 reveal, 2 reveal")
    table.wait_out()


def test_a_third_miss_in_the_act_phase_is_a_leaving():
    table = MemoryTable("brag", "Ann", "Bob", "Cy")
    miss_a_reveal(table)
    miss_a_reveal(table)
    table.deal(*reversed(table.seats))
    table.wait_out()
    assert last_append(table) == ["DeadlineMissed", "PlayerRemoved"]
    table.run("1 fold")
    assert steps(table) == "P3 boot 10, P1 boot 10, P2 boot 10, P3 timeout, P3 leave, P1 fold"


def test_taking_a_turn_wipes_out_misses_and_committing_does_not():
    table = MemoryTable("brag", "Ann", "Bob", "Cy")
    miss_a_reveal(table)
    miss_a_reveal(table)
    table.deal(*reversed(table.seats))
    table.run("3 fold, 1 fold")
    miss_a_reveal(table)
    miss_a_reveal(table)
    assert states(table)[2] == "sitting-out"
    miss_a_reveal(table)
    assert last_append(table)[:3] == ["DeadlineMissed", "PlayerRemoved", "RoundCalledOff"]
    with pytest.raises(Conflict, match="removed"):
        table.seats[2].commit()


def test_only_the_end_of_a_turn_or_phase_restarts_the_clock():
    table = MemoryTable("brag", "Ann", players=5)
    opened = table.now

    def left_after_a_second(move):
        table.now += SECOND
        table.run(move) if " " in move else table.sit(move)
        return (table.state.deadline() - table.now) // SECOND

    waiting = map(left_after_a_second, ["Bob", "Cy", "1 commit"])
    assert list(waiting) == [1799, 1798, 1797]
    assert table.state.deadline() == opened + 1800 * SECOND
    committing = map(left_after_a_second, ["2 commit", "Dee", "4 leave", "3 commit"])
    assert list(committing) == [60, 59, 58, 60]
    revealing = map(left_after_a_second, ["1 reveal", "2 reveal", "3 reveal"])
    assert list(revealing) == [59, 58, 60]
    acting = map(left_after_a_second, ["1 look", "2 look", "Eve", "3 leave", "1 bet"])
    assert list(acting) == [59, 58, 57, 56, 60]


def test_time_with_no_server_up_is_added_to_the_deadline():
    table = MemoryTable("brag", "Ann", "Bob")
    table.deal()
    began = table.now
    # The first is cut to the turn's start; the second counts only because the first did.
    outages = tuple((began + a * SECOND, began + b * SECOND) for a, b in [(-9, 10), (65, 100)])
    table.now = began + 105 * SECOND - 1
    assert table.ask(commands.Expire(outages=outages))["round"] == 1
    table.now += 1
    assert table.ask(commands.Expire(outages=outages))["round"] == 2


def test_a_lost_seed_gives_the_stakes_back_and_keeps_earlier_rounds():
    table = MemoryTable("brag", "Ann", "Bob")
    table.deal()
    table.run("1 fold")
    table.deal()
    table.run("2 raise")
    game = table.ask(commands.Expire(), lose_seed=True)
    assert table.data_of("GameAbandoned") == [{"waiting_for": [1], "seed": None}]
    assert (game["chips"], game["winners"], game["ending"]) == ([990, 1010], [], "lost-seed")
    assert verify(log_of(table).export()).abandoned_after_commitments == 1
