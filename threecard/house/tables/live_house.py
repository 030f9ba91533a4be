"""What the server needs from the house, beyond what the commands do."""

import logging
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property

from threecard.errors import BadInput, CheckFailed, Conflict, ThreecardError, Unavailable
from threecard.games import projector
from threecard.games.commands import Outages
from threecard.games.game import Game
from threecard.games.views import SeatView, StoredGame
from threecard.house import clock, feed
from threecard.house.house import House
from threecard.house.signing.publishing import Publisher
from threecard.house.tables import retries
from threecard.house.tables.requests import Answer, MakeMove, Request
from threecard.house.tables.timekeeper import Timekeeper
from threecard.house.tables.transact import hash_token, refusal_of, transact
from threecard.house.tables.updater import Updater
from threecard.house.tables.updates import Reader, Update
from threecard.ledger.feed import FeedPlace
from threecard.ledger.merkle import prove_consistency
from threecard.ledger.notes import Checkpoint
from threecard.ledger.policy import Policy
from threecard.ledger.records import EventRow
from threecard.store import private
from threecard.text import counted, excerpt, listed

logger = logging.getLogger("threecard")

_MOST_LEAVES_TO_FOLLOW = 10_000


class LiveHouse(House):
    _may_be_a_copy = False  # A server signs for itself, even on a store that began as one.

    is_stopped = False

    @property
    def outages(self) -> Outages:
        return self.timekeeper.outages

    @cached_property
    def _updater(self) -> Updater:
        return Updater(self._database, self._open_tables, self._signer)

    @cached_property
    def timekeeper(self) -> Timekeeper:
        return Timekeeper()

    def transact(self, requests: Sequence[Request]) -> list[Answer | Exception]:
        return transact(self._database, self._open_tables, requests)

    def refusal_of(self, move: MakeMove) -> Exception | None:
        return refusal_of(self._database, self._open_tables, move)

    def check_health(self) -> None:
        """Sign the log as it stands. While that fails, the house is stopped."""
        try:
            self._signer.checkpoint()
        except ThreecardError as error:
            self.is_stopped = True
            raise Unavailable(f"Play and its clocks have stopped. {error}") from None
        self.is_stopped = False

    def chores(self) -> list[Request]:
        """The heartbeat, and a move for each table that has stalled."""
        self.check_health()
        now = clock.now()
        with self._database.reading() as log:
            return self.timekeeper.tick(log, now)

    def announce_key(self) -> None:
        """So that a command which signs this log with another key can warn.

        A key that cannot read the open tables' seeds gets a warning itself.
        """
        key, seal = self._signer.key(), self._open_tables.seal
        with self._database.writing() as writer:
            private.note_server_key(writer.transaction, key.name, str(key))
            seeds = private.all_seeds(writer.transaction)
        if unread := sorted(table for table, kept in seeds.items() if seal.unsealed(kept) is None):
            logger.warning(
                "Warning: the signing key %s is not the one that sealed the seeds of %s (%s). "
                "Play there gets 503, and at each one's deadline the stakes go back and it ends. "
                "To save them, stop this server now, and set THREECARD_KEY to the other key.",
                self._signer.label,
                counted(len(unread), "open table"),
                excerpt(listed(unread), 200),
            )

    def forget_old_answers(self) -> None:
        with self._database.writing() as writer:
            private.forget_before(writer.transaction, clock.now() - retries.KEPT_FOR)

    def _current(self, game_id: int) -> Game:
        kept = self._open_tables.kept([game_id])
        with self._database.reading() as log:
            table = self._open_tables.read(log, [game_id], kept, log.marks().erasures)[game_id]
            if isinstance(table, Exception):
                raise table
        return table.game

    def show(self, game: Game, from_round: int = 1) -> StoredGame:
        return game.view(from_round, self.timekeeper.outages)

    def game(self, game_id: int, from_round: int = 1) -> StoredGame:
        return self.show(self._current(game_id), from_round)

    def game_as_answered(self, answer: Answer) -> Game:
        """The game as it stood when a request that is now repeated was first answered."""
        if (game := self._current(answer.game_id)).version == answer.version:
            return game
        with self._database.reading() as log:
            rows = log.events_of(answer.game_id)[: answer.version]
            return projector.load(rows, texts=log.texts_of(answer.game_id))

    def seat_of(self, game_id: int, token: str) -> int | None:
        with self._database.reading() as log:
            seat = private.seat_of(log.transaction, game_id, hash_token(token))
            if seat is None and not 1 <= game_id <= log.last_game():
                raise log.no_such_game(game_id)
            return seat

    def signed_seat(self, answer: Answer) -> SeatView:
        assert answer.seat
        return self._updater.signed_seat(answer.game, answer.seat) if answer.game else answer.seat

    def updates(self, readers: Collection[Reader]) -> dict[Reader, Update | ThreecardError]:
        return self._updater.updates(readers, self.outages)

    def events_after(self, game_id: int, seq: int, paged: bool = True) -> list[EventRow]:
        with self._database.reading() as log:
            rows = log.events_after(game_id, seq, paged)
            if not rows and not 1 <= game_id <= log.last_game():
                raise log.no_such_game(game_id)
        return rows

    def receipt_after(self, game_id: int, seq: int) -> bytes:
        return self._signer.receipt(game_id, after=seq)

    def feed_page(self, place: FeedPlace) -> feed.FeedPage:
        return feed.read_page(self._database, place)

    def feed_piece(self, place: FeedPlace, sent: int) -> feed.FeedPage:
        return feed.read_piece(self._database, place, sent)

    def check_feed_place(self, place: FeedPlace) -> None:
        feed.check_place(self._database, place)

    def size(self) -> int:
        with self._database.reading() as log:
            return log.size()

    def appended_since(self, old_size: int | None) -> tuple[int, dict[int, int] | None]:
        """The tree's size, and each newer leaf's game and last event, unless they are too many."""
        with self._database.reading() as log:
            size = log.size()
            if old_size is None or not 0 <= size - old_size <= _MOST_LEAVES_TO_FOLLOW:
                return size, None
            leaves = log.leaves_from(old_size, size) if size > old_size else []
            return size, {leaf.game_id: leaf.seq for leaf in leaves}

    def publisher(self, policy: Policy) -> Publisher:
        return Publisher(self._signer, policy)

    def witnessed_size(self) -> int:
        with suppress(CheckFailed, Conflict):
            return self.witnessed_checkpoint().size
        return 0

    def witnessed_checkpoint(self) -> Checkpoint:
        if checkpoint := self._signer.last_witnessed():
            return checkpoint
        raise Conflict("No checkpoint has the witnesses' quorum yet. Try again shortly.")

    def witnessed_receipt_after(self, game_id: int, seq: int) -> bytes:
        return self._signer.receipt(game_id, self.witnessed_checkpoint, seq)

    def consistency(self, old_size: int, size: int) -> list[bytes]:
        with self._database.reading() as log:
            if size > (present := log.size()):
                raise BadInput(f"to is {size:,}, but the log's size is {present:,}.", "to")
            if old_size > size:
                raise BadInput("from may not be greater than to.", "from")
            return prove_consistency(old_size, size, log.read_tier)
