"""A player who follows the table protocol and acts only on what the server has signed."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from threecard.audit.anchors import Anchors
from threecard.audit.verify import FilePath, read_key, read_policy
from threecard.cards.limits import clean_text
from threecard.client import journal, quorum, seating
from threecard.client.api import Client
from threecard.client.chair import Chair
from threecard.client.choosers import Bot, Chooser, Decide, Wager
from threecard.client.turns import Turns
from threecard.errors import BadInput, CheckFailed, Conflict, NotFound, Unavailable
from threecard.games.table.bots import sensible_action, sensible_wager
from threecard.games.views import StoredGame
from threecard.ledger.notes import Checkpoint, VerifierKey
from threecard.text import excerpt, listed, quoted


class Player:
    """One seat at one table: `sit`, then iterate over `play`.

    `decide` and `wager` make its choices. With a `folder` it keeps its key there, and its seat
    until `forget_seat`, so that the same `sit` in a later program goes on with the same game.
    """

    def __init__(
        self,
        client: Client,
        name: str,
        *,
        key: FilePath | None = None,
        policy: FilePath | None = None,
        decide: Decide = sensible_action,
        wager: Wager = sensible_wager,
        folder: FilePath | None = None,
    ) -> None:
        self.name = clean_text(name, "name")
        self.game_id = self.seat = 0
        self.has_resumed = False
        self.chooser: Chooser = Bot(decide, wager)
        self._client, self._key, self._policy = client, read_key(key), read_policy(policy)
        self._folder = None if folder is None else Path(folder)
        self._chair: Chair | None = None
        self._wishes: seating.Wishes = {}
        self._witnessed: Checkpoint | None = None
        self._accusation: CheckFailed | None = None

    @property
    def key(self) -> str | None:
        """The pinned verifier key."""
        return str(self._key) if self._key else None

    @property
    def receipt(self) -> bytes:
        """The latest that passed every check."""
        return self._chair.receipts.receipt if self._chair else b""

    @property
    def disputed(self) -> bytes:
        """After an error, the receipt that did not pass, if there was one."""
        return self._chair.receipts.disputed if self._chair else b""

    @property
    def seeds(self) -> dict[int, str]:
        """This player's own, by round."""
        return dict(self._seated.conduct.seeds) if self.seat else {}

    @property
    def doubts(self) -> list[str]:
        """What the house may have done on purpose, though an honest one might have too."""
        return list(self._seated.conduct.doubts) if self.seat else []

    @property
    def invitation(self) -> str | None:
        return self._seated.joining.fields.get("invitation") if self.seat else None

    @property
    def _seated(self) -> Chair:
        if not (self._chair and self._chair.token):
            raise Conflict("Take a seat first, with sit().")
        return self._chair

    def evidence(self) -> dict[str, Any]:
        """All that this player knows beyond its receipts, as JSON."""
        known = {"key": self.key, "game": self.game_id, "seat": self.seat, "seeds": self.seeds}
        if not self.seat:
            return known
        last, hands = self._seated.conduct.latest, self._seated.hands.unchecked
        move = last and {"route": last.move.route, "body": last.move.body}
        told = msgspec.to_builtins(hands)
        return known | {"last_move": move, "hands": told, "doubts": self.doubts}

    def save_receipt(self, path: FilePath) -> None:
        """Write `receipt` to a file, at the cost of what is new since the last call."""
        self._seated.receipts.save(path)

    def forget_seat(self) -> None:
        """Erase this seat from the folder, once its receipt and any evidence are saved."""
        if self._chair:
            self._chair.forget()

    def leave(self) -> None:
        """Have `play` give up the seat, at a table with a play."""
        if not self._seated.joining.fields:
            raise Conflict("A table that names no play cannot be left.")
        self._seated.is_leaving = True

    def sit(
        self, game_id: int | None = None, *, invitation: str | None = None, **settings: object
    ) -> None:
        """Sit at this table, or at an open one with these settings, or at a new one.

        A table with a play is sat at only given `play`, which for a named table may be "any".
        """
        if self.seat:
            # Seeds that were revealed at one table must never serve at another.
            raise Conflict("This player already has a seat. Make a new Player for each table.")
        wishes = self._wishes = seating.read_wishes(settings, self._client)
        if game_id is not None and wishes.keys() - {"play"}:
            raise BadInput("A table that is named by its number already has its settings.")
        if game_id is None and (invitation or wishes.get("play") == seating.ANY_PLAY):
            needs = "An invitation" if invitation else 'The play "any"'
            raise BadInput(f"{needs} goes with a table's number.")
        self._pin_key()
        asked = msgspec.json.encode(wishes, order="sorted", enc_hook=str).decode()
        if self._resume(game_id, asked):
            self.has_resumed = True
        elif game_id is None:
            seating.find_seat(self._client, self.name, wishes, partial(self._take_seat, asked))
        else:
            self._take_seat(None, game_id, invitation)
        self.seat = self._seated.seat

    def _pin_key(self) -> None:
        try:
            shown = VerifierKey.parse(self._client.key())
        except BadInput:
            raise Unavailable(
                f"{self._client.url} shows no key. Is it a threecard server?"
            ) from None
        logs = self._policy.logs if self._policy else []
        if self._key not in (None, shown) or (logs and shown not in logs):
            raise CheckFailed(f"The server's key is {excerpt(shown)}, which is not the one given.")
        self._key = shown
        if witnesses := self._witnesses():
            self._witnessed = quorum.require_witnessed_server(self._client, witnesses)

    def _witnesses(self) -> Anchors | None:
        is_needed = self._policy and self._policy.needs_witnesses
        return Anchors(key=self._key, policy=self._policy) if is_needed else None

    def _approach(self, game_id: int) -> Chair:
        assert self._key
        self._chair = Chair(self._client, self._key, game_id, self.name, self._folder)
        self.game_id = game_id
        return self._chair

    def _resume(self, game_id: int | None, asked: str) -> bool:
        if self._folder is None:
            return False
        journal.make_folder(self._folder)
        found = journal.Journal.resume(self._folder, str(self._key), self.name, game_id, asked)
        if found is None:
            return False
        kept, entries = found
        first = entries[0]
        assert isinstance(first, journal.Joining)
        if self._wishes.get("play") not in (play := first.fields.get("play"), seating.ANY_PLAY):
            kept.release()
            raise _other_play(first.game, play)
        # A joining that is refused now had not been taken before, so there is a seat to find.
        with suppress(BadInput, Conflict, NotFound):
            self._approach(first.game).take_again(kept, entries)
            return True
        return False

    def _take_seat(self, asked: str | None, game_id: int, invitation: str | None) -> None:
        chair, play = self._approach(game_id), None
        if "play" in self._wishes:
            chair.receipts.accept(chair.receipts.fetch())
            table = chair.receipts.game.view(-1)
            play = table.play
            if asked is None and seating.unmet(self._wishes, table):
                raise _other_play(game_id, play)
            self._check_settings(table)
        chair.take(asked, play, invitation, self.chooser.is_bot)

    def _check_settings(self, table: StoredGame) -> None:
        if unmet := seating.unmet(self._wishes, table):
            raise CheckFailed(f"The signed table differs from the one asked for: {listed(unmet)}.")

    def play(self) -> Iterator[StoredGame]:
        """Play to the end, yielding the game after each receipt that passes, before acting on it.

        Raises CheckFailed if the server breaks the protocol or blames this player falsely, and
        Unavailable if it stops answering; `play` may then be called again.
        """
        chair = self._seated
        if self._accusation:
            raise self._accusation
        try:
            if witnesses := self._witnesses():
                yield from self._play_witnessed(chair, witnesses)
            else:
                yield from self._turns(chair)
        except CheckFailed as accusation:
            self._accusation = accusation
            raise

    def _turns(self, chair: Chair) -> Iterator[StoredGame]:
        return Turns(self._client, chair, self.chooser, self._check_table).play()

    def _play_witnessed(self, chair: Chair, witnesses: Anchors) -> Iterator[StoredGame]:
        for game in self._turns(chair):
            if self._witnessed:
                chair.receipts.require_one_log(self._witnessed, chair.receipts.proof.checkpoint)
                self._witnessed = None
            yield game
        quorum.require_witnessed_game(self._client, witnesses, chair.receipts)
        chair.keep_receipt()
        yield chair.receipts.game.view()

    def _check_table(self, table: StoredGame) -> None:
        # A signed joining covers the name, which may since have been erased.
        key = self._seated.joining.fields.get("key")
        holders = [seat.key for seat in table.seats] if key else table.names
        if table.deck != "table" or (self.seat, key or self.name) not in enumerate(holders, 1):
            raise CheckFailed(
                f"The signed game is not a table with {quoted(self.name)} in seat {self.seat}."
            )
        self._check_settings(table)


def _other_play(game_id: int, play: str | None) -> Conflict:
    return Conflict(f"Table {game_id} plays {play or 'a plain showdown'}.")
