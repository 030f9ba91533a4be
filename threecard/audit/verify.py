"""Reading and checking what people hold, with no database.

A checkpoint, a receipt, a key or a policy is given as its text, or as the path of its file.
"""

import os
from collections.abc import Iterable
from io import BufferedReader, BytesIO
from typing import NoReturn

from threecard.audit.anchors import Anchors, Held
from threecard.audit.file_check import FileCheck
from threecard.audit.verdict import Problem, Verdict
from threecard.errors import BadInput, NotFound
from threecard.ledger.carried import is_page, receipt_in
from threecard.ledger.files import LogSource, opened_log
from threecard.ledger.notes import Checkpoint, VerifierKey
from threecard.ledger.policy import Policy
from threecard.results import Progress, no_progress
from threecard.text import MAX_FILE_BYTES, printable, quoted, read_text

FilePath = str | os.PathLike[str]
Checkpoints = FilePath | bytes | Iterable[FilePath | bytes]

_LARGEST_RECEIPT = 128 * MAX_FILE_BYTES
_ONLY_THE_RECEIPT = (
    "Only the receipt inside the page was checked. The page's own words are not signed, so "
    "compare them with the game that the receipt shows."
)


def read_anchors(
    checkpoint: Checkpoints | None = None,
    key: FilePath | None = None,
    policy: FilePath | None = None,
) -> Anchors:
    if isinstance(checkpoint, str | bytes | os.PathLike):
        checkpoint = [checkpoint]
    sources = [] if checkpoint is None else list(checkpoint)
    given = [_read_held(each, number, len(sources)) for number, each in enumerate(sources, 1)]
    return Anchors(given=given, key=read_key(key), policy=read_policy(policy))


def read_checkpoint(source: FilePath | bytes) -> Checkpoint:
    return _read_held(source, 1, 1).checkpoint


def _read_held(source: FilePath | bytes, number: int, count: int) -> Held:
    """A checkpoint, or the one in a receipt."""
    if isinstance(source, bytes) or (isinstance(source, str) and "\n" in source):
        label, name = "The text" if count == 1 else f"Text {number}", f"checkpoint {number}"
        text = source.decode(errors="surrogateescape") if isinstance(source, bytes) else source
    else:
        label = printable(os.fspath(source))
        name = f"the checkpoint {label}"
        if os.path.isfile(source) and MAX_FILE_BYTES < os.path.getsize(source) <= _LARGEST_RECEIPT:
            return _held_in_receipt(source, f"{label} is over a checkpoint's limit of 1 MB, and")
        text = read_text(source, "checkpoint file")
    text = text.lstrip("\ufeff").strip()
    if text.startswith(("{", "<")):
        return _held_in_receipt(text.encode(errors="surrogatepass"), label)
    try:
        # Editors and mail change the white space around lines, which is no part of a checkpoint.
        checkpoint = Checkpoint.parse("".join(f"{line.strip()}\n" for line in text.split("\n")))
    except BadInput as error:
        raise BadInput(f"{label} is not a signed checkpoint: {error}.", "checkpoint") from None
    return Held(checkpoint, "the given checkpoint" if count == 1 else name)


def _held_in_receipt(source: LogSource, label: str) -> Held:
    """A log that extends a sound receipt's checkpoint holds that game, just as it is shown."""

    def refuse_export(*_: object) -> NoReturn:
        raise BadInput("It is an export, which is not signed.")

    check = FileCheck(Anchors(), refuse_export)
    try:
        with opened_log(source, no_progress) as file:
            findings = check.run(_receipt_in(file)).findings
        # The hashes and the proof have been checked even in a game of a later format.
        faults = [each for each in findings if each.problem != Problem.UNSUPPORTED_FORMAT]
        if faults or check.proof is None:
            raise BadInput(faults[0].message if faults else "It has no proof.")
    except BadInput as error:
        raise BadInput(f"{label} is not a sound receipt. {error}", "checkpoint") from None
    return Held(check.proof.checkpoint, f"the checkpoint in game {check.rows[0].game_id}'s receipt")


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
    """The file may also be a game's report, which carries a receipt."""
    with opened_log(file, progress) as log:
        is_report = is_page(log)
        check = check_file(_receipt_in(log), anchors)
    if check.verdict.ok and not check.verdict.games:
        raise NotFound("The export has no games, so there is nothing to verify.")
    if is_report:
        check.verdict.caveats.append(_ONLY_THE_RECEIPT)
    return check


def _receipt_in(file: BufferedReader) -> BufferedReader:
    return BufferedReader(BytesIO(receipt_in(file))) if is_page(file) else file
