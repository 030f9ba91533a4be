"""Tables in memory whose players sign, dawdle, come and go, and try moves that may be refused."""

from contextlib import suppress
from random import Random

from tests.support.plays import MemoryTable
from tests.support.tables import RANKS
from threecard import BadInput, Conflict, load_rules
from threecard.games import commands

PLAYS = ["showdown", "teen-patti", "brag", "three-card-poker"]
ACTIONS = ["look", "fold", "bet", "raise", "show", "sideshow", "accept", "refuse", "play"]
_CATEGORIES = ["straight flush", "three of a kind", "straight", "flush", "pair"]
_KEENNESS = {"look": 8, "bet": 4, "sideshow": 20, "fold": 0.5}


def random_rules(random):
    return {
        "name": "drawn",
        "categories": [*random.sample(_CATEGORIES, random.randint(0, 5)), "high card"],
        "ranks": random.sample(RANKS, 13) if random.random() < 0.3 else RANKS,
        "ace_low_straight": random.choice(["none", "lowest", "second", "highest"]),
        "top_triple": random.choice([None, *RANKS[:3]]),
        "wild": random.sample(RANKS, random.choice([0, 0, 1, 4])),
    }


def random_settings(random, play):
    settings = {"players": random.randint(2, 6), "rounds": random.randint(2, 8)}
    if play == "three-card-poker":
        return settings | {"chips": random.choice([2, 7, 100])}
    wilds = {"categories": ["three of a kind", "pair", "high card"], "wild": ["A", "K", "4", "7"]}
    many_ties = wilds | {"wild": RANKS[2:]}
    drawn = random_rules(random) | {"lowest_wins": random.random() < 0.3}
    settings["rules"] = random.choice(["teen-patti", "brag", "muflis", wilds, many_ties, drawn])
    settings |= random.choice([{}, {}, {"jokers": 8, "hand_size": 5}, {"decks": 8, "hand_size": 7}])
    if play != "showdown":
        boot = random.choice([1, 3, 10])
        chips = boot * random.choice([1, 3, 8, 40, 200]) + random.randrange(boot)
        settings |= {"boot": boot, "chips": chips, "pot_limit": random.randint(1, 60 * boot)}
    return settings


def random_table(play, number, format=3, check=lambda table: None):
    """Played to its end, the same way each time. `check` is called after every step."""
    random = Random(f"{play} {number} {format}")
    settings = random_settings(random, play)
    if format == 3 and play != "showdown":
        settings["rebuys"] = random.random() < 0.7
    if format == 3 and "boot" in settings:
        settings["disclose"] = random.choice(["end", "end", "round"])
    if number % 4 == 0 and "boot" in settings:  # Sideshows need seats, chips and room in the pot.
        settings |= {"players": 5, "boot": 1, "chips": 200, "pot_limit": 60, "rounds": 4}
    table = MemoryTable(play, id=number, luck=number, format=format, **settings)
    dawdler = [None, None, None, (2, "reveal"), (2, "reveal"), (2, "act")][number % 6]
    while table.game()["status"] == "open":
        luck = random.random()
        if table.game()["phase"] == "disclose":
            table.ask(commands.Expire(), lose_seed=number % 8 == 3 and luck < 0.5)
        elif table.seats and luck < 0.1:
            _try_a_move(random, table)
        elif table.seats and luck < 0.2 and format == 3:
            with suppress(Conflict):
                _try_a_change_of_seats(random, table)
        else:
            _make_a_legal_move(random, table, dawdler)
        check(table)
    return table


def is_gone(seat):
    return seat["state"] in ("left", "removed")


def _make_a_legal_move(random, table, dawdler):
    game, luck = table.game(), random.random()
    present = [table.seats[it["player"] - 1] for it in game["seats"] if not is_gone(it)]
    left = [table.seats[it["player"] - 1] for it in game["seats"] if it["state"] == "left"]
    has_room = len(present) < game["players"]
    eagerness = 0.03 if game["phase"] != "commit" else 0.7 if game["waiting_for"] else 0.97
    if has_room and luck < eagerness:
        if left and game["format"] == 3 and luck < 0.3:
            with suppress(Conflict):
                return random.choice(left).move("return")
        return table.sit(f"{random.choice(['Signer', 'unsigned'])} {len(table.seats)}")
    luck, awaited = random.random(), game["waiting_for"]
    if luck < 0.025 and present:
        return random.choice(present).leave()
    if luck < 0.1 and table.id % 8 == 1 and not game["closing"]:
        return table.ask(commands.Close())
    if luck < 0.2 and table.id % 8 == 2 and game["phase"] != "commit":
        return table.ask(commands.Expire(), lose_seed=True)
    if game["phase"] == "commit":
        broke = [it["player"] for it in game["seats"] if it["state"] == "broke"]
        if broke and game["rebuys"] and luck < 0.5:
            return table.seats[random.choice(broke) - 1].move("buy")
        resting = [it["player"] for it in game["seats"] if it["state"] == "sitting-out"]
        awaited = resting if resting and luck < 0.9 else awaited
    else:
        awaited = [seat for seat in awaited if (seat, game["phase"]) != dawdler]
    if not awaited or luck > (0.95 if game["phase"] == "reveal" else 0.98):
        return table.wait_out()
    seat = table.seats[random.choice(awaited) - 1]
    if game["phase"] == "reveal":
        return seat.reveal()
    if game["phase"] == "act":
        options = list(game["options"])
        return seat.act(*random.choices(options, [_KEENNESS.get(it, 1) for it in options]))
    if table.play != "three-card-poker":
        return seat.commit()
    chips = game["chips"][seat.number - 1]
    ante = random.randint(1, chips // 2)
    return seat.commit(ante=ante, pair_plus=random.randint(0, chips - 2 * ante))


def _try_a_move(random, table):
    """It may be legal. If not, it is refused in words, and the game is as it was."""
    seat, before = random.choice(table.seats), table.state.view(from_round=-1)
    route = random.choice(["commit", "reveal", "act", "act", "act", "buy", "return"])
    try:
        seat.act(random.choice(ACTIONS)) if route == "act" else seat.move(route)
    except (BadInput, Conflict):
        assert table.state.view(from_round=-1) == before


def _try_a_change_of_seats(random, table):
    seat, game = random.choice(table.seats), table.game()
    gone = [table.seats[it["player"] - 1] for it in game["seats"] if is_gone(it)]
    match random.randrange(12):
        case 0:
            seat.move("sit-out")
        case 1 | 2:
            seat.move("buy")
        case 3 | 4 | 5:
            random.choice(gone or [seat]).move("return")
        case 6 if random.random() < 0.5:
            table.ask(commands.Remove(player=seat.number))
        case 7:
            table.ask(commands.Resume() if game["paused"] else commands.Pause())
        case 8:
            table.ask(commands.ChangeRules(rules=load_rules(random.choice(["ak47", "muflis"]))))
        case 9 | 11:
            table.now += 301_000  # Long enough for an idle seat to give way.
            table.sit(f"Newcomer {len(table.seats)}")
        case 10 if seat.name.islower():
            table.sit(seat.name, owns_name=True)
