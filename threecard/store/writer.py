"""A write transaction: the log, its texts and its read models, changed together."""

from collections.abc import Callable, Sequence
from itertools import repeat

from threecard.errors import CheckFailed
from threecard.games.plans import StartedGame
from threecard.games.projector import load
from threecard.ledger.records import GENESIS, EventRow, chain
from threecard.ledger.texts import SaltedText
from threecard.store import schema
from threecard.store.appender import Appender
from threecard.store.backend import Row
from threecard.store.log_reader import LogReader
from threecard.store.new_games import NewGames
from threecard.store.read_model_writer import ReadModelWriter
from threecard.store.transaction import Transaction

_GAMES_AT_ONCE = 2000


class Writer:
    def __init__(self, transaction: Transaction, ends: Row) -> None:
        self.transaction = transaction
        self.log = Appender(transaction, ends)
        self.read_models = ReadModelWriter(transaction)

    def reader(self) -> LogReader:
        """The store, with everything that has been written so far."""
        self.flush()
        return LogReader(self.transaction)

    def append(self, rows: Sequence[EventRow], texts: Sequence[SaltedText] = ()) -> None:
        self.log.append(rows)
        if texts:
            self.transaction.insert(schema.texts, [(rows[0].game_id, *text) for text in texts])

    def add_game(self, started: StartedGame, at: int) -> None:
        """Store a new game's first append under the next number."""
        rows = chain(self.log.last_game + 1, 0, GENESIS, started.entries, repeat(at))
        started.game.stamp(rows)
        self.append(rows, started.texts)
        self.read_models.add(started.game)

    def add_games(self, new: NewGames) -> None:
        self.flush()
        new.renumber(self.log.last_game + 1)
        for rows in new.appends:
            self.log.append(rows)
        self.transaction.insert(schema.texts, new.texts)
        self.read_models.add_rows(new.listing)
        self.read_models.scores = new.scores

    def rebuild_read_models(self, progress: Callable[[int, int], None]) -> tuple[int, list[int]]:
        """Returns the number of games read, and those that were too damaged to read."""
        log = self.reader()
        self.read_models.clear()
        count, damaged = 0, []
        for count, (rows, texts) in enumerate(log.games_with_texts(), 1):
            try:
                self.read_models.add(load(rows, texts=texts))
            except CheckFailed:
                damaged.append(rows[0].game_id)
            if count % _GAMES_AT_ONCE == 0:
                self.flush()
                progress(count, self.log.last_game)
        return count - len(damaged), damaged

    def flush(self) -> None:
        self.log.flush()
        self.read_models.flush()
        self.transaction.flush()

    def commit(self) -> None:
        self.log.flush()
        self.read_models.flush()
        self.transaction.commit()
