"""The manual's bot, and how well those that ship play, in games that are the same every time."""

import random
import re
import statistics
import subprocess
import sys
from itertools import combinations

import pytest

from tests.support.needs import ROOT
from tests.support.tables import RANKS
from threecard import Situation, load_rules, verify
from threecard.cards.shuffles import CHOSEN
from threecard.games import plans
from threecard.games.plans import Randomness, Settings, plan_for
from threecard.games.table.bots import sensible_action


@pytest.mark.parametrize(
    ("play", "rules", "players"),
    [("teen-patti", None, 2), ("teen-patti", None, 5), ("brag", None, 3), ("brag", "muflis", 2)],
)
def test_it_beats_random_play_clearly(monkeypatch, play, rules, players):
    luck = random.Random(1)

    def only_the_first_is_sensible(seen):
        return sensible_action(seen) if seen.player == 1 else luck.choice(list(seen.options))

    monkeypatch.setattr(plans, "sensible_action", only_the_first_is_sensible)
    settings = Settings(play, rules and load_rules(rules), players, rounds=1000, chips=10**6)
    chance = Randomness(CHOSEN, map(str, range(1000)), (), iter(()))
    gains = [each.gains[0] for each in plan_for(settings).play_out([], chance).game.view().rounds]
    standard_error = statistics.stdev(gains) / len(gains) ** 0.5
    assert statistics.mean(gains) > 4 * standard_error


def test_against_the_dealer_it_plays_q_6_4_or_better_and_nothing_else():
    table = {"play": "three-card-poker", "rules": load_rules("three-card-poker"), "hand_size": 3}
    table |= {"decks": 1, "jokers": 0, "round": 1, "player": 1, "chips": 990, "pot": 0}
    table |= {"options": {"fold": 0, "play": 10}, "shown": {}, "rivals": [], "actions": []}
    q_6_4 = [RANKS.index(rank) for rank in "Q64"]
    for hand in combinations([rank + suit for rank in RANKS for suit in "SHDC"], 3):
        high, middle, low = ranks = [RANKS.index(card[:-1]) for card in reversed(hand)]
        is_made = high == middle or middle == low or high - low == 2
        is_worth_it = is_made or len({card[-1] for card in hand}) == 1 or ranks >= q_6_4
        action = sensible_action(Situation(hand=list(hand), **table))
        assert action == ("play" if is_worth_it else "fold"), hand


def test_the_manual_s_bot_as_it_is_printed(serve, tmp_path):
    page = (ROOT / "docs" / "bots.md").read_text()
    (script,) = re.findall("```python\n(.*?)```", page, re.DOTALL)
    assert len(script.splitlines()) < 20
    command = [sys.executable, "-c", script, serve(str(tmp_path / "store.db")).url]
    bots = [subprocess.Popen([*command, name], stdout=subprocess.PIPE) for name in ("Ann", "Bob")]
    try:
        said = [bot.communicate(timeout=60)[0] for bot in bots]
    finally:
        for bot in bots:
            bot.kill()
    game = verify("Ann.jsonl").game
    assert said[0] == said[1] and said[0].startswith(b"ended {")
    assert (game.play, len(game.rounds), sum(game.chips)) == ("teen-patti", 3, 2000)
