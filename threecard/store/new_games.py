"""New games as rows, ready to store. This needs no database, so another process can do it."""

import marshal
from itertools import repeat
from typing import Any

from threecard.games.plans import StartedGame
from threecard.games.read_models import Listing, Scores
from threecard.ledger.records import GENESIS, EventRow, entry_of, plain_chain

Row = tuple[Any, ...]  # Not the backend's, whose import would double a worker's start-up.


class NewGames:
    """Hashes cover a game's number, so these are numbered on a guess, and again if it was wrong."""

    def __init__(self, first_id: int, at: int) -> None:
        self.first_id, self._at = first_id, at
        self.appends: list[list[EventRow]] = []
        self.texts: list[Row] = []
        self.listing: list[list[Row]] = [[] for _ in Listing._fields]
        self.scores = Scores()

    def __getstate__(self) -> tuple[Any, ...]:
        # Marshal is five times as fast as pickle. It takes only plain rows, which will do to store.
        listing = [list(map(tuple, rows)) for rows in self.listing]
        return (
            self.first_id,
            self._at,
            self.scores,
            marshal.dumps((self.appends, self.texts, listing)),
        )

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.first_id, self._at, self.scores, rows = state
        self.appends, self.texts, self.listing = marshal.loads(rows)

    def add(self, started: StartedGame) -> None:
        game, entries, texts = started
        rows = plain_chain(self.first_id + len(self.appends), 0, GENESIS, entries, repeat(self._at))
        game.stamp(rows)
        self.appends.append(rows)
        if texts:
            self.texts += [(game.game_id, *text) for text in texts]
        for held, more in zip(self.listing, game.listing()):  # noqa: B905 (the keyword is slow)
            held += more
        self.scores.add(game.standings())

    def renumber(self, first_id: int) -> None:
        if shift := first_id - self.first_id:
            self.first_id = first_id
            self.appends = [
                plain_chain(game_id, 0, GENESIS, map(entry_of, rows), repeat(self._at))
                for game_id, rows in enumerate(self.appends, first_id)
            ]
            for rows in (self.texts, *self.listing):
                rows[:] = [(game_id + shift, *rest) for game_id, *rest in rows]
