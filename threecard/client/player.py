"""A player who follows the table protocol and acts only on what the server has signed."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from threecard.audit.anchors import Anchors
from threecard.audit.verify import FilePath, read_key, read_policy
from threecard.cards.limits import clean_text
from threecard.client import choosers, quorum, seating
from threecard.client.api import Client
from threecard.client.choosers import Bot, Chooser
from threecard.client.journal import Joining, PlayerFolder
from threecard.client.seat import PlayingSeat
from threecard.errors import BadInput, CheckFailed, Conflict, NotFound, Unavailable
from threecard.games.table.bots import Decide, Wager, sensible_bot, sensible_wager
from threecard.games.table.game import TableGame
from threecard.games.views import StoredGame
from threecard.known_houses import KnownHouse
from threecard.ledger.notes import Checkpoint, VerifierKey
from threecard.ledger.records import EventRow
from threecard.text import excerpt, listed

_GAMES_TO_FIND_A_KEY_IN = 50


class Player:
    """One seat at one table: `sit`, then iterate over `play`.

    `decide` and `wager` make its choices. With a `folder` it keeps there the house's key, its own,
    and its seat until `forget_seat`, so that a later program's `sit` goes on with the same game.
    """

    def __init__(
        self,
        client: Client,
        name: str,
        *,
        key: FilePath | None = None,
        policy: FilePath | None = None,
        decide: Decide = sensible_bot,
        wager: Wager = sensible_wager,
        folder: FilePath | None = None,
    ) -> None:
        self.name = clean_text(name, "name")
        self.game_id = self.seat = 0
        self.has_resumed = False
        self.chooser: Chooser = Bot(decide, wager)
        self._client, self._key, self._policy = client, read_key(key), read_policy(policy)
        self._is_key_given = bool(self._key or (self._policy and self._policy.logs))
        self._folder_path = None if folder is None else Path(folder)
        self._folder: PlayerFolder | None = None
        self._own_keys: dict[bool, Ed25519PrivateKey] = {}
        self._seat: PlayingSeat | None = None
        self._witnessed: Checkpoint | None = None
        self._accusation: CheckFailed | None = None

    @property
    def key(self) -> str | None:
        """The pinned verifier key."""
        return str(self._key) if self._key else None

    @property
    def receipt(self) -> bytes:
        """The latest that passed every check."""
        return self._seat.receipts.receipt if self._seat else b""

    @property
    def disputed(self) -> bytes:
        """After an error, the receipt that did not pass, if there was one."""
        return self._seat.receipts.disputed if self._seat else b""

    @property
    def rows(self) -> Sequence[EventRow]:
        """The table's events so far."""
        return self._seated.receipts.rows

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
    def _seated(self) -> PlayingSeat:
        if not (self._seat and self._seat.number):
            raise Conflict("Take a seat first, with sit().")
        return self._seat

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
        if self._seat:
            self._seat.forget()

    def leave(self) -> None:
        """Have `play` give up the seat. This and the next three may be called from any thread."""
        self._seated.wish(choosers.LEAVE)

    def sit_out(self) -> None:
        """Have `play` keep the seat, but take no part in later rounds."""
        self._seated.wish(choosers.SIT_OUT)

    def come_back(self) -> None:
        """Have `play` take part again, after sitting out, leaving or being removed."""
        self._seated.wish(choosers.COME_BACK)

    def buy_in(self) -> None:
        """Have `play` top the seat up to the starting chips, once it is in no round."""
        if not self._seated.receipts.game.setup.rebuys:
            raise Conflict("This table does not allow buying in again.")
        self._seated.wish(choosers.BUY)

    def sit(
        self, game_id: int | None = None, *, invitation: str | None = None, **settings: object
    ) -> None:
        """Sit at this table, or at an open one with these settings, or at a new one."""
        if self.seat:
            # Seeds that were revealed at one table must never serve at another.
            raise Conflict("This player already has a seat. Make a new Player for each table.")
        usual = {"play": "showdown" if game_id is None else seating.ANY_PLAY}
        wanted = usual | seating.read_settings(settings, self._client)
        if game_id is not None and wanted.keys() - {"play"}:
            raise BadInput("A table that is named by its number already has its settings.")
        if game_id is None and (invitation or wanted["play"] == seating.ANY_PLAY):
            needs = "An invitation" if invitation else 'The play "any"'
            raise BadInput(f"{needs} goes with a table's number.")
        self._pin_key()
        if self._resume(game_id, wanted):
            self.has_resumed = True
        elif game_id is None:
            take_seat = partial(self._take_seat, wanted, False)
            seating.find_seat(self._client, self.name, wanted, take_seat)
        else:
            self._take_seat(wanted, True, game_id, invitation, False)
        self.seat = self._seated.number
        if self._folder:
            self._folder.remember_house()

    def _pin_key(self) -> None:
        try:
            shown = VerifierKey.parse(self._client.key())
        except BadInput:
            url = self._client.url
            raise Unavailable(f"{url} shows no key. Is it a threecard server?") from None
        logs = self._policy.logs if self._policy else []
        if self._key not in (None, shown) or (logs and shown not in logs):
            raise CheckFailed(f"The server's key is {excerpt(shown)}, which is not the one given.")
        if self._folder_path:
            house = KnownHouse(self._client.url, shown)
            self._folder = PlayerFolder.open(
                self._folder_path, self.name, house, self._is_key_given
            )
        self._key = shown
        if witnesses := self._witnesses():
            self._witnessed = quorum.require_witnessed_server(self._client, witnesses)

    def _witnesses(self) -> Anchors | None:
        is_needed = self._policy and self._policy.needs_witnesses
        return Anchors(key=self._key, policy=self._policy) if is_needed else None

    def _signing_key(self, table: TableGame) -> Ed25519PrivateKey:
        is_unlisted = bool(table.setup.invite_only) and not self._client.transport.has_link
        if is_unlisted not in self._own_keys:
            kept = self._folder and self._folder.key(is_unlisted, self._has_played_with)
            self._own_keys[is_unlisted] = kept or Ed25519PrivateKey.generate()
        return self._own_keys[is_unlisted]

    def _has_played_with(self, key: str) -> bool:
        games = islice(self._client.all_games(player=self.name), _GAMES_TO_FIND_A_KEY_IN)
        return any(seat.key == key for each in games for seat in self._client.game(each.game).seats)

    def _approach(self, game_id: int) -> PlayingSeat:
        assert self._key
        self._seat = PlayingSeat(self._client, self._key, game_id, self.name, self._signing_key)
        self.game_id = game_id
        return self._seat

    def _resume(self, game_id: int | None, wanted: seating.Settings) -> bool:
        found = self._folder and self._folder.find_journal(game_id, _as_text(wanted))
        if not found:
            return False
        journal, entries = found
        first = entries[0]
        assert isinstance(first, Joining)
        if wanted["play"] not in (first.play, seating.ANY_PLAY):
            journal.release()
            raise Conflict(f"Table {first.game} plays {first.play}.")
        # A joining that is refused now had not been taken before, so there is a seat to find.
        with suppress(BadInput, Conflict, NotFound):
            self._approach(first.game).take_again(journal, entries)
            return True
        return False

    def _take_seat(
        self,
        wanted: seating.Settings,
        is_named: bool,
        game_id: int,
        invitation: str | None,
        is_own: bool,
    ) -> None:
        seat = self._approach(game_id)
        table = seat.look_on(invitation).view(-1)
        if unmet := seating.unmet(wanted, table):
            if is_own:
                raise CheckFailed(
                    f"The signed table differs from the one asked for: {listed(unmet)}."
                )
            raise Conflict(f"Table {game_id} plays {table.play}.")
        seat.take(self._folder, None if is_named else _as_text(wanted), self.chooser.is_bot)

    def play(self) -> Iterator[StoredGame]:
        """Play to the end, yielding the game whenever news has passed, before acting on it.

        Raises CheckFailed if the server breaks the protocol or blames this player falsely, and
        Unavailable if it stops answering; `play` may then be called again.
        """
        seat, witnesses = self._seated, self._witnesses()
        if self._accusation:
            raise self._accusation
        try:
            for game in seat.play(self.chooser):
                if self._witnessed:
                    seat.receipts.require_one_log(self._witnessed, seat.receipts.proof.checkpoint)
                    self._witnessed = None
                yield game
            if witnesses:
                quorum.require_witnessed_game(self._client, witnesses, seat.receipts)
                seat.keep_receipt()
                yield seat.receipts.game.view()
        except CheckFailed as accusation:
            self._accusation = accusation
            raise


def _as_text(settings: seating.Settings) -> str:
    return msgspec.json.encode(settings, order="sorted", enc_hook=str).decode()
