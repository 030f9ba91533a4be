"""Text from outside: decoding files as people save them, and showing it without harm."""

import codecs
import os
import unicodedata
from collections.abc import Iterable

from threecard.errors import BadInput

MAX_FILE_BYTES = 1024 * 1024

# UTF-32 comes first because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Line separators and the controls that reorder text could make one name pass for another.
_DISRUPTIVE = frozenset("\u2028\u2029\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def encoding_of(start: bytes) -> str:
    """The encoding of a file that begins with these bytes."""
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    if len(start) >= 2 and start[:2].count(0) == 1:
        return "utf-16-be" if start[0] == 0 else "utf-16-le"
    return "utf-8-sig"


def read_text(path: str | os.PathLike[str], kind: str) -> str:
    """A small file's text, with its line ends made `\\n`."""
    label = f"The {kind} {printable(os.fspath(path))}"
    try:
        with open(path, "rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise BadInput(f"{label} cannot be read: {error.strerror}.") from None
    if len(content) > MAX_FILE_BYTES:
        raise BadInput(f"{label} is larger than the limit of 1 MB.")
    try:
        text = content.decode(encoding_of(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{label} is not Unicode text (line {line}). Save it as UTF-8.") from None
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def printable(text: str) -> str:
    """The text with everything that could steer a terminal spelled out as an escape."""
    if text.isprintable():
        return text
    return "".join(
        ascii(char)[1:-1]
        if char in _DISRUPTIVE or unicodedata.category(char) in ("Cc", "Cs")
        else char
        for char in text
    )


def excerpt(value: object, limit: int = 120) -> str:
    """Any value, however damaged or long, as a short piece of a message."""
    text = value.hex() if isinstance(value, bytes) else str(value)
    return printable(text[:limit]) + ("..." if len(text) > limit else "")


def quoted(value: object) -> str:
    return f'"{excerpt(value, 60)}"'


def listed(items: Iterable[object], last: str = "and") -> str:
    """`1`, `1 and 2`, `1, 2 and 3`."""
    *others, final = map(str, items)
    return f"{', '.join(others)} {last} {final}" if others else final


def counted(number: int, singular: str, plural: str | None = None) -> str:
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"
