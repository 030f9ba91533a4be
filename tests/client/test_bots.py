"""The manual's bot, and how well those that ship play, in games that are the same every time."""

import random
import re
import subprocess
import sys
from itertools import combinations

import pytest

from tests.support.needs import ROOT
from tests.support.tables import RANKS
from threecard import Situation, load_rules, sensible_bot, simulate, verify
from threecard.games.views import Action


def at_random(seen):
    return random.choice(list(seen.options))


@pytest.mark.parametrize(
    ("play", "rules", "players"),
    [("teen-patti", None, 2), ("teen-patti", None, 5), ("brag", None, 3), ("brag", "muflis", 2)],
)
def test_it_beats_random_play_clearly(play, rules, players):
    bots = {"shipped": sensible_bot} | {f"random {n}": at_random for n in range(1, players)}
    result = simulate(bots, play=play, rules=rules, rounds=1000, seed=1)["shipped"]
    assert result.mean > 4 * result.error


def test_it_bluffs_now_and_then_and_only_against_a_rival_who_has_looked():
    def bets(*steps):
        table = {"play": "teen-patti", "rules": load_rules("teen-patti"), "hand_size": 3}
        table |= {"decks": 1, "jokers": 0, "player": 1, "chips": 990, "pot": 40, "rivals": [2]}
        table |= {"options": {"fold": 0, "bet": 20}, "shown": {}, "hand": ["5S", "3H", "2D"]}
        actions = [Action(1, "boot", 10), Action(2, "boot", 10), *steps]
        seen = (Situation(round=number, actions=actions, **table) for number in range(1000))
        return list(map(sensible_bot, seen)).count("bet")

    assert 80 < bets(Action(2, "look"), Action(2, "bet", 20)) < 160
    assert bets(Action(2, "bet", 10, blind=True)) == 0


def test_against_the_dealer_it_plays_q_6_4_or_better_and_nothing_else():
    table = {"play": "three-card-poker", "rules": load_rules("three-card-poker"), "hand_size": 3}
    table |= {"decks": 1, "jokers": 0, "round": 1, "player": 1, "chips": 990, "pot": 0}
    table |= {"options": {"fold": 0, "play": 10}, "shown": {}, "rivals": [], "actions": []}
    q_6_4 = [RANKS.index(rank) for rank in "Q64"]
    for hand in combinations([rank + suit for rank in RANKS for suit in "SHDC"], 3):
        high, middle, low = ranks = [RANKS.index(card[:-1]) for card in reversed(hand)]
        is_made = high == middle or middle == low or high - low == 2
        is_worth_it = is_made or len({card[-1] for card in hand}) == 1 or ranks >= q_6_4
        action = sensible_bot(Situation(hand=list(hand), **table))
        assert action == ("play" if is_worth_it else "fold"), hand


def test_the_manual_s_bot_as_it_is_printed(serve, tmp_path):
    page = (ROOT / "docs" / "bots.md").read_text()
    bot, offline, online = re.findall("```python\n(.*?)```", page, re.DOTALL)
    (tmp_path / "mybot.py").write_text(bot)
    command = [sys.executable, "-c", online, serve(str(tmp_path / "store.db")).url]
    bots = [subprocess.Popen([*command, name], stdout=subprocess.PIPE) for name in ("Ann", "Bob")]
    try:
        said = [bot.communicate(timeout=60)[0] for bot in bots]
    finally:
        for bot in bots:
            bot.kill()
    game = verify("Ann.jsonl").game
    assert said[0] == said[1] and said[0].startswith(b"ended {")
    assert (game.play, len(game.rounds), sum(game.chips)) == ("teen-patti", 3, 2000)

    printed = subprocess.check_output([sys.executable, "-c", offline], text=True)
    assert f"# {printed}" in offline
