"""Moving a whole log: to a file, and from a file into an empty store."""

import pickle
from collections.abc import Iterator
from io import BufferedReader, BufferedWriter, RawIOBase
from tempfile import TemporaryFile
from typing import IO, BinaryIO

from threecard.audit.anchors import Anchors
from threecard.audit.file_check import FileCheck
from threecard.audit.verdict import Verdict
from threecard.errors import BadInput, CheckFailed, Conflict
from threecard.ledger.files import EndLine, header_line, leaf_line, lines_of, to_line
from threecard.ledger.merkle import Edge, leaf_hash
from threecard.ledger.records import EventRow, LeafRow
from threecard.ledger.texts import SaltedText
from threecard.results import Progress
from threecard.store.appends import all_appends
from threecard.store.database import Database
from threecard.store.log_reader import RUN_AUDIT

_LEAVES_AT_ONCE = 1024
_EVENTS_AT_ONCE = 10_000

_Append = tuple[list[EventRow], list[SaltedText]]


def export(database: Database, file: BinaryIO, progress: Progress) -> int:
    """Write one snapshot of the log, and return the number of its events."""
    if isinstance(file, RawIOBase):
        # An unbuffered file may take only part of a write, and a buffer sends the rest.
        buffered = BufferedWriter(file)
        try:
            return export(database, buffered, progress)
        finally:
            buffered.detach()
    tree, hashes, events = Edge(), [], 0
    with database.reading() as log:
        size = log.size()
        later_texts = log.texts_by_leaf()
        texts_at, texts = next(later_texts, (None, []))
        file.write(header_line(log.origin(), bool(texts)))
        for rows, leaf in all_appends(log.transaction):
            its_texts = texts if texts_at == leaf.leaf else ()
            file.write(lines_of(leaf.game_id, rows, its_texts) + to_line(leaf_line(leaf)))
            if its_texts:
                texts_at, texts = next(later_texts, (None, []))
            events += len(rows)
            hashes.append(leaf_hash(*leaf[1:]) if type(leaf.hash) is bytes else b"")
            if len(hashes) == _LEAVES_AT_ONCE:
                tree.extend(hashes)
                hashes = []
                progress(tree.size, size)
        if events != (stored := log.event_count()):
            raise CheckFailed(
                f"The export is incomplete: the leaves cover {events:,} events, but the store has "
                f"{stored:,}. {RUN_AUDIT}"
            )
    tree.extend(hashes)
    file.write(to_line(EndLine(tree.root().hex(), tree.size)))
    return events


class _Spool:
    """Verified appends, set aside so that what gets stored is exactly what was checked."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._appends: list[_Append] = []
        self._events = self._batches = 0

    def add(self, rows: list[EventRow], texts: list[SaltedText], _: LeafRow) -> None:
        self._appends.append((rows, texts))
        self._events += len(rows)
        if self._events >= _EVENTS_AT_ONCE:
            pickle.dump(self._appends, self._file)
            self._appends, self._events, self._batches = [], 0, self._batches + 1

    def batches(self) -> Iterator[list[_Append]]:
        self._file.seek(0)
        for _ in range(self._batches):
            yield pickle.load(self._file)
        yield self._appends


def import_log(
    database: Database, file: BufferedReader, anchors: Anchors, progress: Progress
) -> Verdict:
    """Verify an export, and store it only if every check holds."""
    if database.revision() is not None:
        with database.writing() as writer:
            _require_empty(database, writer.log.last_game)
    with TemporaryFile() as scratch:
        spool = _Spool(scratch)
        check = FileCheck(anchors, spool.add)
        verdict = check.run(file)
        if check.proof:
            raise BadInput("This is a receipt, not an export. `threecard verify` checks it.")
        if not verdict.ok:
            return verdict
        assert verdict.origin is not None
        with database.writing() as writer:
            _require_empty(database, writer.log.last_game)
            writer.log.adopt_origin(verdict.origin)
            for appends in spool.batches():
                for rows, texts in appends:
                    writer.append(rows, texts)
                writer.flush()
                progress(writer.log.size, verdict.size)
            writer.rebuild_read_models(progress)
    return verdict


def _require_empty(database: Database, last_game: int) -> None:
    if last_game:
        raise Conflict(
            f"The store {database.label} already has games. Import into a new one, named with --db."
        )
