"""A round of Three Card Poker: each seat folds or plays against the dealer."""

from threecard.cards.dealer_pays import PAYS, gain, qualifies
from threecard.games.events import HOUSE
from threecard.games.table.events import GameStarted
from threecard.games.table.showdown import Outcome, ShowdownRound, Strengths


class DealerRound(ShowdownRound):
    PLAYERS = range(1, 8)
    RULES = "three-card-poker"
    SETTINGS = ("chips", "pays")
    ACTIONS = ("fold", "play")
    HAS_DEALER = True

    @staticmethod
    def price(setup: GameStarted) -> int:
        """The least ante, and as much again to play."""
        return 2

    def _open(self, first: int) -> None:
        self.order = (*self.players, HOUSE)
        self.seen.update(self.players)
        for seat in self.players:
            ante, pair_plus = self.wagers[seat]
            self._pay(seat, "ante", ante)
            if pair_plus:
                self._pay(seat, "pair-plus", pair_plus)
        self._next_after(0)

    def _next_after(self, seat: int) -> None:
        self._give_turn(next((each for each in self.contenders if each > seat), None))

    def options(self, seat: int) -> dict[str, int]:
        return {"fold": 0, "play": self.wagers[seat].ante} if seat == self.to_act else {}

    def act(self, seat: int, action: str, cost: int) -> None:
        self._pay(seat, action, cost)
        if action == "fold":
            self._fold(seat)
        else:
            self._next_after(seat)

    def pass_turn(self) -> None:
        if self.to_act:
            self._fold(self.to_act)

    def _fold(self, seat: int) -> None:
        self.folded.add(seat)
        if seat == self.to_act:
            self._next_after(seat)

    def settle(self, strengths: Strengths) -> Outcome:
        gains = {
            seat: -self.staked[seat]
            if seat in self.folded
            else gain(strengths[seat], strengths[HOUSE], *self.wagers[seat], PAYS)
            for seat in self.players
        }
        return Outcome(tuple(seat for seat in self.players if gains[seat] > 0), gains)

    def why(self, strengths: Strengths) -> str:
        dealer = strengths[HOUSE]
        verdict = "qualifies" if qualifies(dealer) else "does not qualify"
        return f"the dealer has {dealer.phrase}, and {verdict}"
