"""The events of a game with a play, and what is signed.

A key that does not apply is UNSET, and is not written.
"""

from collections.abc import Sequence
from typing import ClassVar

import msgspec
from msgspec import UNSET, UnsetType

from threecard.cards.dealer_pays import Pays
from threecard.cards.rules import Rules
from threecard.games.events import FORMAT, Event, canonical_json, decoder_of


class TableEvent(Event, frozen=True):
    pass


class GameStarted(TableEvent, frozen=True, kw_only=True):
    format: int = FORMAT
    play: str
    players: int
    hand_size: int
    decks: int
    jokers: int
    rounds: int
    reshuffle: bool
    table: bool
    rules: Rules
    disclose: str | UnsetType = UNSET
    timeout: int | UnsetType = UNSET
    deal_timeout: int | UnsetType = UNSET
    wait: int | UnsetType = UNSET
    invite_only: bool | UnsetType = UNSET
    chips: int | UnsetType = UNSET
    rebuys: bool | UnsetType = UNSET
    boot: int | UnsetType = UNSET
    pot_limit: int | UnsetType = UNSET
    pays: Pays | UnsetType = UNSET


class PlayerJoined(TableEvent, frozen=True):
    text_fields = ("name",)

    player: int
    name: str | None
    bot: bool
    key: str | UnsetType = UNSET
    seen: str | UnsetType = UNSET
    signature: str | UnsetType = UNSET


class SeedCommitted(TableEvent, frozen=True):
    player: int
    round: int
    commitment: str
    ante: int | UnsetType = UNSET
    pair_plus: int | UnsetType = UNSET
    seen: str | UnsetType = UNSET
    signature: str | UnsetType = UNSET


class WagerPlaced(TableEvent, frozen=True):
    player: int
    round: int
    ante: int
    pair_plus: int


class RoundStarted(TableEvent, frozen=True):
    round: int
    players: tuple[int, ...]


class SeedRevealed(TableEvent, frozen=True):
    player: int
    round: int
    seed: str
    seen: str | UnsetType = UNSET
    signature: str | UnsetType = UNSET


class PlayerActed(TableEvent, frozen=True):
    player: int
    round: int
    turn: int
    action: str
    cost: int
    seen: str | UnsetType = UNSET
    signature: str | UnsetType = UNSET


class SideshowSettled(TableEvent, frozen=True):
    loser: int


class PlayerLeft(TableEvent, frozen=True):
    player: int
    round: int
    seen: str | UnsetType = UNSET
    signature: str | UnsetType = UNSET


class PlayerReturned(TableEvent, frozen=True):
    player: int
    round: int
    seen: str | UnsetType = UNSET
    signature: str | UnsetType = UNSET


class PlayerSatOut(TableEvent, frozen=True):
    player: int
    round: int
    seen: str | UnsetType = UNSET
    signature: str | UnsetType = UNSET


class ChipsBought(TableEvent, frozen=True):
    player: int
    round: int
    amount: int
    seen: str | UnsetType = UNSET
    signature: str | UnsetType = UNSET


class DeadlineMissed(TableEvent, frozen=True):
    round: int
    waiting_for: tuple[int, ...]


class PlayerRemoved(TableEvent, frozen=True):
    player: int
    reason: str | UnsetType = UNSET


class RoundCalledOff(TableEvent, frozen=True):
    round: int
    seed: str


class HandShown(TableEvent, frozen=True):
    player: int
    cards: tuple[str, ...]


class RoundSettled(TableEvent, frozen=True):
    round: int
    winners: tuple[int, ...]
    gains: tuple[int, ...]


class DeckShuffled(TableEvent, frozen=True):
    algorithm: str
    seed: str


class DeckStacked(TableEvent, frozen=True):
    cards: tuple[str, ...]


class CardDealt(TableEvent, frozen=True):
    recurs: ClassVar[bool] = True

    player: int
    card: str


class RoundScored(TableEvent, frozen=True):
    round: int
    winners: tuple[int, ...]
    report: str
    gains: tuple[int, ...] | UnsetType = UNSET


class CloseRequested(TableEvent, frozen=True):
    pass


class TablePaused(TableEvent, frozen=True):
    pass


class TableResumed(TableEvent, frozen=True):
    pass


class RemovalRequested(TableEvent, frozen=True):
    player: int


class RulesChanged(TableEvent, frozen=True):
    rules: Rules


class PlayStopped(TableEvent, frozen=True):
    reason: str


class GameEnded(TableEvent, frozen=True):
    reason: str
    wins: tuple[int, ...]
    winners: tuple[int, ...]
    chips: tuple[int, ...] | UnsetType = UNSET
    bought: tuple[int, ...] | UnsetType = UNSET


class GameAbandoned(TableEvent, frozen=True):
    waiting_for: tuple[int, ...]
    seed: None


class GameVoided(TableEvent, frozen=True):
    text_fields = ("by", "reason")

    by: str
    reason: str


Signed = (
    PlayerJoined
    | SeedCommitted
    | SeedRevealed
    | PlayerActed
    | ChipsBought
    | PlayerSatOut
    | PlayerLeft
    | PlayerReturned
)

decode = decoder_of(TableEvent)


def move_message(origin: str, game_id: int, move: Signed) -> bytes:
    data = msgspec.to_builtins(move)
    data.pop("signature", None)
    if type(move) is PlayerJoined:
        del data["player"]  # No one knows which seat will be theirs.
    signed = {"data": data, "game": game_id, "origin": origin, "type": type(move).__name__}
    return b"threecard-move-v2\n" + canonical_json(signed)


def hand_message(
    origin: str, game_id: int, round_number: int, deal: bytes, player: int, cards: Sequence[str]
) -> bytes:
    """`deal` ties the hand to one history, since a restored store uses game numbers again."""
    signed = {
        "cards": cards,
        "deal": deal.hex(),
        "game": game_id,
        "origin": origin,
        "player": player,
        "round": round_number,
    }
    return b"threecard-hand-v2\n" + canonical_json(signed)
