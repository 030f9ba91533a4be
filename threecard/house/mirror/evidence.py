"""The files with which anyone can confirm what a mirror found."""

import filecmp
import os
import shlex
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, islice
from pathlib import Path
from tempfile import mkdtemp

from threecard.audit.anchors import Anchors
from threecard.audit.verdict import (
    Finding,
    Problem,
)
from threecard.audit.verify import FilePath, check_file
from threecard.house.transfer import write_appends
from threecard.ledger.evidence import evidence_file
from threecard.ledger.files import (
    ProofLine,
    header_line,
    lines_of,
    opened_log,
    to_line,
)
from threecard.ledger.merkle import leaf_hash, prove_last_of
from threecard.ledger.notes import Checkpoint, Proof
from threecard.ledger.records import LeafRow
from threecard.saving import saved
from threecard.store.leaf_order import StoredAppend
from threecard.store.signers import Mirrored
from threecard.text import printable


class EvidenceFolder:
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
