"""Files that carry a receipt: a game's HTML report, and the evidence of a house's fault.

Evidence is one JSON object, whoever writes it. `log` is a receipt or an export, and `checkpoints`
are checkpoints or receipts that the house must extend. Each is a text, or the name of a file beside
the evidence. All else in it is its writer's word.
"""

import binascii
import json
import re
from base64 import b64decode, b64encode
from collections.abc import Sequence
from io import BufferedReader
from pathlib import Path

import msgspec

from threecard.errors import BadInput
from threecard.text import MAX_FILE_BYTES, encoding_of, excerpt, quoted

_FORMAT, _VERSION = "threecard-evidence", 1
_PREFIX = "data:application/jsonl;base64,"
_LINK = re.compile(f'href="{_PREFIX}([^"]*)"')  # No name can pass for one: its quotes are escaped.
_LARGEST = 256 * MAX_FILE_BYTES
_NOT_ONE = "This is not a threecard export or receipt"


class Evidence(msgspec.Struct, frozen=True):
    """The last release's has only a `problem` and its writer's account."""

    problem: str
    version: int = 0
    log: str | None = None
    checkpoints: list[str] = []


def evidence_file(
    problem: str,
    *,
    key: object = None,
    game: int | None = None,
    log: str | None = None,
    checkpoints: Sequence[str] = (),
    **account: object,
) -> bytes:
    about = {"problem": problem, "key": key and str(key), "game": game}
    held = {"log": log, "checkpoints": list(checkpoints)}
    document = {"format": _FORMAT, "version": _VERSION} | about | held | account
    return json.dumps(document, indent=2).encode() + b"\n"


def is_evidence(file: BufferedReader) -> bool:
    start = _start_of(file)
    has_its_keys = re.search(r'"(problem|checkpoints)"\s*:', start)
    return start.startswith("{") and bool(has_its_keys) and '"threecard-log"' not in start


def read_evidence(file: BufferedReader) -> Evidence:
    try:
        evidence = msgspec.convert(json.loads(_text_of(file)), Evidence)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise BadInput(f"This file of evidence cannot be read: {excerpt(error, 200)}.") from None
    if evidence.version > _VERSION:
        raise BadInput("This evidence is from a newer release. Upgrade threecard.")
    if not (evidence.log or evidence.checkpoints):
        raise BadInput(
            "This evidence holds nothing that the house signed, only its writer's account: "
            f"{quoted(evidence.problem)}. Verify the receipts that were saved with it."
        )
    return evidence


def exhibit(item: str, folder: Path | None) -> bytes | Path:
    """What an entry of `log` or `checkpoints` stands for. A stranger may have written it."""
    if "\n" in item:
        return item.encode(errors="surrogatepass")
    if (
        folder is None
        or not re.fullmatch(r"[^/\\:\0]{1,255}", item)
        or not (folder / item).is_file()
    ):
        raise BadInput(f"The evidence names the file {quoted(item)}, which is not beside it.")
    return folder / item


def link_to(receipt: bytes) -> str:
    return _PREFIX + b64encode(receipt).decode()


def is_report(file: BufferedReader) -> bool:
    return _start_of(file).startswith("<")


def receipt_in_report(page: BufferedReader) -> bytes:
    links = _LINK.findall(_text_of(page))
    if len(links) != 1:
        carries = "several receipts" if links else "no receipt"
        raise BadInput(f"{_NOT_ONE}, but a page that carries {carries}.")
    try:
        return b64decode("".join(links[0].split()), validate=True)
    except (binascii.Error, ValueError):
        raise BadInput("The receipt in this page is damaged, and cannot be read.") from None


def _start_of(file: BufferedReader) -> str:
    start = file.peek(4096)[:4096]
    return start.decode(encoding_of(start), "ignore").lstrip()


def _text_of(file: BufferedReader) -> str:
    content = file.read(_LARGEST + 1)
    if len(content) > _LARGEST:
        raise BadInput(f"{_NOT_ONE}, and it is too large to be a game's report or evidence.")
    return content.decode(encoding_of(content), "replace")
