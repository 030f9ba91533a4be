"""Building updates. A group of readers shares one checkpoint, and a table's share its proofs."""

from collections import defaultdict
from collections.abc import Callable, Collection
from functools import cache, lru_cache, partial
from threading import Lock
from typing import NamedTuple

from msgspec.structs import replace

from threecard.errors import CheckFailed, ThreecardError
from threecard.games.commands import Outages
from threecard.games.game import Game
from threecard.games.views import SeatView
from threecard.house import clock
from threecard.house.signing.signer import Signer
from threecard.house.tables.open_tables import OpenTables, Table
from threecard.house.tables.updates import Reader, Update
from threecard.ledger import merkle
from threecard.ledger.files import EventLine, TextLine, event_line
from threecard.ledger.notes import Checkpoint, Proof
from threecard.ledger.records import LeafRow
from threecard.results import Consistency
from threecard.store.database import Database
from threecard.store.log_reader import RUN_AUDIT, LogReader

_MOST_BLOCKS = 4096


class _News(NamedTuple):
    """One game, with its events from where its furthest-behind reader stopped."""

    table: Table
    leaf: LeafRow
    events: list[EventLine]
    texts: list[TextLine]


class Updater:
    def __init__(self, database: Database, open_tables: OpenTables, signer: Signer) -> None:
        self._database, self._open_tables, self._signer = database, open_tables, signer
        self._sign = lru_cache(maxsize=4096)(signer.sign)
        # The tree's stored hashes, by tier and first position, as of this checkpoint.
        self._blocks: dict[tuple[int, int], list[bytes]] = {}
        self._checkpoint: Checkpoint | None = None
        self._lock = Lock()

    def signed_seat(self, game: Game, seat: SeatView) -> SeatView:
        """What a seat is shown, with the house's signature on each hand."""
        told = seat.shown | ({seat.player: seat.hand} if seat.hand else {})
        signatures = {
            owner: self._sign(message).hex()
            for owner, cards in told.items()
            if (message := game.hand_to_sign(seat.round or 0, owner, cards))
        }
        return replace(seat, signatures=signatures)

    def updates(
        self, readers: Collection[Reader], outages: Outages
    ) -> dict[Reader, Update | ThreecardError]:
        by_game: dict[int, list[Reader]] = defaultdict(list)
        for reader in readers:
            by_game[reader.game_id].append(reader)
        # The checkpoint is signed after the games are read, so it covers all that was read.
        news = self._read(by_game)
        found: dict[Reader, Update | ThreecardError] = {}
        with self._lock:
            checkpoint = self._signer.checkpoint()
            with self._database.reading() as log:
                read = partial(self._read_tier, log)
                consistency = cache(partial(_consistency, checkpoint, read))
                self._advance_to(checkpoint, consistency)
                for game_id, each in news.items():
                    try:
                        if isinstance(each, ThreecardError):
                            raise each
                        proof = _inclusion(checkpoint, read, each.leaf)
                        found |= self._tell(each, by_game[game_id], proof, consistency, outages)
                    except ThreecardError as error:
                        found |= dict.fromkeys(by_game[game_id], error)
        return found

    def _read(self, by_game: dict[int, list[Reader]]) -> dict[int, _News | ThreecardError]:
        news: dict[int, _News | ThreecardError] = {}
        seqs = {game_id: min(each.after for each in group) for game_id, group in by_game.items()}
        kept = self._open_tables.kept(by_game)
        with self._database.reading() as log:
            tables = self._open_tables.read(log, by_game, kept, log.marks().erasures)
            rows, texts = log.news_of(seqs), log.texts_after(seqs)
            for game_id, table in tables.items():
                if isinstance(table, ThreecardError):
                    news[game_id] = table
                    continue
                leaf = log.last_leaf_of(game_id)
                if leaf is None or (leaf.seq, leaf.hash) != (table.game.version, table.game.head):
                    fault = f"Game {game_id} does not end at its leaf. {RUN_AUDIT}"
                    news[game_id] = CheckFailed(fault)
                    continue
                if table.seed is None and table.game.house_commitment:
                    table = self._open_tables.with_seeds(log, [table]).get(game_id, table)
                text_lines = [
                    TextLine(field, game_id, salt.hex(), seq, text)  # type: ignore[arg-type]
                    for seq, field, salt, text in texts.get(game_id, ())
                ]
                lines = list(map(event_line, rows.get(game_id, ())))
                news[game_id] = _News(table, leaf, lines, text_lines)
        return news

    def _tell(
        self,
        news: _News,
        readers: list[Reader],
        proof: str,
        consistency: Callable[[int], Consistency],
        outages: Outages,
    ) -> dict[Reader, Update]:
        game, told, now = news.table.game, {}, clock.now()
        for reader in readers:
            events = [line for line in news.events if line.seq > reader.after]
            seat = game.seat_view(reader.player, news.table.seed) if reader.player else None
            told[reader] = Update(
                events=events,
                texts=[line for line in news.texts if line.seq > reader.after],
                proof=proof,
                consistency=consistency(reader.size),
                seat=seat and self.signed_seat(game, seat),
                deadline=game.deadline(outages),
                now=now,
            )
        return told

    def _read_tier(self, log: LogReader, tier: int, start: int, stop: int) -> list[bytes]:
        """`merkle` reads within one node of the tier above, so those are the blocks."""
        first = start - start % merkle.FANOUT
        block = self._blocks.setdefault((tier, first), [])
        if first + len(block) < stop:
            block += log.read_tier(tier, first + len(block), stop)
        return block[start - first : stop - first]

    def _advance_to(self, new: Checkpoint, consistency: Callable[[int], Consistency]) -> None:
        """The kept hashes hold only while the log grows from the one that they were read from."""
        old, self._checkpoint = self._checkpoint, new
        if old is not None and old != new:
            proof = list(map(bytes.fromhex, consistency(old.size).proof))
            is_extended = merkle.check_consistency(old.size, old.root, new.size, new.root, proof)
            if not is_extended or len(self._blocks) > _MOST_BLOCKS:
                self._blocks.clear()
                consistency.cache_clear()  # type: ignore[attr-defined]


def _consistency(signed: Checkpoint, read: merkle.ReadTier, old_size: int) -> Consistency:
    """A reader who holds a larger tree gets no proof, and so learns that the log went back."""
    proof = merkle.prove_consistency(old_size, signed.size, read) if old_size < signed.size else []
    return Consistency(old_size, signed.size, [each.hex() for each in proof])


def _inclusion(signed: Checkpoint, read: merkle.ReadTier, leaf: LeafRow) -> str:
    hashes = merkle.prove_inclusion(leaf.leaf, signed.size, read)
    digest = merkle.leaf_hash(leaf.game_id, leaf.seq, leaf.hash)
    if not merkle.check_inclusion(digest, leaf.leaf, signed.size, hashes, signed.root):
        raise CheckFailed(f"Game {leaf.game_id} is not in the signed tree. {RUN_AUDIT}")
    return str(Proof(leaf.leaf, hashes, signed))
