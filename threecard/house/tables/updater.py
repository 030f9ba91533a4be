"""Building updates. A group of readers shares one checkpoint, and a table's share its proofs."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache

from msgspec.structs import replace

from threecard.errors import CheckFailed, ThreecardError
from threecard.games.commands import Outages
from threecard.games.table.game import TableGame
from threecard.games.views import SeatView
from threecard.house import clock
from threecard.house.tables.open_tables import Table, is_disclosing
from threecard.house.tables.updates import Reader, Update
from threecard.ledger.files import TextLine, event_line
from threecard.ledger.merkle import StoredTree, check_inclusion, leaf_hash
from threecard.ledger.notes import Checkpoint, Proof
from threecard.results import Consistency
from threecard.store import private
from threecard.store.log_reader import RUN_AUDIT, LogReader

Sign = Callable[[bytes], bytes]


def seat_view(table: Table, player: int, sign: Sign) -> SeatView:
    """What a seat may see, with the house's signature on each hand."""
    if not isinstance(game := table.game, TableGame):
        return SeatView(player=player)
    seat = game.seat_view(player, table.seed)
    told = seat.shown | ({player: seat.hand} if seat.hand else {})
    signatures = {
        owner: sign(message).hex()
        for owner, cards in told.items()
        if (message := game.hand_to_sign(game.number, owner, cards))
    }
    return replace(seat, signatures=signatures)


class Updater:
    """For one snapshot of the log, and the checkpoint of just that snapshot."""

    def __init__(
        self, checkpoint: Checkpoint, log: LogReader, tree: StoredTree, sign: Sign, outages: Outages
    ) -> None:
        self._checkpoint, self._log, self._tree = checkpoint, log, tree
        self._sign, self._outages = sign, outages
        self._consistency = cache(self._prove_consistency)

    def updates(
        self, readers: Collection[Reader], tables: Mapping[int, Table | ThreecardError]
    ) -> dict[Reader, Update | ThreecardError]:
        by_game: dict[int, list[Reader]] = defaultdict(list)
        for reader in readers:
            by_game[reader.game_id].append(reader)
        seqs = {game_id: min(each.after for each in group) for game_id, group in by_game.items()}
        self._rows, self._texts = self._log.news_of(seqs), self._log.texts_after(seqs)
        found: dict[Reader, Update | ThreecardError] = {}
        for game_id, group in by_game.items():
            try:
                if isinstance(table := tables[game_id], ThreecardError):
                    raise table
                found.update(zip(group, self._updates_at(table, group), strict=True))
            except ThreecardError as error:
                found.update(dict.fromkeys(group, error))
        return found

    def _updates_at(self, table: Table, readers: list[Reader]) -> Iterator[Update]:
        game, game_id, now = table.game, table.game.game_id, clock.now()
        proof = self._prove_inclusion(game_id, game.version, game.head)
        events = list(map(event_line, self._rows.get(game_id, ())))
        texts = [
            TextLine(field, game_id, salt.hex(), seq, text)  # type: ignore[arg-type]
            for seq, field, salt, text in self._texts.get(game_id, ())
        ]
        is_open = game.status == "open"
        has_clock = not (is_disclosing(game) or (isinstance(game, TableGame) and game.paused))
        deadline = game.deadline(self._outages) if has_clock else None
        rematch = None if is_open else private.rematch_of(self._log.transaction, game_id)
        for reader in readers:
            yield Update(
                events=[line for line in events if line.seq > reader.after],
                texts=[line for line in texts if line.seq > reader.after and reader.sees_names],
                proof=proof,
                consistency=self._consistency(reader.size),
                seat=seat_view(table, reader.player, self._sign) if reader.player else None,
                deadline=deadline,
                rematch=rematch,
                now=now,
            )

    def _prove_inclusion(self, game_id: int, seq: int, head: bytes) -> str:
        signed, leaf = self._checkpoint, self._log.last_leaf_of(game_id)
        if leaf and 0 <= leaf.leaf < signed.size:
            hashes, digest = self._tree.inclusion(leaf.leaf), leaf_hash(game_id, seq, head)
            if check_inclusion(digest, leaf.leaf, signed.size, hashes, signed.root):
                return str(Proof(leaf.leaf, hashes, signed))
        raise CheckFailed(f"Game {game_id} is not in the signed tree. {RUN_AUDIT}")

    def _prove_consistency(self, old_size: int) -> Consistency:
        """A reader who holds a larger tree gets no proof, and so learns that the log went back."""
        proof = self._tree.consistency(old_size) if old_size < self._tree.size else []
        return Consistency(old_size, self._tree.size, [each.hex() for each in proof])
