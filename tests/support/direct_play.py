"""Unsigned play straight through a LiveHouse, as one more worker on its store would make it."""

from tests.support.plays import hex_of
from tests.support.tables import commitment
from threecard.games import commands
from threecard.house import clock
from threecard.house.plans import TableTerms, plan_games
from threecard.house.tables.live_house import LiveHouse
from threecard.house.tables.requests import MakeMove, OpenTable


def transacted(house, *requests):
    outcomes = house.transact(requests)
    assert not [each for each in outcomes if isinstance(each, Exception)]
    return outcomes


def open_table(house, timeout=120, **settings):
    plan = plan_games(1, TableTerms(timeout, 1800), **{"rounds": 300} | settings).plan
    return transacted(house, OpenTable(plan, "here", 1000, 1000))[0].game_id


def next_move(house, game_id, word, retry=None, seat=None):
    """A joining, or this move by `seat`, else by the first that the table waits for."""
    game = house.game(game_id, from_round=-1)
    if word == "sit":
        move = commands.Sit(name=f"Guest {len(game.names) + 1}", play=game.play)
    else:
        seat = seat or {"player": game.waiting_for[0], "round": game.round}
        seed = hex_of(game_id, seat)
        if word == "commit":
            move = commands.Commit(**seat, commitment=commitment(seed))
        elif word == "reveal":
            move = commands.Reveal(**seat, seed=seed)
        else:
            move = commands.Act(**seat, turn=game.turn, action=word)
    return MakeMove(game_id, move, clock.now(), retry=retry)


def play(house, game_id, words):
    for word in words.split():
        transacted(house, next_move(house, game_id, word))


def let_deadline_pass(server, game_id):
    """Without the wait, which on a busy machine would let other deadlines pass too."""
    with LiveHouse(server.db, key_file=server.key_env["THREECARD_KEY"]) as house:
        transacted(house, MakeMove(game_id, commands.Expire(), clock.now() + 86_400_000))
