"""The projector: a game's state, folded from its events and nothing else."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

from msgspec import UNSET

from threecard.cards import limits
from threecard.cards.card import CARDS
from threecard.cards.ranking import Judge, judge_for
from threecard.cards.showdown import Layout
from threecard.errors import BadInput, Conflict
from threecard.games.dealt.events import (
    FORMAT,
    CardDealt,
    DeckShuffled,
    DeckStacked,
    GameAbandoned,
    GameEnded,
    GameStarted,
    GameVoided,
    PlayerJoined,
    RoundScored,
    SeedCommitted,
    SeedRevealed,
)
from threecard.games.events import HOUSE, Event
from threecard.games.game import STACKED, Game
from threecard.games.views import Step


@lru_cache(maxsize=32)
def prepare(setup: GameStarted) -> tuple[Layout, Judge]:
    """Check a game's settings, and work out what follows from them."""
    if setup.format != FORMAT:
        raise BadInput(f"The format must be {FORMAT}.", "format")
    if setup.rules.lowest_wins:
        raise BadInput("Format 1 has no lowest_wins.", "rules")
    layout = Layout(setup.players, setup.hand_size, setup.decks, setup.jokers, setup.reshuffle)
    limits.check_number(setup.rounds, limits.ROUNDS, "rounds")
    if setup.rounds * layout.cards_per_round > limits.MAX_CARDS_DEALT:
        raise BadInput(
            f"A game deals at most {limits.MAX_CARDS_DEALT:,} cards, which is "
            f"{limits.MAX_CARDS_DEALT // layout.cards_per_round:,} of these rounds.",
            "rounds",
        )
    if setup.table:
        limits.check_number(setup.timeout, limits.TIMEOUTS, "timeout")
        if not setup.reshuffle:
            raise BadInput("A table shuffles before every round.", "reshuffle")
    elif setup.timeout is not UNSET:
        raise BadInput("Only a table has a timeout.", "timeout")
    return layout, judge_for(setup.rules)


class DealtState(Game):
    """What a game's events say so far. Whether they were allowed is for `decide` to say."""

    setup: GameStarted
    ending: GameEnded | GameAbandoned | None = None
    void: GameVoided | None = None

    def __init__(self, setup: Event, origin: str = "") -> None:
        if type(setup) is not GameStarted:
            raise Conflict("A game begins with GameStarted.")
        self.setup = setup
        self.layout, self.judge = prepare(setup)
        self.names: list[str] = []
        self.seeds: dict[str, None] = {}  # The house's, in order.
        self.commitments: dict[int, str] = {}  # This round's, by player.
        self.reveals: dict[int, str] = {}
        self.dealt: list[str] = []  # The cards of a round that is not yet scored.
        self.rounds: list[list[str]] = []
        self.wins = [0] * setup.players  # Rounds won or shared.
        self.ties = [0] * setup.players  # Rounds shared.

    def apply(self, events: Iterable[Event]) -> None:
        """Apply events in order. One that cannot be applied raises Conflict."""
        seats = self.layout.seats
        for event in events:
            if type(event) is CardDealt:
                turn = len(self.dealt)
                if turn == len(seats) or event.player != seats[turn] or event.card not in CARDS:
                    raise Conflict("No deal gives this card to this player.")
                self.dealt.append(event.card)
            else:
                _APPLY[type(event)](self, event)
            self.version += 1

    def _started(self, _: GameStarted) -> None:
        raise Conflict("The game has already started.")

    def _joined(self, event: PlayerJoined) -> None:
        if len(self.names) == self.setup.players:
            raise Conflict("Every seat is taken.")
        limits.check_text(event.name, "name")
        self.names.append(event.name)

    def _committed(self, event: SeedCommitted) -> None:
        self.commitments[event.player] = event.commitment

    def _revealed(self, event: SeedRevealed) -> None:
        self.reveals[event.player] = event.seed

    def _shuffled(self, event: DeckShuffled) -> None:
        self.algorithm = event.algorithm
        self.seeds[event.seed] = None

    def _stacked(self, _: DeckStacked) -> None:
        self.algorithm = STACKED

    def _scored(self, event: RoundScored) -> None:
        if len(self.dealt) != self.layout.cards_per_round:
            raise Conflict("The round is not fully dealt.")
        shared = len(event.winners) > 1
        for seat in event.winners:
            if not 1 <= seat <= self.setup.players:
                raise Conflict("A winner has no seat.")
            self.wins[seat - 1] += 1
            self.ties[seat - 1] += shared
        self.rounds.append(self.dealt)
        self.dealt, self.commitments, self.reveals = [], {}, {}

    def _ended(self, event: GameEnded) -> None:
        self.status, self.ending = "ended", event

    def _abandoned(self, event: GameAbandoned) -> None:
        self.status, self.ending = "abandoned", event
        self.was_abandoned, self.abandoned_after_commitments = True, self.step == "reveal"
        self.lost_seed = event.seed is None

    def _voided(self, event: GameVoided) -> None:
        self.status, self.void = "voided", event

    @property
    def at_rest(self) -> bool:
        """Whether an append may end here: the game is over, or it waits for a player."""
        if self.status != "open":
            return True
        return HOUSE in self.commitments and len(self.reveals) < self.setup.players

    @property
    def step(self) -> Step:
        """What a table waits for, or was waiting for when it was abandoned."""
        if len(self.names) < self.setup.players:
            return "seat"
        return "commit" if len(self.commitments) <= self.setup.players else "reveal"

    @property
    def waiting_for(self) -> tuple[int, ...]:
        seated = range(len(self.names) + 1)
        done = {"seat": seated, "commit": self.commitments, "reveal": self.reveals}[self.step]
        return tuple(seat for seat in range(1, self.setup.players + 1) if seat not in done)


_APPLY: dict[type[Event], Callable[[DealtState, Any], None]] = {
    GameStarted: DealtState._started,
    PlayerJoined: DealtState._joined,
    SeedCommitted: DealtState._committed,
    SeedRevealed: DealtState._revealed,
    DeckShuffled: DealtState._shuffled,
    DeckStacked: DealtState._stacked,
    RoundScored: DealtState._scored,
    GameEnded: DealtState._ended,
    GameAbandoned: DealtState._abandoned,
    GameVoided: DealtState._voided,
}
