"""A game's state: its seats, the round in play, and the rounds before."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, Self

from msgspec import Struct
from msgspec.structs import replace

from threecard.cards.card import fresh_deck
from threecard.cards.ranking import Judge, judge_for
from threecard.cards.rules import Rules
from threecard.cards.shuffles import secret_shuffle
from threecard.errors import Conflict
from threecard.games.events import HOUSE, Event
from threecard.games.game import Game, Hands, Miss, copy_of
from threecard.games.read_models import unnamed
from threecard.games.table.events import GameEnded, GameStarted
from threecard.games.table.settings import PLAYS, check_settings
from threecard.games.table.showdown import Outcome, ShowdownRound, Wager
from threecard.games.views import Phase, RoundResult
from threecard.ledger.records import EventRow

# The move with which the present append must go on.
Due = Literal["commitment", "player", "wager", "loser", "hand", "deck", "call-off", "consequences"]

_FAR_AHEAD = 60_000  # Milliseconds, and more than the clocks of two servers differ by.
_SHORTEST_PAUSE = 60_000  # What a pause counts for at least, since each one renews the clocks.


class EndOfEvents(Exception):
    """The events that are being folded stop in the middle of what a move brings about."""


class SeatState(Struct, frozen=True, gc=False):
    player: int
    joined: int  # The number of its PlayerJoined.
    key: str | None
    bot: bool
    chips: int  # As they stood before the round in play.
    bought: int
    gone: Literal["left", "removed"] | None = None
    removed_for: str | None = None
    barred: bool = False  # Whether it is removed for good, or will be after this round.
    sitting_out: bool = False
    misses: int = 0
    missed_round: int = 0  # That of its latest miss.
    signed: int = 0  # The number of its latest signed move.
    moved_at: int = 0
    rounds: int = 0
    wins: int = 0  # Rounds won or shared.
    ties: int = 0  # Rounds shared.

    @property
    def result(self) -> int:
        return self.chips - self.bought


class Seal(NamedTuple):
    """What a sealed round's disclosure is held to."""

    commitment: str
    reveals: Mapping[int, str]
    shown_in: Mapping[int, int]  # By seat, the number of its HandShown.


class SettledRound(Struct):
    played: ShowdownRound
    hands: Hands  # While it is sealed, only those that were shown.
    outcome: Outcome
    report: str
    seats: tuple[SeatState, ...]  # After it.
    seal: Seal | None = None
    # Its last view, under the number of seats and whether the rules had been changed.
    views: dict[tuple[int, bool], RoundResult] = {}

    @property
    def number(self) -> int:
        return self.played.number


