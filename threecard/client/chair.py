"""One seat: taking it, and all that its player must not forget, in memory and in its journal."""

import os
import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from msgspec.structs import replace

from threecard.client import journal
from threecard.client.api import Client
from threecard.client.conduct import Conduct
from threecard.client.hands import ToldHands
from threecard.client.journal import Entry, Joining, Journal
from threecard.client.receipts import ReceiptKeeper
from threecard.errors import BadInput, Conflict, NotFound
from threecard.games.commands import PlayerCommand, Sit
from threecard.ledger.files import header_line
from threecard.ledger.notes import VerifierKey
from threecard.ledger.texts import SALT_BYTES


class Chair:
    seat = 0
    token = ""
    is_leaving = False
    joining: Joining
    conduct: Conduct
    hands: ToldHands

    def __init__(
        self, client: Client, key: VerifierKey, game_id: int, name: str, folder: Path | None
    ) -> None:
        self._client, self._key, self._name, self._folder = client, key, name, folder
        self.receipts = ReceiptKeeper(client, key, game_id)
        self._journal: Journal | None = None
        self._signer: Ed25519PrivateKey | None = None

    def signed(self, move: PlayerCommand) -> dict[str, Any]:
        """A move's fields as they are sent: with a signature, at a table that takes one."""
        game = self.receipts.game
        seen = self.receipts.rows[0].hash if isinstance(move, Sit) else game.head
        if message := game.to_sign(dated := replace(move, seen=seen.hex())):
            move = replace(dated, signature=self._own_key().sign(message).hex())
        fields = msgspec.structs.asdict(move).items()
        return {name: value for name, value in fields if value is not None and name != "player"}

    def _own_key(self) -> Ed25519PrivateKey:
        if self._signer is None:
            kept = self._folder and journal.key_for(self._folder, self._name)
            self._signer = kept or Ed25519PrivateKey.generate()
        return self._signer

    def take(self, wishes: str | None, play: str | None, invitation: str | None, bot: bool) -> None:
        """To sit at a table with a play, its receipt must be held."""
        fields = {}
        if play:
            key, salt = self._own_key().public_key().public_bytes_raw(), os.urandom(SALT_BYTES)
            sit = Sit(name=self._name, play=play, bot=bot, key=key.hex(), salt=salt.hex())
            fields = self.signed(sit) | ({"invitation": invitation} if invitation else {})
            del fields["name"]
        self.joining = Joining(self.receipts.game_id, wishes, secrets.token_hex(16), fields)
        if self._folder:
            self._journal = Journal.begin(self._folder, str(self._key), self._name, self.joining)
        self._ask_for_seat()

    def take_again(self, kept: Journal, entries: list[Entry]) -> None:
        for entry in entries:
            self._remember(entry)
        self._journal = kept
        if proved := [entry for entry in entries if isinstance(entry, journal.Proved)]:
            lines = "".join(each.lines for each in proved) + proved[-1].proof
            self.receipts.accept(header_line(self._key.name, True) + lines.encode())
            self.receipts.keep()
            self.conduct.catch_up(self.receipts.game, self.receipts.rows)
        if not self.token:
            self._ask_for_seat()

    def _ask_for_seat(self) -> None:
        game_id, _, key, fields = msgspec.structs.astuple(self.joining)
        try:
            seat = self._client.sit(game_id, self._name, idempotency_key=key, **fields)
        except (BadInput, Conflict, NotFound):
            self.forget()
            raise
        except BaseException:
            self._let_go(Journal.release)
            raise
        self.note(journal.SeatTaken(seat.player, seat.token))

    def note(self, entry: Entry) -> None:
        if self._journal:
            self._journal.add(entry)
        self._remember(entry)

    def keep_receipt(self) -> None:
        lines, proof = self.receipts.keep()
        if lines:
            self.note(journal.Proved(lines.decode(), proof.decode()))

    def _remember(self, entry: Entry) -> None:
        match entry:
            case Joining():
                self.joining = entry
            case journal.SeatTaken():
                self.seat, self.token = entry.player, entry.token
                self.conduct, self.hands = Conduct(self.seat), ToldHands(self._key, self.seat)
            case journal.SeedDrawn():
                self.conduct.seeds[entry.round] = entry.seed
            case journal.MoveSent():
                self.conduct.note_sent(entry)
            case journal.MoveAnswered():
                self.conduct.note_answer(entry)
            case journal.HandTold():
                self.hands.unchecked.append(entry.hand)

    def forget(self) -> None:
        self._let_go(Journal.erase)

    def _let_go(self, how: Callable[[Journal], None]) -> None:
        if self._journal:
            how(self._journal)
        self._journal = None
