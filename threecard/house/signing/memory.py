"""What this machine remembers of its logs, outside their databases and beside the signing key.

    KEY.heads/PLACE           the tree's head at the last commit in that place
    KEY.checkpoints/ORIGIN    the last checkpoint signed for that log

A head is written only after its commit, and read before the snapshot that is held to it. So
however writers race or crash, an honest store is never behind it.
"""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from filelock import lock_descriptor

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

logger = logging.getLogger("threecard")

# A record is overwritten in place, which costs a hundredth of replacing its file. It is padded to
# one sector, which a disk writes whole or not at all.
_SECTOR = 512
_LOCK_WAIT_SECONDS = 60
# Commits in quick succession share one comparison with the store.
_TRUSTED_SECONDS = 0.05
_START_OVER = (
    "If it is a restored backup that must go on, `threecard checkpoint --start-over` accepts it."
)


class _Unreadable(Unavailable):
    is_private = True

    def __init__(self, what: str, path: Path, cause: str | None) -> None:
        super().__init__(
            f"The {what}, {printable(str(path))}, cannot be read: {cause}. "
            "Restore it, or move it away to go on without it."
        )


class Memory:
    def __init__(self, database: Database, key_file: Path) -> None:
        self._database, self._key_file = database, key_file
        self._edge: Edge | None = None  # As this process's last commit left the tree.
        self._origin, self._trusted_until = "", 0.0

    @cached_property
    def _head_file(self) -> Path:
        place = sha256(os.fsencode(self._database.place)).hexdigest()[:32]
        return Path(f"{self._key_file}.heads", place)

    def head(self) -> Head | None:
        """What was last committed in this store's place."""
        try:
            text = _read(self._head_file)
        except OSError:
            return None  # This user has nowhere to remember.
        try:
            return Head.parse(text) if text else None
        except ValueError:
            raise _Unreadable("log's remembered head", self._head_file, "it is damaged") from None

    def last_signed(self, origin: str) -> Checkpoint | None:
        return recall(last_signed_path(self._key_file, origin), "last signed checkpoint")

    def mirrored(self) -> Mirrored | None:
        """What a mirror last took, unless this store is no copy or has gone on by itself."""
        # Whoever asks goes on to meet any damage or outage, and a role may lack just this table.
        with suppress(CheckFailed, Unavailable), self._database.reading() as log:
            kept = last_mirrored(log.transaction)
            # Where the log has been signed, a row in the store must not stand in for the signer.
            if kept and kept.checkpoint.size >= log.size() and not self.last_signed(log.origin()):
                return kept
        return None

    def anchors(self, given: Anchors) -> Anchors:
        """Those of a replay or an audit, with what is remembered here."""
        origin = None
        # The audit reports a damaged origin or tree itself.
        with suppress(CheckFailed), self._database.reading() as log:
            origin = log.origin()
        head, signed = self.head(), self.last_signed(origin) if origin else None
        if head is None and signed:
            head = self._unplaced(signed.origin)
            # A copy in another place may go its own way. Until it has, the signed log vouches.
            with suppress(CheckFailed), self._database.reading() as log:
                if log_tree(log).extends(signed.size, signed.root):
                    head = Head.of(signed)
        if not given.given:
            if (given.signers or head is None) and (kept := self.mirrored()):
                given = replace(given, given=[Held(kept.checkpoint, MIRRORED)])
            elif given.key and signed:
                given = replace(given, given=[Held(signed, "the last checkpoint signed here")])
        return replace(given, remembered=head)

    def _unplaced(self, origin: str) -> Head | None:
        """The last release remembered only what it signed, and not where that log was."""
        with suppress(Unavailable):
            if not os.path.exists(self._placed_mark(origin)) and (last := self.last_signed(origin)):
                return Head.of(last)
        return None

    def _placed_mark(self, origin: str) -> Path:
        return self._head_file.with_name(f"{origin.removeprefix('threecard/')}.placed")

    def hold(self, log: LogReader, head: Head | None) -> StoredTree:
        """The log's tree. Raises CheckFailed unless it extends the head, which was read first."""
        origin, tree = log.origin(), log_tree(log)
        head = head or self._unplaced(origin)
        if head and head.applies_to(origin, tree.size) and (fault := departure(head, origin, tree)):
            raise CheckFailed(
                f"The store {self._database.label} {fault} the log that this machine remembers "
                f"there, of size {head.size:,}, so nothing was written or signed. {_START_OVER}"
            ).private()
        return tree

    def before_append(self, log: LogReader, size: int) -> Edge:
        """The edge to append to. The caller holds the store's write lock."""
        edge, self._edge = self._edge, None
        if edge and edge.size == size and time.monotonic() < self._trusted_until:
            return edge
        head = self.head()
        edge, self._origin = self.hold(log, head).edge(), log.origin()
        with suppress(OSError):
            if head is None or head.origin != self._origin:
                self._mark_placed(self._origin)
            if head and head.origin != self._origin:
                # Before the commit, or a crash just after it would leave another log's head here.
                self._reset("")
        self._trusted_until = time.monotonic() + _TRUSTED_SECONDS
        return edge

    def after_commit(self, edge: Edge, last_game: int) -> None:
        self._edge = edge
        self.advance(Head(self._origin, edge.size, edge.root(), last_game))

    def advance(self, head: Head) -> None:
        """Remember a head that has been held to the last. Without a sync, since it may be lost."""
        with suppress(OSError), locked(self._head_file) as file:
            # Another writer may have committed later and got here first. Sizes have one width,
            # so within an origin the texts compare as the sizes do.
            if os.read(file, _SECTOR) < (record := _padded(str(head))):
                _overwrite(file, record)

    def catch_up(self) -> None:
        """Hold the store to its head and remember it, after a write that made no such check."""
        head = self.head()
        with self._database.reading() as log:
            self.keep(log, self.hold(log, head), head)

    def keep(self, log: LogReader, tree: StoredTree, head: Head | None) -> None:
        """Remember a tree that has been held to this head."""
        if tree.size > (head.size if head else 0):
            if head is None:
                with suppress(OSError):
                    self._mark_placed(log.origin())
            self.advance(_head_of(log, tree))

    def is_contradicted(self) -> bool:
        try:
            self.catch_up()
        except (CheckFailed, _Unreadable):
            return True
        return False

    def start_over(self) -> None:
        """Take the store as it now is for the true one."""
        with self._database.reading() as log:
            head = _head_of(log, log_tree(log))
        try:
            self._mark_placed(head.origin)
            self._reset(str(head) if head.size else "")
        except OSError as error:
            name = printable(str(self._head_file))
            raise Unavailable(f"The file {name} cannot be written: {error.strerror}.") from None

    def _reset(self, text: str) -> None:
        with locked(self._head_file) as file:
            _overwrite(file, _padded(text))
            os.ftruncate(file, _SECTOR)
            flush_to_disk(file)

    def _mark_placed(self, origin: str) -> None:
        with locked(self._placed_mark(origin)):
            pass

    def keep_signed(self, checkpoint: Checkpoint) -> None:
        """Durably, since the key must never sign two histories. The caller holds the key's lock."""
        path = last_signed_path(self._key_file, checkpoint.origin)
        if not path.exists():
            path.parent.mkdir(mode=0o700, exist_ok=True)
            with saved(path) as new:
                new.write(_padded(checkpoint.note))
            return
        with locked(path) as file:
            _overwrite(file, _padded(checkpoint.note))
            flush_to_disk(file)

    def set_aside(self, last: Checkpoint) -> None:
        """Stop holding the key to this checkpoint, but keep it."""
        path = last_signed_path(self._key_file, last.origin)
        with saved(kept := f"{path}.superseded-{last.size}-{last.root.hex()[:8]}") as file:
            file.write(last.note.encode())
        path.with_suffix(".witnessed").unlink(missing_ok=True)
        logger.warning("The earlier checkpoint is kept as %s.", printable(kept))


