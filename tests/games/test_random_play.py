"""What must hold at any table, whatever its players try."""

from collections import Counter
from random import Random

import pytest

from tests.support.plays import MemoryTable, dealt, log_of
from tests.support.tables import RANKS, shuffled
from threecard import BadInput, Conflict, House, verify
from threecard.games import commands, projector

ACTIONS = ["look", "fold", "bet", "raise", "show", "sideshow", "accept", "refuse", "play"]
KEENNESS = {"look": 8, "bet": 4, "sideshow": 20, "fold": 0.5}
TABLES = 30
# What the tables of each play must have come to between them, or they have shown too little.
ANYWHERE = {"called off", "PlayerRemoved", "PlayerLeft", "closed", "rounds", "idle", "lost-seed"}
IN_A_POT = {"timeout", "leave", "raise", "show", "side pot", "split pot", "all-in", "too-few"}
REACHED = {
    "showdown": ANYWHERE | {"leave"},
    "teen-patti": ANYWHERE | IN_A_POT | {"accept", "refuse"},
    "brag": ANYWHERE | IN_A_POT,
    "three-card-poker": ANYWHERE | {"timeout", "leave", "play", "fold", "broke"},
}


def random_settings(random, play):
    settings = {"players": random.randint(2, 6), "rounds": random.randint(2, 12)}
    if play == "three-card-poker":
        return settings | {"chips": random.choice([2, 7, 100])}
    wilds = {"categories": ["three of a kind", "pair", "high card"], "wild": ["A", "K", "4", "7"]}
    many_ties = wilds | {"wild": RANKS[2:]}
    settings["rules"] = random.choice(["teen-patti", "brag", "muflis", wilds, many_ties])
    settings |= random.choice([{}, {}, {"jokers": 8, "hand_size": 5}, {"decks": 8, "hand_size": 7}])
    if play != "showdown":
        boot = random.choice([1, 3, 10])
        chips = boot * random.choice([1, 3, 8, 40, 200]) + random.randrange(boot)
        settings |= {"boot": boot, "chips": chips, "pot_limit": random.randint(1, 60 * boot)}
    return settings


def make_a_legal_move(random, table, dawdler):
    game, luck = table.game(), random.random()
    present = [table.seats[it["player"] - 1] for it in game["seats"] if not is_gone(it)]
    has_room = len(present) < game["players"]
    if has_room and luck < (0.7 if game["phase"] == "commit" else 0.03):
        return table.sit(f"{random.choice(['Signer', 'unsigned'])} {len(table.seats)}")
    luck, awaited = random.random(), game["waiting_for"]
    if luck < 0.025 and present:
        return random.choice(present).leave()
    if luck < 0.05 and table.id % 8 == 1 and not game["closing"]:
        return table.ask(commands.Close())
    if luck < 0.2 and table.id % 8 == 2 and game["phase"] != "commit":
        return table.ask(commands.Expire(), lose_seed=True)
    if game["phase"] == "commit":
        resting = [it["player"] for it in game["seats"] if it["state"] == "sitting-out"]
        awaited = resting if resting and luck < 0.9 else awaited
    else:
        awaited = [seat for seat in awaited if (seat, game["phase"]) != dawdler]
    if not awaited or luck > 0.98:
        return table.wait_out()
    seat = table.seats[random.choice(awaited) - 1]
    if game["phase"] == "reveal":
        return seat.reveal()
    if game["phase"] == "act":
        options = list(game["options"])
        return seat.act(*random.choices(options, [KEENNESS.get(it, 1) for it in options]))
    if table.play != "three-card-poker":
        return seat.commit()
    chips = game["chips"][seat.number - 1]
    ante = random.randint(1, chips // 2)
    return seat.commit(ante=ante, pair_plus=random.randint(0, chips - 2 * ante))


def try_anything(random, table):
    """It may be legal. If not, it is refused in words, and the game is as it was."""
    seat, before = random.choice(table.seats), table.state.view(from_round=-1)
    route = random.choice(["commit", "reveal", "act", "act", "act"])
    try:
        seat.act(random.choice(ACTIONS)) if route == "act" else seat.move(route)
    except (BadInput, Conflict):
        assert table.state.view(from_round=-1) == before


def is_gone(seat):
    return seat["state"] in ("left", "removed")


def check_chips(game):
    assert all(chips >= 0 for chips in game["chips"])
    assert all(chips > 0 for chips in game["pots"])
    if game["boot"]:
        in_all = game["starting_chips"] * len(game["seats"])
        assert sum(game["chips"]) + sum(game["pots"]) == in_all
        assert sum(game["pots"]) == sum(step["cost"] for step in game["actions"])


def check_rounds(table, game):
    """Each round against the log alone: its cards, and where its chips went."""
    seats_in = {data["round"]: data["players"] for data in table.data_of("RoundStarted")}
    chips = [game.starting_chips] * len(game.chips)
    for scored in game.rounds:
        number, order = scored.round, seats_in[scored.round]
        if (game.decks, game.jokers) == (1, 0):
            seeds = [table.seats[seat - 1].seed(number) for seat in order]
            first = (number - 1) % len(order) if game.boot else 0
            going_round = order[first:] + order[:first] + [0] * bool(scored.dealer)
            hands = dealt(shuffled(table.house_seed(number), *seeds), going_round)
            assert scored.hands == [hands.get(seat.number, []) for seat in table.seats]
            assert scored.dealer == hands.get(0)
        out = {it.player for it in scored.actions if it.action in ("fold", "leave", "lose")}
        assert set(scored.winners) <= set(order) - out
        if game.boot:
            assert scored.winners
            for seat, gain in enumerate(scored.gains, 1):
                staked = sum(step.cost for step in scored.actions if step.player == seat)
                assert gain == sum(pot.paid.get(seat, 0) for pot in scored.pots) - staked
        chips = [before + gain for before, gain in zip(chips, scored.gains, strict=True)]
        assert scored.chips == chips
    assert game.chips == chips


def sights(table, game):
    yield game.ending
    yield from (event.type for event in table.events)
    yield from ("called off" for _ in game.called_off)
    for scored in game.rounds:
        yield from (step.action for step in scored.actions)
        yield from ("side pot" for _ in scored.pots[1:])
        yield from ("split pot" for pot in scored.pots if len(pot.paid) > 1)


@pytest.mark.parametrize("play", REACHED)
def test_chips_are_kept_every_round_ends_and_the_audit_accepts_it_all(play):
    tables, reached = [], Counter()
    for number in range(1, TABLES + 1):
        random = Random(f"{play} {number}")
        table = MemoryTable(play, id=number, luck=number, **random_settings(random, play))
        dawdler = random.choice([None, None, (2, "reveal"), (2, "act")])
        while table.game()["status"] == "open":
            # A turn costs a boot, ends a hand, or answers one that did; so a round is short.
            assert (table.game()["turn"] or 0) <= 2 * 60 + 2 * 6
            if table.seats and random.random() < 0.15:
                try_anything(random, table)
            else:
                make_a_legal_move(random, table, dawdler)
            check_chips(table.game())
            reached.update(seat["state"] for seat in table.game()["seats"])
        game = table.state.view()
        check_rounds(table, game)
        assert projector.load(table.rows).view().rounds == game.rounds
        reached.update(sights(table, game))
        tables.append(table)

    verdict = verify(log_of(*tables).export())
    assert (verdict.findings, verdict.games, verdict.open_tables) == ([], TABLES, 0)
    assert REACHED[play] - set(reached) == set()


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
