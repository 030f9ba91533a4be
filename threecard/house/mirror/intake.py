"""Checking the appends that a mirror is given, before any is stored."""

from collections.abc import Callable, Sequence
from typing import IO

from threecard.audit.replay import Referee, Referees
from threecard.audit.verdict import (
    Finding,
    Problem,
    Verdict,
    finding,
    missing_games,
)
from threecard.games import projector
from threecard.games.game import Game
from threecard.house.transfer import Spool
from threecard.ledger.feed import FeedEntry
from threecard.ledger.files import (
    event_row,
)
from threecard.ledger.merkle import Edge, leaf_hash
from threecard.ledger.records import EventRow, LeafRow
from threecard.results import Progress
from threecard.store.changes import Changes
from threecard.store.leaf_order import StoredAppend
from threecard.store.writer import Writer


class Intake:
    """Checks new appends and sets them aside. After a fault, they are set aside unchecked."""

    def __init__(
        self,
        resume: Callable[[int], Game],
        origin: str,
        last_game: int,
        tree: Edge,
        files: Sequence[IO[bytes]],
    ) -> None:
        self.tree, self.spool = tree, Spool(files[0])
        self.verdict = Verdict()
        self.faulty: LeafRow | None = None
        self._resume, self._origin = resume, origin
        self._last_game = last_game
        self._referees = Referees(files[1], origin)
        self._stored: dict[int, Game] = {}  # The copy's open tables that went on, as they were.
        self._voided: list[tuple[int, int]] = []  # Each game, and its length before the void.

    def take(self, entry: FeedEntry) -> None:
        rows, leaf = as_stored(entry)
        if not self.faulty and (findings := self._check(rows, leaf)):
            self.verdict.report(findings)
            self.faulty = leaf
        self.tree.extend([leaf_hash(*leaf[1:])])
        self.verdict.events += len(rows)
        self.spool.add(rows, (), leaf)

    def _check(self, rows: list[EventRow], leaf: LeafRow) -> list[Finding]:
        game_id = leaf.game_id
        if game_id > self._last_game + 1:
            return [missing_games(self._last_game + 1, game_id - 1)]
        if not rows:
            message = f"leaf {leaf.leaf} has no events."
            return [finding(Problem.LEAF_MISMATCH, message, game_id, leaf.seq)]
        if game_id > self._last_game:
            referee, self._last_game = Referee(game_id, self._origin), game_id
            self.verdict.games += 1
        elif not (referee := self._referees.take(game_id)).version:
            # Its events so far were checked when they came.
            stored = self._resume(game_id)
            referee.game, referee.version, referee.head = stored.copy(), stored.version, stored.head
            if stored.status == "open":
                self._stored[game_id] = stored
        if was_over := referee.is_over:
            self._voided.append((game_id, referee.version))
        if findings := referee.check(rows, [leaf]):
            return findings
        assert referee.game
        if referee.is_over and not was_over:
            self._project(referee.game)
        self._referees.put(referee)
        return []

    def _project(self, game: Game) -> None:
        self.spool.changes.mark_changed(game, self._stored.pop(game.game_id, None))

    def finish(self) -> list[Game]:
        """The tables that are still open, now that no more is to come."""
        tables = [referee.game for referee in self._referees.open.values() if referee.game]
        for game in tables:
            self._project(game)
        return tables

    def store(self, writer: Writer, progress: Progress) -> None:
        self.spool.store(writer, self.tree.size, progress)
        # A game that was over had left memory by the time that it was voided, so it is read again.
        for game_id, version in self._voided:
            log, changes = writer.reader(), Changes()
            events = log.events_of(game_id)
            before = projector.load(events[:version], texts=log.texts_of(game_id))
            projector.catch_up(after := before.copy(), events[version:])
            changes.mark_changed(after, before)
            writer.store(changes)


def as_stored(entry: FeedEntry) -> StoredAppend:
    leaf = LeafRow(entry.leaf, entry.game, entry.seq, bytes.fromhex(entry.hash))
    return list(map(event_row, entry.events)), leaf
