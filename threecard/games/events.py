"""An event, and its stored form: its type's name and canonical JSON."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import ClassVar

import msgspec
from msgspec import Struct

from threecard.cards.shuffles import is_hex_256
from threecard.errors import BadInput
from threecard.ledger.records import Entry
from threecard.text import excerpt, quoted

FORMAT = 3  # That of every new game.
HOUSE = 0  # The house's number where an event names a player.

canonical_json = msgspec.json.Encoder(order="sorted").encode


class Event(Struct, frozen=True, forbid_unknown_fields=True, cache_hash=True):
    """Something that happened in a game. The class's name is the stored type."""

    recurs: ClassVar[bool] = False  # Whether equal ones are common enough to remember.
    text_fields: ClassVar[tuple[str, ...]] = ()  # Those that hold the hash of an erasable text.


def _encode(event: Event) -> Entry:
    return type(event).__name__, canonical_json(event).decode()


_encode_cached = lru_cache(maxsize=8192)(_encode)


def encode(events: Iterable[Event]) -> list[Entry]:
    return [_encode_cached(each) if each.recurs else _encode(each) for each in events]


def decoder_of(family: type[Event]) -> Callable[[str, str], Event]:
    """Gives the event of this family that is stored exactly so. Anything else raises BadInput."""
    decoders = {kind.__name__: msgspec.json.Decoder(kind) for kind in family.__subclasses__()}
    recurring = {kind.__name__ for kind in family.__subclasses__() if kind.recurs}

    def read(kind: str, data: str) -> Event:
        if kind not in decoders:
            raise BadInput(f"{quoted(kind)} is not a type of event.")
        try:
            event: Event = decoders[kind].decode(data)
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            raise BadInput(f"Its data does not fit {kind}: {excerpt(error, 300)}") from None
        if (canonical := _encode(event)[1]) != data:
            raise BadInput(
                f"Its data is not in canonical form, which is {excerpt(canonical, 400)}."
            )
        return event

    read_cached = lru_cache(maxsize=8192)(read)

    def decode(kind: str, data: str) -> Event:
        if type(kind) is not str or type(data) is not str:
            raise BadInput("Its type or its data is not stored as text.")
        return (
            read_cached(kind, data) if kind in recurring and len(data) < 999 else read(kind, data)
        )

    return decode


def check_hex(text: str, field: str) -> None:
    if not is_hex_256(text):
        raise BadInput(f"A {field} is 64 lower-case hex digits.", field)
