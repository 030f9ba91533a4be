"""The bot that ships. It plays for `new-game`, for the house at a table, and for `join --bot`."""

from bisect import bisect_left
from collections.abc import Callable
from functools import lru_cache
from zlib import crc32

from threecard.cards.card import fresh_deck
from threecard.cards.dealer_pays import worth_playing
from threecard.cards.odds import sampled_hands
from threecard.cards.ranking import Strength, judge_for
from threecard.cards.rules import Rules
from threecard.games.views import Situation

Decide = Callable[[Situation], str]
Wager = Callable[[int], tuple[int, int]]  # From a seat's chips to an ante and a Pair Plus.

_SAMPLE = 2000
_BLUFF_RATE = 0.12


@lru_cache(maxsize=16)
def _sample_of_hands(rules: Rules, hand_size: int, decks: int, jokers: int) -> list[Strength]:
    return sorted(sampled_hands(fresh_deck(decks, jokers), judge_for(rules), hand_size, _SAMPLE))


def _share_beaten(strength: Strength, seen: Situation) -> float:
    """About what share of all hands this one beats."""
    sample = _sample_of_hands(seen.rules, seen.hand_size, seen.decks, seen.jokers)
    return bisect_left(sample, strength) / _SAMPLE


def sensible_wager(chips: int) -> tuple[int, int]:
    """An ante and a Pair Plus against the dealer, from a seat with these chips."""
    ante = min(10, chips // 2)
    return ante, min(5, chips - 2 * ante)


def sensible_bot(seen: Situation) -> str:
    """The bot to beat. Its luck comes from its own cards, so it is the same every time."""
    return sensible_action(seen, crc32(f"{seen.round} {seen.hand}".encode()) / 2**32)


def sensible_action(seen: Situation, luck: float = 0) -> str:
    """`luck`, from 0 to 1, decides when it bluffs, so rivals must not know it. 0 never bluffs."""
    options = seen.options
    turns = sum(step.player == seen.player and step.cost > 0 for step in seen.actions) - 1
    if seen.hand is None:
        # Blind play is half the price, which is worth one turn while no one has raised.
        is_cheap = turns == 0 and all(step.action != "raise" for step in seen.actions)
        return "bet" if is_cheap and "bet" in options else "look"
    strength = judge_for(seen.rules).strength(seen.hand)
    if "play" in options:
        return "play" if worth_playing(strength) else "fold"

    beaten = _share_beaten(strength, seen)
    if "accept" in options:
        return "accept" if beaten > 0.5 else "refuse"
    # Those who go on paying have better hands than most.
    chance = beaten ** (len(seen.rivals) + turns / 2)
    if chance * (seen.pot + options["bet"]) < options["bet"]:
        # Only a rival who has looked can be frightened, and a long bluff costs too much.
        can_bluff = turns < 2 and any(
            step.action == "look" and step.player in seen.rivals for step in seen.actions
        )
        return "bet" if can_bluff and luck > 1 - _BLUFF_RATE else "fold"
    if chance > 0.8:
        return "raise" if "raise" in options else "bet"
    if chance > 0.65:
        return "bet"
    return next(action for action in ("show", "sideshow", "bet") if action in options)