def log_tree(log: LogReader) -> StoredTree:
    return StoredTree(log.size(), log.read_tier)


def _head_of(log: LogReader, tree: StoredTree) -> Head:
    return Head(log.origin(), tree.size, tree.root(), log.last_game())


def departure(earlier: Head | Checkpoint, origin: str, tree: StoredTree) -> str | None:
    """How a log fails to extend an earlier state of it, if it does."""
    if origin != earlier.origin:
        return "is not"
    if tree.size < earlier.size:
        return f"has size {tree.size:,} and is behind"
    return None if tree.extends(earlier.size, earlier.root) else "does not extend"


def recall(path: Path, what: str) -> Checkpoint | None:
    try:
        return Checkpoint.parse(f"{_read(path)}\n")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise _Unreadable(what, path, error.strerror) from None
    except ValueError:
        raise _Unreadable(what, path, "it is damaged") from None


@contextmanager
def locked(path: Path, flags: int = os.O_RDWR | os.O_CREAT) -> Iterator[int]:
    """A file's descriptor, under a lock that other threads and processes respect."""
    flags |= getattr(os, "O_BINARY", 0)
    try:
        file = os.open(path, flags, 0o600)
    except FileNotFoundError:
        if not flags & os.O_CREAT:
            raise
        path.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        file = os.open(path, flags, 0o600)
    try:
        give_up = time.monotonic() + _LOCK_WAIT_SECONDS
        while not lock_descriptor(file, blocking=False):
            if time.monotonic() > give_up:
                raise TimeoutError(0, "another process holds its lock")
            time.sleep(0.0005)
        yield file
    finally:
        os.close(file)


def _read(path: Path) -> str:
    with locked(path, os.O_RDONLY) as file:
        # A power cut may leave a new file full of zeros.
        return os.read(file, 1 << 20).decode(errors="replace").rstrip("\n\0")


def _padded(text: str) -> bytes:
    return text.encode().ljust(_SECTOR, b"\n")


def _overwrite(file: int, record: bytes) -> None:
    os.lseek(file, 0, os.SEEK_SET)
    os.write(file, record)
