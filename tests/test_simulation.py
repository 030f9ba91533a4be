"""`simulate`, as a function and as a command."""

import random
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

from tests.support.commands import run
from threecard import BadInput, hand_key, sensible_bot, simulate


def folds(seen):
    return "fold"


def at_random(seen):
    return random.choice(list(seen.options))


def looks_and_shows(seen):
    return next(action for action in ("look", "show", "bet") if action in seen.options)


def test_a_bot_that_always_folds_loses_its_boot_in_every_round():
    results = simulate({"folds": folds, "bets": lambda seen: "bet"}, rounds=100, seed=1, boot=7)
    assert [(each.mean, each.error, each.rounds) for each in results.values()] == [
        (-7, 0, 100),
        (7, 0, 100),
    ]


@pytest.mark.parametrize("seats", [2, 3, 10])
def test_luck_cancels_between_equal_bots(seats):
    results = simulate(dict.fromkeys("abcdefghij"[:seats], looks_and_shows), rounds=60, seed=2)
    assert {(each.mean, each.error) for each in results.values()} == {(0, 0)}


def test_each_deal_is_played_from_every_seat_with_fresh_chips():
    hands = defaultdict(list)

    def noting(name):
        def decide(seen):
            if not seen.hand and all(step.cost == 10 for step in seen.actions):
                assert seen.chips == 990
            if seen.hand and (seen.round, name) not in hands:
                hands[seen.round, name] = seen.player, *seen.hand
            return "bet" if seen.hand else "look"

        return decide

    simulate({name: noting(name) for name in "abc"}, play="brag", rounds=8, seed=3)
    deals = [[{hands[n + i, name] for i in range(3)} for name in "abc"] for n in (1, 4, 7)]
    assert all(a == b == c and len(a) == 3 for a, b, c in deals) and deals[0] != deals[1]


def test_the_mean_and_error_are_those_of_the_deals():
    """The second seat shows, so the better hand wins 30, and a tie goes to the first."""
    hands = {}

    def decide(seen):
        if seen.hand is None:
            return "look"
        hands[seen.round, seen.player] = hand_key(seen.hand, seen.rules)
        return "bet" if seen.player == 1 else "show"

    def timid(seen):
        return "fold" if seen.player == 1 else decide(seen)

    result = simulate({"bold": decide, "timid": timid}, rounds=400, seed=4)["bold"]
    gains = [(10 + (30 if hands[n, 1] >= hands[n, 2] else -30)) / 2 for n in range(1, 400, 2)]
    assert result.mean == pytest.approx(statistics.mean(gains))
    assert result.error == pytest.approx(statistics.stdev(gains) / 200**0.5)


def test_against_the_dealer_it_finds_the_known_house_edge():
    """Playing Q-6-4 or better loses 3.37% of the ante."""
    how = {"play": "three-card-poker", "rounds": 20_000, "wager": lambda chips: (100, 0)}
    result = simulate({"shipped": sensible_bot}, seed=5, **how)["shipped"]
    assert abs(result.mean + 3.37) < 3 * result.error < 4


def test_the_seed_fixes_the_result_even_of_random_bots_and_leaves_no_trace():
    bots, state = {"a": at_random, "b": at_random, "c": sensible_bot}, random.getstate()
    first, again, other = (simulate(bots, rounds=300, seed=seed) for seed in (6, 6, 7))
    assert first == again != other and random.getstate() == state
    assert sum(each.mean for each in first.values()) == pytest.approx(0)


def test_a_bot_sees_only_its_own_cards_and_its_sideshows_and_can_change_nothing():
    def vandal(seen):
        looked = any((step.player, step.action) == (seen.player, "look") for step in seen.actions)
        accepted = [{s.player, s.against} for s in seen.actions if s.action == "accept"]
        assert (seen.hand is not None) == looked
        assert [{seen.player, other} for other in seen.shown] == [
            pair for pair in accepted if seen.player in pair
        ]
        action = honest(seen)
        seen.options[action] = 0
        for part in (seen.hand or [], seen.actions, seen.rivals, *seen.shown.values()):
            part.clear()
        return action

    def honest(seen):
        wishes = "look", "accept", "sideshow", "show", "bet"
        return next(action for action in wishes if action in seen.options)

    results = [
        simulate({"a": bot, "b": honest, "c": at_random}, rounds=90) for bot in (vandal, honest)
    ]
    assert results[0] == results[1]


@pytest.mark.parametrize("answer", ["check", None, ["bet"], "accept"])
def test_an_illegal_answer_names_the_bot_and_what_it_saw(answer):
    with pytest.raises(BadInput, match=r'bot "rude" chose .* round 1.*hand=None.*pot=20'):
        simulate({"rude": lambda seen: answer, "polite": folds})


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"bots": [folds, folds]}, "must be a mapping"),
        ({"bots": {"a": folds, "b": "fold"}}, "must be a mapping"),
        ({"bots": {"a": folds}}, "2 to 10 bots, not 1 bot"),
        ({"play": "showdown"}, "no decisions"),
        ({"play": "poker"}, "play must be"),
        ({"rounds": 0}, "rounds must be"),
        ({"seed": -1}, "A seed is"),
        ({"timeout": 5}, 'no setting "timeout"'),
        ({"boot": 0}, "boot must be"),
        ({"play": "three-card-poker", "wager": lambda chips: (chips, 0)}, "ante must be"),
    ],
)
def test_bad_input_is_named(given, said):
    with pytest.raises(BadInput, match=said):
        simulate(**{"bots": {"a": folds, "b": folds}} | given)


def test_it_needs_no_store_and_no_web_library():
    program = "import sys; from threecard import simulate; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"sqlalchemy", "httpx", "fastapi", "click"} & set(loaded)


def test_the_command_takes_bots_from_this_folder():
    Path("mine.py").write_text("def shy(seen):\n    return 'fold'\n\n\ndef bad(seen):\n    1 / 0\n")
    printed = run("simulate", "mine:shy", "--rounds", 50, "--seed", 8, "--json").json
    expected = simulate({"shy": folds, "shipped": sensible_bot}, rounds=50, seed=8)
    assert list(printed) == ["mine:shy", "threecard:sensible_bot"]
    assert printed["mine:shy"]["mean"] == expected["shy"].mean
    table = run("simulate", "mine:shy", "mine.py:shy", "mine:shy", "--rounds", 3).stdout
    assert "mine:shy (2)  +0.000" in table
    for bot, said in [
        ("mine", "must look like mybot:decide"),
        ("yours:shy", "No module named 'yours'"),
        ("mine:bold", "no attribute 'bold'"),
        ("mine:bad", 'division by zero, at line 6 of mine.py. It was raised by the bot "mine:bad"'),
    ]:
        assert said in run("simulate", bot, expect=2).stderr
    assert [path.name for path in Path().glob("*.db")] == []
