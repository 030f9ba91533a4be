"""One seat: taking it, and then checking each update and making the move that it calls for."""

import os
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, Literal

import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from msgspec.structs import replace

from threecard.cards.shuffles import commitment_to, secret_seed
from threecard.client import journal
from threecard.client.api import Client
from threecard.client.choosers import BUY, COME_BACK, LEAVE, SIT_OUT, Chooser, Prompt, Stake
from threecard.client.conduct import Attempt, Conduct, Instant, ToldHands
from threecard.client.journal import Entry, Joining, Journal, MoveAnswered, MoveSent, PlayerFolder
from threecard.client.news import News
from threecard.client.receipts import ReceiptKeeper
from threecard.client.transport import Throttled, Unreachable
from threecard.errors import BadInput, CheckFailed, Conflict, NotFound, ThreecardError, Unavailable
from threecard.games import commands
from threecard.games.table.game import TableGame
from threecard.games.views import SeatView, StoredGame
from threecard.house.tables.updates import Update
from threecard.ledger.files import header_line
from threecard.ledger.notes import VerifierKey
from threecard.ledger.texts import SALT_BYTES
from threecard.text import counted

_OVERDUE_SECONDS = 70  # How long a table may stay silent past a deadline, which outages put off.
_POLL_SECONDS = 10  # After so long with no news, the stream is no longer believed.
_ECHO_SECONDS = 3  # The same, for news of a move that was accepted.
_RETRY_SECONDS, _SLOW_RETRY_SECONDS = 0.2, 1

_COMMANDS: dict[str, type[commands.PlayerCommand]] = {
    "commit": commands.Commit,
    "reveal": commands.Reveal,
    "act": commands.Act,
    "buy": commands.Buy,
    "sit-out": commands.SitOut,
    "leave": commands.Leave,
    "return": commands.Return,
}


