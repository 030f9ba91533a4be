"""Rules as data, and the presets."""

from collections.abc import Collection, Iterable

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import force_setattr

from threecard.cards.card import RANKS
from threecard.cards.categories import ACE_LOW_PLACES, CATEGORIES
from threecard.cards.limits import check_text
from threecard.errors import BadInput
from threecard.text import listed, quoted


class Rules(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, cache_hash=True):
    """How hands are ranked. Every game stores its own in full."""

    name: str
    categories: tuple[str, ...]
    ranks: tuple[str, ...] = RANKS
    ace_low_straight: str = "none"
    top_triple: str | None = None
    wild: tuple[str, ...] = ()
    # True, or else UNSET, which is falsy and is left out of JSON: format 1 has no such key.
    lowest_wins: bool | UnsetType = UNSET

    def __post_init__(self) -> None:
        if not isinstance(self.lowest_wins, bool | UnsetType):
            raise BadInput("lowest_wins must be true or false.", "lowest_wins")
        if not self.lowest_wins:
            force_setattr(self, "lowest_wins", UNSET)
        check_text(self.name, "name")
        _check_choices("categories", self.categories, CATEGORIES)
        _check_choices("ranks", self.ranks, RANKS)
        _check_choices("ace_low_straight", [self.ace_low_straight], ACE_LOW_PLACES)
        _check_choices("top_triple", [] if self.top_triple is None else [self.top_triple], RANKS)
        _check_choices("wild", self.wild, RANKS)
        for key in ("categories", "ranks", "wild"):
            if not isinstance(getattr(self, key), tuple):
                raise BadInput(f"{key} must be a tuple.", key)
        if self.categories[-1:] != ("high card",):
            raise BadInput('categories must run from the strongest to "high card".', "categories")
        if missing := [rank for rank in RANKS if rank not in self.ranks]:
            raise BadInput(f"ranks must list all 13, and lacks {listed(missing)}.", "ranks")
        if list(self.wild) != sorted(self.wild, key=self.ranks.index):
            raise BadInput("wild must be in the order of ranks.", "wild")


def _check_choices(key: str, values: Iterable[str], allowed: Collection[str]) -> None:
    seen = set()
    for value in values:
        if value not in allowed:
            choices = listed(map(quoted, allowed), "or")
            raise BadInput(f"{key}: {quoted(value)} is not allowed. Use {choices}.", key)
        if value in seen:
            raise BadInput(f"{key}: {quoted(value)} is listed twice.", key)
        seen.add(value)


_BELOW_THE_TOP_TWO = ("straight", "flush", "pair", "high card")

PRESETS = {
    rules.name: rules
    for rules in (
        Rules(name="basic", categories=("three of a kind", "pair", "high card")),
        Rules(name="flush", categories=("three of a kind", "flush", "pair", "high card")),
        Rules(
            name="three-card-poker",
            categories=("straight flush", "three of a kind", *_BELOW_THE_TOP_TWO),
            ace_low_straight="lowest",
        ),
        Rules(
            name="teen-patti",
            categories=("three of a kind", "straight flush", *_BELOW_THE_TOP_TWO),
            ace_low_straight="second",
        ),
        Rules(
            name="brag",
            categories=("three of a kind", "straight flush", *_BELOW_THE_TOP_TWO),
            ace_low_straight="highest",
            top_triple="3",
        ),
        Rules(
            name="ak47",
            categories=("three of a kind", "straight flush", *_BELOW_THE_TOP_TWO),
            ace_low_straight="second",
            wild=("4", "7", "K", "A"),
        ),
        Rules(
            name="muflis",
            categories=("three of a kind", "straight flush", *_BELOW_THE_TOP_TWO),
            ace_low_straight="second",
            lowest_wins=True,
        ),
    )
}
