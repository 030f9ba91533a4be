"""One round, from the last reveal to its result. As it stands here it is a plain showdown.

A round never sees a card until it is settled, so nothing in it can give one away.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import ClassVar, NamedTuple

from threecard.cards.ranking import Judge, Strength
from threecard.cards.showdown import explain, result_words
from threecard.games.table.events import GameStarted
from threecard.games.views import Action, Pot
from threecard.text import listed

Strengths = Mapping[int, Strength]


class Wager(NamedTuple):
    ante: int
    pair_plus: int


class Outcome(NamedTuple):
    winners: tuple[int, ...]
    gains: Mapping[int, int] = {}
    pots: Sequence[Pot] = ()


class ShowdownRound:
    PLAYERS: ClassVar[range] = range(2, 101)  # The first is enough for a round.
    RULES: ClassVar[str] = "basic"
    SETTINGS: ClassVar[tuple[str, ...]] = ()  # Those of GameStarted that only some plays have.
    ACTIONS: ClassVar[tuple[str, ...]] = ()
    HAS_DEALER: ClassVar[bool] = False

    turn = 0
    to_act: int | None = None  # None once the round is ready to be settled.
    stake: int | None = None
    comparing: tuple[int, int] | None = None  # Two seats of which the house must name the loser.

    def __init__(
        self,
        setup: GameStarted,
        number: int,
        chips: Mapping[int, int],
        wagers: Mapping[int, Wager],
        left: Sequence[int],
    ) -> None:
        """`chips` has the round's seats, ascending. Those that `left` still pay, and fold."""
        self.setup, self.wagers = setup, wagers
        self.players = self.order = tuple(chips)  # `order` is that of the cards and the turns.
        self.chips = dict(chips)  # What each has not staked.
        self.staked = dict.fromkeys(chips, 0)
        self.steps: list[Action] = []
        self.folded = set(left)
        self.seen: set[int] = set()
        self._open(number)
        self.steps += (Action(seat, "leave") for seat in left)

    @staticmethod
    def price(setup: GameStarted) -> int:
        """The chips that a seat needs for a round."""
        return 0

    def _open(self, number: int) -> None:
        """Take what is paid before any card is seen, and give the first turn."""

    def _pay(self, seat: int, word: str, cost: int, against: int | None = None) -> None:
        self.chips[seat] -= cost
        self.staked[seat] += cost
        is_blind = cost > 0 and word != "boot" and seat not in self.seen
        is_all_in = cost > 0 and not (self.chips[seat] or self.HAS_DEALER)
        self.steps.append(Action(seat, word, cost, is_blind, is_all_in, against))

    def _give_turn(self, seat: int | None) -> None:
        self.to_act = seat
        self.turn += 1

    def options(self, seat: int) -> dict[str, int]:
        """Each action that this seat may take now, and its cost."""
        return {}

    def act(self, seat: int, action: str, cost: int) -> None:
        """Take one of the seat's options."""
        self._pay(seat, action, cost)

    def pass_turn(self) -> None:
        """Do what the seat in turn does by missing its deadline."""

    def leave(self, seat: int) -> None:
        if seat in self.chips and seat not in self.folded:
            self.steps.append(Action(seat, "leave"))
            self._fold(seat)

    def _fold(self, seat: int) -> None:
        self.folded.add(seat)

    def name_loser(self, loser: int, seq: int) -> None:
        """Take the house's word, in event `seq`, on the seats that are `comparing`."""

    def shown_to(self, seat: int) -> Collection[int]:
        """The other seats whose cards this one has been shown."""
        return ()

    def asked_by(self, seat: int) -> int | None:
        """The seat whose sideshow this one has yet to answer."""
        return None

    def is_all_in(self, seat: int) -> bool:
        return False

    @property
    def pots(self) -> list[int]:
        return []

    @property
    def contenders(self) -> list[int]:
        return [seat for seat in self.players if seat not in self.folded]

    def settle(self, strengths: Strengths) -> Outcome:
        return Outcome(tuple(best_of(self.contenders, strengths)))

    def result_words(self, winners: Sequence[int]) -> str:
        if len(winners) < 2:
            return f"player {winners[0]} wins" if winners else "no player wins"
        if "chips" in self.SETTINGS:
            return f"players {listed(winners)} win"
        return result_words(winners, len(self.players))

    def why(self, strengths: Strengths, judge: Judge) -> str:
        """The reason for a settled round's result, in plain words."""
        return compare(self.contenders, strengths, judge)


def best_of(seats: Sequence[int], strengths: Strengths) -> list[int]:
    best = max(strengths[seat] for seat in seats)
    return [seat for seat in seats if strengths[seat] == best]


def compare(seats: Sequence[int], strengths: Strengths, judge: Judge) -> str:
    if len(seats) == 1:
        return "every other hand was given up"
    return explain([strengths[seat] for seat in seats], judge, seats)