class PlayingSeat:
    number = 0
    joining: Joining
    conduct: Conduct
    hands: ToldHands

    def __init__(
        self,
        client: Client,
        house_key: VerifierKey,
        game_id: int,
        name: str,
        own_key: Callable[[TableGame], Ed25519PrivateKey],
    ) -> None:
        self._client, self._house_key, self._name, self._own_key = client, house_key, name, own_key
        self.receipts = ReceiptKeeper(client, house_key, game_id)
        self._journal: Journal | None = None
        self._news = News(client.transport, self.receipts)
        self._wish: str | None = None  # LEAVE, SIT_OUT or COME_BACK, until another is asked for.
        self._wants_chips = self._distrusts_deals = self._was_refused_chips = False
        self._quiet_since = self._poll_at = time.monotonic()
        self._deadline: float | None = None  # By the monotonic clock.

    def look_on(self, invitation: str | None) -> TableGame:
        """The table as the house signs it, before sitting down."""
        self.receipts.token = invitation or ""
        self.receipts.accept(self._news.poll())
        return self.receipts.game

    def take(self, folder: PlayerFolder | None, settings: str | None, is_bot: bool) -> None:
        game, salt = self.receipts.game, os.urandom(SALT_BYTES)
        key = self._own_key(game).public_key().public_bytes_raw()
        sit = commands.Sit(name=self._name, bot=is_bot, key=key.hex(), salt=salt.hex())
        signed = self._signed(sit, self.receipts.rows[0].hash)
        fields = {name: signed[name] for name in ("bot", "key", "salt", "seen", "signature")}
        fields |= {"invitation": self.receipts.token} if self.receipts.token else {}
        self.joining = Joining(
            game.game_id, game.setup.play, settings, secrets.token_hex(16), fields
        )
        self._journal = folder.begin_journal(self.joining) if folder else None
        self._ask_for_seat()

    def take_again(self, kept: Journal, entries: list[Entry]) -> None:
        for entry in entries:
            self._remember(entry, None)
        self._journal = kept
        if proved := [entry for entry in entries if isinstance(entry, journal.Proved)]:
            lines = "".join(each.lines for each in proved) + proved[-1].proof
            self.receipts.accept_receipt(header_line(self._house_key.name, True) + lines.encode())
            self.receipts.keep()
            self.conduct.catch_up(self.receipts.game, self.receipts.rows)
        if not self.number:
            self._ask_for_seat()

    def _ask_for_seat(self) -> None:
        asked = self.joining
        try:
            seat = self._client.sit(
                asked.game, self._name, idempotency_key=asked.idempotency_key, **asked.fields
            )
        except (BadInput, Conflict, NotFound):
            self.forget()
            raise
        except BaseException:
            self.release()
            raise
        self._note(journal.SeatTaken(seat.player, seat.token))

    def forget(self) -> None:
        if self._journal:
            self._journal.erase()
        self._journal = None

    def release(self) -> None:
        """Let another program take the seat from its journal."""
        if self._journal:
            self._journal.release()
        self._journal = None

    def keep_receipt(self) -> None:
        lines, proof = self.receipts.keep()
        if lines:
            self._note(journal.Proved(lines.decode(), proof.decode()))

    def _note(self, entry: Entry) -> None:
        if self._journal:
            self._journal.add(entry)
        self._remember(entry, Instant.now())

    def _remember(self, entry: Entry, when: Instant | None) -> None:
        match entry:
            case Joining():
                self.joining = entry
            case journal.SeatTaken():
                self.number, self.receipts.token = entry.player, entry.token
                self.conduct = Conduct(self.number)
                self.hands = ToldHands(self._house_key, self.number)
            case journal.SeedDrawn():
                self.conduct.seeds[entry.round] = entry.seed
            case MoveSent():
                self.conduct.note_sent(entry, when)
            case MoveAnswered():
                self.conduct.note_answer(entry)
            case journal.HandTold():
                self.hands.add(entry.hand)

    def wish(self, choice: str) -> None:
        """LEAVE, SIT_OUT, COME_BACK or BUY, as soon as the table allows. From any thread."""
        if choice == BUY:
            self._wants_chips = True
        else:
            self._wish, self._distrusts_deals = choice, False
        self._news.wake.set()

    def play(self, chooser: Chooser) -> Iterator[StoredGame]:
        self._quiet_since = time.monotonic()
        try:
            self._poll()
            while True:
                self.keep_receipt()
                yield (table := self.receipts.game.view())
                if self._is_finished():
                    return
                self._play_until_news(chooser, table)
        finally:
            self._news.hang_up()

    def _is_finished(self) -> bool:
        game = self.receipts.game
        if game.status != "open":
            return True
        if not game.seats[self.number - 1].gone or game.phase == "disclose":
            return False
        # One who has gone stays for a deck that is disclosed as its round ends.
        awaits_deck = game.setup.disclose == "round" and self.hands.cards_in(game.number)
        return self._wish != COME_BACK and not awaits_deck

    def _play_until_news(self, chooser: Chooser, table: StoredGame) -> None:
        updates: list[Update] = []
        while not updates:
            if not self.conduct.awaits_echo and (move := self._next_move(chooser, table)):
                if not self._send(move):
                    return self._poll()
                self._poll_at = time.monotonic() + _ECHO_SECONDS
            if (seconds := self._poll_at - time.monotonic()) <= 0 or not self._news.listen():
                return self._poll()
            chooser.wait(self._news.wake, seconds)
            updates = self._news.take()
        for update in updates:
            self._take(update, None)
        return None

    def _require_progress(self) -> None:
        game = self.receipts.game
        if game.status != "open" or time.monotonic() < self._quiet_since + _longest_silence(game):
            return
        attempt = self._unfinished()
        if attempt and attempt.was_refused_unduly:
            said = attempt.what_was_said
            raise CheckFailed(f"The server refuses your legal {attempt.word}. {said}")
        sealed = f" It has yet to disclose {counted(game.sealed_rounds, 'round')}."
        raise Unavailable(
            "The table is past its deadline, and the server has not acted."
            + (sealed if game.sealed_rounds else "")
        )

    def _poll(self) -> None:
        """Take a log that is surely later than every answer so far."""
        asked = Instant.now()
        try:
            update = self._news.poll()
        except (BadInput, Conflict, NotFound) as error:
            if isinstance(error, BadInput) and error.field == "link":
                raise  # A club may withdraw a member's link.
            fault = CheckFailed(f"The server refuses to give a receipt: {error}")
            raise self.receipts.explained(fault) from None
        self._quiet_since += time.monotonic() - asked.steady  # The server may have been down.
        self._take(update, asked)
        if self._unfinished():
            self.conduct.judge_failure(self.receipts.game.version)
        else:
            self.conduct.drop_latest()
        self._require_progress()

    def _take(self, update: Update, asked: Instant | None) -> None:
        receipts, conduct = self.receipts, self.conduct
        receipts.accept(update)
        game = receipts.game
        try:
            keys = [seat.key for seat in game.seats[self.number - 1 : self.number]]
            if self.number < 1 or keys != [self.joining.fields["key"]]:
                raise CheckFailed(f"The signed table does not have you in seat {self.number}.")
            self.hands.check(game)
            for hand in self.hands.hear(game, update.seat) if update.seat else ():
                self._note(journal.HandTold(hand))
            conduct.judge(game, receipts.rows, asked)
        except CheckFailed:
            receipts.disputed = receipts.latest_with(self.hands.unchecked)
            raise
        if alarm := conduct.withholding.weigh(game):
            conduct.doubts.append(alarm)
            if self._wish != LEAVE:
                self._wish, self._distrusts_deals = SIT_OUT, True
        if (update.events or asked) and not conduct.awaits_echo:
            self._poll_at = time.monotonic() + _POLL_SECONDS
        if update.events or game.paused:
            self._quiet_since = time.monotonic()
        left = update.deadline and (update.deadline - update.now) / 1000
        self._deadline = time.monotonic() + left if left and not update.stopped else None

    def _unfinished(self) -> Attempt | None:
        """The latest move, if the log lacks it and the rules would still take it as it is."""
        attempt = self.conduct.latest
        if attempt and not attempt.is_logged and self._refusal(attempt.move) is None:
            return attempt
        return None

    def _refusal(self, move: MoveSent) -> ThreecardError | None:
        try:
            self.receipts.game.check_move(self._command(move.route, move.body))
        except (BadInput, Conflict) as error:
            return error
        return None

    def _next_move(self, chooser: Chooser, table: StoredGame) -> MoveSent | None:
        game = self.receipts.game
        own = game.seats[self.number - 1]
        if game.phase == "disclose":
            return None
        if own.gone:
            return self._return() if self._wish == COME_BACK else None
        if self._wish == COME_BACK:
            self._wish = None
        if self._distrusts_deals and chooser.is_bot and self.number not in game.players:
            self._wish = LEAVE
        if attempt := self._unfinished():
            route = attempt.move.route
            if route == "buy" and attempt.was_refused_unduly:  # A club may have its own rule.
                self._was_refused_chips = True
            elif route == "leave" or (self._wish != LEAVE and route in ("commit", "reveal", "act")):
                return attempt.move  # Never two decisions for a turn, or the house could pick one.
        if self._wish == LEAVE:
            return self._move("leave")
        if game.awaits(self.number) == "reveal":
            return self._move("reveal", seed=self.conduct.seeds[game.number])
        if self.hands.owed(game):
            raise Unavailable("The server does not show you your cards.")
        if self._wants_chips and self.number not in game.players:
            if self._can_buy():
                return self._move("buy")
            self._wants_chips = False
        if self._wish == SIT_OUT and not own.sitting_out and game.awaits(self.number) != "act":
            return self._move("sit-out")
        return self._chosen_move(chooser, table)

    def _return(self) -> MoveSent:
        attempt, move = self._unfinished(), self._move("return")
        if attempt and attempt.answer and attempt.was_refused_unduly:
            refusal: object = attempt.answer.error
        else:
            refusal = self._refusal(move)
        if refusal:
            self._wish = None
            raise Conflict(f"You cannot come back to this table now. {refusal}")
        return move

    def _can_buy(self) -> bool:
        game = self.receipts.game
        is_short = game.seats[self.number - 1].chips < (game.setup.chips or 0)
        return bool(game.setup.rebuys) and is_short and not self._was_refused_chips

    def _chosen_move(self, chooser: Chooser, table: StoredGame) -> MoveSent | None:
        game, seeds = self.receipts.game, self.conduct.seeds
        choice = chooser.choose(self._prompt(table))
        if isinstance(choice, Stake):
            if game.number not in seeds:
                self._note(journal.SeedDrawn(game.number, secret_seed()))
            commitment = commitment_to(seeds[game.number])
            return self._move("commit", commitment=commitment, **choice._asdict())
        if choice in (LEAVE, SIT_OUT, COME_BACK, BUY):
            self.wish(choice)
            return self._next_move(chooser, table)
        if choice:
            return self._move("act", turn=None if choice == "look" else table.turn, action=choice)
        return None

    def _prompt(self, table: StoredGame) -> Prompt:
        game, seat, situation = self.receipts.game, self.number, None
        if game.round:
            shown = self.hands.cards_in(game.number)
            hand = shown.pop(seat, None)
            with suppress(Conflict):
                situation = game.situation(SeatView(player=seat, hand=hand, shown=shown))
        is_out = self._wish == SIT_OUT
        due: Literal["commit", "act", "buy"] | None = None
        if game.awaits(seat) == "act":
            due = "act"
        elif not is_out and game.awaits(seat) == "commit":
            due = "commit"
        elif not is_out and table.seats[seat - 1].state == "broke":
            due = "buy"
        check_wager = partial(game.check_wager, seat) if game.play.HAS_DEALER else None
        left = self._deadline and self._deadline - time.monotonic()
        return Prompt(table, seat, due, situation, check_wager, self._can_buy(), is_out, left)

    def _move(self, route: str, **fields: Any) -> MoveSent:
        game = self.receipts.game
        command = self._command(route, {"round": game.number, **fields})
        return MoveSent(route, self._signed(command, game.head), game.version)

    def _command(self, route: str, fields: dict[str, Any]) -> commands.PlayerCommand:
        return msgspec.convert({"player": self.number, "turn": None} | fields, _COMMANDS[route])

    def _signed(self, command: commands.PlayerCommand, seen: bytes) -> dict[str, Any]:
        """A move's fields as they are sent."""
        dated, game = replace(command, seen=seen.hex()), self.receipts.game
        signature = self._own_key(game).sign(game.to_sign(dated))
        fields = msgspec.structs.asdict(dated) | {"signature": signature.hex(), "player": None}
        return {name: value for name, value in fields.items() if value is not None}

    def _send(self, move: MoveSent) -> bool:
        """Just once, since the table may have moved on by the next try. True if it is accepted."""
        if (last := self.conduct.latest) and last.move == move:
            time.sleep(_RETRY_SECONDS if 0 < len(last.rebuffs) < 10 else _SLOW_RETRY_SECONDS)
        self._note(move)
        receipts = self.receipts
        try:
            seq = self._client.send_move(receipts.game_id, receipts.token, move.route, move.body)
        except Unreachable:
            return False
        except Throttled as error:
            answer = MoveAnswered("throttled", str(error))
        except Unavailable as error:
            answer = MoveAnswered("failed", str(error))
        except ThreecardError as error:
            answer = MoveAnswered("refused", str(error))
        else:
            answer = MoveAnswered("accepted", seq=seq)
        self._note(answer)
        return answer.outcome == "accepted"


def _longest_silence(game: TableGame) -> float:
    setup = game.setup
    wait = setup.wait if game.phase == "commit" else 0
    return max(setup.timeout or 0, setup.deal_timeout or 0, wait or 0) + _OVERDUE_SECONDS
