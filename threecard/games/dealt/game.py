"""Format 1 as a kind of game."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Literal, Self

from threecard.cards.showdown import best_seats, explain, show_down
from threecard.cards.shuffles import CHOSEN
from threecard.games.commands import Command, Context, Outages, PlayerCommand
from threecard.games.dealt import events, telling
from threecard.games.dealt.decide import decide
from threecard.games.dealt.events import GameAbandoned, GameEnded
from threecard.games.dealt.responses import respond
from threecard.games.dealt.state import DealtState
from threecard.games.events import HOUSE, Event
from threecard.games.game import Append, Hands, Lapse
from threecard.games.moments import Line
from threecard.games.read_models import GameRow, Listing, SeatRow, Standing, spaced, unnamed
from threecard.games.views import RoundResult, SeatView, StoredGame, Void
from threecard.ledger.records import EventRow, format_time


class DealtGame(DealtState):
    format = events.FORMAT
    hides_cards = has_brief_answers = False
    decode = staticmethod(events.decode)
    # The rounds that have been shown so far, and the wins in them.
    _shown: tuple[tuple[RoundResult, ...], Sequence[int]] = ((), ())

    def make(self, move: Event) -> list[Event]:
        following = decide(self, move)
        self.apply(following)
        return following

    def fold(self, rows: Sequence[EventRow]) -> None:
        if rows:
            self.stamp(rows)
            self.apply(self.decode(row.type, row.data) for row in rows)

    def copy(self) -> Self:
        if self.setup.table and len(self._shown[0]) < len(self.rounds):
            self.view(-1)  # Or every copy would judge the same rounds again.
        return super().copy()

    def respond(self, move: Command, context: Context) -> Append:
        return Append(respond(self, move, context))

    def to_sign(self, move: PlayerCommand) -> None:
        return None

    @property
    def seats_taken(self) -> int:
        return len(self.names)

    @property
    def house_commitment(self) -> str | None:
        return self.commitments.get(HOUSE) if self.status == "open" else None

    def deadline(self, outages: Outages = ()) -> int | None:
        timeout = self.setup.timeout
        if self.status != "open" or not isinstance(timeout, int):
            return None
        return self.last_event_at + timeout * 1000 if format_time(self.last_event_at) else None

    def awaits(self, player: int) -> Literal["commit", "reveal"] | None:
        if self.status != "open":
            return None
        if player not in self.commitments:
            return "commit"
        return "reveal" if self.step == "reveal" and player not in self.reveals else None

    def _result(self, number: int) -> RoundResult:
        """Judged again from the cards that were dealt."""
        result = show_down(self.rounds[number - 1], self.layout, self.judge)
        return RoundResult(
            hands=[list(hand) for hand in result.hands],
            categories=[strength.label for strength in result.strengths],
            winners=list(result.winners),
            report=result.report,
            why=explain(result.strengths, self.judge),
            round=number,
        )

    def view(self, from_round: int = 1, outages: Outages = ()) -> StoredGame:
        setup, (results, wins), played = self.setup, self._shown, len(self.rounds)
        if len(results) < played:
            wins = list(wins or [0] * setup.players)
            more = tuple(map(self._result, range(len(results) + 1, played + 1)))
            for result in more:
                for seat in result.winners:
                    wins[seat - 1] += 1
            results += more
            self._shown = results, wins
        wins = list(wins or [0] * setup.players)
        waiting = setup.table and (self.ending is None or type(self.ending) is GameAbandoned)
        deadline = self.deadline()
        return StoredGame(
            game=self.game_id,
            status=self.status,
            started=format_time(self.started_at),
            seq=self.version,
            players=setup.players,
            names=list(self.names),
            rules=setup.rules,
            hand_size=setup.hand_size,
            decks=setup.decks,
            jokers=setup.jokers,
            reshuffle=setup.reshuffle,
            deck=self.deck,
            seed=next(iter(self.seeds)) if self.algorithm == CHOSEN else None,
            planned_rounds=setup.rounds,
            rounds=list(results[-1:] if from_round < 0 else results[from_round - 1 :]),
            wins=wins,
            winners=list(best_seats(wins)) if type(self.ending) is GameEnded else [],
            round=played + 1 if waiting else None,
            step=self.step if waiting else None,
            waiting_for=list(self.waiting_for) if waiting else [],
            deadline=format_time(deadline) if deadline else None,
            timeout=setup.timeout if isinstance(setup.timeout, int) else None,
            void=Void(self.void.by, self.void.reason) if self.void else None,
            head=self.head.hex() if type(self.head) is bytes else "",
        )

    def seat_view(self, player: int, house_seed: str | None) -> SeatView:
        return SeatView(player=player)

    def tell(self, told: Iterable[Event]) -> Iterator[tuple[int, list[Line]]]:
        return telling.tell(self, told)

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
        seats = [SeatRow(game_id, *seat) for seat in enumerate(self.names, 1)] if self.names else ()
        return Listing((row,), seats)

    def standings(self) -> tuple[Standing, ...]:
        if not self.rounds or self.status == "voided":
            return ()
        return _standings(len(self.rounds), tuple(self.names), tuple(self.wins), tuple(self.ties))

    def hands_in(self, round_number: int) -> Hands | None:
        if not 1 <= round_number <= len(self.rounds):
            return None
        cards, players = self.rounds[round_number - 1], self.setup.players
        return {seat + 1: cards[seat::players] for seat in range(players)}

    def shuffles(self) -> Iterator[Sequence[Hands]]:
        rounds = [self.hands_in(number) or {} for number in range(1, len(self.rounds) + 1)]
        for first in range(0, len(rounds), self.layout.rounds_per_shuffle):
            yield rounds[first : first + self.layout.rounds_per_shuffle]

    def lapses(self) -> Iterator[Lapse]:
        """Any lapse ends such a table, so it counts as abandoned instead."""
        return iter(())


@lru_cache(maxsize=256)
def _standings(
    rounds: int, names: tuple[str, ...], wins: tuple[int, ...], ties: tuple[int, ...]
) -> tuple[Standing, ...]:
    named = (*names, *map(unnamed, range(len(names) + 1, len(wins) + 1)))
    return tuple(
        Standing(name, None, won - tied, tied, rounds - won, 0)
        for name, won, tied in zip(named, wins, ties, strict=True)
    )
