"""The state of open tables, kept in memory and caught up from the log.

Nothing here is trusted without the log: each use reads the events after the kept version, so other
workers, servers and commands may write as they like. A kept game is never changed, only replaced.
"""

from collections import OrderedDict
from collections.abc import Collection, Iterable, Mapping
from threading import Lock
from typing import NamedTuple

from threecard.errors import ThreecardError
from threecard.games import projector
from threecard.games.game import Game
from threecard.games.table.game import TableGame
from threecard.house.tables.seeds import SeedSeal
from threecard.store import private
from threecard.store.log_reader import LogReader

_MOST_EVENTS = 500_000  # About 100 MB.


class Table(NamedTuple):
    game: Game
    erasures: int  # How many there had been when its names were read.
    seed: str | None = None  # The house's, if it has been read.
    is_seed_gone: bool = False  # Whether the store has none, so that no other server can read it.


def is_disclosing(game: Game) -> bool:
    return isinstance(game, TableGame) and game.status == "open" and game.phase == "disclose"


class OpenTables:
    def __init__(self, seal: SeedSeal) -> None:
        self.seal = seal
        self._kept: OrderedDict[int, Table] = OrderedDict()
        self._events = 0
        self._lock = Lock()
        self._origin = ""

    def origin(self, log: LogReader, last_game: int) -> str:
        origin = self._origin or log.origin()
        if last_game:  # Until then, an import may change it.
            self._origin = origin
        return origin

    def kept(self, game_ids: Iterable[int]) -> dict[int, Table]:
        """Ask before taking a snapshot, so that none of these is newer than it."""
        return {each: table for each in game_ids if (table := self._kept.get(each))}

    def keep(self, tables: Iterable[Table]) -> None:
        """Only what has been committed may be kept."""
        with self._lock:
            for table in tables:
                game = table.game
                if old := self._kept.pop(game.game_id, None):
                    self._events -= old.game.version
                if game.setup.table:
                    self._kept[game.game_id] = table
                    self._events += game.version
            while self._events > _MOST_EVENTS:
                self._events -= self._kept.popitem(last=False)[1].game.version

    def clear(self) -> None:
        with self._lock:
            self._kept, self._events, self._origin = OrderedDict(), 0, ""

    def read(
        self, log: LogReader, game_ids: Collection[int], kept: Mapping[int, Table], erasures: int
    ) -> dict[int, Table | ThreecardError]:
        """These games as the log has them, or why each cannot be read."""
        kept = {each: table for each, table in kept.items() if table.erasures == erasures}
        # From its last event on, which shows that the log is still the one that it was read from.
        news = log.news_of({each: table.game.version - 1 for each, table in kept.items()})
        known = {
            each: table
            for each, table in kept.items()
            if each in news and news[each][0].hash == table.game.head
        }
        unknown = {each: 0 for each in game_ids if each not in known}
        moved = {each: table.game.version for each, table in known.items() if len(news[each]) > 1}
        whole, texts = log.news_of(unknown), log.texts_after(unknown | moved)
        found: dict[int, Table | ThreecardError] = dict(known)
        for each in (*moved, *unknown):
            try:
                if each in moved:
                    game = known[each].game.copy()
                    projector.catch_up(game, news[each][1:], texts.get(each, ()))
                elif each in whole:
                    game = projector.load(whole[each], self.origin(log, each), texts.get(each, ()))
                else:
                    raise log.no_such_game(each)
            except ThreecardError as error:
                found[each] = error
                continue
            is_same_round = each in moved and (
                game.house_commitment == known[each].game.house_commitment
            )
            found[each] = Table(game, erasures, known[each].seed if is_same_round else None)
        self.keep(table for each in (*moved, *unknown) if isinstance(table := found[each], Table))
        return found

    def with_seeds(
        self,
        log: LogReader,
        tables: Mapping[int, Table | ThreecardError],
        afresh: Collection[int] = (),
    ) -> dict[int, Table | ThreecardError]:
        """The same tables, each with the seed of its round in play if that can be read."""
        lacking = {
            game_id: table
            for game_id, table in tables.items()
            if isinstance(table, Table) and table.game.house_commitment
            if (table.seed is None or game_id in afresh) and not is_disclosing(table.game)
        }
        seeds = private.present_seeds(log.transaction, list(lacking))
        return dict(tables) | {
            each: Table(game, erasures, self.seal.open(game, seeds.get(each)), each not in seeds)
            for each, (game, erasures, _, _) in lacking.items()
        }
