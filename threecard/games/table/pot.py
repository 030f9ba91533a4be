"""A round of Teen Patti or Brag: blind and seen play, shows, sideshows, all-ins and side pots."""

from collections.abc import Collection, Iterator, Sequence
from typing import ClassVar, NamedTuple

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


class _Layer(NamedTuple):
    """Chips of one seat that the same seats can win."""

    staker: int
    chips: int
    can_win: tuple[int, ...]  # In turn order.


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

    def _open(self, first: int) -> None:
        place = self.players.index(first)
        self.order = self.players[place:] + self.players[:place]
        self.stake = self.price(self.setup)
        self._sideshows: list[_Sideshow] = []
        self._owing: set[int] = set()  # Seats that have not paid since another went all in.
        for seat in self.order:
            self._pay(seat, "boot", self.stake)
        self.pot = self.stake * len(self.order)
        # For each seat that is all in, how many of each seat's chips it can win.
        self._all_in = {seat: dict(self.staked) for seat in self.order if not self.chips[seat]}
        self._next_after(self.order[-1])

    @property
    def pots(self) -> list[int]:
        """The main pot, and then any side pots."""
        if not self._all_in:
            return [self.pot]
        if self.setup.format < 3:
            return [chips for chips, _ in self._pots_of_format_2()]
        pots: dict[tuple[int, ...], int] = {}
        for _, chips, can_win in self._layers():
            pots[can_win] = pots.get(can_win, 0) + chips
        return [pots[can_win] for can_win in sorted(pots, key=len, reverse=True)]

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
        return self.pot >= (self.setup.pot_limit or 0)

    def _goes_on(self, active: Sequence[int]) -> bool:
        if len(active) == 1 and active[0] in self._owing:
            return len(self.contenders) > 1 and not self._is_at_limit()
        return len(active) > 1 and not self._is_at_limit()

    def _next_after(self, seat: int) -> None:
        active, self._asking = self._active_after(seat), None
        self._give_turn(active[0] if self._goes_on(active) else None)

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
        if len(active := self._active_after(seat)) == 1:  # It can only answer an all-in.
            return options
        if chips >= 2 * bet:
            options["raise"] = 2 * bet
        if len(active) == 2:
            is_seen_against_blind = seat in self.seen and active[0] not in self.seen
            if not is_seen_against_blind and chips >= self.BETS_FOR_A_SHOW * bet:
                options["show"] = self.BETS_FOR_A_SHOW * bet
        elif "sideshow" in self.ACTIONS and self.seen.issuperset(active) and chips > bet:
            options["sideshow"] = bet
        return options

    def act(self, seat: int, action: str, cost: int) -> None:
        compares = action in ("show", "sideshow")
        against = self._active_after(seat)[-2] if compares else self.asked_by(seat)
        self._pay(seat, action, cost, against)
        if cost:
            self.pot += cost
            self._owing.discard(seat)
            if not self.chips[seat]:
                self._go_all_in(seat, cost)
        match action:
            case "look":
                self.seen.add(seat)
            case "fold":
                self._fold(seat)
            case "bet" | "raise":
                self.stake *= 2 if action == "raise" else 1
                self._next_after(seat)
            case "show" if against:
                self._show = seat, against
                self._give_turn(None)
            case "sideshow" if against:
                self._asking = seat, against
                self._give_turn(None if self._is_at_limit() else against)
            case "accept":
                self.comparing = self._asking
            case "refuse":
                self.pass_turn()

    def _go_all_in(self, seat: int, cost: int) -> None:
        self._all_in[seat] = reach = dict(self.staked)
        if self.setup.format >= 3:
            rivals = self._active_after(seat)
            self._owing.update(rivals)
            for rival in rivals:
                reach[rival] += cost

    def pass_turn(self) -> None:
        if self._asking:
            self._next_after(self._asking[0])
        elif self.to_act:
            self._fold(self.to_act)

    def _fold(self, seat: int) -> None:
        self.folded.add(seat)
        if self._asking and seat in self._asking:
            self._next_after(self._asking[0])
        elif seat == self.to_act or not self._goes_on(self._active_after(seat)):
            self._next_after(seat)

    def name_loser(self, loser: int, seq: int) -> None:
        assert self.comparing
        self._sideshows.append(_Sideshow(*self.comparing, loser, seq))
        self.steps.append(Action(loser, "lose", against=sum(self.comparing) - loser))
        self.comparing = None
        self._fold(loser)

    def shown_to(self, seat: int) -> Collection[int]:
        return [one + other - seat for one, other, _, _ in self._sideshows if seat in (one, other)]

    def check_claims(self, strengths: Strengths) -> None:
        for asker, asked, loser, seq in self._sideshows:
            are_known = asker in strengths and asked in strengths
            if are_known and loser != (due := loser_of(asker, asked, strengths)):
                raise FalseClaim(
                    f"the house said that player {loser} lost this sideshow, but by the cards "
                    f"that it gave them, player {due} did.",
                    seq,
                )

    def settle(self, strengths: Strengths) -> Outcome:
        if self._show:
            loser = loser_of(*self._show, strengths)
            self.steps.append(Action(loser, "lose", against=sum(self._show) - loser))
            self.folded.add(loser)
        if self.setup.format < 3:
            pots = [
                Pot(chips, _split(chips, best_of(can_win, strengths)), sorted(can_win))
                for chips, can_win in self._pots_of_format_2()
            ]
            claimants = set(self.players)
        else:
            pots, claimants = self._award(strengths)
        paid = dict.fromkeys(self.players, 0)
        for pot in pots:
            for seat, chips in pot.paid.items():
                paid[seat] += chips
        winners = tuple(seat for seat in self.players if paid[seat] and seat in claimants)
        return Outcome(winners, {seat: paid[seat] - self.staked[seat] for seat in paid}, pots)

    def _layers(self) -> Iterator[_Layer]:
        still_in = tuple(seat for seat in self.order if seat not in self.folded)
        for staker, staked in self.staked.items():
            reach = {seat: caps[staker] for seat, caps in self._all_in.items()}
            floor = 0
            for top in sorted({staked, *(cap for cap in reach.values() if cap < staked)}):
                can_win = tuple(seat for seat in still_in if reach.get(seat, top) >= top)
                yield _Layer(staker, top - floor, can_win)
                floor = top

    def _award(self, strengths: Strengths) -> tuple[list[Pot], set[int]]:
        """The pots, and the seats that share in a chip that another staked."""
        if not self._all_in and (still_in := self._active_after(self.order[-1])):
            best = best_of(still_in, strengths)  # Most rounds have one pot, which any can win.
            return [Pot(self.pot, _split(self.pot, best), sorted(still_in))], set(best)
        by_owners: dict[tuple[int, ...], list[_Layer]] = {}
        for layer in self._layers():
            owners = tuple(best_of(layer.can_win, strengths)) or (layer.staker,)
            by_owners.setdefault(owners, []).append(layer)
        pots, claimants = [], set[int]()
        for owners in sorted(by_owners, key=sorted):
            stakers, sizes, could_win = zip(*by_owners[owners], strict=True)
            chips, contenders = sum(sizes), sorted(set[int]().union(*could_win))
            takers = [seat for seat in owners if set(stakers) != {seat}]
            claimants.update(takers)
            pots.append(Pot(chips, _split(chips, owners), contenders, returned=not takers))
        return sorted(pots, key=lambda pot: -len(pot.contenders)), claimants

    def _pots_of_format_2(self) -> Iterator[tuple[int, list[int]]]:
        """There, each all-in closed the pot as it stood. Gives each size, and who can win it."""
        can_win, floor = [seat for seat in self.order if seat not in self.folded], 0
        for seat, staked in (*self._all_in.items(), (None, self.staked)):
            if (top := sum(staked.values())) > floor:
                yield top - floor, can_win
            can_win, floor = [each for each in can_win if each != seat], top

    def why(self, strengths: Strengths) -> str:
        if self._show and len(self.contenders) == 1:
            if strengths[self._show[0]] == strengths[self._show[1]]:
                return "the hands are equal, so the one who paid for the show loses"
            return compare(sorted(self._show), strengths, self.judge)
        return compare(self.contenders, strengths, self.judge)


def _split(chips: int, seats: Sequence[int]) -> dict[int, int]:
    """Odd chips go to the earliest."""
    share, odd = divmod(chips, len(seats))
    return {seat: share + (place < odd) for place, seat in enumerate(seats[:chips])}


class BragRound(TeenPattiRound):
    RULES = "brag"
    ACTIONS = _BETTING
    BETS_FOR_A_SHOW = 2
