"""The game with a play, as the house, the audit and a player's client use it."""

from collections.abc import Iterator, Sequence

from threecard.errors import Conflict
from threecard.games.commands import Command, Context, Outages, PlayerCommand
from threecard.games.events import HOUSE, Event, encode
from threecard.games.game import Append, Hands, Lapse
from threecard.games.read_models import (
    APART,
    TOGETHER,
    UNDISCLOSED,
    GameRow,
    Listing,
    PlayRow,
    ResultRow,
    SeatRow,
    spaced,
)
from threecard.games.table import events, responses, visibility
from threecard.games.table.decide import decide
from threecard.games.table.events import hand_message, move_message
from threecard.games.table.player_moves import checked_wager
from threecard.games.table.state import EndOfEvents, SeatState, SettledRound, TableState
from threecard.games.views import SeatView, Situation, StoredGame
from threecard.ledger.records import EventRow, entry_of, format_time


class TableGame(TableState):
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

    def respond(self, command: Command, context: Context) -> Append:
        return responses.respond(self, command, context)

    def check_move(self, move: PlayerCommand) -> None:
        """Raise what the house would, if this move is not allowed now. Nothing changes."""
        self.copy().make(responses.event_for(self, move))

    def to_sign(self, move: PlayerCommand) -> bytes:
        return move_message(self.origin, self.game_id, responses.event_for(self, move))

    def hand_to_sign(self, round_number: int, player: int, cards: Sequence[str]) -> bytes | None:
        """What the house signs as it tells these cards, or None if that round has none to tell."""
        if type(deal := self.deals.get(round_number)) is not bytes:
            return None
        return hand_message(self.origin, self.game_id, round_number, deal, player, cards)

    @property
    def house_commitment(self) -> str | None:
        if self.status != "open":
            return None
        seal = self.history[-self.sealed_rounds].seal if self.phase == "disclose" else None
        return seal.commitment if seal else self.commitments.get(HOUSE)

    def deadline(self, outages: Outages = ()) -> int | None:
        setup = self.setup
        if self.status != "open" or not format_time(self.last_event_at):
            return None
        if self.phase == "disclose":
            return self.last_event_at
        if self.paused_since is not None:
            return self.paused_since + responses.PAUSES_IN_ALL - self.paused_for
        since, seconds = self.clock_started, setup.timeout
        if self.phase == "commit" and len(self.committed) < self.enough:
            since, seconds = self.phase_started, setup.wait
        elif self.phase != "act":
            seconds = setup.deal_timeout or seconds
        if since is None or not format_time(since):
            return None
        deadline = since + 1000 * (seconds or 0)
        for down, up in outages:
            if down < deadline and since < up:
                deadline += up - max(down, since)
        return deadline

    def view(self, from_round: int = 1, outages: Outages = ()) -> StoredGame:
        return visibility.public_view(self, from_round, self.deadline(outages))

    def seat_view(self, player: int, house_seed: str | None) -> SeatView:
        return visibility.seat_view(self, player, house_seed)

    @property
    def takes_wagers(self) -> bool:
        return self.play.HAS_DEALER

    def check_wager(self, player: int, ante: int, pair_plus: int) -> None:
        checked_wager(self.seats[player - 1].chips, ante, pair_plus)

    def situation(self, seat: SeatView) -> Situation:
        """Only the cards are taken from `seat`; the rest is as this game has it."""
        if self.round is None or seat.player not in self.players:
            raise Conflict(f"Seat {seat.player} has nothing to decide now.")
        return self.round.situation(seat.player, seat.hand, seat.shown)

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
        return Listing(
            games=[row],
            seats=[SeatRow(game_id, seat.player, self.name_of(seat)) for seat in self.seats],
            plays=[PlayRow(game_id, setup.play, len(self.present), int(bool(setup.invite_only)))],
            results=[self._result_row(seat) for seat in self.seats if seat.rounds],
        )

    def _result_row(self, seat: SeatState) -> ResultRow:
        # With no key, only a name joins a seat to others, and at a table anyone can type any name.
        is_anyone = self.is_erased(seat.joined, "name") or (self.setup.table and self.format >= 3)
        counted = APART if is_anyone and not seat.key else TOGETHER
        return ResultRow(
            self.game_id,
            seat.player,
            key=seat.key or "",
            bot=int(seat.bot),
            wins=seat.wins - seat.ties,
            ties=seat.ties,
            losses=seat.rounds - seat.wins,
            chips=seat.result,
            name=self.name_of(seat),
            bought=seat.bought,
            counted=UNDISCLOSED if self.is_undisclosed else counted,
        )

    def shuffles(self) -> Iterator[Sequence[Hands]]:
        return ([each.hands] for each in self.history if not each.seal)

    def hand_of(self, round_number: int, player: int) -> Sequence[str] | None:
        """Empty if the seat was not dealt in, and None while the log does not say."""
        later = visibility.rounds_from(self, round_number)
        if not later or later[0].number != round_number:
            return None
        return later[0].hands.get(player, None if player in later[0].played.players else ())

    def check_sideshows(self, round_number: int, hands: Hands) -> None:
        """Raise FalseClaim if these hands belie a loser that the house named in that round."""
        later = visibility.rounds_from(self, round_number)
        played = later[0].played if later else self.round or self.abandoned_round
        if played and played.number == round_number:
            played.check_claims({seat: played.judge.strength(hands[seat]) for seat in hands})

    def lapses(self) -> Iterator[Lapse]:
        called_off = set(self.called_off)
        for number, seats in self.withheld.items():
            for player in seats:
                yield Lapse("called off" if number in called_off else "withheld", player)
        for scored in self.history:
            yield from self._lapses_in(scored)

    def _lapses_in(self, scored: SettledRound) -> Iterator[Lapse]:
        # A removal is played as a leaving, but it is the timeout before it that cost the hand.
        steps = [
            step
            for step in scored.played.steps
            if step.action != "leave" or scored.seats[step.player - 1].gone != "removed"
        ]
        last_of = {step.player: place for place, step in enumerate(steps)}
        for place, step in enumerate(steps):
            if step.action in ("timeout", "leave"):
                # A timeout may only have refused a sideshow.
                is_thrown = place == last_of[step.player] and step.player in scored.played.folded
                hand = scored.hands.get(step.player) if is_thrown else None
                rules = scored.played.judge.rules
                yield Lapse(
                    "leave" if step.action == "leave" else "timeout", step.player, hand, rules
                )

    @property
    def has_unchecked_claim(self) -> bool:
        """Whether the house has named a sideshow's loser in a round that is not settled."""
        played = self.round or self.abandoned_round
        return played is not None and any(step.action == "lose" for step in played.steps)
