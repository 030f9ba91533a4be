import json
import time
from collections import Counter
from itertools import combinations, pairwise, product

import msgspec
import pytest
from pokerkit import RhodeIslandHoldemHand

from tests.support.needs import VECTORS
from threecard import CardGame, Deck, category_counts, hand_key, load_rules, matchups, play

RANKS = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"]
CARDS = [rank + suit for rank in RANKS for suit in "CDHS"]
ORDER = ["straight flush", "three of a kind", "straight", "flush", "pair", "high card"]


def variant(preset, **changes):
    return load_rules(msgspec.to_builtins(load_rules(preset)) | changes)


def by_category(*counts):
    return {name: count for name, count in zip(ORDER, counts, strict=True) if count}


@pytest.mark.parametrize(
    ("rules", "stronger", "weaker"),
    [
        ("flush", "2H 5H 9H", "AS AD KC"),
        ("basic", "AS AD KC", "2H 5H 9H"),
        ("three-card-poker", "AS 2D 3C", "KH KD 9S"),
        ("three-card-poker", "2C 3D 4H", "AS 2D 3C"),
        ("brag", "AS 2H 3D", "AC KH QD"),
        ("teen-patti", "AC KH QD", "AS 2H 3D"),
        ("teen-patti", "AS 2H 3D", "KC QH JD"),
        ("three-card-poker", "AC KH QD", "AS 2H 3D"),
        ("brag", "3C 3D 3H", "AC AD AH"),
        ("teen-patti", "AC AD AH", "3C 3D 3H"),
        ("teen-patti", "2C 2D 2H", "AS KS QS"),
        ("three-card-poker", "2S 3S 4S", "AC AD AH"),
        ("basic", "2C 9D 2H 4S 2S", "AC AD KH KS QS"),
    ],
)
def test_the_rules_say_which_hand_is_stronger(rules, stronger, weaker):
    assert hand_key(stronger, rules) > hand_key(weaker, rules)


@pytest.mark.parametrize(
    ("rules", "hand", "category"),
    [
        *((rules, "KS AD 2C", "high card") for rules in ("three-card-poker", "teen-patti", "brag")),
        ("flush", "7H 7H 7S", "three of a kind"),
        ("flush", "7H 7H 2H", "flush"),
        ("flush", "7H 7H 7H", "three of a kind"),
        ("three-card-poker", "7H 7H 7H", "three of a kind"),
        ("basic", "7H 7H 2H", "pair"),
        ({"categories": ["pair", "high card"]}, "7H 7S 7D", "high card"),
        ({"categories": ["flush", "straight", "high card"]}, "5H 6H 7H", "flush"),
    ],
)
def test_a_hand_takes_the_first_category_that_it_matches(rules, hand, category):
    assert str(hand_key(hand, rules).category) == category


def test_with_ace_low_the_king_is_top_and_a_2_3_is_the_lowest_straight():
    rules = variant("three-card-poker", ranks=["A", *RANKS[:-1]], ace_low_straight="none")
    assert hand_key("2C 2D 3H", rules) > hand_key("AC AD KH", rules)
    assert hand_key("2C 3D 4H", rules) > hand_key("AC 2D 3H", rules) > hand_key("KH 9H 2H", rules)
    assert str(hand_key("QC KD AH", rules).category) == "high card"


@pytest.mark.parametrize(
    ("rules", "counts", "strengths"),
    [
        ("basic", (0, 52, 0, 0, 3744, 18304), 455),
        ("flush", (0, 52, 0, 1144, 3744, 17160), 741),
        ("three-card-poker", (48, 52, 720, 1096, 3744, 16440), 741),
        ("teen-patti", (48, 52, 720, 1096, 3744, 16440), 741),
        ("brag", (48, 52, 720, 1096, 3744, 16440), 741),
    ],
)
def test_every_hand_is_counted_as_published(rules, counts, strengths):
    loaded = load_rules(rules)
    keys = [hand_key(hand, loaded) for hand in map(" ".join, combinations(CARDS, 3))]
    assert Counter(str(key.category) for key in keys) == by_category(*counts)
    assert len(set(keys)) == strengths
    assert category_counts(rules) == by_category(*counts)


def test_six_decks_are_counted_as_published():
    assert category_counts("three-card-poker", decks=6) == by_category(
        10368, 26312, 155520, 292896, 977184, 3551040
    )
    one_suit_or_two = (f"{a}C {b}C {c}{s}" for a, b, c in product(RANKS, repeat=3) for s in "CD")
    assert len({hand_key(hand, "three-card-poker") for hand in one_suit_or_two}) == 897


def test_the_hands_with_one_joker_are_counted_as_published():
    expected = by_category(100, 78, 300, 212, 636, 0)
    keys = (hand_key(["JK", *pair], "teen-patti") for pair in combinations(CARDS, 2))
    assert Counter(str(key.category) for key in keys) == expected
    with_joker, without = (Counter(category_counts("teen-patti", jokers=n)) for n in (1, 0))
    assert with_joker - without == expected


