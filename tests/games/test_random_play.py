"""What must hold at any table, whatever its players try."""

from collections import Counter
from operator import sub
from random import Random

import pytest

from tests.support.plays import dealt, log_of
from tests.support.random_play import random_settings, random_table
from tests.support.tables import shuffled
from threecard import House, verify
from threecard.games import projector

TABLES = 24
# What the tables of each play must have come to between them, or they have shown too little.
ANYWHERE = {"called off", "misses", "PlayerLeft", "closed", "rounds", "idle", "lost-seed"}
IN_A_POT = {"timeout", "leave", "raise", "show", "side pot", "split pot", "all-in", "too-few"}
REACHED = {
    "showdown": ANYWHERE | {"leave"},
    "teen-patti": ANYWHERE | IN_A_POT | {"accept", "refuse"},
    "brag": ANYWHERE | IN_A_POT,
    "three-card-poker": ANYWHERE | {"timeout", "leave", "play", "fold", "broke"},
}
SEATS = {"withhold", "PlayerReturned", "PlayerSatOut", "TableResumed", "host", "absence", "moved"}
SEALED = {"ChipsBought", "HandShown", "PlayStopped", "RulesChanged", "undisclosed", "returned"}
REACHED_IN_FORMAT_3 = {
    "showdown": SEATS,
    "teen-patti": SEATS | SEALED,
    "brag": SEATS | SEALED,
    "three-card-poker": SEATS | {"ChipsBought"},
}


def check_step(table):
    game = table.game()
    # A turn costs a boot, ends a hand, or answers one that did; so a round is short.
    assert (game["turn"] or 0) <= 2 * 60 + 2 * 6
    assert all(chips >= 0 for chips in game["chips"])
    assert all(chips > 0 for chips in game["pots"])
    if game["boot"]:
        bought = sum(data["amount"] for data in table.data_of("ChipsBought"))
        in_all = game["starting_chips"] * len(game["seats"]) + bought
        assert sum(game["chips"]) + sum(game["pots"]) == in_all == sum(game["bought"])
        if game["status"] == "open":
            assert sum(game["pots"]) == sum(step["cost"] for step in game["actions"])


def check_rounds(table, game):
    """Each round against the log alone: its cards, and where its chips went."""
    seats_in = {data["round"]: data["players"] for data in table.data_of("RoundStarted")}
    reveals = {(it["round"], it["player"]): it["seed"] for it in table.data_of("SeedRevealed")}
    results, began = [0] * len(game.chips), 0
    for scored in game.rounds:
        number, order = scored.round, seats_in[scored.round]
        if game.format == 2:
            began = order[(number - 1) % len(order)]
        else:
            began = min([seat for seat in order if seat > began] or order)
        if (game.decks, game.jokers) == (1, 0):
            seeds = [seed for (at, _), seed in sorted(reveals.items()) if at == number]
            first = order.index(began) if game.boot else 0
            going_round = order[first:] + order[:first] + [0] * bool(scored.dealer)
            hands = dealt(shuffled(table.house_seed(number), *seeds), going_round)
            for seat, hand in enumerate(scored.hands, 1):
                assert hand == hands.get(seat, []) or (scored.sealed and hand is None)
            assert scored.dealer == hands.get(0)
        withheld = [seat for seat in order if (number, seat) not in reveals]
        assert withheld == game.withheld.get(number, [])
        out = {it.player for it in scored.actions if it.action in ("fold", "leave", "lose")}
        still_in = set(order) - out - set(withheld)
        assert set(scored.winners) <= still_in
        if game.boot:
            assert bool(scored.winners) == bool(still_in)
            for seat, gain in enumerate(scored.gains, 1):
                staked = sum(step.cost for step in scored.actions if step.player == seat)
                assert gain == sum(pot.paid.get(seat, 0) for pot in scored.pots) - staked
        results = [before + gain for before, gain in zip(results, scored.gains, strict=True)]
        assert list(map(sub, scored.chips, scored.bought)) == results
    assert list(map(sub, game.chips, game.bought)) == results


def sights(table, game):
    yield game.ending
    yield from (event.type for event in table.events)
    yield from (data.get("reason", "misses") for data in table.data_of("PlayerRemoved"))
    yield from (seat["state"] for view in table.views for seat in view["seats"])
    yield from ("called off" for _ in game.called_off)
    for scored in game.rounds:
        yield from (step.action for step in scored.actions)
        yield from ("side pot" for _ in scored.pots[1:])
        yield from ("returned" for pot in scored.pots if pot.returned)
        yield from ("split pot" for pot in scored.pots if len(pot.paid) > 1)


@pytest.mark.parametrize("format", [2, 3])
@pytest.mark.parametrize("play", REACHED)
def test_chips_are_kept_every_round_ends_and_the_audit_accepts_it_all(play, format):
    tables, reached = [], Counter()
    for number in range(1, TABLES + 1):
        table = random_table(play, number, format, check_step)
        game = table.state.view()
        check_rounds(table, game)
        assert projector.load(table.rows).view().rounds == game.rounds
        reached.update(sights(table, game))
        tables.append(table)

    verdict = verify(log_of(*tables).export())
    assert (verdict.findings, verdict.games, verdict.open_tables) == ([], TABLES, 0)
    due = REACHED[play] | (REACHED_IN_FORMAT_3[play] if format == 3 else set())
    assert due - set(reached) == set()


@pytest.mark.parametrize("play", REACHED)
def test_what_bots_play_away_from_a_table_keeps_its_chips_and_passes_the_audit(play):
    with House() as house:
        for number in range(12):
            settings = random_settings(Random(f"{play} {number}"), play)
            game = house.new_game(play=play, seed=number if number % 2 else None, **settings)
            assert game.status == "ended" and min(game.chips, default=0) >= 0
            if game.boot:
                assert sum(game.chips) == settings["chips"] * settings["players"]
        verdict = house.audit(jobs=1)
    assert (verdict.findings, verdict.games) == ([], 12)
