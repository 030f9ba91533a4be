"""The game with a play, as the house, the audit and a player's client use it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from threecard.errors import Conflict
from threecard.games.commands import Command, Context, Outages, PlayerCommand
from threecard.games.events import HOUSE, Event, encode
from threecard.games.game import Append, Hands, Lapse
from threecard.games.moments import Line
from threecard.games.read_models import (
    GameRow,
    Listing,
    PlayRow,
    ResultRow,
    SeatRow,
    Standing,
    spaced,
)
from threecard.games.table import events, responses, visibility
from threecard.games.table.decide import decide
from threecard.games.table.events import hand_message, move_message
from threecard.games.table.player_moves import checked_wager
from threecard.games.table.state import EndOfEvents, ScoredRound, SeatState, TableState
from threecard.games.table.telling import Teller
from threecard.games.views import Phase, SeatView, Situation, StoredGame
from threecard.ledger.records import EventRow, entry_of, format_time


class TableGame(TableState):
    format = events.FORMAT
    hides_cards = has_brief_answers = True
    decode = staticmethod(events.decode)

    def make(self, move: Event) -> list[Event]:
        return decide(self, move)

    def fold(self, rows: Sequence[EventRow]) -> None:
        """The state is what the moves make it, so each is made again, but for its signature."""
        stamped = done = 0
        self.stop_after = self.version + len(rows)
        while done < len(rows):
            try:
                decide(self, self.decode(*entry_of(rows[done])), trusted=True)
            except EndOfEvents:
                self.due = "consequences"
            made = self.emitted
            if encode(made[1:]) != list(map(entry_of, rows[done + 1 : done + len(made)])):
                self.version -= len(made) - 1
                raise Conflict("The events that come next do not follow from it.")
            done += len(made)
            if self.at_rest or done == len(rows):
                self.stamp(rows[stamped:done])
                stamped = done
        self.stop_after = 0

    @staticmethod
    def hashes_in(event: Event) -> Mapping[str, str]:
        if type(event) is events.GameVoided:
            return {"by": event.by, "reason": event.reason}
        return {"name": event.name} if type(event) is events.PlayerJoined and event.name else {}

    def respond(self, command: Command, context: Context) -> Append:
        return responses.respond(self, command, context)

    def to_sign(self, move: PlayerCommand) -> bytes:
        return move_message(self.origin, self.game_id, responses.event_for(self, move))

    def hand_to_sign(self, round_number: int, player: int, cards: Sequence[str]) -> bytes | None:
        if type(deal := self.deals.get(round_number)) is not bytes:
            return None
        return hand_message(self.origin, self.game_id, round_number, deal, player, cards)

    @property
    def seats_taken(self) -> int:
        return len(self.seats)

    @property
    def house_commitment(self) -> str | None:
        return self.commitments.get(HOUSE) if self.status == "open" else None

    def deadline(self, outages: Outages = ()) -> int | None:
        lacks_players = self.phase == "commit" and len(self.committed) < self.enough
        since = self.phase_started if lacks_players else self.clock_started
        if self.status != "open" or since is None or not format_time(since):
            return None
        deadline = since + 1000 * ((self.setup.wait if lacks_players else self.setup.timeout) or 0)
        for down, up in outages:
            if down < deadline and since < up:
                deadline += up - max(down, since)
        return deadline

    def awaits(self, player: int) -> Phase | None:
        if self.status != "open":
            return None
        if self.phase == "commit":  # A seat that sits out comes back by committing.
            can_pay = any(seat.player == player for seat in self.able)
            return "commit" if can_pay and player not in self.commitments else None
        return self.phase if player in self.waiting_for else None

    def view(self, from_round: int = 1, outages: Outages = ()) -> StoredGame:
        return visibility.public_view(self, from_round, self.deadline(outages))

    def seat_view(self, player: int, house_seed: str | None) -> SeatView:
        return visibility.seat_view(self, player, house_seed)

    @property
    def takes_wagers(self) -> bool:
        return self.play.HAS_DEALER

    def check_wager(self, player: int, ante: int, pair_plus: int) -> None:
        checked_wager(self.seats[player - 1], ante, pair_plus)

    def situation(self, seat: SeatView) -> Situation:
        return visibility.situation(self, seat)

    def tell(self, told: Iterable[Event]) -> Iterator[tuple[int, list[Line]]]:
        return Teller(self).tell(told)

    def listing(self) -> Listing:
        setup, game_id = self.setup, self.game_id
        row = GameRow(
            game_id,
            self.status,
            self.started_at,
            setup.rules.name,
            self.deck,
            setup.players,
            len(self.history),
            spaced(tuple(seat.wins for seat in self.seats)),
            spaced(self.ending.winners) if self.ending else "",
            self.deadline(),
        )
        results = [
            ResultRow(game_id, seat.player, seat.key or "", int(seat.bot), *self._score_of(seat))
            for seat in self.seats
        ]
        return Listing(
            games=[row],
            seats=[SeatRow(game_id, seat.player, self.name_of(seat)) for seat in self.seats],
            plays=[PlayRow(game_id, setup.play, len(self.present), int(self.invite_only))],
            results=results,
        )

    def standings(self) -> tuple[Standing, ...]:
        return tuple(
            Standing(self.name_of(seat), seat.key or "", *self._score_of(seat))
            for seat in self.seats
            if seat.rounds and self.status != "voided"
        )

    def _score_of(self, seat: SeatState) -> tuple[int, int, int, int]:
        """Rounds won alone, shared and lost, and chips gained."""
        gained = seat.chips - (self.setup.chips or 0)
        return seat.wins - seat.ties, seat.ties, seat.rounds - seat.wins, gained

    def shuffles(self) -> Iterator[Sequence[Hands]]:
        return ([scored.hands] for scored in self.history)

    def hands_in(self, round_number: int) -> Hands | None:
        later = visibility.rounds_from(self, round_number)
        return later[0].hands if later and later[0].number == round_number else None

    def lapses(self) -> Iterator[Lapse]:
        for seats in self.called_off.values():
            yield from (Lapse("called off", player, None) for player in seats)
        for scored in self.history:
            yield from self._lapses_in(scored)

    def _lapses_in(self, scored: ScoredRound) -> Iterator[Lapse]:
        # A removal is played as a leaving, but it is the timeout before it that cost the hand.
        steps = [
            step
            for step in scored.played.steps
            if step.action != "leave" or self.seats[step.player - 1].gone != "removed"
        ]
        last_of = {step.player: place for place, step in enumerate(steps)}
        for place, step in enumerate(steps):
            if step.action in ("timeout", "leave"):
                # A timeout may only have refused a sideshow.
                is_thrown = place == last_of[step.player] and step.player in scored.played.folded
                hand = scored.hands[step.player] if is_thrown else None
                yield Lapse("leave" if step.action == "leave" else "timeout", step.player, hand)

    @property
    def has_unchecked_claim(self) -> bool:
        is_unscored = self.status == "open" or self.lost_seed
        steps = self.round.steps if self.round and is_unscored else ()
        return any(step.action == "lose" for step in steps)
