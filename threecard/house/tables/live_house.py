"""What the server needs from the house, beyond what the commands do."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property, lru_cache

from threecard.errors import BadInput, CheckFailed, Conflict, ThreecardError, Unavailable
from threecard.games import projector
from threecard.games.game import Game
from threecard.games.views import SeatView, StoredGame
from threecard.house import clock, feed
from threecard.house.house import House
from threecard.house.signing.witnesses import Publisher
from threecard.house.tables import updater
from threecard.house.tables.open_tables import Table
from threecard.house.tables.requests import (
    ANSWERS_KEPT_FOR,
    Access,
    Answer,
    MakeMove,
    Request,
    hash_secret,
)
from threecard.house.tables.timekeeper import Timekeeper
from threecard.house.tables.transact import refusal_of, transact
from threecard.house.tables.updates import Reader, Update
from threecard.ledger.feed import FeedPlace
from threecard.ledger.merkle import StoredTree
from threecard.ledger.notes import Checkpoint
from threecard.ledger.policy import Policy
from threecard.ledger.records import MAX_NUMBER, EventRow
from threecard.store import private
from threecard.store.log_reader import PAGE, LogReader

_MOST_LEAVES_TO_FOLLOW = 10_000
_FIRST_APPEND = 2  # A table's has its settings and the house's commitment.


class LiveHouse(House):
    EVENTS_TO_A_PAGE = PAGE
    # Players cannot check a log that cannot be signed. So then no move is taken and no clock runs.
    is_stopped = False

    @cached_property
    def timekeeper(self) -> Timekeeper:
        return Timekeeper()

    @cached_property
    def _sign_hand(self) -> updater.Sign:
        return lru_cache(maxsize=4096)(self._signer.sign)

    def prepare_to_serve(self) -> None:
        """Raise unless this machine may sign this store. A copy's open rounds are given up."""
        self.upgrade()
        with self._signer.signing():
            place = hash_secret(self._database.place)
        with self._database.writing() as writer:
            private.expose_copied_seeds(writer.transaction, place)

    @contextmanager
    def _signing(self) -> Iterator[tuple[Checkpoint, LogReader, StoredTree]]:
        with ExitStack() as stack:
            try:
                signed = stack.enter_context(self._signer.signing())
            except ThreecardError as error:
                self.is_stopped = True
                raise Unavailable(f"Play and its clocks have stopped. {error}") from None
            if self.is_stopped:
                self._open_tables.clear()  # The store may have been restored meanwhile.
                self.is_stopped = False
            yield signed

    def check_health(self) -> None:
        with self._signing():
            pass

    def transact(self, requests: Sequence[Request]) -> list[Answer | Exception]:
        try:
            if self.is_stopped:
                self.check_health()
        except Unavailable as error:
            return [error] * len(requests)
        return transact(self._database, self._open_tables, requests)

    def refusal_of(self, move: MakeMove) -> Exception | None:
        return refusal_of(self._database, self._open_tables, move)

    def chores(self) -> list[Request]:
        """The heartbeat, and a move for each table that has stalled."""
        with self._signing() as (_, log, _):
            return self.timekeeper.tick(log, clock.now())

    def forget_old_answers(self) -> None:
        with self._database.writing() as writer:
            private.forget_before(writer.transaction, clock.now() - ANSWERS_KEPT_FOR)

    def _table(self, game_id: int, with_seed: bool = False) -> Table:
        tables, kept = self._open_tables, self._open_tables.kept([game_id])
        with self._database.reading() as log:
            found = tables.read(log, [game_id], kept, log.marks().erasures)
            table = (tables.with_seeds(log, found) if with_seed else found)[game_id]
            if isinstance(table, Exception):
                raise table
        return table

    def current(self, game_id: int) -> Game:
        return self._table(game_id).game

    def show(self, game: Game, from_round: int = 1) -> StoredGame:
        return game.view(from_round, self.timekeeper.outages)

    def game(self, game_id: int, from_round: int = 1, with_names: bool = True) -> StoredGame:
        game = self.current(game_id)
        if not with_names:
            game = game.copy()
            game.texts = {}
        return self.show(game, from_round)

    def game_as_answered(self, answer: Answer) -> Game:
        """The game as it stood when a request that is now repeated was first answered."""
        if answer.version in (0, (game := self.current(answer.game_id)).version):
            return game
        with self._database.reading() as log:
            rows = log.events_of(answer.game_id)[: answer.version]
            return projector.load(rows, texts=log.texts_of(answer.game_id))

    def access(self, game_id: int, secret: str) -> Access:
        digest = hash_secret(secret)
        with self._database.reading() as log:
            if seats := private.seats_of_token(log.transaction, [game_id], digest):
                return Access(player=seats[0][1])
            if host := private.hosts_of(log.transaction, [game_id]).get(game_id):
                return Access(0, digest == host.host_token_hash, digest == host.invitation_hash)
            if not 1 <= game_id <= log.last_game():
                raise log.no_such_game(game_id)
        return Access()

    def is_invite_only(self, game_id: int) -> bool:
        with self._database.reading() as log:
            return private.is_invite_only(log.transaction, game_id)

    def seat_view(self, game_id: int, player: int) -> SeatView:
        if self.is_stopped:
            self.check_health()
        return updater.seat_view(self._table(game_id, with_seed=True), player, self._sign_hand)

    def updates(self, readers: Collection[Reader]) -> dict[Reader, Update | ThreecardError]:
        tables, game_ids = self._open_tables, {reader.game_id for reader in readers}
        kept = tables.kept(game_ids)
        with self._signing() as (checkpoint, log, tree):
            found = tables.with_seeds(log, tables.read(log, game_ids, kept, log.marks().erasures))
            outages = self.timekeeper.outages
            return updater.Updater(checkpoint, log, tree, self._sign_hand, outages).updates(
                readers, found
            )

    def events_after(self, game_id: int, seq: int, paged: bool = True) -> list[EventRow]:
        with self._database.reading() as log:
            rows = log.events_after(game_id, seq, paged)
            if not rows and not 1 <= game_id <= log.last_game():
                raise log.no_such_game(game_id)
        return rows

    def receipt_after(self, game_id: int, seq: int, witnessed: bool, with_names: bool) -> bytes:
        under = self.witnessed_checkpoint if witnessed else None
        return self._signer.receipt(game_id, under, seq, with_names)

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
        """The tree's size, and each newer leaf's game and last event, unless they are too many.

        A rematch is news at the table before it too, however much of that has been read.
        """
        with self._database.reading() as log:
            size = log.size()
            if old_size is None or not 0 <= size - old_size <= _MOST_LEAVES_TO_FOLLOW:
                return size, None
            leaves = log.leaves_from(old_size, size) if size > old_size else []
            opened = [leaf.game_id for leaf in leaves if leaf.seq == _FIRST_APPEND]
            hosts = private.hosts_of(log.transaction, opened).values()
        rematched = {host.rematch_of: MAX_NUMBER for host in hosts if host.rematch_of}
        return size, {leaf.game_id: leaf.seq for leaf in leaves} | rematched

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

    def consistency(self, old_size: int, size: int) -> list[bytes]:
        with self._database.reading() as log:
            if size > (present := log.size()):
                raise BadInput(f"to is {size:,}, but the log's size is {present:,}.", "to")
            if old_size > size:
                raise BadInput("from may not be greater than to.", "from")
            return StoredTree(size, log.read_tier).consistency(old_size)
