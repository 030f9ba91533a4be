"""Seats, clocks and reports, in cases worked out from docs/log-format.md."""

import pytest

from tests.support.plays import MemoryTable, log_of
from threecard import BadInput, Conflict, load_rules, verify
from threecard.games import commands
from threecard.games.table.events import ChipsBought

SECOND = 1000


def steps(table):
    """The latest round's report, less its cards, its hands, and what the cards decided."""
    if table.game()["status"] == "open" and table.game()["phase"] == "commit":
        table.ask(commands.Close())
    table.disclose()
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
    table.run("1 commit, 2 commit, 1 reveal, 1 leave, 2 reveal")
    assert steps(table) == "P1 boot 10, P2 boot 10, P1 leave"
    game = table.game()
    assert (game["chips"], game["winners"], game["ending"]) == ([990, 1010], [2], "too-few")


def test_in_format_2_a_leaving_before_the_reveal_calls_the_round_off_and_it_counts():
    table = MemoryTable("brag", "Ann", "Bob", "Cy", rounds=1, format=2)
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
    table = MemoryTable("brag", "Ann", "Bob", "Cy", format=2)
    miss_a_reveal(table)
    miss_a_reveal(table)
    table.deal(*reversed(table.seats))
    table.wait_out()
    assert last_append(table) == ["DeadlineMissed", "PlayerRemoved"]
    table.run("1 fold")
    assert steps(table) == "P3 boot 10, P1 boot 10, P2 boot 10, P3 timeout, P3 leave, P1 fold"


def test_taking_a_turn_wipes_out_misses_and_committing_does_not():
    table = MemoryTable("brag", "Ann", "Bob", "Cy", format=2)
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
    assert list(committing) == [30, 29, 28, 30]
    revealing = map(left_after_a_second, ["1 reveal", "2 reveal", "3 reveal"])
    assert list(revealing) == [29, 28, 60]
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
    table = MemoryTable("brag", "Ann", "Bob", disclose="round")
    table.deal()
    table.run("1 fold")
    table.deal()
    table.run("2 raise")
    game = table.ask(commands.Expire(), lose_seed=True)
    assert table.data_of("GameAbandoned") == [{"waiting_for": [1], "seed": None}]
    assert (game["chips"], game["winners"], game["ending"]) == ([990, 1010], [], "lost-seed")
    assert verify(log_of(table).export()).abandoned_after_commitments == 1


def test_a_seat_that_leaves_before_its_reveal_pays_and_folds_and_the_round_is_played():
    table = MemoryTable("brag", "Ann", "Bob", "Cy")
    game = table.run("1 commit, 2 commit, 3 commit, 2 reveal, 3 reveal, 1 leave")
    assert (game["phase"], game["turn"], game["waiting_for"]) == ("act", 1, [2])
    assert (game["withheld"], game["pots"]) == ({"1": [1]}, [30])
    assert table.run("2 fold")["chips"] == [990, 990, 1020]
    assert steps(table) == "P1 boot 10, P2 boot 10, P3 boot 10, P1 withhold, P2 fold"


def test_only_a_round_in_which_no_seat_reveals_is_called_off():
    table = MemoryTable("brag", "Ann", "Bob")
    table.run("1 commit, 2 commit")
    game = table.wait_out()
    assert last_append(table) == ["DeadlineMissed", "RoundCalledOff", "SeedCommitted"]
    assert (game["chips"], game["withheld"]) == ([1000, 1000], {"1": [1, 2]})


def test_if_every_seat_is_folded_from_the_start_the_boots_go_back():
    table = MemoryTable("brag", "Ann", "Bob", "Cy")
    table.run("3 sit-out, 1 commit, 2 commit, 1 reveal, 1 leave")
    table.wait_out()
    assert table.data_of("RoundSettled") == [{"round": 1, "winners": [], "gains": [0, 0]}]


