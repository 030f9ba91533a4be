"""One round, from the last reveal to its result. As it stands here it is a plain showdown.

A round never sees a card until it is settled, so nothing in it can give one away.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import ClassVar, NamedTuple

from threecard.cards.ranking import Judge, Strength
from threecard.cards.showdown import explain, result_words
from threecard.games.game import Hands
from threecard.games.table.events import GameStarted
from threecard.games.views import Action, Pot, Situation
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
    pot = 0
    stake: int | None = None
    comparing: tuple[int, int] | None = None  # Two seats of which the house must name the loser.

    def __init__(
        self,
        setup: GameStarted,
        number: int,
        judge: Judge,
        chips: Mapping[int, int],
        first: int,
        wagers: Mapping[int, Wager] = {},
        out: Mapping[int, str] = {},
    ) -> None:
        """`chips` has the round's seats, ascending, and a pot game's turns begin at `first`.

        Seats that are `out` still pay, and are folded with the report's word for why.
        """
        self.setup, self.number, self.judge, self.wagers = setup, number, judge, wagers
        self.players = self.order = tuple(chips)  # `order` is that of the cards and the turns.
        self.chips = dict(chips)  # What each has not staked.
        self.staked = dict.fromkeys(chips, 0)
        self.steps: list[Action] = []
        self.folded = set(out)
        self.seen: set[int] = set()
        self._open(first)
        self.steps += (Action(seat, out[seat]) for seat in sorted(out))

    @staticmethod
    def price(setup: GameStarted) -> int:
        """The chips that a seat needs for a round."""
        return 0

    def _open(self, first: int) -> None:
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

    @property
    def cards_needed(self) -> int:
        return len(self.order) * self.setup.hand_size

    def hands_from(self, cards: Sequence[str]) -> Hands:
        """The hands that these cards give, dealt from the top."""
        last, step = self.cards_needed, len(self.order)
        return {seat: cards[at:last:step] for at, seat in enumerate(self.order)}

    def situation(
        self, seat: int, hand: list[str] | None, shown: dict[int, list[str]]
    ) -> Situation:
        """What a seat decides from, given the cards that it has been told."""
        setup = self.setup
        return Situation(
            play=setup.play,
            rules=self.judge.rules,
            hand_size=setup.hand_size,
            decks=setup.decks,
            jokers=setup.jokers,
            round=self.number,
            player=seat,
            hand=hand,
            options=self.options(seat),
            shown=shown,
            chips=self.chips[seat],
            pot=self.pot,
            rivals=[each for each in self.players if each != seat and each not in self.folded],
            actions=self.steps.copy(),
        )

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

    @property
    def to_show(self) -> list[int]:
        """The hands that must be compared, once the last turn is over."""
        return contenders if len(contenders := self.contenders) > 1 else []

    def check_claims(self, strengths: Strengths) -> None:
        """Raise FalseClaim if the cards belie a loser that the house named."""

    def settle(self, strengths: Strengths) -> Outcome:
        """End the round. A pot game needs only the hands that are `to_show`."""
        return Outcome(tuple(best_of(self.contenders, strengths)))

    def result_words(self, winners: Sequence[int]) -> str:
        if len(winners) < 2:
            return f"player {winners[0]} wins" if winners else "no player wins"
        if "chips" in self.SETTINGS:
            return f"players {listed(winners)} win"
        return result_words(winners, len(self.players))

    def why(self, strengths: Strengths) -> str:
        """The reason for a settled round's result, in plain words."""
        return compare(self.contenders, strengths, self.judge)


def best_of(seats: Sequence[int], strengths: Strengths) -> list[int]:
    if len(seats) < 2:
        return list(seats)
    best = max(strengths[seat] for seat in seats)
    return [seat for seat in seats if strengths[seat] == best]


def compare(seats: Sequence[int], strengths: Strengths, judge: Judge) -> str:
    if len(seats) < 2:
        return "every other hand was given up" if seats else "every hand was given up"
    return explain([strengths[seat] for seat in seats], judge, seats)
