"""What this machine remembers of its logs, outside their databases and beside the signing key.

    KEY.heads/PLACE           the tree's head at the last commit in that place
    KEY.checkpoints/ORIGIN    the last checkpoint signed for that log

A head is written only after its commit, and read before the snapshot that is held to it. So
however writers race or crash, an honest store is never behind it.
"""

import os
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from io import FileIO
from pathlib import Path

from threecard.audit.anchors import MIRRORED, Anchors, Head, Held
from threecard.errors import CheckFailed, Unavailable
from threecard.ledger.key_files import last_signed_path
from threecard.ledger.merkle import Edge, StoredTree
from threecard.ledger.notes import Checkpoint
from threecard.saving import flush_to_disk, saved
from threecard.store.database import Database
from threecard.store.log_reader import LogReader
from threecard.store.signers import Mirrored, last_mirrored
from threecard.text import printable

# A record is overwritten in place, which is far cheaper than replacing its file. It is padded to
# one sector, which a disk writes whole or not at all.
_SECTOR = 512
_LOCK_WAIT_SECONDS = 60
# Commits in quick succession share one comparison with the store, and one opening of the head.
_BURST_SECONDS = 0.2


class DamagedMemory(Unavailable):
    is_private = True

    def __init__(self, path: Path, cause: str | None) -> None:
        super().__init__(
            f"What this machine remembers of the log, {printable(str(path))}, cannot be read: "
            f"{cause}. Restore it, or move it away to go on without it."
        )


class Memory:
    def __init__(self, database: Database, key_file: Path) -> None:
        # The database holds this too, and a cycle would keep a dropped House's files open.
        self._database: Database = weakref.proxy(database)
        self._key_file = key_file
        self._edge: Edge | None = None  # As this process's last commit left the tree.
        self._origin, self._burst_ends = "", 0.0
        self._open_head: FileIO | None = None  # Used only under the store's write lock.

    def close(self) -> None:
        if self._open_head:
            self._open_head.close()
            self._open_head = None

    @cached_property
    def head_file(self) -> Path:
        place = sha256(os.fsencode(self._database.place)).hexdigest()[:32]
        return Path(f"{self._key_file}.heads", place)

    def head(self) -> Head | None:
        """What was last committed in this store's place."""
        try:
            return Head.parse(text) if (text := _read(self.head_file)) else None
        except OSError:
            return None  # This user has nowhere to remember.
        except ValueError:
            raise DamagedMemory(self.head_file, "it is damaged") from None

    def last_signed(self, origin: str) -> Checkpoint | None:
        return recall(last_signed_path(self._key_file, origin))

    def _signed_by_last_release(self, origin: str) -> Head | None:
        """That release did not pad its records or note a log's place, so it holds anywhere."""
        path = last_signed_path(self._key_file, origin)
        is_unpadded = os.path.isfile(path) and os.path.getsize(path) < _SECTOR
        return Head.of(last) if is_unpadded and (last := recall(path)) else None

    def mirrored(self) -> Mirrored | None:
        """What a mirror last took, unless this store is no copy or has gone on by itself."""
        # Whoever asks goes on to meet any damage or outage, and a role may lack just this table.
        with suppress(CheckFailed, Unavailable), self._database.reading() as log:
            kept = last_mirrored(log.transaction)
            # Where the log has been signed, a row in the store must not stand in for the signer.
            if kept and kept.checkpoint.size >= log.size() and not self.last_signed(log.origin()):
                return kept
        return None

    def anchors(self, anchors: Anchors) -> Anchors:
        """Those of a replay or an audit, with what is remembered here."""
        origin = None
        with suppress(CheckFailed), self._database.reading() as log:  # The audit reports damage.
            origin = log.origin()
        head, signed = self.head(), self.last_signed(origin) if origin else None
        if head is None and signed:
            head = self._signed_by_last_release(signed.origin)
            # A copy in another place may go its own way. Until it has, the signed log vouches.
            with suppress(CheckFailed), self._database.reading() as log:
                if log_tree(log).extends(signed.size, signed.root):
                    head = Head.of(signed)
        given = anchors.given
        if not given and (anchors.signers or head is None) and (kept := self.mirrored()):
            given = [Held(kept.checkpoint, MIRRORED)]
        elif not given and anchors.key and signed:
            given = [Held(signed, "the last checkpoint signed here")]
        return replace(anchors, given=given, remembered=head)

    def check_and_remember(self, log: LogReader, head: Head | None) -> StoredTree:
        """Remember the log, if it extends the head that was read before it. Else CheckFailed."""
        origin, tree = log.origin(), log_tree(log)
        due = head or self._signed_by_last_release(origin)
        if due and due.applies_to(origin, tree.size) and (fault := departure(due, origin, tree)):
            raise CheckFailed(
                f"The store {fault} the log that its house remembers, of size {due.size:,}, so "
                "nothing was written or signed. If it is a restored backup that must go on, "
                "`threecard checkpoint --start-over` accepts it."
            )
        if tree.size > (head.size if head else 0):
            newer = Head(origin, tree.size, tree.root(), log.last_game())
            with suppress(OSError), _open(self.head_file) as file:
                _advance(file, newer)
        return tree

    def catch_up(self) -> None:
        head = self.head()
        with self._database.reading() as log:
            self.check_and_remember(log, head)

    def before_append(self, log: LogReader, size: int) -> Edge:
        """The edge to append to. The caller holds the store's write lock."""
        edge, self._edge = self._edge, None  # If the commit fails, it will be wrong.
        if edge and edge.size == size and time.monotonic() < self._burst_ends:
            return edge
        self.close()  # The file may have been moved away since.
        head = self.head()
        edge, self._origin = self.check_and_remember(log, head).edge(), log.origin()
        if head and head.origin != self._origin:
            # Now, or a crash just after the commit would leave another log's head in this place.
            with suppress(OSError):
                _write(self.head_file, "")
        self._burst_ends = time.monotonic() + _BURST_SECONDS
        return edge

    def after_commit(self, edge: Edge, last_game: int) -> None:
        self._edge = edge
        with suppress(OSError):
            self._open_head = self._open_head or _open(self.head_file)
            _advance(self._open_head, Head(self._origin, edge.size, edge.root(), last_game))

    def start_over(self) -> None:
        """Take the store as it now is for the true one."""
        with self._database.reading() as log:
            tree = log_tree(log)
            head = Head(log.origin(), tree.size, tree.root(), log.last_game())
        try:
            _write(self.head_file, str(head) if head.size else "")
        except OSError as error:
            raise DamagedMemory(self.head_file, error.strerror) from None

    def keep_signed(self, checkpoint: Checkpoint) -> None:
        """Durably, since the key must never sign two histories. The caller holds the key's lock."""
        path = last_signed_path(self._key_file, checkpoint.origin)
        if path.exists():
            _write(path, checkpoint.note)
        else:
            path.parent.mkdir(mode=0o700, exist_ok=True)
            with saved(path) as file:
                file.write(_padded(checkpoint.note))


