import dataclasses
import json
import random
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import threecard
from tests.support.needs import VECTORS
from threecard import Card, CardGame, Category, Deck, hand_key, play
from threecard.cards.card import fresh_deck
from threecard.cards.shuffles import commitment_to, secret_shuffle

FORMAT = json.loads((VECTORS / "format-1.json").read_text())
RANKS = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"]
CARDS = [Card(rank, suit) for rank in RANKS for suit in "CDHS"]


def cards(text):
    return [Card(word[:-1], word[-1]) for word in text.split()]


def drawn(deck):
    return [str(deck.draw()) for _ in range(len(deck))]


def test_cards_are_dealt_one_at_a_time_round_the_table():
    game = play(cards("9C QH 9S 4D 2H 4C"))
    assert game.winner() == 1
    assert [player for player, _ in game.deal_log] == [1, 2, 1, 2, 1, 2]
    assert game.hands == {1: cards("9C 9S 2H"), 2: cards("QH 4D 4C")}


@pytest.mark.parametrize(
    ("first", "second", "winner"),
    [
        ("7H 7S 7D", "AH AS KD", 1),
        ("2H 2S 2D", "AC KD QH", 1),
        ("4H 4S 9D", "3C 3D AH", 1),
        ("AH KS 2D", "AC QD JH", 1),
        ("JH JS JD", "QC QD QH", 2),
        ("4H 4S 2D", "4C 4D 3H", 2),
        ("5H 3S 2D", "5C 4D 2H", 2),
        ("KS 8D 3C", "KH 8C 3S", 0),
        ("10H 9S 2D", "10C 9D 2H", 0),
    ],
)
def test_the_stronger_hand_wins(first, second, winner):
    game = play([card for pair in zip(cards(first), cards(second), strict=True) for card in pair])
    assert game.winner() == winner
    assert game.winners() == ([winner] if winner else [1, 2])
    assert game.report().endswith(f"Result: player {winner} wins" if winner else "Result: draw")


def test_the_report_is_the_deal_the_hands_and_the_result():
    game = CardGame(Deck(seed=7))
    game.deal()
    assert game.report() == (
        "P1 <- 6D\nP2 <- 2S\nP1 <- 7H\nP2 <- QC\nP1 <- 3S\nP2 <- KC\n"
        "Player 1: 6D 7H 3S (high card)\nPlayer 2: 2S QC KC (high card)\nResult: player 2 wins"
    )


def test_a_strength_is_a_category_and_a_tiebreak():
    assert hand_key(cards("7H 7S 7D")) == (3, (7,))
    assert hand_key(cards("KH 2S KD")) == (Category.PAIR, (13, 2))
    assert hand_key(cards("AH QS 5D")) == (1, (14, 12, 5))
    with pytest.raises(ValueError, match="3 to 7 cards, not 2"):
        hand_key(cards("AH QS"))


@given(st.lists(st.sampled_from(CARDS), min_size=3, max_size=3), st.data())
def test_basic_strength_depends_on_neither_order_nor_suits(hand, data):
    reordered = data.draw(st.permutations(hand))
    resuited = [Card(card.rank, data.draw(st.sampled_from("CDHS"))) for card in reordered]
    assert hand_key(resuited) == hand_key(hand)


