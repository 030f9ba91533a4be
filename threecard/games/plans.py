"""How a new game begins: its settings, its decks, and what each kind makes of them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from threecard.cards.rules import Rules
from threecard.games.game import Game, Setup
from threecard.ledger.records import Entry
from threecard.ledger.texts import SaltedText


class Settings(NamedTuple):
    """A game's settings as they were asked for. None leaves one to the kind of game."""

    play: str | None = None
    rules: Rules | None = None
    players: int = 2
    hand_size: int = 3
    decks: int = 1
    jokers: int = 0
    rounds: int | None = 1  # None: as many as `cards`, or else a fresh deck, can fill.
    reshuffle: bool = False
    cards: int | None = None  # The length of an exact deck.
    chips: int | None = None
    boot: int | None = None
    pot_limit: int | None = None
    timeout: int | None = None  # Only a table has one.
    wait: int | None = None
    invite_only: bool = False


class Randomness(NamedTuple):
    """All that is left to chance in games away from a table."""

    algorithm: str  # A shuffle's name, which goes with `seeds`; or STACKED, with `cards`.
    seeds: Iterator[str]
    cards: tuple[str, ...]
    salts: Iterator[bytes]


class StartedGame(NamedTuple):
    """A game that has no number yet, with its first append."""

    game: Game
    entries: list[Entry]
    texts: Sequence[SaltedText] = ()


class Plan(ABC):
    """Settings that have been checked, from which any number of games can begin."""

    setup: Setup
    cards_per_round: int
    shuffles_per_game: int

    @abstractmethod
    def play_out(self, names: Sequence[str], randomness: Randomness) -> StartedGame:
        """A whole game away from a table. Where there are decisions, the house's bots make them."""

    @abstractmethod
    def open_table(self, origin: str, house_seed: str) -> StartedGame: ...
