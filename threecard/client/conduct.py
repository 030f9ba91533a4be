"""How the house has treated a seat: its moves, the cards that it was told, and its deals.

A house is accused only of what no crash, delay or race explains. What an honest house might also
have done is a doubt.
"""

import math
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import msgspec

from threecard.audit.told_hands import check_hand, check_sideshows, could_be_dealt, is_told_by
from threecard.cards.shuffles import commitment_to
from threecard.client.journal import MoveAnswered, MoveSent
from threecard.errors import CheckFailed
from threecard.games.game import Miss
from threecard.games.table.game import TableGame
from threecard.games.views import SeatView
from threecard.ledger.files import HandLine
from threecard.ledger.notes import VerifierKey
from threecard.ledger.records import EventRow
from threecard.text import counted, excerpt

# A house credits its players with any outage of more than two seconds, so a deadline that was
# enforced sooner after it fell due says that there was none.
_CREDITED_SECONDS = 2
_STONEWALL_SECONDS, _STONEWALL_TRIES = 3, 3
_LEEWAY_SECONDS = 5  # For a commit that was slow, and for clocks that were set.

_SLEEPING_RATE = 0.05  # How often an honest seat may fail to reveal.
_PICKING_RATE = 0.4  # How often a house that picks decks has one of its seats withhold.
_ALARM = 7  # The log of the odds at which the second is believed: about 1,000 to 1.
_LOST_REVEAL = 3  # What is added to it when this seat's own reveal is sent but not logged.


class Instant(NamedTuple):
    """By two clocks, since one stops while a laptop sleeps and the other can be set back."""

    steady: float
    wall: float

    @classmethod
    def now(cls) -> Self:
        return cls(time.monotonic(), time.time())

    def most_seconds_ago(self) -> float:
        return max(time.monotonic() - self.steady, time.time() - self.wall)


@dataclass
class Attempt:
    """A move, and what has become of it."""

    move: MoveSent
    first_sent: Instant | None  # None if that was before a restart.
    tried_after: int = 0  # The last event that was held at its latest try.
    answer: MoveAnswered | None = None  # None unless it is known to have reached the server.
    is_logged: bool = False
    is_judged: bool = True  # Whether its answer has been held to a later log.
    # Each time that it failed, though the next receipt showed it still to be allowed.
    rebuffs: list[float] = field(default_factory=list)
    was_refused_unduly: bool = False

    @property
    def word(self) -> str:
        return str(self.move.body.get("action", self.move.route))

    @property
    def is_accepted(self) -> bool:
        return self.answer is not None and self.answer.outcome == "accepted"

    @property
    def was_stonewalled(self) -> bool:
        tries = self.rebuffs
        return len(tries) >= _STONEWALL_TRIES and tries[-1] - tries[0] >= _STONEWALL_SECONDS

    @property
    def what_was_said(self) -> str:
        return f"The answer was: {self.answer and self.answer.error}"