def test_three_card_poker_orders_every_hand_as_pokerkit_does():
    rules = load_rules("three-card-poker")
    theirs_of_ours = {}
    for hand in map("".join, combinations(CARDS, 3)):
        spelled = hand.replace("10", "T").translate(str.maketrans("CDHS", "cdhs"))
        theirs = RhodeIslandHoldemHand(spelled).entry.index
        assert theirs_of_ours.setdefault(hand_key(hand, rules), theirs) == theirs
    assert all(a < b for a, b in pairwise(theirs for _, theirs in sorted(theirs_of_ours.items())))


@pytest.mark.parametrize("case", json.loads((VECTORS / "wilds.json").read_text()), ids=str)
def test_a_wild_hand_equals_the_published_plain_one(case):
    key = hand_key(case["hand"], variant(case["rules"], wild=case["wild"]))
    assert key == hand_key(case["equals"], case["rules"])
    assert str(key.category) == case["category"]


@pytest.mark.parametrize(
    "rules", ["flush", "brag", {"categories": ["flush", "pair", "high card"]}], ids=str
)
def test_a_joker_is_the_best_card_that_differs_from_the_other_two(rules):
    rules = load_rules(rules)
    for held in product(["AH", "AS", "KH", "3H", "2D"], repeat=2):
        best = max(hand_key([card, *held], rules) for card in CARDS if card not in held)
        assert hand_key(["JK", *held], rules) == best
    others = [card for card in CARDS if card != "AH"]
    best = max(hand_key(["AH", *pair], rules) for pair in combinations(others, 2))
    assert hand_key("JK JK AH", rules) == best


def test_seven_cards_with_four_wilds_are_judged_at_once():
    rules = variant("brag", name="not judged before", wild=["2"])
    began = time.process_time()
    assert hand_key("JK 2C 2D JK 9H KS 5D", rules) == hand_key("3C 3D 3H", "brag")
    assert time.process_time() - began < 0.5


def test_exactly_those_tied_at_the_top_split():
    game = play("9H 9C AS 9S 9D KD 2D 2H 4C", players=["Ann", "Bob", "Cy"])
    assert (game.winner(), game.winners(), game.wins) == (0, [1, 2], {1: 1, 2: 1, 3: 0})
    assert game.report().endswith("Result: players 1 and 2 split")
    three = play("AC AD 2C AH KC KD 3C KH 9D 9H 5D 9S", players=4)
    assert three.report().endswith("Result: players 1, 2 and 4 split")


def test_eighteen_players_need_a_second_deck():
    with pytest.raises(ValueError, match="only 17 fit"):
        CardGame(Deck(), players=18)
    game = CardGame(Deck(decks=2), players=18)
    game.deal()
    assert [len(hand) for hand in game.hands.values()] == [3] * 18


@pytest.mark.parametrize(("reshuffle", "rounds"), [(False, 9), (True, 2)])
def test_a_fresh_deck_takes_the_next_seed_when_too_few_cards_remain(reshuffle, rounds):
    game = CardGame(Deck(seed=6), reshuffle=reshuffle)
    for _ in range(rounds):
        game.deal()
    assert " ".join(str(card) for _, card in game.deal_log) == "6D 2S 7H QC 3S KC"


def test_matchups_count_every_hand_left_in_the_deck():
    # Only 3-3-3 to A-A-A beat three 2s, and there are four of each.
    assert matchups("2C 2D 2H") == (18424 - 48, 0, 48)
    rules, ours = load_rules("three-card-poker"), ["QS", "6D", "4C"]
    mine = hand_key(ours, rules)
    theirs = [hand_key(" ".join(hand), rules) for hand in combinations(set(CARDS) - set(ours), 3)]
    expected = sum(mine > key for key in theirs), theirs.count(mine), sum(mine < k for k in theirs)
    assert matchups(ours, rules) == expected


@pytest.mark.parametrize(
    ("deck", "players", "why"),
    [
        ("5H 5C 5S 5D KD QH", 2, "both have a pair of 5s; kicker K beats Q"),
        ("KH 5C KS 5D 2D QH", 2, "a pair of kings beats a pair of 5s"),
        ("AH AC 9S 9D 4D 3H", 2, "both have A high; third card 4 beats 3"),
        ("7H AC 7S 2D 7D 3H", 2, "three 7s beat a straight (A-2-3)"),
        ("KS KH 8D 8C 3C 3S", 2, "both have K high, equal in every rank; suits never break a tie"),
        (
            "5H 2C 5C 5S 4D 5D QD 9H KH",
            3,
            "players 1 and 3 both have a pair of 5s; kicker K beats Q",
        ),
    ],
)
def test_the_reason_is_given_in_plain_words(deck, players, why):
    assert play(deck, players=players, rules="brag").rounds[0].why == why
