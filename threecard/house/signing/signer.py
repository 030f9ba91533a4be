"""The signing key. It signs one history of each log, and is a log's key until that is changed."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from threecard.audit.anchors import Anchors
from threecard.errors import CheckFailed, Conflict, Unavailable
from threecard.house.signing.memory import (
    DamagedMemory,
    Memory,
    departure,
    locked,
    log_tree,
    recall,
)
from threecard.ledger.files import ProofLine, header_line, lines_of, to_line
from threecard.ledger.key_files import (
    default_key_path,
    key_path,
    last_signed_path,
    make_key_file,
    read_key_file,
)
from threecard.ledger.merkle import StoredTree, check_inclusion, leaf_hash
from threecard.ledger.notes import Checkpoint, Proof, VerifierKey, sign_checkpoint, verifier_key
from threecard.ledger.policy import Policy
from threecard.saving import saved
from threecard.store import private, schema
from threecard.store.database import Database
from threecard.store.log_reader import RUN_AUDIT, LogReader
from threecard.store.signers import Mirrored, note_key, noted_key
from threecard.text import counted, excerpt, listed, printable

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from filelock import BaseFileLock

logger = logging.getLogger("threecard")


class Signer:
    """Making one also has the database's writes remembered. The key is read when first needed."""

    def __init__(self, database: Database, key_file: str | os.PathLike[str] | None) -> None:
        self._database, self._key_file = database, key_path(key_file)
        # As the store's keeper, it is asked before each append and told after each commit.
        self.memory = database.keeper = Memory(database, self._key_file)
        self.label = printable(str(self._key_file))
        self._private: Ed25519PrivateKey | None = None
        self._is_the_logs_key = False
        self._last: Checkpoint | None = None  # The last that this signer gave.

    def key(self) -> VerifierKey:
        kept = self._mirrored()
        return kept.key if kept else self._own_key()

    def checkpoint(self, start_over: bool = False, policy: Policy | None = None) -> Checkpoint:
        """With a policy, it is cosigned by a quorum. A mirror's copy gives its server's."""
        if kept := self._mirrored():
            if start_over:
                self.memory.start_over()
            Anchors(key=kept.key, policy=policy).require_trusted(kept.checkpoint)
            return kept.checkpoint
        if start_over:
            self._start_over()
        if policy:
            from threecard.house.signing.witnesses import Publisher  # It brings an HTTP client.

            return Publisher(self, policy).checkpoint()
        with self.signing() as (checkpoint, _, _):
            return checkpoint

    @contextmanager
    def signing(self) -> Iterator[tuple[Checkpoint, LogReader, StoredTree]]:
        """One snapshot and its signed checkpoint. It syncs once, and only if the log has grown."""
        if not self._is_the_logs_key:
            self._own_key()
        with ExitStack() as stack:
            # The snapshot is taken under the lock, so it is never older than another signer's.
            with self._locked():
                head = self.memory.head()
                log = stack.enter_context(self._database.reading())
                tree = self.memory.check_and_remember(log, head)
                checkpoint = self._last = self._sign(log.origin(), tree)
            yield checkpoint, log, tree

    def _sign(self, origin: str, tree: StoredTree) -> Checkpoint:
        last, private = self.memory.last_signed(origin), self._loaded_key()
        if last and last != self._last and not last.is_signed_by(verifier_key(origin, private)):
            raise self._wrong_key(last.signatures[0].label)
        if last and (fault := departure(last, origin, tree)):
            raise CheckFailed(
                f"The log {fault} the last checkpoint that this key signed, of size {last.size:,}, "
                "and a key signs only one history. If this copy must take the other's place, "
                "`threecard checkpoint --start-over` signs it; whoever holds the earlier "
                "checkpoint will see the break."
            )
        if last and last.size == tree.size:
            return last
        checkpoint = sign_checkpoint(origin, tree.size, tree.root(), private)
        self.memory.keep_signed(checkpoint)
        return checkpoint

    def _start_over(self) -> None:
        """Accept a restore. Open tables go first, so that a crash leaves the store refused."""
        try:
            self.memory.catch_up()
        except (CheckFailed, DamagedMemory):
            with self._database.writing() as writer:
                private.expose_seeds(writer.transaction)
            self.memory.start_over()
            logger.warning("Started over from the store as it is.")
        self._own_key()
        with self._locked():
            with self._database.reading() as log:
                last = self.memory.last_signed(origin := log.origin())
                if last is None or not departure(last, origin, log_tree(log)):
                    return
            self._replace(last)

    def _replace(self, last: Checkpoint) -> None:
        """Sign the log whatever was signed before. The caller holds the lock."""
        with self._database.reading() as log:
            tree = log_tree(log)
            checkpoint = sign_checkpoint(last.origin, tree.size, tree.root(), self._loaded_key())
        path = last_signed_path(self._key_file, last.origin)
        with saved(kept := f"{path}.superseded-{last.size}-{last.root.hex()[:8]}") as file:
            file.write(last.note.encode())
        path.with_suffix(".witnessed").unlink(missing_ok=True)
        logger.warning("The earlier checkpoint is kept as %s.", printable(kept))
        self.memory.keep_signed(checkpoint)

    def _own_key(self) -> VerifierKey:
        """The key is made only for a log that no other has signed."""
        with self._database.reading() as log:
            origin, noted = log.origin(), None
            with suppress(Unavailable):  # A role that may not read that table can still sign.
                noted = noted_key(log.transaction)
        with self._locked():
            others = self._signers_of(origin, noted)
            if self._private is None and not os.path.lexists(self._key_file):
                if others or last_signed_path(self._key_file, origin).parent.exists():
                    raise self._missing_key(others)
                self._make_key()
            key = verifier_key(origin, self._loaded_key())
            # From now on this folder shows that a key has been here.
            last_signed_path(self._key_file, origin).parent.mkdir(mode=0o700, exist_ok=True)
        if strangers := [label for label in others if label != key.label]:
            raise self._wrong_key(strangers[0])
        # An older store may be evidence, and a reader may not write. Both go without the note.
        if noted is None and self._database.revision() == schema.REVISION:
            with suppress(Unavailable), self._database.writing() as writer:
                note_key(writer.transaction, key)
        self._is_the_logs_key = True
        return key

    def _signers_of(self, origin: str, noted: str | None) -> list[str]:
        """The labels of the keys known to sign this log, by the store and by this machine."""
        labels = ["+".join(excerpt(noted, 200).split("+")[:2])] if noted else []
        if last := self.memory.last_signed(origin):
            labels.append(last.signatures[0].label)
        if labels:
            return labels
        neighbours = (each.with_suffix("") for each in self._key_file.parent.glob("*.checkpoints"))
        for key_file in sorted({default_key_path(), *neighbours}):
            with suppress(Unavailable):
                if last := recall(last_signed_path(key_file, origin)):
                    return [last.signatures[0].label]
        return []

    def change_key(self, old_key_is_lost: bool) -> VerifierKey:
        """Make this key the log's, in place of the one that has signed it."""
        origin = self._origin()
        self.memory.catch_up()
        with self._locked(), self._database.writing() as writer:
            has_file = os.path.lexists(self._key_file)
            ours = str(verifier_key(origin, self._loaded_key())) if has_file else None
            is_same = ours is not None and ours == noted_key(writer.transaction)
            if not (is_same or old_key_is_lost) and (
                tables := private.all_seeds(writer.transaction)
            ):
                raise Conflict(
                    f"The key was not changed, since the old one seals the cards of "
                    f"{counted(len(tables), 'open table')}: {excerpt(listed(sorted(tables)))}. "
                    "With the old key, `threecard close` ends a table. If that key is lost, add "
                    "--lost, and those tables will end with their cards undisclosed."
                )
            if not has_file:
                self._make_key()
            note_key(writer.transaction, key := verifier_key(origin, self._loaded_key()))
        with self._locked():
            if (last := self.memory.last_signed(origin)) and not last.is_signed_by(key):
                self._replace(last)
        return self._own_key()

    def _make_key(self) -> None:
        self._private = make_key_file(self._key_file)
        logger.warning("Made a new signing key, %s. Keep a backup of it.", self.label)

    def _loaded_key(self) -> "Ed25519PrivateKey":
        if self._private is None:
            if not os.path.lexists(self._key_file):
                raise Unavailable(f"There is no signing key at {self.label}.").private()
            self._private = read_key_file(self._key_file)
        return self._private

    def _missing_key(self, signers: list[str]) -> Unavailable:
        why = f"this log is signed by {signers[0]}" if signers else "one was in use there"
        return _key_refusal(f"The signing key {self.label} is missing, and {why}.")

    def _wrong_key(self, signer: str) -> Unavailable:
        return _key_refusal(
            f"The key in {self.label} is not the one that signed this log, which is {signer}."
        )

    def sign(self, message: bytes) -> bytes:
        """For messages whose first line could not be a checkpoint's."""
        return self._loaded_key().sign(message)

    def derive_key(self, purpose: bytes, may_make: bool = False) -> bytes:
        """A secret for another purpose, which needs no file or backup of its own."""
        from cryptography.hazmat.primitives.hashes import SHA256
        from cryptography.hazmat.primitives.kdf.hkdf import HKDF

        if may_make and self._private is None and not os.path.lexists(self._key_file):
            self._own_key()
        secret = self._loaded_key().private_bytes_raw()
        return HKDF(SHA256(), 32, salt=None, info=b"threecard " + purpose).derive(secret)

    def receipt(
        self,
        game_id: int,
        under: Callable[[], Checkpoint] | None = None,
        after: int = 0,
        with_texts: bool = True,
    ) -> bytes:
        """The game's proof is under the checkpoint that `under` gives, or else under a new one.

        For someone who holds the events up to `after`, those and their texts are left out.
        """
        with self._database.reading() as log:
            rows = log.events_after(game_id, after, False) if after else log.events_of(game_id)
            leaf = log.last_leaf_of(game_id)
            texts = log.texts_of(game_id, after) if with_texts else []
            if leaf is None and not rows:
                raise log.no_such_game(game_id)
        ends_there = leaf and (not rows or (leaf.seq, leaf.hash) == (rows[-1].seq, rows[-1].hash))
        if leaf is None or not ends_there or type(leaf.hash) is not bytes:
            raise CheckFailed(f"Game {game_id} does not end at its leaf. {RUN_AUDIT}")
        checkpoint = (under or self.checkpoint)()
        if leaf.leaf >= checkpoint.size:
            raise Conflict(
                f"Game {game_id} is not witnessed yet: its last events are leaf {leaf.leaf:,}, and "
                f"the witnessed checkpoint has size {checkpoint.size:,}. Try again shortly."
            )
        with self._database.reading() as log:
            path = StoredTree(checkpoint.size, log.read_tier).inclusion(leaf.leaf)
        digest = leaf_hash(game_id, leaf.seq, leaf.hash)
        if not check_inclusion(digest, leaf.leaf, checkpoint.size, path, checkpoint.root):
            raise CheckFailed(f"Game {game_id} is not in the signed tree. {RUN_AUDIT}")
        proof = to_line(ProofLine(str(Proof(leaf.leaf, path, checkpoint))))
        return header_line(checkpoint.origin, bool(texts)) + lines_of(game_id, rows, texts) + proof

    def _mirrored(self) -> Mirrored | None:
        return None if self._is_the_logs_key else self.memory.mirrored()

    def size(self) -> int:
        with self._database.reading() as log:
            return log.size()

    def prove(self, old_size: int, size: int) -> list[bytes]:
        with self._database.reading() as log:
            return StoredTree(size, log.read_tier).consistency(old_size)

    def last_witnessed(self) -> Checkpoint | None:
        """The last checkpoint for which a server gathered its policy's quorum."""
        return recall(self._beside_signed(".witnessed"))

    def keep_witnessed(self, checkpoint: Checkpoint | None) -> None:
        """Every worker reads it from here, and so does the next server. None forgets it."""
        path = self._beside_signed(".witnessed")
        with self._locked():
            if checkpoint is None:
                path.unlink(missing_ok=True)
            # The same checkpoint comes again for as long as any witness has not cosigned it.
            elif (last := self.last_witnessed()) is None or _standing(last) < _standing(checkpoint):
                with saved(path) as file:
                    file.write(checkpoint.note.encode())

    def turn_to_publish(self) -> "BaseFileLock | None":
        """A lock that keeps other workers from asking this log's witnesses, unless one has it."""
        from filelock import FileLock, Timeout

        lock = FileLock(self._beside_signed(".lock"), thread_local=False)
        with self._locked(), suppress(Timeout):
            lock.acquire(blocking=False)
        return lock if lock.is_locked else None

    def _beside_signed(self, suffix: str) -> Path:
        return last_signed_path(self._key_file, self._origin()).with_suffix(suffix)

    def _origin(self) -> str:
        with self._database.reading() as log:
            return log.origin()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            with locked(Path(f"{self._key_file}.lock")):
                yield
        except OSError as error:
            cause = error.strerror
            raise Unavailable(f"The signing key {self.label} cannot be used: {cause}.") from None


def _key_refusal(fault: str) -> Unavailable:
    return Unavailable(
        f"{fault} Restore that key, or name its file in THREECARD_KEY. To change keys on purpose, "
        "run `threecard key --change`; every player and auditor must then accept the new one."
    ).private()


def _standing(checkpoint: Checkpoint) -> tuple[int, int]:
    return checkpoint.size, len(checkpoint.signatures)
