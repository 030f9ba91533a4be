"""Three Card Poker: when the dealer qualifies, and what a hand is paid."""

from msgspec import Struct

from threecard.cards.ranking import Judge, Strength
from threecard.cards.rules import PRESETS

RULES = PRESETS["three-card-poker"]


class Pays(Struct, frozen=True, forbid_unknown_fields=True):
    """The odds to 1 at which each category is paid. Every game stores its own in full."""

    ante_bonus: dict[str, int]
    pair_plus: dict[str, int]


PAYS = Pays(
    ante_bonus={"straight": 1, "straight flush": 5, "three of a kind": 4},
    pair_plus={"flush": 4, "pair": 1, "straight": 6, "straight flush": 40, "three of a kind": 30},
)

_strength = Judge(RULES).strength
_WEAKEST_TO_QUALIFY = _strength(("QS", "3D", "2C"))
_WEAKEST_WORTH_PLAYING = _strength(("QS", "6D", "4C"))


def qualifies(dealer_strength: Strength) -> bool:
    """Whether the dealer has queen high or better."""
    return dealer_strength >= _WEAKEST_TO_QUALIFY


def worth_playing(hand_strength: Strength) -> bool:
    """Whether the hand is Q-6-4 or better, from where playing loses less than folding."""
    return hand_strength >= _WEAKEST_WORTH_PLAYING


def gains_by_wager(
    hand_strength: Strength, dealer_strength: Strength, ante: int, pair_plus: int, pays: Pays
) -> dict[str, int]:
    """The chips that a seat gains by playing. A loss is negative."""
    beats = (hand_strength > dealer_strength) - (hand_strength < dealer_strength)
    is_contested = qualifies(dealer_strength)
    return {
        "ante": ante * beats if is_contested else ante,
        "play": ante * beats if is_contested else 0,
        "bonus": ante * pays.ante_bonus.get(hand_strength.label, 0),
        "pair_plus": pair_plus * pays.pair_plus.get(hand_strength.label, -1),
    }


def gain(
    hand_strength: Strength, dealer_strength: Strength, ante: int, pair_plus: int, pays: Pays
) -> int:
    return sum(gains_by_wager(hand_strength, dealer_strength, ante, pair_plus, pays).values())
