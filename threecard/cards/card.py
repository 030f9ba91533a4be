"""Cards, their text, and reading them as people type them."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from threecard.errors import BadInput
from threecard.text import counted, quoted

RANKS = ("2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A")
SUITS = ("C", "D", "H", "S")
JOKER = "JK"
PLAIN_CARDS = tuple(rank + suit for suit in SUITS for rank in RANKS)

_SYMBOLS = str.maketrans("♣♦♥♠♧♢♡♤", "CDHSCDHS")
_WORD = re.compile(r"[^\s,;]+")
_CARD = re.compile(
    r"JOKER|JK|(?P<rank>10|[2-9TJQKA])(?P<suit>[CDHS♣♦♥♠♧♢♡♤])[\ufe0e\ufe0f]?",
    re.IGNORECASE | re.ASCII,
)


@dataclass(frozen=True, slots=True)
class Card:
    """A playing card. The joker is `Card("JK", "")`."""

    rank: str
    suit: str

    def __post_init__(self) -> None:
        if (self.rank, self.suit) == (JOKER, ""):
            return
        if self.rank not in RANKS:
            raise BadInput(f"{self.rank!r} is not a rank. A rank is text: {' '.join(RANKS)}.")
        if self.suit not in SUITS:
            raise BadInput(f"{self.suit!r} is not a suit. The suits are {' '.join(SUITS)}.")

    def __str__(self) -> str:
        return self.rank + self.suit

    @classmethod
    def parse(cls, text: str) -> "Card":
        """One card as people type it: `10h`, `TH`, `10♥`, `joker`."""
        cards = read_cards(text)
        if len(cards) != 1:
            raise BadInput(f"{quoted(text)} holds {len(cards)} cards, and one was expected.")
        return CARDS[cards[0]]


CARDS = {text: Card(text[:-1], text[-1]) for text in PLAIN_CARDS} | {JOKER: Card(JOKER, "")}

Cards = str | Iterable[Card | str]


def read_cards(cards: Cards) -> list[str]:
    """The canonical text of cards given as typed text, or as a list of cards or their texts."""
    if isinstance(cards, str):
        return _read_typed(cards)
    if not isinstance(cards, Iterable):
        raise BadInput(f"Cards are given as text or as a list, not as {quoted(cards)}.")
    texts = []
    for place, card in enumerate(cards, 1):
        if not isinstance(card, Card | str):
            raise BadInput(f"Card {place} is {quoted(card)}, which is not a card.")
        try:
            texts.append(str(Card.parse(card) if isinstance(card, str) else card))
        except BadInput:
            raise _not_a_card(str(card), f"card {place}") from None
    return texts


def _read_typed(text: str) -> list[str]:
    cards: list[str] = []
    for word in _WORD.finditer(text):
        position = word.start()
        while position < word.end():
            card = _CARD.match(text, position, word.end())
            if card is None:
                place = f"card {len(cards) + 1}"
                if "\n" in text:
                    line = text.count("\n", 0, position) + 1
                    place += f", line {line}"
                if position > word.start():
                    place += f", in {quoted(word[0])}"
                raise _not_a_card(text[position : word.end()], place)
            if card["rank"]:
                cards.append(read_rank(card["rank"]) + card["suit"].upper().translate(_SYMBOLS))
            else:
                cards.append(JOKER)
            position = card.end()
    return cards


def _not_a_card(text: str, place: str) -> BadInput:
    return BadInput(
        f"{quoted(text)} ({place}) is not a card. "
        "Write a rank (2-10, J, Q, K, A) and then a suit (C, D, H, S), as in 10H."
    )


def read_rank(text: str) -> str:
    rank = text.strip().upper()
    return "10" if rank == "T" else rank


@cache
def fresh_deck(decks: int, jokers: int) -> tuple[str, ...]:
    return PLAIN_CARDS * decks + (JOKER,) * jokers


def check_supply(cards: Iterable[str], decks: int, jokers: int, field: str = "deck") -> None:
    """Refuse a card that comes more often than a fresh deck holds it."""
    for card, times in Counter(cards).items():
        if card not in CARDS:
            raise BadInput(f"{quoted(card)} is not a card.", field)
        if card == JOKER and times > jokers:
            raise BadInput(
                f"JK appears {counted(times, 'time')}, but the deck has "
                f"{counted(jokers, 'joker')}. Set jokers to add more.",
                field,
            )
        if card != JOKER and times > decks:
            holds = "one deck holds" if decks == 1 else f"{decks} decks hold"
            raise BadInput(f"{card} appears {times} times, but {holds} only {decks}.", field)
