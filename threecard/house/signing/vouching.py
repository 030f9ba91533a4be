"""What vouches for a log: this house's signer, or for a mirror's copy, its server."""

from contextlib import suppress
from dataclasses import replace

from threecard.audit.anchors import Anchors, Held
from threecard.audit.verify import FilePath, read_anchors, read_policy
from threecard.errors import CheckFailed, Unavailable
from threecard.house.signing.signer import Signer
from threecard.ledger.notes import Checkpoint, VerifierKey
from threecard.store.database import Database
from threecard.store.mirrored import Mirrored, last_mirrored

_KEPT_IN_THE_COPY = (
    "The checkpoint is kept in this store, so it shows no rewrite by the log's owner unless the "
    "mirror is your own. Pass one kept elsewhere as --checkpoint."
)


class Voucher:
    def __init__(self, database: Database, signer: Signer, may_be_a_copy: bool) -> None:
        self._database, self._signer, self._may_be_a_copy = database, signer, may_be_a_copy

    def _mirrored(self) -> Mirrored | None:
        """What a mirror last took, unless this store is no copy or has gone on by itself."""
        if not self._may_be_a_copy:
            return None
        # Whoever asks goes on to meet any damage or outage, and a role may lack just this table.
        with suppress(CheckFailed, Unavailable), self._database.reading() as log:
            kept = last_mirrored(log.transaction)
            # Where the log has been signed, a row in the store must not stand in for the signer.
            if kept and kept.checkpoint.size >= log.size():
                return None if self._signer.last_signed(log.origin()) else kept
        return None

    def key(self) -> VerifierKey:
        kept = self._mirrored()
        return kept.key if kept else self._signer.key()

    def checkpoint(self, start_over: bool, policy: FilePath | None) -> Checkpoint:
        if kept := self._mirrored():
            read_anchors(None, str(kept.key), policy).require_trusted(kept.checkpoint)
            return kept.checkpoint
        if trusted := read_policy(policy):
            from threecard.house.signing.publishing import Publisher  # It brings an HTTP client.

            return Publisher(self._signer, trusted).checkpoint(start_over)
        return self._signer.checkpoint(start_over)

    def receipt(self, game_id: int, policy: FilePath | None) -> bytes:
        if policy is None and not self._mirrored():
            return self._signer.receipt(game_id)
        return self._signer.receipt(game_id, lambda: self.checkpoint(False, policy))

    def add_to(self, anchors: Anchors) -> tuple[Anchors, list[str]]:
        """An audit's anchors with the checkpoints that are kept here, and any caveat on those."""
        caveats = []
        if kept := None if anchors.given else self._mirrored():
            anchors = replace(anchors, given=[Held(kept.checkpoint, "the mirror's checkpoint")])
            caveats.append(_KEPT_IN_THE_COPY)
        # A damaged origin is the audit's to report.
        with suppress(CheckFailed), self._database.reading() as log:
            if "log" in log.transaction.tables():
                anchors = replace(anchors, remembered=self._signer.last_signed(log.origin()))
        return anchors, caveats
