"""A write transaction: the log, its tree, its texts and its read models, changed together."""

from collections.abc import Sequence
from itertools import chain, islice, starmap
from typing import Protocol

from sqlalchemy import Text, bindparam, delete, literal_column, select, update

from threecard.errors import CheckFailed
from threecard.games.projector import load
from threecard.games.read_models import Scores
from threecard.ledger.merkle import Edge, leaf_hash
from threecard.ledger.records import MAX_NUMBER
from threecard.results import Progress
from threecard.store import schema
from threecard.store.backend import Row
from threecard.store.changes import Changes
from threecard.store.log_reader import RUN_AUDIT, LogReader
from threecard.store.schema import events, leaves, scores
from threecard.store.transaction import Transaction

_GAMES_AT_ONCE = 2000
_LISTINGS = (*schema.LISTINGS, *schema.CHANGED_LISTINGS)

# Postgres plans these at every commit, and ORDER BY with LIMIT is cheaper to plan than max().
_LAST_LEAF, _LAST_GAME = (
    select(number).order_by(number.desc()).limit(literal_column("1")).scalar_subquery()
    for number in (leaves.c.leaf, events.c.game_id)
)
ENDS = str(select(_LAST_LEAF, _LAST_GAME))
_SET_ORIGIN = update(schema.log).values(origin=bindparam("new_origin", "", Text))
_DELETE_EMPTY_SCORES = delete(scores).where(
    scores.c.name == bindparam("who", ""), scores.c.wins + scores.c.ties + scores.c.losses == 0
)


class HeadKeeper(Protocol):
    """Remembers the tree's head outside the database, and holds the store to it."""

    def before_append(self, log: LogReader, size: int) -> Edge:
        """Called under the write lock. It raises CheckFailed if the log has been changed."""

    def after_commit(self, edge: Edge, last_game: int) -> None: ...

    def close(self) -> None: ...


class Writer:
    """It holds the write lock, so the `ENDS` that it begins with stay true until it commits."""

    def __init__(self, transaction: Transaction, ends: Row, keeper: HeadKeeper | None) -> None:
        self.transaction, self._keeper = transaction, keeper
        for number in ends:
            if number is not None and (type(number) is not int or number >= MAX_NUMBER):
                raise CheckFailed(f"The log's numbering is damaged. {RUN_AUDIT}")
        last_leaf, last_game = ends
        self.size: int = 0 if last_leaf is None else last_leaf + 1
        self.last_game: int = last_game or 0
        self._edge: Edge | None = None

    def reader(self) -> LogReader:
        """The store, with everything that has been written so far."""
        return LogReader(self.transaction)

    def store(self, changes: Changes) -> None:
        """The events' key refuses an append if someone else has written there first."""
        transaction = self.transaction
        transaction.flush()  # One statement may not change a row twice.
        changes.list_games()
        changes.renumber(self.last_game)
        if changes.appends:
            self._add_leaves(changes.appends)
        transaction.insert(events, list(chain.from_iterable(changes.appends)))
        transaction.insert(schema.texts, changes.texts)
        listed = *changes.new_rows, *changes.changed_rows
        for table, rows in zip(_LISTINGS, listed, strict=True):
            if rows:
                transaction.insert(table, rows)
        self._add_scores(changes.scores)

    def _add_leaves(self, appends: Sequence[Sequence[Row]]) -> None:
        ends = [(last[0], last[1], last[5]) for last in (rows[-1] for rows in appends)]
        if self._edge is None:
            log, keeper = LogReader(self.transaction), self._keeper
            self._edge = (
                keeper.before_append(log, self.size)
                if keeper
                else Edge.read(self.size, log.read_tier)
            )
        self.transaction.insert(schema.nodes, self._edge.extend(starmap(leaf_hash, ends)))
        self.transaction.insert(leaves, [(leaf, *end) for leaf, end in enumerate(ends, self.size)])
        self.size += len(ends)
        self.last_game = max(self.last_game, max(ends)[0])

    def _add_scores(self, added: Scores) -> None:
        rows, lowered = [], set()
        for group, (wins, ties, losses, chips) in added.add_to({}).items():
            if wins or ties or losses or chips:
                rows.append((*group, wins, ties, losses, chips))
            if wins + ties + losses < 0:
                lowered.add(group.name)
        self.transaction.insert(scores, rows)
        for name in lowered:
            self.transaction.run(_DELETE_EMPTY_SCORES, who=name)

    def adopt_origin(self, origin: str) -> None:
        """Become the log of this origin. The database allows it only while there are no leaves."""
        self.transaction.run(_SET_ORIGIN, new_origin=origin)
        self._keeper = None  # It knows another log. The caller compares this one afterwards.

    def commit(self) -> None:
        self.transaction.commit()
        if self._keeper and self._edge:
            self._keeper.after_commit(self._edge, self.last_game)

    def rebuild_read_models(self, progress: Progress) -> tuple[int, list[int]]:
        """Returns the number of games read, and those that were too damaged to read."""
        for table in schema.READ_MODELS:
            self.transaction.run(delete(table))
        count, damaged = 0, []
        games = self.reader().games_with_texts()
        while True:
            changes, count_before = Changes(), count
            for rows, texts in islice(games, _GAMES_AT_ONCE):
                count += 1
                try:
                    changes.relist(load(rows, texts=texts).listing(), None)
                except CheckFailed:
                    damaged.append(rows[0].game_id)
            if count == count_before:
                return count - len(damaged), damaged
            self.store(changes)
            progress(count, self.last_game)
