"""A dealt game's state: its hands and winners, folded from its events and nothing else."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import Any

from msgspec import UNSET

from threecard.cards import limits
from threecard.cards.card import CARDS
from threecard.cards.ranking import Judge, judge_for
from threecard.cards.showdown import Layout, Showdown, best_seats, explain, show_down
from threecard.cards.shuffles import CHOSEN
from threecard.errors import BadInput, Conflict
from threecard.games.commands import Command, Context, Outages
from threecard.games.dealt import events
from threecard.games.dealt.decide import decide, respond
from threecard.games.dealt.events import (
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
from threecard.games.events import FORMAT, HOUSE, Event
from threecard.games.game import STACKED, Append, Game, Hands
from threecard.games.read_models import (
    APART,
    TOGETHER,
    GameRow,
    Listing,
    ResultRow,
    SeatRow,
    spaced,
    unnamed,
)
from threecard.games.views import RoundResult, Step, StoredGame
from threecard.ledger.records import EventRow, format_time


@lru_cache(maxsize=32)
def prepare(setup: GameStarted) -> tuple[Layout, Judge]:
    """Check a game's settings, and work out what follows from them."""
    if setup.format not in (1, FORMAT):
        raise BadInput(f"A dealt game has format 1 or {FORMAT}.", "format")
    if setup.format == 1 and setup.rules.lowest_wins:
        raise BadInput("Format 1 has no lowest_wins.", "rules")
    if setup.format != 1 and setup.table:
        raise BadInput("A table names its play.", "play")
    layout = Layout(setup.players, setup.hand_size, setup.decks, setup.jokers, setup.reshuffle)
    limits.check_rounds(setup.rounds, layout.cards_per_round)
    if setup.table:
        limits.check_number(setup.timeout, limits.TIMEOUTS, "timeout")
        if not setup.reshuffle:
            raise BadInput("A table shuffles before every round.", "reshuffle")
    elif setup.timeout is not UNSET:
        raise BadInput("Only a table has a timeout.", "timeout")
    return layout, judge_for(setup.rules)