class Conduct:
    """Holds each verified log to the moves that this seat sent."""

    def __init__(self, seat: int) -> None:
        self._seat = seat
        self.seeds: dict[int, str] = {}
        self.doubts: list[str] = []
        self.latest: Attempt | None = None
        self.withholding = Withholding(seat)
        self._by_turn: dict[tuple[str, int, int | None], Attempt] = {}
        self._by_signature: dict[str, Attempt] = {}
        self._rows_read = self._misses_read = 0
        # By an event's number, a moment before which neither it nor any later one was logged.
        self._not_before: dict[int, Instant] = {}
        self._turn: tuple[object, ...] = ()  # The round, phase and turn at the last judging.
        self._turn_began = 0
        self._is_undisclosed = False

    @property
    def awaits_echo(self) -> bool:
        """Whether a move was accepted, and the news of it has yet to come."""
        return self.latest is not None and self.latest.is_accepted and not self.latest.is_logged

    def note_sent(self, move: MoveSent, when: Instant | None) -> None:
        if not (self.latest and self.latest.move == move):
            self.latest = self._by_signature[move.body["signature"]] = Attempt(move, when)
            self._by_turn[move.route, move.body["round"], move.body.get("turn")] = self.latest
        self.latest.tried_after = self._rows_read

    def note_answer(self, answer: MoveAnswered) -> None:
        assert self.latest
        self.latest.answer, self.latest.is_judged = answer, False

    def catch_up(self, game: TableGame, rows: Sequence[EventRow]) -> None:
        """Pass over what was judged before a restart."""
        self._read(rows)
        self._misses_read = len(game.misses)
        self.withholding.weigh(game)

    def judge(self, game: TableGame, rows: Sequence[EventRow], asked: Instant | None) -> None:
        """`asked` is when this log was polled for. One from the stream may be of any age."""
        first_new = self._rows_read + 1
        self._read(rows)
        if self.awaits_echo:
            self._require_on_its_way(game.version, is_fresh=asked is not None)
        for miss in game.misses[self._misses_read :]:
            if self._seat in miss.players:
                is_seen = (miss.round, miss.phase, miss.turn) == self._turn
                began = self._turn_began if is_seen else first_new
                self._judge_miss(game, miss, rows[miss.seq - 1].recorded_at, began)
        self._misses_read = len(game.misses)
        self._turn = game.number, game.phase, game.round.turn if game.round else None
        self._turn_began = game.turn_began
        if asked:
            self._not_before[game.version + 1] = asked
        if game.is_undisclosed and not self._is_undisclosed:
            self._is_undisclosed = True
            self.doubts.append(
                f"The table ended with {counted(game.sealed_rounds, 'round')} never disclosed, so "
                "those results are only the house's word. A house that has lost its key looks like "
                "this, and so does one that lied about the cards."
            )

    def judge_failure(self, version: int) -> None:
        """The latest move failed, though a log polled for afterwards still allows it."""
        attempt = self.latest
        if attempt and attempt.answer and not attempt.is_judged:
            attempt.is_judged = True
            if attempt.answer.outcome != "throttled":
                attempt.rebuffs.append(time.monotonic())
            # After other events it may be legal now, and yet have been rightly refused.
            if attempt.answer.outcome == "refused" and version == attempt.tried_after:
                attempt.was_refused_unduly = True

    def drop_latest(self) -> None:
        """The rules no longer allow it, so it excuses no deadline that is missed from now on."""
        self._by_turn = {
            key: each for key, each in self._by_turn.items() if each is not self.latest
        }

    def _read(self, rows: Sequence[EventRow]) -> None:
        for row in rows[self._rows_read :]:
            if row.type == "RoundStarted":
                self.withholding.note_round(**msgspec.json.decode(row.data))
            elif '"signature"' in row.data:
                data = msgspec.json.decode(row.data)
                if attempt := self._by_signature.pop(data.get("signature"), None):
                    attempt.is_logged = True
                    if attempt.first_sent:
                        self._not_before[row.seq] = attempt.first_sent
                if row.type == "SeedCommitted" and data["player"] == self._seat:
                    self._require_own(data["round"], data["commitment"])
        self._rows_read = len(rows)

    def _require_on_its_way(self, version: int, is_fresh: bool) -> None:
        attempt = self.latest
        assert attempt and attempt.answer
        if is_fresh or version >= attempt.answer.seq > attempt.move.seq:
            raise CheckFailed(
                f"The server ignored your {attempt.word} in round {attempt.move.body['round']}: "
                "it accepted the move, and then signed a log without it."
            )

    def _require_own(self, number: int, commitment: str) -> None:
        if number not in self.seeds or commitment != commitment_to(self.seeds[number]):
            raise CheckFailed(
                f"The server swapped your commitment: in round {number} it signed "
                f"{commitment}, which you did not send."
            )

    def _judge_miss(self, game: TableGame, miss: Miss, recorded_at: int, began: int) -> None:
        blame = f"The server says that you missed a deadline in round {miss.round}"
        overdue = (recorded_at - (miss.deadline or recorded_at)) / 1000
        if overdue < -_LEEWAY_SECONDS:
            raise CheckFailed(f"{blame}, though by its own log you had {-overdue:.0f} s left.")
        # Others' comings and goings move a commit phase's deadline, so only the log can time that.
        earlier = [when for seq, when in self._not_before.items() if seq <= began]
        if earlier and miss.phase != "commit":
            allowed = (game.setup.timeout if miss.phase == "act" else game.setup.deal_timeout) or 0
            if (passed := max(earlier).most_seconds_ago()) < allowed - _LEEWAY_SECONDS:
                raise CheckFailed(f"{blame}, after at most {passed:.0f} s of your {allowed}.")
        attempt = self._by_turn.get((miss.phase, miss.round, miss.turn))
        if miss.phase == "act" and attempt is None:
            attempt = self._by_turn.get(("act", miss.round, None))  # A look names no turn.
        if attempt is None or attempt.answer is None or attempt.is_logged:
            return
        if attempt.was_refused_unduly or (attempt.was_stonewalled and overdue < _CREDITED_SECONDS):
            raise CheckFailed(
                f"{blame}, but it ignored your {attempt.word}, which was legal and in time by the "
                f"receipts that it signed afterwards. {attempt.what_was_said}"
            )
        self.doubts.append(
            f"{blame}, though you sent your {attempt.word}. A move that came late looks like "
            f"this, and so does a house that dropped it. {attempt.what_was_said}"
        )
        if miss.phase == "reveal":
            self.withholding.note_lost_reveal(miss.round)


