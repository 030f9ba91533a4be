"""The events of a dealt game. Only format 1's tables have commitments and abandonment."""

from typing import ClassVar

from msgspec import UNSET, UnsetType

from threecard.cards.rules import Rules
from threecard.games.events import FORMAT, Event, decoder_of


class DealtEvent(Event, frozen=True):
    pass


class GameStarted(DealtEvent, frozen=True, kw_only=True):
    recurs: ClassVar[bool] = True

    format: int = FORMAT
    players: int
    hand_size: int
    decks: int
    jokers: int
    rounds: int
    reshuffle: bool
    table: bool
    rules: Rules
    timeout: int | UnsetType = UNSET


class PlayerJoined(DealtEvent, frozen=True):
    text_fields = ("name",)

    player: int
    name: str  # A text's hash; in format 1, the text itself.


class SeedCommitted(DealtEvent, frozen=True):
    player: int
    commitment: str


class SeedRevealed(DealtEvent, frozen=True):
    player: int
    seed: str


class DeckShuffled(DealtEvent, frozen=True):
    algorithm: str
    seed: str


class DeckStacked(DealtEvent, frozen=True):
    cards: tuple[str, ...]


class CardDealt(DealtEvent, frozen=True):
    recurs: ClassVar[bool] = True

    player: int
    card: str


class RoundScored(DealtEvent, frozen=True):
    round: int
    winners: tuple[int, ...]
    report: str


class GameEnded(DealtEvent, frozen=True):
    recurs: ClassVar[bool] = True

    wins: tuple[int, ...]
    winners: tuple[int, ...]


class GameAbandoned(DealtEvent, frozen=True):
    waiting_for: tuple[int, ...]
    seed: str | None


class GameVoided(DealtEvent, frozen=True):
    text_fields = ("by", "reason")

    by: str
    reason: str


decode = decoder_of(DealtEvent)