@given(st.none() | st.integers(0, 2**256 - 1), st.integers(2, 17))
def test_no_card_is_dealt_twice(seed, players):
    game = CardGame(Deck(seed=seed), players=players)
    for _ in range(52 // (3 * players)):
        game.deal()
    dealt = [card for each in game.rounds for _, card in each.deal_log]
    assert len(set(dealt)) == len(dealt) == 52 // (3 * players) * 3 * players


@pytest.mark.parametrize("vector", FORMAT["mt19937"], ids=lambda vector: vector["seed"])
def test_a_chosen_seed_gives_the_published_deck_and_zero_is_a_seed(vector):
    deck = Deck(seed=int(vector["seed"]), decks=vector["decks"], jokers=vector["jokers"])
    assert drawn(deck) == vector["deck"].split()


@pytest.mark.parametrize("vector", FORMAT["sha256-v1"])
def test_a_secret_seed_gives_the_published_deck_however_much_is_drawn(vector):
    fresh, expected = fresh_deck(vector["decks"], vector["jokers"]), vector["deck"].split()
    for wanted in (1, 6, 17, len(expected)):
        assert secret_shuffle(fresh, vector["seeds"], wanted) == expected[:wanted]


def test_a_commitment_is_the_published_one():
    (vector,) = FORMAT["commitment"]
    assert commitment_to(vector["seed"]) == vector["commitment"]


def test_games_neither_use_nor_disturb_the_global_generator():
    decks = []
    for _ in range(2):
        random.seed(1)
        before = random.getstate()
        decks.append(drawn(Deck()))
        CardGame(Deck(seed=5)).deal()
        assert random.getstate() == before
    assert decks[0] != decks[1]


def test_a_card_is_frozen_and_real():
    card = Card("10", "H")
    assert (card.rank, card.suit, str(card)) == ("10", "H", "10H")
    with pytest.raises(dataclasses.FrozenInstanceError):
        card.rank = "A"
    for rank, suit in (("1", "H"), ("2", "X"), ("2", ""), ("2", "CD"), ("JK", "H")):
        with pytest.raises(ValueError, match="is not a"):
            Card(rank, suit)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"seed": -1}, "-1"),
        ({"seed": 2**256}, "2\\^256"),
        ({"seed": 10**5000}, "2\\^256"),
        ({"seed": 1.5}, "1.5"),
        ({"cards": cards("AC 2D AC")}, "AC appears 2 times"),
        ({"cards": ["JK"]}, "0 jokers"),
        ({"cards": cards("AC"), "seed": 1}, "not both"),
        ({"decks": 9}, "1 to 8"),
    ],
    ids=lambda value: "" if isinstance(value, dict) else value,
)
def test_an_impossible_deck_is_refused(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        Deck(**arguments)


def test_an_exact_deck_that_runs_out_changes_nothing():
    deck = Deck(cards("9C QH 9S 4D 2H 4C AS KS"))
    game = CardGame(deck)
    game.deal()
    with pytest.raises(RuntimeError, match=r"^deck is empty$"):
        game.deal()
    assert (len(game.rounds), game.wins, game.hands[1]) == (1, {1: 1, 2: 0}, cards("9C 9S 2H"))
    assert drawn(deck) == ["AS", "KS"]
    with pytest.raises(RuntimeError, match=r"^deck is empty$"):
        deck.draw()


@given(
    st.integers(0, 1000), st.integers(2, 6), st.integers(3, 7), st.integers(1, 12), st.booleans()
)
def test_a_deal_log_gives_the_same_game_again(seed, players, hand_size, rounds, reshuffle):
    settings = {"players": players, "hand_size": hand_size, "reshuffle": reshuffle, "rules": "brag"}
    game = CardGame(Deck(seed=seed), **settings)
    for _ in range(rounds):
        game.deal()
    again = CardGame.from_log(
        [entry for each in game.rounds for entry in each.deal_log], **settings
    )
    assert (again.rounds, again.wins) == (game.rounds, game.wins)


@pytest.mark.parametrize(
    ("seats", "dealt", "cause"),
    [
        ("", "", "0 cards"),
        ("12121", "2C 3C 4C 5C 6C", "5 cards"),
        ("121221", "2C 3C 4C 5C 6C 7C", "Card 5 goes to player 1"),
        ("121212", "2C 3C 4C 5C 6C 2C", "2C appears 2 times"),
        ("121212" * 2, "2C 3C 4C 5C 6C 7C " * 2, "2C appears 2 times"),
    ],
)
def test_a_log_that_no_deal_gives_is_refused(seats, dealt, cause):
    with pytest.raises(ValueError, match=cause):
        CardGame.from_log(zip(map(int, seats), cards(dealt), strict=True))


def test_the_library_loads_no_database_command_line_or_web_library():
    program = (
        "import sys; from threecard import Card, CardGame, Category, Deck, hand_key, play;"
        "CardGame(Deck()).deal(); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    heavy = {"sqlalchemy", "sqlite3", "alembic", "psycopg", "click", "rich", "fastapi", "httpx"}
    assert "threecard" in loaded
    assert not heavy.intersection(loaded)


def test_the_public_names_are_these_and_all_exist():
    assert set(threecard.__all__) == {
        *("Card", "CardGame", "Category", "Deck", "Rules", "hand_key", "play", "load_rules"),
        *("category_counts", "matchups", "House", "verify", "StoredGame", "Verdict", "Finding"),
        *("Client", "Player", "ThreecardError", "BadInput", "NotFound", "Conflict"),
        *("Unavailable", "CheckFailed", "Round", "Batch", "Replay", "GameSummary", "Score"),
        *("EventLine", "Stats", "Seat"),
        *("SeatView", "Situation", "Erasure", "FeedEntry", "PlayedHand", "stats", "project"),
        *("simulate", "BotResult", "sensible_bot"),
    }
    renamed = {name for name in threecard.__all__ if getattr(threecard, name).__name__ != name}
    assert renamed == {"Replay"} and threecard.Replay is threecard.Verdict


def test_an_argument_of_the_wrong_kind_is_named():
    with pytest.raises(ValueError, match="as text or as a list"):
        Deck(7)
    with pytest.raises(ValueError, match="takes a Deck"):
        CardGame("9C QH 9S 4D 2H 4C")
