"""One pass of a mirror: what a server's log has gained is checked, and only then stored."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import Protocol

from threecard.audit.anchors import Anchors, Held, check_signatures
from threecard.audit.verdict import (
    GAME_CHECKS,
    LEAF_CHECK,
    Problem,
    Verdict,
    finding,
)
from threecard.audit.verify import FilePath
from threecard.errors import BadInput, Conflict, NotFound, ThreecardError, Unavailable
from threecard.games.game import Game
from threecard.house.mirror.evidence import EvidenceFolder
from threecard.house.mirror.intake import Intake, as_stored
from threecard.house.signing.memory import log_tree
from threecard.house.tables.open_tables import OpenTables, Table
from threecard.house.transfer import remember_adopted
from threecard.ledger.feed import FeedEntry
from threecard.ledger.files import (
    is_origin,
)
from threecard.ledger.merkle import Edge, StoredTree, check_consistency
from threecard.ledger.notes import Checkpoint
from threecard.ledger.policy import await_quorum
from threecard.results import Progress
from threecard.store.database import Database
from threecard.store.leaf_order import StoredAppend, all_appends
from threecard.store.log_reader import LogReader, Marks
from threecard.store.signers import Mirrored, keep_mirrored, last_mirrored
from threecard.text import counted, excerpt, printable

# A server must prove this often that it is leading to its checkpoint, or it could go on for ever.
_LEAVES_ON_TRUST = 8192
_KEPT = "the checkpoint that this copy last took"
# What a cache's old pages could cause, where the server itself is sound.
_MAYBE_STALE = (Problem.TREE_MISMATCH, Problem.HASH_MISMATCH, Problem.EVENT_NUMBERING)


# A receipt or an export, if a file can show the fault, and the checkpoint that it contradicts.
_Exhibits = tuple[Path | None, Path | None]


class _CopyMoved(Exception):
    """Someone else wrote to the copy during this pass, which must begin again."""


class MirrorSource(Protocol):
    """What a mirror asks of a `Client`. None of its answers is believed."""

    url: str
    patience: float

    def checkpoint(self, *, witnessed: bool = ...) -> str: ...
    def consistency(self, old_size: int, size: int) -> list[bytes]: ...
    def feed(
        self, start: int = ..., *, previous: str | None = ..., cached: bool = ...
    ) -> Iterator[FeedEntry]: ...


def mirror(
    database: Database,
    open_tables: OpenTables,
    source: MirrorSource,
    anchors: Anchors,
    evidence: FilePath,
    progress: Progress,
) -> Verdict:
    if not anchors.signers:
        raise BadInput("Pass the log's verifier key as --key, or in a policy's log line.", "key")
    if os.path.lexists(evidence) and not os.path.isdir(evidence):
        raise BadInput(f"{printable(os.fspath(evidence))} is not a folder.", "evidence")
    while True:
        with suppress(_CopyMoved):
            return _Pass(database, open_tables, source, anchors, evidence, progress).run()


class _Pass:
    def __init__(
        self,
        database: Database,
        open_tables: OpenTables,
        source: MirrorSource,
        anchors: Anchors,
        evidence: FilePath,
        progress: Progress,
    ) -> None:
        self._database, self._open_tables, self._source = database, open_tables, source
        self._anchors, self._evidence, self._progress = anchors, evidence, progress
        self._marks, self._kept, self._previous = Marks(0, 0, 0), None, None
        # The copy is read first, so that an honest server's checkpoint is never the older.
        if database.revision() is not None:
            with database.reading() as log:
                self._marks, self._kept = log.marks(), last_mirrored(log.transaction)
                self._require_a_copy(log)
                if size := self._marks.size:
                    self._previous = log.leaves_from(size - 1, size)[0].hash.hex()
        self._verdict = Verdict()

    def _require_a_copy(self, log: LogReader) -> None:
        kept, (size, last_game, _) = self._kept, self._marks
        if kept is None:
            fault = "has games of its own" if size or last_game else ""
        elif not self._anchors.keys_of(kept.checkpoint.origin):
            fault = f"is a copy of another log, {kept.checkpoint.origin}"
        elif (size, log_tree(log).root()) != (kept.checkpoint.size, kept.checkpoint.root):
            fault = "has been changed since it was mirrored, or has games of its own"
        else:
            return
        if fault:
            raise self._refusal(fault)

    def _refusal(self, fault: str) -> Conflict:
        label = self._database.label
        return Conflict(f"The store {label} {fault}. Mirror into a new one, named with --db.")

    def run(self) -> Verdict:
        verdict = self._verdict
        if self._kept:
            self._describe(self._kept.checkpoint)
        signed = self._fetch_checkpoints()
        if signed and all(self._agrees_with_copy(each, each is signed[-1]) for each in signed):
            self._take_up_to(signed[0])
        verdict.ok = verdict.anchored = not verdict.findings
        if verdict.ok and (newer := signed[-1].checkpoint.size - verdict.size) > 0:
            leaves = counted(newer, "leaf", "leaves")
            verdict.caveats.append(f"Not copied, for want of a quorum: {leaves} more.")
        return verdict

    def _report(self, problem: Problem, message: str) -> None:
        self._verdict.report([finding(problem, message)])

    def _fetch_checkpoints(self) -> list[Mirrored]:
        """The one to copy up to is first, and the latest is last. None, unless all are trusted."""
        anchors, verdict, notes = self._anchors, self._verdict, []
        if anchors.policy and anchors.policy.needs_witnesses:
            try:
                patience = self._source.patience
                witnessed = await_quorum(lambda: self._fetch(True), anchors.policy, patience)
                notes.append(Held(witnessed, "the server's witnessed checkpoint"))
            except (Conflict, NotFound) as refusal:
                verdict.caveats.append(f"The server gave no witnessed checkpoint: {refusal}")
        try:
            notes.append(Held(self._fetch(False), "the server's latest checkpoint"))
        except Conflict as refusal:
            self._report_if_lost(refusal)
            return []
        # The latest one's quorum does not count for the one that is to be kept.
        check_signatures(verdict, notes[:1], anchors)
        if not (verdict.findings or notes[-1].checkpoint.is_signed_by(*anchors.signers[0])):
            self._report(Problem.BAD_SIGNATURE, "The latest checkpoint has no valid signature.")
        if verdict.findings:
            return []
        signed = [
            Mirrored(note, next(key for key in anchors.signers[0] if note.is_signed_by(key)))
            for note, _ in notes
        ]
        if self._kept and (origin := self._kept.checkpoint.origin) != signed[0].checkpoint.origin:
            raise self._refusal(f"is a copy of another log, {origin}")
        return signed

    def _fetch(self, witnessed: bool) -> Checkpoint:
        note = self._source.checkpoint(witnessed=witnessed)
        try:
            checkpoint = Checkpoint.parse(note)
            if not is_origin(checkpoint.origin):
                raise BadInput("its origin is not a threecard log's")
        except BadInput as error:
            raise Unavailable(f"{self._source.url} sent no signed checkpoint: {error}.") from None
        return checkpoint

    def _report_if_lost(self, refusal: Conflict) -> None:
        """A restored server refuses to sign. Its feed shows whether it has lost what we hold."""
        try:
            next(self._source.feed(self._marks.size, previous=self._previous, cached=False), None)
        except Conflict as lost:
            if kept := self._kept:
                message = f"The server's log no longer reaches {_KEPT}. It says: {lost}"
                self._report(Problem.BEHIND_CHECKPOINT, message)
                self._save(kept, lambda folder: (None, folder.kept))
                return
        raise Unavailable(f"{self._source.url} will not sign its log. It says: {refusal}")

    def _agrees_with_copy(self, shown: Mirrored, is_latest: bool) -> bool:
        if not self._kept:
            return True
        old, new = self._kept.checkpoint, shown.checkpoint
        if new.size > old.size:
            proof = self._source.consistency(old.size, new.size) if old.size else []
            agrees = check_consistency(old.size, old.root, new.size, new.root, proof)
        else:
            with self._database.reading() as log:
                agrees = StoredTree(new.size, log.read_tier).root() == new.root
                proof = [] if agrees else StoredTree(old.size, log.read_tier).consistency(new.size)
        if not agrees:
            message = (
                f"The server has signed a log of size {new.size:,} that is not shown to agree with "
                f"{_KEPT}, of size {old.size:,}."
            )
            self._report(Problem.CHECKPOINT_MISMATCH, message)
            self._save(shown, lambda folder: self._show_fork(folder, old, new, proof))
        elif is_latest and new.size < old.size:
            message = (
                f"The server's log has size {new.size:,} and is behind {_KEPT}, which has "
                f"{old.size:,}. It was restored from a backup, or its last games were removed."
            )
            self._report(Problem.BEHIND_CHECKPOINT, message)
            self._save(shown, lambda folder: (None, folder.kept))
        return not self._verdict.findings

    def _show_fork(
        self, folder: EvidenceFolder, old: Checkpoint, new: Checkpoint, proof: list[bytes]
    ) -> _Exhibits:
        """A receipt from the larger tree, for the leaf at which the smaller one ends."""
        if old.size < new.size:
            with suppress(ThreecardError):
                for entry in islice(self._source.feed(old.size - 1, cached=False), 1):
                    theirs = map(as_stored, self._source.feed(cached=False))
                    if receipt := folder.save_receipt(theirs, as_stored(entry)[1], new, proof):
                        return receipt, folder.kept
        elif new.size:
            with self._database.reading() as log:
                [last] = log.leaves_from(new.size - 1, new.size)
            if receipt := folder.save_receipt(self._copied(), last, old, proof):
                return receipt, folder.shown
        return None, folder.kept

    def _take_up_to(self, shown: Mirrored) -> None:
        size = shown.checkpoint.size
        if not self._kept or size > self._marks.size:
            if not self._take_appends(shown, cached=True):
                self._take_appends(shown, cached=False)
        # The same tree may have gained cosignatures, or a new key's signature.
        elif (
            size == self._marks.size
            and shown != self._kept
            and (self._anchors.policy or shown.key != self._kept.key)
        ):
            self._store(shown, None)
        if not self._verdict.findings:
            signed = f"the copy is the log that the server signed at size {self._verdict.size:,}"
            self._verdict.checked[:0] = *GAME_CHECKS, LEAF_CHECK, f"8. checkpoint: {signed}"

    def _take_appends(self, shown: Mirrored, cached: bool) -> bool:
        """False, with nothing done, if a cache may be to blame for what was found."""
        target = shown.checkpoint
        with TemporaryFile() as spool, TemporaryFile() as referees:
            last_game, files = self._marks.last_game, (spool, referees)
            intake = Intake(self._resume, target.origin, last_game, self._edge(), files)
            self._fetch_appends(intake, target, cached)
            problems = {each.problem for each in intake.verdict.findings}
            if cached and not problems.isdisjoint(_MAYBE_STALE):
                return False
            self._verdict.absorb(intake.verdict)
            if not problems:
                self._store(shown, intake)
            elif problems != {Problem.UNSUPPORTED_FORMAT}:
                self._save(shown, lambda folder: self._show_fault(folder, intake, target))
        return True

    def _resume(self, game_id: int) -> Game:
        """A game as the copy has it."""
        kept = self._open_tables.kept([game_id])
        with self._database.reading() as log:
            if log.marks() != self._marks:
                raise _CopyMoved
            table = self._open_tables.read(log, [game_id], kept, self._marks.erasures)[game_id]
        if isinstance(table, Exception):
            raise table
        return table.game

    def _describe(self, copy: Checkpoint) -> None:
        verdict = self._verdict
        verdict.origin, verdict.size, verdict.root = copy.origin, copy.size, copy.root.hex()

    def _edge(self) -> Edge:
        if not self._marks.size:
            return Edge()
        with self._database.reading() as log:
            return Edge.read(self._marks.size, log.read_tier)

    def _fetch_appends(self, intake: Intake, target: Checkpoint, cached: bool) -> None:
        start, source = self._marks.size, self._source
        entries = source.feed(start, previous=self._previous, cached=cached)
        fault = "they have another root"
        try:
            while (size := intake.tree.size) < target.size:
                stop = min(size + _LEAVES_ON_TRUST, target.size)
                for entry in islice(entries, stop - size):
                    intake.take(entry)
                    if entry.leaf % 256 == 0:
                        self._progress(entry.leaf - start, target.size - start)
                if intake.tree.size < stop:
                    raise Unavailable(
                        f"The feed at {source.url} stops at size {intake.tree.size:,}, though the "
                        f"server has signed size {target.size:,}. Nothing was stored."
                    )
                if stop < target.size:
                    proof, root = source.consistency(stop, target.size), intake.tree.root()
                    if not check_consistency(stop, root, target.size, target.root, proof):
                        break
        except Conflict as refusal:
            fault = f"it says: {excerpt(refusal, 300).rstrip('.')}"
        if (intake.tree.size, intake.tree.root()) != (target.size, target.root):
            message = (
                f"The server's appends do not lead to its checkpoint of size {target.size:,}: "
                f"{fault}."
            )
            intake.verdict.report([finding(Problem.TREE_MISMATCH, message)])

    def _store(self, shown: Mirrored, intake: Intake | None) -> None:
        tables = intake.finish() if intake else []
        with self._database.writing() as writer:
            log = writer.reader()
            if (log.marks(), last_mirrored(log.transaction)) != (self._marks, self._kept):
                raise _CopyMoved
            if not self._kept:
                writer.adopt_origin(shown.checkpoint.origin)
            if intake:
                intake.store(writer, self._progress)
            keep_mirrored(writer.transaction, shown)
        self._describe(shown.checkpoint)
        if not self._kept:
            remember_adopted(self._database, self._verdict)
        # So that the next pass need not read them again.
        self._open_tables.keep(Table(game, self._marks.erasures) for game in tables)

    def _show_fault(self, folder: EvidenceFolder, intake: Intake, target: Checkpoint) -> _Exhibits:
        """One game's receipt if that shows it, and else the whole log as the server gave it."""
        if last := intake.faulty:
            with suppress(ThreecardError):
                proof = self._source.consistency(last.leaf + 1, target.size)
                appends = chain(self._copied(), intake.spool.appends())
                if receipt := folder.save_receipt(appends, last, target, proof, must_fail=True):
                    return receipt, None
        export = folder.save_export(chain(self._copied(), intake.spool.appends()), target.origin)
        return export, folder.shown

    def _copied(self) -> Iterator[StoredAppend]:
        if self._marks.size:
            with self._database.reading() as log:
                yield from islice(all_appends(log.transaction), self._marks.size)

    def _save(self, shown: Mirrored, fill: Callable[[EvidenceFolder], _Exhibits]) -> None:
        """The findings stand even if their evidence cannot be saved."""
        try:
            folder = EvidenceFolder(self._evidence, shown, self._kept and self._kept.checkpoint)
            advice = folder.close(self._verdict.findings[0], self._source.url, *fill(folder))
        except (OSError, ThreecardError) as error:
            advice = f"The evidence could not be saved: {excerpt(error, 300)}"
        self._verdict.caveats.append(advice)