class Withholding:
    """Whether reveals go missing more often than chance explains. It is a CUSUM test.

    A house with several seats can pick among decks by choosing which of them reveal. That changes
    whose seeds make the deck, so a spoiler who never reveals, and picks nothing, is not counted.
    """

    def __init__(self, seat: int) -> None:
        self._seat = seat
        self._unweighed: deque[tuple[int, set[int]]] = deque()  # Rounds, with their other seats.
        self._lost: set[int] = set()  # Rounds in which this seat's own reveal went missing.
        self._last_revealers: set[int] = set()
        self._all_revealers: set[int] = set()
        self._log_odds = 0.0
        self._rounds = self._suspect_rounds = 0  # Since the odds were last even.

    def note_round(self, round: int, players: list[int]) -> None:
        if self._seat in players:
            self._unweighed.append((round, set(players) - {self._seat}))

    def note_lost_reveal(self, number: int) -> None:
        self._lost.add(number)

    def weigh(self, game: TableGame) -> str | None:
        """Take in the rounds whose reveals are over. Gives the cause for alarm, if there is one."""
        alarm = None
        while self._unweighed and (game.number, game.phase) != (self._unweighed[0][0], "reveal"):
            number, rivals = self._unweighed.popleft()
            weight = self._weight(rivals, rivals.intersection(game.withheld.get(number, ())))
            weight = _LOST_REVEAL if number in self._lost else weight
            self._log_odds += weight
            self._rounds, self._suspect_rounds = (
                self._rounds + 1,
                self._suspect_rounds + (weight > 0),
            )
            if self._log_odds >= _ALARM:
                alarm = (
                    f"Reveals were withheld in {self._suspect_rounds} of your last "
                    f"{counted(self._rounds, 'round')}, far more often than sleeping phones would. "
                    "A house can pick decks that way, so you are no longer dealt in."
                )
            if not 0 < self._log_odds < _ALARM:
                self._log_odds = self._rounds = self._suspect_rounds = 0
        return alarm

    def _weight(self, rivals: set[int], withheld: set[int]) -> float:
        """The log of how much likelier this round is at a crooked house than at an honest one."""
        revealers = rivals - withheld
        is_choice = revealers != self._last_revealers or withheld & self._all_revealers
        self._last_revealers = revealers
        self._all_revealers |= revealers
        if not (withheld and is_choice):
            return math.log(1 - _PICKING_RATE)
        by_chance = 1 - (1 - _SLEEPING_RATE) ** len(rivals)
        return math.log(1 + _PICKING_RATE * (1 - by_chance) / by_chance)


class ToldHands:
    """The cards that the house has signed for a seat, until the log shows or discloses them."""

    def __init__(self, key: VerifierKey, seat: int) -> None:
        self._key, self._seat = key, seat
        self._recent: list[HandLine] = []
        self._sealed: deque[HandLine] = deque()  # Of rounds that are over, in order.

    @property
    def unchecked(self) -> list[HandLine]:
        return [*self._sealed, *self._recent]

    def add(self, hand: HandLine) -> None:
        self._recent.append(hand)

    def cards_in(self, number: int) -> dict[int, list[str]]:
        return {hand.player: hand.cards for hand in self._recent if hand.round == number}

    def owed(self, game: TableGame) -> list[int]:
        """The seats whose cards the house has yet to tell in the present round."""
        told = self.cards_in(game.number)
        return [seat for seat in game.may_know(self._seat) if seat not in told]

    def hear(self, game: TableGame, told: SeatView) -> list[HandLine]:
        """The hands that are owed, from the view that came with the game's latest event."""
        offered, heard = {**told.shown, self._seat: told.hand}, []
        for owner in self.owed(game):
            if (cards := offered.get(owner)) is None:
                raise CheckFailed(
                    f"The server withholds cards that it owes you in round {game.number}."
                )
            hand = HandLine(cards, game.game_id, owner, game.number, told.signatures.get(owner, ""))
            said = f"The server says that seat {owner} holds {excerpt(' '.join(cards))}"
            if not is_told_by(self._key, game, hand):
                raise CheckFailed(f"{said}, but has not signed that, so it could later deny it.")
            if not could_be_dealt(game, cards):
                self.add(hand)
                raise CheckFailed(f"{said}, which is no hand of this game.")
            heard.append(hand)
        if heard and (findings := check_sideshows(game, [*self._recent, *heard])):
            self._recent += heard
            raise CheckFailed(f"The server cheated in a sideshow. {findings[0].message}")
        return heard

    def check(self, game: TableGame) -> None:
        recent = [hand for hand in self._recent if not _is_borne_out(game, hand)]
        is_playing = game.status == "open" and game.phase == "act"
        self._recent = [hand for hand in recent if is_playing and hand.round == game.number]
        self._sealed += recent[: len(recent) - len(self._recent)]
        # Rounds are disclosed in order, so a long table costs no more for each update.
        while self._sealed and _is_borne_out(game, self._sealed[0]):
            self._sealed.popleft()
        if game.status != "open":
            self._sealed = deque(hand for hand in self._sealed if not _is_borne_out(game, hand))


def _is_borne_out(game: TableGame, hand: HandLine) -> bool:
    if findings := check_hand(game, hand):
        raise CheckFailed(f"The server told you the wrong cards. {findings[0].message}")
    return game.hand_of(hand.round, hand.player) is not None
