"""What makes each category of hand. Which one beats which is for the rules to say.

To add a category, write its test and give it a line in `Category`.
"""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple, Self

LOWEST_VALUE = 2
TOP_VALUE = 14

# Where the top rank with the two lowest stands: the other straights are (4,) to (14,).
ACE_LOW_PLACES = {"none": None, "lowest": (3,), "second": (13, 1), "highest": (14, 1)}
ACE_LOW_VALUES = (TOP_VALUE, 3, 2)

Tiebreak = tuple[int, ...]


class Shape(NamedTuple):
    """All that counts about three cards, with the two rules that adjust a category."""

    values: tuple[int, ...]  # Highest first; the rules' ranks count from 2 to 14.
    suited: bool
    ace_low_straight: str
    top_triple: int | None


def _high_card(shape: Shape) -> Tiebreak | None:
    return shape.values


def _pair(shape: Shape) -> Tiebreak | None:
    high, middle, low = shape.values
    if (high == middle) == (middle == low):
        return None
    return middle, low if high == middle else high


def _three_of_a_kind(shape: Shape) -> Tiebreak | None:
    high, _, low = shape.values
    if high != low:
        return None
    return (TOP_VALUE + 1 if high == shape.top_triple else high,)


def _flush(shape: Shape) -> Tiebreak | None:
    return shape.values if shape.suited else None


def _straight(shape: Shape) -> Tiebreak | None:
    if shape.values == ACE_LOW_VALUES:
        return ACE_LOW_PLACES[shape.ace_low_straight]
    high, middle, low = shape.values
    return (high,) if high == middle + 1 == low + 2 else None


def _straight_flush(shape: Shape) -> Tiebreak | None:
    return _straight(shape) if shape.suited else None


class Category(IntEnum):
    """A kind of hand. The numbers 1 to 3 are also the strengths under `basic` rules."""

    tiebreak: Callable[[Shape], Tiebreak | None]  # None for a hand of another category.
    phrase: str
    deciders: tuple[str, ...]  # What the tiebreak's later places are called.

    HIGH_CARD = 1, _high_card, "{high} high", ("second card", "third card")
    PAIR = 2, _pair, "a pair of {middles}", ("kicker",)
    THREE_OF_A_KIND = 3, _three_of_a_kind, "three {middles}", ()
    FLUSH = 4, _flush, "a flush ({high} high)", ("second card", "third card")
    STRAIGHT = 5, _straight, "a straight ({run})", ()
    STRAIGHT_FLUSH = 6, _straight_flush, "a straight flush ({run})", ()

    def __new__(
        cls,
        number: int,
        tiebreak: Callable[[Shape], Tiebreak | None],
        phrase: str,
        deciders: tuple[str, ...],
    ) -> Self:
        member = int.__new__(cls, number)
        member._value_ = number
        member.tiebreak, member.phrase, member.deciders = tiebreak, phrase, deciders
        return member

    def __str__(self) -> str:
        return self.name.lower().replace("_", " ")

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)


CATEGORIES = {str(category): category for category in Category}
