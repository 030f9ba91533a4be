"""The worked rounds of vectors/betting.json (format 2) and betting-3.json."""

import json

import pytest
from msgspec import UNSET
from msgspec.structs import replace

from tests.support.needs import VECTORS
from tests.support.plays import MemoryTable
from threecard.games.table import events
from threecard.games.table.game import TableGame
from threecard.house.plans import plan_games

ROUNDS = json.loads((VECTORS / "betting.json").read_text())
ROUNDS_3 = json.loads((VECTORS / "betting-3.json").read_text())


def seated(chips, **settings):
    """The round begins with the last joining, so that seat's chips are the game's own."""
    setup = plan_games(players=len(chips), chips=chips[-1], **settings).plan.setup
    game = TableGame(replace(setup, format=2, disclose=UNSET))
    for player, stack in enumerate(chips, 1):
        game.make(events.PlayerJoined(player, None, bot=False))
        game.change_seat(player, chips=stack)
    return game


def deck_for(hands):
    going_round = zip(*map(str.split, hands), strict=True)
    return events.DeckStacked(tuple(card for cards in going_round for card in cards))


@pytest.mark.parametrize("worked", ROUNDS["pot"], ids=lambda worked: worked["betting"])
def test_a_worked_pot_is_paid_as_written(worked):
    limits = {"boot": worked["boot"], "pot_limit": worked["pot_limit"]}
    hands = [hand.split() for hand in worked["hands"]]
    game, turn = seated(worked["chips"], play=worked["betting"], **limits), 0
    for player, action, cost in worked["actions"]:
        turn += action != "look"
        game.make(events.PlayerActed(player, 1, 0 if action == "look" else turn, action, cost))
        if action == "sideshow":
            asker = player
        elif action == "accept":
            # Scoring refuses a false claim, so this cannot hide a wrong comparison.
            asking, asked = (game.judge.strength(hands[seat - 1]) for seat in (asker, player))
            game.make(events.SideshowSettled(player if asking > asked else asker))
    game.make(deck_for(worked["hands"]))

    [scored] = game.view().rounds
    assert scored.hands == hands
    assert [pot.chips for pot in scored.pots] == worked["pots"]
    assert (scored.winners, scored.chips) == (worked["winners"], worked["chips_after"])


@pytest.mark.parametrize("worked", ROUNDS_3, ids=lambda it: it.get("about", it["betting"]))
def test_a_worked_pot_of_format_3_is_shown_and_paid_as_written(worked, monkeypatch):
    hands = {seat: hand.split() for seat, hand in enumerate(worked["hands"], 1)}
    monkeypatch.setattr(TableGame, "hands_with", lambda *_: hands)
    limits = {"boot": worked["boot"], "pot_limit": worked["pot_limit"]}
    table = MemoryTable(worked["betting"], *(f"seat {seat}" for seat in hands), **limits)
    for seat, stack in zip(table.seats, worked["chips"], strict=True):
        table.state.change_seat(seat.number, chips=stack)
        seat.commit()
    for seat in table.seats:
        if seat.number not in worked.get("withheld", ()):
            seat.reveal()
    if worked.get("withheld"):
        table.wait_out()
    for player, action, cost in worked["actions"]:
        table.seats[player - 1].act(action)
        assert table.data_of("PlayerActed")[-1]["cost"] == cost

    [settled] = table.state.view().rounds
    assert settled.hands == [hands[seat] if seat in worked["shown"] else None for seat in hands]
    assert (settled.winners, settled.chips) == (worked["winners"], worked["chips_after"])


@pytest.mark.parametrize("worked", ROUNDS["dealer"], ids=lambda worked: worked["hand"])
def test_a_worked_hand_against_the_dealer_is_paid_as_written(worked):
    game = seated([1000], play="three-card-poker")
    game.make(events.WagerPlaced(1, 1, worked["ante"], worked["pair_plus"]))
    cost = worked["ante"] if worked["action"] == "play" else 0
    game.make(events.PlayerActed(1, 1, 1, worked["action"], cost))
    game.make(deck_for([worked["hand"], worked["dealer"]]))

    [scored] = game.view().rounds
    assert (scored.gains, scored.chips) == ([worked["gain"]], [1000 + worked["gain"]])
    assert scored.winners == ([1] if worked["gain"] > 0 else [])
