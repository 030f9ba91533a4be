"""A player's record of what the server has signed. Each update costs only what is new in it."""

import os
from collections.abc import Iterable
from contextlib import suppress
from io import BufferedReader, BytesIO
from typing import NamedTuple

from threecard.audit.anchors import Anchors
from threecard.audit.replay import Referee
from threecard.audit.verdict import Problem
from threecard.audit.verify import FilePath, check_file
from threecard.client.api import Client
from threecard.errors import BadInput, CheckFailed, Conflict, NotFound, ThreecardError, Unavailable
from threecard.games.table.game import TableGame
from threecard.house.tables.updates import Update
from threecard.ledger import files
from threecard.ledger.merkle import check_consistency, check_inclusion, leaf_hash
from threecard.ledger.notes import Checkpoint, Proof, VerifierKey
from threecard.ledger.records import EventRow
from threecard.saving import flush_to_disk, saved
from threecard.text import printable


class _Extent(NamedTuple):
    """A receipt is this header, so many bytes of the keeper's lines, and this last line."""

    header: bytes = b""
    length: int = 0
    proof: bytes = b""


class ReceiptKeeper:
    """`accept` follows the game; `keep` then makes that receipt the last good one."""

    def __init__(self, client: Client, key: VerifierKey, game_id: int) -> None:
        self._client, self._key, self.game_id = client, key, game_id
        self._referee = Referee(game_id, key.name)
        self.token = ""  # A table by invitation gives its names only for one.
        self.rows: list[EventRow] = []
        self.disputed = b""
        self._proof: Proof | None = None
        self._lines = bytearray()
        self._has_texts = False
        self._latest = self._kept = _Extent()
        self._saved: dict[str, _Extent] = {}

    @property
    def game(self) -> TableGame:
        game = self._referee.game
        if not (isinstance(game, TableGame) and game.setup.table):
            raise Conflict(f"Game {self.game_id} is not a table that can be joined.")
        return game

    @property
    def held(self) -> tuple[int, int]:
        """The number of the last event, and the size of the last checkpoint."""
        return len(self.rows), self._proof.checkpoint.size if self._proof else 0

    @property
    def proof(self) -> Proof:
        assert self._proof
        return self._proof

    @property
    def receipt(self) -> bytes:
        return self._kept.header + self._lines[: self._kept.length] + self._kept.proof

    def latest_with(self, hands: Iterable[files.HandLine]) -> bytes:
        told = b"".join(map(files.to_line, hands))
        header = files.header_line(self._key.name, self._has_texts or bool(told))
        return header + self._lines + told + self._latest.proof

    def accept(self, update: Update) -> None:
        """CheckFailed unless it is signed, legal, and goes on from what is held."""
        consistency = list(map(bytes.fromhex, update.consistency.proof))
        try:
            self._follow(update.events, update.texts, update.proof, consistency)
        except CheckFailed as fault:
            news = [*update.events, *update.texts, files.ProofLine(update.proof)]
            raise self.explained(fault, b"".join(map(files.to_line, news))) from None

    def accept_receipt(self, receipt: bytes) -> None:
        """The same for a whole receipt, whose checkpoint may be older than the one held."""
        held = len(self.rows)
        try:
            events, texts, proof = self._read(receipt)
            if held:
                self._require_events_kept(list(map(files.event_row, events)))
            self._follow(events[held:], [each for each in texts if each.seq > held], proof, None)
        except CheckFailed:
            self.disputed = receipt
            raise

    def keep(self) -> tuple[bytes, bytes]:
        """Gives the lines that it adds to the receipt kept before, and its proof's line."""
        before, self._kept = self._kept, self._latest
        return bytes(self._lines[before.length :]), self._kept.proof

    def save(self, path: FilePath) -> None:
        """Only the new lines are written, if the file is as the last call left it."""
        name, now = os.fspath(path), self._kept
        before = self._saved.get(name)
        if before != now and not (before and self._append(name, before)):
            with saved(name) as file:
                file.write(self.receipt)
        self._saved[name] = now

    def _append(self, name: str, before: _Extent) -> bool:
        now, start = self._kept, len(before.header) + before.length
        if before.header != now.header or not os.path.isfile(name):
            return False
        with suppress(OSError), open(name, "r+b") as file:
            file.seek(start)
            if file.read(len(before.proof) + 1) != before.proof:
                return False
            # One write covers the old proof, so a kill at any moment leaves a sound receipt.
            tail = self._lines[before.length : now.length] + now.proof
            file.seek(start)
            file.write(tail.ljust(len(before.proof), b"\n"))
            file.truncate(start + len(tail))
            flush_to_disk(file.fileno())
            return True
        return False

    def require_one_log(self, one: Checkpoint, other: Checkpoint) -> None:
        old, new = sorted((one, other), key=lambda each: each.size)
        try:
            proof = self._client.consistency(old.size, new.size) if old.size < new.size else []
        except (BadInput, Conflict, NotFound):
            proof = []
        _require_extended(old, new, proof)

    def _read(self, receipt: bytes) -> tuple[list[files.EventLine], list[files.TextLine], str]:
        events, texts = [], []
        with suppress(BadInput):
            for _, line in files.read_log(BufferedReader(BytesIO(receipt)))[1]:
                if isinstance(line, files.EventLine):
                    events.append(line)
                elif isinstance(line, files.TextLine):
                    texts.append(line)
                elif isinstance(line, files.ProofLine):
                    return events, texts, line.proof
                else:
                    break
        raise self._no_receipt()

    def _no_receipt(self) -> CheckFailed:
        return CheckFailed(f"The server sent something other than game {self.game_id}'s receipt.")

    def _follow(
        self,
        events: list[files.EventLine],
        texts: list[files.TextLine],
        proof_text: str,
        consistency: list[bytes] | None,
    ) -> None:
        lines: list[files.EventLine | files.TextLine] = [*events, *texts]
        try:
            rows, proof = list(map(files.event_row, events)), Proof.parse(proof_text)
        except ValueError:
            raise self._no_receipt() from None
        if not (rows or self.rows) or any(line.game != self.game_id for line in lines):
            raise self._no_receipt()
        last, signed = (rows or self.rows)[-1], proof.checkpoint
        if not signed.is_signed_by(self._key):
            raise CheckFailed("The server's checkpoint is not signed by its key.")
        leaf = leaf_hash(self.game_id, last.seq, last.hash)
        if not check_inclusion(leaf, proof.index, signed.size, proof.hashes, signed.root):
            raise CheckFailed("The server's receipt does not lead to its checkpoint.")
        # The referee cannot step back, so whatever can fail for an outage comes before it.
        if self._proof and consistency is None:
            self.require_one_log(self._proof.checkpoint, signed)
        elif self._proof:
            _require_extended(self._proof.checkpoint, signed, consistency or [])
        if rows:
            if findings := self._referee.check(rows, None, list(map(files.salted_text, texts))):
                raise CheckFailed(f"The server's receipt does not verify. {findings[0].message}")
            self.rows += rows
            self._lines += b"".join(map(files.to_line, lines))
            self._has_texts |= bool(texts)
        self._proof = proof
        header = files.header_line(self._key.name, self._has_texts)
        self._latest = _Extent(header, len(self._lines), files.to_line(files.ProofLine(proof_text)))

    def _require_events_kept(self, rows: list[EventRow]) -> None:
        for before, now in zip(self.rows, rows, strict=False):
            if before != now:
                raise CheckFailed(
                    f"The server has changed history. It signed event {before.seq} as "
                    f"{before.type} {printable(before.data)}, and now as "
                    f"{printable(now.type)} {printable(now.data)}."
                )
        if len(rows) < len(self.rows):
            raise CheckFailed(
                f"The server has changed history. It signed {len(self.rows)} events of this game, "
                f"and now shows only {len(rows)}."
            )

    def explained(self, fault: CheckFailed, news: bytes = b"") -> ThreecardError:
        """The fault as `verify` finds it, in a whole receipt that can be shown to others."""
        wholes = [files.header_line(self._key.name, True) + self._lines + news] if news else []
        with suppress(ThreecardError):
            # If history was changed, only the server's own whole receipt shows how.
            whole = self._client.receipt(self.game_id, token=self.token)
            self._read(whole)
            wholes.insert(0, whole)
        for self.disputed in wholes:
            try:
                self._check_whole(self.disputed)
            except ThreecardError as error:
                return error
        return fault

    def _check_whole(self, receipt: bytes) -> None:
        try:
            check = check_file(BufferedReader(BytesIO(receipt)), Anchors(key=self._key))
        except BadInput as error:
            raise CheckFailed(f"The server sent something that is not a receipt. {error}") from None
        if findings := check.verdict.findings:
            # A game's format is in its first event, so only the first receipt can be too new.
            if not self.rows and all(f.problem == Problem.UNSUPPORTED_FORMAT for f in findings):
                raise Unavailable(findings[0].message)
            raise CheckFailed(f"The server's receipt does not verify. {findings[0].message}")
        if check.proof and check.rows[0].game_id == self.game_id:
            self._require_events_kept(check.rows)


def _require_extended(old: Checkpoint, new: Checkpoint, proof: list[bytes]) -> None:
    if not check_consistency(old.size, old.root, new.size, new.root, proof):
        raise CheckFailed(
            f"The server's log of size {new.size:,} is not shown to extend the one of size "
            f"{old.size:,} that it signed earlier."
        )
