"""`threecard join`: sitting down, and keeping the receipt and any evidence."""

import os
import sys
from contextlib import suppress
from itertools import count, islice
from pathlib import Path
from shlex import quote
from typing import Any

from threecard.cli.asking import Asker
from threecard.cli.commentary import Commentary
from threecard.cli.keyboard import Screen
from threecard.cli.output import say_file, say_json
from threecard.client.api import Client
from threecard.client.journal import make_folder
from threecard.client.player import Player
from threecard.errors import BadInput, CheckFailed, ThreecardError, Unavailable
from threecard.games.views import StoredGame
from threecard.known_houses import players_folder
from threecard.ledger.evidence import evidence_file
from threecard.text import counted, printable

_SEAT_IS_KEPT = "Your seat is kept: the same command takes it again."


class JoinedTable:
    def __init__(
        self,
        client: Client,
        name: str,
        key: str | None,
        policy: str | None,
        receipt: str | None,
        *,
        bot: bool,
        as_json: bool,
    ) -> None:
        if receipt == "-":
            raise BadInput("The receipt is rewritten after each move, so --receipt needs a file.")
        _require_writable(Path(receipt or "receipt.jsonl"))
        self._as_json, self._policy = as_json, policy
        self._url = "LINK" if client.transport.has_link else client.url  # A link is a secret.
        self._named_path = Path(receipt) if receipt else None
        self._screen = Screen(sys.stderr if as_json else sys.stdout)
        self._folder = _usable_folder()
        self._player = Player(client, name, key=key, policy=policy, folder=self._folder)
        self._player.chooser = Asker(self._screen, self._player.chooser, bot)

    def play(self, game_id: int | None, settings: dict[str, Any]) -> None:
        player = self._player
        try:
            player.sit(game_id, **settings)
            self._path = self._named_path or _own_name(player)
            self._welcome()
            player.come_back()
            game = self._follow()
        except KeyboardInterrupt as interruption:
            if player.seat and self._folder:
                interruption.add_note(_SEAT_IS_KEPT)
            raise
        except (CheckFailed, Unavailable) as error:
            # A server can also cheat by falling silent, once it has seen a reveal.
            if player.seat or player.disputed:
                self._path = self._path if player.seat else self._named_path or _own_name(player)
                error.add_note(self._keep_evidence(str(error)))
                if isinstance(error, CheckFailed):
                    player.forget_seat()
                elif self._folder:
                    error.add_note(_SEAT_IS_KEPT)
            raise
        finally:
            self._screen.end_prompt()
        self._conclude(game)

    def _welcome(self) -> None:
        player = self._player
        command = f"threecard join {self._url} {player.game_id} --name NAME"
        if player.invitation:
            command += f" --invitation={quote(player.invitation)}"
        have = "are back in" if player.has_resumed else "have"
        self._screen.tell(
            f"You {have} seat {player.seat} at table {player.game_id}. Others join with:",
            printable(f"  {command}"),
            f"Pinned the server's key: {printable(str(player.key))}",
        )

    def _follow(self) -> StoredGame:
        player, game, doubts = self._player, None, 0
        commentary = Commentary(player.seat)
        for latest in player.play():
            # Saved before each move that is due, so no reveal is sent without its receipt on disk.
            if game is None or player.seat in latest.waiting_for:
                player.save_receipt(self._path)
            self._screen.tell(*commentary.news(latest, player.rows))
            for doubt in player.doubts[doubts:]:
                self._screen.tell(f"Warning: {doubt} {self._keep_evidence(doubt)}")
            game, doubts = latest, len(player.doubts)
        assert game is not None
        player.save_receipt(self._path)
        return game

    def _conclude(self, game: StoredGame) -> None:
        player, path = self._player, str(self._path)
        if self._as_json:
            say_json(game)
        is_over = game.status != "open"
        if is_over:
            player.forget_seat()
        if is_over and game.sealed:
            raise Unavailable(
                f"UNVERIFIED: the house never disclosed {counted(game.sealed, 'round')}, so their "
                f"cards and results could not be checked. The receipt is {printable(path)}."
            )
        self._screen.tell(_what_was_checked(game))
        if is_over and player.evidence()["hands"]:
            problem = "The last round's deck was never disclosed, so its cards were not checked."
            self._screen.tell(f"Warning: {problem} {self._keep_evidence(problem)}")
        if not is_over and self._folder:
            finish = ", or once it has ended to finish the check" if game.sealed else ""
            again = f"threecard join {self._url} {game.game} --name {quote(player.name)}"
            self._screen.tell(f"To come back to the table{finish}:", printable(f"  {again}"))
        command = f"threecard verify {quote(path)} --key {quote(str(player.key))}"
        if self._policy and is_over:
            command += f" --policy {quote(self._policy)}"
        self._screen.tell(
            f"The receipt is {printable(path)}. Check it again with:", printable(f"  {command}")
        )

    def _keep_evidence(self, problem: str) -> str:
        player, receipt, kept = self._player, self._path, []
        disputed = receipt.with_name(f"{receipt.stem}.disputed.jsonl")
        account = receipt.with_name(f"{receipt.stem}.evidence.json")
        logs = [disputed.name] * bool(player.disputed) + [receipt.name] * bool(player.receipt)
        # The smallest file goes first, since what the server sent may not fit on the disk.
        log = logs.pop(0) if logs else None
        content = evidence_file(problem, log=log, checkpoints=logs, **player.evidence())
        say_file(content, str(account))
        if player.receipt:
            with suppress(ThreecardError):
                player.save_receipt(receipt)
                kept.append(receipt)
        if player.disputed:
            with suppress(ThreecardError):
                say_file(player.disputed, str(disputed))
                kept.append(disputed)
        return f"The evidence is kept in {printable(', '.join(map(str, [*kept, account])))}."


def _what_was_checked(game: StoredGame) -> str:
    if game.sealed:
        sealed = counted(game.sealed, "round")
        return f"Checked so far: the moves and the signed log. The cards of {sealed} are sealed."
    if game.rounds:
        return "Verified: every commitment, each shuffle and card, the results and the signed log."
    return "Verified: the signed log. No round was dealt."


def _usable_folder() -> Path | None:
    folder = players_folder()
    with suppress(Unavailable):
        make_folder(folder)
        if os.access(folder, os.W_OK):
            return folder
    print(
        f"Warning: {printable(str(folder))} cannot be written, so your key and seat last only as "
        "long as this command. THREECARD_PLAYERS names another folder.",
        file=sys.stderr,
    )
    return None


def _require_writable(receipt: Path) -> None:
    """Before sitting down: a player who leaves afterwards spoils the table for the others."""
    folder = receipt.parent
    if os.path.isdir(receipt) or not (os.path.isdir(folder) and os.access(folder, os.W_OK)):
        raise BadInput(
            f"The receipt cannot be saved as {printable(str(receipt))}. "
            "With --receipt, name a file in a folder that exists and may be written to."
        )


def _own_name(player: Player) -> Path:
    """One that is unused, or under which this seat's receipt was saved before a restart."""
    stem = f"receipt-{player.game_id}-{player.seat}"
    first_event = player.receipt.split(b"\n", 2)[1:2]
    for number in count(1):
        name = Path(f"{stem}{f'-{number}' if number > 1 else ''}.jsonl")
        if not any(Path().glob(f"{name.stem}.*")):
            break
        with suppress(OSError), name.open("rb") as file:
            if first_event and [line.rstrip() for line in islice(file, 1, 2)] == first_event:
                break
    return name
