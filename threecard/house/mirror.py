"""One pass of a mirror: what a server's log has gained is checked, and only then stored."""

import filecmp
import os
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, count, islice
from pathlib import Path
from tempfile import TemporaryFile, mkdtemp
from typing import IO, Protocol

from threecard.audit.anchors import Anchors, Held, check_signatures
from threecard.audit.replay import Referee, Referees
from threecard.audit.verdict import (
    GAME_CHECKS,
    LEAF_CHECK,
    Finding,
    Problem,
    Verdict,
    finding,
    missing_games,
)
from threecard.audit.verify import FilePath, check_file
from threecard.errors import BadInput, Conflict, NotFound, ThreecardError, Unavailable
from threecard.games import projector
from threecard.games.game import Game
from threecard.house.signing.memory import log_tree
from threecard.house.tables.open_tables import OpenTables, Table
from threecard.house.transfer import Spool, remember_adopted, write_appends
from threecard.ledger.evidence import evidence_file
from threecard.ledger.feed import FeedEntry
from threecard.ledger.files import (
    ProofLine,
    event_row,
    header_line,
    is_origin,
    lines_of,
    opened_log,
    to_line,
)
from threecard.ledger.merkle import Edge, StoredTree, check_consistency, leaf_hash, prove_last_of
from threecard.ledger.notes import Checkpoint, Proof
from threecard.ledger.policy import await_quorum
from threecard.ledger.records import EventRow, LeafRow
from threecard.results import Progress
from threecard.saving import saved
from threecard.store.changes import Changes
from threecard.store.database import Database
from threecard.store.leaf_order import StoredAppend, all_appends
from threecard.store.log_reader import LogReader, Marks
from threecard.store.signers import Mirrored, keep_mirrored, last_mirrored
from threecard.store.writer import Writer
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
        self, folder: "_EvidenceFolder", old: Checkpoint, new: Checkpoint, proof: list[bytes]
    ) -> _Exhibits:
        """A receipt from the larger tree, for the leaf at which the smaller one ends."""
        if old.size < new.size:
            with suppress(ThreecardError):
                for entry in islice(self._source.feed(old.size - 1, cached=False), 1):
                    theirs = map(_as_stored, self._source.feed(cached=False))
                    if receipt := folder.save_receipt(theirs, _as_stored(entry)[1], new, proof):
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
            intake = _Intake(self._resume, target.origin, last_game, self._edge(), files)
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

    def _fetch_appends(self, intake: "_Intake", target: Checkpoint, cached: bool) -> None:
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

    def _store(self, shown: Mirrored, intake: "_Intake | None") -> None:
        tables = intake.finish() if intake else []
        with self._database.writing() as writer:
            log = writer.reader()
            if (log.marks(), last_mirrored(log.transaction)) != (self._marks, self._kept):
                raise _CopyMoved
            if not self._kept:
                writer.adopt_origin(shown.checkpoint.origin)
            if intake:
                intake.spool.store(writer, intake.tree.size, self._progress)
                _project_voids(writer, intake.voided)
            keep_mirrored(writer.transaction, shown)
        self._describe(shown.checkpoint)
        if not self._kept:
            remember_adopted(self._database, self._verdict)
        # So that the next pass need not read them again.
        self._open_tables.keep(Table(game, self._marks.erasures) for game in tables)

    def _show_fault(
        self, folder: "_EvidenceFolder", intake: "_Intake", target: Checkpoint
    ) -> _Exhibits:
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

    def _save(self, shown: Mirrored, fill: Callable[["_EvidenceFolder"], _Exhibits]) -> None:
        """The findings stand even if their evidence cannot be saved."""
        try:
            folder = _EvidenceFolder(self._evidence, shown, self._kept and self._kept.checkpoint)
            advice = folder.close(self._verdict.findings[0], self._source.url, *fill(folder))
        except (OSError, ThreecardError) as error:
            advice = f"The evidence could not be saved: {excerpt(error, 300)}"
        self._verdict.caveats.append(advice)


def _project_voids(writer: Writer, voided: list[tuple[int, int]]) -> None:
    """A game that was over had left memory by the time that it was voided, so it is read again."""
    for game_id, version in voided:
        log, changes = writer.reader(), Changes()
        events = log.events_of(game_id)
        before = projector.load(events[:version], texts=log.texts_of(game_id))
        projector.catch_up(after := before.copy(), events[version:])
        changes.project(after, before)
        writer.store(changes)


