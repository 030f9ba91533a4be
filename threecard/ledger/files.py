"""Exports and receipts: JSON Lines, written in canonical form and read in any."""

import io
import json
import re
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple, NoReturn

import msgspec
from msgspec import Meta, Struct

from threecard.errors import BadInput
from threecard.ledger.records import MAX_NUMBER, EventRow, LeafRow, format_time, parse_time
from threecard.text import MAX_FILE_BYTES, encoding_of, excerpt, quoted

FILE_FORMAT = "threecard-log"
FILE_VERSION = 1

is_origin = re.compile("threecard/[0-9a-f]{32}").fullmatch

_Count = Annotated[int, Meta(ge=0, le=MAX_NUMBER)]
_Ordinal = Annotated[int, Meta(ge=1, le=MAX_NUMBER)]
HexHash = Annotated[str, Meta(pattern="^[0-9a-f]{64}$", max_length=64)]


class _Line(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Header(_Line, frozen=True):
    format: str
    origin: str
    version: int


class EventLine(_Line, frozen=True):
    """An event's record and its hash."""

    at: str
    data: Any
    game: _Ordinal
    hash: HexHash
    seq: _Ordinal
    type: str


class LeafLine(_Line, frozen=True):
    game: _Ordinal
    hash: HexHash
    leaf: _Count
    seq: _Ordinal


class EndLine(_Line, frozen=True):
    root: HexHash
    size: _Count


class ProofLine(_Line, frozen=True):
    proof: str


class Damage(NamedTuple):
    """A line that cannot be read, with the game and event that it seems to be."""

    reason: str
    game: int | None = None
    seq: int | None = None


def _refuse_fraction(text: str) -> NoReturn:
    raise ValueError(f"{excerpt(text)} is not written as a whole number")


_canonical = msgspec.json.Encoder(order="sorted").encode
_parse = msgspec.json.Decoder(float_hook=_refuse_fraction).decode
_UNREADABLE = (ValueError, TypeError, RecursionError, msgspec.MsgspecError)
_KINDS = {
    "data": EventLine,
    "leaf": LeafLine,
    "root": EndLine,
    "proof": ProofLine,
    "format": Header,
}


def to_line(line: _Line) -> bytes:
    return _canonical(line) + b"\n"


def header_line(origin: str) -> bytes:
    return to_line(Header(FILE_FORMAT, origin, FILE_VERSION))


def event_line(row: EventRow) -> EventLine:
    """A stored row as a line. Damage is carried over as text, so that the line fails as well."""
    game, seq, kind, data, at, digest = row
    try:
        value = _parse(data)
        intact = _canonical(value).decode() == data
    except _UNREADABLE:
        intact = False
    return EventLine(
        at=format_time(at) or str(at),
        data=value if intact else str(data),
        game=game,
        hash=_hex(digest),
        seq=seq if type(seq) is int else 0,
        type=str(kind),
    )


def leaf_line(row: LeafRow) -> LeafLine:
    index, game, seq, digest = row
    return LeafLine(game=game, hash=_hex(digest), leaf=index, seq=seq)


def _hex(digest: object) -> str:
    return digest.hex() if isinstance(digest, bytes) else repr(digest)


def data_text(line: EventLine) -> str:
    return _canonical(line.data).decode()


def event_row(line: EventLine) -> EventRow:
    data = data_text(line)
    return line.game, line.seq, line.type, data, parse_time(line.at), bytes.fromhex(line.hash)


Line = Header | EventLine | LeafLine | EndLine | ProofLine | Damage


def read_line(text: str) -> Line:
    value = None
    try:
        value = _parse(text)
        if _canonical(value).decode() != text:
            # The fast parser lets a repeated key through, and a canonical line cannot have one.
            json.loads(text, object_pairs_hook=_refuse_repeats)
        kind = next((kind for key, kind in _KINDS.items() if key in value), None)
        if kind is None:
            return Damage("it is not a header, an event, a leaf, an end or a proof")
        line: Line = msgspec.convert(value, kind)
        if type(line) is EventLine:
            parse_time(line.at)
    except _UNREADABLE as error:
        place = (value.get("game"), value.get("seq")) if isinstance(value, dict) else ()
        numbers = (n if type(n) is int and 0 < n <= MAX_NUMBER else None for n in place)
        return Damage(excerpt(error, 200), *numbers)
    return line


def _refuse_repeats(pairs: list[tuple[str, object]]) -> None:
    seen = set()
    for key, _ in pairs:
        if key in seen:
            raise ValueError(f"the key {quoted(key)} is repeated")
        seen.add(key)


def read_log(file: io.BufferedReader) -> tuple[str, Iterator[tuple[int, Line]]]:
    """A file's origin, and the lines after its header with their numbers."""
    lines = _numbered_lines(file)
    _, header = next(lines, (0, None))
    if not isinstance(header, Header) or header.format != FILE_FORMAT:
        raise BadInput("This is not a threecard export or receipt: it has no valid header line.")
    if header.version != FILE_VERSION:
        raise BadInput(
            f"The file has version {excerpt(header.version)}, and this release reads version "
            f"{FILE_VERSION}. Upgrade threecard."
        )
    if not is_origin(header.origin):
        raise BadInput(f"The header's origin, {quoted(header.origin)}, is not a threecard log's.")
    return header.origin, lines


def _numbered_lines(file: io.BufferedReader) -> Iterator[tuple[int, Line]]:
    encoding = encoding_of(file.peek(4))
    # Bytes that are not UTF-8 become lone surrogates, which the parser then refuses by line.
    reader = io.TextIOWrapper(file, encoding, errors="surrogateescape")
    number = 0
    try:
        while text := reader.readline(MAX_FILE_BYTES + 1):
            number += 1
            if len(text) > MAX_FILE_BYTES:
                yield number, Damage("it is longer than the limit of 1 MB")
                return
            if text := text.strip(" \t\n\ufeff"):
                yield number, read_line(text)
    except UnicodeError:
        yield number + 1, Damage(f"it is not {encoding} text")
