"""What `replay` tells of a game."""

import json
import re
from random import Random

import pytest

from tests.support.random_tables import PLAYS, RandomTable, random_settings
from tests.support.sql import sql
from threecard.cli.commentary import Commentary
from threecard.cli.story import Story
from threecard.games import projector
from threecard.games.accounts import Accounts
from threecard.ledger.files import event_row


def line_with(words, text):
    [line] = [line for line in text.splitlines() if words in line]
    return line


def event_cited(line, house, game=1):
    return house.events(game)[int(re.search(r"\[event (\d+)", line)[1]) - 1]


def test_a_fold_is_shown_with_its_event_and_the_key_that_signed_it(command, quarrel):
    said = command("replay", 1, "--round", 1).stdout
    key = quarrel.keys[1].public_key().public_bytes_raw().hex()[:8]
    line = line_with("Ann folds.", said)
    assert line.endswith(f"signed by Ann, key {key}]")
    fold = event_cited(line, quarrel.house).data
    assert (fold["player"], fold["action"], fold["round"]) == (1, "fold", 1) and fold["signature"]
    assert line_with("cy folds.", said).endswith("unsigned: the house's word]")
    assert f"player 1 is Ann (key {key})" in said and "player 3 is cy (unsigned)" in said
    paid = line_with("The pot of 40 goes to Bob.", said)
    assert event_cited(paid, quarrel.house).type == "RoundScored"
    assert "Chips: Ann 990 (-10), Bob 1,020 (+20), cy 990 (-10)" in said
    assert "Round 3" not in said and len(said.splitlines()) <= 24


def test_what_only_the_house_can_know_is_shown_as_its_claim(command, quarrel):
    said = command("replay", 1).stdout
    for claim in ("cy did not reveal in time", "cy ran out of time, and so folded"):
        line = line_with(f"The house says that {claim}", said)
        assert line.endswith("the house's claim]")
        assert event_cited(line, quarrel.house).type == "DeadlineMissed"
    assert re.search("^Round 2 of 5.*: called off$", said, re.M)
    assert "Ended early: the operator closed the table." in said
    assert "Player" not in said
    refused = command("replay", 1, "--round", 5, expect=2)
    assert "Game 1 has no round 5. Its last is round 3." in refused.stderr


def test_a_lost_seed_keeps_the_moves_that_came_before_it(command, table):
    at = table("Ann", "Bob")
    for move in (at.commit, at.reveal):
        move(1), move(2)
    at.act(1, "raise")
    sql("threecard.db", "DELETE FROM house_seeds")
    with type(at.house)("threecard.db") as at.house:
        at.dawdle()
    said = command("replay", 1).stdout
    assert "signed by Ann" in line_with("Ann raises, paying 20 blind.", said)
    assert "Abandoned in round 1: the house says that it lost its seed" in said


def test_a_forged_move_is_not_offered_as_signed(command, quarrel):
    sql("threecard.db", "DROP TRIGGER events_guard_update")
    fold = next(each for each in quarrel.house.events(1) if each.type == "PlayerActed")
    edit = f"replace(data, '{fold.data['signature']}', '{'0' * 128}')"
    sql("threecard.db", f"UPDATE events SET data = {edit} WHERE seq = {fold.seq}")
    said = command("replay", 1, expect=1).stdout
    assert said.startswith(f"Game 1, event {fold.seq}: a move is put down to a player who did not")
    assert line_with("Ann folds.", said).endswith("NOT PROVED]") and "signed by" not in said
    assert said.splitlines()[-1].startswith("FAILED: ")


def test_times_are_shown_in_the_chosen_zone(command, monkeypatch):
    monkeypatch.setattr("threecard.house.clock.now", lambda: 1769805000_000)  # 20:30 UTC
    command("new-game")
    assert "Played: Friday 2026-01-30 20:30:00 UTC\n" in command("replay", 1).stdout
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


@pytest.mark.parametrize("play", PLAYS)
def test_the_words_agree_with_the_game_at_random_tables(live, play):
    rounds = 0
    for seed in range(4):
        random = Random(seed)
        at = RandomTable(live, random, rounds=30, **random_settings(random, play)).play(120)
        view, events = live.game(at.view.game), live.events(at.view.game)
        story = Story(view, live.moments(view.game))
        steps = list(story.steps())
        assert {int(re.search(r"\d+", step.proof)[0]) for step in steps} == {e.seq for e in events}
        assert not [
            step for step in steps if re.search(r"[{\[]|None| acts\.|followed", step.sentence)
        ]
        assert sum(bool(chapter.reasons) for chapter in story.chapters()) == len(view.rounds)
        game = projector.load(list(map(event_row, events)))
        for result, scored in zip(view.rounds, game.history, strict=True):
            betting, played = Accounts(view).of(result).betting, scored.played
            assert set(betting.out) == played.folded
            assert betting.all_in == getattr(played, "_all_in", {})
            rounds += 1
    assert rounds > 5


@pytest.mark.parametrize("play", PLAYS)
def test_a_player_is_told_each_move_as_it_comes_in_the_words_of_the_replay(live, play):
    for seed in range(2):
        random = Random(seed)
        table = RandomTable(live, random, rounds=3, **random_settings(random, play))
        table.join()
        commentary, told, before = Commentary(1), [], None
        for _ in range(60):
            now = live.game(table.view.game)
            told += commentary.news(before, now)
            before = now
            if now.status != "open":
                break
            table.step()
        accounts, lines = Accounts(before), iter(told)
        for result in before.rounds:
            # Until the cards are disclosed, who lost a sideshow is only the house's word.
            for action, sentence in accounts.of(result).betting.told:
                assert action.action == "lose" or sentence in lines, (sentence, told)
