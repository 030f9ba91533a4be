"""What can be asked of the house, what it answers, and how a repeated request is recognised."""

from hashlib import sha256
from typing import NamedTuple

import msgspec
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from msgspec import Struct

from threecard.errors import BadInput, ThreecardError
from threecard.games.commands import Command
from threecard.games.game import Game
from threecard.games.plans import StartedGame, TablePlan
from threecard.games.table.game import TableGame
from threecard.store.private import AnswerRow, UptimeRow

ANSWERS_KEPT_FOR = 24 * 60 * 60 * 1000
NONCE_BYTES = 12


class ShareUsedUp(ThreecardError):
    """There are as many tables or seats as everyone, or this address, may have."""


class NotInvited(ThreecardError):
    pass


class Access(NamedTuple):
    """What a secret opens at one table."""

    player: int = 0  # The seat whose token it is.
    is_host: bool = False
    is_invited: bool = False


def hash_secret(secret: str) -> bytes:
    return sha256(secret.encode(errors="replace")).digest()


class Answer(Struct, frozen=True):
    """A request's result. A repeated one's has no `game`; that is as it stood at `version`."""

    game_id: int = 0
    version: int = 0
    player: int = 0  # The seat that it took.
    secret: str | None = None  # That seat's token, or a new table's invitation.
    host_token: str | None = None
    game: Game | None = None
    events: int = 0  # How many it added to the log, besides any disclosure.


class Retry(Struct, frozen=True):
    """An idempotency key's request. Sent again, it gets its first answer and writes nothing.

    Only the answer's place in the game is kept, so a record is small however long the game is.
    """

    scope: bytes  # Its route, credential and idempotency key.
    body: bytes

    @property
    def key_hash(self) -> bytes:
        return sha256(b"name" + self.scope).digest()

    @property
    def _request_hash(self) -> bytes:
        """With the key in it, so that an erased name cannot be guessed from it."""
        return sha256(self.scope + self.body).digest()

    @property
    def _cipher(self) -> AESGCM:
        """An answer may hold a token, so only someone who has the key can read it."""
        return AESGCM(sha256(b"seal" + self.scope).digest())

    def record(self, answer: Answer, now: int, nonce: bytes) -> AnswerRow:
        kept = answer.game_id, answer.version, answer.player, answer.secret, answer.host_token
        sealed = nonce + self._cipher.encrypt(nonce, msgspec.json.encode(kept), None)
        return AnswerRow(self.key_hash, self._request_hash, sealed, now)

    def recall(self, row: AnswerRow) -> Answer:
        if row.request_hash != self._request_hash:
            message = "This Idempotency-Key was used for a different request. Make a new one."
            raise BadInput(message, "Idempotency-Key")
        kept = self._cipher.decrypt(row.answer[:NONCE_BYTES], row.answer[NONCE_BYTES:], None)
        return Answer(*msgspec.json.decode(kept))


class Request(Struct, frozen=True, kw_only=True):
    retry: Retry | None = None


class StoreGame(Request, frozen=True):
    started: StartedGame


class OpenTable(Request, frozen=True):
    """A rematch has the host, the invitation and the bots of the table before it."""

    plan: TablePlan
    address: str
    most_tables: int
    most_for_address: int
    rematch_of: TableGame | None = None


class MakeMove(Request, frozen=True):
    game_id: int
    move: Command
    arrived: int
    # Only for taking a seat. With no address, there is no share of the seats to keep to.
    invitation: str | None = None
    address: str | None = None


class SeatBots(Command, frozen=True):
    count: int


class Heartbeat(Request, frozen=True):
    uptime: UptimeRow