def _advance(file: FileIO, head: Head) -> None:
    """With no sync: a head that is lost leaves an earlier one, which the store extends too."""
    with _holding(file), suppress(ValueError):
        file.seek(0)
        text = _unpadded(file.read(_SECTOR))
        # Another writer may have committed later and got here first.
        if not text or ((last := Head.parse(text)).origin == head.origin and last < head):
            file.seek(0)
            file.write(_padded(str(head)))


def log_tree(log: LogReader) -> StoredTree:
    return StoredTree(log.size(), log.read_tier)


def departure(earlier: Head | Checkpoint, origin: str, tree: StoredTree) -> str | None:
    """How a log fails to extend an earlier state of it, if it does."""
    if origin != earlier.origin:
        return "is not"
    if tree.size < earlier.size:
        return f"has size {tree.size:,} and is behind"
    return None if tree.extends(earlier.size, earlier.root) else "does not extend"


def recall(path: Path) -> Checkpoint | None:
    try:
        return Checkpoint.parse(f"{_read(path)}\n") if os.path.exists(path) else None
    except (OSError, ValueError) as error:
        raise DamagedMemory(path, getattr(error, "strerror", "it is damaged")) from None


@contextmanager
def locked(path: Path) -> Iterator[FileIO]:
    """A file, under a lock that other threads and processes respect."""
    with _open(path) as file, _holding(file):
        yield file


def _open(path: Path) -> FileIO:
    if not path.parent.exists():
        path.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(mode=0o700, exist_ok=True)
    return FileIO(path, "r+", opener=lambda name, flags: os.open(name, flags | os.O_CREAT, 0o600))


@contextmanager
def _holding(file: FileIO) -> Iterator[None]:
    import filelock  # Slow to import, and readers take no lock.

    give_up = time.monotonic() + _LOCK_WAIT_SECONDS
    while not filelock.lock_descriptor(file.fileno(), blocking=False):
        if time.monotonic() > give_up:
            raise TimeoutError(0, "another process holds its lock")
        time.sleep(0.0005)
    try:
        yield
    finally:
        filelock.unlock_descriptor(file.fileno())


def _read(path: Path) -> str:
    """Until it reads the same twice, since one read may meet a write half done."""
    with open(path, "rb", buffering=0) as file:
        last = None
        while (record := file.read(1 << 19)) != last:
            last = record
            file.seek(0)
    return _unpadded(record)


def _write(path: Path, text: str) -> None:
    with locked(path) as file:
        file.write(_padded(text))
        file.truncate()
        flush_to_disk(file.fileno())


def _padded(text: str) -> bytes:
    return text.encode().ljust(_SECTOR, b"\n")


def _unpadded(record: bytes) -> str:
    """A power cut may leave a new file full of zeros."""
    return record.decode(errors="replace").rstrip("\n\0")
