"""Reading and checking what people hold, with no database.

A checkpoint, a receipt, a key or a policy is given as its text, or as the path of its file.
"""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from io import BufferedReader, BytesIO
from pathlib import Path
from typing import NoReturn

from threecard.audit.anchors import Anchors, Held
from threecard.audit.file_check import FileCheck
from threecard.audit.verdict import Problem, Verdict
from threecard.errors import BadInput, NotFound
from threecard.known_houses import known_keys
from threecard.ledger.evidence import (
    Evidence,
    exhibit,
    is_evidence,
    is_report,
    read_evidence,
    receipt_in_report,
)
from threecard.ledger.files import LogSource, opened_log
from threecard.ledger.notes import Checkpoint, VerifierKey
from threecard.ledger.policy import Policy
from threecard.results import Progress, no_progress
from threecard.text import MAX_FILE_BYTES, excerpt, printable, quoted, read_text

FilePath = str | os.PathLike[str]
Checkpoints = FilePath | bytes | Iterable[FilePath | bytes]

_LARGEST_RECEIPT = 128 * MAX_FILE_BYTES
_ONLY_THE_RECEIPT = (
    "Only the receipt inside the page was checked. The page's own words are not signed, so "
    "compare them with the game that the receipt shows."
)
_UNKNOWN_SIGNER = (
    "No key that this machine knows has signed this receipt, so anyone could have made it. Get the "
    "house's key from somewhere that you trust, and pass it as --key."
)


def read_anchors(
    checkpoint: Checkpoints | None = None,
    key: FilePath | None = None,
    policy: FilePath | None = None,
) -> Anchors:
    if isinstance(checkpoint, str | bytes | os.PathLike):
        checkpoint = [checkpoint]
    sources = [] if checkpoint is None else list(checkpoint)
    given = [
        held
        for number, each in enumerate(sources, 1)
        for held in _read_held(each, number if len(sources) > 1 else None)
    ]
    return Anchors(given=given, key=read_key(key), policy=read_policy(policy))


def read_checkpoint(source: FilePath | bytes) -> Checkpoint:
    return next(_read_held(source)).checkpoint


def _read_held(
    source: FilePath | bytes, number: int | None = None, may_be_evidence: bool = True
) -> Iterator[Held]:
    """A checkpoint, the one in a receipt, or those in evidence. `number` is its place in a list."""
    log: LogSource = source
    if isinstance(source, bytes) or (isinstance(source, str) and "\n" in source):
        label, name = f"Text {number}" if number else "The text", f"checkpoint {number}"
        text = source.decode(errors="surrogateescape") if isinstance(source, bytes) else source
    else:
        label = printable(os.fspath(source))
        name = f"the checkpoint {label}"
        if os.path.isfile(source) and MAX_FILE_BYTES < os.path.getsize(source) <= _LARGEST_RECEIPT:
            text, label = "", f"{label} is over a checkpoint's limit of 1 MB, and"
        else:
            text = read_text(source, "checkpoint file") or "\n"
    if text:
        text = text.lstrip("\ufeff").strip()
        if not text.startswith(("{", "<")):
            yield Held(_parse_checkpoint(text, label), name if number else "the given checkpoint")
            return
        log = text.encode(errors="surrogatepass")
    with opened_log(log) as file:
        if may_be_evidence and is_evidence(file):
            evidence = read_evidence(file)
            yield from _held_in(evidence.checkpoints or [evidence.log or ""], _folder_of(source))
        else:
            yield _held_in_receipt(file, label)


def _parse_checkpoint(text: str, label: str) -> Checkpoint:
    try:
        # Editors and mail change the white space around lines, which is no part of a checkpoint.
        return Checkpoint.parse("".join(f"{line.strip()}\n" for line in text.split("\n")))
    except BadInput as error:
        raise BadInput(f"{label} is not a signed checkpoint: {error}.", "checkpoint") from None


def _held_in_receipt(file: BufferedReader, label: str) -> Held:
    """A log that extends a sound receipt's checkpoint holds that game, just as it is shown."""

    def refuse_export(*_: object) -> NoReturn:
        raise BadInput("It is an export, which is not signed.")

    check = FileCheck(Anchors(), refuse_export)
    try:
        findings = check.run(_receipt_in(file)).findings
        # The hashes and the proof have been checked even in a game of a later format.
        faults = [each for each in findings if each.problem != Problem.UNSUPPORTED_FORMAT]
        if faults or check.proof is None:
            raise BadInput(faults[0].message if faults else "It has no proof.")
    except BadInput as error:
        raise BadInput(f"{label} is not a sound receipt. {error}", "checkpoint") from None
    return Held(check.proof.checkpoint, f"the checkpoint in game {check.rows[0].game_id}'s receipt")


