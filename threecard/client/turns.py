"""A seat's loop: take a receipt, judge it, and make the move that it calls for or wait for news."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial

from threecard.cards.shuffles import commitment_to, secret_seed
from threecard.client.api import Client, Unreachable
from threecard.client.chair import Chair
from threecard.client.choosers import LEAVE, Chooser, Prospect, Stake
from threecard.client.conduct import Instant
from threecard.client.journal import HandTold, MoveAnswered, MoveSent, SeedDrawn
from threecard.errors import BadInput, CheckFailed, Conflict, NotFound, ThreecardError, Unavailable
from threecard.games import commands
from threecard.games.game import Game
from threecard.games.views import StoredGame

_GRACE_SECONDS = 10  # How long after its deadline a table may stay silent.
_OUTAGE_SECONDS = 60  # And how much longer, where outages put deadlines off.
_LOOK_AGAIN_SECONDS = 10
_RETRY_SECONDS = 0.2
_ASKS_FOR_CARDS = 5


class Turns:
    def __init__(
        self,
        client: Client,
        chair: Chair,
        chooser: Chooser,
        check_table: Callable[[StoredGame], None],
    ) -> None:
        self._client, self._chair, self._chooser = client, chair, chooser
        self._check_table = check_table
        self._version = 0
        self._quiet_since = time.monotonic()
        self._clock_lead: float | None = None  # The seconds by which ours is ahead of the server's.
        self._vain_asks = 0  # For cards, since the latest event.

    def play(self) -> Iterator[StoredGame]:
        chair, was_overdue = self._chair, False
        while True:
            game, table = self._look()
            yield table
            is_gone = bool(table.seats) and table.seats[chair.seat - 1].state in ("left", "removed")
            # One who has gone stays to see the round's deck, if there are cards to check by it.
            if game.status != "open" or (is_gone and not chair.hands.unchecked):
                return
            left = self._quiet_since + _longest_silence(table) - time.monotonic()
            if left > 0:
                if is_gone or not self._move(game, table):
                    seconds = min(left, _LOOK_AGAIN_SECONDS)
                    self._chooser.wait(partial(self._await_news, game.version, seconds))
            elif was_overdue:
                chair.conduct.judge_stall(game, table)
                raise Unavailable("The table is past its deadline, and the server has not acted.")
            else:
                # A server that was down has had no chance to act on the deadline yet.
                time.sleep(_GRACE_SECONDS / 5)
            was_overdue = left <= 0

    def _look(self) -> tuple[Game, StoredGame]:
        chair, receipts, asked = self._chair, self._chair.receipts, Instant.now()
        try:
            receipt = receipts.fetch()
        except (BadInput, Conflict, NotFound) as error:
            raise CheckFailed(f"The server refuses to give a receipt: {error}") from None
        receipts.accept(receipt)
        game, table = receipts.game, receipts.game.view()
        try:
            self._check_table(table)
            chair.hands.check(game)
            chair.conduct.judge(game, table, receipts.rows, asked)
        except CheckFailed:
            receipts.disputed = receipts.latest_with(chair.hands.unchecked)
            raise
        chair.keep_receipt()

        if game.version > self._version:
            if self._version:
                lead = time.time() - game.last_event_at / 1000
                self._clock_lead = lead if self._clock_lead is None else min(lead, self._clock_lead)
            self._version, self._quiet_since, self._vain_asks = game.version, time.monotonic(), 0
        elif table.play:
            self._quiet_since += time.monotonic() - asked.steady  # The server may have been down.
        return game, table

    def _move(self, game: Game, table: StoredGame) -> bool:
        """Do what the verified game calls for. Says whether to look again at once."""
        chair, seat, number = self._chair, self._chair.seat, table.round or 0
        attempt = chair.conduct.unfinished(game, table)
        if attempt and (attempt.word == LEAVE or not chair.is_leaving):
            if attempt.answer and attempt.answer.is_final and not attempt.is_signed:
                return False
            # Never a second decision for one turn, or the house could take its pick.
            self._send(attempt.move)
        elif chair.is_leaving:
            self._make(commands.Leave(player=seat, round=number))
        elif game.awaits(seat) == "reveal":
            self._make(commands.Reveal(player=seat, round=number, seed=chair.conduct.seeds[number]))
        elif self._has_cards(game, number):
            return self._choose(game, table, number)
        return True

    def _choose(self, game: Game, table: StoredGame, number: int) -> bool:
        chair, seat = self._chair, self._chair.seat
        choice = self._chooser.choose(self._prospect(game, table))
        if isinstance(choice, Stake):
            if number not in chair.conduct.seeds:
                chair.note(SeedDrawn(number, secret_seed()))
            commitment = commitment_to(chair.conduct.seeds[number])
            wager = choice._asdict()
            self._make(commands.Commit(player=seat, round=number, commitment=commitment, **wager))
        elif choice == LEAVE:
            chair.is_leaving = True
        elif choice:
            turn = None if choice == "look" else table.turn
            self._make(commands.Act(player=seat, round=number, turn=turn, action=choice))
        return choice is not None

    def _prospect(self, game: Game, table: StoredGame) -> Prospect:
        seat, situation = self._chair.seat, None
        with suppress(Conflict):
            situation = game.situation(self._chair.hands.view(table.round))
        due, deadline = game.awaits(seat), game.deadline()
        return Prospect(
            table,
            seat,
            None if due == "reveal" else due,
            situation,
            partial(game.check_wager, seat) if game.takes_wagers else None,
            deadline and deadline / 1000 + (self._clock_lead or 0) - time.time(),
        )

    def _has_cards(self, game: Game, number: int) -> bool:
        """Ask for any that are owed. They may rightly be lacking if the table has moved on."""
        chair, excuse = self._chair, None
        if not chair.hands.owed(game, number):
            return True
        try:
            told = self._client.seat(game.game_id, chair.token)
        except (BadInput, Conflict, NotFound) as error:
            excuse = error
        else:
            for hand in chair.hands.hear(game, number, told):
                chair.note(HandTold(hand))
        if not chair.hands.owed(game, number):
            return True
        if self._vain_asks == _ASKS_FOR_CARDS:
            if excuse:
                raise Unavailable(f"The server does not show you your cards: {excuse}")
            raise CheckFailed(f"The server withholds cards that it owes you in round {number}.")
        time.sleep(_RETRY_SECONDS * self._vain_asks)
        self._vain_asks += 1
        return False

    def _make(self, move: commands.PlayerCommand) -> None:
        route = type(move).__name__.lower()
        self._send(MoveSent(route, self._chair.signed(move), self._version))

    def _send(self, move: MoveSent) -> None:
        """Just once: each try follows a fresh receipt, since the table may have moved on."""
        chair = self._chair
        chair.note(move)
        try:
            self._client.send_move(chair.receipts.game_id, chair.token, move.route, move.body)
        except ThreecardError as error:
            if not isinstance(error, Unreachable):
                chair.note(MoveAnswered(str(error), is_final=not isinstance(error, Unavailable)))
            time.sleep(_RETRY_SECONDS)
        else:
            chair.note(MoveAnswered(None, is_final=True))

    def _await_news(self, version: int, seconds: float) -> None:
        """Follow the stream until it has an event. That is only a hint to look again."""
        began = time.monotonic()
        lines = self._client.stream(self._chair.receipts.game_id, after=version, seconds=seconds)
        try:
            with closing(lines):
                next(lines, None)
        except ThreecardError:
            time.sleep(0.5)
        # A stream that lies must not set off a storm of requests.
        time.sleep(max(began + 0.02 - time.monotonic(), 0))


def _longest_silence(table: StoredGame) -> float:
    if table.play is None:
        return (table.timeout or 0) + _GRACE_SECONDS
    wait = table.wait if table.phase == "commit" else None
    return max(table.timeout or 0, wait or 0) + _GRACE_SECONDS + _OUTAGE_SECONDS
