"""What a store notes of who signs its log: its own key, or in a mirror's copy, the server's."""

from typing import NamedTuple

from sqlalchemy import select

from threecard.errors import BadInput, CheckFailed
from threecard.ledger.notes import Checkpoint, VerifierKey
from threecard.store.schema import log, mirrors, server_keys
from threecard.store.transaction import Transaction

_ORIGIN = select(log.c.origin)
_KEPT = select(mirrors.c.checkpoint, mirrors.c.verifier_key).where(mirrors.c.origin.in_(_ORIGIN))
_NOTED = select(server_keys.c.verifier_key).where(server_keys.c.origin.in_(_ORIGIN))


class Mirrored(NamedTuple):
    """The last checkpoint that a copy took from its server, and the key that signed it."""

    checkpoint: Checkpoint
    key: VerifierKey


def last_mirrored(transaction: Transaction) -> Mirrored | None:
    for note, key in transaction.run(_KEPT):
        try:
            return Mirrored(Checkpoint.parse(str(note)), VerifierKey.parse(str(key)))
        except BadInput as error:
            raise CheckFailed(f"The table `{mirrors.name}` is damaged: {error}.") from None
    return None


def keep_mirrored(transaction: Transaction, kept: Mirrored) -> None:
    transaction.insert(mirrors, [(kept.checkpoint.origin, kept.checkpoint.note, str(kept.key))])


def noted_key(transaction: Transaction) -> str | None:
    """The verifier key that has signed this log, as text."""
    for (key,) in transaction.run(_NOTED):
        return str(key)
    return next((str(key) for _, key in transaction.run(_KEPT)), None)


def note_key(transaction: Transaction, key: VerifierKey) -> None:
    transaction.insert(server_keys, [(key.name, str(key))])