class TableState(Game):
    setup: GameStarted
    number = 1  # The present round's.
    phase: Phase = "commit"
    players: tuple[int, ...] = ()  # The round's seats, from RoundStarted on.
    round: ShowdownRound | None = None  # In the act phase.
    first_seat = 0  # The one at which the turns began, in the last round that was dealt.
    sealed_rounds = 0  # They are always the last of `history`.
    sealed_cards = 0
    next_judge: Judge | None = None  # For rules that wait for the next round.
    rules_were_changed = False
    closing = paused = False
    misses: tuple[Miss, ...] = ()  # Those that the table went on from.
    stopped_for = ""  # The reason in its PlayStopped.
    abandoned_round: ShowdownRound | None = None
    ending: GameEnded | None = None
    first_seed = last_seed = ""
    # The numbers of the events with which the round, and the turn or phase, began.
    round_began = turn_began = 0
    stop_after = 0  # While it is being folded, the number of the last event at hand.
    had_enough = False  # Whether enough seats have, at some time, committed in this phase.
    clock_started: int | None = None  # None until the append that restarts it is stamped.
    phase_started: int | None = None
    paused_since: int | None = None
    paused_for = resumed_at = 0  # All the pauses that are over, and the end of the last.
    mover = 0  # The seat whose move the next append to be stamped has.

    def __init__(self, setup: Event, origin: str = "") -> None:
        if type(setup) is not GameStarted:
            raise Conflict("A game begins with GameStarted.")
        check_settings(setup)
        self.setup, self.format, self.origin = setup, setup.format, origin
        self.play, self.judge = PLAYS[setup.play], judge_for(setup.rules)
        self.fresh = fresh_deck(setup.decks, setup.jokers)
        self.due: Due | None = "commitment" if setup.table else "player"
        self.seats: list[SeatState] = []
        self.commitments: dict[int, str] = {}  # This round's, by player.
        self.wagers: dict[int, Wager] = {}
        self.reveals: dict[int, str] = {}
        self.out: dict[int, str] = {}  # The round's seats that will be folded from the start.
        self.shown: dict[int, tuple[int, tuple[str, ...]]] = {}  # By seat: an event, and its hand.
        self.returns: dict[int, int] = {}  # How often each seat has come back in this round.
        self.used_seeds: set[str] = set()  # Away from a table, seeds; else commitments to them.
        self.history: list[SettledRound] = []
        self.called_off: list[int] = []
        self.withheld: dict[int, tuple[int, ...]] = {}  # By round, seats that did not reveal.
        self.seq_of: dict[bytes, int] = {}  # By hash: the first event, and this round's.
        self.deals: dict[int, bytes] = {}  # By round, the hash of its RoundStarted.
        self.emitted: list[Event] = []  # By the move that is being made.

    def copy(self) -> Self:
        twin = copy_of(self)
        twin.round = self.round and copy_of(self.round)
        return twin

    def stamp(self, rows: Sequence[EventRow]) -> None:
        super().stamp(rows)
        if not self.setup.table:
            return
        self.seq_of.update((row[5], row[1]) for row in rows if type(row[1]) is int)
        if self.phase == "reveal" and self.number not in self.deals:
            self.deals[self.number] = self.head
        if self.round_began > self.version - len(rows):
            recent = range(self.round_began, self.version + 1)
            self.seq_of = {h: seq for h, seq in self.seq_of.items() if seq == 1 or seq in recent}
        self.clock_started = self._running_since(self.clock_started)
        self.phase_started = self._running_since(self.phase_started)
        if type(now := self.last_event_at) is int:
            self._note_time(now)

    def _note_time(self, now: int) -> None:
        if self.mover:
            self.change_seat(self.mover, moved_at=now)
            self.mover = 0
        if self.paused and self.paused_since is None:
            self.paused_since = now
        elif not self.paused and self.paused_since is not None:
            self.paused_for += max(now - self.paused_since, _SHORTEST_PAUSE)
            self.paused_since, self.resumed_at = None, now

    def _running_since(self, started: int | None) -> int:
        """A clock that was started far ahead of the latest event was wrong, and starts again."""
        now = self.last_event_at
        if type(started) is not int or (type(now) is int and started > now + _FAR_AHEAD):
            return now
        return started

    def emit(self, event: Event) -> None:
        if self.version == self.stop_after:
            raise EndOfEvents
        self.emitted.append(event)
        self.version += 1

    def begin_turn(self) -> None:
        """A turn or a phase begins with the latest event."""
        self.turn_began, self.clock_started = self.version, None

    def change_seat(self, player: int, **changes: object) -> None:
        self.seats[player - 1] = replace(self.seats[player - 1], **changes)

    @property
    def at_rest(self) -> bool:
        return self.status != "open" or (self.setup.table and self.due is None)

    @property
    def rules(self) -> Rules:
        return self.judge.rules

    @property
    def is_undisclosed(self) -> bool:
        return self.status != "open" and self.sealed_rounds > 0

    @property
    def has_chips(self) -> bool:
        return "chips" in self.play.SETTINGS

    @property
    def enough(self) -> int:
        return self.play.PLAYERS[0]

    @property
    def present(self) -> list[SeatState]:
        return [seat for seat in self.seats if not seat.gone]

    @property
    def able(self) -> list[SeatState]:
        """The present seats that can pay for a round."""
        price = self.play.price(self.setup)
        return [seat for seat in self.seats if not seat.gone and seat.chips >= price]

    @property
    def committed(self) -> tuple[int, ...]:
        return tuple(sorted(self.commitments.keys() - {HOUSE}))

    @property
    def waiting_for(self) -> tuple[int, ...]:
        if self.round:
            return (self.round.to_act,) if self.round.to_act else ()
        if self.phase != "commit":
            done = self.reveals.keys() | self.out.keys()
            return tuple(seat for seat in self.players if seat not in done)
        awake = (seat.player for seat in self.able if not seat.sitting_out)
        return tuple(player for player in awake if player not in self.commitments)

    def awaits(self, player: int) -> Phase | None:
        """The phase in which this seat has a move to make now, if it has one."""
        if self.status != "open":
            return None
        if self.phase == "commit":  # A seat that sits out comes back by committing.
            can_pay = any(seat.player == player for seat in self.able)
            return "commit" if can_pay and player not in self.commitments else None
        return self.phase if player in self.waiting_for else None

    def may_know(self, player: int) -> list[int]:
        played = self.round if self.status == "open" else None
        return [player, *played.shown_to(player)] if played and player in played.seen else []

    def name_of(self, seat: SeatState) -> str:
        return self.texts.get((seat.joined, "name")) or unnamed(seat.player)

    def shuffled_with(self, house_seed: str, sealed: SettledRound | None = None) -> list[str]:
        """The cards of the round in play, or of a sealed one."""
        played = sealed.played if sealed else self.round
        reveals = sealed.seal.reveals if sealed and sealed.seal else self.reveals
        assert played
        seeds = [house_seed, *(seed for _, seed in sorted(reveals.items()))]
        return secret_shuffle(self.fresh, seeds, played.cards_needed)

    def hands_with(self, house_seed: str) -> Hands:
        """Every hand of the round in play, which only the house may know."""
        assert self.round
        return self.round.hands_from(self.shuffled_with(house_seed))