class DealtGame(Game):
    """What a game's events say so far. Whether they were allowed is for `decide` to say."""

    decode = staticmethod(events.decode)
    setup: GameStarted
    ending: GameEnded | GameAbandoned | None = None

    def __init__(self, setup: Event, origin: str = "") -> None:
        if type(setup) is not GameStarted:
            raise Conflict("A game begins with GameStarted.")
        self.setup, self.format = setup, setup.format
        self.layout, self.judge = prepare(setup)
        self.joined: list[int] = []  # The number of each seat's PlayerJoined.
        self.seeds: dict[str, None] = {}  # The house's, in order.
        self.commitments: dict[int, str] = {}  # This round's, by player.
        self.reveals: dict[int, str] = {}
        self.dealt: list[str] = []  # The cards of a round that is not yet scored.
        self.rounds: list[list[str]] = []
        self.showdowns: dict[int, Showdown] = {}  # Of rounds that it has dealt, and not only read.
        self.wins = [0] * setup.players  # Rounds won or shared.
        self.ties = [0] * setup.players  # Rounds shared.

    def fold(self, rows: Sequence[EventRow]) -> None:
        if rows:
            self.stamp(rows)
            self.apply(self.decode(row.type, row.data) for row in rows)

    def make(self, move: Event) -> list[Event]:
        following = decide(self, move)
        self.apply(following)
        return following

    def respond(self, command: Command, context: Context) -> Append:
        return respond(self, command, context)

    def apply(self, happened: Iterable[Event]) -> None:
        """Apply events in order. One that cannot be applied raises Conflict."""
        seats = self.layout.seats
        for event in happened:
            self.version += 1
            if type(event) is CardDealt:
                turn = len(self.dealt)
                if turn == len(seats) or event.player != seats[turn] or event.card not in CARDS:
                    raise Conflict("No deal gives this card to this player.")
                self.dealt.append(event.card)
            else:
                _APPLY[type(event)](self, event)

    def _started(self, _: GameStarted) -> None:
        raise Conflict("The game has already started.")

    def _joined(self, event: PlayerJoined) -> None:
        if len(self.joined) == self.setup.players:
            raise Conflict("Every seat is taken.")
        self._hold_texts(event)
        self.joined.append(self.version)

    def _hold_texts(self, event: Event) -> None:
        if self.format > 1:
            self.hold_hashes(event)
            return
        for field in event.text_fields:
            longest = limits.MAX_REASON if field == "reason" else limits.MAX_NAME
            limits.check_text(text := getattr(event, field), field, longest)
            self.texts = {**self.texts, (self.version, field): text}

    @property
    def names(self) -> list[str]:
        joined = enumerate(self.joined, 1)
        return [self.texts.get((seq, "name")) or unnamed(seat) for seat, seq in joined]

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
        self._hold_texts(event)
        self.status, self.voided_in = "voided", self.version

    @property
    def at_rest(self) -> bool:
        """Whether an append may end here: the game is over, or it waits for a player."""
        if self.status != "open":
            return True
        return HOUSE in self.commitments and len(self.reveals) < self.setup.players

    @property
    def step(self) -> Step:
        """What a table waits for, or was waiting for when it was abandoned."""
        if len(self.joined) < self.setup.players:
            return "seat"
        return "commit" if len(self.commitments) <= self.setup.players else "reveal"

    @property
    def waiting_for(self) -> tuple[int, ...]:
        seated = range(len(self.joined) + 1)
        done = {"seat": seated, "commit": self.commitments, "reveal": self.reveals}[self.step]
        return tuple(seat for seat in range(1, self.setup.players + 1) if seat not in done)

    @property
    def house_commitment(self) -> str | None:
        return self.commitments.get(HOUSE) if self.status == "open" else None

    def deadline(self, outages: Outages = ()) -> int | None:
        timeout = self.setup.timeout
        if self.status != "open" or not isinstance(timeout, int):
            return None
        return self.last_event_at + timeout * 1000 if format_time(self.last_event_at) else None

    def _result(self, number: int) -> RoundResult:
        """Judged from the cards that were dealt, whatever result is stored."""
        cards = self.rounds[number - 1]
        result = self.showdowns.get(number) or show_down(cards, self.layout, self.judge)
        return RoundResult(
            hands=[list(hand) for hand in result.hands],
            categories=[strength.label for strength in result.strengths],
            winners=list(result.winners),
            report=result.report,
            why=explain(result.strengths, self.judge),
            round=number,
        )

    def view(self, from_round: int = 1, outages: Outages = ()) -> StoredGame:
        setup, played = self.setup, len(self.rounds)
        results = list(map(self._result, range(1, played + 1)))
        wins = [0] * setup.players
        for seat in (seat for result in results for seat in result.winners):
            wins[seat - 1] += 1
        waiting = setup.table and (self.ending is None or type(self.ending) is GameAbandoned)
        deadline = self.deadline()
        return StoredGame(
            game=self.game_id,
            status=self.status,
            started=format_time(self.started_at),
            seq=self.version,
            players=setup.players,
            names=self.names,
            rules=setup.rules,
            hand_size=setup.hand_size,
            decks=setup.decks,
            jokers=setup.jokers,
            reshuffle=setup.reshuffle,
            deck=self.deck,
            seed=next(iter(self.seeds)) if self.algorithm == CHOSEN else None,
            planned_rounds=setup.rounds,
            rounds=results[-1:] if from_round < 0 else results[from_round - 1 :],
            wins=wins,
            winners=list(best_seats(wins)) if type(self.ending) is GameEnded else [],
            round=played + 1 if waiting else None,
            step=self.step if waiting else None,
            waiting_for=list(self.waiting_for) if waiting else [],
            deadline=format_time(deadline) if deadline else None,
            timeout=setup.timeout if isinstance(setup.timeout, int) else None,
            void=self.void,
            format=self.format,
            rounds_played=played,
            head=self.head.hex() if type(self.head) is bytes else "",
        )

    def listing(self) -> Listing:
        game_id, ending = self.game_id, self.ending
        row = GameRow(
            game_id,
            self.status,
            self.started_at,
            self.setup.rules.name,
            self.deck,
            self.setup.players,
            len(self.rounds),
            spaced(tuple(self.wins)),
            spaced(ending.winners) if type(ending) is GameEnded else "",
            self.deadline(),
        )
        if not (self.joined or any(self.ties)):
            return Listing((row,))
        seats = [SeatRow(game_id, *seat) for seat in enumerate(self.names, 1)]
        return Listing((row,), seats, results=list(self._results()) if self.rounds else ())

    def _results(self) -> Iterator[ResultRow]:
        seats = zip_longest(self.wins, self.ties, self.names, self.joined)
        for seat, (won, tied, name, seq) in enumerate(seats, 1):
            score = won - tied, tied, len(self.rounds) - won, 0
            counted = APART if self.is_erased(seq, "name") else TOGETHER
            yield ResultRow(self.game_id, seat, "", 0, *score, name or unnamed(seat), 0, counted)

    def shuffles(self) -> Iterator[Sequence[Hands]]:
        seats, per_deck = self.setup.players, self.layout.rounds_per_shuffle
        rounds = [{n + 1: cards[n::seats] for n in range(seats)} for cards in self.rounds]
        return (rounds[first : first + per_deck] for first in range(0, len(rounds), per_deck))


_APPLY: dict[type[Event], Callable[[DealtGame, Any], None]] = {
    GameStarted: DealtGame._started,
    PlayerJoined: DealtGame._joined,
    SeedCommitted: DealtGame._committed,
    SeedRevealed: DealtGame._revealed,
    DeckShuffled: DealtGame._shuffled,
    DeckStacked: DealtGame._stacked,
    RoundScored: DealtGame._scored,
    GameEnded: DealtGame._ended,
    GameAbandoned: DealtGame._abandoned,
    GameVoided: DealtGame._voided,
}
