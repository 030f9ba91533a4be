"""What `replay` tells of a game."""

import json
import re

import pytest

from tests.support.plays import MemoryTable, key_of, public
from tests.support.sql import sql
from threecard.games import commands


def line_with(words, text):
    [line] = [line for line in text.splitlines() if words in line]
    return line


def event_cited(line, house, game=1):
    return house.events(game)[int(re.search(r"\[event (\d+)", line)[1]) - 1]


def test_a_fold_is_shown_with_its_event_and_the_key_that_signed_it(command, quarrel):
    said = command("replay", 1, "--round", 1).stdout
    key = public(key_of("Ann"))[:8]
    line = line_with("Ann folds.", said)
    assert line.endswith(f"signed by Ann, key {key}]")
    fold = event_cited(line, quarrel).data
    assert (fold["player"], fold["action"], fold["round"]) == (1, "fold", 1) and fold["signature"]
    assert line_with("cy folds.", said).endswith("unsigned: the house's word]")
    assert f"player 1 is Ann (key {key})" in said and "player 3 is cy (unsigned)" in said
    paid = line_with("The pot of 40 goes to Bob.", said)
    assert event_cited(paid, quarrel).type == "RoundSettled"
    assert "Chips: Ann 990 (-10), Bob 1,020 (+20), cy 990 (-10)" in said
    assert "Round 3" not in said and len(said.splitlines()) <= 24


def test_what_only_the_house_can_know_is_shown_as_its_claim(command, quarrel):
    said = command("replay", 1).stdout
    for claim in ("cy did not reveal in time", "cy ran out of time, and so folded"):
        line = line_with(f"The house says that {claim}", said)
        assert line.endswith("the house's claim]")
        assert event_cited(line, quarrel).type == "DeadlineMissed"
    assert "Reveals withheld: cy 1." in said
    assert "Ended early: the host closed the table." in said
    assert "Player" not in said
    refused = command("replay", 1, "--round", 5, expect=2)
    assert "Game 1 has no round 5. Its last is round 4." in refused.stderr


@pytest.mark.parametrize(("format", "claim"), [(2, "lost its seed"), (3, "could not go on")])
def test_an_abandoned_round_keeps_its_moves_and_its_stakes_go_back(command, store, format, claim):
    table = MemoryTable("teen-patti", "Ann", "Bob", format=format)
    table.deal()
    table.run("1 raise")
    table.now = table.state.deadline()
    table.ask(commands.Expire(), lose_seed=True)
    store(table)
    said = command("replay", 1, "--steps").stdout
    assert "signed by Ann" in line_with("Ann raises, paying 20 blind.", said)
    assert said.count(f"it {claim}, and any stakes of the unfinished round went back") == 2
    assert "wait" not in said


def test_no_account_of_an_open_table_has_a_sealed_card(command, store):
    table = MemoryTable("brag", "Ann", "Bob", "Cy")
    table.deal()
    table.run("1 look, 1 fold, 2 show")
    store(table)
    shown = [card for data in table.data_of("HandShown") for card in data["cards"]]
    sealed = set(table.end()["rounds"][0]["hands"][0])
    for flags in (["--verbose"], ["--steps"], ["--steps", "--json"], ["--steps", "--html", "-"]):
        said = command("replay", 1, *flags).stdout
        words = set(re.findall(r"\w+", re.sub('href="data:[^"]*"', "", said)))
        assert words >= set(shown) and not words & sealed
    assert re.search("Ann +sealed", command("replay", 1).stdout)


def test_a_one_round_table_has_each_hand_once(command, store):
    table = MemoryTable("showdown", "Ann", "Bob", rounds=1)
    hands = table.deal()["rounds"][0]["hands"]
    store(table)
    said = command("replay", 1).stdout
    assert [said.count(" ".join(hand)) for hand in hands] == [1, 1]


def test_an_edited_payout_is_told_as_stored_and_the_story_stops_there(command, store):
    table = MemoryTable("brag", "Ann", "Tara", rounds=6, disclose="round")
    for number in range(6):
        table.deal()
        table.run(f"{number % 2 + 1} fold")
    store(table)
    sql("threecard.db", "DROP TRIGGER events_guard_update")
    sql("threecard.db", "UPDATE events SET data = replace(data, '[-10,10]', '[-10,270]')")
    for flags in ([], ["--html", "-"]):
        said = command("replay", 1, *flags, expect=1).stdout
        wrong = "Round 1: the record gives Tara 270 chips, but the cards and bets give Tara 10."
        assert said.index(wrong) < said.index("The record was changed") < said.index("[wrong-res")
        assert "Round 1 is scored: Ann -10, Tara +270." in said
        assert "The story stops at event 18" in said
        assert not re.search(r"\+10|1,010|goes to|in play|Round 2", said.partition("[wrong-res")[0])
    assert json.loads(command("replay", 1, "--json", expect=1).stdout)["rounds"] == []
    assert "Round 6 is scored" in command("replay", 1, "--steps", expect=1).stdout


