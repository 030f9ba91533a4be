"""The game as a library: no events and no storage."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from threecard.cards.card import CARDS, Card, Cards, check_supply, read_cards
from threecard.cards.categories import Category
from threecard.cards.deck import STACKED_IS_NEVER_SHUFFLED, Deck
from threecard.cards.limits import read_players
from threecard.cards.ranking import judge_for
from threecard.cards.rules_file import AnyRules, load_rules
from threecard.cards.showdown import Layout, explain, show_down
from threecard.errors import BadInput


@dataclass(frozen=True)
class Round:
    """One round's log and result."""

    deal_log: list[tuple[int, Card]]
    hands: dict[int, list[Card]]
    categories: dict[int, Category]
    winners: list[int]
    report: str
    why: str


class CardGame:
    """Rounds dealt from a deck. `hands`, `deal_log` and the results are the latest round's."""

    def __init__(
        self,
        deck: Deck | None = None,
        *,
        players: int | Sequence[str] = 2,
        hand_size: int = 3,
        rules: AnyRules = "basic",
        reshuffle: bool = False,
    ) -> None:
        if not isinstance(deck, Deck | None):
            raise BadInput("A CardGame takes a Deck. For a list of cards, use Deck(cards).", "deck")
        self.deck = Deck() if deck is None else deck
        if reshuffle and self.deck.seed is None:
            raise BadInput(STACKED_IS_NEVER_SHUFFLED, "reshuffle")
        self.players, self.names = read_players(players)
        self.rules = load_rules(rules)
        self.rounds: list[Round] = []
        self.wins = dict.fromkeys(range(1, self.players + 1), 0)
        self._reshuffle = reshuffle
        self._layout = Layout(self.players, hand_size, self.deck.decks, self.deck.jokers, reshuffle)

    @classmethod
    def from_log(
        cls,
        deal_log: Iterable[tuple[int, Card | str]],
        *,
        players: int | Sequence[str] | None = None,
        hand_size: int = 3,
        rules: AnyRules = "basic",
        reshuffle: bool = False,
        decks: int = 1,
        jokers: int = 0,
    ) -> Self:
        """The game that dealt this log, of one round or several."""
        try:
            entries = [(seat, card) for seat, card in deal_log]
            seats = [seat for seat, _ in entries]
            players = max(len(set(seats)), 2) if players is None else players
        except (TypeError, ValueError):
            raise BadInput("A deal log is a list of (player, card) pairs.") from None
        cards = read_cards(card for _, card in entries)
        empty = Deck([], decks=decks, jokers=jokers)
        game = cls(empty, players=players, hand_size=hand_size, rules=rules)
        layout = Layout(game.players, hand_size, decks, jokers, reshuffle)

        per_round = layout.cards_per_round
        if not cards or len(cards) % per_round:
            raise BadInput(f"The log has {len(cards)} cards, but each round deals {per_round}.")
        for index, seat in enumerate(seats):
            if seat != (due := layout.seats[index % per_round]):
                raise BadInput(f"Card {index + 1} goes to player {due}, not to player {seat}.")
        per_shuffle = per_round * layout.rounds_per_shuffle
        for start in range(0, len(cards), per_shuffle):
            check_supply(cards[start : start + per_shuffle], decks, jokers)
        for start in range(0, len(cards), per_round):
            game._score(cards[start : start + per_round])
        return game

    def deal(self) -> None:
        """Play the next round."""
        needed = self._layout.cards_per_round
        if len(self.deck) < needed or (self._reshuffle and self.rounds):
            self.deck.renew()
        self._score([str(self.deck.draw()) for _ in range(needed)])

    def _score(self, cards: list[str]) -> None:
        judge = judge_for(self.rules)
        result = show_down(cards, self._layout, judge)
        self.rounds.append(
            Round(
                deal_log=list(zip(self._layout.seats, map(CARDS.__getitem__, cards), strict=True)),
                hands={
                    seat: [CARDS[card] for card in hand]
                    for seat, hand in enumerate(result.hands, 1)
                },
                categories={seat: each.category for seat, each in enumerate(result.strengths, 1)},
                winners=list(result.winners),
                report=result.report,
                why=explain(result.strengths, judge),
            )
        )
        for seat in result.winners:
            self.wins[seat] += 1

    @property
    def hands(self) -> dict[int, list[Card]]:
        return self.rounds[-1].hands if self.rounds else {seat: [] for seat in self.wins}

    @property
    def deal_log(self) -> list[tuple[int, Card]]:
        return self.rounds[-1].deal_log if self.rounds else []

    def winners(self) -> list[int]:
        """Every seat that holds a best hand."""
        return list(self._latest().winners)

    def winner(self) -> int:
        """The winning seat, or 0 in a tie."""
        first, *others = self.winners()
        return 0 if others else first

    def report(self) -> str:
        """The deal, the hands and the result, exactly as a stored game keeps them."""
        return self._latest().report

    def _latest(self) -> Round:
        if not self.rounds:
            raise RuntimeError("nothing has been dealt yet; call deal() first")
        return self.rounds[-1]


def play(
    cards: Cards,
    *,
    players: int | Sequence[str] = 2,
    hand_size: int = 3,
    rules: AnyRules = "basic",
    decks: int = 1,
    jokers: int = 0,
) -> CardGame:
    """One round dealt from an exact list of cards, top first."""
    deck = Deck(cards, decks=decks, jokers=jokers)
    game = CardGame(deck, players=players, hand_size=hand_size, rules=rules)
    game.deal()
    return game
