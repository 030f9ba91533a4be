"""Idempotency keys: a repeated request gets its first answer and writes nothing.

Only the answer's place in the game is kept, so a record is small however long the game has run.
"""

from hashlib import sha256

import msgspec
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from threecard.errors import BadInput
from threecard.house.tables.requests import Answer, Retry
from threecard.store.private import AnswerRow

KEPT_FOR = 24 * 60 * 60 * 1000
NONCE_BYTES = 12


def key_hash(retry: Retry) -> bytes:
    return sha256(b"name" + retry.scope).digest()


def _request_hash(retry: Retry) -> bytes:
    """With the key in it, so that an erased name cannot be guessed from it."""
    return sha256(retry.scope + retry.body).digest()


def _cipher(retry: Retry) -> AESGCM:
    """An answer may hold a seat's token, so only someone who has the key can read it."""
    return AESGCM(sha256(b"seal" + retry.scope).digest())


def record(retry: Retry, answer: Answer, now: int, nonce: bytes) -> AnswerRow:
    kept = msgspec.json.encode((answer.game_id, answer.version, answer.player, answer.secret))
    sealed = nonce + _cipher(retry).encrypt(nonce, kept, None)
    return AnswerRow(key_hash(retry), _request_hash(retry), sealed, now)


def recall(retry: Retry, row: AnswerRow) -> Answer:
    if row.request_hash != _request_hash(retry):
        message = "This Idempotency-Key was used for a different request. Make a new one."
        raise BadInput(message, "Idempotency-Key")
    kept = _cipher(retry).decrypt(row.answer[:NONCE_BYTES], row.answer[NONCE_BYTES:], None)
    return Answer(*msgspec.json.decode(kept))