def test_a_replay_is_held_to_a_checkpoint_and_a_key(command):
    command("new-game", "--seed", 7)
    command("checkpoint", "-o", "monday")
    key = command("key").stdout.strip()
    assert (
        "so does the signature"
        in command("replay", 1, "--checkpoint", "monday", "--key", key).stdout
    )
    command("new-game", "--seed", 8, "--db", "other.db")
    command("replay", 1, "--checkpoint", "monday", "--db", "other.db", expect=1)


def test_a_forged_move_is_not_offered_as_signed(command, quarrel):
    sql("threecard.db", "DROP TRIGGER events_guard_update")
    fold = next(each for each in quarrel.events(1) if each.type == "PlayerActed")
    edit = f"replace(data, '{fold.data['signature']}', '{'0' * 128}')"
    sql("threecard.db", f"UPDATE events SET data = {edit} WHERE seq = {fold.seq}")
    said = command("replay", 1, expect=1).stdout
    assert said.startswith(f"Game 1, event {fold.seq}: a move is put down to a player who did not")
    assert 'the record says "Ann folds", but that player did not sign it.' in said
    assert line_with("Ann folds.", said).endswith("NOT PROVED]") and "signed by" not in said
    assert said.splitlines()[-1].startswith("FAILED: ")


def test_times_are_shown_in_the_chosen_zone(command, monkeypatch):
    monkeypatch.setattr("threecard.house.clock.now", lambda: 1769805000_000)  # 20:30 UTC
    command("new-game")
    assert "Played: Friday 2026-01-30 20:30:00 UTC\n" in command("replay", 1, "--tz", "UTC").stdout
    said = command("replay", 1, "--tz", "Asia/Kolkata").stdout
    assert "Played: Saturday 2026-01-31 02:00:00 UTC+05:30\n" in said


@pytest.mark.parametrize(
    ("rules", "deck", "said"),
    [
        ("basic", "AS KD 2C 9H 7D 4S", "Ann's ace high beats Bob's king high"),
        ("basic", "5H 5C 5S 5D KD QH", "Ann's kicker, a king, beats Bob's queen"),
        ("basic", "4H KD 5H 9C 6H 2S", "Ann has 6 high; these rules have no straight flush."),
        ("basic", "AS AD 9C 9H 2D 2S", "Ann and Bob both have ace high, equal in every rank"),
        ("basic", "JK 2D 9C 5H KD 7S", "Ann has a pair of kings; a joker stands for a king."),
        ("teen-patti", "2S QH 2C KH 2D AH", "trail of 2s beats Bob's pure sequence (Q-K-A)"),
        ("teen-patti", "AS KH 2C QD 3D JH", "(A-2-3) beats Bob's sequence (J-Q-K), as these rules"),
        ("teen-patti", "JK 2D 9H 5D 8H 7D", "a joker stands for the 10 of hearts"),
        ("brag", "3S AH 3C AD 3D AS", "prial of 3s beats Bob's prial of aces, as these rules put"),
        ("brag", "4S 2H 5C 9H 6D JH", "Ann's run (4-5-6) beats Bob's jack-high flush"),
        (
            "muflis",
            "2S AH 3C AD 5D AS",
            "5 high beats Bob's trail of aces, as the lowest hand wins",
        ),
    ],
)
def test_reasons_use_names_and_the_games_own_words(command, rules, deck, said):
    command("new-game", "--rules", rules, "--deck", deck, "--players", "Ann,Bob", "--jokers", 1)
    assert said in command("replay", 1).stdout


def test_each_wager_against_the_dealer_is_accounted_for(command):
    deck = "4H QS 5H 8D 6H 2C"  # A straight flush, against queen high.
    command("new-game", "--play", "three-card-poker", "--players", 1, "--deck", deck)
    assert (
        "Player 1 wins 270: the ante wins 10, the play wins 10, the bonus wins 50 and "
        "Pair Plus wins 200."
    ) in command("replay", 1).stdout


def test_five_rounds_are_short_and_the_json_is_as_it_was(command):
    command("new-game", "--seed", 7, "--players", "Ann,Bob", "--rounds", 5)
    said = command("replay", 1).stdout
    assert len(said.splitlines()) < 45 and "Player" not in said
    assert command("replay", 1, "--verbose").stdout.count("Result:") == 5
    [first] = json.loads(command("replay", 1, "--round", 1, "--json").stdout)["rounds"]
    assert first["why"] == "K high beats 7 high"
    steps = json.loads(command("replay", 1, "--steps", "--json").stdout)["steps"]
    assert [step["hands"] for step in steps[4:6]] == [[["6D"], []], [["6D"], ["2S"]]]