class _Intake:
    """Checks new appends and sets them aside. After a fault, they are set aside unchecked."""

    def __init__(
        self,
        resume: Callable[[int], Game],
        origin: str,
        last_game: int,
        tree: Edge,
        files: Sequence[IO[bytes]],
    ) -> None:
        self.tree, self.spool = tree, Spool(files[0])
        self.verdict = Verdict()
        self.faulty: LeafRow | None = None
        self._resume, self._origin = resume, origin
        self._last_game = last_game
        self._referees = Referees(files[1], origin)
        self._stored: dict[
            int, Game
        ] = {}  # The copy's open tables that have gone on, as they were.
        self.voided: list[tuple[int, int]] = []  # Each game, and its length before the void.

    def take(self, entry: FeedEntry) -> None:
        rows, leaf = _as_stored(entry)
        if not self.faulty and (findings := self._check(rows, leaf)):
            self.verdict.report(findings)
            self.faulty = leaf
        self.tree.extend([leaf_hash(*leaf[1:])])
        self.verdict.events += len(rows)
        self.spool.add(rows, (), leaf)

    def _check(self, rows: list[EventRow], leaf: LeafRow) -> list[Finding]:
        game_id = leaf.game_id
        if game_id > self._last_game + 1:
            return [missing_games(self._last_game + 1, game_id - 1)]
        if not rows:
            message = f"leaf {leaf.leaf} has no events."
            return [finding(Problem.LEAF_MISMATCH, message, game_id, leaf.seq)]
        if game_id > self._last_game:
            referee, self._last_game = Referee(game_id, self._origin), game_id
            self.verdict.games += 1
        elif not (referee := self._referees.take(game_id)).version:
            # Its events so far were checked when they came.
            stored = self._resume(game_id)
            referee.game, referee.version, referee.head = stored.copy(), stored.version, stored.head
            if stored.status == "open":
                self._stored[game_id] = stored
        if was_over := referee.is_over:
            self.voided.append((game_id, referee.version))
        if findings := referee.check(rows, [leaf]):
            return findings
        assert referee.game
        if referee.is_over and not was_over:
            self._project(referee.game)
        self._referees.put(referee)
        return []

    def _project(self, game: Game) -> None:
        self.spool.changes.project(game, self._stored.pop(game.game_id, None))

    def finish(self) -> list[Game]:
        """The tables that are still open, now that no more is to come."""
        tables = [referee.game for referee in self._referees.open.values() if referee.game]
        for game in tables:
            self._project(game)
        return tables


def _as_stored(entry: FeedEntry) -> StoredAppend:
    leaf = LeafRow(entry.leaf, entry.game, entry.seq, bytes.fromhex(entry.hash))
    return list(map(event_row, entry.events)), leaf


class _EvidenceFolder:
    """A folder, named after the server's checkpoint, and the command that confirms it.

    No file in it is replaced, or a server that was caught could spoil the proof on the next pass.
    """

    def __init__(self, parent: FilePath, shown: Mirrored, kept: Checkpoint | None) -> None:
        checkpoint, self._key = shown
        self._folder = _folder(parent, f"evidence-{checkpoint.size}-{checkpoint.root.hex()[:8]}")
        self.shown = self._save("server.checkpoint", checkpoint.note.encode())
        self.kept = self._save("earlier.checkpoint", kept.note.encode()) if kept else None

    def _save(self, name: str, content: bytes) -> Path:
        with saved(path := self._unused(name)) as file:
            file.write(content)
        return self._only_copy(name, path)

    def _paths(self, name: str) -> Iterator[Path]:
        yield self._folder / name
        yield from (self._folder / name.replace(".", f"-{number}.", 1) for number in count(2))

    def _unused(self, name: str) -> Path:
        return next(path for path in self._paths(name) if not os.path.lexists(path))

    def _only_copy(self, name: str, path: Path) -> Path:
        """So that a pass which finds the same again adds nothing."""
        first = next(each for each in self._paths(name) if filecmp.cmp(each, path, shallow=False))
        if first != path:
            path.unlink()
        return first

    def save_receipt(
        self,
        appends: Iterable[StoredAppend],
        last: LeafRow,
        checkpoint: Checkpoint,
        consistency: Sequence[bytes],
        must_fail: bool = False,
    ) -> Path | None:
        """For the leaf `last`, unless that would show nothing.

        The consistency proof leads from the tree that ends there to the checkpoint.
        """
        with saved(path := self._unused("receipt.jsonl")) as file:

            def hashes() -> Iterator[bytes]:
                for rows, leaf in islice(appends, last.leaf + 1):
                    if leaf.game_id == last.game_id:
                        file.write(lines_of(leaf.game_id, rows))
                    yield leaf_hash(*leaf[1:])

            file.write(header_line(checkpoint.origin))
            proof = prove_last_of(leaves := hashes(), last.leaf + 1, checkpoint.size, consistency)
            next(leaves, None)  # That writes the leaf's own events.
            file.write(to_line(ProofLine(str(Proof(last.leaf, proof, checkpoint)))))
        problems = _problems_in(path)
        if Problem.BAD_PROOF in problems or (must_fail and not problems):
            path.unlink()
            return None
        return self._only_copy("receipt.jsonl", path)

    def save_export(self, appends: Iterable[StoredAppend], origin: str) -> Path:
        with saved(path := self._unused("log.jsonl")) as file:
            file.write(header_line(origin))
            file.write(write_appends(file, appends)[1])
        return self._only_copy("log.jsonl", path)

    def close(self, found: Finding, url: str, log: Path | None, checkpoint: Path | None) -> str:
        """Write the file that ties the others together, and say how to check it."""
        name, held = log.name if log else None, [checkpoint.name] if checkpoint else []
        content = evidence_file(
            found.message, key=self._key, game=found.game, log=name, checkpoints=held
        )
        path = str(self._save("mirror.evidence.json", content))
        subject = [path] if log else [url, "--checkpoint", path]
        command = shlex.join(["threecard", "verify", *subject, "--key", str(self._key)])
        return printable(
            f"The evidence is in {self._folder}. Anyone can confirm it with: {command}"
        )


def _folder(parent: FilePath, name: str) -> Path:
    """The server may never show this again, so anywhere is better than nowhere."""
    try:
        (folder := Path(parent, name)).mkdir(parents=True, exist_ok=True)
    except OSError:
        return Path(mkdtemp(prefix=f"{name}-"))
    return folder


def _problems_in(receipt: Path) -> set[Problem]:
    with opened_log(receipt) as file:
        return {Problem(each.problem) for each in check_file(file, Anchors()).verdict.findings}
