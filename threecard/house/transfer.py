"""Moving a log: out to a file, and in from a file or a server, once it has been checked."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from io import BufferedReader, BufferedWriter, RawIOBase
from itertools import chain
from tempfile import TemporaryFile
from typing import IO, BinaryIO

from threecard.audit.anchors import Anchors
from threecard.audit.file_check import FileCheck
from threecard.audit.verdict import Verdict
from threecard.errors import BadInput, CheckFailed, Conflict
from threecard.house.signing.memory import Memory
from threecard.ledger.files import EndLine, header_line, leaf_line, lines_of, to_line
from threecard.ledger.merkle import Edge, leaf_hash
from threecard.ledger.records import EventRow, LeafRow
from threecard.ledger.texts import SaltedText
from threecard.results import Progress
from threecard.store.changes import Changes
from threecard.store.database import Database
from threecard.store.leaf_order import StoredAppend, all_appends
from threecard.store.log_reader import RUN_AUDIT
from threecard.store.signers import note_key
from threecard.store.transaction import named
from threecard.store.writer import Writer

_EVENTS_AT_ONCE = 10_000


def export(database: Database, file: BinaryIO, progress: Progress) -> int:
    """Write one snapshot of the log, and return the number of its events."""
    if isinstance(file, RawIOBase):
        # An unbuffered file may take only part of a write, and a buffer sends the rest.
        buffered = BufferedWriter(file)
        try:
            return export(database, buffered, progress)
        finally:
            buffered.detach()
    with database.reading() as log:
        size, texts = log.size(), log.texts_by_leaf()
        first = next(texts, None)
        file.write(header_line(log.origin(), first is not None))
        appends, texts = all_appends(log.transaction), chain([first] if first else [], texts)
        events, end = write_appends(file, appends, texts, lambda done: progress(done, size))
        if events != (stored := log.event_count()):
            raise CheckFailed(
                f"The export is incomplete: the leaves cover {events:,} events, but the store has "
                f"{stored:,}. {RUN_AUDIT}"
            )
    file.write(end)
    return events


def write_appends(
    file: BinaryIO,
    appends: Iterable[StoredAppend],
    texts_by_leaf: Iterable[tuple[int, list[SaltedText]]] = (),
    progress: Callable[[int], None] = lambda _: None,
) -> tuple[int, bytes]:
    """Write an export's body. Returns the number of its events, and the line that would end it."""
    tree, events, later_texts = Edge(), 0, iter(texts_by_leaf)
    texts_at, texts = next(later_texts, (None, []))
    for rows, leaf in appends:
        its_texts = texts if texts_at == leaf.leaf else ()
        file.write(lines_of(leaf.game_id, rows, its_texts) + to_line(leaf_line(leaf)))
        if its_texts:
            texts_at, texts = next(later_texts, (None, []))
        events += len(rows)
        tree.extend([leaf_hash(*leaf[1:]) if type(leaf.hash) is bytes else b""])
        if tree.size % 1024 == 0:
            progress(tree.size)
    return events, to_line(EndLine(tree.root().hex(), tree.size))


class Spool:
    """Appends set aside in a file, so that what gets stored is exactly what was checked."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.changes, self._leaves = Changes(), list[tuple[int, int, int, bytes]]()
        self._events = self._batches = 0

    def add(self, rows: Sequence[EventRow], texts: Sequence[SaltedText], leaf: LeafRow) -> None:
        self.changes.add_events(rows, texts)
        self._leaves.append((*leaf,))
        self._events += len(rows) or 1
        if self._events >= _EVENTS_AT_ONCE:
            pickle.dump((self.changes, self._leaves), self._file)
            self.changes, self._leaves, self._events = Changes(), [], 0
            self._batches += 1

    def _read_back(self) -> Iterator[tuple[Changes, list[tuple[int, int, int, bytes]]]]:
        self._file.seek(0)
        for _ in range(self._batches):
            yield pickle.load(self._file)
        yield self.changes, self._leaves

    def appends(self) -> Iterator[StoredAppend]:
        for changes, leaves in self._read_back():
            for rows, leaf in zip(changes.appends, leaves, strict=True):
                yield list(named(EventRow, rows)), LeafRow(*leaf)

    def store(self, writer: Writer, size: int, progress: Progress) -> None:
        """`size` is the log's, once all is stored."""
        start = writer.size
        for changes, _ in self._read_back():
            writer.store(changes)
            progress(writer.size - start, size - start)


def import_log(
    database: Database, file: BufferedReader, anchors: Anchors, progress: Progress
) -> Verdict:
    """Verify an export, and store it only if every check holds."""
    if database.revision() is not None:
        with database.writing() as writer:
            _require_empty(database, writer.last_game)
    with TemporaryFile() as scratch:
        spool = Spool(scratch)
        check = FileCheck(anchors, spool.add)
        verdict = check.run(file)
        if check.proof:
            raise BadInput("This is a receipt, not an export. `threecard verify` checks it.")
        if not verdict.ok:
            return verdict
        assert verdict.origin is not None
        with database.writing() as writer:
            _require_empty(database, writer.last_game)
            writer.adopt_origin(verdict.origin)
            spool.store(writer, verdict.size, progress)
            writer.rebuild_read_models(progress)
            if anchors.key:
                note_key(writer.transaction, anchors.key)
    remember_adopted(database, verdict)
    return verdict


def remember_adopted(database: Database, verdict: Verdict) -> None:
    """A log that was put in another's place is stored, so that it can be audited and accepted."""
    if isinstance(memory := database.keeper, Memory):
        try:
            memory.catch_up()
        except CheckFailed:
            verdict.caveats.append(
                "This does not extend the log that this machine remembers in this place, so audits "
                "will fail and nothing can be added. If it is a restored backup that must go on, "
                "`threecard checkpoint --start-over` accepts it."
            )


def _require_empty(database: Database, last_game: int) -> None:
    if last_game:
        raise Conflict(
            f"The store {database.label} already has games. Import into a new one, named with --db."
        )