def test_a_spoiler_only_gives_chips_away_and_the_others_play_every_round():
    table = MemoryTable("brag", "Ann", "Bob", players=3, rounds=5)
    for number in range(5):
        spoiler = table.sit(f"spoiler {number}").number
        table.run(f"{spoiler} commit, 1 commit, 2 commit, {spoiler} leave")
        game = table.run("1 reveal, 2 reveal")
        table.run(f"{game['waiting_for'][0]} fold")
    game = table.disclose()
    assert (game["called_off"], sum(game["wins"][:2])) == ([], 5)
    assert (sum(game["chips"][:2]), game["chips"][2:]) == (2050, [990] * 5)


def test_the_first_turn_goes_on_from_the_last_round_that_was_dealt():
    table = MemoryTable("brag", "Ann", "Bob", "Cy", "Dee")
    ann, bob, cy, dee = table.seats
    table.run("2 sit-out, 4 sit-out")
    assert table.deal(ann, cy)["waiting_for"] == [1]
    table.run("1 fold, 1 commit, 3 commit")
    table.wait_out()  # No one reveals, so the turn does not move on.
    table.run("1 commit, 2 commit")
    assert table.run("1 reveal, 2 reveal")["waiting_for"] == [2]
    table.run("2 fold, 1 sit-out")
    assert table.deal(dee, bob)["waiting_for"] == [4]


def test_a_debt_outlasts_the_all_in_seat_but_not_the_last_rival():
    table = MemoryTable("teen-patti", "Ann", "Bob", "Cy")
    for player in (1, 2):
        table.state.change_seat(player, chips=20)
    table.deal()
    game = table.run("1 bet, 2 bet, 1 leave")
    assert (game["waiting_for"], game["options"]) == ([3], {"look": 0, "fold": 0, "bet": 10})
    table.run("2 leave")
    assert table.data_of("RoundSettled") == [{"round": 1, "winners": [3], "gains": [-20, -20, 40]}]


def test_a_broke_seat_buys_in_and_its_result_is_its_chips_less_what_it_bought():
    table = MemoryTable("brag", "Ann", "Bob", chips=10)
    game = table.deal()  # The boots put both all in.
    loser = game["chips"].index(0) + 1
    assert (game["status"], states(table)[loser - 1]) == ("open", "broke")
    with pytest.raises(Conflict, match="It may buy in or leave"):
        table.run(f"{loser} commit")
    with pytest.raises(Conflict, match="has the starting chips or more"):
        table.run(f"{3 - loser} buy")
    with pytest.raises(Conflict, match="can buy 10 chips"):
        table.state.copy().make(ChipsBought(loser, 2, 11))
    table.run(f"{loser} buy")
    game = table.end()
    assert (game["chips"][loser - 1], game["bought"][loser - 1]) == (10, 20)
    assert game["winners"] == [3 - loser]


def test_a_seat_cannot_buy_in_a_round_even_when_folded_or_at_a_table_without_rebuys():
    table = MemoryTable("brag", "Ann", "Bob", "Cy")
    table.deal()
    table.run("1 fold, 2 fold")
    table.deal()
    with pytest.raises(Conflict, match="it is in a round"):
        table.run("2 fold, 2 buy")
    table = MemoryTable("brag", "Ann", "Bob", chips=10, rebuys=False)
    with pytest.raises(Conflict, match="no rebuys"):
        table.run("1 buy")
    table.deal()
    assert table.disclose()["ending"] == "too-few"


def test_a_seat_comes_back_with_its_number_and_chips_if_there_is_room():
    table = MemoryTable("brag", "Ann", "Bob", "Cy")
    table.deal()
    table.run("1 leave, 2 fold")
    table.sit("Dee")
    with pytest.raises(Conflict, match="Every seat is taken"):
        table.run("1 return")
    game = table.run("4 leave, 1 return")
    assert (states(table)[0], game["chips"][0], game["waiting_for"]) == ("waiting", 990, [1, 2, 3])
    with pytest.raises(Conflict, match="too often"):
        table.run(", ".join(["1 leave, 1 return"] * 5))


def test_a_seat_that_was_never_dealt_in_cannot_win():
    table = MemoryTable("three-card-poker", "Ann", "Bob")
    table.run("2 sit-out, 1 commit, 1 reveal, 1 fold")
    game = table.end()
    assert (game["chips"], game["winners"]) == ([999, 1000], [])


