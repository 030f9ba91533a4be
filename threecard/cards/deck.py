"""A deck to draw from."""

from collections import deque

from threecard.cards.card import CARDS, Card, Cards, check_supply, fresh_deck, read_cards
from threecard.cards.limits import check_pack
from threecard.cards.shuffles import chosen_shuffle, read_chosen_seed, secret_seed, secret_shuffle
from threecard.errors import BadInput

EMPTY = "deck is empty"
STACKED_IS_NEVER_SHUFFLED = "An exact deck is never replaced, so it cannot go with reshuffle."
SEED_OR_CARDS = "Give a seed or an exact deck, not both."


class Deck:
    """An exact list of cards, top first; or shuffled by a chosen seed; or by a new secret one.

    `seed` is that of the latest shuffle: a number if chosen, hex text if secret, None if exact.
    """

    def __init__(
        self,
        cards: Cards | None = None,
        seed: int | None = None,
        *,
        decks: int = 1,
        jokers: int = 0,
    ) -> None:
        check_pack(decks, jokers)
        self.decks, self.jokers = decks, jokers
        self.seed: int | str | None = None
        if cards is None:
            self._shuffle(seed)
        elif seed is not None:
            raise BadInput(SEED_OR_CARDS, "seed")
        else:
            self._cards = deque(read_cards(cards))
            check_supply(self._cards, decks, jokers)

    def __len__(self) -> int:
        return len(self._cards)

    def draw(self) -> Card:
        """Take the top card."""
        if not self._cards:
            raise RuntimeError(EMPTY)
        return CARDS[self._cards.popleft()]

    def renew(self) -> None:
        """Shuffle a fresh deck, with the next chosen seed or a new secret one."""
        if self.seed is None:
            raise RuntimeError(EMPTY)
        self._shuffle(self.seed + 1 if isinstance(self.seed, int) else None)

    def _shuffle(self, chosen: int | None) -> None:
        fresh = fresh_deck(self.decks, self.jokers)
        if chosen is None:
            self.seed = secret_seed()
            self._cards = deque(secret_shuffle(fresh, [self.seed], len(fresh)))
        else:
            self.seed = read_chosen_seed(chosen)
            self._cards = deque(chosen_shuffle(fresh, self.seed))
