"""Given these events, when this move, then these events or a refusal."""

from hashlib import sha256

import pytest

from threecard import BadInput, Conflict, load_rules
from threecard.games.dealt.decide import decide
from threecard.games.dealt.events import (
    CardDealt,
    DeckShuffled,
    DeckStacked,
    GameAbandoned,
    GameEnded,
    GameStarted,
    GameVoided,
    PlayerJoined,
    SeedCommitted,
    SeedRevealed,
)
from threecard.games.dealt.game import DealtGame

# The house's seed and two players', and the top of their deck, from vectors/format-1.json.
SEEDS = [
    "d6e21286621a8586f7e54720ab5a39c93acc2f4b8fba7a16ec1c24d69a08c613",
    "7692c3ad3540bb803c020b3aee66cd8887123234ea0c6e7143c0add73ff431ed",
    "3fc4ccfe745870e2c0d99f71f30ff0656c8dedd41cc1d7d3d376b0dbe685e2f3",
]
DECK = ["2D", "5S", "6D", "7H", "10S", "4C"]
COMMIT = [SeedCommitted(n, sha256(seed.encode()).hexdigest()) for n, seed in enumerate(SEEDS)]
REVEAL = [SeedRevealed(n, seed) for n, seed in enumerate(SEEDS)]
ANN, BOB = PlayerJoined(1, "Ann"), PlayerJoined(2, "Bob")
SHUFFLE, VOID = DeckShuffled("sha256-v1", SEEDS[0]), GameVoided("Floor", "Misdeal")


def started(**changes):
    plain = {"players": 2, "hand_size": 3, "decks": 1, "jokers": 0, "rounds": 1, "table": False}
    return GameStarted(
        format=1, rules=load_rules("basic"), **plain | {"reshuffle": False} | changes
    )


TABLE = [started(table=True, reshuffle=True, timeout=60), COMMIT[0]]
COMMITTED = [*TABLE, ANN, COMMIT[1], BOB, COMMIT[2]]
TWO_SHUFFLES = started(rounds=2, reshuffle=True)


def given(setup, *moves):
    game = DealtGame(setup)
    for move in moves:
        game.make(move)
    return game


def test_a_table_deals_from_all_seeds_in_seat_order_whoever_revealed_first():
    events = decide(given(*COMMITTED, REVEAL[2], REVEAL[1]), SHUFFLE)
    assert events[:7] == [SHUFFLE, *map(CardDealt, [1, 2] * 3, DECK)]
    assert events[8:] == [GameEnded(wins=(1, 0), winners=(1,))]


@pytest.mark.parametrize(
    ("history", "waiting_for"),
    [
        (TABLE, (1, 2)),
        ([*TABLE, ANN], (2,)),
        (COMMITTED[:-1], (2,)),
        ([*COMMITTED, REVEAL[2]], (1,)),
    ],
)
def test_an_abandonment_names_the_empty_seats_else_the_uncommitted_else_the_unrevealed(
    history, waiting_for
):
    move = GameAbandoned(waiting_for, SEEDS[0])
    assert decide(given(*history), move) == [move]


@pytest.mark.parametrize(
    ("history", "move", "cause"),
    [
        (TABLE[:1], ANN, "house's commitment is due"),
        (TABLE, BOB, "next seat is 1"),
        ([*TABLE, ANN], PlayerJoined(2, "Ann"), "is taken"),
        (COMMITTED, PlayerJoined(3, "Cy"), "Every seat is taken"),
        (TABLE, COMMIT[1], "No one sits in seat 1"),
        (COMMITTED, COMMIT[1], "already committed"),
        (COMMITTED[:-1], REVEAL[1], "waiting for seat 2 to commit"),
        (COMMITTED, REVEAL[0], "waiting for seats 1 and 2 to reveal"),
        (COMMITTED, SeedRevealed(1, SEEDS[2]), "does not match the commitment of player 1"),
        ([*COMMITTED, REVEAL[1]], SHUFFLE, "waiting for seat 2 to reveal"),
        ([*COMMITTED, *REVEAL[1:]], DeckShuffled("sha256-v1", SEEDS[1]), "of the house"),
        ([*COMMITTED, *REVEAL[1:]], GameAbandoned((), None), "deck is due"),
        (COMMITTED, GameAbandoned((1,), None), "seats 1 and 2"),
        (COMMITTED, GameAbandoned((1, 2), SEEDS[1]), "of the house"),
        (COMMITTED, DeckStacked(tuple(DECK)), "reshuffle"),
        (COMMITTED, VOID, "still open"),
        ([started()], COMMIT[0], "deck is due"),
        ([started()], CardDealt(1, "AS"), "deck is due"),
        ([started(), ANN], SHUFFLE, "name of player 2 is due"),
        ([started()], DeckShuffled("mt19937", "07"), "whole number"),
        ([started()], DeckShuffled("riffle", "7"), "algorithm"),
        ([started(rounds=2)], DeckStacked(tuple(DECK)), "needs 12 cards"),
        ([TWO_SHUFFLES, DeckShuffled("mt19937", "7")], DeckShuffled("mt19937", "9"), "must be 8"),
        ([TWO_SHUFFLES, DeckShuffled("mt19937", "7")], SHUFFLE, "shuffles with mt19937"),
        ([TWO_SHUFFLES, SHUFFLE], SHUFFLE, "used before"),
        ([TWO_SHUFFLES, SHUFFLE], ANN, "deck is due"),
        ([started(), SHUFFLE], SHUFFLE, "over"),
        ([started(), SHUFFLE, VOID], VOID, "already been voided"),
    ],
)
def test_an_illegal_move_is_refused_with_its_reason(history, move, cause):
    game = given(*history)
    with pytest.raises((Conflict, BadInput), match=cause):
        decide(game, move)