def test_the_longest_idle_seat_gives_way_after_five_timeouts():
    table = MemoryTable("brag", "Ann", "Bob")
    table.now += SECOND
    table.run("1 commit")
    table.now += 299 * SECOND - 1
    with pytest.raises(Conflict, match="Every seat is taken"):
        table.sit("Cy")
    table.now += 1
    table.sit("Cy")
    assert last_append(table) == ["PlayerRemoved", "PlayerJoined"]
    assert table.data_of("PlayerRemoved") == [{"player": 2, "reason": "absence"}]
    assert table.run("3 leave, 2 return")["seats"][1]["state"] == "waiting"


def test_a_pause_stops_the_clocks_and_resuming_gives_a_full_one():
    table = MemoryTable("brag", "Ann", "Bob")
    table.deal()
    table.now += 59 * SECOND
    assert table.ask(commands.Pause())["deadline"] is None
    table.now += 3600 * SECOND
    assert table.ask(commands.Expire())["turn"] == 1
    with pytest.raises(Conflict, match="Every seat is taken"):
        table.sit("Cy")
    table.run("1 bet")
    table.now += 3600 * SECOND
    table.ask(commands.Resume())
    assert table.state.deadline() == table.now + 60 * SECOND


def test_a_tables_pauses_last_a_day_in_all():
    table = MemoryTable("brag", "Ann", "Bob")
    began = table.now
    table.ask(commands.Pause())
    assert not table.wait_out()["paused"]
    assert table.now == began + 24 * 3600 * SECOND
    with pytest.raises(Conflict, match="24 hours"):
        table.ask(commands.Pause())


def test_the_host_removes_a_seat_for_good_once_its_round_is_over():
    table = MemoryTable("brag", "Ann", "Bob", "Cy")
    table.deal()
    assert table.ask(commands.Remove(player=3))["seats"][2]["state"] == "playing"
    game = table.run("1 fold, 2 fold")
    assert last_append(table) == ["PlayerActed", "RoundSettled", "PlayerRemoved", "SeedCommitted"]
    assert game["chips"][2] == 1020
    with pytest.raises(Conflict, match="for good"):
        table.run("3 return")
    with pytest.raises(BadInput, match="no seat 4"):
        table.ask(commands.Remove(player=4))


def test_new_rules_wait_for_the_next_round_and_its_commitments_sign_them():
    table = MemoryTable("teen-patti", "Ann", "Bob")
    early = table.seats[1].request("commit")
    table.run("1 commit")
    game = table.ask(commands.ChangeRules(rules=load_rules("ak47")))
    assert (game["waiting_for"], game["rules"]["wild"]) == ([1, 2], ["4", "7", "K", "A"])
    with pytest.raises(Conflict, match="stale"):
        table.send(table.seats[1], "commit", early)
    table.deal()
    game = table.ask(commands.ChangeRules(rules=load_rules("muflis")))
    assert (game["rules"]["name"], game["next_rules"]["name"]) == ("ak47", "muflis")
    table.run("1 show")
    table.deal()
    table.run("2 show")
    table.end()
    assert [each.rules.name for each in table.state.view().rounds] == ["ak47", "muflis"]
    with pytest.raises(Conflict, match="Only a table of teen-patti or brag"):
        MemoryTable("showdown").ask(commands.ChangeRules(rules=load_rules("brag")))


def test_a_member_on_another_device_takes_a_new_seat_under_the_old_ones_rules():
    table = MemoryTable("brag", "ann", "bob", rebuys=False)
    table.deal()
    with pytest.raises(Conflict, match="in this round"):
        table.sit("ann", owns_name=True)
    table.run("1 fold")
    with pytest.raises(Conflict, match="no buying in"):
        table.sit("ann", owns_name=True)
    table.sit("bob", owns_name=True)
    assert states(table) == ["waiting", "removed", "waiting"]
    table.ask(commands.Remove(player=3))
    with pytest.raises(Conflict, match="host has removed you"):
        table.sit("bob", owns_name=True)
