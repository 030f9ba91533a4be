"""The signing key, and its memory of what it has signed.

KEY                                the Ed25519 key, as PKCS #8 PEM, readable by its owner alone
KEY.checkpoints/ORIGIN             the last checkpoint signed for each log
KEY.checkpoints/ORIGIN.witnessed   the last one for which a server gathered its policy's quorum
KEY.checkpoints/ORIGIN.lock        held by the one worker that gathers it
"""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from platformdirs import user_data_path

from threecard.errors import BadInput, CheckFailed, Conflict, Unavailable
from threecard.ledger.files import ProofLine, header_line, lines_of, to_line
from threecard.ledger.merkle import (
    check_consistency,
    check_inclusion,
    leaf_hash,
    prove_consistency,
    prove_inclusion,
    root_hash,
)
from threecard.ledger.notes import Checkpoint, Proof, VerifierKey, sign_checkpoint, verifier_key
from threecard.live_files import open_to_read
from threecard.saving import saved
from threecard.store.database import Database
from threecard.store.log_reader import RUN_AUDIT, LogReader
from threecard.store.private import server_key
from threecard.text import MAX_FILE_BYTES, printable

if TYPE_CHECKING:
    from filelock import BaseFileLock

logger = logging.getLogger("threecard")

_RESTORE_OR_RENEW = (
    "Restore it, or set THREECARD_KEY to a new path to make a new key that verifiers must learn."
)


