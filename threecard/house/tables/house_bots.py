"""The house's bots: ordinary seats with no key, whose moves the house makes.

They keep no state, so any worker can play them. Each move is made in the same commit as the move
that calls for it, so no restart finds a bot in the middle of its turn.
"""

import hmac
import random
from collections.abc import Collection
from itertools import count, islice

from threecard.cards.shuffles import commitment_to
from threecard.errors import Conflict
from threecard.games import commands
from threecard.games.table.bots import sensible_action, sensible_wager
from threecard.games.table.game import TableGame
from threecard.games.table.settings import MAX_SEATS
from threecard.text import counted, name_key

_LUCK = random.SystemRandom()


def joinings(game: TableGame, wanted: int) -> list[commands.Sit]:
    room = min(game.setup.players - len(game.present), MAX_SEATS - len(game.seats))
    if game.status == "open" and wanted > room:
        raise Conflict(f"This table has room for {counted(room, 'bot')}, not {wanted:,}.")
    taken = set(map(name_key, game.texts.values()))
    names = (name for number in count(1) if name_key(name := f"Bot {number}") not in taken)
    return [commands.Sit(name=name, bot=True) for name in islice(names, wanted)]


def next_move(game: TableGame, bots: Collection[int], house_seed: str) -> commands.Command | None:
    """What one of these seats does now, or the closing of a table that has no one else left."""
    present = {seat.player for seat in game.present}
    if len(game.seats) > len(bots) and not (present.difference(bots) or game.closing):
        return commands.Close()
    # Bots wait for a person to ask for the deal, or they would play every round by themselves.
    is_wanted = not set(game.committed).issubset(bots)
    can_pay = {seat.player for seat in game.able}
    for player in sorted(present.intersection(bots)):
        due = game.awaits(player)
        # It follows from the house's seed, so it needs no keeping, and it gives none of that away.
        seed = hmac.digest(house_seed.encode(), b"seat %d" % player, "sha256").hex()
        if game.phase == "commit" and game.setup.rebuys and player not in can_pay:
            return commands.Buy(player=player, round=game.number)
        if due == "commit" and is_wanted:
            chips = game.seats[player - 1].chips
            ante, pair_plus = sensible_wager(chips) if game.takes_wagers else (None, None)
            return commands.Commit(
                player=player,
                round=game.number,
                commitment=commitment_to(seed),
                ante=ante,
                pair_plus=pair_plus,
            )
        if due == "reveal":
            return commands.Reveal(player=player, round=game.number, seed=seed)
        if due == "act":
            # A bot decides from just what a person in its seat would be told.
            seen = game.situation(game.seat_view(player, house_seed))
            action = sensible_action(seen, _LUCK.random())
            turn = game.round.turn if game.round else None
            return commands.Act(player=player, round=game.number, turn=turn, action=action)
    return None
