"""A mirror's new appends: checked as they come, set aside in a file, and stored all at once."""

import pickle
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO

from threecard.audit.replay import Referee, Referees
from threecard.audit.verdict import Finding, Problem, Verdict, finding, missing_games
from threecard.games import projector
from threecard.games.game import Game
from threecard.games.read_models import Listing, Scores
from threecard.house.tables.open_tables import OpenTables, Table
from threecard.ledger.feed import FeedEntry
from threecard.ledger.files import EventLine, data_text
from threecard.ledger.merkle import Edge, leaf_hash
from threecard.ledger.records import EventRow, LeafRow, parse_time
from threecard.results import Progress
from threecard.store.appends import StoredAppend
from threecard.store.backend import Row
from threecard.store.database import Database
from threecard.store.log_reader import Marks
from threecard.store.transaction import named
from threecard.store.writer import Writer

_EVENTS_AT_ONCE = 10_000


class CopyMoved(Exception):
    """Someone else wrote to the copy during this pass, which must begin again."""


@dataclass
class _Batch:
    """Its rows are plain tuples, which pickle several times as fast."""

    appends: list[tuple[list[Row], Row]] = field(default_factory=list)
    listing: list[list[Row]] = field(default_factory=lambda: [[] for _ in Listing._fields])
    scores: Scores = field(default_factory=Scores)
    events: int = 0


def as_stored(entry: FeedEntry) -> StoredAppend:
    leaf = LeafRow(entry.leaf, entry.game, entry.seq, bytes.fromhex(entry.hash))
    return list(named(EventRow, map(_row_of, entry.events))), leaf


def _row_of(line: EventLine) -> Row:
    at: int | str
    try:
        at = parse_time(line.at)
    except ValueError:
        at = line.at  # For the referee to report.
    return line.game, line.seq, line.type, data_text(line), at, bytes.fromhex(line.hash)


class Intake:
    """Only open tables are held in memory. After a fault, appends are set aside unchecked."""

    def __init__(
        self,
        database: Database,
        open_tables: OpenTables,
        origin: str,
        marks: Marks,
        tree: Edge,
        scratch: tuple[IO[bytes], IO[bytes]],
    ) -> None:
        self.tally = Verdict()
        self.faulty: LeafRow | None = None
        self._database, self._open_tables, self._marks = database, open_tables, marks
        self._tree, self._unhashed = tree, list[bytes]()
        self._spool, self._referees = scratch[0], Referees(scratch[1], origin)
        self._origin, self._last_game = origin, marks.last_game
        self._batch = _Batch()
        self._resumed: list[tuple[Game, Game]] = []  # The copy's open tables, before and after.
        self._voided: list[tuple[int, int]] = []  # Each game, and its length before the void.

    @property
    def tree(self) -> Edge:
        """The copy's, with all that has been taken."""
        self._tree.extend(self._unhashed)
        self._unhashed = []
        return self._tree

    def take(self, entry: FeedEntry) -> None:
        rows, leaf = as_stored(entry)
        if not self.faulty and (findings := self._check(rows, leaf)):
            self.tally.report(findings)
            self.faulty = leaf
        self._unhashed.append(leaf_hash(*leaf[1:]))
        self._batch.appends.append((list(map(tuple, rows)), tuple(leaf)))
        self._batch.events += len(rows) or 1
        self.tally.events += len(rows)
        if self._batch.events >= _EVENTS_AT_ONCE:
            pickle.dump(self._batch, self._spool)
            self._tree.extend(self._unhashed)
            self._batch, self._unhashed = _Batch(), []

    def _check(self, rows: list[EventRow], leaf: LeafRow) -> list[Finding]:
        game_id = leaf.game_id
        if game_id > self._last_game + 1:
            return [missing_games(self._last_game + 1, game_id - 1)]
        if not rows:
            message = f"leaf {leaf.leaf} has no events."
            return [finding(Problem.LEAF_MISMATCH, message, game_id, leaf.seq)]
        if game_id > self._last_game:
            referee, self._last_game = Referee(game_id, self._origin), game_id
            self.tally.games += 1
        elif not (referee := self._referees.take(game_id)).version:
            self._resume(referee)
        was_over = referee.game is not None and referee.game.status != "open"
        if was_over:
            self._voided.append((game_id, referee.version))
        if findings := referee.check(rows, [leaf]):
            return findings
        assert referee.game
        if not was_over and referee.game.status != "open":
            self._list_if_new(referee.game)
        self._referees.put(referee)
        return []

    def _resume(self, referee: Referee) -> None:
        """Take up a game where the copy has it. Its events were checked when they came."""
        wanted = [referee.game_id]
        kept = self._open_tables.kept(wanted)
        with self._database.reading() as log:
            if log.marks() != self._marks:
                raise CopyMoved
            [table] = self._open_tables.read(log, wanted, kept, self._marks.erasures).values()
        if isinstance(table, Exception):
            raise table
        game = referee.game = table.game.copy()
        referee.version, referee.head = game.version, game.head
        if game.status == "open":
            self._resumed.append((table.game, game))

    def _list_if_new(self, game: Game) -> None:
        if game.game_id > self._marks.last_game:
            for held, more in zip(self._batch.listing, game.listing()):  # noqa: B905 (it is slow)
                held += map(tuple, more)
            self._batch.scores.add(game.standings())

    def _batches(self) -> Iterator[_Batch]:
        self._spool.seek(0)
        with suppress(EOFError):
            while True:
                yield pickle.load(self._spool)
        yield self._batch

    def appends(self) -> Iterator[StoredAppend]:
        for batch in self._batches():
            for rows, leaf in batch.appends:
                yield list(named(EventRow, rows)), LeafRow(*leaf)

    def store(self, writer: Writer, progress: Progress) -> None:
        for game in self._still_open():
            self._list_if_new(game)
        for batch in self._batches():
            for rows, _ in batch.appends:
                writer.append(rows)  # type: ignore[arg-type]
            writer.read_models.add_rows(batch.listing)
            writer.read_models.scores = batch.scores
            writer.flush()
            progress(writer.log.size - self._marks.size, self.tree.size - self._marks.size)
        for before, after in self._resumed:
            writer.read_models.change(before, after)
        # The referee of a void had only a stand-in for the game.
        for game_id, version in self._voided:
            log = writer.reader()
            events = log.events_of(game_id)
            before = projector.load(events[:version], self._origin, log.texts_of(game_id))
            projector.catch_up(after := before.copy(), events[version:])
            writer.read_models.change(before, after)

    def keep_tables(self) -> None:
        """Once they are stored, so that the next pass need not read them again."""
        games = [*(after for _, after in self._resumed), *self._still_open()]
        self._open_tables.keep(Table(game, self._marks.erasures) for game in games)

    def _still_open(self) -> list[Game]:
        return [referee.game for referee in self._referees.open.values() if referee.game]
