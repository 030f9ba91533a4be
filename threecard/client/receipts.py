"""A player's record of what the server has signed. Each new receipt costs only what is new."""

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
from threecard.games.game import Game
from threecard.ledger import files
from threecard.ledger.merkle import check_consistency, check_inclusion, leaf_hash
from threecard.ledger.notes import Checkpoint, Proof, VerifierKey
from threecard.ledger.records import EventRow
from threecard.ledger.texts import SaltedText
from threecard.saving import flush_to_disk, saved
from threecard.text import printable

_LONGEST_GAME = 250_000  # In lines, and more than any format allows.


class _Contents(NamedTuple):
    rows: list[EventRow]
    texts: list[SaltedText]
    proof: Proof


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
        self.rows: list[EventRow] = []
        self.disputed = b""
        self._proof: Proof | None = None
        self._lines = bytearray()
        self._has_texts = False
        self._latest = self._kept = _Extent()
        self._saved: dict[str, _Extent] = {}

    @property
    def game(self) -> Game:
        assert self._referee.game
        return self._referee.game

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

    def fetch(self) -> bytes:
        return self._client.receipt(self.game_id, after=len(self.rows))

    def accept(self, receipt: bytes, may_be_older: bool = False) -> None:
        """Advance by a receipt, whole or from the last event held. CheckFailed if it is unsound."""
        try:
            self._follow(self._read(receipt), may_be_older)
        except CheckFailed as fault:
            raise self._explained(receipt, fault) from None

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
        self._require_extended(*sorted((one, other), key=lambda each: each.size))

    def _require_extended(self, old: Checkpoint, new: Checkpoint) -> None:
        try:
            proof = self._client.consistency(old.size, new.size) if old.size < new.size else []
        except (BadInput, Conflict, NotFound):
            proof = []
        if not check_consistency(old.size, old.root, new.size, new.root, proof):
            raise CheckFailed(
                f"The server's log of size {new.size:,} is not shown to extend the one of size "
                f"{old.size:,} that it signed earlier."
            )

    def _read(self, receipt: bytes) -> _Contents:
        rows, texts = [], []
        with suppress(BadInput):
            origin, numbered = files.read_log(BufferedReader(BytesIO(receipt)))
            for number, line in numbered:
                if number > _LONGEST_GAME or origin != self._key.name:
                    break
                if isinstance(line, files.EventLine) and line.game == self.game_id:
                    rows.append(files.event_row(line))
                elif isinstance(line, files.TextLine) and line.game == self.game_id:
                    texts.append(files.salted_text(line))
                elif isinstance(line, files.ProofLine) and next(numbered, None) is None:
                    return _Contents(rows, texts, Proof.parse(line.proof))
                else:
                    break
        raise CheckFailed(f"The server sent something other than game {self.game_id}'s receipt.")

    def _follow(self, contents: _Contents, may_be_older: bool) -> None:
        (rows, texts, proof), held = contents, len(self.rows)
        if rows and rows[0].seq == 1:
            self._require_events_kept(rows)
            rows, texts = rows[held:], [text for text in texts if text.seq > held]
        if not (rows or self.rows):
            raise CheckFailed("The server's receipt holds no events.")
        last, signed = (rows or self.rows)[-1], proof.checkpoint
        Anchors(key=self._key).require_trusted(signed)
        leaf = leaf_hash(self.game_id, last.seq, last.hash)
        if not check_inclusion(leaf, proof.index, signed.size, proof.hashes, signed.root):
            raise CheckFailed("The server's receipt does not lead to its checkpoint.")
        # The referee cannot step back, so whatever can fail for an outage comes before it.
        if self._proof:
            require = self.require_one_log if may_be_older else self._require_extended
            require(self._proof.checkpoint, signed)
        if rows:
            if findings := self._referee.check(rows, None, texts):
                raise CheckFailed(f"The server's receipt does not verify. {findings[0].message}")
            self.rows += rows
            self._lines += files.lines_of(self.game_id, rows, texts)
            self._has_texts |= bool(texts)
        self._proof = proof
        header = files.header_line(self._key.name, self._has_texts)
        self._latest = _Extent(header, len(self._lines), files.to_line(files.ProofLine(str(proof))))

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

    def _explained(self, receipt: bytes, fault: CheckFailed) -> ThreecardError:
        """The fault as `verify` finds it, in a whole receipt that can be shown to others."""
        wholes = [receipt]
        with suppress(CheckFailed):
            rows = self._read(receipt).rows
            if self.rows and not (rows and rows[0].seq == 1):
                header = files.header_line(self._key.name, has_texts_or_hands=True)
                wholes = [header + self._lines + receipt.partition(b"\n")[2]]
                with suppress(ThreecardError):
                    # If history was changed, only the server's own whole receipt shows how.
                    whole = self._client.receipt(self.game_id)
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
