"""The limits of the log's format. Input and stored events are held to the same ones."""

import re
import unicodedata
from collections.abc import Sequence

from threecard.errors import BadInput
from threecard.text import counted, quoted

PLAYERS = range(2, 101)
HAND_SIZES = range(3, 8)
DECKS = range(1, 9)
JOKERS = range(9)
ROUNDS = range(1, 10_001)
TIMEOUTS = range(1, 2**31)
MAX_CARDS_DEALT = 60_000
MAX_NAME = 40
MAX_REASON = 500

_MOST_COMPOSED = 4  # NFC makes one character of at most this many.

# Controls (Cc), and the surrogates that UTF-8 cannot hold.
_FORBIDDEN = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def check_number(value: object, allowed: range, field: str) -> None:
    if type(value) is not int or value not in allowed:
        raise BadInput(
            f"{field} must be a whole number from {allowed[0]:,} to {allowed[-1]:,}, "
            f"not {quoted(value)}.",
            field,
        )


def check_pack(decks: int, jokers: int) -> None:
    check_number(decks, DECKS, "decks")
    check_number(jokers, JOKERS, "jokers")


def check_rounds(rounds: int, cards_per_round: int) -> None:
    check_number(rounds, ROUNDS, "rounds")
    if rounds * cards_per_round > MAX_CARDS_DEALT:
        raise BadInput(
            f"A game deals at most {MAX_CARDS_DEALT:,} cards, which is "
            f"{MAX_CARDS_DEALT // cards_per_round:,} of these rounds.",
            "rounds",
        )


def check_text(text: str, field: str, longest: int = MAX_NAME) -> None:
    if not 1 <= len(text) <= longest:
        raise BadInput(
            f"{field}: {quoted(text)} has {counted(len(text), 'character')}, "
            f"and 1 to {longest} are allowed.",
            field,
        )
    if _FORBIDDEN.search(text):
        raise BadInput(f"{field}: {quoted(text)} holds a control character or is not text.", field)


def clean_text(text: str, field: str, longest: int = MAX_NAME) -> str:
    """A name or a reason as it is stored: trimmed, in NFC, and within the limits."""
    if not isinstance(text, str):
        raise BadInput(f"{field} must be text, not {quoted(text)}.", field)
    text = text.strip()
    # Normalising can take quadratic time, so it is not spent on what is too long anyway.
    if len(text) <= longest * _MOST_COMPOSED:
        text = unicodedata.normalize("NFC", text)
    check_text(text, field, longest)
    return text


def read_players(players: int | Sequence[str]) -> tuple[int, tuple[str, ...]]:
    """The number of seats and their names, from a number or from a list of names."""
    if isinstance(players, int | str) or not isinstance(players, Sequence):
        check_number(players, PLAYERS, "players")
        return int(players), ()
    if len(players) not in PLAYERS:
        raise BadInput(f"A game has 2 to 100 players, not {len(players)}.", "players")
    names = tuple(clean_text(name, "players") for name in players)
    for seat, name in enumerate(names):
        if name in names[:seat]:
            raise BadInput(f"Two players are named {quoted(name)}; names must differ.", "players")
    return len(names), names
