"""An event's record and its hash.

record = {"at":"…","data":…,"game":…,"seq":…,"type":"…"}     canonical JSON, RFC 8785
hash   = SHA-256(previous hash ‖ record)                       32 zero bytes before the first
"""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from hashlib import sha256
from operator import itemgetter

GENESIS = bytes(32)
MAX_NUMBER = 2**53 - 1  # The largest that canonical JSON holds exactly.

# Rows as an honest store holds them. In a damaged one, any column may hold anything.
EventRow = tuple[int, int, str, str, int, bytes]  # game_id, seq, type, data, recorded_at, hash
LeafRow = tuple[int, int, int, bytes]  # leaf, game_id, seq, hash

entry_of = itemgetter(2, 3)  # An event row's type and data.

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


def milliseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // _MILLISECOND


_TIMES = range(
    milliseconds(datetime.min.replace(tzinfo=UTC)),
    milliseconds(datetime.max.replace(tzinfo=UTC)) + 1,
)


@lru_cache(maxsize=256, typed=True)
def format_time(at: int) -> str:
    """`2026-01-31T09:30:00.000Z`, or the empty text for a value that is no time."""
    if type(at) is not int or at not in _TIMES:
        return ""
    return (_EPOCH + at * _MILLISECOND).isoformat(timespec="milliseconds")[:-6] + "Z"


@lru_cache(maxsize=256)
def parse_time(text: str) -> int:
    """The inverse of `format_time`. Any other spelling raises ValueError."""
    try:
        at = milliseconds(datetime.fromisoformat(text))
        if format_time(at) == text:
            return at
    except (ValueError, TypeError):
        pass
    raise ValueError("its time is not written like 2026-01-31T09:30:00.000Z")


def chain(
    game: int, version: int, head: bytes, entries: Iterable[tuple[str, str]], times: Iterable[int]
) -> list[EventRow]:
    """The rows for events that follow event number `version`, whose hash is `head`."""
    rows = []
    middle = f',"game":{game},"seq":'
    opening, opened_at = "", None
    for (kind, data), at in zip(entries, times):  # noqa: B905 (the keyword is slow)
        if at != opened_at:
            opening, opened_at = f'{{"at":"{format_time(at)}","data":', at
        version += 1
        head = sha256(
            head + f'{opening}{data}{middle}{version},"type":"{kind}"}}'.encode()
        ).digest()
        rows.append((game, version, kind, data, at, head))
    return rows