def _held_in(items: list[str], folder: Path | None) -> Iterator[Held]:
    for number, item in enumerate(items, 1):
        yield from _read_held(exhibit(item, folder), number, may_be_evidence=False)


def _folder_of(source: LogSource) -> Path | None:
    return Path(source).parent if isinstance(source, str | os.PathLike) else None


def read_policy(source: FilePath | None) -> Policy | None:
    if source is None:
        return None
    if isinstance(source, str) and "\n" in source:
        label, text = "The policy", source.lstrip("\ufeff").replace("\r\n", "\n")
    else:
        label = f"The policy {printable(os.fspath(source))}"
        # A policy's names and comments are bytes, which need not be UTF-8.
        text = read_text(source, "policy", errors="backslashreplace")
    try:
        return Policy.parse(text)
    except BadInput as error:
        raise BadInput(f"{label} cannot be used: {error}.", "policy") from None


def read_key(source: FilePath | None) -> VerifierKey | None:
    if source is None:
        return None
    given, is_file = os.fspath(source), os.path.exists(source)
    text = read_text(source, "key file") if is_file else given
    try:
        return VerifierKey.parse(text)
    except BadInput as error:
        # A signing key that was pasted by mistake is not repeated.
        shown = "The value of --key" if "PRIVATE" in given else quoted(given)
        fault = "does not hold" if is_file else "is neither a file nor"
        raise BadInput(
            f"{shown} {fault} a verifier key: {error}. `threecard key` prints a log's.", "key"
        ) from None


def check_file(file: BufferedReader, anchors: Anchors) -> FileCheck:
    check = FileCheck(anchors)
    check.run(file)
    if check.game and check.verdict.ok:
        check.verdict.game = check.game.view()
    return check


def verify(
    file: LogSource,
    *,
    checkpoint: Checkpoints | None = None,
    key: FilePath | None = None,
    policy: FilePath | None = None,
    progress: Progress = no_progress,
) -> Verdict:
    """Check an export or a receipt. `checkpoint` is one or more checkpoints or receipts."""
    return verified(file, read_anchors(checkpoint, key, policy), progress).verdict


def verified(file: LogSource, anchors: Anchors, progress: Progress = no_progress) -> FileCheck:
    """The file may also be a game's report or evidence, which carry a receipt."""
    anchors = replace(anchors, known_keys=known_keys)
    with opened_log(file, progress) as log:
        if is_evidence(log):
            check = _check_evidence(read_evidence(log), _folder_of(file), anchors, progress)
        elif is_report(log):
            check = check_file(_receipt_in(log), anchors)
            check.verdict.caveats.append(_ONLY_THE_RECEIPT)
        else:
            check = check_file(log, anchors)
    verdict = check.verdict
    if verdict.ok and not verdict.games:
        raise NotFound("The export has no games, so there is nothing to verify.")
    if verdict.ok and check.proof and not verdict.anchored:
        verdict.ok, verdict.unverified = False, True
        verdict.caveats.insert(0, _UNKNOWN_SIGNER)
    return check


def _check_evidence(
    evidence: Evidence, folder: Path | None, anchors: Anchors, progress: Progress
) -> FileCheck:
    if evidence.log is None:
        raise BadInput(
            "This evidence holds no receipt, only checkpoints. Hold the server to them: "
            "threecard verify URL --checkpoint THIS_FILE"
        )
    anchors = replace(anchors, alleged=list(_held_in(evidence.checkpoints, folder)))
    with opened_log(exhibit(evidence.log, folder), progress) as log:
        check = check_file(log, anchors)
    if check.verdict.ok:
        check.verdict.caveats.append(
            f"Nothing in this file proves its writer's claim: {excerpt(evidence.problem, 400)}"
        )
    return check


def _receipt_in(file: BufferedReader) -> BufferedReader:
    return BufferedReader(BytesIO(receipt_in_report(file))) if is_report(file) else file
