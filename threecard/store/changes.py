"""The unit of work: appends, with their texts and what they change in the read models.

Every append is made here and stored by `Writer.store`. This needs no database, so games can be
played and hashed before the write lock is taken, or in another process.
"""

import marshal
from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from typing import Any

from threecard.games.game import Game
from threecard.games.plans import StartedGame
from threecard.games.read_models import Listing, Scores
from threecard.ledger.records import GENESIS, Entry, entry_of, plain_chain
from threecard.ledger.texts import SaltedText

Row = tuple[Any, ...]


class Changes:
    def __init__(self, last_game: int = 0) -> None:
        """New games are numbered on from `last_game`, which may be a guess."""
        self._numbered_after = self.last_game = last_game
        self.appends: list[Sequence[Row]] = []
        self.texts: list[Row] = []
        # For each table of a `Listing`: the rows of new games, and those that replace stored ones.
        self.new_rows: list[list[Row]] = [[] for _ in Listing._fields]
        self.changed_rows: list[list[Row]] = [[] for _ in Listing._fields]
        self.scores = Scores()
        self._games: dict[int, tuple[Game, Game | None]] = {}

    def append(
        self,
        game: Game,
        entries: Iterable[Entry],
        texts: Sequence[SaltedText],
        at: int,
        before: Game | None = None,
    ) -> list[Row]:
        """Hash the events that led from `before` to `game`. Without `before`, the game is new."""
        if before is None:
            self.last_game += 1
            rows = plain_chain(self.last_game, 0, GENESIS, entries, repeat(at))
        else:
            rows = plain_chain(before.game_id, before.version, before.head, entries, repeat(at))
        game.stamp(rows)
        self.add_events(rows, texts)
        self.mark_changed(game, before)
        return rows

    def add_events(self, rows: Sequence[Row], texts: Sequence[SaltedText] = ()) -> None:
        """An append that has its hashes already, as in an import."""
        self.appends.append(rows)
        if texts:
            self.texts += [(rows[0][0], *text) for text in texts]

    def mark_changed(self, game: Game, before: Game | None = None) -> None:
        """Have the read models show this game. However often it moves, it is listed once."""
        if earlier := self._games.get(game.game_id):
            before = earlier[1]
        self._games[game.game_id] = game, before

    def list_games(self) -> None:
        """Turn the changed games into rows of the read models."""
        for game, before in self._games.values():
            self.relist(game.listing(), before.listing() if before else None)
        self._games = {}

    def relist(self, listing: Listing, stored: Listing | None) -> None:
        self.scores.add(listing)
        if stored is None:
            for held, rows in zip(self.new_rows, listing):  # noqa: B905 (the keyword is slow)
                held += rows
            return
        self.scores.add(stored, -1)
        for held, rows, old in zip(self.changed_rows, listing, stored, strict=True):
            if rows != old:
                held += sorted(set(rows).difference(old))

    def renumber(self, last_game: int) -> None:
        """Hashes cover a game's number, so after a wrong guess the new games are hashed again."""
        guess, shift = self._numbered_after, last_game - self._numbered_after
        if not shift or self.last_game == guess:
            return
        self.list_games()
        self.appends = [
            plain_chain(game_id + shift, 0, GENESIS, map(entry_of, rows), repeat(rows[0][4]))
            if (game_id := rows[0][0]) > guess
            else rows
            for rows in self.appends
        ]
        for table in (self.texts, *self.new_rows):
            table[:] = [(each + shift * (each > guess), *rest) for each, *rest in table]
        self._numbered_after, self.last_game = last_game, self.last_game + shift

    def __getstate__(self) -> tuple[Any, ...]:
        # Marshal is five times as fast as pickle, but takes only plain tuples.
        self.list_games()
        rows = _plain(self.appends), self.texts, _plain(self.new_rows), _plain(self.changed_rows)
        return self._numbered_after, self.last_game, self.scores, marshal.dumps(rows)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._numbered_after, self.last_game, self.scores, rows = state
        self.appends, self.texts, self.new_rows, self.changed_rows = marshal.loads(rows)
        self._games = {}


def _plain(tables: Iterable[Sequence[Row]]) -> list[Sequence[Row]]:
    return [rows if rows and type(rows[0]) is tuple else list(map(tuple, rows)) for rows in tables]


def new_games(
    play: Callable[[int], StartedGame], now: Callable[[], int], last_game: int, numbers: range
) -> Changes:
    """These games of a run that is expected to follow `last_game`."""
    changes, at = Changes(last_game + numbers.start), now()
    for number in numbers:
        changes.append(*play(number), at)
    return changes
