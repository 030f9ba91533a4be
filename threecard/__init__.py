"""Three-card showdown games whose every deal a stranger can verify.

The names here are the whole public interface; the modules behind them may change. Each is
imported on first use, so the game alone loads no database, command-line or web library.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from threecard.audit.fairness import Stats as Stats
    from threecard.audit.stats import stats as stats
    from threecard.audit.verdict import Finding as Finding
    from threecard.audit.verdict import Replay as Replay
    from threecard.audit.verdict import Verdict as Verdict
    from threecard.audit.verify import verify as verify
    from threecard.cards.card import Card as Card
    from threecard.cards.card_game import CardGame as CardGame
    from threecard.cards.card_game import Round as Round
    from threecard.cards.card_game import play as play
    from threecard.cards.categories import Category as Category
    from threecard.cards.deck import Deck as Deck
    from threecard.cards.odds import category_counts as category_counts
    from threecard.cards.odds import matchups as matchups
    from threecard.cards.ranking import hand_key as hand_key
    from threecard.cards.rules import Rules as Rules
    from threecard.cards.rules_file import load_rules as load_rules
    from threecard.client.api import Client as Client
    from threecard.client.player import Player as Player
    from threecard.errors import BadInput as BadInput
    from threecard.errors import CheckFailed as CheckFailed
    from threecard.errors import Conflict as Conflict
    from threecard.errors import NotFound as NotFound
    from threecard.errors import ThreecardError as ThreecardError
    from threecard.errors import Unavailable as Unavailable
    from threecard.games.projector import project as project
    from threecard.games.views import SeatView as SeatView
    from threecard.games.views import Situation as Situation
    from threecard.games.views import StoredGame as StoredGame
    from threecard.house.house import House as House
    from threecard.ledger.feed import FeedEntry as FeedEntry
    from threecard.ledger.files import EventLine as EventLine
    from threecard.results import Batch as Batch
    from threecard.results import Erasure as Erasure
    from threecard.results import GameSummary as GameSummary
    from threecard.results import PlayedHand as PlayedHand
    from threecard.results import Score as Score
    from threecard.results import Seat as Seat

__version__ = "0.1.0"

_EXPORTS = {
    "audit.verdict": ("Finding", "Replay", "Verdict"),
    "cards.card": ("Card",),
    "cards.card_game": ("CardGame", "Round", "play"),
    "cards.categories": ("Category",),
    "cards.deck": ("Deck",),
    "cards.odds": ("category_counts", "matchups"),
    "cards.ranking": ("hand_key",),
    "cards.rules": ("Rules",),
    "cards.rules_file": ("load_rules",),
    "client.api": ("Client",),
    "client.player": ("Player",),
    "errors": ("BadInput", "CheckFailed", "Conflict", "NotFound", "ThreecardError", "Unavailable"),
    "games.projector": ("project",),
    "games.views": ("SeatView", "Situation", "StoredGame"),
    "ledger.feed": ("FeedEntry",),
    "ledger.files": ("EventLine",),
    "audit.fairness": ("Stats",),
    "audit.stats": ("stats",),
    "house.house": ("House",),
    "results": ("Batch", "Erasure", "GameSummary", "PlayedHand", "Score", "Seat"),
    "audit.verify": ("verify",),
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}

if not TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'threecard' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"threecard.{_HOMES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
