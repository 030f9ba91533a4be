"""A player who follows the table protocol and acts only on what the server has signed."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass

import msgspec

from threecard.cards.limits import clean_text
from threecard.cards.shuffles import commitment_to, secret_seed
from threecard.client.api import Client
from threecard.client.witness import Witness
from threecard.errors import BadInput, CheckFailed, Conflict, NotFound, ThreecardError, Unavailable
from threecard.game.events import GameAbandoned, SeedCommitted, decode
from threecard.game.state import Game
from threecard.game.views import StoredGame
from threecard.ledger.files import data_text
from threecard.ledger.notes import VerifierKey
from threecard.ledger.records import EventRow
from threecard.service.verifying import FilePath, read_key
from threecard.text import quoted

_GRACE_SECONDS = 10  # How long after its deadline a table may stay silent.
_LOOK_AGAIN_SECONDS = 10


@dataclass
class _Secret:
    """One round's seed, and what has become of the two moves made with it."""

    seed: str
    # For "commit" and "reveal", once sent: None if the server accepted it, else its refusal.
    sent: dict[str, ThreecardError | None]


class Player:
    """One seat at one table: `sit`, then iterate over `play`.

    `receipt` is the latest that passed every check. After CheckFailed, `disputed` is the one that
    did not, and `seeds` are this player's own, by round.
    """

    def __init__(self, client: Client, name: str, *, key: FilePath | None = None) -> None:
        self.name = clean_text(name, "name")
        self.game_id = self.seat = 0
        self.receipt = self.disputed = b""
        self._client, self._key = client, read_key(key)
        self._token = ""
        self._secrets: dict[int, _Secret] = {}

    @property
    def key(self) -> str | None:
        """The pinned verifier key."""
        return str(self._key) if self._key else None

    @property
    def seeds(self) -> dict[int, str]:
        return {number: secret.seed for number, secret in self._secrets.items()}

    def sit(self, game_id: int | None = None, **settings: object) -> None:
        """Sit at this table, or at an open one with these settings, or at a new one."""
        if game_id is not None and settings:
            raise BadInput("A table that is named by its number already has its settings.")
        self._pin_key()
        if game_id is not None:
            self._take_seat(game_id)
        elif not self._sit_at_open_table(settings):
            opened = self._client.open_table(**settings).game
            # Two who arrive together each open a table, and then both choose the older.
            if not self._sit_at_open_table(settings):
                self._take_seat(opened)

    def _pin_key(self) -> None:
        try:
            shown = VerifierKey.parse(self._client.key())
        except BadInput:
            raise Unavailable(
                f"{self._client.url} shows no key. Is it a threecard server?"
            ) from None
        if self._key not in (None, shown):
            raise CheckFailed(f"The server's key is {quoted(shown)}, which is not the one given.")
        self._key = shown

    def _sit_at_open_table(self, settings: dict[str, object]) -> bool:
        for listed in reversed(self._client.games(status="open")):
            if len(listed.names) < listed.players and self.name not in listed.names:
                table = self._client.game(listed.game)
                if all(_has(table, *setting) for setting in settings.items()):
                    with suppress(Conflict):
                        self._take_seat(listed.game)
                        return True
        return False

    def _take_seat(self, game_id: int) -> None:
        seat = self._client.sit(game_id, self.name)
        self.game_id, self.seat, self._token = game_id, seat.player, seat.token

    def play(self) -> Iterator[StoredGame]:
        """Play to the end, yielding the game after each receipt that passes, before acting on it.

        Raises CheckFailed if the server breaks the protocol or blames this player falsely.
        """
        if self._key is None or not self.seat:
            raise Conflict("Take a seat first, with sit().")
        witness = Witness(self._key, self.game_id, self._client.consistency)
        version, progressed_at = 0, time.monotonic()
        while True:
            game, shown = self._look(witness)
            yield shown
            if game.status != "open":
                return
            if game.version > version:
                version, progressed_at = game.version, time.monotonic()
            # A server that was down has had no chance to abandon the table, so it gets two looks.
            left = progressed_at + (shown.timeout or 0) + _GRACE_SECONDS - time.monotonic()
            if left <= 0:
                self._give_up(witness, game)
            elif not self._move(game):
                self._wait(game, min(left, _LOOK_AGAIN_SECONDS))

    def _look(self, witness: Witness) -> tuple[Game, StoredGame]:
        try:
            self.disputed = self._client.receipt(self.game_id)
        except (BadInput, Conflict, NotFound) as error:
            raise CheckFailed(f"The server refuses to give a receipt: {error}") from None
        check = witness.accept(self.disputed)
        game, shown = check.game, check.verdict.game
        assert game is not None and shown is not None
        self._check_own_moves(game, check.rows)
        self._check_blame(game)
        self.receipt, self.disputed = self.disputed, b""
        return game, shown

    def _check_own_moves(self, game: Game, rows: list[EventRow]) -> None:
        if not game.setup.table or self.seat < 1 or game.names[self.seat - 1 :][:1] != [self.name]:
            raise CheckFailed(
                f"The signed game does not have {quoted(self.name)} in seat {self.seat}."
            )
        events = (decode(kind, data) for _, _, kind, data, _, _ in rows if kind == "SeedCommitted")
        ours = (e for e in events if isinstance(e, SeedCommitted) and e.player == self.seat)
        for number, event in enumerate(ours, 1):
            secret = self._secrets.get(number)
            if secret is None or event.commitment != commitment_to(secret.seed):
                raise CheckFailed(
                    f"The server swapped your commitment: in round {number} it signed "
                    f"{event.commitment}, which you did not send."
                )

    def _check_blame(self, game: Game) -> None:
        if type(game.ending) is GameAbandoned and self.seat in game.waiting_for:
            self._raise_if_sent(
                game, f"abandoned the table and blames you for a missing {game.step}"
            )

    def _raise_if_sent(self, game: Game, what_happened: str) -> None:
        secret = self._secrets.get(len(game.rounds) + 1)
        if secret is None or game.step not in secret.sent:
            return
        refusal = secret.sent[game.step]
        if refusal is None:
            raise CheckFailed(f"The server {what_happened}, though it had accepted yours.")
        if game.step == "reveal":
            raise CheckFailed(
                f"The server {what_happened}, though you sent yours, so it may have seen the deck. "
                f"A reveal that came too late would look the same. It had answered: {refusal}"
            )

    def _give_up(self, witness: Witness, stalled: Game) -> None:
        time.sleep(2)
        game, _ = self._look(witness)
        if game.version == stalled.version:
            if self.seat in game.waiting_for:
                self._raise_if_sent(game, f"let the deadline pass without logging your {game.step}")
            raise Unavailable(
                "The table is past its deadline, and the server has not abandoned it."
            )

    def _due(self, game: Game) -> str | None:
        """The move that this player has yet to make now, if any."""
        if self.seat not in game.commitments:
            move = "commit"
        elif game.step == "reveal" and self.seat not in game.reveals:
            move = "reveal"
        else:
            return None
        secret = self._secrets.get(len(game.rounds) + 1)
        is_answered = (
            secret and move in secret.sent and not isinstance(secret.sent[move], Unavailable)
        )
        return None if is_answered else move

    def _move(self, game: Game) -> bool:
        """Make the move that the verified game calls for. Says whether to look again at once."""
        if (move := self._due(game)) is None:
            return False
        number = len(game.rounds) + 1
        secret = self._secrets.setdefault(number, _Secret(secret_seed(), {}))
        send: Callable[[int, str, int, str], object] = getattr(self._client, move)
        value = secret.seed if move == "reveal" else commitment_to(secret.seed)
        try:
            send(self.game_id, self._token, number, value)
        except ThreecardError as refusal:
            # What the server did is for the next receipt to show.
            secret.sent[move] = refusal
            time.sleep(0.2)
            return True
        secret.sent[move] = None
        return False

    def _wait(self, game: Game, seconds: float) -> None:
        """Follow the stream until there is something to do. It is only a hint to look again."""
        began, rounds = time.monotonic(), len(game.rounds)
        lines = self._client.stream(self.game_id, after=game.version, seconds=seconds)
        try:
            with closing(lines):
                for line in lines:
                    game.fold([decode(line.type, data_text(line))])
                    if game.status != "open" or len(game.rounds) > rounds:
                        break
                    if game.at_rest and self._due(game):
                        break
        except ThreecardError:
            time.sleep(0.5)
        # A stream that lies must not set off a storm of requests.
        time.sleep(max(began + 0.02 - time.monotonic(), 0))


def _has(table: StoredGame, setting: str, value: object) -> bool:
    if setting == "rules":
        wanted = msgspec.to_builtins(value)
        return wanted in (table.rules.name, msgspec.to_builtins(table.rules))
    return bool(getattr(table, "planned_rounds" if setting == "rounds" else setting, None) == value)
