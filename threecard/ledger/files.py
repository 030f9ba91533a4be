"""Exports and receipts: JSON Lines, written in canonical form and read in any."""

import io
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, BinaryIO, Literal, NamedTuple, NoReturn

import msgspec
from msgspec import Meta, Struct

from threecard.errors import BadInput, Unavailable
from threecard.ledger.records import MAX_NUMBER, EventRow, LeafRow, format_time, parse_time
from threecard.ledger.texts import SaltedText
from threecard.live_files import open_to_read
from threecard.text import MAX_FILE_BYTES, encoding_of, excerpt, printable, quoted, refuse_garbled

LogSource = str | os.PathLike[str] | BinaryIO | bytes

FILE_FORMAT = "threecard-log"
FILE_VERSION = 2  # Of a file with text or hand lines. Any other keeps 1, for older verifiers.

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


class TextLine(_Line, frozen=True):
    """What a hash in an event stands for."""

    field: Literal["name", "by", "reason"]
    game: _Ordinal
    salt: Annotated[str, Meta(pattern="^[0-9a-f]{32}$", max_length=32)]
    seq: _Ordinal
    text: str


class HandLine(_Line, frozen=True):
    """Cards that the house told a seat, with its signature."""

    cards: list[str]
    game: _Ordinal
    player: _Ordinal
    round: _Ordinal
    signature: Annotated[str, Meta(pattern="^[0-9a-f]{128}$", max_length=128)]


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
    "salt": TextLine,
    "cards": HandLine,
}


def to_line(line: _Line) -> bytes:
    return _canonical(line) + b"\n"


def header_line(origin: str, has_texts_or_hands: bool = False) -> bytes:
    return to_line(Header(FILE_FORMAT, origin, FILE_VERSION if has_texts_or_hands else 1))


def lines_of(game_id: int, rows: Iterable[EventRow], texts: Iterable[SaltedText] = ()) -> bytes:
    """Some events of one game, and then their texts."""
    text_lines = (
        TextLine(each.field, game_id, _hex(each.salt), each.seq, str(each.text))  # type: ignore[arg-type]
        for each in texts
    )
    return b"".join([*map(to_line, map(event_line, rows)), *map(to_line, text_lines)])


def salted_text(line: TextLine) -> SaltedText:
    return SaltedText(line.seq, line.field, bytes.fromhex(line.salt), line.text)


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
    try:
        at: Any = parse_time(line.at)
    except ValueError:
        at = line.at  # For the audit to report.
    return EventRow(line.game, line.seq, line.type, data_text(line), at, bytes.fromhex(line.hash))


Line = Header | EventLine | LeafLine | EndLine | ProofLine | TextLine | HandLine | Damage


def read_line(text: str) -> Line:
    value = None
    try:
        value = _parse(text)
        if _canonical(value).decode() != text:
            # The fast parser lets a repeated key through, and a canonical line cannot have one.
            json.loads(text, object_pairs_hook=_refuse_repeats)
        kind = next((kind for key, kind in _KINDS.items() if key in value), None)
        if kind is None:
            return Damage("it is not a header, an event, a text, a hand, a leaf, an end or a proof")
        line: Line = msgspec.convert(value, kind)
        if type(line) is EventLine:
            parse_time(line.at)
    except UnicodeEncodeError:
        return Damage("it is not UTF-8. If the file was saved in another encoding, get it again")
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


_OTHER_FILES = {
    b"SQLite format 3": " It is a database, which `threecard audit --db FILE` checks.",
    **dict.fromkeys(
        (b"\x1f\x8b", b"PK\x03\x04", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"BZh"),
        " It is compressed, so unpack it first.",
    ),
}


def read_log(
    file: io.BufferedReader, if_garbled: Callable[[BadInput], None] | None = None
) -> tuple[str, Iterator[tuple[int, Line]]]:
    """A file's origin, and the lines after its header with their numbers.

    `if_garbled` is told once if a shell seems to have changed the file's encoding. A name may only
    look so, which makes it the likely cause of a failure, and no reason for one.
    """
    start = file.peek(16)
    hint = next((hint for mark, hint in _OTHER_FILES.items() if start.startswith(mark)), "")
    lines = _numbered_lines(file, if_garbled)
    _, header = next(lines, (0, None))
    if not isinstance(header, Header) or header.format != FILE_FORMAT:
        raise BadInput(
            f"This is not a threecard export or receipt: it has no valid header line.{hint}"
        )
    if not 1 <= header.version <= FILE_VERSION:
        raise BadInput(
            f"The file has version {excerpt(header.version)}, and this release reads up to "
            f"version {FILE_VERSION}. Upgrade threecard."
        )
    if not is_origin(header.origin):
        raise BadInput(f"The header's origin, {quoted(header.origin)}, is not a threecard log's.")
    return header.origin, lines if header.version > 1 else _of_version_1(lines)


def _of_version_1(lines: Iterator[tuple[int, Line]]) -> Iterator[tuple[int, Line]]:
    for number, line in lines:
        if isinstance(line, TextLine | HandLine):
            line = Damage("a file of version 1 has no text or hand lines", line.game)
        yield number, line


def _numbered_lines(
    file: io.BufferedReader, if_garbled: Callable[[BadInput], None] | None
) -> Iterator[tuple[int, Line]]:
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
            if if_garbled and not text.isascii():
                try:
                    refuse_garbled(text, encoding, "The file", in_any_script=True)
                except BadInput as error:
                    if_garbled(error)
                    if_garbled = None
            if text := text.strip(" \t\n\ufeff"):
                yield number, read_line(text)
    except UnicodeError:
        yield number + 1, Damage(f"it is not {encoding} text")


class _Watched(io.RawIOBase):
    """A file that reports how much of it has been read."""

    def __init__(self, file: BinaryIO, total: int, progress: Callable[[int, int], None]) -> None:
        self._file, self._total, self._progress, self._done = file, total, progress, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._done += len(data)
        self._progress(self._done, self._total)
        return len(data)


@contextmanager
def opened_log(
    source: LogSource, progress: Callable[[int, int], None] = lambda *_: None
) -> Iterator[io.BufferedReader]:
    if isinstance(source, bytes):
        source = io.BytesIO(source)
    if not isinstance(source, str | os.PathLike):
        yield io.BufferedReader(_Watched(source, 0, progress))
        return
    name = printable(os.fspath(source))
    try:
        file = open_to_read(source)
    except OSError as error:
        raise BadInput(f"The file {name} cannot be read: {error.strerror}.") from None
    try:
        with file:
            yield io.BufferedReader(_Watched(file, os.fstat(file.fileno()).st_size, progress))
    except OSError as error:
        raise Unavailable(f"The file {name} could not be checked: {error.strerror}.") from None