class Signer:
    def __init__(self, database: Database, key_file: str | os.PathLike[str] | None) -> None:
        named = key_file or os.environ.get("THREECARD_KEY")
        self._database = database
        self._key_file = Path(named).expanduser().absolute() if named else _default_key_file()
        self._memory = Path(f"{self._key_file}.checkpoints")
        self.label = printable(str(self._key_file))
        self._key: Ed25519PrivateKey | None = None
        self._threads = Lock()
        self._has_compared_keys = False

    def key(self) -> VerifierKey:
        origin = self._origin()
        with self._locked():
            key, last = verifier_key(origin, self._private_key()), self.last_signed(origin)
        if last and not last.is_signed_by(key):
            raise self._replaced_key()
        self._warn_of_other_keys(key, is_new=last is None)
        return key

    def checkpoint(self, start_over: bool = False) -> Checkpoint:
        origin = self._origin()  # No key is made for a store that is not there.
        is_new = not os.path.exists(self._memory_of(origin))
        # The snapshot is taken under the lock, so it is never older than another signer's.
        with self._locked(), self._database.reading() as log:
            checkpoint = self._sign(log, start_over)
        self._warn_of_other_keys(verifier_key(origin, self._private_key()), is_new)
        return checkpoint

    def sign(self, message: bytes) -> bytes:
        """For messages whose first line could not be a checkpoint's."""
        return self._loaded_key(may_make=False).sign(message)

    def derive_key(self, purpose: bytes, may_make: bool) -> bytes:
        """A secret for another purpose, which needs no file or backup of its own."""
        secret = self._loaded_key(may_make).private_bytes_raw()
        return HKDF(SHA256(), 32, salt=None, info=b"threecard " + purpose).derive(secret)

    def _loaded_key(self, may_make: bool) -> Ed25519PrivateKey:
        if self._key:
            return self._key
        if not (may_make or os.path.lexists(self._key_file)):
            raise Unavailable(f"There is no signing key at {self.label}.").private()
        with self._locked():
            return self._private_key()

    def receipt(
        self, game_id: int, witnessed: Callable[[], Checkpoint] | None = None, after: int = 0
    ) -> bytes:
        """The game's proof is under the checkpoint that `witnessed` gives, or else under a new one.

        For someone who holds the events up to `after`, those and their texts are left out.
        """
        with self._database.reading() as log:
            rows = (
                log.news_of({game_id: after}).get(game_id, []) if after else log.events_of(game_id)
            )
            leaf, texts = log.last_leaf_of(game_id), log.texts_of(game_id, after)
            if leaf is None and not rows:
                raise log.no_such_game(game_id)
        ends_there = leaf and (not rows or (leaf.seq, leaf.hash) == (rows[-1].seq, rows[-1].hash))
        if leaf is None or not ends_there or type(leaf.hash) is not bytes:
            raise CheckFailed(f"Game {game_id} does not end at its leaf. {RUN_AUDIT}")
        checkpoint = witnessed() if witnessed else self.checkpoint()
        if witnessed and leaf.leaf >= checkpoint.size:
            raise Conflict(
                f"Game {game_id} is not witnessed yet: its last events are leaf {leaf.leaf:,}, and "
                f"the witnessed checkpoint has size {checkpoint.size:,}. Try again shortly."
            )
        with self._database.reading() as log:
            hashes = prove_inclusion(leaf.leaf, checkpoint.size, log.read_tier)
        if not check_inclusion(
            leaf_hash(game_id, leaf.seq, leaf.hash),
            leaf.leaf,
            checkpoint.size,
            hashes,
            checkpoint.root,
        ):
            raise CheckFailed(f"Game {game_id} is not in the signed tree. {RUN_AUDIT}")
        proof = to_line(ProofLine(str(Proof(leaf.leaf, hashes, checkpoint))))
        return header_line(checkpoint.origin, bool(texts)) + lines_of(game_id, rows, texts) + proof

    def size(self) -> int:
        with self._database.reading() as log:
            return log.size()

    def prove(self, old_size: int, size: int) -> list[bytes]:
        with self._database.reading() as log:
            return prove_consistency(old_size, size, log.read_tier)

    def last_signed(self, origin: str) -> Checkpoint | None:
        return _recall(self._memory_of(origin), "signed")

    def last_witnessed(self) -> Checkpoint | None:
        return _recall(self._witnessed_of(self._origin()), "witnessed")

    def turn_to_publish(self) -> "BaseFileLock | None":
        """A lock that keeps other workers from asking this log's witnesses, unless one has it."""
        from filelock import FileLock, Timeout

        lock = FileLock(self._memory_of(self._origin()).with_suffix(".lock"), thread_local=False)
        with self._locked(), suppress(Timeout):
            self._private_key()  # The folder must not come before the key.
            lock.acquire(blocking=False)
        return lock if lock.is_locked else None

    def keep_witnessed(self, checkpoint: Checkpoint) -> None:
        """Every worker reads it from here, and so does the next server."""
        with self._locked():
            last = self.last_witnessed()
            # The same checkpoint comes again for as long as any witness has not cosigned it.
            if last is None or _standing(last) < _standing(checkpoint):
                with saved(self._witnessed_of(checkpoint.origin)) as file:
                    file.write(checkpoint.note.encode())

    def forget_witnessed(self) -> None:
        with self._locked():
            self._witnessed_of(self._origin()).unlink(missing_ok=True)

    def _origin(self) -> str:
        with self._database.reading() as log:
            return log.origin()

    def _memory_of(self, origin: str) -> Path:
        return self._memory / origin.removeprefix("threecard/")

    def _witnessed_of(self, origin: str) -> Path:
        return self._memory_of(origin).with_suffix(".witnessed")

    def _sign(self, log: LogReader, start_over: bool) -> Checkpoint:
        origin, size = log.origin(), log.size()
        root = root_hash(size, log.read_tier)
        last, private = self.last_signed(origin), self._private_key()
        checkpoint = sign_checkpoint(origin, size, root, private)
        if checkpoint == last:
            return checkpoint
        if last and not last.is_signed_by(verifier_key(origin, private)):
            raise self._replaced_key()
        if last and (refusal := _why_not_extended(last, size, root, log)):
            if not start_over:
                raise CheckFailed(
                    f"{refusal}, so it was not signed. If this is a restored backup that must go "
                    "on, `threecard checkpoint --start-over` signs it anyway; whoever holds the "
                    "earlier checkpoint will see the break."
                )
            kept = f"{self._memory_of(origin)}.superseded-{last.size}-{last.root.hex()[:8]}"
            with saved(kept) as file:
                file.write(last.note.encode())
            self._witnessed_of(origin).unlink(missing_ok=True)
            logger.warning("Started over. The earlier checkpoint is kept as %s.", printable(kept))
        with saved(self._memory_of(origin)) as file:
            file.write(checkpoint.note.encode())
        return checkpoint

    def _warn_of_other_keys(self, key: VerifierKey, is_new: bool) -> None:
        """If another key signs this log, the wrong file may have been named. It looks only once."""
        if self._has_compared_keys:
            return
        self._has_compared_keys = True
        if other := (is_new and self._neighbours_key(key)) or self._servers_key(key):
            logger.warning(
                "Warning: this log has been signed with the key %s, and is now signed with %s, in "
                "%s. Whoever pinned the first will reject the second. If that is not meant, set "
                "THREECARD_KEY to the first one's file.",
                *(other, key.label, self.label),
            )

    def _neighbours_key(self, ours: VerifierKey) -> str | None:
        """Another that has signed this log, in this key's folder or in the default place."""
        neighbours = self._key_file.parent.glob("*.checkpoints")
        for memory in sorted({Path(f"{_default_key_file()}.checkpoints"), *neighbours}):
            with suppress(Unavailable):
                last = _recall(memory / self._memory_of(ours.name).name, "signed")
                if last and not last.is_signed_by(ours):
                    file = printable(str(memory.with_suffix("")))
                    return f"{ours.name}+{last.signatures[0].key_id.hex()}, in {file}"
        return None

    def _servers_key(self, ours: VerifierKey) -> str | None:
        """Another with which a server last started. A role that may not read it can still sign."""
        with suppress(Unavailable, BadInput), self._database.reading() as log:
            theirs = VerifierKey.parse(str(server_key(log.transaction) or ours))
            if theirs != ours and theirs.name == ours.name:
                return f"{theirs.label}, by `threecard serve`"
        return None

    def _replaced_key(self) -> Unavailable:
        return Unavailable(
            f"The key in {self.label} is not the one that signed this log's last checkpoint. "
            f"{_RESTORE_OR_RENEW}"
        )

    @contextmanager
    def _locked(self) -> Iterator[None]:
        from filelock import FileLock  # Slow to import, and an audit has no use for it.

        try:
            self._key_file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = FileLock(f"{self._key_file}.lock", timeout=60)
            with self._threads, lock.acquire(poll_interval=0.002):
                yield
        except OSError as error:
            cause = error.strerror or "another signer holds its lock"
            raise Unavailable(f"The signing key {self.label} cannot be used: {cause}.") from None

    def _private_key(self) -> Ed25519PrivateKey:
        if self._key is None:
            self._key = self._read_key() if os.path.lexists(self._key_file) else self._make_key()
            # From now on this folder shows that a key has been here.
            self._memory.mkdir(mode=0o700, exist_ok=True)
        return self._key

    def _read_key(self) -> Ed25519PrivateKey:
        try:
            key = serialization.load_pem_private_key(_read_small(self._key_file), password=None)
        except (ValueError, TypeError, UnsupportedAlgorithm):
            key = None
        if not isinstance(key, Ed25519PrivateKey):
            raise BadInput(
                f"The key file {self.label} is not an unencrypted Ed25519 key in PEM form. "
                "It was left as it is; restore it from a backup."
            ).private()
        return key

    def _make_key(self) -> Ed25519PrivateKey:
        if self._memory.exists():
            raise Unavailable(
                f"The signing key {self.label} is missing, and one was in use there. "
                f"{_RESTORE_OR_RENEW}"
            )
        key = Ed25519PrivateKey.generate()
        with saved(self._key_file, mode=0o600) as file:
            file.write(
                key.private_bytes(
                    serialization.Encoding.PEM,
                    serialization.PrivateFormat.PKCS8,
                    serialization.NoEncryption(),
                )
            )
        logger.warning("Made a new signing key, %s. Keep a backup of it.", self.label)
        return key


def _default_key_file() -> Path:
    return user_data_path("threecard", appauthor=False) / "signing-key.pem"


def _read_small(path: Path) -> bytes:
    with open_to_read(path) as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise ValueError("too large")
    return content


def _recall(path: Path, kind: str) -> Checkpoint | None:
    try:
        return Checkpoint.parse(_read_small(path).decode())
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is damaged"
        raise Unavailable(
            f"The last {kind} checkpoint, {printable(str(path))}, cannot be read: {cause}. "
            "Restore it, or move it away to go on without it."
        ) from None


def _standing(checkpoint: Checkpoint) -> tuple[int, int]:
    return checkpoint.size, len(checkpoint.signatures)


def _why_not_extended(last: Checkpoint, size: int, root: bytes, log: LogReader) -> str | None:
    signed = f"the last checkpoint signed here, of size {last.size:,}"
    if size < last.size:
        return f"The log has size {size:,} and is behind {signed}"
    proof = prove_consistency(last.size, size, log.read_tier)
    if not check_consistency(last.size, last.root, size, root, proof):
        return f"The log does not extend {signed}"
    return None
