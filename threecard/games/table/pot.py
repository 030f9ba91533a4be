"""A round of Teen Patti or Brag: blind and seen play, shows, sideshows, all-ins and side pots."""

from collections.abc import Collection
from typing import ClassVar, NamedTuple

from threecard.cards.ranking import Judge
from threecard.games.game import FalseClaim
from threecard.games.table.events import GameStarted
from threecard.games.table.showdown import Outcome, ShowdownRound, Strengths, best_of, compare
from threecard.games.views import Action, Pot

_BETTING = ("look", "fold", "bet", "raise", "show")


class _Sideshow(NamedTuple):
    asker: int
    asked: int
    loser: int
    seq: int


def loser_of(payer: int, other: int, strengths: Strengths) -> int:
    """A tie goes against the one who paid to compare."""
    return other if strengths[payer] > strengths[other] else payer


class TeenPattiRound(ShowdownRound):
    PLAYERS = range(2, 11)
    RULES = "teen-patti"
    SETTINGS = ("chips", "boot", "pot_limit")
    ACTIONS: ClassVar[tuple[str, ...]] = (*_BETTING, "sideshow", "accept", "refuse")
    BETS_FOR_A_SHOW: ClassVar[int] = 1

    stake: int
    _asking: tuple[int, int] | None = None  # The asker and the asked, until a sideshow is answered.
    _show: tuple[int, int] | None = None  # The payer and the other.

    @staticmethod
    def price(setup: GameStarted) -> int:
        return setup.boot or 0

    def _open(self, number: int) -> None:
        first = (number - 1) % len(self.players)
        self.order = self.players[first:] + self.players[:first]
        self.stake = self.price(self.setup)
        self._sideshows: list[_Sideshow] = []
        for seat in self.order:
            self._pay(seat, "boot", self.stake)
        # For each seat that is all in, how many of the pots it can win.
        self._all_in = {seat: 1 for seat in self.order if not self.chips[seat]}
        self._pots = [self.stake * len(self.order), *([0] if self._all_in else [])]
        self._next_after(self.order[-1])

    @property
    def pots(self) -> list[int]:
        return [chips for chips in self._pots if chips]

    def asked_by(self, seat: int) -> int | None:
        return self._asking[0] if self._asking and self._asking[1] == seat else None

    def is_all_in(self, seat: int) -> bool:
        return seat in self._all_in

    def _active_after(self, seat: int) -> list[int]:
        """The active seats, going round from the one after this."""
        place = self.order.index(seat) + 1
        going_round = self.order[place:] + self.order[:place]
        return [each for each in going_round if not (each in self.folded or each in self._all_in)]

    def _is_at_limit(self) -> bool:
        return sum(self._pots) >= (self.setup.pot_limit or 0)

    def _next_after(self, seat: int) -> None:
        active, self._asking = self._active_after(seat), None
        self._give_turn(None if len(active) < 2 or self._is_at_limit() else active[0])

    def options(self, seat: int) -> dict[str, int]:
        if seat not in self.chips or seat in self.folded or self.to_act is None:
            return {}
        options = {} if seat in self.seen else {"look": 0}
        if seat != self.to_act:
            return options
        if self._asking:
            return {"accept": 0, "refuse": 0}
        chips, bet = self.chips[seat], self.stake * (2 if seat in self.seen else 1)
        options |= {"fold": 0, "bet": min(bet, chips)}
        if chips >= 2 * bet:
            options["raise"] = 2 * bet
        active = self._active_after(seat)
        if len(active) == 2:
            is_seen_against_blind = seat in self.seen and active[0] not in self.seen
            if not is_seen_against_blind and chips >= self.BETS_FOR_A_SHOW * bet:
                options["show"] = self.BETS_FOR_A_SHOW * bet
        elif "sideshow" in self.ACTIONS and self.seen.issuperset(active) and chips > bet:
            options["sideshow"] = bet
        return options

    def act(self, seat: int, action: str, cost: int) -> None:
        active = self._active_after(seat)
        against = active[-2] if action in ("show", "sideshow") else self.asked_by(seat)
        self._pay(seat, action, cost, against)
        self._pots[-1] += cost
        if cost and not self.chips[seat]:
            self._all_in[seat] = len(self._pots)
            self._pots.append(0)
        match action:
            case "look":
                self.seen.add(seat)
            case "fold":
                self._fold(seat)
            case "bet" | "raise":
                self.stake *= 2 if action == "raise" else 1
                self._next_after(seat)
            case "show":
                self._show = seat, active[0]
                self._give_turn(None)
            case "sideshow":
                self._asking = seat, active[-2]
                self._give_turn(None if self._is_at_limit() else active[-2])
            case "accept":
                self.comparing = self._asking
            case "refuse":
                self.pass_turn()

    def pass_turn(self) -> None:
        if self._asking:
            self._next_after(self._asking[0])
        elif self.to_act:
            self._fold(self.to_act)

    def _fold(self, seat: int) -> None:
        self.folded.add(seat)
        if self._asking and seat in self._asking:
            self._next_after(self._asking[0])
        elif seat == self.to_act or len(self._active_after(seat)) < 2:
            self._next_after(seat)

    def name_loser(self, loser: int, seq: int) -> None:
        assert self.comparing
        self._sideshows.append(_Sideshow(*self.comparing, loser, seq))
        self.steps.append(Action(loser, "lose", against=sum(self.comparing) - loser))
        self.comparing = None
        self._fold(loser)

    def shown_to(self, seat: int) -> Collection[int]:
        pairs = ({each.asker, each.asked} for each in self._sideshows)
        return [other for pair in pairs if seat in pair for other in pair - {seat}]

    def settle(self, strengths: Strengths) -> Outcome:
        for asker, asked, loser, seq in self._sideshows:
            if loser != (due := loser_of(asker, asked, strengths)):
                raise FalseClaim(
                    f"the house said that player {loser} lost this sideshow, but by the cards "
                    f"that it disclosed, player {due} did.",
                    seq,
                )
        if self._show:
            loser = loser_of(*self._show, strengths)
            self.steps.append(Action(loser, "lose", against=sum(self._show) - loser))
            self.folded.add(loser)
        pots = [self._share(place, strengths) for place, chips in enumerate(self._pots) if chips]
        paid = {seat: sum(pot.paid.get(seat, 0) for pot in pots) for seat in self.players}
        gains = {seat: paid[seat] - self.staked[seat] for seat in self.players}
        return Outcome(tuple(seat for seat in self.players if paid[seat]), gains, pots)

    def _share(self, place: int, strengths: Strengths) -> Pot:
        can_win = [
            seat
            for seat in self.order
            if seat not in self.folded and place < self._all_in.get(seat, len(self._pots))
        ]
        best = best_of(can_win, strengths)
        share, odd = divmod(self._pots[place], len(best))
        shares = {seat: share + (index < odd) for index, seat in enumerate(best)}
        paid = {seat: chips for seat, chips in shares.items() if chips}
        return Pot(self._pots[place], paid, sorted(can_win))

    def why(self, strengths: Strengths, judge: Judge) -> str:
        if self._show and len(self.contenders) == 1:
            if strengths[self._show[0]] == strengths[self._show[1]]:
                return "the hands are equal, so the one who paid for the show loses"
            return compare(sorted(self._show), strengths, judge)
        return compare(self.contenders, strengths, judge)


class BragRound(TeenPattiRound):
    RULES = "brag"
    ACTIONS = _BETTING
    BETS_FOR_A_SHOW = 2
